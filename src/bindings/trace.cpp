#include "bindings/trace.h"

#include <algorithm>

namespace plait::bindings {
namespace {

nb::list places_of(const Version& version, std::span<const ir::Location> locations) {
  nb::list places;
  for (const auto& [code, line] : locations) {
    if (code >= 0) places.append(nb::make_tuple(version.codes.code(code), line));
  }
  return places;
}

}  // namespace

void Trace::note_run(const Version& version, std::int64_t allocations) {
  allocations_ += allocations;
  const auto is_this = [&](const auto& known) { return known.get() == &version; };
  if (std::ranges::none_of(versions_, is_this)) versions_.push_back(version.shared_from_this());
}

void Trace::note_output(nb::handle array) {
  outputs_.append(checked(PyWeakref_NewRef(array.ptr(), nullptr)));
}

nb::dict Trace::describe() const {
  nb::list lines;
  nb::list kernels;
  nb::list library_calls;
  nb::list not_fused;
  for (const auto& version : versions_) {
    lines.extend(places_of(*version, version->lines));
    for (const auto& [launched_from, vectorized, parallel] : version->executable->compiled_kernels()) {
      kernels.append(nb::make_tuple(places_of(*version, launched_from), parallel, vectorized));
    }
    for (const graph::LibraryCall& call : version->library_calls) {
      library_calls.append(nb::make_tuple(places_of(*version, call.traceback), call.name.c_str()));
    }
  }
  std::int64_t temporaries = allocations_;
  for (const nb::handle output : outputs_) temporaries -= output().is_none() ? 0 : 1;

  nb::dict trace;
  trace["lines"] = lines;
  trace["kernels"] = kernels;
  trace["library_calls"] = library_calls;
  trace["not_fused"] = not_fused;
  trace["plans"] = plans_.keys();
  trace["breaks"] = breaks_.keys();
  trace["temporaries"] = temporaries;
  trace["has_compiled"] = has_compiled_;
  return trace;
}

nb::dict trace_call(nb::handle function, const nb::tuple& arguments, const nb::dict& keywords) {
  Trace trace;
  // The result is held meanwhile, since the arrays in it are no temporaries.
  const nb::object result = checked(PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr()));
  return trace.describe();
}

}  // namespace plait::bindings
