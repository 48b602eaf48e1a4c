#include <algorithm>
#include <map>
#include <ranges>

#include "ir/arithmetic.h"
#include "ir/writer.h"
#include "onnx/passes/objects.h"
#include "onnx/passes/passes.h"

namespace plait::onnx {
namespace {

using namespace ir;
using graph::Kind;
using graph::Object;

/// Gives the element at some subscripts.
using Formula = std::function<Value(const Values&)>;

class Expander {
 public:
  Expander(Plan& plan, Writer& writer, const CallOut& call)
      : plan_(plan),
        writer_(writer),
        pool_(writer.pool()),
        routine_(plan.program.library_calls[call.routine]) {
    positional_ = with_parts(routine_.arguments, call.arguments).items;
    for (const std::string& keyword : routine_.keywords | std::views::reverse) {
      keywords_[keyword] = positional_.back();
      positional_.pop_back();
    }
    result_ = with_parts(routine_.result, call.results);
  }

  bool expand() {
    const std::string& name = routine_.name;
    const bool is_plain = !positional_.empty() && positional_[0].is(Kind::Array) &&
                          positional_[0].rank() > 0 && !is_complex(positional_[0].dtype()) &&
                          result_.is_numpy();
    if (!is_plain) return false;
    if (name == "numpy.sort" || name == "numpy.argsort") return sort(name == "numpy.argsort");
    if (name == "numpy.median") return order_statistic(0);
    if (name == "numpy.quantile" || name == "numpy.percentile")
      return order_statistic(name == "numpy.quantile" ? 1 : 100);
    return false;
  }

 private:
  /// An array with the axes that a routine works along made into one, which is last.
  struct Rows {
    Value array;
    Values shape;
    AxisOrder kept;
  };

  bool sort(bool gives_order) {
    const auto axes = axes_or({positional_[0].rank() - 1});
    if (!axes) return false;
    const Rows rows = rows_along(*axes);
    const Value order = order_of(rows);
    const auto axis = static_cast<std::size_t>(rows.kept.empty() ? 0 : axes->front());
    Values shape = rows.shape;
    std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
    give(shape, [&](Values at) {
      std::rotate(at.begin() + axis, at.begin() + axis + 1, at.end());
      return gives_order ? element(order, at) : sorted(rows, order, at);
    });
    return true;
  }

  /// The median, or else the quantiles, which are given out of `whole`.
  bool order_statistic(double whole) {
    const Object& a = positional_[0];
    const auto axes = axes_or(c_order(a.rank()));
    const bool is_linear = !keywords_.contains("method") || keywords_["method"].type.name == "linear";
    if (!axes || !is_linear || keywords_.contains("weights") || a.dtype() == DType::Bool) return false;
    const Object q = whole > 0 ? positional_[1] : Object::number(pool_.real(0.5));
    // NumPy would compute in less precision, whose roundings decide which elements are taken.
    if (q.dtype() == DType::Float32) return false;
    const auto share_at = [&](std::span<const Value> at) {
      return cast(q.at(at), DType::Float64) / std::max(whole, 1.0);
    };
    require_shares(q, share_at);

    const Rows rows = rows_along(*axes);
    const Value order = order_of(rows);
    const bool keeps_axes = result_.rank() - q.rank() > std::ssize(rows.kept);
    Values shape = a.shape();
    for (const int axis : *axes) shape[axis] = pool_.integer(1);
    give(concatenate(q.shape(), keeps_axes ? shape : in_order(shape, rows.kept)), [&](const Values& at) {
      const Values own(at.begin() + q.rank(), at.end());
      const auto item = [&](Value position) {
        return cast(
            sorted(rows, order, concatenate(keeps_axes ? in_order(own, rows.kept) : own, {&position, 1})),
            result_.dtype());
      };
      const Value last = rows.shape.back() - 1;
      const Value value =
          whole > 0 ? interpolate(item, last, share_at(std::span(at).first(q.rank())))
                    : select(eq(last % 2, 0), item(last / 2), (item(last / 2) + item((last + 1) / 2)) / 2);
      return select(is_nan(item(last)), item(last), value);
    });
    return true;
  }

  /// From the nearer of the two neighbours, as NumPy does.
  static Value interpolate(const std::function<Value(Value)>& item, Value last, Value share) {
    const Value exact = cast(last, DType::Float64) * share;
    const Value before = cast(exact, DType::Int64);
    const Value low = item(before);
    const Value high = item(min(before + 1, last));
    const Value part = exact - cast(before, DType::Float64);
    const auto of_gap = [&](Value times) { return (high - low) * cast(times, low.dtype()); };
    return select(part >= 0.5, high - of_gap(1 - part), low + of_gap(part));
  }

  void require_shares(const Object& q, const std::function<Value(std::span<const Value>)>& share_at) {
    const Values at = indices_over(q.shape());
    const Value fits = (share_at(at) >= 0) & (share_at(at) <= 1);
    const Value all = evaluate(at.empty() ? fits : reduce(Reduction::And, at, fits));
    const graph::Form error{{Kind::Exception},
                            {{{.kind = Kind::ExceptionClass, .name = "ValueError"}},
                             {{.kind = Kind::String, .name = "a quantile is out of range"}}}};
    writer_.add(Check{all, {static_cast<ExitId>(plan_.program.exits.size())}});
    plan_.program.exits.push_back({graph::Exit::Reason::Raise, error});
  }

  /// Ascending, or nothing unless they are constants.
  std::optional<AxisOrder> axes_or(AxisOrder absent) {
    if (!keywords_.contains("axis")) return absent;
    const Object& given = keywords_["axis"];
    const int rank = positional_[0].rank();
    if (given.is(Kind::None)) return c_order(rank);
    AxisOrder axes;
    for (const Object& item : given.is_sequence() ? given.items : graph::Objects{given}) {
      if (!item.constant()) return std::nullopt;
      axes.push_back(static_cast<int>(*item.constant() + rank) % rank);
    }
    std::ranges::sort(axes);
    return axes;
  }

  Rows rows_along(const AxisOrder& axes) {
    const Object& a = positional_[0];
    AxisOrder kept = c_order(a.rank());
    std::erase_if(kept, [&](int axis) { return std::ranges::count(axes, axis) != 0; });
    const Values at = indices_over(a.shape());
    const Values moved = concatenate(in_order(at, kept), in_order(at, axes));
    Value array =
        writer_.add(Generate{pool_.variable(a.memory()->type), moved, c_order(a.rank()), a.at(at)}).result;
    const Values shape =
        concatenate(in_order(a.shape(), kept), Values{product(pool_, in_order(a.shape(), axes))});
    if (axes.size() != 1) {
      const Value joined = pool_.variable({a.dtype(), static_cast<int>(shape.size())});
      array =
          writer_.add(Reshape{joined, pool_.variable({DType::Bool}), array, extents_of(moved), shape}).result;
    }
    return {array, shape, kept};
  }

  Value order_of(const Rows& rows) {
    const Value order = pool_.variable({DType::Int64, rows.array->type.rank});
    const auto routine = static_cast<int>(plan_.program.library_calls.size());
    plan_.program.library_calls.push_back({std::string(kOrderRows)});
    writer_.add(CallOut{{order}, routine, concatenate({rows.array}, rows.shape)});
    return order;
  }

  static Value sorted(const Rows& rows, Value order, Values at) {
    at.back() = element(order, at);
    return element(rows.array, at);
  }

  /// Defines all that the call did.
  void give(const Values& shape, const Formula& formula) {
    const Values at = indices_over(shape);
    if (result_.is_scalar()) {
      writer_.add(Evaluate{result_.value(), formula(at)});
      return;
    }
    writer_.add(Generate{result_.memory(), at, result_.layout(), formula(at)});
    writer_.add(NewIdentity{result_.identity()});
    for (int axis = 0; axis < result_.rank(); ++axis)
      writer_.add(Evaluate{result_.extent(axis), shape[axis]});
  }

  Value evaluate(Value value) { return writer_.add(Evaluate{pool_.variable(value->type), value}).result; }

  [[nodiscard]] Values indices_over(Values shape) const {
    for (Value& extent : shape) extent = pool_.index(extent);
    return shape;
  }

  Plan& plan_;
  Writer& writer_;
  Pool& pool_;
  const graph::LibraryCall routine_;
  graph::Objects positional_;
  std::map<std::string, Object> keywords_;
  Object result_;
};

}  // namespace

void expand_library_calls(Plan& plan) {
  lower_statements(plan.function(), [&](Statement& statement, Writer& writer) {
    const auto* call = statement.as<CallOut>();
    return call != nullptr && Expander(plan, writer, *call).expand();
  });
}

}  // namespace plait::onnx
