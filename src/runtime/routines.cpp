// `find_routine`: everything that compiled code calls, but for vector mathematics.
#include <bit>
#include <cmath>
#include <complex>
#include <map>
#include <numeric>
#include <string>

#include "runtime/blas.h"
#include "runtime/call.h"
#include "runtime/launch.h"
#include "runtime/numbers.h"
#include "runtime/reshape.h"
#include "runtime/spread.h"
#include "runtime/tables.h"

namespace plait::runtime {
namespace {

using Complex = std::complex<double>;

/// This many multiplications take a microsecond or more.
constexpr double kLongProduct = 1 << 13;

/// Comes back in two floating-point registers.
struct Pair {
  double real, imag;
};

Pair parts_of(Complex z) { return {z.real(), z.imag()}; }

Buffer* allocate(Call* call, std::int64_t bytes, std::int64_t zeroed) noexcept {
  call->heap.count_array();
  return bytes < 0 ? nullptr : call->heap.allocate(static_cast<std::size_t>(bytes), zeroed != 0);
}

void recycle(Call* call, Buffer* buffer) noexcept { release(call->heap, buffer); }

Buffer* make_table(Call* call) noexcept { return new_table(call->heap); }

Slot* put_row(Call* call, Buffer* table, std::int64_t position, std::int64_t slots,
              std::int64_t header) noexcept {
  return prepare_row(call->heap, table, position, slots, std::bit_cast<RowHeader>(header));
}

bool call_out(Call* call, std::int64_t routine, const Slot* in, Slot* out) noexcept {
  if (!call->counters.watch.may_go_on()) return false;
  try {
    call->call_out(static_cast<int>(routine), in, out);
    return true;
  } catch (...) {
    call->fault = std::current_exception();
    return false;
  }
}

bool save_view(Call* call, Buffer* owner, std::byte* data, std::int64_t item_bytes, const Region::Axis* axes,
               std::size_t rank) noexcept {
  return call->undo.save(*owner, {data, item_bytes, {axes, rank}});
}

bool save_owner(Call* call, Buffer* owner) noexcept { return call->undo.save_whole(*owner); }

void unwind(Call* call, std::int64_t invocation) noexcept {
  // A traceback can do without its outer frames, if there is no memory for them.
  try {
    call->unwound.push_back(static_cast<int>(invocation));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// `in` holds the type, the target, the two operands, and the rows, columns and depth.
bool gemm(Call* call, const Slot* in) noexcept {
  const auto extent = [&](int slot) { return static_cast<double>(in[slot].integer); };
  if (extent(13) * extent(14) * extent(15) >= kLongProduct) {
    if (call->before_long_work) call->before_long_work();
    if (!call->counters.watch.may_go_on()) return false;
  }
  const auto matrix = [&](int slot) {
    return Matrix{in[slot].data, in[slot + 2].integer, in[slot + 3].integer};
  };
  return multiply_matrices(static_cast<BlasType>(in[0].integer), in[13].integer, in[14].integer,
                           in[15].integer, matrix(5), matrix(9), matrix(1));
}

/// Wraps around, which is right in the low bits for every width and either sign.
std::uint64_t integer_power(std::uint64_t base, std::uint64_t exponent) noexcept {
  std::uint64_t power = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) power *= base;
  }
  return power;
}

/// By Smith's method, which unlike C++'s division makes no attempt to recover infinities.
Pair reciprocal(Pair z) {
  if (z.real == 0 && z.imag == 0) return {HUGE_VAL, NAN};
  const bool is_wide = std::fabs(z.real) >= std::fabs(z.imag);
  const double slope = is_wide ? z.imag / z.real : z.real / z.imag;
  const double scale = 1 / (is_wide ? z.real + z.imag * slope : z.imag + z.real * slope);
  return is_wide ? Pair{scale, (0 - slope) * scale} : Pair{(slope + 0) * scale, -scale};
}

/// As NumPy does it: a small whole exponent by multiplying, which keeps exact results exact.
Pair complex_power(double a, double b, double c, double d) noexcept {
  if (c == 0 && d == 0) return {1, 0};
  if (a == 0 && b == 0) return c > 0 ? Pair{0, 0} : Pair{NAN, NAN};
  if (d != 0 || std::fabs(c) >= 100 || c != std::trunc(c)) {
    return parts_of(std::pow(Complex(a, b), Complex(c, d)));
  }

  const auto times = [](Pair x, Pair y) {
    return Pair{x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real};
  };
  Pair base{a, b};
  if (c == 1) return base;
  if (c == 2 || c == 3) return c == 2 ? times(base, base) : times(base, times(base, base));
  Pair power{1, 0};
  for (auto exponent = static_cast<unsigned>(std::fabs(c)); exponent != 0;
       exponent >>= 1, base = times(base, base)) {
    if ((exponent & 1) != 0) power = times(power, base);
  }
  return c < 0 ? reciprocal(power) : power;
}

class Routines {
 public:
  Routines() {
    add("allocate", allocate);
    add("recycle", recycle);
    add("new_table", make_table);
    add("put_row", put_row);
    add("move_row", move_row);
    add("call_out", call_out);
    add("save_view", save_view);
    add("save_owner", save_owner);
    add("unwind", unwind);
    add("poll", poll);
    add("launch", launch);
    add("spread", spread);
    add("reshape", reshape);
    add("gemm", gemm);
    add("pow.uint64", integer_power);
    add("gcd.uint64", +[](std::uint64_t a, std::uint64_t b) { return std::gcd(a, b); });
    add("pow.complex128", complex_power);
    add(
        "ratio.int64",
        +[](std::int64_t a, std::int64_t b) { return std::bit_cast<std::int64_t>(ratio(a, b)); });
    add("modular_power.int64", modular_power);
    add("round_decimal.float64", round_decimal);

    // clang-format off
    add_analytic("exp", [](auto x) { return std::exp(x); });
    add_analytic("log", [](auto x) { return std::log(x); });
    add_analytic("sqrt", [](auto x) { return std::sqrt(x); });
    add_analytic("sin", [](auto x) { return std::sin(x); });
    add_analytic("cos", [](auto x) { return std::cos(x); });
    add_analytic("tan", [](auto x) { return std::tan(x); });
    add_analytic("asin", [](auto x) { return std::asin(x); });
    add_analytic("acos", [](auto x) { return std::acos(x); });
    add_analytic("atan", [](auto x) { return std::atan(x); });
    add_analytic("sinh", [](auto x) { return std::sinh(x); });
    add_analytic("cosh", [](auto x) { return std::cosh(x); });
    add_analytic("tanh", [](auto x) { return std::tanh(x); });
    add_analytic("asinh", [](auto x) { return std::asinh(x); });
    add_analytic("acosh", [](auto x) { return std::acosh(x); });
    add_analytic("atanh", [](auto x) { return std::atanh(x); });
    add_real("exp2", [](auto x) { return std::exp2(x); });
    add_real("expm1", [](auto x) { return std::expm1(x); });
    add_real("log2", [](auto x) { return std::log2(x); });
    add_real("log10", [](auto x) { return std::log10(x); });
    add_real("log1p", [](auto x) { return std::log1p(x); });
    add_real("cbrt", [](auto x) { return std::cbrt(x); });
    add_real("erf", [](auto x) { return std::erf(x); });
    add_real("erfc", [](auto x) { return std::erfc(x); });
    add_binary("pow", [](auto x, auto y) { return std::pow(x, y); });
    add_binary("atan2", [](auto x, auto y) { return std::atan2(x, y); });
    add_binary("fmod", [](auto x, auto y) { return std::fmod(x, y); });
    add_binary("nextafter", [](auto x, auto y) { return std::nextafter(x, y); });
    add_binary("hypot", [](auto x, auto y) { return std::hypot(x, y); });
    add_binary("remainder", [](auto x, auto y) { return std::remainder(x, y); });
    // clang-format on
    add("tgamma.float64", +[](double x) { return std::tgamma(x); });
    add(
        "lgamma.float64", +[](double x) {
          int sign = 0;
          return lgamma_r(x, &sign);
        });
  }

  [[nodiscard]] void* find(std::string_view name) const {
    const auto found = table_.find(name);
    return found == table_.end() ? nullptr : found->second;
  }

 private:
  template <class Function>
  void add(const std::string& name, Function* function) {
    table_["plait." + name] = reinterpret_cast<void*>(function);
  }

  template <class Lambda>
  void add_real(const std::string& name, Lambda /*lambda*/) {
    add(name + ".float32", +[](float x) { return Lambda()(x); });
    add(name + ".float64", +[](double x) { return Lambda()(x); });
  }

  template <class Lambda>
  void add_binary(const std::string& name, Lambda /*lambda*/) {
    add(name + ".float32", +[](float x, float y) { return Lambda()(x, y); });
    add(name + ".float64", +[](double x, double y) { return Lambda()(x, y); });
  }

  template <class Lambda>
  void add_analytic(const std::string& name, Lambda lambda) {
    add_real(name, lambda);
    add(name + ".complex128", +[](double x, double y) { return parts_of(Lambda()(Complex(x, y))); });
  }

  std::map<std::string, void*, std::less<>> table_;
};

}  // namespace

void* find_routine(std::string_view name) {
  static const Routines routines;
  return routines.find(name);
}

}  // namespace plait::runtime
