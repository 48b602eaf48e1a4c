#include "library/tables.h"

namespace plait::library {

Routines elementwise_routines();
Routines reduction_routines();
Routines statistics_routines();
Routines product_routines();

std::vector<Table> algebra_tables() {
  using enum Table::Work;
  return {
      {"Elementwise", Fused, elementwise_routines()},
      {"Reductions", Fused, reduction_routines()},
      {"Statistics", Fused, statistics_routines()},
      {"Products", Fused, product_routines()},
  };
}

}  // namespace plait::library
