#include "library/tables.h"

namespace plait::library {

Routines object_routines();
Routines iteration_routines();
Routines number_routines();
Routines aggregate_routines();
Routines math_routines();

std::vector<Table> python_tables() {
  using enum Table::Work;
  return {
      {"Objects", Python, object_routines()},   {"Iteration", Python, iteration_routines()},
      {"Numbers", Python, number_routines()},   {"Aggregates", Python, aggregate_routines()},
      {"Mathematics", Python, math_routines()},
  };
}

}  // namespace plait::library
