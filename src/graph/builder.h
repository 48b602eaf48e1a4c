// Writes the graph of one call, with everything that it calls.
//
// The front end drives it from the syntax tree, and the library from NumPy's rules. It knows neither: it
// offers inputs, checks, branches over objects, and the few array primitives that everything else is made of.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/host.h"
#include "graph/journal.h"
#include "graph/program.h"
#include "ir/arithmetic.h"
#include "ir/facts.h"
#include "ir/writer.h"
#include "support/text.h"

namespace plait::graph {

/// Thrown when the path being built cannot go on, because it always raises or has jumped away.
struct PathEnded {};

/// Throws `Refusal`.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... reason) {
  throw Refusal{cat(reason...)};
}

/// A shape within a message, written as NumPy does: "(2,3)".
struct ShapeText {
  Values extents;
};

class Memory;

class Builder {
 public:
  /// Gives the element at some subscripts.
  using Formula = std::function<Value(const Values& subscripts)>;
  using Thunk = std::function<Object()>;

  Builder(Host& host, Program& program);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  [[nodiscard]] Host& host() const { return host_; }
  [[nodiscard]] Memory& memory() const { return *memory_; }
  [[nodiscard]] ir::Pool& pool() const { return writer_.pool(); }
  [[nodiscard]] ir::Writer& writer() { return writer_; }
  [[nodiscard]] Value integer(Wide number) const { return pool().integer(number); }
  [[nodiscard]] Object boolean(bool truth) const { return Object::number(pool().boolean(truth)); }

  /// The lines that are being run, outermost call first, but for the last, which is `writer().location`.
  std::vector<ir::Location> callers;
  /// The syntax nodes and unrolled trips that lead here. It is the same each time that a loop is built again.
  using Route = std::vector<std::uint32_t>;
  Route route;
  /// Calls a `Function`, a `Closure` or a `Clause`. The front end supplies it.
  std::function<Object(const Object& callee, const Call& arguments)> interpret;
  /// What is done with each item of an iterable.
  using Step = std::function<Object(const Object& state, const Object& item)>;
  /// Runs a generator to its end, with `state = step(state, item)` at each `yield`. Likewise.
  std::function<Object(const Object& generator, const Object& state, const Step& step)> exhaust;

  // Inputs and exits (builder.cpp).

  /// Adds parameters for an object of this form.
  Object parameter(const Form& form);
  Object read(const Source& source);
  void leave(Exit::Reason reason, const Object& object);
  /// Has the host make the call, whose name, keywords and result are given. `arguments` is a tuple.
  Object call_library(LibraryCall call, const Object& arguments);

  /// Raises `exception` (a name in `builtins`, or a dotted one) unless the condition holds. The message is
  /// made of strings, values, shapes and objects.
  template <class... Parts>
  void require(Value condition, std::string_view exception, const Parts&... message) {
    condition = known(condition);
    if (!condition.equals(1)) check(condition, Exit::Reason::Raise, error(exception, {text(message)...}));
  }
  template <class... Parts>
  [[noreturn]] void raise(std::string_view exception, const Parts&... message) {
    leave(Exit::Reason::Raise, error(exception, {text(message)...}));
    throw PathEnded();
  }
  // One part of such a message.
  static Object text(std::string_view words) { return Object::named(Kind::String, std::string(words)); }
  static Object text(Value value) { return Object::number(value); }
  static Object text(int number) { return text(cat(number)); }
  static Object text(const Object& object) { return object; }
  static Object text(const ShapeText& shape);

  /// Ends the call where a Python int would need more than 64 bits.
  void require_small_int(Value fits);

  /// Leaves the call to the interpreter unless the condition holds.
  void refuse_unless(Value condition, std::string_view reason);

  /// `value`, simplified by what the path so far has established.
  [[nodiscard]] Value known(Value value) const { return path_.facts.simplify(value); }
  /// The same for the integers within an object; a union loses the cases that are ruled out.
  [[nodiscard]] Object known(Object object) const;

  // Control flow (control.cpp). Each throws `PathEnded` if no path comes out.

  /// Where paths meet: one `Scope` or `Loop`.
  class Join;
  /// Ends the present path by jumping to a join.
  void jump(Join& join, Object object);
  /// Runs `body`, all of whose paths must end, and gives the merger of the objects that jumped to the join.
  Object join(const std::function<void(Join&)>& body);

  /// What loops have learnt of their state, so that a loop within a loop is not widened afresh each time.
  struct Widening {
    std::optional<Object> outline;
    Journal::Written written;
  };
  /// Runs `body(join, counter, state)` until the state's type is stable. The body's paths must end, and those
  /// that jump to the join start the next trip. Gives the state after `trips` trips; without `trips`, never
  /// returns.
  Object loop(Value trips, const Object& initial, Widening& learnt,
              const std::function<void(Join&, Value, const Object&)>& body);

  /// Builds the two sides of an `if`. Their paths must end.
  void fork(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise);
  Object branch(Value condition, const Thunk& then, const Thunk& otherwise);
  /// Applies `use` to whichever case of a union is present, or just to an object that is none.
  /// If `use` refuses only some cases, those leave at run time: most are never taken, like the int in `s =
  /// 0`.
  Object dispatch(const Object& object, const std::function<Object(const Object&)>& use);
  /// As `dispatch`, for every union at any depth among the objects, or for those that `wanted` picks.
  Object dispatch_all(const Objects& objects, const std::function<Object(const Objects&)>& use,
                      const std::function<bool(const Object&)>& wanted = {});
  /// Runs `build`, and takes back all that it wrote if it refuses.
  void all_or_nothing(const std::function<void()>& build);
  /// Calls `use` with the value as a constant. Requires: it lies in [low, high].
  Object enumerate(Value value, int low, int high, const std::function<Object(int)>& use);

  // Array primitives (arrays.cpp). Subscripts must be within bounds, and extents within [0, kMaxExtent].

  /// Indices over a shape, and the subscripts to use for them: zero along an axis of one element.
  struct Domain {
    Values indices;
    Values subscripts;
  };
  [[nodiscard]] Domain domain(const Values& shape) const;

  /// An expression with its reads of memory done now.
  Value evaluate(Value value);
  Object empty(DType dtype, const Values& shape, const AxisOrder& order);
  Object generate(const Values& shape, const AxisOrder& order, const Formula& formula);
  /// As `generate`, but gives a NumPy scalar for rank 0, as ufuncs do.
  Object compute(const Values& shape, const AxisOrder& order, const Formula& formula);
  Object scan(ir::Reduction reduction, int axis, const Values& shape, const AxisOrder& order,
              const Formula& formula);
  Object matmul(const Object& left, const Object& right, const Values& shape);

  /// Writes `formula(i)` to `array[place(i)]` for each `i` in `shape`, looping in `order`.
  void scatter(const Object& array, const Values& shape, const AxisOrder& order,
               const std::function<Values(const Values&)>& place, const Formula& formula);
  /// Writes every element.
  void assign(const Object& array, const Formula& formula);

  /// A view whose element `i` is `array[place(i)]`. Requires: `place` is linear.
  Object view(const Object& array, const Values& shape, const std::function<Values(const Values&)>& place);
  /// A new array object over other memory.
  Object wrap(Value memory, const Values& shape, AxisOrder order, bool writeable = true);
  /// In bytes. Where they follow from a shape they are given as such, which leaves the array free to be fused
  /// away.
  [[nodiscard]] Values strides(const Object& array) const;
  /// The same elements in C order under a new shape, and whether strides for that exist.
  std::pair<Object, Value> try_reshape(const Object& array, const Values& shape);
  /// The subscripts of the true elements of a bool array: one array an axis.
  Objects nonzero(const Object& mask) { return find_true(mask, false); }
  /// The same for `array[mask]`. Requires: they index only axes that have the mask's extents, and are not
  /// written.
  Objects selection(const Object& mask);

 private:
  friend class Memory;
  friend class Procedures;

  /// What holds only along the path being built.
  struct Path {
    ir::Facts facts;
    Journal journal;
    /// Masks that have not been written since `selection` saw them: `z[m] = z[m] + c[m]` selects once.
    std::vector<std::pair<Object, Objects>> selections;
  };

  static Object error(std::string_view exception, Objects message);

  /// An object of this form, whose parts are new variables that are added to `variables`.
  Object instantiate(const Form& form, Values& variables);
  [[nodiscard]] std::vector<ir::Location> traceback() const;
  ir::Leave exit(Exit::Reason reason, const Object& object);
  void check(Value condition, Exit::Reason reason, const Object& exception);
  /// What `body` writes up to where its path ends. The present path is as it was afterwards.
  ir::Block side_path(const std::function<void()>& body);
  Object merge(Join& join, ir::Block body);
  void take_back_jumps(std::size_t since);
  Objects find_true(const Object& mask, bool indexes_by_mask);
  Object wrap_new(Value memory, const Values& shape, const AxisOrder& order);
  ir::Generate describe(const Values& shape, const AxisOrder& order, const Formula& formula);

  Host& host_;
  Program& program_;
  ir::Writer writer_;
  Path path_;
  std::unique_ptr<Memory> memory_;
  std::map<Source, Object> sources_;
  ir::ValueMap<Values> generated_;  ///< The new arrays, with their strides.
  /// The join of each jump to one that is still open, so that those of an abandoned attempt can be taken
  /// back.
  std::vector<Join*> jumps_;
};

class Builder::Join {
 public:
  Join(const Join&) = delete;
  Join& operator=(const Join&) = delete;
  ~Join();

 private:
  friend class Builder;
  friend class Procedures;

  struct Arrival {
    ir::Jump* jump;
    Object object;
    Path path;
  };

  explicit Join(Builder& builder);

  /// Widens a pattern by every arrival, leaving only parts that exist before the join.
  void widen(Object& pattern) const;
  /// Adds the places that any arrival has changed since `before`, in tables that exist before the join.
  void add_written(Journal::Written& written, const Journal& before) const;

  std::vector<Join*>& jumps_;
  std::ptrdiff_t earlier_jumps_;
  ir::Label label_;
  int first_id_;  ///< Of the expressions made within.
  std::vector<Arrival> arrivals_;
};

}  // namespace plait::graph
