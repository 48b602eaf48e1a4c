#include "bindings/cache.h"

#include <nanobind/stl/filesystem.h>

#include "cache/store.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;
using cache::Store;

nb::tuple to_python(const Store::Usage& usage) { return nb::make_tuple(usage.entries, usage.bytes); }

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const cache::FileError& error) {
    // It holds a path, which may be in any encoding.
    PyErr_SetObject(PyExc_OSError, nb::steal(PyUnicode_DecodeFSDefault(error.what())).ptr());
  }
}

}  // namespace

void bind_cache(nb::module_& module) {
  nb::register_exception_translator(translate_error);
  module.attr("CACHE_LIMIT") = Store::kMostBytes;
  module.def("cache_folder", [] { return std::filesystem::path(Store::of_user().folder()); });
  module.def("cache_usage", [] { return to_python(Store::of_user().usage()); });
  module.def("clear_cache", [] { return to_python(Store::of_user().clear()); });
}

}  // namespace plait::bindings
