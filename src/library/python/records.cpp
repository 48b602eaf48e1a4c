// A `Descriptor` is one of these, by name:
//   property                                    Items: getter and setter, each `None` if absent.
//   staticmethod, classmethod, cached_property  Items: the function.
//   field                                       Of a named tuple. Items: its position.
//   slot                                        One of `__slots__`.
#include "library/python/records.h"

#include "graph/memory.h"
#include "library/convert.h"
#include "library/python/callables.h"
#include "library/python/iteration.h"
#include "library/python/operators.h"

namespace plait::library {
namespace {

using graph::Field;

/// `of` is a class or an instance.
Object member_of(Builder& b, const Object& of, std::string_view name, int after = -1) {
  return b.read({graph::Source::Place::Member, of.type.handle, std::string(name), after});
}

bool is_descriptor(const Object& member, std::string_view sort) {
  return member.is(Kind::Descriptor) && member.type.name == sort;
}

void refuse_if_opaque(const Object& owner, std::string_view name, const Object& attribute) {
  if (attribute.is(Kind::Opaque)) {
    refuse(owner.type.name, ".", name, " is ", attribute.type.name, ", which is not compiled");
  }
}

/// What a member is when it is reached through `self`, which is an instance or a class.
Object bind_member(Builder& b, const Object& member, const Object& self, const std::string& name) {
  refuse_if_opaque(self, name, member);
  if (member.is(Kind::Function) && self.is_instance()) return bound_method(member, self);
  if (!member.is(Kind::Descriptor)) return member;
  if (is_descriptor(member, "staticmethod")) return member.items[0];
  if (is_descriptor(member, "classmethod")) {
    return bound_method(member.items[0], self.is_instance() ? class_of(self) : self);
  }
  if (!self.is_instance()) refuse(self.type.name, ".", name, " is compiled only for an instance");
  if (is_descriptor(member, "slot")) return b.memory().load(self, Field::named(name));
  if (is_descriptor(member, "field")) {
    return self.items.at(static_cast<std::size_t>(*member.items[0].constant()));
  }
  if (member.items[0].is(Kind::None)) return Object::of(Kind::Unbound);
  const bool is_cached = is_descriptor(member, "cached_property");
  if (is_cached && !self.is(Kind::Record)) refuse("a cached property of a tuple is not compiled");
  Object value = call(b, member.items[0], {{self}});
  if (is_cached) b.memory().store(self, Field::named(name), value);
  return value;
}

/// `object.__setattr__`.
void store_attribute(Builder& b, const Object& self, const std::string& name, const Object& value) {
  if (!self.is(Kind::Record) || name.starts_with("__")) {
    refuse("changing ", type_name(self), ".", name, " is not compiled");
  }
  const Object member = member_of(b, self, name);
  refuse_if_opaque(self, name, member);
  if (is_descriptor(member, "property")) {
    if (value.is(Kind::Unbound)) refuse("deleting a property is not compiled");
    if (member.items[1].is(Kind::None)) {
      b.raise("AttributeError", "property '", name, "' of '", type_name(self), "' object has no setter");
    }
    call(b, member.items[1], {{self, value}});
    return;
  }
  const bool has_room = is_descriptor(member, "slot") || !member_of(b, self, "__dict__").is(Kind::Unbound);
  const Value exists = value.is(Kind::Unbound) ? is_bound(b, b.memory().load(self, Field::named(name)))
                                               : b.pool().boolean(has_room);
  b.require(exists, "AttributeError", "'", type_name(self), "' object has no attribute '", name, "'");
  b.memory().store(self, Field::named(name), value);
}

/// `of` is a class or an instance.
bool is_namespace(Builder& b, const Object& of) {
  return b.host().is_subclass(of.type, {.name = "types.SimpleNamespace"});
}

Object new_record(Builder& b, const Object& of) {
  return b.memory().allocate({.kind = Kind::Record, .name = of.type.name, .handle = of.type.handle});
}

Object new_namespace(Builder& b, const Object& cls, const Call& arguments) {
  if (!arguments.positional.empty()) refuse("SimpleNamespace() is compiled only with keywords");
  Object self = new_record(b, cls);
  for (const auto& [name, value] : arguments.keywords) store_attribute(b, self, name, value);
  return self;
}

/// Refuses to copy an instance whose class has a say in that, or has one of the other members.
void refuse_own_copying(Builder& b, const Object& instance, std::vector<const char*> members) {
  members.insert(members.end(),
                 {"__deepcopy__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__"});
  for (const char* name : members) {
    if (!member_of(b, instance, name).is(Kind::Unbound)) {
      refuse("copying a ", type_name(instance), ", which has ", name, ", is not compiled");
    }
  }
}

const std::string& name_in(const Arguments& args) {
  if (!args["name"].is(Kind::String)) refuse(args.routine(), " is compiled only for a constant name");
  return args["name"].type.name;
}

/// The attribute of any object, or `Unbound`.
Object probe(Builder& b, const Arguments& args) {
  return with_plain(b, {args["object"], args["name"]}, [&](const Objects& plain) {
    if (!plain[1].is(Kind::String)) refuse(args.routine(), " is compiled only for a constant name");
    const std::string& name = plain[1].type.name;
    if (plain[0].is_instance() || plain[0].is(Kind::Class)) {
      if (name.starts_with("__") && b.host().has_attribute("builtins.type", name)) {
        return get_attribute(b, plain[0], name);
      }
      if (!plain[0].is(Kind::Tuple) && !is_stand_in(b, plain[0])) return find_attribute(b, plain[0], name);
    }
    const auto type = class_name(plain[0]);
    return type && !b.host().has_attribute(*type, name) ? Object::of(Kind::Unbound)
                                                        : get_attribute(b, plain[0], name);
  });
}

Object build_getattr(Builder& b, const Arguments& args) {
  if (args.passed("default")) return bound_or(b, probe(b, args), [&] { return args["default"]; });
  return b.dispatch(args["name"], [&](const Object& name) {
    if (!name.is(Kind::String)) refuse("getattr is compiled only for a constant name");
    return get_attribute(b, args["object"], name.type.name);
  });
}

Object build_hasattr(Builder& b, const Arguments& args) {
  return b.dispatch(args["object"], [&](const Object& object) {
    const auto type = class_name(object);
    return type ? b.boolean(b.host().has_attribute(*type, name_in(args)))
                : Object::number(is_bound(b, probe(b, args)));
  });
}

Object new_named_tuple(Builder& b, const Arguments& args) {
  const Object& cls = args["cls"];
  if (!cls.is(Kind::Class) || member_of(b, cls, "_fields").is(Kind::Unbound)) {
    refuse("tuple.__new__ is compiled for named tuples");
  }
  return {{.kind = Kind::Tuple, .name = cls.type.name, .handle = cls.type.handle},
          {},
          items_of(b, args["iterable"])};
}

Object build_super(Builder& /*b*/, const Arguments& args) {
  if (!args["cls"].is(Kind::Class) || !(args["self"].is_instance() || args["self"].is(Kind::Class))) {
    refuse("this super() is not compiled");
  }
  return Object::of(Kind::Super, {args["cls"], args["self"]});
}

constexpr Routine kRoutines[] = {
    {"builtins.getattr", "object, name, default=, /", build_getattr, true},
    {"builtins.hasattr", "object, name, /", build_hasattr, true},
    {"builtins.setattr", "object, name, value, /",
     [](Builder& b, const Arguments& a) {
       return set_attribute(b, a["object"], name_in(a), a["value"]), Object::none();
     },
     true},
    {"builtins.super", "cls, self, /", build_super},
    {"builtins.object.__init__", "cls, self, /", [](Builder&, const Arguments&) { return Object::none(); }},
    {"builtins.object.__setattr__", "cls, self, name, value, /",
     [](Builder& b, const Arguments& a) {
       return store_attribute(b, a["self"], name_in(a), a["value"]), Object::none();
     },
     true},
    {"builtins.tuple.__new__", "cls, iterable, /", new_named_tuple, true},
};

}  // namespace

Routines record_routines() { return kRoutines; }

Object class_of(const Object& object) {
  if (object.is_instance()) {
    return {{.kind = Kind::Class, .name = object.type.name, .handle = object.type.handle}};
  }

  if (auto name = class_name(object)) return Object::named(Kind::Builtin, std::move(*name));
  refuse("the type of a ", type_name(object), " is asked for");
}

Object construct(Builder& b, const Object& cls, const Call& arguments) {
  const Object make = member_of(b, cls, "__new__");
  if (!make.is(Kind::Unbound) && is_namespace(b, cls)) return new_namespace(b, cls, arguments);
  if (!cls.type.writeable) b.raise("TypeError", "Can't instantiate abstract class ", cls.type.name);
  if (!member_of(b, cls, "__del__").is(Kind::Unbound)) {
    refuse("making a ", cls.type.name, ", which has a finaliser, is not compiled");
  }
  Object self = make.is(Kind::Unbound)
                    ? new_record(b, cls)
                    : call(b, bound_method(bind_member(b, make, cls, "__new__"), cls), arguments);
  if (!self.is_instance() || class_of(self).type.handle != cls.type.handle) {
    refuse(cls.type.name, ".__new__ gives another type");
  }
  const auto result = call_special(b, self, "__init__", arguments);
  if (result && !result->is(Kind::None)) refuse(cls.type.name, ".__init__ returns a value");
  if (!result && make.is(Kind::Unbound) && (!arguments.positional.empty() || !arguments.keywords.empty())) {
    b.raise("TypeError", cls.type.name, "() takes no arguments");
  }
  return self;
}

Object find_attribute(Builder& b, const Object& owner, const std::string& name) {
  if (owner.is(Kind::Super)) {
    const Object& self = owner.items[1];
    const Object member = member_of(b, self, name, owner.items[0].type.handle);
    if (!member.is(Kind::Unbound) || !self.is(Kind::Record)) return bind_member(b, member, self, name);
    return bound_method(get_attribute(b, Object::named(Kind::Builtin, "builtins.object"), name), self);
  }
  if (name == "__class__" && owner.is_instance()) return class_of(owner);
  const Object member = member_of(b, owner, name);
  const auto inherited = [&] { return bind_member(b, member, owner, name); };
  // A member that is not understood may be a descriptor, which would come before the instance's own.
  const bool comes_first =
      is_descriptor(member, "property") || is_descriptor(member, "slot") || member.is(Kind::Opaque);
  Object found = comes_first || !owner.is(Kind::Record)
                     ? inherited()
                     : bound_or(b, b.memory().load(owner, Field::named(name)), inherited);
  refuse_if_opaque(owner, name, found);
  return found;
}

void set_attribute(Builder& b, const Object& owner, const std::string& name, const Object& value) {
  b.dispatch(owner, [&](const Object& plain) {
    const bool deletes = value.is(Kind::Unbound);
    Objects arguments{Builder::text(name)};
    if (!deletes) arguments.push_back(value);
    if (plain.is(Kind::Array) && is_complex(plain.dtype()) && !deletes &&
        (name == "real" || name == "imag")) {
      set_item(b, get_attribute(b, plain, name), Object::of(Kind::Ellipsis), value);
    } else if (!call_special(b, plain, deletes ? "__delattr__" : "__setattr__", {arguments})) {
      store_attribute(b, plain, name, value);
    }
    return Object::none();
  });
}

Object blank_like(Builder& b, const Object& record) {
  if (!is_namespace(b, record)) refuse_own_copying(b, record, {"__new__", "__del__", "_stands_for"});
  return new_record(b, record);
}

Keywords attributes_of(Builder& b, const Object& record) {
  Keywords attributes;
  for (const Object& key : b.memory().load(record, Field::head()).items) {
    const std::string& name = key.type.name;
    // A copy's slots are filled by `setattr`, and a property would take the value when the copy is handed
    // back.
    const Object member = member_of(b, record, name);
    if (is_descriptor(member, "slot")) refuse_own_copying(b, record, {"__setattr__"});
    if (is_descriptor(member, "property") || member.is(Kind::Opaque) || name.starts_with("__")) {
      refuse("copying ", type_name(record), ".", name, " is not compiled");
    }
    attributes.emplace_back(name, b.memory().load(record, Field::named(name)));
  }
  return attributes;
}

Object remake_tuple(Builder& b, const Object& tuple, const Objects& items) {
  refuse_own_copying(b, tuple, {"__init__", "__dict__"});
  return construct(b, class_of(tuple), {items});
}

std::optional<Object> call_special(Builder& b, const Object& object, std::string_view name,
                                   const Call& arguments) {
  if (!object.is_instance()) return std::nullopt;
  const Object member = member_of(b, object, name);
  if (member.is(Kind::Unbound)) return std::nullopt;
  return call(b, bind_member(b, member, object, std::string(name)), arguments);
}

Object stand_in(Builder& b, const char* name) {
  return b.read({graph::Source::Place::Attribute, b.host().stand_ins(), name});
}

bool is_stand_in(Builder& b, const Object& record) {
  return !member_of(b, record, "_stands_for").is(Kind::Unbound);
}

Object iterable_of(Builder& b, const Object& record) {
  auto iterator = call_special(b, record, "__iter__");
  if (!iterator || !iterator->is(Kind::Iterator)) {
    refuse("iteration over this ", type_name(record), " is not compiled");
  }
  return std::move(*iterator);
}

}  // namespace plait::library
