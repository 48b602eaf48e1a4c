#include "bindings/jitted.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "bindings/dispatcher.h"
#include "bindings/library_calls.h"
#include "bindings/restart.h"
#include "bindings/results.h"
#include "runtime/stack.h"
#include "runtime/threads.h"
#include "support/text.h"

namespace plait::bindings {
namespace {

/// After this many versions, new ones serve small extents and large alike.
constexpr std::size_t kMaxSpecializedVersions = 12;
constexpr std::size_t kMaxVersions = 128;

/// The arguments of a call, one for each parameter in the order of the signature.
class Binding {
 public:
  Binding(PyObject* function, PyObject* const* arguments, std::size_t positional, PyObject* keywords)
      : code_(reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(function))),
        values_(arguments, positional) {
    const bool plain = keywords == nullptr && code_->co_kwonlyargcount == 0 &&
                       (code_->co_flags & (CO_VARARGS | CO_VARKEYWORDS)) == 0;
    fits_ = (plain && std::cmp_equal(positional, code_->co_argcount)) ||
            bind(function, arguments + positional, keywords);
  }

  [[nodiscard]] bool fits() const { return fits_; }
  [[nodiscard]] std::span<PyObject* const> values() const { return values_; }

 private:
  bool bind(PyObject* function, PyObject* const* keyword_values, PyObject* keywords) {
    const std::size_t count = code_->co_argcount;
    const bool has_rest = (code_->co_flags & CO_VARARGS) != 0;
    const bool has_options = (code_->co_flags & CO_VARKEYWORDS) != 0;
    if (values_.size() > count && !has_rest) return false;
    const std::span spare = values_.subspan(std::min(count, values_.size()));
    bound_.assign(values_.begin(), spare.begin());
    bound_.resize(count + code_->co_kwonlyargcount);

    if (has_options) options_ = nb::dict();
    const nb::object names = checked(PyCode_GetVarnames(code_));
    const auto name = [&](std::size_t k) { return PyTuple_GET_ITEM(names.ptr(), k); };
    for (Py_ssize_t given = 0; keywords != nullptr && given < PyTuple_GET_SIZE(keywords); ++given) {
      std::size_t k = code_->co_posonlyargcount;
      while (k < bound_.size() && PyUnicode_Compare(name(k), PyTuple_GET_ITEM(keywords, given)) != 0) ++k;
      if (k == bound_.size() ? !has_options : bound_[k] != nullptr) return false;
      if (k < bound_.size()) {
        bound_[k] = keyword_values[given];
      } else {
        options_[nb::handle(PyTuple_GET_ITEM(keywords, given))] = nb::handle(keyword_values[given]);
      }
    }
    PyObject* defaults = PyFunction_GET_DEFAULTS(function);
    PyObject* keyword_defaults = PyFunction_GET_KW_DEFAULTS(function);
    const std::size_t default_count = defaults != nullptr ? PyTuple_GET_SIZE(defaults) : 0;
    for (std::size_t k = 0; k < bound_.size(); ++k) {
      if (bound_[k] == nullptr && k < count && count - k <= default_count) {
        bound_[k] = PyTuple_GET_ITEM(defaults, default_count - (count - k));
      }
      if (bound_[k] == nullptr && k >= count && keyword_defaults != nullptr) {
        bound_[k] = PyDict_GetItem(keyword_defaults, name(k));
      }
      if (bound_[k] == nullptr) return false;
    }
    if (has_rest) {
      nb::list rest;
      for (PyObject* argument : spare) rest.append(nb::handle(argument));
      rest_ = nb::tuple(rest);
      bound_.insert(bound_.begin() + static_cast<std::ptrdiff_t>(count), rest_.ptr());
    }
    if (has_options) bound_.push_back(options_.ptr());
    values_ = bound_;
    return true;
  }

  PyCodeObject* code_;
  std::span<PyObject* const> values_;
  std::vector<PyObject*> bound_;
  nb::object rest_;
  nb::object options_;
  bool fits_;
};

/// Whether `numpy.errstate` asks for nothing beyond warnings. NumPy keeps it in a context variable.
bool floating_errors_are_quiet() {
  static PyObject* variable = ask("ERROR_STATE").release().ptr();
  static PyObject* last_state = nullptr;
  static bool quiet = true;
  PyObject* state = nullptr;
  if (PyContextVar_Get(variable, nullptr, &state) != 0) throw nb::python_error();
  nb::object held = nb::steal(state);
  if (state != last_state) {
    quiet = nb::cast<bool>(ask("floating_errors_are_quiet")());
    Py_XSETREF(last_state, held.release().ptr());
  }
  return quiet;
}

/// How much deeper the interpreter would let calls be nested.
int calls_left() {
#if PY_VERSION_HEX >= 0x030C0000
  return PyThreadState_Get()->py_recursion_remaining;
#else
  return PyThreadState_Get()->recursion_remaining;
#endif
}

/// The lines that led to an exit or a library call, with those of the procedures that it has left.
std::vector<ir::Location> full_traceback(const Version& version, const runtime::Call& call,
                                         std::span<const ir::Location> innermost) {
  std::vector<ir::Location> lines;
  for (const int invocation : call.unwound | std::views::reverse) {
    std::ranges::copy(version.exits[invocation].traceback, std::back_inserter(lines));
  }
  lines.insert(lines.end(), innermost.begin(), innermost.end());
  return lines;
}

}  // namespace

nb::object Jitted::call(PyObject* const* arguments, std::size_t positional, PyObject* keywords) {
  // The interpreter also gets the calls that do not fit, so that the error is its own.
  const Binding binding(function_.ptr(), arguments, positional, keywords);
  if (binding.fits() && floating_errors_are_quiet()) {
    if (nb::object result = call_compiled(binding.values()); result.is_valid()) return result;
  }
  return checked(PyObject_Vectorcall(function_.ptr(), arguments, positional, keywords));
}

const Version* Jitted::find(std::span<PyObject* const> arguments, Inputs& inputs) const {
  inputs.add(function_.ptr());
  for (PyObject* argument : arguments) inputs.add(argument);
  // By position, since reading a module's attribute can let another thread add a version.
  for (std::size_t k = 0; k < versions_.size(); ++k) {  // NOLINT(modernize-loop-convert)
    if (versions_[k]->small_extents == inputs.small_extents() && versions_[k]->accepts(inputs)) {
      return versions_[k].get();
    }
  }
  inputs.truncate({});
  return nullptr;
}

nb::object Jitted::call_compiled(std::span<PyObject* const> arguments) {
  runtime::Call call;
  std::optional<Inputs> inputs(std::in_place, true, call.heap);
  const Version* version = find(arguments, *inputs);
  if (version == nullptr && versions_.size() >= kMaxSpecializedVersions) {
    version = find(arguments, inputs.emplace(false, call.heap));
  }
  if (version == nullptr && versions_.size() >= kMaxVersions) {
    on_failure_(failure_at(function_.attr("__code__"), {},
                           cat("it has already been compiled for ", kMaxVersions, " different signatures")));
    return {};
  }
  if (version == nullptr) {
    runtime::thread_count();  // Raises here if the environment sets it badly.
    auto compiled = std::make_unique<Version>(function_, arguments, *inputs, fast_math_);
    version = versions_.emplace_back(std::move(compiled)).get();
  }
  if (version->executable != nullptr) return run(*version, *inputs, call);
  report(version->failure, *inputs);
  return {};
}

void Jitted::report(nb::handle failure, const Inputs& inputs) {
  if (inputs.has_big_int() && nb::isinstance<nb::tuple>(failure)) {
    ++overflows_;
  } else {
    on_failure_(failure);
  }
}

nb::object Jitted::run(const Version& version, const Inputs& inputs, runtime::Call& call) {
  cpu::Executable& executable = *version.executable;
  std::array<runtime::Slot, 64> few;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::vector<runtime::Slot> many(
      std::cmp_greater(executable.result_slots(), few.size()) ? executable.result_slots() : 0);
  runtime::Slot* results = many.empty() ? few.data() : many.data();
  call.counters = {inputs.array_count(), calls_left(), executable.is_brief() ? 0 : runtime::stack_limit()};
  const graph::LibraryCall* latest = nullptr;
  if (!version.library_calls.empty()) {
    call.call_out = [&](int routine, const runtime::Slot* in, runtime::Slot* out) {
      latest = &version.library_calls[routine];
      const nb::gil_scoped_acquire held;
      run_library_call(*latest, in, out, call, version.handles);
    };
  }

  std::optional<nb::gil_scoped_release> others_may_run;
  if (!executable.is_brief()) others_may_run.emplace();
  const std::int64_t status = executable.run(inputs.slots(), results, call);
  if (call.shared_launches > 0) runtime::rest_workers();
  others_may_run.reset();

  last_allocations_ = call.heap.allocations();
  last_shared_launches_ = call.shared_launches;
  last_saved_bytes_ = call.undo.bytes();
  if (const auto restart = take_back(version, status, call, latest)) {
    overflows_ += restart->overflowed ? 1 : 0;
    if (restart->failure.is_valid()) report(restart->failure, inputs);
    return {};
  }
  if (status < 0) return recover(version, inputs, call, latest);
  const graph::Exit& exit = version.exits[status];
  nb::object result = finish_call(version, inputs, call.heap, &exit.form, results);
  if (exit.reason == graph::Exit::Reason::Return) return result;
  raise_at(result, full_traceback(version, call, exit.traceback), version.codes);
}

nb::object Jitted::recover(const Version& version, const Inputs& inputs, runtime::Call& call,
                           const graph::LibraryCall* latest) {
  nb::object exception;
  try {
    std::rethrow_exception(call.fault ? call.fault : std::make_exception_ptr(std::bad_alloc()));
  } catch (const nb::python_error& error) {
    exception = nb::borrow(error.value());
  } catch (...) {
    finish_call(version, inputs, call.heap, nullptr, nullptr);
    throw;
  }
  finish_call(version, inputs, call.heap, nullptr, nullptr);
  raise_at(exception, full_traceback(version, call, latest->traceback), version.codes);
}

nb::dict Jitted::statistics() const {
  nb::list kernels;
  nb::list not_fused;
  for (const auto& version : versions_) {
    for (const auto& [locations, reason] : version->not_fused) {
      nb::list lines;
      for (const ir::Location& location : locations) lines.append(location.line);
      nb::dict remark;
      remark["lines"] = lines;
      remark["reason"] = reason.c_str();
      not_fused.append(remark);
    }
    if (version->executable == nullptr) continue;
    for (const auto& [launched_from, vectorized] : version->executable->compiled_kernels()) {
      nb::list lines;
      for (const ir::Location& location : launched_from) lines.append(location.line);
      nb::dict kernel;
      kernel["lines"] = lines;
      kernel["vectorized"] = vectorized;
      kernels.append(kernel);
    }
  }
  nb::dict statistics;
  statistics["versions"] = versions_.size();
  statistics["kernels"] = kernels;
  statistics["not_fused"] = not_fused;
  statistics["fast_math"] = fast_math_;
  statistics["allocations"] = last_allocations_;
  statistics["threaded_launches"] = last_shared_launches_;
  statistics["saved_bytes"] = last_saved_bytes_;
  statistics["overflows"] = overflows_;
  return statistics;
}

int Jitted::traverse(visitproc visit, void* arg) const {
  Py_VISIT(function_.ptr());
  Py_VISIT(on_failure_.ptr());
  for (const auto& version : versions_) {
    for (const nb::object& object : version->handles.all()) Py_VISIT(object.ptr());
    if (const int status = version->codes.traverse(visit, arg)) return status;
  }
  return 0;
}

}  // namespace plait::bindings
