#include "library/numpy/ufunc.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "library/convert.h"
#include "library/numpy/arrays.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/mapping.h"
#include "library/numpy/ufunc_table.h"
#include "support/error.h"

namespace plait::library {
namespace {

/// A call with its arguments sorted out.
struct Request {
  const Ufunc& row;
  Objects inputs;
  std::vector<std::optional<Object>> outs;  ///< One for each output.
  std::optional<Object> mask;
  std::optional<DType> dtype;
  bool casts_unsafely = false;
  char order = 'K';
};

const Ufunc& row_named(std::string_view name) {
  const Ufunc* row = find_ufunc(name);
  expect(row != nullptr, cat("no ufunc is named ", name));
  return *row;
}

std::optional<Object> optional_mask(Builder& b, const Object& where) {
  const Object mask = where.is(Kind::Number) ? Object::scalar(truth(b, where)) : as_operand(b, where);
  if (mask.dtype() != DType::Bool) refuse("`where=` is not of dtype bool");
  return mask.is_scalar() && mask.value().equals(1) ? std::nullopt : std::optional(mask);
}

Request parse(Builder& b, const Ufunc& row, const Call& arguments) {
  const Objects& positional = arguments.positional;
  if (positional.size() < row.inputs || positional.size() > row.inputs + row.outputs) {
    refuse("numpy.", row.name, " is called with the wrong number of arguments");
  }
  const auto first_out = positional.begin() + static_cast<std::ptrdiff_t>(row.inputs);
  Request request{row, Objects(positional.begin(), first_out)};
  Objects outs(first_out, positional.end());
  for (const auto& [keyword, value] : arguments.keywords) {
    if (keyword == "out") {
      const bool was_positional = !outs.empty();
      outs = value.is(Kind::Tuple) ? value.items : Objects{value};
      if (was_positional || outs.size() != row.outputs) {
        refuse("`out=` does not name each output of numpy.", row.name, " once");
      }
    } else if (keyword == "where") {
      request.mask = optional_mask(b, value);
    } else if (keyword == "dtype") {
      request.dtype = as_dtype(b, value);
    } else if (keyword == "casting" && (value.type.name == "unsafe" || value.type.name == "same_kind")) {
      request.casts_unsafely = value.type.name == "unsafe";
    } else if (keyword == "order") {
      request.order = as_order(value, 'K');
    } else {
      refuse("the argument `", keyword, "=` of numpy.", row.name, " is not supported");
    }
  }
  if (request.casts_unsafely && request.dtype) refuse("`casting='unsafe'` is not compiled beside `dtype=`");
  outs.resize(row.outputs);
  for (const Object& out : outs) request.outs.push_back(as_output(b, out));
  if (request.mask && !std::ranges::all_of(request.outs, &std::optional<Object>::has_value)) {
    refuse("`where=` without `out=` leaves part of the result undefined");
  }
  return request;
}

/// The dtypes of NumPy's loop: inputs, then outputs.
std::vector<DType> choose_loop(Builder& b, const Request& request) {
  const Ufunc& row = request.row;
  graph::UfuncCall query{.name = row.name, .dtype = request.dtype};
  for (const Object& input : request.inputs) query.inputs.push_back(graph::Operand::of(input));
  if (row.outputs == 1 && request.outs[0] && !request.casts_unsafely) query.out = request.outs[0]->dtype();

  // With nothing to adapt to, Python's numbers take their default dtypes.
  const bool adapts_to_dtype = request.dtype && row.inputs > 1 && !row.compares;
  if (!adapts_to_dtype && std::ranges::all_of(query.inputs, &graph::Operand::weak)) {
    if (std::ranges::count(request.inputs, Kind::BigInt, &Object::kind) != 0) {
      refuse("numpy.", row.name, " is given an int of more than 64 bits, and no NumPy operand");
    }
    for (graph::Operand& operand : query.inputs) operand.weak = false;
  }
  return resolve_loop(b, query);
}

Object convert_input(Builder& b, const Object& input, DType dtype) {
  if (input.is_numpy()) return input;
  if (dtype != DType::Bool) return Object::scalar(convert_operand(b, input, dtype));
  if (input.is(Kind::BigInt)) refuse("a logical ufunc is given an int of more than 64 bits");
  return input;
}

/// Lets a comparison with NumPy's integers take a Python int that their dtype cannot hold. Every element then
/// compares with it as zero does with its sign.
void admit_any_int(Builder& b, Objects& inputs, const std::vector<DType>& loop, Ufunc::Formula& formula) {
  for (const int k : {0, 1}) {
    Object& number = inputs[k];
    const Object& other = inputs[1 - k];
    if (number.is_numpy() || !is_integer(number.dtype()) || !other.is_numpy() || !is_integer(other.dtype())) {
      continue;
    }
    const DType dtype = loop[k];
    Value fits;
    Values signs(2, b.integer(0));
    if (const auto constant = number.constant()) {
      fits = b.pool().boolean(*constant >= lowest(dtype) && *constant <= highest(dtype));
      signs[k] = b.integer(*constant < 0 ? -1 : 1);
      number = Object::scalar(b.pool().integer(fits.equals(1) ? *constant : 0, dtype));
    } else {
      const Value n = number.value();
      fits = (n >= lowest(dtype)) & (n <= std::min(highest(dtype), highest(DType::Int64)));
      signs[k] = n;
      number = Object::scalar(cast(n, dtype));
    }
    formula = [=, compare = formula](const Values& in) {
      return Values{select(fits, compare(in)[0], compare(signs)[0])};
    };
  }
}

void require_natural_exponents(Builder& b, const Request& request, const Mapping& mapping) {
  const Value any_negative =
      mapping.any([&](const Values& in) { return request.mask ? (in[1] < 0) & in.back() : in[1] < 0; });
  // NumPy would have written the elements before the first negative exponent.
  if (request.outs[0] && request.inputs[1].rank() > 0 && !any_negative.equals(0)) {
    refuse("integers are raised in place to an array of signed exponents");
  }
  b.require(~any_negative, "ValueError", "Integers to negative integer powers are not allowed.");
}

Object run(Builder& b, Request request) {
  const Ufunc& row = request.row;
  for (Object& input : request.inputs) {
    if (!input.is(Kind::BigInt)) input = as_operand(b, input);
  }
  const std::vector<DType> loop = choose_loop(b, request);
  Objects operands = request.inputs;
  Ufunc::Formula formula = row.formula;
  if (row.compares) admit_any_int(b, operands, loop, formula);
  if (row.name == "reciprocal" && is_complex(loop[0]) && b.host().numpy_version() >= 206) {
    formula = [&](const Values& in) {
      const Value zero = absolute(real(in[0]));
      return Values{select(eq(real(in[0]), 0) & eq(imag(in[0]), 0), complex(1 / zero, zero / zero),
                           row.formula(in)[0])};
    };
  }
  for (std::size_t k = 0; k < row.inputs; ++k) operands[k] = convert_input(b, operands[k], loop[k]);
  if (request.mask) operands.push_back(*request.mask);

  const Mapping mapping(b, operands, request.outs[0]);
  if (row.name == "power" && is_integer(loop[1])) require_natural_exponents(b, request, mapping);
  const auto output = [&](std::size_t which) {
    return [&, which](const Values& elements) {
      Values in;
      for (std::size_t k = 0; k < row.inputs; ++k) in.push_back(cast(elements[k], loop[k]));
      return formula(in)[which];
    };
  };
  std::optional<AxisOrder> layout;
  if (request.order != 'K') {
    layout = layout_of(request.order, std::ranges::max(operands, {}, &Object::rank).rank());
  }
  if (row.outputs == 1) {
    if (!request.outs[0]) return mapping.compute(output(0), layout);
    mapping.assign(*request.outs[0], output(0), request.mask.has_value());
    return *request.outs[0];
  }

  // Both are computed before either is written, since an output may be an input too.
  Objects results{mapping.compute(output(0), layout), mapping.compute(output(1), layout)};
  const std::optional<Object>& first = request.outs[0];
  const std::optional<Object>& second = request.outs[1];
  if (!first && !second) return Object::tuple(results);
  if (!first || !second || first->dtype() != results[0].dtype() || second->dtype() != results[1].dtype()) {
    refuse("`out=` of numpy.", row.name, " is not two arrays of the results' own dtypes");
  }
  require_broadcastable(b, *first, second->shape());
  require_broadcastable(b, *second, first->shape());
  for (const int k : {0, 1}) {
    const Object& out = *request.outs[k];
    const Object mask = request.mask.value_or(b.boolean(true));
    Mapping(b, {results[k], mask}, out).assign(out, [](const Values& in) { return in[0]; }, /*masked=*/true);
  }
  return Object::tuple({*first, *second});
}

/// `numpy.power` as C's `pow`, whatever the exponent.
Ufunc plain_power() {
  Ufunc row = row_named("power");
  row.formula = row_named("float_power").formula;
  return row;
}

/// Before NumPy 2.3, the shortcuts for a scalar exponent are the operator's and not the ufunc's.
bool has_shortcuts_in_operator(Builder& b) { return b.host().numpy_version() < 203; }

/// Such a shortcut ignores the dtype of the exponent, so that of the result may depend on its value.
void refuse_dtype_by_value(Builder& b, const Object& base, const Object& exponent) {
  if (!exponent.is_numpy() || is_complex(exponent.dtype())) return;
  const bool widens = !is_float(base.dtype()) && !is_complex(base.dtype()) && is_float(exponent.dtype());
  if (common_dtype(b, {base, exponent}) != (widens ? DType::Float64 : base.dtype())) {
    refuse("before NumPy 2.3, the dtype of this power depends on the value of its exponent");
  }
}

}  // namespace

bool is_ufunc(std::string_view name) { return find_ufunc(name) != nullptr; }

std::vector<DType> resolve_loop(Builder& b, const graph::UfuncCall& query) {
  auto answer = b.host().resolve(query);
  if (const auto* failure = std::get_if<graph::Failure>(&answer)) {
    b.raise(failure->exception, failure->message);
  }
  return std::get<std::vector<DType>>(std::move(answer));
}

Object call_ufunc(Builder& b, std::string_view name, const Call& arguments) {
  if (name == "power" && has_shortcuts_in_operator(b)) return run(b, parse(b, plain_power(), arguments));
  return run(b, parse(b, row_named(name), arguments));
}

Object ufunc(Builder& b, std::string_view name, const Objects& inputs, const std::optional<Object>& out) {
  Call arguments{inputs};
  if (out) arguments.positional.push_back(*out);
  return call_ufunc(b, name, arguments);
}

Object power_operator(Builder& b, const Object& base, const Object& exponent,
                      const std::optional<Object>& out) {
  if (base.is_scalar() && exponent.is_scalar())
    return run(b, {plain_power(), {base, exponent}, {std::nullopt}});

  const bool has_shortcuts =
      base.is(Kind::Array) && (exponent.is_scalar() || (exponent.is(Kind::Array) && exponent.rank() == 0));
  if (has_shortcuts && has_shortcuts_in_operator(b)) refuse_dtype_by_value(b, base, exponent);
  const auto general = [&] {
    Call arguments{Objects{base, exponent}};
    if (out) arguments.positional.push_back(*out);
    return has_shortcuts ? run(b, parse(b, row_named("power"), arguments))
                         : call_ufunc(b, "power", arguments);
  };

  // For some Python numbers an array calls another ufunc, which shows in the dtype of a bool's square and in
  // the special values of complex numbers.
  if (!base.is(Kind::Array) || !exponent.is(Kind::Number)) return general();
  const auto unless = [&](Value applies, std::string_view shortcut) {
    return b.branch(applies, [&] { return ufunc(b, shortcut, {base}, out); }, general);
  };
  const Value p = exponent.value();
  if (base.dtype() == DType::Bool && p.dtype() == DType::Int64) return unless(eq(p, 2), "square");
  if (is_complex(base.dtype()) && p.dtype() == DType::Int64) return unless(eq(p, -1), "reciprocal");
  if (is_complex(base.dtype()) && p.dtype() == DType::Float64) return unless(eq(p, 0.5), "sqrt");
  return general();
}

}  // namespace plait::library
