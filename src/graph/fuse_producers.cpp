#include <algorithm>
#include <set>

#include "graph/passes.h"
#include "graph/timeline.h"
#include "ir/traverse.h"

namespace plait::graph {
namespace {

using namespace ir;

/// An array that reads no memory and costs no more than this, such as `arange`, is as cheap to compute as to
/// load.
constexpr int kTrivialCost = 3;
/// How much repeated arithmetic is worth less than storing an element and loading it again.
constexpr int kMaxRepeatedCost = 8;
/// Bounds the size of a kernel, and with it the time that one takes to compile.
constexpr int kMaxDepth = 400;

/// Whether a read happens at most about once an element, within loops over `enclosing`.
bool reads_each_once(Value element, const Values& enclosing) {
  const bool gathers_or_slides = std::ranges::any_of(subscripts_of(element), [](Value subscript) {
    return subscript->reads || std::ranges::count_if(subscript->indices, std::not_fn(is_small)) > 1;
  });
  const auto varies_with = [&](Value index) { return is_small(index) || depends_on(element, index); };
  return std::ranges::all_of(enclosing, is_small) ||
         (!gathers_or_slides && std::ranges::all_of(enclosing, varies_with));
}

/// The number of distinct reads of `array`, or nothing if one of them visits elements many times.
std::optional<int> count_reads(Value array, std::span<const Value> roots, const Values& enclosing) {
  std::optional<int> count = 0;
  walk(roots, [&](Value value) {
    if (!count || !value->reads) return false;
    if (value.is(Op::Reduce)) {
      const auto inner = count_reads(array, std::span(value->operands).first(1),
                                     concatenate(enclosing, reduced_indices(value)));
      count = inner ? std::optional(*count + *inner) : std::nullopt;
      return false;
    }
    if (value.is(Op::Element) && value[0] == array) {
      count = reads_each_once(value, enclosing) ? std::optional(*count + 1) : std::nullopt;
    }
    return true;
  });
  return count;
}

/// Whether every read of the array has the counters of loops as its subscripts.
bool is_walked(Value array, const Values& uses) {
  return std::ranges::all_of(reads_in(uses), [&](Value read) {
    return read[0] != array ||
           std::ranges::all_of(subscripts_of(read), [](Value along) { return along.is(Op::Counter); });
  });
}

class Fuser {
 public:
  explicit Fuser(Function& function) : timeline_(function) {
    for (int position = 0; position < timeline_.size(); ++position) survey(position);
  }

  void run() {
    for (int position = 0; position < timeline_.size(); ++position) {
      const Generate* producer = candidate(position);
      if (producer == nullptr) continue;
      if (!producer->value->reads && cost_of(std::span(&producer->value, 1)) <= kTrivialCost) {
        substitute_into_readers(position);
      } else {
        estimate_cost(*producer);
      }
    }
    // Readers first: only once they have been fused is it known how many statements really read an array.
    for (int position = timeline_.size() - 1; position >= 0; --position) {
      if (candidate(position) != nullptr && pays_and_is_safe(position)) substitute_into_readers(position);
    }
  }

 private:
  void survey(int position) {
    const Values uses = uses_of(timeline_[position]);
    const auto pin = [&](Value value) {
      if (value->type.is_array()) stored_.insert(root_of(value));
    };
    std::ranges::for_each(uses, pin);
    walk(uses, [&](Value value) {
      if (value.is(Op::Element) && value[0].is(Op::Variable)) {
        readers_[value[0]].insert(position);
      } else {
        std::ranges::for_each(value->operands, pin);
      }
      return true;
    });
  }

  const Generate* candidate(int position) {
    const auto* generate = timeline_[position].as<Generate>();
    const bool movable = generate != nullptr && generate->value && !stored_.contains(generate->result);
    return movable && !readers_[generate->result].empty() ? generate : nullptr;
  }

  /// What an element will cost once the producers that would come along with it have been fused.
  void estimate_cost(const Generate& producer) {
    const std::span value(&producer.value, 1);
    int cost = cost_of(value);
    for (const Value input : arrays_in(value)) {
      const int inherited = costs_.contains(input) ? costs_.at(input) : 0;
      if (readers_[input].size() == 1 || inherited <= kMaxRepeatedCost) cost += std::max(inherited - 1, 0);
    }
    costs_[producer.result] = std::min(cost, 1 << 20);
  }

  bool pays_and_is_safe(int position) {
    const Generate& producer = *candidate(position);
    const Values inputs = arrays_in(std::span(&producer.value, 1));
    int reads = 0;
    for (const int reader : readers_[producer.result]) {
      if (timeline_.may_change(inputs, position, reader)) return false;
      const Values uses = uses_of(timeline_[reader]);
      // A scalar loop that walks along a mere copy may as well walk along the original.
      const bool is_cheap = inputs.size() <= 1 && costs_.at(producer.result) <= kMaxRepeatedCost;
      if (timeline_.repeats(position, reader) && !(is_cheap && is_walked(producer.result, uses))) {
        return false;
      }
      if (std::ranges::any_of(uses, [](Value use) { return use->depth > kMaxDepth; })) return false;
      const auto count = count_reads(producer.result, uses, indices_of(timeline_[reader]));
      if (!count) return false;
      reads += *count;
    }
    return (reads - 1) * std::int64_t{costs_.at(producer.result)} <= kMaxRepeatedCost;
  }

  void substitute_into_readers(int position) {
    const Generate& producer = *candidate(position);
    Rewriter expand([&](Value value) {
      if (!value->reads) return value;
      if (!value.is(Op::Element) || value[0] != producer.result) return Value();
      return substitute(producer.value, producer.indices, expand(subscripts_of(value)));
    });
    const std::set<int> readers = std::exchange(readers_[producer.result], {});
    for (const int reader : readers) rewrite_uses(timeline_[reader], expand);
    for (const Value input : arrays_in(std::span(&producer.value, 1))) {
      readers_[input].erase(position);
      readers_[input].insert(readers.begin(), readers.end());
    }
  }

  Timeline timeline_;
  ValueSet stored_;  ///< Arrays that are needed as memory, and not only for their elements.
  ValueMap<std::set<int>> readers_;
  ValueMap<int> costs_;
};

}  // namespace

void fuse_producers(Function& function) { Fuser(function).run(); }

}  // namespace plait::graph
