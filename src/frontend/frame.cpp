// A frame's variables, and how they travel through control flow.
#include "frontend/frame.h"

#include <algorithm>
#include <utility>

#include "frontend/translate.h"
#include "library/python/operators.h"

namespace plait::frontend {
namespace {

/// Expressions are walked by recursion, so their depth must stay well within the stack.
constexpr int kMaxDepth = 2000;

}  // namespace

graph::Program translate(graph::Host& host, int function, std::span<const graph::Form> arguments) {
  graph::Program program;
  Builder builder(host, program);
  Translation translation{builder};
  Objects parameters;
  for (const graph::Form& form : arguments) parameters.push_back(builder.parameter(form));
  try {
    Frame(translation, function, nullptr).run(parameters);
  } catch (const graph::PathEnded&) {
    return program;
  }
  internal_error("a path of the function has no end");
}

const Translation::Analysis& Translation::analyze(int function) {
  if (!analyses.contains(function)) {
    const graph::Definition& definition = builder.host().definition(function);
    const auto& [tree, root] = definition.syntax;
    analyses.emplace(function,
                     Analysis{definition, local_variables(tree, root), syntax::Liveness(tree, root)});
  }
  return analyses.at(function);
}

Frame::Frame(Translation& translation, int function, Builder::Join* returns)
    : translation_(translation),
      b_(translation.builder),
      function_(function),
      analysis_(translation.analyze(function)),
      tree_(analysis_.definition.syntax.tree),
      returns_(returns) {}

void Frame::run(const Objects& arguments) {
  const syntax::Function& function = analysis_.definition.syntax;
  at_line(tree_[function.root].position.line, [&] {
    for (std::size_t k = 0; k < arguments.size(); ++k) bind(function.def().parameters[k].name, arguments[k]);
    execute(function.def().body);
    give_back(Object::none());
  });
}

Object Frame::read(const std::string& name) {
  Object object = Object::of(Kind::Unbound);
  if (!analysis_.locals.contains(name)) {
    using enum graph::Source::Place;
    const bool captured = std::ranges::count(analysis_.definition.free_variables, name) != 0;
    object = b_.read({captured ? Cell : Global, function_, name});
    if (object.is(Kind::Unbound)) refuse("'", name, "' is not defined");
  } else if (const auto found = variables_.find(name); found != variables_.end()) {
    object = b_.known(found->second);
  }
  for_each_object(object, [&](const Object& item) {
    if (item.is(Kind::Opaque)) {
      refuse("'", name, &item == &object ? "' is " : "' holds ", item.type.name, ", which is not compiled");
    }
  });
  const auto bound = [&](const Object& one) {
    if (one.is(Kind::Unbound)) {
      b_.raise("UnboundLocalError", "cannot access local variable '", name,
               "' where it is not associated with a value");
    }
    return one;
  };
  const bool may_be_unbound =
      object.is(Kind::Union) && std::ranges::count(object.items, Kind::Unbound, &Object::kind) != 0;
  return may_be_unbound ? b_.dispatch(object, bound) : bound(object);
}

void Frame::bind(const std::string& name, Object object) {
  if (!analysis_.locals.contains(name)) {
    refuse("assigning to the global or nonlocal '", name, "' is not compiled");
  }
  for_each_object(object, [&](const Object& item) {
    // Nothing records how far one has got.
    if (item.is(Kind::Iterator)) {
      refuse("the result of ", item.type.name, "() is kept in a variable; use it directly in the loop");
    }
    if (std::ranges::any_of(item.parts, [](ir::Value part) { return part->depth > kMaxDepth; })) {
      refuse("'", name, "' comes from too long a chain of operations");
    }
  });
  variables_[name] = std::move(object);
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
    const auto* attribute = place.as<syntax::Attribute>();
    const bool is_part = attribute != nullptr && (attribute->attr == "real" || attribute->attr == "imag");
    const Object owner = is_part ? evaluate(attribute->value) : Object::none();
    if (!owner.is(Kind::Array) || !is_complex(owner.dtype())) {
      refuse("assigning to ", describe(place), " is not compiled");
    }
    library::set_item(b_, library::get_attribute(b_, owner, attribute->attr), Object::of(Kind::Ellipsis),
                      object);
  }
}

void Frame::assign_each(const syntax::Exprs& targets, const Object& iterable) {
  const auto star =
      std::ranges::find_if(targets, [&](ExprId target) { return tree_[target].is<syntax::Starred>(); });
  const auto count = std::ssize(targets);
  Objects items = star == targets.end() ? library::unpack(b_, iterable, static_cast<int>(count))
                                        : library::items_of(b_, iterable);
  if (star != targets.end()) {
    const auto spare = std::ssize(items) - (count - 1);
    if (spare < 0) {
      b_.raise("ValueError", cat("not enough values to unpack (expected at least ", count - 1, ", got ",
                                 items.size(), ")"));
    }
    const auto first = items.begin() + (star - targets.begin());
    const Object rest = Object::of(Kind::List, {first, first + spare});
    items.insert(items.erase(first, first + spare), rest);
  }
  for (std::size_t k = 0; k < targets.size(); ++k) {
    const auto* starred = tree_[targets[k]].as<syntax::Starred>();
    assign(starred != nullptr ? starred->value : targets[k], items[k]);
  }
}

Frame::Names Frame::assigned_and_live(StmtId statement, const syntax::LiveSet& live) const {
  Names names;
  for (const std::string& name : assigned_vars(tree_, {&statement, 1})) {
    if (live.contains(name)) names.push_back(name);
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
