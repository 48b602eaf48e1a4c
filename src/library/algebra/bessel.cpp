// `numpy.i0` and the window that is made of it. Its two Chebyshev series are cut off where NumPy's are, so
// that the results round alike.
#include <limits>
#include <ranges>

#include "library/convert.h"
#include "library/formulas.h"
#include "library/numpy/statistics.h"

namespace plait::library {
namespace {

/// Of `exp(-x) * I0(x)` for `x` in [0, 8]. The first coefficient counts half.
constexpr double kNearZero[] = {
    0.6767952744094761,     -0.3046826723431984,     0.17162090152220877,    -0.09490109704804764,
    0.04930528423967071,    -0.02373741480589947,    0.010546460394594998,   -0.004324309995050576,
    0.0016394756169413357,  -0.0005763755745385824,  0.00018850288509584165, -5.754195010082104e-05,
    1.6448448070728896e-05, -4.4167383584587505e-06, 1.1173875391201037e-06, -2.670793853940612e-07,
    6.046995022541919e-08,  -1.300025009986248e-08,  2.6598237246823866e-09, -5.189795601635263e-10,
    9.675809035373237e-11,  -1.726826291441556e-11,  2.95505266312964e-12,   -4.856446783111929e-13,
    7.676185498604936e-14,  -1.1685332877993451e-14, 1.715391285555133e-15,  -2.431279846547955e-16,
    3.3307945188222384e-17, -4.4153416464793395e-18,
};

/// Of `exp(-x) * sqrt(x) * I0(x)` for `8 / x` in [0, 1].
constexpr double kNearInfinity[] = {
    0.8044904110141088,      0.0033691164782556943,   6.889758346916825e-05,   2.8913705208347567e-06,
    2.0489185894690638e-07,  2.266668990498178e-08,   3.3962320257083865e-09,  4.94060238822497e-10,
    1.1889147107846439e-11,  -3.1499165279632416e-11, -1.3215811840447713e-11, -1.7941785315068062e-12,
    7.180124451383666e-13,   3.8527783827421426e-13,  1.54008621752141e-14,    -4.150569347287222e-14,
    -9.554846698828307e-15,  3.8116806693526224e-15,  1.7725601330565263e-15,  -3.425485619677219e-16,
    -2.8276239805165836e-16, 3.461222867697461e-17,   4.46562142029676e-17,    -4.830504485944182e-18,
    -7.233180487874754e-18,
};

/// Clenshaw's recurrence, at half of `doubled`.
Value chebyshev_sum(Value doubled, std::span<const double> coefficients) {
  Value latest = like(doubled, coefficients.back());
  Value previous = like(doubled, 0);
  Value earliest;
  for (const double coefficient : coefficients | std::views::reverse | std::views::drop(1)) {
    earliest = std::exchange(previous, latest);
    latest = doubled * previous - earliest + coefficient;
  }
  return 0.5 * (latest - earliest);
}

Value bessel_i0(Builder& b, Value argument) {
  const Value x = absolute(argument);
  const Value growth = call(ir::MathFunction::Exp, {x});
  const Value near = growth * chebyshev_sum(x / 2 - 2, kNearZero);
  const Value far = chebyshev_sum(32 / x - 2, kNearInfinity);
  if (b.host().numpy_version() < 206) return select(x <= 8, near, growth * far / square_root(x));
  // In two halves, which overflow only if the result does.
  const Value half = call(ir::MathFunction::Exp, {0.5 * x});
  return select(
      x <= 8, near,
      select(eq(x, std::numeric_limits<double>::infinity()), x, half * (far / square_root(x)) * half));
}

Object i0(Builder& b, const Arguments& args) {
  const Object x = as_numpy(b, args["x"]);
  if (is_complex(x.dtype())) b.raise("TypeError", "i0 not supported for complex values");
  return b.generate(x.shape(), x.layout(),
                    [&](const Values& at) { return bessel_i0(b, cast(x.at(at), inexact_dtype(x))); });
}

Object kaiser(Builder& b, const Arguments& args) {
  const Object& given = args["beta"];
  if (!is_index(args["M"]) || !given.is_scalar() || is_complex(given.dtype())) {
    refuse("kaiser() is compiled for an int and a real scalar");
  }
  const Value length = max(as_index(b, args["M"]), 0);
  const Value beta = cast(given.value(), DType::Float64);
  const Value middle = cast(length - 1, DType::Float64) / 2;
  return b.generate(as_shape(b, Object::number(length), DType::Float64), {0}, [&](const Values& at) {
    const Value offset = (cast(at[0], DType::Float64) - middle) / middle;
    return select(eq(length, 1), 1,
                  bessel_i0(b, beta * square_root(1 - offset * offset)) / bessel_i0(b, beta));
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.i0", "x", i0},
    {"numpy.kaiser", "M, beta", kaiser},
};

}  // namespace

Routines bessel_routines() { return kRoutines; }

}  // namespace plait::library
