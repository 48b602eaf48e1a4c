#include "library/tables.h"

namespace plait::library {

Routines attribute_routines();
Routines constructor_routines();
Routines conversion_routines();
Routines view_routines();
Routines reshape_routines();
Routines joining_routines();
Routines composite_routines();

std::vector<Table> numpy_tables() {
  using enum Table::Work;
  return {
      {"Attributes", Fused, attribute_routines()},   {"New arrays", Fused, constructor_routines()},
      {"Conversions", Fused, conversion_routines()}, {"Views", Fused, view_routines()},
      {"Reshaping", Fused, reshape_routines()},      {"Joining", Fused, joining_routines()},
      {"Rearranging", Fused, composite_routines()},
  };
}

}  // namespace plait::library
