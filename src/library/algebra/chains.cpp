// Products of several matrices. They are bracketed as NumPy brackets them.
#include <bit>
#include <map>

#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

/// Each way to bracket a chain is compiled, which triples the code with every matrix. Beyond this many, the
/// last ones are multiplied on in turn.
constexpr int kMaxBracketed = 5;

class Chain {
 public:
  Chain(Builder& b, Objects matrices) : b_(b), matrices_(std::move(matrices)) {}

  /// Of the matrices from `first` to `last`, both included.
  Object product(int first, int last) {
    if (first == last) return matrices_[first];
    const auto split_after = [&](int middle) -> Object {
      const Term left(b_, product(first, middle));
      return left.numpy("matmul", product(middle + 1, last));
    };
    if (last - first >= kMaxBracketed) return split_after(last - 1);
    return b_.enumerate(plan(first, last).middle, first, last - 1, split_after);
  }

 private:
  struct Plan {
    Value cost;
    Value middle;
  };

  Plan plan(int first, int last) {
    if (first == last) return {b_.pool().real(0)};
    if (const auto found = plans_.find({first, last}); found != plans_.end()) return found->second;
    const auto side = [&](int matrix, int axis) {
      return cast(matrices_[matrix].extent(axis), DType::Float64);
    };
    Plan best;
    for (int middle = first; middle < last; ++middle) {
      const Value before = plan(first, middle).cost;
      const Value cost =
          before + plan(middle + 1, last).cost + side(first, 0) * side(middle, 1) * side(last, 1);
      best = middle == first ? Plan{cost, b_.integer(middle)}
                             : Plan{min(cost, best.cost), select(cost < best.cost, middle, best.middle)};
    }
    return plans_[{first, last}] = best;
  }

  Builder& b_;
  Objects matrices_;
  std::map<std::pair<int, int>, Plan> plans_;
};

Object multi_dot(Builder& b, const Arguments& args) {
  Objects matrices = items_of(b, args["arrays"]);
  const int count = static_cast<int>(matrices.size());
  if (count < 2) b.raise("ValueError", "Expecting at least two arrays.");
  if (count == 2) return call(b, "numpy.dot", matrices);
  for (Object& matrix : matrices) matrix = as_array(b, matrix);
  const bool starts_with_vector = matrices.front().rank() == 1;
  const bool ends_with_vector = matrices.back().rank() == 1;
  if (starts_with_vector) matrices.front() = with_unit_axes(b, matrices.front(), {0});
  if (ends_with_vector) matrices.back() = with_unit_axes(b, matrices.back(), {1});
  for (const Object& matrix : matrices) {
    if (matrix.rank() != 2) {
      b.raise("numpy.linalg.LinAlgError", matrix.rank(),
              "-dimensional array given. Array must be two-dimensional");
    }
    if (count > kMaxBracketed && matrix.dtype() != matrices.front().dtype()) {
      refuse("multi_dot() of more than ", kMaxBracketed, " arrays is compiled for one dtype");
    }
  }
  return b.dispatch(Chain(b, matrices).product(0, count - 1), [&](const Object& result) -> Object {
    if (starts_with_vector && ends_with_vector) {
      return Object::scalar(b.evaluate(result.at(Values(2, b.integer(0)))));
    }
    return starts_with_vector || ends_with_vector ? Object(Term(b, result).numpy("ravel")) : result;
  });
}

/// `int.bit_length` of a positive number.
Value bit_length(Value n) {
  if (const auto constant = n.integer()) {
    return like(n, std::bit_width(static_cast<std::uint64_t>(*constant)));
  }
  for (int shift = 1; shift < bits_of(n.dtype()); shift *= 2) n = n | (n >> shift);
  return as_extent(apply(Op::CountBits, n));
}

/// By squaring, from the lowest bit of the exponent up.
Object positive_power(Builder& b, const Object& a, Value n) {
  const auto times = [&](const Object& left, const Object& right) {
    return Object(Term(b, left).numpy("matmul", right));
  };
  const auto step = [&](Value trip, const Object& state) {
    Object square = times(state.items[0], state.items[0]);
    const Object& product = state.items[1];
    const Value bit = b.integer(2) << trip;
    const auto extended = [&] {
      return b.branch(eq(n & (bit - 1), 0), [&] { return square; }, [&] { return times(product, square); });
    };
    return Object::tuple({square, b.branch(ne(n & bit, 0), extended, [&] { return product; })});
  };
  const auto by_squaring = [&] {
    const Value trips = max(bit_length(n) - 1, 0);
    Object state = Object::tuple({a, a});
    if (const auto count = trips.integer()) {
      for (int trip = 0; trip < *count; ++trip) state = step(b.integer(trip), state);
      return state.items[1];
    }
    Builder::Widening learnt;
    const auto body = [&](Builder::Join& next, Value trip, const Object& now) {
      b.jump(next, step(trip, now));
    };
    return b.loop(trips, state, learnt, body).items[1];
  };
  return b.branch(eq(n, 3), [&] { return times(times(a, a), a); }, by_squaring);
}

Object matrix_power(Builder& b, const Arguments& args) {
  const Object given = as_array(b, args["a"]);
  const int rank = given.rank();
  b.require(rank < 2 ? b.pool().boolean(false) : eq(given.extent(rank - 2), given.extent(rank - 1)),
            "numpy.linalg.LinAlgError", "Last 2 dimensions of the array must be square");
  Object a = b.known(given);
  const Value n = as_index(b, args["n"]);
  b.require_small_int(n > lowest(DType::Int64));
  const auto identity = [&] {
    return b.generate(a.shape(), layout_like(a, 'K'),
                      [&](const Values& at) { return cast(eq(at[rank - 2], at[rank - 1]), a.dtype()); });
  };
  return b.branch(eq(n, 0), identity, [&] {
    const Object base = b.branch(n < 0, [&] { return call(b, "numpy.linalg.inv", {a}); }, [&] { return a; });
    return b.dispatch(base, [&](const Object& one) { return positive_power(b, one, max(n, -n)); });
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.linalg.multi_dot", "arrays", multi_dot},
    {"numpy.linalg.matrix_power", "a, n", matrix_power},
};

}  // namespace

Routines chain_routines() { return kRoutines; }

}  // namespace plait::library
