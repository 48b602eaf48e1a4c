#include "graph/pattern.h"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/host.h"
#include "ir/arithmetic.h"
#include "support/error.h"

namespace plait::graph {
namespace {

constexpr std::size_t kMaxCases = 16;
constexpr std::string_view kMisfit = "an object does not fit the pattern that was widened for it";

/// Whether two objects merge item by item. Some are kept apart although their types are equal: merged, the
/// methods of two classes would be called on each other's instances. No answer changes as a pattern widens.
bool same_case(const Object& a, const Object& b) {
  if (a.type != b.type || a.items.size() != b.items.size()) return false;
  const auto alike = [](const Object& x, const Object& y) {
    return (x.is(Kind::Union) && y.is(Kind::Union)) || same_case(x, y);
  };
  const auto key_of = [](const Object& pair) -> const Type& { return pair.items[0].type; };
  switch (a.kind()) {
    case Kind::Partial:
      return alike(a.items[0], b.items[0]) && same_case(a.items[1], b.items[1]) && a.items[2] == b.items[2] &&
             (a.type.name != "method" || alike(a.items[1].items[0], b.items[1].items[0]));
    case Kind::Super: return std::ranges::equal(a.items, b.items, alike);
    case Kind::Clause:
    case Kind::Closure: return alike(a.items[0], b.items[0]);
    case Kind::Iterator: return a.type.name != "generator" || std::ranges::equal(a.items, b.items, alike);
    case Kind::Tuple:
      if (a.is_instance()) return true;
      if (a.type.name == "entries") return std::ranges::equal(a.items, b.items, {}, key_of, key_of);
      return a.type.name != "keys" || Form::of(a) == Form::of(b);
    default: return true;
  }
}

std::span<const Object> cases_of(const Object& object) {
  return object.is(Kind::Union) ? std::span(object.items) : std::span(&object, 1);
}

void widen_case(Object& pattern, const Object& object, const SamePart& same) {
  pattern.origins.insert(object.origins.begin(), object.origins.end());
  for (std::size_t k = 0; k < pattern.parts.size(); ++k) {
    Value& part = pattern.parts[k];
    if (part && !same(part, object.parts[k])) part = {};
  }
  for (std::size_t k = 0; k < pattern.items.size(); ++k) widen(pattern.items[k], object.items[k], same);
}

}  // namespace

void widen(Object& pattern, const Object& object, const SamePart& same) {
  const bool cases_align =
      !pattern.is(Kind::Union) || std::ranges::equal(pattern.items, object.items, same_case);
  if (same_case(pattern, object) && cases_align) {
    widen_case(pattern, object, same);
    return;
  }
  if (!pattern.is(Kind::Union)) pattern = Object::of(Kind::Union, {pattern});
  pattern.parts = {Value()};
  for (const Object& offered : cases_of(object)) {
    const auto kept =
        std::ranges::find_if(pattern.items, [&](const Object& item) { return same_case(item, offered); });
    if (kept == pattern.items.end()) {
      pattern.items.push_back(offered);
    } else {
      widen_case(*kept, offered, same);
    }
  }
  if (pattern.items.size() > kMaxCases) throw Refusal{"a variable takes too many different types"};
}

void punch(Object& pattern, const std::function<bool(Value)>& test) {
  for_each_object(pattern, [&](Object& object) {
    for (Value& part : object.parts) {
      if (part && test(part)) part = {};
    }
  });
}

Object outline_of(Object pattern) {
  for_each_object(pattern, [](Object& object) {
    for (Value& part : object.parts) {
      if (part) part = part.pool().undefined(part->type);
    }
  });
  return pattern;
}

void widen_to_outline(Object& pattern, const Object& outline) {
  widen(pattern, outline, [](Value /*kept*/, Value offered) { return static_cast<bool>(offered); });
  // A case that only the outline has comes with no values.
  punch(pattern, [](Value part) { return part.is(ir::Op::Undefined); });
}

Instance::Instance(ir::Pool& pool, Object pattern) : pool_(pool), object_(std::move(pattern)) {
  for_each_object(object_, [&](Object& object) { fill(object); });
}

void Instance::fill(Object& pattern) {
  const auto fill_with = [&](Value& part, ir::Type type, std::optional<ir::Range> range = std::nullopt) {
    if (!part) part = variables_.emplace_back(pool_.variable(type, range));
  };
  if (pattern.is_scalar()) {
    fill_with(pattern.parts[0], {pattern.dtype()});
  } else if (pattern.is(Kind::Array)) {
    fill_with(pattern.parts[0], {pattern.dtype(), pattern.rank()});
    fill_with(pattern.parts[1], {});
    for (Value& extent : std::span(pattern.parts).subspan(Object::kFirstExtent)) {
      fill_with(extent, {}, ir::Range{0, ir::kMaxExtent});
    }
  } else if (pattern.is_reference()) {
    fill_with(pattern.parts[0], ir::kTable);
  } else if (pattern.is(Kind::Union)) {
    fill_with(pattern.parts[0], {}, ir::Range{0, std::ssize(pattern.items) - 1});
    // A Python float and a NumPy one share a variable, so that arithmetic on either is one expression.
    std::map<DType, Value> shared;
    for (Object& item : pattern.items) {
      if (!item.is_scalar() || item.value()) continue;
      fill_with(shared[item.dtype()], {item.dtype()});
      item.parts[0] = shared[item.dtype()];
    }
  }
}

Values Instance::arguments(const Object& object) const {
  ir::ValueMap<Value> known;
  for (const Value variable : variables_) known[variable] = pool_.undefined(variable->type);
  match(object_, object, pool_.boolean(true), known);
  Values arguments;
  for (const Value variable : variables_) arguments.push_back(known[variable]);
  return arguments;
}

void Instance::match(const Object& instance, const Object& object, Value when,
                     ir::ValueMap<Value>& arguments) const {
  const auto give = [&](Value part, Value argument, Value condition) {
    if (const auto hole = arguments.find(part); hole != arguments.end()) {
      hole->second = select(condition, argument, hole->second);
    }
  };
  if (!instance.is(Kind::Union)) {
    expect(instance.type == object.type && instance.items.size() == object.items.size(), kMisfit);
    for (std::size_t k = 0; k < instance.parts.size(); ++k) give(instance.parts[k], object.parts[k], when);
    for (std::size_t k = 0; k < instance.items.size(); ++k) {
      match(instance.items[k], object.items[k], when, arguments);
    }
    return;
  }
  const std::span offered = cases_of(object);
  for (std::size_t k = 0; k < offered.size(); ++k) {
    const Value chosen = object.is(Kind::Union) ? eq(object.tag(), k) : when;
    const auto item =
        std::ranges::find_if(instance.items, [&](const Object& own) { return same_case(own, offered[k]); });
    expect(item != instance.items.end(), kMisfit);
    give(instance.tag(), pool_.integer(item - instance.items.begin()), chosen);
    match(*item, offered[k], chosen, arguments);
  }
}

}  // namespace plait::graph
