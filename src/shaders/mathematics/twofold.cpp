#include "shaders/mathematics/twofold.h"

namespace plait::shaders::mathematics {
namespace {

// The simplifier must keep `x + 0` and `x * 0`, for the sake of -0 and NaN. In a low part neither matters.
bool is_absent(Value part) { return part.real() == 0; }
Value plus(Value a, Value b) { return is_absent(a) ? b : (is_absent(b) ? a : a + b); }
Value times(Value low, Value factor) { return is_absent(low) ? low : low * factor; }

/// Knuth's two-sum.
Twofold exact_sum(Value a, Value b) {
  const Value sum = a + b;
  const Value from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

/// Two numbers of half the digits each. Rounding the bits takes fewer float operations than Veltkamp's way.
Twofold split(Value x) {
  const std::int64_t unit = std::int64_t{1} << ((format_of(x).digits + 1) / 2);
  const Value high = bitcast((bits(x) + unit / 2) & -unit, x.dtype());
  return {high, x - high};
}

Twofold exact_product(Value a, Value b) {
  const Twofold x = split(a);
  const Twofold y = split(b);
  const Value product = a * b;
  return {product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

Twofold corrected(Twofold exact, Value correction) {
  return is_absent(correction) ? exact : ordered_sum(exact.high, exact.low + correction);
}

/// `a - b * c`, where the two nearly cancel.
Value residual(Twofold a, Twofold b, Value c) {
  const Twofold product = exact_product(b.high, c);
  return plus(a.high - product.high, a.low) - plus(product.low, times(b.low, c));
}

}  // namespace

Twofold constant(Value model, Constant number) {
  const Value high = like(model, number.high);
  return {high, like(model, number.high - *high.real() + number.low)};
}

Twofold ordered_sum(Value large, Value small) {
  const Value sum = large + small;
  return {sum, small - (sum - large)};
}

Twofold operator-(Twofold a) { return {-a.high, is_absent(a.low) ? a.low : -a.low}; }

Twofold operator+(Twofold a, Twofold b) { return corrected(exact_sum(a.high, b.high), plus(a.low, b.low)); }

Twofold operator-(Twofold a, Twofold b) { return a + -b; }

Twofold operator*(Twofold a, Twofold b) {
  return corrected(exact_product(a.high, b.high), plus(times(a.low, b.high), times(b.low, a.high)));
}

Twofold operator/(Twofold a, Twofold b) {
  const Value reciprocal = 1 / b.high;
  const Value quotient = a.high * reciprocal;
  return ordered_sum(quotient, residual(a, b, quotient) * reciprocal);
}

Twofold square(Twofold a) { return a * a; }

Twofold square_root(Twofold a) {
  const Value root = apply(Op::SquareRoot, a.high);
  return ordered_sum(root, select(eq(root, 0), 0, residual(a, root, root) / (root + root)));
}

Twofold times_exactly(Twofold a, Value factor) { return {a.high * factor, times(a.low, factor)}; }

Twofold select(Value condition, Twofold a, Twofold b) {
  return {select(condition, a.high, b.high), select(condition, a.low, b.low)};
}

Twofold odd_series(Twofold x, Twofold cubic, const Table<double>& tail) {
  const Twofold z = square(x);
  const Twofold factor = corrected(ordered_sum(cubic.high, z.high * polynomial(z.high, tail)), cubic.low);
  return x + x * z * factor;
}

}  // namespace plait::shaders::mathematics
