// The tables of each folder.
#pragma once

#include <vector>

#include "library/routine.h"

namespace plait::library {

std::vector<Table> python_tables();
std::vector<Table> numpy_tables();
std::vector<Table> algebra_tables();
std::vector<Table> external_tables();

}  // namespace plait::library
