// A frame's variables, and how they travel through control flow.
#include "frontend/frame.h"

#include <algorithm>
#include <utility>

#include "library/convert.h"
#include "library/python/lists.h"
#include "library/python/operators.h"
#include "library/python/records.h"

namespace plait::frontend {
namespace {

/// Expressions are walked by recursion, so their depth must stay well within the stack.
constexpr int kMaxDepth = 2000;

constexpr std::string_view kKept = "kept iterator";

/// Nothing records how far an iterator has got, so one in a variable is put where it can be taken only once.
Object keep(Builder& b, const Object& iterator) {
  const Object place = b.memory().allocate({Kind::Cell});
  b.memory().store(place, graph::Field::head(), iterator);
  return Object::of(Kind::Facade, {place}, std::string(kKept));
}

Object take(Builder& b, const Object& kept, bool only_looks) {
  Object iterator = b.memory().load(kept.items[0], graph::Field::head());
  if (holds(iterator, Kind::Opaque)) refuse("an iterator may be used more than once");
  if (!only_looks) b.memory().store(kept.items[0], graph::Field::head(), Object::of(Kind::Opaque));
  return iterator;
}

/// The items for `count` targets, of which the one at `star` takes a list of those that are spare.
Objects unpack_around(Builder& b, const Object& iterable, int star, int count) {
  const library::Sequence all = library::iterate_list(b, library::list_of(b, iterable));
  const ir::Value spare = all.length - (count - 1);
  b.require(spare >= 0, "ValueError", "not enough values to unpack (expected at least ", count - 1, ", got ",
            all.length, ")");
  const Detour own_site(b, star);
  Objects items;
  for (int k = 0; k < count; ++k) {
    const auto spare_item = [&](ir::Value position) { return all.item(position + star); };
    items.push_back(k == star ? library::list_from(b, {max(spare, 0), spare_item, all.is_listed})
                              : all.item(k < star ? b.integer(k) : spare + (k - 1)));
  }
  return items;
}

bool is_kept(const Object& object) { return object.is(Kind::Facade) && object.type.name == kKept; }

}  // namespace

void Frame::run(const Objects& arguments) {
  const syntax::Function& function = code_.definition.syntax;
  const Restore site(translation_.site, Translation::Site{code_.number});
  at_line(tree_[function.root].position.line, [&] {
    for (const std::string& name : code_.captured) {
      if (code_.locals.contains(name)) variables_[name] = new_cell(name);
    }
    for (std::size_t k = 0; k < arguments.size(); ++k) bind(function.def().parameters[k].name, arguments[k]);
    execute(function.def().body);
    give_back(Object::none());
  });
}

void Frame::run_generator(const Objects& arguments, const Object& state, const Builder::Step& step) {
  consumer_ = &step;
  variables_[kConsumerState] = state;
  run(arguments);
}

void Frame::report(const graph::Refusal& refusal, int line) const {
  std::vector<ir::Location> traceback = b_.callers;
  traceback.push_back({code_.number, line});
  throw Unsupported{refusal.reason, std::move(traceback), translation_.culprit};
}

bool Frame::is_global(const std::string& name) const {
  return !variables_.contains(name) && !code_.locals.contains(name) &&
         std::ranges::count(code_.definition.free_variables, name) == 0;
}

Object Frame::slot(const std::string& name) {
  if (const auto found = variables_.find(name); found != variables_.end()) return b_.known(found->second);
  return code_.locals.contains(name) ? Object::of(Kind::Unbound)
                                     : b_.read({graph::Source::Place::Cell, function_.type.handle, name});
}

Object Frame::read(const std::string& name, bool only_looks) {
  Object object =
      is_global(name) ? b_.read({graph::Source::Place::Global, function_.type.handle, name}) : slot(name);
  if (is_global(name) && object.is(Kind::Unbound)) refuse("'", name, "' is not defined");
  if (object.is(Kind::Cell)) object = b_.memory().load(object, graph::Field::head());
  if (object.is(Kind::Opaque)) refuse("'", name, "' is ", object.type.name, ", which is not compiled");
  object = library::bound_or(b_, object, [&]() -> Object {
    // A region has the cells of its function's own variables.
    const bool is_free =
        std::ranges::count(code_.definition.free_variables, name) != 0 && !translation_.is_region(code_);
    b_.raise(is_free ? "NameError" : "UnboundLocalError", "cannot access ", is_free ? "free" : "local",
             " variable '", name, "' where it is not associated with a value");
  });
  if (object.is(Kind::Union) && std::ranges::any_of(object.items, is_kept)) {
    refuse("'", name, "' is an iterator on some paths only");
  }
  return is_kept(object) ? take(b_, object, only_looks) : object;
}

void Frame::bind(const std::string& name, Object object) {
  if (is_global(name)) refuse("assigning to the global '", name, "' is not compiled");
  if (holds(object, Kind::Iterator) || (object.is(Kind::Facade) && object.type.name == "flatiter")) {
    const Detour own_site(b_, std::hash<std::string>()(name));
    object = keep(b_, object);
  }

  if (std::ranges::any_of(all_parts(object), [](ir::Value part) { return part->depth > kMaxDepth; })) {
    refuse("'", name, "' comes from too long a chain of operations");
  }
  if (const Object place = slot(name); place.is(Kind::Cell)) {
    b_.memory().store(place, graph::Field::head(), object);
  } else {
    variables_[name] = std::move(object);
  }
}

void Frame::assign(ExprId target, const Object& object) {
  const syntax::Expr& place = tree_[target];
  if (const auto* name = place.as<syntax::Name>()) {
    bind(name->id, object);
  } else if (const auto* item = place.as<syntax::Subscript>()) {
    const Object container = evaluate(item->value);
    library::set_item(b_, container, evaluate(item->slice), object);
  } else if (const auto* tuple = place.as<syntax::Tuple>()) {
    assign_each(tuple->elts, object);
  } else if (const auto* list = place.as<syntax::List>()) {
    assign_each(list->elts, object);
  } else {
    const auto& attribute = std::get<syntax::Attribute>(place.node);
    library::set_attribute(b_, evaluate(attribute.value), attribute.attr, object);
  }
}

void Frame::assign_each(const syntax::Exprs& targets, const Object& iterable) {
  const auto star =
      std::ranges::find_if(targets, [&](ExprId target) { return tree_[target].is<syntax::Starred>(); });
  const int count = static_cast<int>(targets.size());
  const Objects items = star == targets.end()
                            ? library::unpack(b_, iterable, count)
                            : unpack_around(b_, iterable, static_cast<int>(star - targets.begin()), count);
  for (std::size_t k = 0; k < targets.size(); ++k) {
    const auto* starred = tree_[targets[k]].as<syntax::Starred>();
    assign(starred != nullptr ? starred->value : targets[k], items[k]);
  }
}

Frame::Names Frame::assigned_and_live(StmtId statement, const syntax::LiveSet& live) const {
  Names names;
  if (consumer_ != nullptr) names.emplace_back(kConsumerState);
  for (const std::string& name : assigned_vars(tree_, {&statement, 1})) {
    if (live.contains(name) && !code_.captured.contains(name)) names.push_back(name);
  }
  return names;
}

Object Frame::pack(const Names& names) const {
  Objects objects;
  for (const std::string& name : names) {
    const auto found = variables_.find(name);
    objects.push_back(found == variables_.end() ? Object::of(Kind::Unbound) : b_.known(found->second));
  }
  return Object::tuple(std::move(objects));
}

void Frame::unpack(const Names& names, const Object& packed) {
  for (std::size_t k = 0; k < names.size(); ++k) variables_[names[k]] = packed.items[k];
}

void Frame::go_to(Destination destination) {
  b_.jump(*destination.join, pack(*destination.variables));
  throw graph::PathEnded();
}

void Frame::merging(const Names& names, const std::function<void(Destination)>& body) {
  unpack(names, b_.join([&](Builder::Join& join) {
    const Restore before(variables_);
    body({&join, &names});
    b_.jump(join, pack(names));
  }));
}

}  // namespace plait::frontend
