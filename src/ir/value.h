// Expressions: immutable, shared, and in no particular place.
//
// A pool holds each distinct expression once, so equal expressions are the same `Value`. They belong to no
// block: a back end evaluates one where a statement first needs it. Fusing two array operations is then
// substituting one expression into another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/dtype.h"
#include "ir/ops.h"

namespace plait::ir {

struct Type {
  DType dtype = DType::Int64;
  int rank = -1;  ///< Of an array; negative for a number.
  int lanes = 1;

  [[nodiscard]] bool is_array() const { return rank >= 0; }
  bool operator==(const Type&) const = default;
};

/// The values that an integer or bool expression can take, ends included.
struct Range {
  Wide low = 0;
  Wide high = 0;

  static Range of(DType dtype) { return {lowest(dtype), highest(dtype)}; }
  [[nodiscard]] bool within(const Range& other) const { return low >= other.low && high <= other.high; }
};

/// No array is longer than this along an axis, which keeps subscript arithmetic clear of overflow.
inline constexpr std::int64_t kMaxExtent = std::int64_t{1} << 48;

class Pool;
struct Expr;

/// A handle on an expression, or on nothing. `==` is identity; arithmetic.h has the operators that build.
class Value {
 public:
  Value() = default;
  explicit Value(const Expr* expr) : expr_(expr) {}

  explicit operator bool() const { return expr_ != nullptr; }
  const Expr* operator->() const { return expr_; }
  bool operator==(const Value&) const = default;

  Value operator[](std::size_t operand) const;
  [[nodiscard]] bool is(Op op) const;
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] Pool& pool() const;
  /// The value of an integer or bool constant.
  [[nodiscard]] std::optional<Wide> integer() const;
  /// The value of a float constant.
  [[nodiscard]] std::optional<double> real() const;
  /// Whether this is the integer or bool constant `number`.
  [[nodiscard]] bool equals(Wide number) const { return integer() == number; }

 private:
  const Expr* expr_ = nullptr;
};

using Values = std::vector<Value>;

struct Expr {
  Op op;
  Type type;
  Values operands;
  std::int64_t payload = 0;

  // What follows is derived from the above.
  Pool* pool = nullptr;
  int id = 0;          ///< Rises in order of creation.
  int newest = 0;      ///< The greatest id among the variables and counters that it uses.
  int depth = 0;       ///< Of the tree that it stands for.
  bool reads = false;  ///< Whether it holds a read of memory or a `Reduce`.
  Range range;
  Values indices;  ///< The `Index` leaves that occur in it unbound, by id.
};

inline Value Value::operator[](std::size_t operand) const { return expr_->operands[operand]; }
inline bool Value::is(Op op) const { return expr_->op == op; }
inline DType Value::dtype() const { return expr_->type.dtype; }
inline Pool& Value::pool() const { return *expr_->pool; }

inline bool older(Value a, Value b) { return a->id < b->id; }
bool contains(std::span<const Value> values, Value value);
inline bool depends_on(Value value, Value index) { return contains(value->indices, index); }

}  // namespace plait::ir

template <>
struct std::hash<plait::ir::Value> {
  std::size_t operator()(plait::ir::Value value) const noexcept { return value ? value->id : 0; }
};

namespace plait::ir {

template <class T>
using ValueMap = std::unordered_map<Value, T>;
using ValueSet = std::unordered_set<Value>;

class Pool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() = default;

  /// The simplest known expression that equals this one. Defined in simplify.cpp.
  Value make(Op op, Type type, Values operands, std::int64_t payload = 0);
  /// Exactly this expression.
  Value intern(Op op, Type type, Values operands, std::int64_t payload = 0);

  /// `number` as a constant of any dtype; integers wrap.
  Value integer(Wide number, DType dtype = DType::Int64);
  /// `number` as a constant of a float or complex dtype.
  Value real(double number, DType dtype = DType::Float64);
  Value boolean(bool truth) { return integer(truth ? 1 : 0, DType::Bool); }
  Value undefined(Type type) { return intern(Op::Undefined, type, {}); }
  Value axis(int number) { return intern(Op::Axis, {}, {}, number); }

  // Each call of these gives a new leaf.
  Value variable(Type type, std::optional<Range> range = std::nullopt);
  Value counter(Value trips) { return intern(Op::Counter, {}, {trips}, size()); }
  Value index(Value extent) { return intern(Op::Index, {}, {extent}, size()); }

  /// The id that the next new expression will have.
  [[nodiscard]] int size() const { return static_cast<int>(exprs_.size()) + 1; }

 private:
  struct SameStructure {
    std::size_t operator()(const Expr* expr) const;
    bool operator()(const Expr* a, const Expr* b) const;
  };

  std::deque<Expr> exprs_;
  std::unordered_set<const Expr*, SameStructure, SameStructure> known_;
};

/// A loop of at most this many trips, if that is a constant, is unrolled.
inline constexpr int kSmallExtent = 4;
inline bool is_small(Value index) { return index[0].integer().value_or(kMaxExtent) <= kSmallExtent; }

inline Values concatenate(Values first, std::span<const Value> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The indices that a `Reduce` runs over, outermost first.
inline std::span<const Value> reduced_indices(Value reduce) { return std::span(reduce->operands).subspan(2); }
inline Reduction reduction_of(Value reduce) { return static_cast<Reduction>(reduce->payload); }
/// The subscripts of an `Element` or a `View`.
inline std::span<const Value> subscripts_of(Value access) { return std::span(access->operands).subspan(1); }

}  // namespace plait::ir
