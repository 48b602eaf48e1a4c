#define PLAIT_IMPORTS_NUMPY
#include "bindings/dispatcher.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings/function_call.h"
#include "bindings/profile.h"
#include "bindings/region_call.h"
#include "bindings/trace.h"
#include "cpu/polls.h"
#include "library/numpy/ufunc_table.h"
#include "library/routine.h"
#include "runtime/blas.h"
#include "runtime/compiling.h"
#include "runtime/threads.h"

namespace plait::bindings {
namespace {

/// The title, the kind of work and the names of each table of routines.
nb::list routine_tables() {
  constexpr const char* kWork[] = {"python", "fused", "library"};
  std::vector<std::string> ufuncs;
  for (const library::Ufunc& ufunc : library::all_ufuncs()) ufuncs.push_back(cat("numpy.", ufunc.name));
  nb::list tables;
  tables.append(nb::make_tuple("Ufuncs", "fused", ufuncs));
  for (const library::Table& table : library::all_tables()) {
    tables.append(nb::make_tuple(table.title, kWork[static_cast<int>(table.work)], names_in(table)));
  }
  return tables;
}

}  // namespace

nb::handle without_jit(nb::handle object) {
  const Callable* callable = callable_of(object, Callable::Sort::Dispatcher);
  return callable != nullptr ? static_cast<const FunctionCall*>(callable)->function() : object;
}

void bind_dispatcher(nb::module_& module) {
  if (_import_array() != 0) throw nb::python_error();
  runtime::find_blas(
      nb::cast<std::string>(nb::module_::import_("numpy._core._multiarray_umath").attr("__file__")).c_str());
  make_callable_types();
  Py_AtExit(runtime::retire_compiler);
  nb::set_leak_warnings(false);  // What a daemon thread holds at exit is never freed.

  module.def("make_dispatcher", make_dispatcher, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg());
  module.def("make_callee", make_callee, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("make_twin", make_twin);
  module.def("make_site", make_site);
  module.def("make_region", make_region, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg());
  module.def("trace", trace_call);
  module.def("start_profile", profile::start);
  module.def("finish_profile", profile::finish);
  module.def("time_as_compiling", [](nb::handle work) {
    const Trace::Timed timed(Activity::Compiling);
    work();
  });
  module.def("note_break", [](nb::handle failure) {
    if (Trace::current() != nullptr) Trace::current()->note_break(failure);
  });
  module.def(
      "without_jit", [](nb::handle object) { return nb::borrow(without_jit(object)); }, nb::arg().none());
  module.def("statistics", [](nb::handle object) { return dispatcher_of(object).statistics(); });
  module.def("routine_tables", routine_tables);
  module.def("time_transfers", vulkan::time_transfers);
  module.def("set_polling", cpu::set_polling);
  module.def("thread_count", runtime::thread_count);
  module.def("set_thread_count", runtime::set_thread_count);
}

}  // namespace plait::bindings
