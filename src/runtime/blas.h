// Matrix products through the BLAS that NumPy has loaded. A second BLAS would bring a second thread pool.
#pragma once

#include <cstddef>
#include <cstdint>

namespace plait::runtime {

/// Adopts the CBLAS routines that an already loaded library links to; it loads nothing.
/// Returns whether there are any. Call it before other threads multiply.
bool find_blas(const char* path_of_numpy_extension_module);

/// Whether the last `find_blas` succeeded.
bool has_blas();

/// Call it before the BLAS may wake its workers, so that they and ours do not compete.
void make_way_for_blas() noexcept;

enum class BlasType { Float32, Float64, Complex64, Complex128 };

/// Strides are in bytes, and may be negative, zero or no multiple of the element's size.
struct Matrix {
  std::byte* data;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// `c = a @ b`, for `a` of m by k and `b` of k by n elements. False only if memory ran out.
///
/// Requires: `c` is aligned and C-contiguous, and overlaps neither operand.
/// Ensures:  an operand is copied only if BLAS cannot read it in place; `a @ a.T` is exactly
///           symmetric, as in NumPy; our workers rest while those of BLAS run.
/// Without a BLAS, or with extents beyond its integers, the product is computed by plain loops.
bool multiply_matrices(BlasType type, std::int64_t m, std::int64_t n, std::int64_t k, Matrix a, Matrix b,
                       Matrix c) noexcept;

}  // namespace plait::runtime
