#include <algorithm>

#include "ir/accumulator.h"
#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "ir/traverse.h"
#include "ir/writer.h"
#include "loops/dependence.h"
#include "loops/passes.h"

namespace plait::loops {
namespace {

using namespace ir;
using dependence::Conflict;
using dependence::Direction;

/// A matrix product of no more multiplications than this costs less than calling the BLAS does.
constexpr double kSmallProduct = 512;

/// A point that costs more than this gains more from threads than it loses by a copy.
constexpr int kMaxSerialCost = 32;

bool is_zero_bits(Value value) {
  if (value.is(Op::Complex)) return is_zero_bits(value[0]) && is_zero_bits(value[1]);
  return value.is(Op::Constant) && value->payload == 0;
}

class LoopBuilder {
 public:
  LoopBuilder(Writer& writer, const Aliases& aliases, bool may_run_in_order)
      : writer_(writer), pool_(writer.pool()), aliases_(aliases), may_run_in_order_(may_run_in_order) {}

  bool lower(const Generate& generate) {
    const bool zeroed = generate.value && is_zero_bits(generate.value);
    writer_.add(Allocate{generate.result, extents_of(generate.indices), generate.order, zeroed});
    if (generate.value && !zeroed) fill(generate);
    return true;
  }

  /// Each element is computed from the one before it, as in NumPy.
  bool lower(const Scan& scan) {
    Generate running = scan.terms;
    writer_.add(Allocate{running.result, extents_of(running.indices), running.order});
    const Value index = running.indices[scan.axis];
    const Value first = index < 1;
    Values before = running.indices;
    before[scan.axis] = index - select(first, like(index, 0), 1);
    const Accumulator accumulator{scan.reduction, running.value.dtype()};
    running.value = select(first, running.value,
                           accumulator.combine({element(running.result, before)}, {running.value})[0]);
    fill(running, {index});
    return true;
  }

  bool lower(const Assign& assign) {
    const Values hazards = hazards_in(concatenate(assign.write.subscripts, {&assign.write.value, 1}), assign);
    const auto direct = [&] { write(assign.indices, assign.write); };
    const auto careful = [&] {
      if (auto nest = in_place(assign, hazards); nest && (may_run_in_order_ || nest->serial.empty())) {
        writer_.add(std::move(*nest));
        return;
      }
      Write safe = assign.write;
      safe.value = without_hazards(safe.value, assign);
      for (Value& subscript : safe.subscripts) subscript = without_hazards(subscript, assign);
      write(assign.indices, safe);
    };
    // What may overlap seldom does: arrays that a loop swaps, or rows `i` and `j` of one.
    Value overlap = pool_.boolean(false);
    for (const Value read : hazards) {
      overlap = overlap | may_meet(Access::of(assign.write), Access::of(read));
    }
    writer_.when(overlap, careful, direct);
    return true;
  }

  bool lower(const Evaluate& evaluate) {
    const auto total_into = [&](Value total, Value result) {
      writer_.add(
          Nest{.indices = concatenate({}, reduced_indices(total)), .totals = {total}, .results = {result}});
      return result;
    };
    if (evaluate.value.is(Op::Reduce)) {
      total_into(evaluate.value, evaluate.result);
    } else {
      Rewriter extract([&](Value value) {
        if (value.is(Op::Reduce)) return total_into(value, pool_.variable(value->type));
        return value->reads ? Value() : value;
      });
      writer_.add(Evaluate{evaluate.result, extract(evaluate.value)});
    }
    return true;
  }

  /// Every point is written down and only a selected one is kept, since a branch would be mispredicted.
  bool lower(const Nonzero& nonzero) {
    for (const Value result : nonzero.results) writer_.add(Allocate{result, {nonzero.count + 1}, {0}});
    loop_over(nonzero.shape, {}, {writer_.integer(0)}, [&](const Values& point, const Values& found) {
      for (std::size_t axis = 0; axis < point.size(); ++axis) {
        write({}, {nonzero.results[axis], found, point[axis]});
      }
      const Value selected =
          writer_.add(Evaluate{pool_.variable({DType::Bool}), element(nonzero.mask, point)}).result;
      // Another thread may have changed the mask since it was counted.
      return Values{min(found[0] + cast(selected, DType::Int64), nonzero.count)};
    });
    return true;
  }

  bool lower(const MatMul& product) {
    const Values& shape = product.shape;
    writer_.add(Allocate{product.result, shape, c_order(shape.size())});
    const Value rows = shape.end()[-2];
    const Value columns = shape.back();
    const auto as_real = [](Value extent) { return cast(extent, DType::Float64); };
    const Value small = as_real(rows) * as_real(columns) * as_real(product.depth) <= kSmallProduct;
    const auto by_blas = [&](const Values& batch, const Values& /*state*/) {
      const auto matrix = [&](Value array) {
        const Values place = concatenate(concatenate({array}, batch), Values{pool_.axis(0), pool_.axis(1)});
        return pool_.make(Op::View, {array.dtype(), 2}, place);
      };
      writer_.add(Gemm{matrix(product.result), matrix(product.left), matrix(product.right), rows, columns,
                       product.depth});
      return Values();
    };
    writer_.when(
        small, [&] { multiply_by_loops(product); },
        [&] { loop_over(Values(shape.begin(), shape.end() - 2), {}, {}, by_blas); });
    return true;
  }

  static bool lower(const auto& /*control*/) { return false; }

 private:
  void write(const Values& indices, const Write& write) {
    writer_.add(Nest{indices, colliding_indices(write.subscripts, indices), {write}});
  }

  void fill(const Generate& generate, const Values& serial = {}) {
    writer_.add(Nest{in_order(generate.indices, generate.order),
                     serial,
                     {{generate.result, generate.indices, generate.value}}});
  }

  Values loop_over(const Values& shape, const Values& outer, const Values& initial,
                   const std::function<Values(const Values& point, const Values& state)>& step) {
    if (outer.size() == shape.size()) return step(outer, initial);
    return writer_.repeat(shape[outer.size()], initial, [&](Value counter, const Values& state) {
      return loop_over(shape, concatenate(outer, {&counter, 1}), state, step);
    });
  }

  void multiply_by_loops(const MatMul& product) {
    Values indices;
    for (const Value extent : product.shape) indices.push_back(pool_.index(extent));
    const Value k = pool_.index(product.depth);
    Values left = indices;
    Values right = indices;
    left.back() = right.end()[-2] = k;
    const Value sum =
        reduce(Reduction::Sum, {&k, 1}, element(product.left, left) * element(product.right, right));
    fill({product.result, indices, c_order(indices.size()), sum});
  }

  [[nodiscard]] Value may_meet(const Access& write, const Access& read) const {
    if (write.array == read.array) return subscripts_may_meet(write, read);
    const Value a = root_of(write.array);
    const Value b = root_of(read.array);
    const bool unknowable =
        writer_.function().parameters_overlap && aliases_.may_be_parameter(a) && aliases_.may_be_parameter(b);
    return a == b || unknowable ? pool_.boolean(true) : pool_.make(Op::SameOwner, {DType::Bool}, {a, b});
  }

  /// The reads that another point of the assignment may already have overwritten.
  [[nodiscard]] Values hazards_in(std::span<const Value> values, const Assign& assign) const {
    if (assign.indices.empty()) return {};
    Values reads = reads_in(values);
    std::erase_if(reads, [&](Value read) {
      return dependence(Access::of(assign.write), Access::of(read), assign.indices, aliases_) !=
             Dependence::Unknown;
    });
    return reads;
  }

  /// The assignment as a nest that runs each loop in the direction in which an element is read before it is
  /// overwritten, if the hazards agree on one.
  [[nodiscard]] std::optional<Nest> in_place(const Assign& assign, const Values& hazards) const {
    const Values& indices = assign.indices;
    const Access target = Access::of(assign.write);
    if (!colliding_indices(target.subscripts, indices).empty()) return std::nullopt;
    std::vector<Conflict> conflicts;
    for (const Value read : hazards) {
      if (read[0] != target.array) return std::nullopt;
      if (auto conflict = conflict_between(target, Access::of(read), indices, aliases_)) {
        conflicts.push_back(std::move(*conflict));
      }
    }

    Nest nest{indices, {}, {assign.write}};
    Values point = indices;
    for (std::size_t level = 0; level < indices.size(); ++level) {
      const auto crosses = [&](const Conflict& conflict) { return conflict.may_cross(level); };
      const auto is_read = [&](Direction direction) {
        return std::ranges::any_of(conflicts, [&](const Conflict& conflict) {
          return conflict.within(level).may_point(direction, level);
        });
      };
      if (std::ranges::none_of(conflicts, crosses)) continue;
      nest.serial.push_back(indices[level]);
      if (!is_read(Direction::Forward)) continue;
      if (is_read(Direction::Backward)) return std::nullopt;
      point[level] = indices[level][0] - 1 - indices[level];
    }
    if (contains(nest.serial, indices.front()) && cost_of({&assign.write.value, 1}) > kMaxSerialCost) {
      return std::nullopt;
    }
    Write& write = nest.writes.front();
    for (Value& subscript : write.subscripts) subscript = substitute(subscript, indices, point);
    write.value = substitute(write.value, indices, point);
    return nest;
  }

  Value without_hazards(Value value, const Assign& assign) {
    const Values hazards = hazards_in({&value, 1}, assign);
    const auto is_smaller = [&](Value read) {
      return read->indices.size() < value->indices.size() &&
             std::ranges::all_of(read->indices, [&](Value index) { return depends_on(value, index); });
    };
    if (!std::ranges::all_of(hazards, is_smaller)) return copy_of(value, assign.indices);
    Rewriter copy(
        [&](Value part) { return contains(hazards, part) ? copy_of(part, assign.indices) : Value(); });
    return copy(value);
  }

  /// Stores a value for each point of the indices that it depends on, and gives the read of that copy.
  Value copy_of(Value value, Values indices) {
    std::erase_if(indices, [&](Value index) { return !depends_on(value, index); });
    const Value copy = pool_.variable({value.dtype(), static_cast<int>(indices.size())});
    lower(Generate{copy, indices, c_order(indices.size()), value});
    return element(copy, indices);
  }

  Writer& writer_;
  Pool& pool_;
  const Aliases& aliases_;
  bool may_run_in_order_;
};

}  // namespace

void build_loops(Function& function, bool may_run_in_order) {
  const Aliases aliases(function);
  lower_statements(function, [&](Statement& statement, Writer& writer) {
    return std::visit(
        [&](const auto& node) { return LoopBuilder(writer, aliases, may_run_in_order).lower(node); },
        statement.node);
  });
}

}  // namespace plait::loops
