#include "bindings/restart.h"

namespace plait::bindings {
namespace {

std::optional<Restart> restart_if(bool wanted) { return wanted ? std::optional(Restart()) : std::nullopt; }

std::optional<Restart> after_fault(const Version& version, const std::exception_ptr& fault,
                                   const graph::LibraryCall* latest) {
  try {
    std::rethrow_exception(fault);
  } catch (const graph::Refusal& refusal) {
    return Restart{version.failure_along(latest->traceback, refusal.reason)};
  } catch (const nb::python_error& error) {
    // An interrupt would not come a second time.
    return restart_if(version.restarts.on_raise && error.matches(PyExc_Exception));
  } catch (const std::logic_error& error) {
    // A kernel has failed to compile. Writes are not saved for that.
    return version.writes_inputs ? std::nullopt : std::optional(Restart{nb::str(error.what())});
  } catch (...) {
    return std::nullopt;
  }
}

std::optional<Restart> after_exit(const Version& version, const graph::Exit& exit) {
  if (!version.restarts.at(exit)) return std::nullopt;
  if (exit.reason == graph::Exit::Reason::Refusal) {
    return Restart{version.failure_along(exit.traceback, exit.form.type.name)};
  }
  return Restart{.overflow = exit.reason == graph::Exit::Reason::IntegerOverflow ? &exit : nullptr};
}

std::optional<Restart> after(const Version& version, std::int64_t status, const runtime::Call& call,
                             const graph::LibraryCall* latest) {
  switch (status) {
    // The interpreter needs no log, so it may have memory enough.
    case runtime::kCannotSave: return Restart();
    case runtime::kOutOfMemory: return restart_if(version.restarts.on_raise);
    case runtime::kFault: return after_fault(version, call.fault, latest);
    default: return after_exit(version, version.exits[status]);
  }
}

}  // namespace

std::optional<Restart> take_back(const Version& version, std::int64_t status, const runtime::Call& call,
                                 const graph::LibraryCall* latest) {
  std::optional<Restart> restart = after(version, status, call, latest);
  // Tables need nothing: they are copied back only when a call is finished.
  if (restart) call.undo.roll_back();
  return restart;
}

}  // namespace plait::bindings
