#include <algorithm>
#include <set>

#include "graph/passes.h"
#include "graph/timeline.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "support/overloaded.h"

namespace plait::graph {
namespace {

using namespace ir;

/// An array that reads no memory and costs no more than this, such as `arange`, is as cheap to compute as to
/// load.
constexpr int kTrivialCost = 3;
/// How much repeated arithmetic is worth less than storing an element and loading it again.
constexpr int kMaxRepeatedCost = 8;
/// Two reads, and a sum of complex numbers.
constexpr int kMaxGridCost = 4;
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

bool has_reduction(Value value) {
  bool found = false;
  walk({&value, 1}, [&](Value part) { return !(found |= part.is(Op::Reduce)) && part->reads; });
  return found;
}

/// Whether every read of the array has the counters of loops as its subscripts.
bool is_walked(Value array, const Values& uses) {
  return std::ranges::all_of(reads_in(uses), [&](Value read) {
    return read[0] != array ||
           std::ranges::all_of(subscripts_of(read), [](Value along) { return along.is(Op::Counter); });
  });
}

/// Whether an array only combines a row with a column or the like, cheaply, as a grid of coordinates does.
/// Those stay in cache where it would not.
bool is_cheap_grid(const Generate& producer) {
  const std::span value(&producer.value, 1);
  const auto long_loops = [](Value part) {
    return std::ranges::count_if(part->indices, std::not_fn(is_small));
  };
  const auto is_broadcast = [&](Value read) { return long_loops(read) < long_loops(producer.value); };
  return cost_of(value) <= kMaxGridCost && std::ranges::all_of(reads_in(value), is_broadcast);
}

/// Why an array stays in memory, and the position of the statement that is in the way.
struct Obstacle {
  int position;
  std::string_view reason;
};

/// For a statement that needs an array as memory.
std::string_view why_needed(const Statement& user, Value array) {
  if (contains(arrays_in(targets_of(user)), array)) return "the array is written to after it is made";
  const Overloaded by_sort{
      [](const MatMul&) { return "a matrix product needs its operand in memory"; },
      [](const CallOut&) { return "a library routine needs its argument in memory"; },
      [](const Invoke&) {
        return "the array is passed to a recursive or large function, which is not inlined";
      },
      [](const Reshape&) { return "the array is reshaped, which needs it in memory"; },
      [](const Nonzero&) {
        return "the mask is read once to count its true elements and again to find them";
      },
      [](const PutRow&) { return "the array is kept in a list, a dict, an object or a captured variable"; },
      [](const Loop&) { return "the array is the first value of a variable that a loop changes"; },
      [](const Jump&) {
        return "the array is passed on, out of a branch or a call or to the next trip of a loop";
      },
      [](const auto&) { return "a view of the array, or its place in memory, is needed"; },
  };
  return std::visit(by_sort, user.node);
}

/// For a statement that makes arrays which no formula describes.
std::optional<std::string_view> why_made_whole(const Statement& maker) {
  if (maker.as<MatMul>() != nullptr) return "a matrix product gives its result in memory";
  if (maker.as<Scan>() != nullptr) return "each element of a running sum or the like needs the one before";
  if (maker.as<Nonzero>() != nullptr) return "the positions that a mask selects are listed first";
  return std::nullopt;
}

/// The arrays that are returned, by themselves or in a table that is not read.
Values results_of_call(const Function& function) {
  std::set<int> read_places;
  for_each_statement(function.body, [&](const Statement& statement) {
    if (const auto* get = statement.as<GetRow>()) read_places.insert(get->places.begin(), get->places.end());
  });
  const auto is_read = [&](int place) { return read_places.contains(place); };
  Values results;
  for_each_statement(function.body, [&](const Statement& statement) {
    const auto* put = statement.as<PutRow>();
    if (statement.as<Leave>() != nullptr || (put != nullptr && std::ranges::none_of(put->places, is_read))) {
      std::ranges::copy(arrays_in(uses_of(statement)), std::back_inserter(results));
    }
  });
  return results;
}

class Fuser {
 public:
  explicit Fuser(Function& function) : timeline_(function) {
    for (int position = 0; position < timeline_.size(); ++position) survey(position);
  }

  void run(std::vector<Fusion>& fusions) {
    for (int position = 0; position < timeline_.size(); ++position) extend_chain(position, fusions);
    for (int position = 0; position < timeline_.size(); ++position) {
      const Generate* producer = candidate(position);
      if (producer == nullptr) continue;
      if (!producer->value->reads && cost_of(std::span(&producer->value, 1)) <= kTrivialCost) {
        substitute_into_readers(position, fusions);
      } else {
        estimate_cost(*producer);
      }
    }
    // Readers first: only once they have been fused is it known how many statements really read an array.
    for (int position = timeline_.size() - 1; position >= 0; --position) {
      if (candidate(position) != nullptr && !obstacle_to(position)) {
        substitute_into_readers(position, fusions);
      }
    }
  }

  /// Instead of `run`.
  ValueMap<Remark> explain() {
    ValueMap<Remark> remarks;
    for (int position = 0; position < timeline_.size(); ++position) {
      if (const Generate* producer = candidate(position)) estimate_cost(*producer);
      for (const Value array : results_of(timeline_[position])) {
        if (const auto obstacle = why_stored(array, position)) {
          remarks[array] = {{timeline_[position].location, timeline_[obstacle->position].location},
                            std::string(obstacle->reason)};
        }
      }
    }
    return remarks;
  }

 private:
  void survey(int position) {
    const Values uses = uses_of(timeline_[position]);
    const auto pin = [&](Value value) {
      if (value->type.is_array()) stored_.emplace(root_of(value), position);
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

  /// Fuses a producer into its one reader, if that reads it point by point. The reader takes over its
  /// indices, so a long chain is not rebuilt for each link, as it would be if readers came first.
  void extend_chain(int position, std::vector<Fusion>& fusions) {
    const Generate* producer = candidate(position);
    if (producer == nullptr || readers_[producer->result].size() != 1 ||
        producer->value->depth > kMaxDepth / 2)
      return;
    const int next = *readers_[producer->result].begin();
    auto* reader = timeline_[next].as<Generate>();
    if (reader == nullptr || extents_of(reader->indices) != extents_of(producer->indices)) return;
    const Value read = element(producer->result, reader->indices);
    const auto is_other = [&](Value other) { return other[0] == producer->result && other != read; };
    if (std::ranges::any_of(reads_in({&reader->value, 1}), is_other) || has_reduction(reader->value) ||
        timeline_.repeats(position, next) ||
        timeline_.may_change(arrays_in({&producer->value, 1}), position, next)) {
      return;
    }
    Rewriter adopt;
    adopt.replace(reader->indices, producer->indices);
    adopt.replace(read, producer->value);
    rewrite_uses(timeline_[next], adopt);
    hand_over(position, fusions);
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

  /// What makes it unsafe, or not worth while, to fuse a candidate.
  std::optional<Obstacle> obstacle_to(int position) {
    const Generate& producer = *candidate(position);
    const Values inputs = arrays_in(std::span(&producer.value, 1));
    const bool is_grid = is_cheap_grid(producer);
    int reads = 0;
    for (const int reader : readers_[producer.result]) {
      if (timeline_.may_change(inputs, position, reader)) {
        return Obstacle{reader, "what the array is computed from may be written to before it is used"};
      }
      const Values uses = uses_of(timeline_[reader]);
      // A scalar loop that walks along a mere copy may as well walk along the original.
      const bool is_cheap = inputs.size() <= 1 && costs_.at(producer.result) <= kMaxRepeatedCost;
      if (timeline_.repeats(position, reader) && !is_grid &&
          !(is_cheap && is_walked(producer.result, uses))) {
        return Obstacle{reader, "the array is used again in a loop, so recomputing it would cost more"};
      }
      if (std::ranges::any_of(uses, [](Value use) { return use->depth > kMaxDepth; })) {
        return Obstacle{reader, "the fused expression would be too long to compile quickly"};
      }
      const auto count = count_reads(producer.result, uses, indices_of(timeline_[reader]));
      if (!count) {
        return Obstacle{
            reader,
            "its elements are broadcast, gathered or read in windows, so recomputing them would cost more"};
      }
      reads += *count;
    }
    if (is_grid || (reads - 1) * std::int64_t{costs_.at(producer.result)} <= kMaxRepeatedCost)
      return std::nullopt;
    return Obstacle{*readers_[producer.result].rbegin(),
                    "each element is used several times, so recomputing it would cost more"};
  }

  /// For a result of the statement at `position`.
  std::optional<Obstacle> why_stored(Value array, int position) {
    if (candidate(position) != nullptr) return obstacle_to(position);
    const auto reason = why_made_whole(timeline_[position]);
    if (reason && !readers_[array].empty()) return Obstacle{*readers_[array].begin(), *reason};
    if (!stored_.contains(array) || (!reason && timeline_[position].as<Generate>() == nullptr)) {
      return std::nullopt;
    }
    const int user = stored_.at(array);
    return Obstacle{user, reason.value_or(why_needed(timeline_[user], array))};
  }

  void substitute_into_readers(int position, std::vector<Fusion>& fusions) {
    const Generate& producer = *candidate(position);
    Rewriter expand([&](Value value) {
      if (!value->reads) return value;
      if (!value.is(Op::Element) || value[0] != producer.result) return Value();
      return substitute(producer.value, producer.indices, expand(subscripts_of(value)));
    });
    for (const int reader : readers_[producer.result]) rewrite_uses(timeline_[reader], expand);
    hand_over(position, fusions);
  }

  /// Notes that the readers of a producer now do its work.
  void hand_over(int position, std::vector<Fusion>& fusions) {
    const Generate& producer = *candidate(position);
    const std::set<int> readers = std::exchange(readers_[producer.result], {});
    for (const int reader : readers)
      fusions.push_back({timeline_[position].location, timeline_[reader].location});
    for (const Value input : arrays_in(std::span(&producer.value, 1))) {
      readers_[input].erase(position);
      readers_[input].insert(readers.begin(), readers.end());
    }
  }

  Timeline timeline_;
  ValueMap<int> stored_;  ///< Arrays that are needed as memory, not only for their elements, and where first.
  ValueMap<std::set<int>> readers_;
  ValueMap<int> costs_;
};

}  // namespace

void fuse_producers(Function& function, std::vector<Fusion>& fusions) { Fuser(function).run(fusions); }

ValueMap<Remark> explain_stored_arrays(Function& function) {
  ValueMap<Remark> remarks = Fuser(function).explain();
  const Aliases aliases(function);
  const Values results = results_of_call(function);
  std::erase_if(remarks, [&](const auto& entry) { return aliases.may_overlap_any(entry.first, results); });
  return remarks;
}

}  // namespace plait::graph
