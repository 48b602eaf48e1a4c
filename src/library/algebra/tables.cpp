#include "library/tables.h"

namespace plait::library {

Routines elementwise_routines();
Routines bessel_routines();
Routines ufunc_method_routines();
Routines reduction_routines();
Routines nan_reduction_routines();
Routines statistics_routines();
Routines covariance_routines();
Routines norm_routines();
Routines product_routines();
Routines tensor_routines();
Routines einsum_routines();
Routines chain_routines();
Routines signal_routines();
Routines polynomial_routines();

std::vector<Table> algebra_tables() {
  using enum Table::Work;
  return {
      {"Elementwise", Fused, elementwise_routines()},
      {"Bessel functions", Fused, bessel_routines()},
      {"Methods of ufuncs", Fused, ufunc_method_routines()},
      {"Reductions", Fused, reduction_routines()},
      {"Reductions that skip NaNs", Fused, nan_reduction_routines()},
      {"Statistics", Fused, statistics_routines()},
      {"Covariance", Fused, covariance_routines()},
      {"Norms", Fused, norm_routines()},
      {"Products", Fused, product_routines()},
      {"Products of tensors", Fused, tensor_routines()},
      {"Einstein sums", Fused, einsum_routines()},
      {"Chains of matrices", Fused, chain_routines()},
      {"Signals", Fused, signal_routines()},
      {"Polynomials", Fused, polynomial_routines()},
  };
}

}  // namespace plait::library
