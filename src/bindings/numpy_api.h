// NumPy's C API. One source file defines PLAIT_IMPORTS_NUMPY and loads it; the others share its table.
#pragma once

#include <nanobind/nanobind.h>

#define PY_ARRAY_UNIQUE_SYMBOL plait_numpy_api
#ifndef PLAIT_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <array>
#include <optional>

#include "ir/dtype.h"

namespace plait::bindings {

namespace nb = nanobind;

/// In the order of `ir::DType`.
inline constexpr std::array<int, ir::kDTypes.size()> kTypeNumbers = {
    NPY_BOOL,   NPY_INT8,   NPY_INT16,   NPY_INT32,   NPY_INT64,     NPY_UINT8,     NPY_UINT16,
    NPY_UINT32, NPY_UINT64, NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

/// A new reference.
inline PyArray_Descr* descr_of(ir::DType dtype) {
  return PyArray_DescrFromType(kTypeNumbers[static_cast<std::size_t>(dtype)]);
}

inline nb::object dtype_object(ir::DType dtype) {
  return nb::steal(reinterpret_cast<PyObject*>(descr_of(dtype)));
}

/// Nothing for a dtype that is not compiled, or that a result could not reproduce: swapped, or with metadata.
inline std::optional<ir::DType> dtype_of(PyArray_Descr* descr) {
  for (std::size_t k = 0; k < kTypeNumbers.size(); ++k) {
    if (descr->type_num != kTypeNumbers[k]) continue;
    if (PyArray_ISNBO(descr->byteorder) && PyDataType_METADATA(descr) == nullptr &&
        !PyDataType_HASFIELDS(descr)) {
      return ir::kDTypes[k].dtype;
    }
  }
  return std::nullopt;
}

/// Takes a new reference that a C API call returned, or throws its error.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// A function of `plait._host`, which answers the questions that are easier put in Python.
inline nb::object ask(const char* function) { return nb::module_::import_("plait._host").attr(function); }

}  // namespace plait::bindings
