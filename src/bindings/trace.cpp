#include "bindings/trace.h"

#include <algorithm>
#include <map>

namespace plait::bindings {
namespace {

nb::list places_of(const Version& version, std::span<const ir::Location> locations) {
  nb::list places;
  for (const auto& [code, line] : locations) {
    if (code >= 0) places.append(nb::make_tuple(version.codes.code(code), line));
  }
  return places;
}

/// These lines, and all whose work has been fused into theirs.
std::vector<ir::Location> with_fused(std::vector<ir::Location> lines, std::span<const ir::Fusion> fusions) {
  const auto is_at = [](ir::Location place) {
    return [=](ir::Location other) { return other.code == place.code && other.line == place.line; };
  };
  for (std::size_t k = 0; k < lines.size(); ++k) {
    for (const auto& [from, into] : fusions) {
      if (is_at(into)(lines[k]) && std::ranges::none_of(lines, is_at(from))) lines.push_back(from);
    }
  }
  return lines;
}

}  // namespace

Trace::Scope::Scope(Trace& trace) : trace_(trace), outer_(std::exchange(innermost_, this)) { ++open_; }

Trace::Scope::~Scope() {
  switch_to(activity_);
  if (outer_ != nullptr) outer_->since_ += since_ - start_;
  innermost_ = outer_;
  --open_;
  forget_freed_outputs();
  trace_.temporaries_ -= std::ssize(outputs_);
}

Activity Trace::Scope::switch_to(Activity activity) {
  const Clock::time_point now = Clock::now();
  trace_.times_[static_cast<std::size_t>(activity_)] += now - std::exchange(since_, now);
  return std::exchange(activity_, activity);
}

void Trace::Scope::forget_freed_outputs() {
  std::erase_if(outputs_,
                [](nb::handle output) { return nb::steal(PyObject_CallNoArgs(output.ptr())).is_none(); });
}

void Trace::note_version(const Version& version) {
  has_compiled_ |= version.cache != nullptr && version.cache->has_missed_since(start_);
}

void Trace::note_overflow(const Version& version, const graph::Exit& exit) {
  overflows_[nb::tuple(places_of(version, exit.traceback))] = nb::none();
}

void Trace::note_run(const Version& version, std::int64_t allocations, const vulkan::Record& device_work) {
  note_version(version);
  temporaries_ += allocations;
  late_compiling_ += version.executable->take_late_compile_time();
  transfers_.uploads += device_work.transfers.uploads;
  transfers_.downloads += device_work.transfers.downloads;
  transfers_.bytes += device_work.transfers.bytes;
  for (std::size_t k = 0; k < device_work.jobs.size(); ++k) {
    const auto [has_run, obstacle] = device_work.jobs[k];
    if (has_run) jobs_run_.insert(&version.jobs->jobs()[k]);
    if (obstacle != shaders::Obstacle::None) obstacles_[&version.jobs->jobs()[k]] = obstacle;
  }
  const auto is_this = [&](const auto& known) { return known.get() == &version; };
  if (std::ranges::none_of(versions_, is_this)) versions_.push_back(version.shared_from_this());
}

void Trace::note_output(nb::handle array) {
  std::vector<nb::object>& outputs = Scope::current()->outputs_;
  if (outputs.size() == outputs.capacity()) {
    Scope::current()->forget_freed_outputs();
    outputs.reserve(2 * outputs.size() + 16);
  }
  outputs.push_back(checked(PyWeakref_NewRef(array.ptr(), nullptr)));
}

void Trace::describe_jobs(const Version& version, nb::list& kernels, nb::list& on_cpu) const {
  for (const auto& [locations, reason] : version.declined_jobs) {
    on_cpu.append(nb::make_tuple(places_of(version, locations), reason.c_str()));
  }
  if (version.jobs == nullptr) return;
  for (const shaders::Job& job : version.jobs->jobs()) {
    if (jobs_run_.contains(&job)) {
      const nb::list places = places_of(version, with_fused({job.location}, version.remarks.fusions));
      kernels.append(nb::make_tuple(places, !job.follows_data, false, job.shape));
    }
    const auto obstacle = obstacles_.find(&job);
    if (obstacle == obstacles_.end()) continue;
    const std::string reason = vulkan::explain(obstacle->second, version.jobs->device().description().target);
    if (!reason.empty())
      on_cpu.append(nb::make_tuple(places_of(version, {&job.location, 1}), reason.c_str()));
  }
}

nb::tuple Trace::describe_times() const {
  const auto [compiling, running, interpreting] = times_;
  const Clock::duration late = std::min(late_compiling_, running);
  const auto seconds = [](std::chrono::duration<double> time) { return time.count(); };
  return nb::make_tuple(seconds(compiling + late), seconds(running - late), seconds(interpreting));
}

nb::dict Trace::describe() const {
  nb::list on_cpu;
  nb::list lines;
  nb::list kernels;
  nb::list library_calls;
  nb::list not_fused;
  // A copy, since another thread may add to them meanwhile.
  for (const auto& version : std::vector(versions_)) {
    lines.extend(places_of(*version, version->lines));
    describe_jobs(*version, kernels, on_cpu);
    // Of the versions of one kernel, the latest.
    std::map<std::size_t, cpu::Executable::CompiledKernel> latest;
    for (const auto& kernel : version->executable->compiled_kernels()) latest[kernel.number] = kernel;
    for (const auto& [number, kernel] : latest) {
      const std::vector<ir::Location> fused = with_fused(kernel.launched_from, version->remarks.fusions);
      kernels.append(nb::make_tuple(places_of(*version, fused), kernel.parallel, kernel.vectorized));
    }
    for (const auto& [locations, reason] : version->remarks.not_fused) {
      not_fused.append(nb::make_tuple(places_of(*version, locations), reason.c_str()));
    }
    for (const graph::LibraryCall& call : version->library_calls) {
      if (!library_calls_.contains(&call)) continue;
      library_calls.append(nb::make_tuple(places_of(*version, call.traceback), call.name.c_str()));
    }
  }

  nb::dict trace;
  trace["lines"] = lines;
  trace["kernels"] = kernels;
  trace["library_calls"] = library_calls;
  trace["not_fused"] = not_fused;
  trace["on_cpu"] = on_cpu;
  trace["transfers"] = nb::make_tuple(transfers_.uploads, transfers_.downloads, transfers_.bytes);
  trace["plans"] = plans_.keys();
  trace["breaks"] = breaks_.keys();
  trace["overflows"] = overflows_.keys();
  trace["temporaries"] = temporaries_;
  trace["calls"] = calls_;
  trace["seconds"] = describe_times();
  trace["has_compiled"] = has_compiled_;
  return trace;
}

nb::dict trace_call(nb::handle function, const nb::tuple& arguments, const nb::dict& keywords) {
  Trace trace(Trace::Purpose::Explaining);
  nb::object result;  // Outlives the scope, since the arrays in it are no temporaries.
  {
    const Trace::Scope scope(trace);
    result = checked(PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr()));
  }
  return trace.describe();
}

}  // namespace plait::bindings
