#include "library/tables.h"

namespace plait::library {

Routines attribute_routines();
Routines kind_routines();
Routines constructor_routines();
Routines spacing_routines();
Routines grid_routines();
Routines conversion_routines();
Routines view_routines();
Routines framing_routines();
Routines reshape_routines();
Routines joining_routines();
Routines splicing_routines();
Routines splitting_routines();
Routines repeating_routines();
Routines padding_routines();
Routines composite_routines();
Routines difference_routines();
Routines subscript_routines();
Routines gathering_routines();
Routines flat_routines();
Routines searching_routines();
Routines membership_routines();
Routines interpolation_routines();
Routines histogram_routines();
Routines bit_routines();

std::vector<Table> numpy_tables() {
  using enum Table::Work;
  return {
      {"Attributes", Fused, attribute_routines()},
      {"Kinds of number", Fused, kind_routines()},
      {"New arrays", Fused, constructor_routines()},
      {"Evenly spaced numbers", Fused, spacing_routines()},
      {"Grids", Fused, grid_routines()},
      {"Conversions", Fused, conversion_routines()},
      {"Views", Fused, view_routines()},
      {"Broadcasts and windows", Fused, framing_routines()},
      {"Reshaping", Fused, reshape_routines()},
      {"Joining", Fused, joining_routines()},
      {"Splicing", Fused, splicing_routines()},
      {"Splitting", Fused, splitting_routines()},
      {"Repeating", Fused, repeating_routines()},
      {"Padding", Fused, padding_routines()},
      {"Rolling and diagonals", Fused, composite_routines()},
      {"Differences", Fused, difference_routines()},
      {"Subscripts", Fused, subscript_routines()},
      {"Gathering", Fused, gathering_routines()},
      {"Flat indexing", Fused, flat_routines()},
      {"Searching", Fused, searching_routines()},
      {"Membership", Fused, membership_routines()},
      {"Interpolation", Fused, interpolation_routines()},
      {"Histograms", Fused, histogram_routines()},
      {"Bits", Fused, bit_routines()},
  };
}

}  // namespace plait::library
