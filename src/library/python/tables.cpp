#include "library/tables.h"

namespace plait::library {

Routines object_routines();
Routines iteration_routines();
Routines number_routines();
Routines aggregate_routines();
Routines math_routines();
Routines list_routines();
Routines list_sorting_routines();
Routines dict_routines();
Routines record_routines();
Routines callable_routines();
Routines copying_routines();

std::vector<Table> python_tables() {
  using enum Table::Work;
  return {
      {"Objects", Python, object_routines()},       {"Iteration", Python, iteration_routines()},
      {"Numbers", Python, number_routines()},       {"Aggregates", Python, aggregate_routines()},
      {"Mathematics", Python, math_routines()},     {"Lists", Python, list_routines()},
      {"Sorting", Python, list_sorting_routines()}, {"Dicts", Python, dict_routines()},
      {"Records", Python, record_routines()},       {"Functions", Python, callable_routines()},
      {"Copying", Python, copying_routines()},
  };
}

}  // namespace plait::library
