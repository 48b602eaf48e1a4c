// What each of NumPy's elementwise functions computes.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "library/formulas.h"

namespace plait::library {

struct Ufunc {
  /// Gives the outputs for the inputs, all of which have the dtypes of one of NumPy's loops.
  using Formula = std::function<Values(const Values&)>;

  // A row's arity is that of its formula.
  Ufunc(std::string_view name, Value (*formula)(Value));
  Ufunc(std::string_view name, Value (*formula)(Value, Value));
  Ufunc(std::string_view name, ValuePair (*formula)(Value));
  Ufunc(std::string_view name, ValuePair (*formula)(Value, Value));

  std::string_view name;
  std::size_t inputs;
  std::size_t outputs;
  Formula formula;
  /// A comparison takes a Python int of any size.
  bool compares = false;
};

const std::vector<Ufunc>& all_ufuncs();
/// Null if there is none of that name.
const Ufunc* find_ufunc(std::string_view name);

}  // namespace plait::library
