// The variables that a region uses are cells of the function around it, so it can tell which are unbound, and
// can assign them. Compiled code sees plain arguments and results.
#include "bindings/region_call.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>

#include "bindings/function_call.h"
#include "bindings/gil.h"
#include "bindings/trace.h"

namespace plait::bindings {
namespace {

/// Positions among the cells. See `breaks::Region`.
using Positions = std::vector<int>;

struct Definition {
  nb::object code;
  int cell_count;
  Positions reads, shared, writes, overwrites, spends;
  Positions drops;  ///< What is let go of, though a variable in `overwrites` might have kept it.
};

/// As one that `weakref.finalize` watches may be.
bool is_weakly_referenced(PyObject* object) {
  return PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE) != 0 &&
         PyType_SUPPORTS_WEAKREFS(Py_TYPE(object)) != 0 &&
         nb::cast<int>(nb::module_::import_("weakref").attr("getweakrefcount")(nb::handle(object))) > 0;
}

/// Whether an object, or one of the first few that it holds, does something when it is freed.
bool has_finalizer(PyObject* object) {
  struct Found {
    std::array<PyObject*, 32> objects;
    std::size_t count;
  };
  if (object == nullptr) return false;
  if (PyType_IS_GC(Py_TYPE(object)) == 0) return Py_TYPE(object)->tp_finalize != nullptr;
  Found found{{object}, 1};
  const auto add = [](PyObject* held, void* context) {
    auto& [objects, count] = *static_cast<Found*>(context);
    if (count == objects.size()) return 1;
    if (PyType_Check(held) == 0 && PyModule_Check(held) == 0 && PyFunction_Check(held) == 0)
      objects[count++] = held;
    return 0;
  };
  for (std::size_t k = 0; k < found.count; ++k) {
    PyObject* next = found.objects[k];
    if (Py_TYPE(next)->tp_finalize != nullptr || is_weakly_referenced(next)) return true;
    if (PyObject_IS_GC(next) != 0) Py_TYPE(next)->tp_traverse(next, add, &found);
  }
  return false;
}

void assign(PyObject* cell, PyObject* value) {
  if (PyCell_Set(cell, value) != 0) throw nb::python_error();
}

class RegionCall : public Callable {
 public:
  RegionCall(const nb::object& owner, Options options) : owner_(owner), jitted_(owner, options) {}

  nb::object call(PyObject* const* arguments, std::size_t /*positional*/, PyObject* /*keywords*/) override {
    PyObject* closure = arguments[0];
    PyObject* tuple = PyFunction_GET_CLOSURE(closure);
    const Cells cells =
        tuple != nullptr ? Cells(PySequence_Fast_ITEMS(tuple), PyTuple_GET_SIZE(tuple)) : Cells();
    if (!definition_) define();
    if (!definition_->code.is_valid() || std::cmp_not_equal(cells.size(), definition_->cell_count) ||
        may_free_too_soon(cells)) {
      return nb::bool_(true);
    }

    auto [result, plan] = run(function_for(closure, cells), cells);
    if (!result.is_valid()) {
      const Trace::Timed timed(Activity::Interpreting);
      const nb::object parts = bind_plan(plan, closure);
      return parts.is_valid() ? checked(call_python(parts.ptr())) : nb::bool_(true);
    }
    if (PyTuple_GET_ITEM(result.ptr(), 0) != nullptr) return std::move(result);
    store(std::move(result), cells);
    return nb::none();
  }

  int traverse(visitproc visit, void* arg) const override {
    Py_VISIT(owner_.ptr());
    Py_VISIT(function_.ptr());
    return jitted_.traverse(visit, arg);
  }

 private:
  using Cells = std::span<PyObject* const>;

  void define() {
    const Trace::Timed timed(Activity::Compiling);
    const nb::object parts = owner_.attr("define")();
    if (definition_) return;  // Another thread was quicker.
    const auto at = [&](int k) { return nb::cast<Positions>(parts[k]); };
    definition_ =
        parts.is_none()
            ? Definition()
            : Definition{parts[0], nb::cast<int>(parts[1]), at(2), at(3), at(4), at(5), at(6), at(7)};
  }

  /// Compiled code does not tell whether it has assigned a dead variable, or what. That shows if the variable
  /// should have kept an object alive.
  [[nodiscard]] bool may_free_too_soon(Cells cells) const {
    return std::ranges::any_of(definition_->drops,
                               [&](int position) { return has_finalizer(PyCell_GET(cells[position])); });
  }

  nb::object function_for(PyObject* closure, Cells cells) {
    PyObject* globals = PyFunction_GET_GLOBALS(closure);
    if (function_.is_valid() && PyFunction_GET_GLOBALS(function_.ptr()) == globals) return function_;
    nb::object function = checked(PyFunction_New(definition_->code.ptr(), globals));
    if (definition_->shared.empty()) return function_ = function;
    const nb::object shared = checked(PyTuple_New(std::ssize(definition_->shared)));
    for (std::size_t k = 0; k < definition_->shared.size(); ++k) {
      PyTuple_SET_ITEM(shared.ptr(), k, Py_NewRef(cells[definition_->shared[k]]));
    }
    if (PyFunction_SetClosure(function.ptr(), shared.ptr()) != 0) throw nb::python_error();
    return function;
  }

  /// Nothing else can assign these cells meanwhile, so their values need no references.
  Jitted::Outcome run(nb::handle function, Cells cells) {
    SmallVector<PyObject*, 16> values;
    for (const int position : definition_->reads) values.push_back(PyCell_GET(cells[position]));
    return jitted_.call(function.ptr(), values);
  }

  void store(nb::object outputs, Cells cells) const {
    const auto& [code, cell_count, reads, shared, writes, overwrites, spends, drops] = *definition_;
    for (std::size_t k = 0; k < writes.size(); ++k) {
      // A variable that was not taken in, and is given back without a value, has not been assigned.
      PyObject* value = PyTuple_GET_ITEM(outputs.ptr(), k + 1);
      if (value != nullptr || std::ranges::count(reads, writes[k]) != 0) assign(cells[writes[k]], value);
    }
    outputs.reset();
    for (const int position : overwrites) assign(cells[position], Py_None);
    // CPython would keep these, which shows only in the memory that they take, unless another object shares
    // it.
    for (const int position : spends) {
      PyObject* value = PyCell_GET(cells[position]);
      if (value != nullptr && PyArray_CheckExact(value) && Py_REFCNT(value) == 1) {
        assign(cells[position], Py_None);
      }
    }
  }

  nb::object owner_;
  Jitted jitted_;
  std::optional<Definition> definition_;
  nb::object function_;  ///< Kept unless it has a closure.
};

}  // namespace

nb::object make_region(nb::object owner, bool fast_math, DeviceChoice device, bool uses_cache,
                       bool restarts_on_raise, int line) {
  const Options options{.role = Role::Region,
                        .fast_math = fast_math,
                        .device = device,
                        .uses_cache = uses_cache,
                        .restarts_on_raise = restarts_on_raise,
                        .line = line};
  return wrap(std::make_unique<RegionCall>(owner, options), Callable::Sort::Hook);
}

}  // namespace plait::bindings
