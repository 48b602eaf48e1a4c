// `numpy.cov` and `numpy.corrcoef`.
#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/formulas.h"
#include "library/numpy/statistics.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

Object as_table(Builder& b, const Object& object, std::string_view name) {
  const Object table = as_array(b, object);
  if (table.rank() > 2) b.raise("ValueError", name, " has more than 2 dimensions");
  return table;
}

/// A table with a variable in each row. A single row stays one even if `rowvar` is false, unless `turns_row`.
Object variables_in(Builder& b, const Object& table, DType dtype, Value rowvar, bool turns_row) {
  Object matrix = converted(b, with_least_rank(b, table, 2), dtype);
  return b.branch(
      rowvar | (eq(matrix.extent(0), 1) & !turns_row), [&] { return matrix; },
      [&] { return transposed(b, matrix); });
}

Term as_weights(Builder& b, const Arguments& args, std::string_view name, Value samples) {
  const Object weights = converted(b, as_array(b, args[name]), DType::Float64);
  if (weights.rank() != 1) refuse(name, "= is compiled for a vector");
  const auto all = [&](const std::function<Value(Value)>& holds) {
    return all_of(b, map_elements(b, weights, holds));
  };
  if (name == "fweights") b.require(all(is_whole), "TypeError", "fweights must be integer");
  b.require(eq(weights.extent(0), samples), "RuntimeError", "incompatible numbers of samples and ", name);
  b.require(all([](Value weight) { return ~(weight < 0); }), "ValueError", name, " cannot be negative");
  return {b, weights};
}

Value lost_freedom(Builder& b, const Arguments& args) {
  if (!args.takes("ddof")) return b.integer(1);
  if (!args.has("ddof")) {
    if (args.passed("bias") && !args["bias"].is_scalar()) refuse("bias= is compiled as a bool");
    return cast(~truth(b, args["bias"]), DType::Int64);
  }
  if (!is_index(args["ddof"])) refuse("ddof= is compiled here as an int");
  return as_index(b, args["ddof"]);
}

Object covariance_of_rows(Builder& b, const Arguments& args, const Object& rows) {
  const Value samples = rows.extent(1);
  const Value ddof = cast(lost_freedom(b, args), DType::Float64);
  const auto is_given = [&](std::string_view name) { return args.takes(name) && args.has(name); };
  std::optional<Term> weights;
  Value freedom = cast(samples, DType::Float64) - ddof;
  if (is_given("fweights")) {
    weights = as_weights(b, args, "fweights", samples);
    freedom = weights->numpy("sum")->value() - ddof;
  }
  if (is_given("aweights")) {
    if (weights && args["fweights"].is(Kind::Array) && args["fweights"].dtype() == DType::Float64) {
      refuse("cov() is not compiled with aweights= beside float64 fweights=, which NumPy overwrites");
    }
    const Term reliability = as_weights(b, args, "aweights", samples);
    weights = weights ? *weights * reliability : reliability;
    const Value total = weights->numpy("sum")->value();
    freedom =
        select(eq(ddof, 0), total, total - ddof * (*weights * reliability).numpy("sum")->value() / total);
  }

  const auto narrowed = [&](const Object& wide) { return Term(b, converted(b, wide, rows.dtype())); };
  const Object means = Term(b, rows).numpy("average", 1, weights ? Object(*weights) : Object::none());
  const Term centred = narrowed(Term(b, rows) - with_unit_axes(b, means, {1}));
  const Term partner = (weights ? centred * *weights : centred).attribute("T");
  const Term products = centred.numpy("dot", is_complex(rows.dtype()) ? partner.numpy("conjugate") : partner);
  return converted(b, products * Object::scalar(1 / select(freedom <= 0, 0, freedom)), products->dtype());
}

/// Gives the matrix, even where there is one variable.
Object covariance_matrix(Builder& b, const Arguments& args, std::string_view first) {
  Objects tables = {as_table(b, args[first], "m")};
  if (args.has("y")) tables.push_back(as_table(b, args["y"], "y"));
  Objects promoted = tables;
  promoted.push_back(Object::scalar(b.pool().real(0)));
  const DType widest = common_dtype(b, promoted);
  const DType dtype = as_dtype(b, args["dtype"]).value_or(widest);
  if (!is_inexact(dtype) || is_complex(dtype) != is_complex(widest)) {
    refuse("dtype= is compiled here to change the precision only");
  }

  const Value rowvar = args.passed("rowvar") ? truth(b, args["rowvar"]) : b.pool().boolean(true);
  const bool turns_row = tables[0].rank() == 2 && b.host().numpy_version() >= 202;
  return b.dispatch(variables_in(b, tables[0], dtype, rowvar, turns_row), [&](const Object& x) {
    const auto nothing = [&] { return b.empty(DType::Float64, Values(2, b.integer(0)), {0, 1}); };
    return b.branch(eq(x.extent(0), 0), nothing, [&] {
      if (!args.has("y")) return covariance_of_rows(b, args, x);
      const Object both = Object::tuple({x, variables_in(b, tables[1], dtype, rowvar, false)});
      return b.dispatch(call(b, "numpy.concatenate", {both}),
                        [&](const Object& rows) { return covariance_of_rows(b, args, rows); });
    });
  });
}

Object cov(Builder& b, const Arguments& args) {
  return Term(b, covariance_matrix(b, args, "m")).numpy("squeeze");
}

Object corrcoef(Builder& b, const Arguments& args) {
  return b.dispatch(
      Term(b, covariance_matrix(b, args, "x")).numpy("squeeze"), [&](const Object& matrix) -> Object {
        const Term c(b, matrix);
        if (matrix.rank() == 0) return c / matrix;
        const Object deviations = c.numpy("diagonal").attribute("real").numpy("sqrt");
        return map_elements(b, c / with_unit_axes(b, deviations, {1}) / deviations, [](Value z) {
          const auto clipped = [](Value x) { return min(1, max(-1, x)); };
          return is_complex(z.dtype()) ? complex(clipped(real(z)), clipped(imag(z))) : clipped(z);
        });
      });
}

constexpr Routine kRoutines[] = {
    {"numpy.cov", "m, y=, rowvar=, bias=, ddof=, fweights=, aweights=, *, dtype=", cov},
    {"numpy.corrcoef", "x, y=, rowvar=, *, dtype=", corrcoef},
};

}  // namespace

Routines covariance_routines() { return kRoutines; }

}  // namespace plait::library
