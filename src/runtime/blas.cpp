#include "runtime/blas.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <complex>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

#include "runtime/buffers.h"
#include "runtime/threads.h"
#include "support/text.h"

namespace plait::runtime {
namespace {

// CBLAS's enumerators.
constexpr int kRowMajor = 101;
constexpr int kNoTranspose = 111;
constexpr int kTranspose = 112;
constexpr int kUpper = 121;

/// No BLAS splits a product of fewer multiplications over threads, so ours need not rest for it.
constexpr double kSmallestThreadedProduct = 1 << 16;

/// How a build of BLAS decorates its symbols, and what that says of its integers.
struct Naming {
  std::string_view prefix;
  std::string_view suffix;
  bool has_wide_integers;
};

constexpr std::array<Naming, 5> kNamings = {{
    {"scipy_", "64_", true},
    {"scipy_", "", false},
    {"", "64_", true},
    {"", "_64", true},
    {"", "", false},
}};

struct Routines {
  void* gemm;
  void* gemv;
  void* syrk;
};

struct Library {
  std::array<Routines, 4> routines;  ///< In the order of `BlasType`.
  bool has_wide_integers;
  RivalPool workers;  ///< Only OpenBLAS has these routines; otherwise they are null.
};

std::optional<Library> library;

std::optional<Library> look_up(void* handle, const Naming& naming) {
  Library found{.has_wide_integers = naming.has_wide_integers};
  for (std::size_t type = 0; type < found.routines.size(); ++type) {
    const auto routine = [&](std::string_view name) {
      return dlsym(handle, cat(naming.prefix, "cblas_", "sdcz"[type], name, naming.suffix).c_str());
    };
    const Routines routines = {routine("gemm"), routine("gemv"), routine("syrk")};
    if (routines.gemm == nullptr || routines.gemv == nullptr || routines.syrk == nullptr) return {};
    found.routines[type] = routines;
  }
  found.workers.size = reinterpret_cast<decltype(RivalPool::size)>(
      dlsym(handle, cat(naming.prefix, "openblas_get_num_threads", naming.suffix).c_str()));
  found.workers.run = reinterpret_cast<decltype(RivalPool::run)>(dlsym(handle, "gotoblas_pthread"));
  return found;
}

struct FreeData {
  void operator()(std::byte* data) const { free_data(data); }
};

/// A matrix of `Element`s with its extents.
template <class Element>
struct Operand {
  static constexpr std::int64_t kSize = sizeof(Element);

  std::int64_t rows;
  std::int64_t columns;
  Matrix matrix;

  [[nodiscard]] Element at(std::int64_t row, std::int64_t column) const {
    Element element;
    std::memcpy(&element, matrix.data + (row * matrix.row_stride) + (column * matrix.column_stride), kSize);
    return element;
  }

  [[nodiscard]] Operand transposed() const {
    return {columns, rows, {matrix.data, matrix.column_stride, matrix.row_stride}};
  }

  /// The distance in elements between rows, if they are aligned, contiguous, ascending and apart.
  [[nodiscard]] std::optional<std::int64_t> leading_dimension() const {
    if (reinterpret_cast<std::uintptr_t>(matrix.data) % alignof(Element) != 0) return {};
    if (columns > 1 && matrix.column_stride != kSize) return {};
    if (rows == 1) return columns;
    if (matrix.row_stride % kSize != 0 || matrix.row_stride / kSize < columns) return {};
    return matrix.row_stride / kSize;
  }
};

template <class Element>
void multiply_by_loops(const Operand<Element>& a, const Operand<Element>& b, Element* c) {
  std::fill_n(c, a.rows * b.columns, Element{});
  for (std::int64_t i = 0; i < a.rows; ++i, c += b.columns) {
    for (std::int64_t l = 0; l < a.columns; ++l) {
      const Element factor = a.at(i, l);
      for (std::int64_t j = 0; j < b.columns; ++j) c[j] += factor * b.at(l, j);
    }
  }
}

/// The routines of one element type, in a BLAS whose integers are `Int`.
template <class Element, class Int>
class Blas {
 public:
  explicit Blas(const Routines& routines) : routines_(routines) {}

  [[nodiscard]] bool multiply(const Operand<Element>& a, const Operand<Element>& b, Element* c) const {
    if (std::max({a.rows, a.columns, b.columns}) > std::numeric_limits<Int>::max()) {
      multiply_by_loops(a, b, c);
      return true;
    }
    const Stored left = store(a);
    const Stored right = store(b);
    if (left.data == nullptr || right.data == nullptr) return false;

    const Int m = a.rows;
    const Int n = b.columns;
    const Int k = a.columns;
    if (n == 1) {
      gemv(left, left.transposed, m, k, right.data, right.transposed ? 1 : right.leading, c);
    } else if (m == 1) {
      gemv(right, !right.transposed, n, k, left.data, left.transposed ? left.leading : 1, c);
    } else if (m == n && left.data == right.data && left.leading == right.leading &&
               left.transposed != right.transposed) {
      syrk(left, n, k, c);
    } else {
      gemm(left, right, m, n, k, c);
    }
    return true;
  }

 private:
  /// An operand as BLAS reads it: a row-major array of it, or of its transpose.
  struct Stored {
    const Element* data;  ///< Null if memory ran out.
    Int leading;
    bool transposed;
    std::unique_ptr<std::byte, FreeData> copy;
  };

  /// CBLAS takes real scale factors by value, and complex ones by address.
  static constexpr bool kIsReal = std::is_floating_point_v<Element>;
  using Scale = std::conditional_t<kIsReal, Element, const Element*>;
  static constexpr Element kOne = 1;
  static constexpr Element kZero = 0;

  static Scale scale(const Element& factor) {
    if constexpr (kIsReal) {
      return factor;
    } else {
      return &factor;
    }
  }

  static int flag(bool transposed) { return transposed ? kTranspose : kNoTranspose; }

  static Stored store(const Operand<Element>& operand) {
    for (const bool transposed : {false, true}) {
      const auto leading = (transposed ? operand.transposed() : operand).leading_dimension();
      if (leading && *leading <= std::numeric_limits<Int>::max()) {
        return {reinterpret_cast<const Element*>(operand.matrix.data), static_cast<Int>(*leading),
                transposed};
      }
    }
    // Copy in whichever order reads memory more nearly in sequence.
    const bool transposed = std::abs(operand.matrix.row_stride) < std::abs(operand.matrix.column_stride);
    return pack(transposed ? operand.transposed() : operand, transposed);
  }

  static Stored pack(const Operand<Element>& source, bool transposed) {
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(source.rows, source.columns, &bytes) ||
        __builtin_mul_overflow(bytes, sizeof(Element), &bytes)) {
      return {};
    }
    Stored packed{.leading = static_cast<Int>(source.columns), .transposed = transposed};
    packed.copy.reset(allocate_data(bytes, false));
    auto* next = reinterpret_cast<Element*>(packed.copy.get());
    if (next == nullptr) return {};
    packed.data = next;
    for (std::int64_t row = 0; row < source.rows; ++row) {
      for (std::int64_t column = 0; column < source.columns; ++column) *next++ = source.at(row, column);
    }
    return packed;
  }

  /// Calls a routine whose parameters have exactly the types of these arguments.
  template <class... Arguments>
  static void call(void* routine, Arguments... arguments) {
    reinterpret_cast<void (*)(int, Arguments...)>(routine)(kRowMajor, arguments...);
  }

  void gemm(const Stored& a, const Stored& b, Int m, Int n, Int k, Element* c) const {
    call(routines_.gemm, flag(a.transposed), flag(b.transposed), m, n, k, scale(kOne), a.data, a.leading,
         b.data, b.leading, scale(kZero), c, n);
  }

  /// `y = A @ x`, where A is the m by k array that is stored, or is its transpose.
  void gemv(const Stored& a, bool transposed, Int m, Int k, const Element* x, Int step, Element* y) const {
    call(routines_.gemv, flag(transposed), transposed ? k : m, transposed ? m : k, scale(kOne), a.data,
         a.leading, x, step, scale(kZero), y, Int{1});
  }

  /// `c = a @ a.T`. BLAS computes one triangle.
  void syrk(const Stored& a, Int n, Int k, Element* c) const {
    call(routines_.syrk, kUpper, flag(a.transposed), n, k, scale(kOne), a.data, a.leading, scale(kZero), c,
         n);
    for (std::int64_t row = 1; row < n; ++row) {
      for (std::int64_t column = 0; column < row; ++column) c[(row * n) + column] = c[(column * n) + row];
    }
  }

  Routines routines_;
};

template <class Element>
bool multiply(BlasType type, const Operand<Element>& a, const Operand<Element>& b, std::byte* result) {
  auto* c = reinterpret_cast<Element*>(result);
  if (a.rows == 0 || b.columns == 0) return true;
  if (!library || a.columns == 0) {
    multiply_by_loops(a, b, c);
    return true;
  }
  if (static_cast<double>(a.rows) * a.columns * b.columns >= kSmallestThreadedProduct) make_way_for_blas();
  const Routines& routines = library->routines[static_cast<std::size_t>(type)];
  return library->has_wide_integers ? Blas<Element, std::int64_t>(routines).multiply(a, b, c)
                                    : Blas<Element, std::int32_t>(routines).multiply(a, b, c);
}

}  // namespace

bool find_blas(const char* path_of_numpy_extension_module) {
  library.reset();
  // The handle is never closed, so the routines stay mapped.
  void* handle = dlopen(path_of_numpy_extension_module, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return false;
  for (const Naming& naming : kNamings) {
    library = look_up(handle, naming);
    if (library) return true;
  }
  return false;
}

bool has_blas() { return library.has_value(); }

void make_way_for_blas() noexcept {
  if (!library || library->workers.size == nullptr || library->workers.run == nullptr) {
    rest_workers();
  } else if (library->workers.size() > 1) {
    make_way_for(library->workers);
  }
}

bool multiply_matrices(BlasType type, std::int64_t m, std::int64_t n, std::int64_t k, Matrix a, Matrix b,
                       Matrix c) noexcept {
  const auto multiply_as = [&]<class Element>(Element) {
    return multiply<Element>(type, {m, k, a}, {k, n, b}, c.data);
  };
  switch (type) {
    case BlasType::Float32: return multiply_as(float{});
    case BlasType::Float64: return multiply_as(double{});
    case BlasType::Complex64: return multiply_as(std::complex<float>{});
    case BlasType::Complex128: return multiply_as(std::complex<double>{});
  }
  return false;
}

}  // namespace plait::runtime
