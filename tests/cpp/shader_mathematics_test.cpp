// The routines of shaders, compiled for the CPU and compared with the C library's in long double. Each runs
// as on an ideal device and as on the poorest that Vulkan allows.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <complex>
#include <cstring>
#include <numbers>
#include <numeric>
#include <random>

#include "cpu/jit.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/verify.h"
#include "runtime/call.h"
#include "shaders/mathematics/routines.h"

namespace plait::shaders {
namespace {

using ir::DType;
using ir::MathFunction;
using enum MathFunction;
using Real = long double;
using Complex = std::complex<Real>;
template <class T>
using Limits = std::numeric_limits<T>;
/// The parts of all the arguments of one call.
template <class T>
using Arguments = std::array<T, 4>;

constexpr int kDraws = 20000;
constexpr Real kHalfPi = std::numbers::pi_v<Real> / 2;

/// The poorest device flushes subnormals, and its float32 quotients and roots are up to 2.5 ULP off.
enum class Device : std::uint8_t { Ideal, Poorest };

ir::Value roughen(ir::Value value) {
  if (value.dtype() != DType::Float32 || !(value.is(ir::Op::Divide) || value.is(ir::Op::SquareRoot)))
    return {};
  const ir::Value bits = bitcast(value, DType::UInt32);
  const ir::Value size = apply(ir::Op::Absolute, value);
  return select((size > 0x1p-125) & (size < 0x1p127), bitcast(bits + bits % 5 - 2, DType::Float32), value);
}

void flush_subnormals() {
#ifdef __x86_64__
  std::fenv_t environment;
  std::fegetenv(&environment);
  environment.__mxcsr |= 0x8040;
  std::fesetenv(&environment);
#endif
}

/// A routine whose parameters and result are made of `T`.
template <class T>
class Routine {
 public:
  Routine(MathFunction function, DType dtype, Device device = Device::Ideal) : device_(device) {
    ir::Function routine = write_routine(function, dtype).value();
    verify(routine, ir::Form::Machine);
    ir::Rewriter degrade([](ir::Value) { return ir::Value(); },
                         [](ir::Value value) { return roughen(value) ? roughen(value) : value; });
    for_each_statement(routine.body, [&](ir::Statement& statement) {
      EXPECT_TRUE(dtype == DType::UInt64 || statement.as<ir::Loop>() == nullptr);
      walk(uses_of(statement), [](ir::Value value) {
        // The CPU would answer a call from the C library.
        EXPECT_FALSE(value.is(ir::Op::Call));
        EXPECT_LE(size_of(real_of(value.dtype())), sizeof(T));
        return true;
      });
      if (device == Device::Poorest) rewrite_uses(statement, degrade);
    });
    parts_ = cpu::count_slots(routine.parameters);
    const cpu::Unit unit{&routine, cpu::Convention::Entry};
    entry_ = reinterpret_cast<runtime::EntryCode>(
        code_.load(cpu::compile({&unit, 1}, plait::Log()), plait::Log()).front());
  }

  [[nodiscard]] int parts() const { return parts_; }

  /// The parts of each result.
  [[nodiscard]] std::vector<std::array<T, 2>> operator()(const std::vector<Arguments<T>>& calls) const {
    std::fenv_t usual;
    std::fegetenv(&usual);
    if (device_ == Device::Poorest) flush_subnormals();
    runtime::Call call;
    std::vector<std::array<T, 2>> results;
    for (const Arguments<T>& arguments : calls) {
      std::array<runtime::Slot, 4> in{};
      std::array<runtime::Slot, 2> out{};
      for (int k = 0; k < parts_; ++k) std::memcpy(&in[k], &arguments[k], sizeof(T));
      entry_(in.data(), out.data(), &call);
      results.emplace_back();
      for (int k = 0; k < 2; ++k) std::memcpy(&results.back()[k], &out[k], sizeof(T));
    }
    std::fesetenv(&usual);
    return results;
  }

 private:
  Device device_;
  cpu::Code code_;
  runtime::EntryCode entry_;
  int parts_;
};

/// Seeded numbers from the whole range, and from where routines go wrong.
template <class T>
class Draws {
 public:
  T operator()() {
    const Real sign = between(0, 1) == 0 ? 1 : -1;
    constexpr int kDigits = Limits<T>::digits;
    switch (between(0, 8)) {
      case 0: return sign * binade(Limits<T>::min_exponent - kDigits, Limits<T>::max_exponent - 1);
      case 1: return sign * binade(-kDigits - 2, kDigits + 2);
      case 2: return sign * binade(-3, 10);
      case 3: return sign * (1 + uniform(-1, 1) * binade(-kDigits, -1));
      case 4: return sign * std::round(binade(0, 30)) * kHalfPi;
      case 5: return sign * (std::log(Limits<T>::max()) + uniform(-1, 1) * binade(-4, 5));
      case 6: return sign * between(0, 64) / 4;
      default: return sign * uniform(0, 2);
    }
  }

  Real uniform(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }
  int between(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }

 private:
  Real binade(int low, int high) { return std::ldexp(uniform(1, 2), between(low, high)); }

  std::mt19937_64 engine_{6};
};

/// Every combination of special values, and then draws.
template <class T>
std::vector<Arguments<T>> general_calls(int parts) {
  std::vector<T> specials{Limits<T>::quiet_NaN()};
  for (const T size : {T{0}, T{0.5}, T{1}, T{2}, T{3}, Limits<T>::infinity(), Limits<T>::denorm_min(),
                       Limits<T>::min(), Limits<T>::max(), 1 / Limits<T>::epsilon() + 1}) {
    specials.insert(specials.end(), {size, -size});
  }
  std::vector<Arguments<T>> calls;
  for (const T x : specials) {
    for (const T y : specials) calls.push_back({x, parts > 1 ? y : 0});
  }
  Draws<T> draw;
  for (int k = 0; k < kDraws; ++k) calls.push_back({draw(), parts > 1 ? draw() : 0});
  return calls;
}

/// In units of the last place of the magnitude, and infinite for a wrong NaN, infinity or sign of zero.
template <class T>
double error_of(std::array<T, 2> result, Complex truth, Device device) {
  const std::array wanted{truth.real(), truth.imag()};
  const auto finite = [](Real part) { return std::isfinite(part) ? part : 0; };
  const Real magnitude = std::max<Real>(std::hypot(finite(wanted[0]), finite(wanted[1])), Limits<T>::min());
  Real squares = 0;
  for (int k = 0; k < 2; ++k) {
    const T nearest = static_cast<T>(wanted[k]);
    if (!std::isfinite(nearest) || !std::isfinite(result[k])) {
      if (nearest != result[k] && !(std::isnan(nearest) && std::isnan(result[k]))) return HUGE_VAL;
    } else if (nearest == 0 && result[k] == 0 && std::signbit(nearest) != std::signbit(result[k])) {
      // C leaves the sign open beside a NaN.
      if (!std::isnan(wanted[1 - k])) return HUGE_VAL;
    } else if (device == Device::Ideal || result[k] != 0 || std::abs(nearest) > Limits<T>::min()) {
      squares += std::norm(result[k] - wanted[k]);
    }
  }
  return static_cast<double>(std::ldexp(std::sqrt(squares), Limits<T>::digits - 1 - std::ilogb(magnitude)));
}

template <class T>
class ShaderMathematics : public testing::Test {
 protected:
  static constexpr DType kReal = sizeof(T) == 4 ? DType::Float32 : DType::Float64;
  using Calls = std::vector<Arguments<T>>;

  /// Without `calls`, over the whole range. The worst error goes into the test's report.
  static void check(MathFunction function, DType dtype, double bound,
                    const std::function<Complex(const Arguments<T>&)>& truth, Calls calls = {}) {
    for (const Device device : {Device::Ideal, Device::Poorest}) {
      const std::string name =
          cat(info(function).name, ".", name_of(dtype), device == Device::Ideal ? "" : ".poorest");
      const Routine<T> routine(function, dtype, device);
      if (calls.empty()) calls = general_calls<T>(routine.parts());
      const auto results = routine(calls);
      std::vector<double> errors;
      for (std::size_t k = 0; k < calls.size(); ++k) {
        const Complex wanted = truth(calls[k]);
        const auto is_flushed = [&](T x) {
          return device == Device::Poorest && std::fpclassify(x) == FP_SUBNORMAL;
        };
        const bool is_lost =
            std::isnan(results[k][0] + results[k][1]) && std::isfinite(static_cast<T>(std::abs(wanted)));
        errors.push_back(
            std::ranges::any_of(calls[k], is_flushed) && !is_lost ? 0 : error_of(results[k], wanted, device));
      }
      const auto worst = std::ranges::max_element(errors) - errors.begin();
      RecordProperty(name, cat(errors[worst]));
      EXPECT_LE(errors[worst], bound)
          << name << " of " << testing::PrintToString(calls[worst]) << " is "
          << testing::PrintToString(results[worst]) << ", not " << truth(calls[worst]);
    }
  }

  static void check_real(MathFunction function, double bound, Real (*truth)(Real), Calls calls = {}) {
    check(function, kReal, bound, [&](const Arguments<T>& x) { return truth(x[0]); }, std::move(calls));
  }
  static void check_real(MathFunction function, double bound, Real (*truth)(Real, Real), Calls calls = {}) {
    check(function, kReal, bound, [&](const Arguments<T>& x) { return truth(x[0], x[1]); }, std::move(calls));
  }
  static void check_complex(MathFunction function, double bound, Complex (*truth)(const Complex&)) {
    check(function, complex_of(kReal), bound, [&](const Arguments<T>& z) { return truth({z[0], z[1]}); });
  }
  static void check_complex_power(double bound, Calls calls) {
    const auto truth = [](const Arguments<T>& z) {
      return std::pow(Complex(z[0], z[1]), Complex(z[2], z[3]));
    };
    check(Pow, complex_of(kReal), bound, truth, std::move(calls));
  }
};

using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(ShaderMathematics, Floats);

TYPED_TEST(ShaderMathematics, Exponentials) {
  this->check_real(Exp, 1, expl);
  this->check_real(Exp2, 1, exp2l);
  this->check_real(Expm1, 1.5, expm1l);
  this->check_real(Sinh, 1.5, sinhl);
  this->check_real(Cosh, 1, coshl);
  this->check_real(Tanh, 1.5, tanhl);
}

TYPED_TEST(ShaderMathematics, Logarithms) {
  this->check_real(Log, 1.5, logl);
  this->check_real(Log2, 1.5, log2l);
  this->check_real(Log10, 1.5, log10l);
  this->check_real(Log1p, 1, log1pl);
  this->check_real(Asinh, 1, asinhl);
  this->check_real(Acosh, 1, acoshl);
  this->check_real(Atanh, 1, atanhl);
}

TYPED_TEST(ShaderMathematics, PowersAndRoots) {
  this->check_real(Pow, 1.5, powl);
  this->check_real(Cbrt, 1, cbrtl);
  this->check_real(Hypot, 1, hypotl);
}

TYPED_TEST(ShaderMathematics, PowersThatMagnifyTheLogarithmsError) {
  Draws<TypeParam> draw;
  typename TestFixture::Calls calls;
  for (int k = 0; k < kDraws; ++k) {
    const auto base = static_cast<TypeParam>(draw.uniform(0.5, 2));
    calls.push_back({base, static_cast<TypeParam>(draw.uniform(-1, 1) * Limits<TypeParam>::max_exponent /
                                                  std::log2(base))});
  }
  this->check_real(Pow, 2, powl, calls);
}

TYPED_TEST(ShaderMathematics, Trigonometry) {
  this->check_real(Sin, 1, sinl);
  this->check_real(Cos, 1, cosl);
  this->check_real(Tan, 1.5, tanl);
  this->check_real(Asin, 1, asinl);
  this->check_real(Acos, 1, acosl);
  this->check_real(Atan, 1, atanl);
  this->check_real(Atan2, 1, atan2l);
}

/// The convergents of the continued fraction of `2^exponent / (pi / 2)` give the mantissas that cancel most.
TYPED_TEST(ShaderMathematics, AnglesNearestToAQuarterTurn) {
  using T = TypeParam;
  typename TestFixture::Calls calls;
  for (int count = 1; count < 5000; ++count) calls.push_back({static_cast<T>(count * kHalfPi)});
  for (int exponent = -Limits<T>::digits; exponent <= Limits<T>::max_exponent - Limits<T>::digits;
       ++exponent) {
    const auto miss = [&](Real mantissa) {
      const Real tangent = std::tan(std::ldexp(mantissa, exponent));
      return std::atan(std::min(std::abs(tangent), 1 / std::abs(tangent)));
    };
    Real mantissa = 1;
    Real before = 0;
    for (Real missed = kHalfPi; mantissa < 2 / Limits<T>::epsilon();) {
      calls.push_back({static_cast<T>(std::ldexp(mantissa, exponent))});
      const Real missing = miss(mantissa);
      before = std::exchange(mantissa, before + mantissa * std::floor(missed / missing));
      missed = missing;
    }
  }
  this->check_real(Tan, 1.5, tanl, calls);
}

TYPED_TEST(ShaderMathematics, SpecialFunctions) {
  this->check_real(Erf, 1.5, erfl);
  this->check_real(Erfc, 2, erfcl);
  this->check_real(Gamma, 2, tgammal);
}

TYPED_TEST(ShaderMathematics, RemaindersAndNeighboursAreExact) {
  this->check_real(Fmod, 0, fmodl);
  this->check_real(Remainder, 0, remainderl);
  this->check(NextAfter, this->kReal, 0, [](const auto& x) { return std::nextafter(x[0], x[1]); });
}

TYPED_TEST(ShaderMathematics, RoundResultsAreExact) {
  using T = TypeParam;
  typename TestFixture::Calls exponents, octaves, decades, powers, cubes, legs, counts;
  for (int k = Limits<T>::min_exponent - Limits<T>::digits; k < Limits<T>::max_exponent; ++k) {
    exponents.push_back({T(k)});
    octaves.push_back({std::ldexp(T{1}, k)});
    powers.push_back({2, T(k)});
  }
  for (int n = 2; n < 250; ++n) {
    for (int k = 1; std::pow(n, k) < 2 / Limits<T>::epsilon(); ++k) {
      powers.push_back({T(-n), T(k)});
      if (n == 10) decades.push_back({T(std::pow(n, k))});
    }
    powers.push_back({T(n * n), 0.5});
    cubes.push_back({T(n * n * n)});
    legs.push_back({T(n * n - 1), T(2 * n)});
  }
  for (int n = 1; n <= (sizeof(T) == 4 ? 14 : 23); ++n) counts.push_back({T(n)});
  const auto check = [&](MathFunction function, auto truth, const auto& calls) {
    this->check(
        function, this->kReal, 0, [&](const auto& x) { return static_cast<T>(truth(x[0], x[1])); }, calls);
  };
  check(Exp, [](Real, Real) { return 1; }, typename TestFixture::Calls{{0}});
  check(Exp2, [](Real x, Real) { return std::exp2(x); }, exponents);
  check(Log2, [](Real x, Real) { return std::log2(x); }, octaves);
  check(Log10, [](Real x, Real) { return std::log10(x); }, decades);
  check(Cbrt, [](Real x, Real) { return std::cbrt(x); }, cubes);
  check(Gamma, [](Real x, Real) { return std::tgamma(x); }, counts);
  check(Pow, powl, powers);
  check(Hypot, hypotl, legs);
}

TYPED_TEST(ShaderMathematics, ComplexFunctions) {
  this->check_complex(Exp, 2, std::exp);
  this->check_complex(Log, 1.5, std::log);
  this->check_complex(Sqrt, 1, std::sqrt);
  this->check_complex(Sin, 2, std::sin);
  this->check_complex(Cos, 2, std::cos);
  this->check_complex(Tan, 2.5, std::tan);
  this->check_complex(Sinh, 2, std::sinh);
  this->check_complex(Cosh, 2, std::cosh);
  this->check_complex(Tanh, 2.5, std::tanh);
}

TYPED_TEST(ShaderMathematics, ComplexInverses) {
  this->check_complex(Asin, 1.5, std::asin);
  this->check_complex(Acos, 1.5, std::acos);
  this->check_complex(Atan, 1.5, std::atan);
  this->check_complex(Asinh, 1.5, std::asinh);
  this->check_complex(Acosh, 1.5, std::acosh);
  this->check_complex(Atanh, 1.5, std::atanh);
}

/// The error of the angle grows with the exponent, as does that of the reference.
TYPED_TEST(ShaderMathematics, ComplexPowers) {
  using T = TypeParam;
  Draws<T> draw;
  typename TestFixture::Calls calls;
  while (calls.size() < kDraws) {
    const Arguments<T> call{draw(), draw(), T(draw.uniform(-8, 8)), T(draw.uniform(-8, 8))};
    if (std::abs(std::log(std::hypot(call[0], call[1]))) < 20) calls.push_back(call);
  }
  this->check_complex_power(2, calls);
}

/// The products are exact here, which leaves the roundings of the reciprocal.
TYPED_TEST(ShaderMathematics, WholePowersOfGaussianIntegers) {
  using T = TypeParam;
  typename TestFixture::Calls calls;
  for (int x = -9; x <= 9; x += 2) {
    for (int y = -9; y <= 9; y += 2) {
      for (const int exponent : {-6, -3, -1, 1, 2, 3, 5, 6}) calls.push_back({T(x), T(y), T(exponent)});
    }
  }
  this->check_complex_power(2, calls);
}

/// Whole exponents must give the very products that the CPU takes, and infinities and NaN its special cases.
TEST(ShaderMathematics, ComplexPowersAgreeWithTheRuntime) {
  struct Pair {
    double real, imag;
  };
  const auto power = reinterpret_cast<Pair (*)(double, double, double, double)>(
      runtime::find_routine("plait.pow.complex128"));
  const std::array parts{0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -3.0, HUGE_VAL, -HUGE_VAL, std::nan("")};
  std::vector<Arguments<double>> calls;
  for (int k = 0; k < 10000; ++k)
    calls.push_back({parts[k % 10], parts[k / 10 % 10], parts[k / 100 % 10], parts[k / 1000]});
  const std::size_t specials = calls.size();
  Draws<double> draw;
  for (int k = 0; k < kDraws; ++k) calls.push_back({draw(), draw(), double(draw.between(-99, 99))});

  const auto results = Routine<double>(Pow, DType::Complex128)(calls);
  for (std::size_t k = 0; k < calls.size(); ++k) {
    const auto [real, imag] = std::apply(power, calls[k]);
    // The runtime rounds the logarithm before it multiplies.
    ASSERT_LE(error_of(results[k], {real, imag}, Device::Ideal), k < specials ? 16 : 0)
        << testing::PrintToString(calls[k]) << " gives " << testing::PrintToString(results[k]) << ", not "
        << Complex(real, imag);
  }
}

TEST(ShaderMathematics, IntegerPowersAndDivisors) {
  std::mt19937_64 engine(6);
  const auto draw = [&] { return engine() >> (engine() % 64); };
  std::vector<Arguments<std::uint64_t>> calls{{0, 0}, {0, 5}, {5, 0}, {~0ULL, ~0ULL}, {3, 1ULL << 63}};
  for (int k = 0; k < 1000; ++k) {
    const std::uint64_t factor = draw();
    calls.push_back({factor * draw(), factor * draw()});
  }
  const auto power = reinterpret_cast<std::uint64_t (*)(std::uint64_t, std::uint64_t)>(
      runtime::find_routine("plait.pow.uint64"));
  const auto powers = Routine<std::uint64_t>(Pow, DType::UInt64)(calls);
  const auto divisors = Routine<std::uint64_t>(Gcd, DType::UInt64)(calls);
  for (std::size_t k = 0; k < calls.size(); ++k) {
    ASSERT_EQ(powers[k][0], power(calls[k][0], calls[k][1]));
    ASSERT_EQ(divisors[k][0], std::gcd(calls[k][0], calls[k][1]));
  }
}

TEST(ShaderMathematics, DeclinesWhatItLacks) {
  EXPECT_FALSE(write_routine(LogGamma, DType::Float64));
  EXPECT_FALSE(write_routine(Erf, DType::Complex128));
  EXPECT_FALSE(write_routine(Pow, DType::Int64));
}

}  // namespace
}  // namespace plait::shaders
