// Statements: what must happen in order. Control flow is structured, and variables are in SSA form.
//
// A function passes through three forms, which share control flow and expressions:
//   graph    whole-array statements, with NumPy's meaning;
//   loops    nests over buffers that are allocated and released explicitly;
//   machine  loads, stores and launches of kernels, which are machine-form functions too.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <numeric>
#include <variant>
#include <vector>

#include "ir/value.h"

namespace plait::ir {

struct Statement;
/// A list, so that a statement stays where it is while those around it change.
using Block = std::list<Statement>;

enum class Label : int {};
/// Names one way of leaving a function: a `return` or a `raise`. What each means is the caller's business.
enum class ExitId : int {};

/// Axes from the one with the largest stride to the one with the smallest.
using AxisOrder = std::vector<int>;

inline AxisOrder c_order(std::size_t rank) {
  AxisOrder order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// The items that belong to each axis, rearranged into `order`.
inline Values in_order(const Values& by_axis, const AxisOrder& order) {
  Values arranged;
  for (const int axis : order) arranged.push_back(by_axis[axis]);
  return arranged;
}

// Control flow, in every form.

struct If {
  Value condition;
  Block then;
  Block otherwise;
};

/// Runs its body until a `Jump` to its label supplies the results. The body never falls through.
struct Scope {
  Label label;
  Values results;
  Block body;
};

/// Runs its body again at each `Jump` to its label; the body never falls through. With a counter, the loop
/// ends when that reaches its trips, and `state` stays visible afterwards. Without, only a jump ends it.
struct Loop {
  Label label;
  Value counter;
  Values state;
  Values initial;
  Block body;
};

struct Jump {
  Label label;
  Values values;
};

struct Leave {
  ExitId exit;
  Values values;
};

/// Leaves unless the condition holds.
struct Check {
  Value condition;
  Leave failure;
};

/// Gives a number that no other array of this call has, for Python's `is`.
struct NewIdentity {
  Value result;
};

/// Views `source` with another shape of the same size, if strides exist that keep its C order.
struct Reshape {
  Value result;
  Value succeeded;
  Value source;
  Values from;
  Values to;
};

/// Code that is run by `Invoke`, which may be within it. It stands at the top of the function and sees only
/// the function's parameters and its own, which it borrows. A `Jump` to its label returns.
struct Procedure {
  Label label;
  Values parameters;
  Values results;  ///< Only their types matter.
  Block body;
};

/// May write to any array, and leaves the function if the procedure does.
struct Invoke {
  Values results;
  Label procedure;
  Values arguments;
  ExitId too_deep;  ///< Taken when calls are nested too deeply. Also names this call in a traceback.
};

/// Has the host run one of its routines, which reads its arguments, gives new arrays, and may raise.
struct CallOut {
  Values results;
  int routine;
  Values arguments;
};

// Tables, in every form: the memory of what can change, such as a list or a cell. A table is counted and
// passed around as an array of rank 0 is. Each of its rows holds some values, and a number for what they are.

inline constexpr Type kTable{DType::Int64, 0};

/// Numbers for sets of rows. What is put in a row can be got only by a statement that shares a place.
using Places = std::vector<int>;

struct NewTable {
  Value result;
};

/// Adds rows as needed.
struct PutRow {
  Value table;
  Value position;
  int form;  ///< Zero leaves the row empty.
  Values values;
  Places places;
};

/// Takes a row out and puts it in elsewhere, which shifts those between. Both positions exist.
struct MoveRow {
  Value table;
  Value from;
  Value to;
};

/// Gives the form of a row as an int32, zero if nothing was put there; or, given that it is known, its
/// values.
struct GetRow {
  Value form;
  Values results;
  Value table;
  Value position;
  Places places;
};

// The graph form.

/// A new array with `value` at each point of `indices`; without a value, its contents are unspecified.
struct Generate {
  Value result;
  Values indices;
  AxisOrder order;
  Value value;
};

/// As `Generate`, but each element is the running reduction of `value` along one axis, in order.
struct Scan {
  Generate terms;
  int axis;
  Reduction reduction;
};

struct Write {
  Value array;
  Values subscripts;
  Value value;
};

/// Writes at each point of `indices`, which are in the order of loops. Everything is read before anything is
/// written, and of two writes to one element the later wins.
struct Assign {
  Values indices;
  Write write;
};

/// Reads memory: the only way for an element or a reduction to become a plain number.
struct Evaluate {
  Value result;
  Value value;
};

/// The subscripts, one array an axis and in C order, of the `count` true elements of a bool array.
struct Nonzero {
  Values results;
  Value mask;
  Values shape;
  Value count;
  /// Whether the results only index arrays that have the mask's shape, so that any point of the mask is in
  /// bounds.
  bool indexes_by_mask = false;
};

/// A new C-ordered array: the products of the matrices in the last two axes of operands of one rank and
/// dtype.
struct MatMul {
  Value result;
  Value left;
  Value right;
  Values shape;  ///< Of the result.
  Value depth;   ///< The extent that is summed over.
};

// The loops form. It also has `Evaluate`, without reductions.

/// A new array with one reference.
struct Allocate {
  Value result;
  Values shape;
  AxisOrder order;
  bool zeroed = false;
};

/// Adds a reference to an array's memory, or drops one.
struct Count {
  Value array;
  int change;
};

/// A perfect loop nest. At each point it evaluates everything and then writes. Points may run in any order,
/// or at once, provided that the `serial` indices keep theirs.
struct Nest {
  Values indices;  ///< Outermost first.
  Values serial;
  std::vector<Write> writes;
  Values totals;   ///< `Reduce` expressions over exactly `indices`...
  Values results;  ///< ...and the variables that receive them.
};

/// `target = left @ right` for matrices, by the BLAS.
struct Gemm {
  Value target, left, right;
  Value rows, columns, depth;
};

// The machine form. It also has `Allocate`, `Count` and `Gemm`.

/// Reads as many consecutive elements as the result has lanes.
struct Load {
  Value result;
  Value array;
  Value offset;  ///< In bytes.
};

struct Store {
  Value array;
  Value offset;
  Value value;
  int lanes = 1;
};

/// Runs a kernel over [0, extent) of its outermost loop, on several threads if `work` makes that pay.
struct Launch {
  Values results;
  int kernel;
  Values arguments;
  Values speculations;  ///< Bools: which version of the kernel to run.
  Value extent;
  Value work;
};

/// A line of a code object that the host knows by number.
struct Location {
  int code = -1;
  int line = 0;
};

struct Statement {
  using Node = std::variant<If, Scope, Loop, Jump, Leave, Check, NewIdentity, Reshape,      //
                            Procedure, Invoke, CallOut, NewTable, PutRow, MoveRow, GetRow,  //
                            Generate, Scan, Assign, Evaluate, Nonzero, MatMul,              //
                            Allocate, Count, Nest, Gemm, Load, Store, Launch>;
  Node node;
  Location location;

  template <class T>
  T* as() {
    return std::get_if<T>(&node);
  }
  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&node);
  }
};

struct Function {
  std::unique_ptr<Pool> pool = std::make_unique<Pool>();
  Values parameters;
  Block body;
  int labels = 0;
  /// Whether two array parameters may share memory.
  bool parameters_overlap = false;
  /// Whether a product and a sum may be rounded once, together.
  bool fast_math = false;
  /// For an array parameter, the axis that is known to have no gaps.
  ValueMap<int> dense_axes;
  /// The places that the caller fills with arrays of its own.
  Places imported_places;

  Label new_label() { return Label{labels++}; }
};

}  // namespace plait::ir
