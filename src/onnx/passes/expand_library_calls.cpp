#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "ir/arithmetic.h"
#include "ir/writer.h"
#include "library/formulas.h"
#include "onnx/failures.h"
#include "onnx/passes/objects.h"
#include "onnx/passes/passes.h"

namespace plait::onnx {
namespace {

using namespace ir;
using graph::Kind;
using graph::Object;

/// Gives the element at some subscripts.
using Formula = std::function<Value(const Values&)>;

/// Thrown, before anything is written, for arguments that an expansion does not cover.
struct Declined {
  std::string_view circumstance;
};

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

  /// Tells whether the routine is one that has an expansion.
  bool expand() {
    using Expansion = void (*)(Expander&);
    static const std::map<std::string_view, Expansion> expansions{
        {"numpy.sort", [](Expander& self) { self.sort(false); }},
        {"numpy.argsort", [](Expander& self) { self.sort(true); }},
        {"numpy.partition", [](Expander& self) { self.partition(false); }},
        {"numpy.argpartition", [](Expander& self) { self.partition(true); }},
        {"numpy.median", [](Expander& self) { self.order_statistic(0); }},
        {"numpy.quantile", [](Expander& self) { self.order_statistic(1); }},
        {"numpy.percentile", [](Expander& self) { self.order_statistic(100); }},
        {"scipy.special.softmax", [](Expander& self) { self.softmax(false); }},
        {"scipy.special.log_softmax", [](Expander& self) { self.softmax(true); }},
        {"scipy.special.logsumexp", [](Expander& self) { self.log_sum_exp(); }},
    };
    const auto found = expansions.find(routine_.name);
    if (found == expansions.end()) return false;
    if (positional_[0].rank() == 0) throw Declined{"for a single number"};
    if (is_complex(positional_[0].dtype())) throw Declined{"for complex numbers"};
    if (result_.is(Kind::Unbound)) throw Declined{"for arguments with which it raises"};
    if (!result_.is_numpy()) throw Declined{"where it gives several arrays, or the data decide the dtype"};
    found->second(*this);
    return true;
  }

 private:
  /// An array with the axes that a routine works along made into one, which is last.
  struct Rows {
    Value array;
    Values shape;
    AxisOrder kept;
  };

  void sort(bool gives_order) {
    const AxisOrder axes = axes_or({positional_[0].rank() - 1});
    const Rows rows = rows_along(axes);
    const Value order = order_of(rows);
    const auto axis = static_cast<std::size_t>(rows.kept.empty() ? 0 : axes.front());
    Values shape = rows.shape;
    std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
    give(shape, [&](Values at) {
      std::rotate(at.begin() + axis, at.begin() + axis + 1, at.end());
      return gives_order ? element(order, at) : sorted(rows, order, at);
    });
  }

  /// NumPy leaves the order on either side of each `kth` open, so a sort will do.
  void partition(bool gives_order) {
    const Values shape = positional_[0].shape();
    const Value length = product(pool_, in_order(shape, axes_or({positional_[0].rank() - 1})));
    const Object& kth = positional_[1];
    const Values at = indices_over(kth.shape());
    const Value place = cast(kth.at(at), DType::Int64);
    require(at, ((place >= -length) & (place < length)) | eq(product(pool_, shape), 0), "kth out of bounds");
    sort(gives_order);
  }

  /// The median, or else the quantiles, which are given out of `whole`.
  void order_statistic(double whole) {
    const Object& a = positional_[0];
    const AxisOrder axes = axes_or(c_order(a.rank()));
    const bool is_linear = !keywords_.contains("method") || keywords_["method"].type.name == "linear";
    if (!is_linear || passed("weights")) throw Declined{"with weights, or a method other than 'linear'"};
    if (a.dtype() == DType::Bool) throw Declined{"for bools"};
    const Object q = whole > 0 ? positional_[1] : Object::number(pool_.real(0.5));
    // NumPy would compute in less precision, whose roundings decide which elements are taken.
    if (q.dtype() == DType::Float32) throw Declined{"for a q of float32"};
    const auto share_at = [&](std::span<const Value> at) {
      return cast(q.at(at), DType::Float64) / std::max(whole, 1.0);
    };
    const Values each = indices_over(q.shape());
    require(each, (share_at(each) >= 0) & (share_at(each) <= 1), "a quantile is out of range");

    const Rows rows = rows_along(axes);
    const Value order = order_of(rows);
    const Value last = rows.shape.back() - 1;
    const Values shape = concatenate(q.shape(), in_order(a.shape(), rows.kept));
    const Formula statistic = [&](const Values& at) {
      const Values own(at.begin() + q.rank(), at.end());
      const auto item = [&](Value position) {
        return cast(sorted(rows, order, concatenate(own, {&position, 1})), result_.dtype());
      };
      const Value value =
          whole > 0 ? interpolate(item, last, share_at(std::span(at).first(q.rank())))
                    : select(eq(last % 2, 0), item(last / 2), (item(last / 2) + item((last + 1) / 2)) / 2);
      return select(is_nan(item(last)), item(last), value);
    };
    // The median of nothing is NaN, while a quantile of it is an error.
    give_reduced(q.shape(), axes, whole > 0 ? statistic : nan_unless(last >= 0, shape, statistic));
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

  void softmax(bool gives_logarithm) {
    const Values shape = positional_[0].shape();
    const AxisOrder axes = axes_or(c_order(shape.size()));
    require({}, product(pool_, in_order(shape, axes)) > 0,
            "zero-size array to reduction operation maximum which has no identity");
    const Formula peak = reduced(Reduction::Maximum, axes, operand());
    const Formula shifted = stored(shape, [&](const Values& at) {
      const Value shift = peak(kept_of(at, axes));
      return operand()(at) - (gives_logarithm ? select(library::is_finite(shift), shift, 0) : shift);
    });
    const Formula weight =
        stored(shape, [&](const Values& at) { return call(MathFunction::Exp, {shifted(at)}); });
    const Formula total = reduced(Reduction::PairwiseSum, axes, weight);
    give(shape, [&](const Values& at) {
      const Value sum = total(kept_of(at, axes));
      return gives_logarithm ? shifted(at) - call(MathFunction::Log, {sum}) : weight(at) / sum;
    });
  }

  /// The greatest terms are counted apart, as in SciPy, so that the others are not lost beside them.
  void log_sum_exp() {
    if (passed("b")) throw Declined{"with weights"};
    const AxisOrder axes = axes_or(c_order(positional_[0].rank()));
    const Formula peak = reduced(Reduction::Maximum, axes, operand());
    const auto is_peak = [&](const Values& at) { return eq(operand()(at), peak(kept_of(at, axes))); };
    const Formula peaks =
        reduced(Reduction::Sum, axes, [&](const Values& at) { return cast(is_peak(at), DType::Int64); });
    const Formula rest = reduced(Reduction::PairwiseSum, axes, [&](const Values& at) {
      return select(is_peak(at), 0, call(MathFunction::Exp, {operand()(at) - peak(kept_of(at, axes))}));
    });
    give_reduced({}, axes, [&](const Values& at) {
      const Value count = cast(peaks(at), result_.dtype());
      return call(MathFunction::Log1p, {rest(at) / max(count, 1)}) + call(MathFunction::Log, {count}) +
             peak(at);
    });
  }

  /// Raises a `ValueError` unless the condition holds at every point.
  void require(const Values& indices, Value condition, std::string message) {
    const Value all = evaluate(indices.empty() ? condition : reduce(Reduction::And, indices, condition));
    writer_.add(Check{all, new_failure(plan_, "ValueError", std::move(message))});
  }

  bool passed(const std::string& keyword) const {
    return keywords_.contains(keyword) && !keywords_.at(keyword).is(Kind::None);
  }

  /// Ascending.
  AxisOrder axes_or(AxisOrder absent) {
    if (!keywords_.contains("axis")) return absent;
    const Object& given = keywords_["axis"];
    const int rank = positional_[0].rank();
    if (given.is(Kind::None)) return c_order(rank);
    AxisOrder axes;
    for (const Object& item : given.is_sequence() ? given.items : graph::Objects{given}) {
      if (!item.constant()) throw Declined{"for an axis that is not a constant"};
      axes.push_back(static_cast<int>(*item.constant() + rank) % rank);
    }
    if (axes.empty()) throw Declined{"for an empty tuple of axes"};
    std::ranges::sort(axes);
    return axes;
  }

  [[nodiscard]] AxisOrder other_axes(const AxisOrder& axes) const {
    AxisOrder kept = c_order(positional_[0].rank());
    std::erase_if(kept, [&](int axis) { return std::ranges::count(axes, axis) != 0; });
    return kept;
  }

  /// Those of the operand's subscripts or extents that a reduction leaves.
  [[nodiscard]] Values kept_of(const Values& all, const AxisOrder& axes) const {
    return in_order(all, other_axes(axes));
  }

  /// The first argument, in the dtype of the result.
  [[nodiscard]] Formula operand() const {
    return [this](const Values& at) { return cast(positional_[0].at(at), result_.dtype()); };
  }

  Value generate(const Values& shape, const Formula& formula) {
    const Values at = indices_over(shape);
    const Value value = formula(at);
    const Value array = pool_.variable({value.dtype(), static_cast<int>(at.size())});
    return writer_.add(Generate{array, at, c_order(at.size()), value}).result;
  }

  static Formula elements_of(Value array) {
    return [array](const Values& at) { return element(array, at); };
  }

  Formula stored(const Values& shape, const Formula& formula) {
    return elements_of(generate(shape, formula));
  }

  /// Of terms that have the operand's shape. It takes the subscripts of the axes that are kept.
  Formula reduced(Reduction reduction, const AxisOrder& axes, const Formula& term) {
    const Values shape = positional_[0].shape();
    const AxisOrder kept = other_axes(axes);
    return stored(in_order(shape, kept), [&](const Values& outer) {
      Values at = indices_over(shape);
      for (std::size_t k = 0; k < kept.size(); ++k) at[kept[k]] = outer[k];
      return reduce(reduction, in_order(at, axes), term(at));
    });
  }

  /// The formula is not evaluated unless the condition holds.
  Formula nan_unless(Value condition, const Values& shape, const Formula& formula) {
    const auto nan = [&](const Values& /*at*/) { return pool_.real(NAN, result_.dtype()); };
    return elements_of(writer_
                           .either(
                               condition, [&] { return Values{generate(shape, formula)}; },
                               [&] { return Values{generate(shape, nan)}; })
                           .front());
  }

  Rows rows_along(const AxisOrder& axes) {
    const Object& a = positional_[0];
    const AxisOrder kept = other_axes(axes);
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

  /// For a formula over some leading axes and those that a reduction leaves, with or without `keepdims`.
  void give_reduced(const Values& leading, const AxisOrder& axes, const Formula& formula) {
    Values shape = positional_[0].shape();
    if (result_.rank() < std::ssize(leading) + std::ssize(shape))
      return give(concatenate(leading, kept_of(shape, axes)), formula);
    for (const int axis : axes) shape[axis] = pool_.integer(1);
    give(concatenate(leading, shape), [&](const Values& at) {
      const auto own = at.begin() + std::ssize(leading);
      return formula(concatenate({at.begin(), own}, kept_of({own, at.end()}, axes)));
    });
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
    try {
      return call != nullptr && Expander(plan, writer, *call).expand();
    } catch (const Declined& declined) {
      plan.declined_calls[call->routine] = declined.circumstance;
      return false;
    }
  });
}

}  // namespace plait::onnx
