#include "library/routine.h"

#include <algorithm>
#include <unordered_map>

#include "library/convert.h"
#include "library/numpy/ufunc.h"
#include "library/python/lists.h"
#include "library/python/records.h"
#include "library/tables.h"
#include "support/error.h"

namespace plait::library {
namespace {

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(", "), text.size()));
    if (text.empty()) return words;
    words.push_back(text.substr(0, text.find_first_of(", ")));
    text.remove_prefix(words.back().size());
  }
}

struct Row : Routine {
  Table::Work work;
};

const Row* find_routine(std::string_view name) {
  static const auto registry = [] {
    std::unordered_map<std::string_view, Row> by_name;
    for (const Table& table : all_tables()) {
      for (const Routine& routine : table.routines) {
        for (const std::string_view alias : words_of(routine.names)) {
          expect(by_name.emplace(alias, Row{routine, table.work}).second, cat(alias, " is defined twice"));
        }
      }
    }
    return by_name;
  }();
  const auto found = registry.find(name);
  return found == registry.end() ? nullptr : &found->second;
}

/// The name within NumPy of a ufunc that is compiled.
std::optional<std::string_view> ufunc_named(std::string_view name) {
  constexpr std::string_view kNumpy = "numpy.";
  if (!name.starts_with(kNumpy) || !is_ufunc(name.substr(kNumpy.size()))) return std::nullopt;
  return name.substr(kNumpy.size());
}

/// What the names of an object's methods begin with.
std::string_view family_of(const Object& object) {
  switch (object.kind()) {
    case Kind::Array: return "ndarray";
    case Kind::Scalar: return "generic";
    case Kind::Number: return "number";
    case Kind::DType: return "dtype";
    case Kind::Slice: return "slice";
    case Kind::Range: return "range";
    case Kind::Tuple: return "tuple";
    case Kind::Dict: return "dict";
    case Kind::String: return "str";
    case Kind::MutableList:
    case Kind::Facade: return object.type.name;
    case Kind::Builtin: return ufunc_named(object.type.name) ? "ufunc" : std::string_view(object.type.name);
    default: return "object";
  }
}

const Row* find_member(const Object& object, std::string_view name) {
  const Row* own = find_routine(cat(family_of(object), ".", name));
  return own == nullptr && object.is_numpy() ? find_routine(cat(".", name)) : own;
}

/// Calls `use` with the arguments as a routine takes them.
Object with_arguments(Builder& b, const Call& call, bool takes_unions, bool takes_references,
                      const std::function<Object(const Call&)>& use) {
  const auto use_all = [&](const Objects& all) {
    Call narrowed = call;
    auto next = all.begin();
    for (Object& argument : narrowed.positional) argument = *next++;
    for (auto& keyword : narrowed.keywords) keyword.second = *next++;
    return use(narrowed);
  };
  const auto narrow = [&](const Objects& all) {
    return takes_unions ? use_all(all) : b.dispatch_all(all, use_all);
  };
  Objects all = call.positional;
  for (const auto& keyword : call.keywords) all.push_back(keyword.second);
  if (takes_references) return narrow(all);
  for (Object& argument : all) {
    if (!argument.is(Kind::Record) || !is_stand_in(b, argument)) continue;
    argument = call_special(b, argument, "_as_list").value_or(argument);
  }
  return with_snapshots(b, all, [&](Objects taken) {
    for (Object& argument : taken) {
      // NumPy would look for methods of its own there.
      if (argument.is(Kind::Record) || argument.is(Kind::Opaque)) {
        refuse("a ", type_name(argument), " is passed to a routine of NumPy");
      }
      argument = as_integers(b, argument, Kind::Scalar);
    }
    return narrow(taken);
  });
}

Object invoke(Builder& b, const Row& routine, std::string_view name, const Call& call) {
  return with_arguments(
      b, call, routine.takes_unions, routine.work == Table::Work::Python,
      [&](const Call& arguments) { return routine.build(b, Arguments(name, routine.signature, arguments)); });
}

Object module_attribute(Builder& b, const Object& module, std::string_view name) {
  Object member = b.read({graph::Source::Place::Attribute, module.type.handle, std::string(name)});
  if (member.is(Kind::Unbound)) refuse("module ", module.type.name, " has no attribute '", name, "'");
  if (member.is(Kind::Opaque)) {
    refuse(module.type.name, ".", name, " is ", member.type.name, ", which is not compiled");
  }
  return member;
}

[[noreturn]] void raise_no_attribute(Builder& b, const Object& owner, std::string_view name) {
  b.raise("AttributeError", "'", type_name(owner), "' object has no attribute '", name, "'");
}

/// One that the tables have, for a type of Python's or NumPy's own.
Object builtin_attribute(Builder& b, const Object& owner, std::string_view name) {
  const Row* member = find_member(owner, name);
  if (member != nullptr && member->signature == kProperty) {
    return invoke(b, *member, cat(family_of(owner), ".", name), {{owner}});
  }
  if (member != nullptr) return Object::of(Kind::Method, {owner}, std::string(name));
  // What `object` and `tuple` have begins with underscores, and a named tuple's subclass may have a dict.
  const auto type = class_name(owner);
  if (type ? !b.host().has_attribute(*type, name)
           : owner.is(Kind::Record) && !name.starts_with("__") && !is_stand_in(b, owner)) {
    raise_no_attribute(b, owner, name);
  }
  refuse(owner.type.name.empty() || owner.is(Kind::String) ? type_name(owner) : owner.type.name, ".", name,
         " is not compiled");
}

}  // namespace

const std::vector<Table>& all_tables() {
  static const std::vector<Table> all = [] {
    std::vector<Table> tables;
    for (const auto& folder : {python_tables(), numpy_tables(), algebra_tables(), external_tables()}) {
      tables.insert(tables.end(), folder.begin(), folder.end());
    }
    return tables;
  }();
  return all;
}

std::vector<std::string_view> names_in(const Table& table) {
  std::vector<std::string_view> names;
  for (const Routine& routine : table.routines) {
    std::ranges::copy(words_of(routine.names), std::back_inserter(names));
  }
  return names;
}

Arguments::Arguments(std::string_view routine, std::string_view signature, const Call& call)
    : routine_(routine) {
  auto next = call.positional.begin();
  bool takes_positional = true;
  bool takes_any_keyword = false;
  std::size_t positional_only = 0;
  std::vector<std::size_t> required;
  for (std::string_view word : words_of(signature)) {
    if (word.starts_with("**")) {
      takes_any_keyword = true;
    } else if (word == "/") {
      positional_only = slots_.size();
    } else if (word.starts_with('*')) {
      if (word != "*") {
        slots_.push_back({word.substr(1),
                          Object::tuple({std::exchange(next, call.positional.end()), call.positional.end()}),
                          true});
      }
      takes_positional = false;
    } else {
      if (!word.ends_with('=')) required.push_back(slots_.size());
      Slot& slot = slots_.emplace_back(Slot{word.substr(0, word.find('='))});
      if (takes_positional && next != call.positional.end()) slot = {slot.name, *next++, true};
    }
  }
  if (next != call.positional.end()) {
    refuse(routine, " is not compiled with ", call.positional.size(), " positional arguments");
  }
  for (const auto& [name, value] : call.keywords) {
    const auto slot = std::ranges::find(std::span(slots_).subspan(positional_only), name, &Slot::name);
    const bool is_listed = std::to_address(slot) != std::to_address(slots_.end());
    if (!is_listed && takes_any_keyword) {
      other_keywords_.emplace_back(name, value);
      continue;
    }
    if (!is_listed || slot->passed) {
      refuse(routine, " is not compiled with the keyword ", name, "=");
    }
    *slot = {slot->name, value, true};
  }
  for (const std::size_t position : required) {
    if (!slots_[position].passed) {
      refuse(routine, " is not compiled without its argument '", slots_[position].name, "'");
    }
  }
}

const Arguments::Slot& Arguments::slot(std::string_view parameter) const {
  const auto found = std::ranges::find(slots_, parameter, &Slot::name);
  if (found == slots_.end()) internal_error(cat(routine_, " has no parameter ", parameter));
  return *found;
}

const Object& Arguments::operator[](std::string_view parameter) const { return slot(parameter).value; }

bool Arguments::passed(std::string_view parameter) const { return slot(parameter).passed; }

bool Arguments::takes(std::string_view parameter) const {
  return std::ranges::count(slots_, parameter, &Slot::name) != 0;
}

Keywords Arguments::keywords(std::initializer_list<std::string_view> parameters) const {
  Keywords passed_on;
  for (const std::string_view parameter : parameters) {
    if (passed(parameter)) passed_on.emplace_back(parameter, (*this)[parameter]);
  }
  return passed_on;
}

Object call_routine(Builder& b, const Object& callee, const Call& arguments) {
  const std::string& name = callee.type.name;
  if (callee.is(Kind::Method)) {
    // Where paths meet, a method of one object or of another becomes a method of their union.
    return b.dispatch(callee.items.front(), [&](const Object& receiver) {
      Call bound = arguments;
      bound.positional.insert(bound.positional.begin(), receiver);
      const Row* method = find_member(receiver, name);
      if (method == nullptr) refuse(family_of(receiver), ".", name, " is not compiled");
      return invoke(b, *method, cat(family_of(receiver), ".", name), bound);
    });
  }
  if (const Row* routine = find_routine(name)) return invoke(b, *routine, name, arguments);
  const auto ufunc_name = ufunc_named(name);
  // A row may stand for every ufunc of a module, as "scipy.special.*" does.
  const Row* general = ufunc_name ? nullptr : find_routine(cat(name.substr(0, name.rfind('.')), ".*"));
  if (general != nullptr) return invoke(b, *general, name, arguments);
  if (!ufunc_name) refuse(name, " is not compiled");
  return with_arguments(b, arguments, /*takes_unions=*/false, /*takes_references=*/false,
                        [&](const Call& plain) { return call_ufunc(b, *ufunc_name, plain); });
}

Object call(Builder& b, std::string_view name, Objects positional, Keywords keywords) {
  return call(b, Object::named(Kind::Builtin, std::string(name)),
              {std::move(positional), std::move(keywords)});
}

std::optional<Object> call_method(Builder& b, const Object& object, std::string_view name,
                                  Objects arguments) {
  if (find_member(object, name) == nullptr) return std::nullopt;
  return call(b, Object::of(Kind::Method, {object}, std::string(name)), {std::move(arguments)});
}

Object get_attribute(Builder& b, const Object& object, std::string_view name) {
  return b.dispatch(object, [&](const Object& owner) {
    if (owner.is(Kind::Module) || owner.is(Kind::Enumerator)) return module_attribute(b, owner, name);
    const bool is_users = owner.is_instance() || owner.is(Kind::Class) || owner.is(Kind::Super);
    const Object found = is_users ? find_attribute(b, owner, std::string(name)) : Object::of(Kind::Unbound);
    if (found.is(Kind::Unbound)) return builtin_attribute(b, owner, name);
    return bound_or(b, found, [&]() -> Object { raise_no_attribute(b, owner, name); });
  });
}

}  // namespace plait::library
