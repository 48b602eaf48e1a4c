#include <gtest/gtest.h>

#include "ir/arithmetic.h"
#include "ir/dead_code.h"
#include "ir/facts.h"
#include "ir/linear.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "ir/writer.h"
#include "support/error.h"

namespace plait::ir {
namespace {

class Ir : public testing::Test {
 protected:
  Value parameter(Type type, std::optional<Range> range = std::nullopt) {
    return function.parameters.emplace_back(pool.variable(type, range));
  }
  Value extent() { return parameter({}, Range{0, kMaxExtent}); }

  [[nodiscard]] std::string fault(Form form = Form::Graph) const {
    try {
      verify(function, form);
      return "";
    } catch (const InternalError& error) {
      return std::string(error.what()).substr(0, std::string(error.what()).find(','));
    }
  }

  Function function;
  Pool& pool = *function.pool;
  Writer writer{function};
};

TEST_F(Ir, EqualSumsAreOneValue) {
  const Value n = extent();
  const Value m = extent();
  EXPECT_EQ((n - 1) + (m - 1), m + n - 2);
  EXPECT_TRUE((3 * (n + m) - m * 3 - n - 2 * n).equals(0));
}

TEST_F(Ir, FloatIdentitiesAreLeftAlone) {
  const Value x = parameter({DType::Float64});
  EXPECT_NE(x + 0, x);
  EXPECT_FALSE(eq(x, x).is(Op::Constant));
}

TEST_F(Ir, ProvesBoundsOfNestedCounters) {
  const Value n = extent();
  const Value i = pool.counter(n);
  const Value j = pool.counter(i);
  EXPECT_TRUE((j + 1 < n).equals(1));
  EXPECT_FALSE((j + 2 < n).is(Op::Constant));
  EXPECT_EQ(min(i + 1, n), i + 1);
}

TEST_F(Ir, ProvesNothingOfSumsThatMayWrap) {
  const Value k = parameter({});
  EXPECT_FALSE((k < k + 1).is(Op::Constant));
}

TEST_F(Ir, FindsIndicesAlongWhichSubscriptsMayRepeat) {
  const Value i = pool.index(extent());
  const Value k = extent();
  EXPECT_TRUE(colliding_indices(Values{k - 2 * i}, {i}).empty());
  EXPECT_TRUE(colliding_indices(Values{(k + 1) * i}, {i}).empty());
  EXPECT_EQ(colliding_indices(Values{k * i}, {i}), Values{i});
  EXPECT_EQ(colliding_indices(Values{i / 2}, {i}), Values{i});
}

TEST_F(Ir, ACheckedEqualityUnifiesExtents) {
  const Value n = extent();
  const Value m = extent();
  Facts facts;
  const Facts before = facts;
  facts.assume(eq(n + 1, m));
  EXPECT_EQ(facts.simplify(m - 1), n);
  EXPECT_EQ(before.simplify(m), m);
}

TEST_F(Ir, PrintsSharedExpressionsOnceAndDropsDeadCode) {
  const Value a = parameter({DType::Float64, 1});
  const Value i = pool.index(extent());
  const Value x = element(a, {&i, 1});
  writer.add(Generate{pool.variable(a->type), {i}, {0}, -x});
  const Value total =
      writer.add(Evaluate{pool.variable(x->type), reduce(Reduction::Sum, {&i, 1}, x * x)}).result;
  writer.add(Leave{{}, {total}});
  remove_dead_code(function);

  EXPECT_EQ(fault(), "");
  EXPECT_EQ(print(function),
            "function(%0: float64[1d], %1: int64)\n"
            "  let $3 = %0[i2]\n"
            "  %4: float64 = evaluate(sum(for(i2 < %1) multiply($3, $3), 0))\n"
            "  leave #0(%4)\n");
  EXPECT_EQ(fault(Form::Machine), "a statement is of another form");
}

TEST_F(Ir, RejectsAVariableOutsideItsScope) {
  Value inner;
  writer.when(parameter({DType::Bool}), [&] { inner = writer.add(NewIdentity{pool.variable({})}).result; });
  writer.add(Leave{{}, {inner + 1}});
  EXPECT_EQ(fault(), "a variable is used outside its scope");
}

TEST_F(Ir, RejectsAReadThatIsTiedToNoMoment) {
  writer.add(Leave{{}, {element(parameter({DType::Float64, 0}), {})}});
  EXPECT_EQ(fault(), "a stray read of memory");
}

TEST_F(Ir, RejectsAJumpOfTheWrongType) {
  writer.repeat(extent(), {pool.integer(0)}, [&](Value, const Values&) { return Values{pool.real(1)}; });
  EXPECT_EQ(fault(), "a jump does not match its label");
}

TEST_F(Ir, RejectsAFunctionWithNoEnd) { EXPECT_EQ(fault(), "the function falls off its end"); }

}  // namespace
}  // namespace plait::ir
