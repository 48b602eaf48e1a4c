#include "bindings/library_calls.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>

#include "bindings/boxing.h"
#include "bindings/gil.h"
#include "bindings/library_results.h"
#include "runtime/blas.h"
#include "runtime/threads.h"
#include "support/text.h"

namespace plait::bindings {
namespace {

using graph::Form;
using graph::Kind;
using runtime::Slot;

/// Below this many bytes in every argument, no BLAS shares the work among threads, and copies cost little.
constexpr npy_intp kLargeArgument = 1 << 15;

nb::object helper(const char* function) { return nb::module_::import_("plait._library").attr(function); }

nb::handle routine_named(const std::string& name) {
  // Never released, like the modules that hold them.
  static std::unordered_map<std::string, nb::handle> routines;
  if (const auto found = routines.find(name); found != routines.end()) return found->second;
  return routines.emplace(name, ask("look_up")(name).release()).first->second;
}

/// An argument, whose numbers, arrays and random generators `make` supplies in order.
template <class Make>
nb::object build_argument(const Form& form, const Make& make) {
  const graph::Type& type = form.type;
  if (type.kind == Kind::None) return nb::none();
  if (type.kind == Kind::DType) return dtype_object(type.dtype);
  if (type.kind == Kind::Builtin) return nb::borrow(routine_named(type.name));
  if (type.kind == Kind::String) {
    return checked(PyUnicode_DecodeUTF8(type.name.data(), std::ssize(type.name), "surrogatepass"));
  }
  if (type.kind != Kind::Tuple && type.kind != Kind::List) return make(form);
  nb::object tuple = checked(PyTuple_New(std::ssize(form.items)));
  for (std::size_t k = 0; k < form.items.size(); ++k) {
    PyTuple_SET_ITEM(tuple.ptr(), k, build_argument(form.items[k], make).release().ptr());
  }
  return type.kind == Kind::Tuple ? tuple : checked(PySequence_List(tuple.ptr()));
}

/// `arguments` is a tuple, whose last items go by keyword.
nb::object invoke(const graph::LibraryCall& call, nb::handle arguments) {
  nb::object keywords =
      call.keywords.empty() ? nb::object() : checked(PyTuple_New(std::ssize(call.keywords)));
  for (std::size_t k = 0; k < call.keywords.size(); ++k) {
    PyTuple_SET_ITEM(keywords.ptr(), k,
                     checked(PyUnicode_InternFromString(call.keywords[k].c_str())).release().ptr());
  }
  return checked(call_python(routine_named(call.name).ptr(), PySequence_Fast_ITEMS(arguments.ptr()),
                             call.arguments.items.size() - call.keywords.size(), keywords.ptr()));
}

/// The sample is for the first argument that has arrays.
nb::object stand_ins(const Form& arguments, std::string_view sample) {
  nb::list made;
  for (const Form& argument : arguments.items) {
    const std::string_view contents = sample;
    made.append(build_argument(argument, [&](const Form& form) {
      if (form.type.kind == Kind::Facade) return helper("private_generator")(form.type.name);
      const nb::object dtype = dtype_object(form.type.dtype);
      if (form.type.kind == Kind::Array) {
        sample = "plain";
        return helper("stand_in")(dtype, form.extents, form.type.order,
                                  form.fixed_integer ? "threes" : contents);
      }
      const nb::object scalar = dtype.attr("type")(*form.fixed_integer);
      return form.type.kind == Kind::Scalar ? scalar : scalar.attr("item")();
    }));
  }
  return nb::tuple(made);
}

/// The arrays are views, which must not be used once the call is over.
nb::object real_arguments(const Form& arguments, const Slot* next, bool& any_is_large) {
  return build_argument(arguments, [&](const Form& form) {
    const graph::Type& type = form.type;
    const Slot* slots = std::exchange(next, next + slots_with_items(form));
    if (type.kind == Kind::Facade) return nb::borrow(reinterpret_cast<PyObject*>(slots->data));
    if (type.kind == Kind::Number) return python_number(type.dtype, slots);
    if (type.kind == Kind::Scalar) return numpy_scalar(type.dtype, slots);
    const SlotsOfArray array{slots, type.rank};
    nb::object view =
        array_over(array.data(), type.dtype, type.rank, array.extents(), array.strides(), type.writeable);
    any_is_large |= PyArray_NBYTES(reinterpret_cast<PyArrayObject*>(view.ptr())) >= kLargeArgument;
    return view;
  });
}

/// A guess at the size of a draw: the product of the ints among its arguments.
double product_of_ints(PyObject* argument) {
  if (PyLong_CheckExact(argument)) return std::max(PyLong_AsDouble(argument), 1.0);
  if (PyArray_IsScalar(argument, Integer)) return std::max(PyFloat_AsDouble(argument), 1.0);
  if (!PyTuple_CheckExact(argument) && !PyList_CheckExact(argument)) return 1;
  double product = 1;
  for (Py_ssize_t k = 0; k < Py_SIZE(argument); ++k) {
    product *= product_of_ints(PySequence_Fast_GET_ITEM(argument, k));
  }
  return product;
}

/// A draw takes its generator first, and `numpy.random.seed` means the global one.
void save_stream(const graph::LibraryCall& call, const Slot* in, runtime::UndoLog& undo) {
  const std::vector<Form>& arguments = call.arguments.items;
  const bool is_draw = !arguments.empty() && arguments.front().type.kind == Kind::Facade;
  PyObject* generator = is_draw ? reinterpret_cast<PyObject*>(in->data) : Py_None;
  undo.save_object(generator, [&] {
    static const nb::handle bookmark = helper("bookmark").release();
    return [go_back = bookmark(nb::handle(generator))] { go_back(); };
  });
}

}  // namespace

const char* random_generator_name(PyObject* object) {
  // By name, since numpy.random is imported only on demand. A class statement gives no dotted name.
  const std::string_view type = Py_TYPE(object)->tp_name;
  if (type == "numpy.random._generator.Generator") return "Generator";
  return type == "numpy.random.mtrand.RandomState" ? "RandomState" : nullptr;
}

std::variant<Form, graph::Failure> predict_result(const graph::LibraryCall& call, std::string_view advice,
                                                  Handles& handles) {
  const nb::object arguments = stand_ins(call.arguments, advice);
  const nb::object result = helper("rehearse")(routine_named(call.name), arguments, call.keywords);
  if (PyExceptionInstance_Check(result.ptr())) {
    return graph::Failure{nb::type_name(result.type()).c_str(), nb::str(result).c_str()};
  }
  if (shares_memory(result, arguments)) {
    throw graph::Refusal{cat(call.name, " is not compiled where it returns an argument, or writes to one")};
  }
  return form_of_result(result, handles);
}

void run_library_call(const graph::LibraryCall& call, const Slot* in, Slot* out, runtime::Call& caller,
                      const Handles& handles) {
  if (call.has_effects) save_stream(call, in, caller.undo);
  bool is_large = false;
  const nb::object arguments = real_arguments(call.arguments, in, is_large);
  if (is_large && call.name.starts_with("numpy.linalg.")) {
    runtime::make_way_for_blas();
  } else if (is_large && caller.shared_launches > 0) {
    runtime::rest_workers();
  }
  nb::object result;
  try {
    // A small result is copied sooner than an allocator is changed. Random numbers need no large argument.
    std::optional<AdoptableMemory> memory;
    const bool draws_array = call.has_effects && call.result.type.kind == Kind::Array;
    if (is_large || (draws_array && product_of_ints(arguments.ptr()) * sizeof(double) >= kLargeArgument)) {
      memory.emplace();
    }
    result = invoke(call, arguments);
  } catch (const nb::python_error& error) {
    helper("forget_arguments")(error.value());
    throw;
  }
  if (!has_form(result, call.result, handles) || shares_memory(result, arguments)) {
    throw graph::Refusal{call.name + " gave a result of another type than it was compiled for"};
  }
  take_result(result, call.result, out, caller, handles);
}

}  // namespace plait::bindings
