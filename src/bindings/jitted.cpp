#include "bindings/jitted.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "bindings/library_calls.h"
#include "bindings/restart.h"
#include "bindings/results.h"
#include "bindings/signals.h"
#include "bindings/trace.h"
#include "frontend/limits.h"
#include "runtime/compiling.h"
#include "runtime/stack.h"
#include "runtime/threads.h"
#include "support/restore.h"
#include "support/text.h"

namespace plait::bindings {
namespace {

/// After this many versions, new ones serve small extents and large alike.
constexpr std::size_t kMaxSpecializedVersions = 12;
constexpr std::size_t kMaxVersions = 128;
/// That of a region, or of a function called from a break, has fewer.
constexpr std::size_t kMaxVersionsOfPart = 32;
/// Calls that look like one that was not compiled are checked in full only this often.
constexpr int kShortcutCalls = 64;

/// A hash of the code and of what can be told about the arguments at once.
std::size_t glance_at(PyObject* function, std::span<PyObject* const> arguments) {
  auto hash = reinterpret_cast<std::size_t>(PyFunction_GET_CODE(function));
  const auto add = [&](std::size_t part) { hash = (hash ^ part) * 0x9E3779B97F4A7C15; };
  for (PyObject* argument : arguments) {
    add(reinterpret_cast<std::size_t>(argument != nullptr ? Py_TYPE(argument) : nullptr));
    if (argument == nullptr || !PyArray_CheckExact(argument)) continue;
    auto* array = reinterpret_cast<PyArrayObject*>(argument);
    add(PyArray_TYPE(array) * 256 + PyArray_NDIM(array) * 2 + (PyArray_ISNOTSWAPPED(array) ? 1 : 0));
  }
  return hash;
}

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

/// As `runtime::with_ample_stack`, for work that needs the GIL.
void with_stack_to_compile(const std::function<void()>& work) {
  if (runtime::has_ample_stack()) return work();
  Gil gil;
  gil.release();
  runtime::with_ample_stack([&] {
    surviving_exit([&] {
      const nb::gil_scoped_acquire held;
      surviving_exit(work);
    });
  });
}

/// Cutting up such a function would take as long as compiling it.
bool is_too_large(PythonCodes& codes, nb::handle function) try {
  return frontend::excess_of(codes.definition(codes.add(function)).syntax).has_value();
} catch (const syntax::NoDefinition&) {
  return false;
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

/// Ends a call that a signal handler has stopped. Objects keep their old contents rather than get torn ones.
[[noreturn]] void raise_interrupt(const Version& version, const Inputs& inputs, runtime::Call& call,
                                  const Signals& signals) {
  const runtime::PollSite& site = signals.stopped_at();
  if (signals.tables_are_whole(site)) finish_call(version, inputs, call.heap, nullptr, nullptr);
  std::vector<ir::Location> line;
  if (site.code >= 0 && site.code < version.codes.size()) line.push_back({site.code, site.line});
  raise_at(signals.exception(), full_traceback(version, call, line), version.codes);
}

/// Runs an executable with the routines of a session beside the host's. Needs no GIL.
std::int64_t run_with_device(const Version& version, const Inputs& inputs, runtime::Slot* results,
                             runtime::Call& call, vulkan::Record& record) {
  vulkan::Session session(*version.jobs, call.heap, inputs.owners());
  const runtime::CallOut of_host = call.call_out;
  const Restore<runtime::CallOut> afterwards(
      call.call_out, [&](int routine, const runtime::Slot* in, runtime::Slot* out) {
        vulkan::Session::has_routine(routine) ? session.call(routine, in, out) : of_host(routine, in, out);
      });
  std::int64_t status = version.executable->run(inputs.slots(), results, call);
  try {
    session.finish();
  } catch (...) {
    call.fault = std::current_exception();
    status = runtime::kFault;
  }
  record = session.record();
  return status;
}

}  // namespace

Jitted::Outcome Jitted::call(PyObject* function, std::span<PyObject* const> arguments) {
  if (shortcut_.calls_left > 0 && shortcut_.glance == glance_at(function, arguments) &&
      !Trace::is_explaining()) {
    --shortcut_.calls_left;
    return {.plan = shortcut_.plan};
  }
  if (!floating_errors_are_quiet()) {
    if (Trace::current() != nullptr) {
      Trace::current()->note_break(failure_about(function, "numpy.errstate asks for more than warnings"));
    }
    return {};
  }

  runtime::Call call;
  std::optional<Inputs> inputs(std::in_place, true, containers_.policy(), call.heap);
  Version* version = find(function, arguments, *inputs);
  if (version == nullptr && versions_.size() >= kMaxSpecializedVersions) {
    version = find(function, arguments, inputs.emplace(false, containers_.policy(), call.heap));
  }
  if (version == nullptr) {
    if (CompileTurn::wait_for(turn_)) return this->call(function, arguments);
    version = add_version(function, arguments, *inputs);
    // Other threads have had time to change the objects that it has read and will write back.
    if (version != nullptr && version->layout.changes_inputs) return this->call(function, arguments);
  }
  if (version == nullptr) return take_shortcut(glance_at(function, arguments), {});
  if (version->executable != nullptr) return {.result = run(*version, *inputs, call)};
  return decline(*version, *inputs, glance_at(function, arguments));
}

Version* Jitted::find(PyObject* function, std::span<PyObject* const> arguments, Inputs& inputs) const {
  inputs.add(function);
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

Version* Jitted::add_version(PyObject* function, std::span<PyObject* const> arguments, Inputs& inputs) {
  const std::size_t most = options_.role == Role::Entry ? kMaxVersions : kMaxVersionsOfPart;
  if (versions_.size() >= most) {
    if (options_.is_strict || has_compiled()) {
      owner_.exhausted(
          failure_about(function, cat("it has already been compiled for ", most, " different signatures")));
    }
    return nullptr;
  }
  const Trace::Timed timed(Activity::Compiling);
  runtime::thread_count();  // Raises here if the environment sets it badly.
  const auto turn = std::make_shared<CompileTurn>();
  turn_ = turn;
  std::shared_ptr<Version> compiled;
  with_stack_to_compile([&] { compiled = std::make_shared<Version>(function, arguments, inputs, options_); });
  Version* version = versions_.emplace_back(std::move(compiled)).get();
  if (!version->failure.is_valid()) owner_.settled(version->executable != nullptr);
  if (Trace::current() != nullptr) Trace::current()->note_version(*version);
  return version;
}

Jitted::Outcome Jitted::decline(Version& version, const Inputs& inputs, std::size_t glance) {
  if (!version.failure.is_valid()) return take_shortcut(glance, {});
  const bool is_fault = nb::isinstance<nb::str>(version.failure);
  // Calls with small ints look the same, and must not be slowed down on account of this one.
  if (is_fault || (inputs.has_big_int() && (options_.is_strict || has_compiled()))) {
    report(version.failure, inputs);
    return {};
  }
  if (!version.plan.is_valid() || (version.plan.is_none() && Trace::is_explaining())) {
    const Trace::Timed timed(Activity::Compiling);
    if (version.culprit || !is_too_large(version.codes, inputs.function(0))) {
      version.plan = owner_.split(inputs.function(0), version.failure, version.culprit, glance);
    } else {
      owner_.declined(version.failure);
      version.plan = nb::none();
    }
  }
  const nb::object plan = version.plan.is_none() ? nb::object() : version.plan;
  return inputs.has_big_int() ? Outcome{.plan = plan} : take_shortcut(glance, plan);
}

Jitted::Outcome Jitted::take_shortcut(std::size_t glance, nb::object plan) {
  shortcut_ = {glance, kShortcutCalls, plan};
  return {.plan = std::move(plan)};
}

bool Jitted::has_compiled() const {
  return std::ranges::any_of(versions_, [](const auto& version) { return version->executable != nullptr; });
}

nb::object Jitted::failure_about(PyObject* function, const std::string& reason) const {
  return failure_at(PyFunction_GET_CODE(function), options_.line, reason);
}

void Jitted::report(nb::handle failure, const Inputs& inputs) {
  if (inputs.has_big_int() && nb::isinstance<nb::tuple>(failure)) {
    ++overflows_;
  } else {
    owner_.declined(failure);
  }
}

nb::object Jitted::run(const Version& version, const Inputs& inputs, runtime::Call& call) {
  cpu::Executable& executable = *version.executable;
  std::array<runtime::Slot, 64> few;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::vector<runtime::Slot> many(
      std::cmp_greater(executable.result_slots(), few.size()) ? executable.result_slots() : 0);
  runtime::Slot* results = many.empty() ? few.data() : many.data();
  Gil gil;
  Signals signals(gil, version.codes);
  call.counters = {inputs.array_count(), calls_left(), executable.is_brief() ? 0 : runtime::stack_limit(),
                   signals.watch()};
  const graph::LibraryCall* latest = nullptr;
  if (!version.library_calls.empty()) {
    call.call_out = [&](int routine, const runtime::Slot* in, runtime::Slot* out) {
      latest = &version.library_calls[routine];
      gil.holding([&] {
        if (Trace::current() != nullptr) Trace::current()->note_library_call(*latest);
        run_library_call(*latest, in, out, call, version.handles);
      });
    };
  }

  if (executable.is_brief() && version.jobs == nullptr) {
    call.before_long_work = [&] { gil.release(); };
  } else {
    gil.release();
  }
  const ContainerCosts::Run timed(inputs.container_items());
  vulkan::Record device_work;
  const std::int64_t status = version.jobs != nullptr
                                  ? run_with_device(version, inputs, results, call, device_work)
                                  : executable.run(inputs.slots(), results, call);
  if (call.shared_launches > 0) runtime::rest_workers();
  gil.take();
  if (!options_.is_strict) containers_.note(timed, options_.role != Role::Entry);

  last_allocations_ = call.heap.allocations();
  last_shared_launches_ = call.shared_launches;
  last_saved_bytes_ = call.undo.bytes();
  if (options_.device) last_device_work_ = device_work;
  if (signals.has_stopped()) raise_interrupt(version, inputs, call, signals);
  if (!signals.thrown()) return conclude(version, inputs, call, {status, results, latest, device_work});
  // Only afterwards, since concluding may run Python.
  nb::object result;
  try {
    result = conclude(version, inputs, call, {status, results, latest, device_work});
  } catch (const nb::python_error&) {
    raise_at(signals.exception(), {}, version.codes);
  }
  signals.raise_later();
  return result;
}

nb::object Jitted::conclude(const Version& version, const Inputs& inputs, runtime::Call& call,
                            const Ending& ending) {
  const auto& [status, results, latest, device_work] = ending;
  if (const auto restart = take_back(version, status, call, latest)) {
    if (restart->overflow != nullptr) {
      ++overflows_;
      if (Trace::current() != nullptr) Trace::current()->note_overflow(version, *restart->overflow);
    }
    if (restart->failure.is_valid()) report(restart->failure, inputs);
    return {};
  }
  if (Trace::current() != nullptr) Trace::current()->note_run(version, call.heap.arrays(), device_work);
  if (status < 0) return recover(version, inputs, call, latest);
  const graph::Exit& exit = version.exits[status];
  nb::object result = finish_call(version, inputs, call.heap, &exit.form, results);
  if (const auto fault = version.executable->take_fault()) report(nb::str(fault->c_str()), inputs);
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
  std::string device = options_.device ? "vulkan" : "cpu";
  for (const auto& version : versions_) {
    for (const auto& [locations, reason] : version->remarks.not_fused) {
      nb::list lines;
      for (const ir::Location& location : locations) lines.append(location.line);
      nb::dict remark;
      remark["lines"] = lines;
      remark["reason"] = reason.c_str();
      not_fused.append(remark);
    }
    if (version->jobs != nullptr) device = cat("vulkan:", version->jobs->device().description().number);
    if (version->executable == nullptr) continue;
    for (const auto& compiled : version->executable->compiled_kernels()) {
      nb::list lines;
      for (const ir::Location& location : compiled.launched_from) lines.append(location.line);
      nb::dict kernel;
      kernel["lines"] = lines;
      kernel["vectorized"] = compiled.vectorized;
      kernels.append(kernel);
    }
  }
  nb::dict statistics;
  statistics["versions"] = versions_.size();
  statistics["kernels"] = kernels;
  statistics["not_fused"] = not_fused;
  statistics["fast_math"] = options_.fast_math;
  statistics["allocations"] = last_allocations_;
  statistics["threaded_launches"] = last_shared_launches_;
  statistics["saved_bytes"] = last_saved_bytes_;
  statistics["overflows"] = overflows_;
  statistics["device"] = device.c_str();
  const auto& [jobs, transfers, commands] = last_device_work_;
  statistics["uploads"] = transfers.uploads;
  statistics["downloads"] = transfers.downloads;
  statistics["transfer_seconds"] = transfers.seconds;
  statistics["dispatches"] = commands.dispatches;
  statistics["barriers"] = commands.barriers;
  statistics["waits"] = commands.waits;
  statistics["device_allocations"] = commands.fresh_allocations;
  return statistics;
}

int Jitted::traverse(visitproc visit, void* arg) const {
  Py_VISIT(owner_.object().ptr());
  Py_VISIT(shortcut_.plan.ptr());
  for (const auto& version : versions_) {
    Py_VISIT(version->plan.ptr());
    for (const nb::object& object : version->handles.all()) Py_VISIT(object.ptr());
    if (const int status = version->codes.traverse(visit, arg)) return status;
  }
  return 0;
}

}  // namespace plait::bindings
