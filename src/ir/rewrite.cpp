#include "ir/rewrite.h"

namespace plait::ir {

void Rewriter::replace(std::span<const Value> from, std::span<const Value> to) {
  for (std::size_t k = 0; k < from.size(); ++k) replace(from[k], to[k]);
}

Value Rewriter::operator()(Value value) {
  if (const auto found = results_.find(value); found != results_.end()) return found->second;
  Value result = rule_ ? rule_(value) : Value();
  if (!result) {
    Values operands = (*this)(value->operands);
    Pool& pool = into_ != nullptr ? *into_ : value.pool();
    const bool unchanged = &pool == value->pool && operands == value->operands;
    result = unchanged ? value : pool.make(value->op, value->type, std::move(operands), value->payload);
    if (finish_) result = finish_(result);
  }
  return results_[value] = result;
}

Values Rewriter::operator()(std::span<const Value> values) {
  Values results;
  results.reserve(values.size());
  for (const Value value : values) results.push_back((*this)(value));
  return results;
}

Value substitute(Value value, std::span<const Value> indices, std::span<const Value> replacements) {
  Rewriter rewrite([](Value part) { return part->indices.empty() ? part : Value(); });
  rewrite.replace(indices, replacements);
  return rewrite(value);
}

Value substitute(Value value, Value index, Value replacement) {
  return substitute(value, std::span(&index, 1), std::span(&replacement, 1));
}

void walk(std::span<const Value> roots, const std::function<bool(Value)>& enter) {
  ValueSet seen;
  Values pending(roots.rbegin(), roots.rend());
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (seen.insert(value).second && enter(value)) {
      pending.insert(pending.end(), value->operands.rbegin(), value->operands.rend());
    }
  }
}

Values reads_in(std::span<const Value> roots) {
  Values reads;
  walk(roots, [&](Value value) {
    if (value.is(Op::Element) || value.is(Op::Fetch)) reads.push_back(value);
    return value->reads;
  });
  return reads;
}

int cost_of(std::span<const Value> roots) {
  int cost = 0;
  walk(roots, [&](Value value) {
    if (value->indices.empty() && !value->reads) return false;
    cost += info(value->op).cost;
    const bool is_read = value.is(Op::Element) || value.is(Op::Fetch);
    if (!is_read) return true;
    // Addressing is free, unless it gathers.
    for (const Value subscript : subscripts_of(value)) {
      if (subscript->reads) cost += 4 + cost_of(std::span(&subscript, 1));
    }
    return false;
  });
  return cost;
}

}  // namespace plait::ir
