#include "vulkan/session.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "support/text.h"

namespace plait::vulkan {
namespace {

using runtime::Buffer;
using runtime::Slot;
using shaders::Job;
using shaders::Obstacle;
using shaders::Shader;

constexpr std::size_t kWord = sizeof(std::uint32_t);
/// The trips of all the invocations of one dispatch, as a multiple of those that one subgroup may take.
constexpr double kTripsOfPiece = 1024;
/// Enough to fill a GPU.
constexpr double kFewestGroups = 256;

Buffer* owner_at(const Slot* in, int slot) { return in[slot + 1].owner; }

}  // namespace

Program::Program(Device& device, std::vector<Job> jobs) : device_(device), jobs_(std::move(jobs)) {
  for (const Job& job : jobs_) pipelines_.emplace_back(job.steps.size());
}

const Pipeline& Program::pipeline(std::size_t job, std::size_t step) {
  std::atomic<const Pipeline*>& known = pipelines_[job][step];
  if (known == nullptr) {
    const Shader& shader = jobs_[job].steps[step];
    const int extra = (shader.may_give_up ? 1 : 0) + (shader.spilled_bytes > 0 ? 1 : 0);
    known = &device_.pipeline(shader.module, static_cast<int>(shader.bindings.size()) + extra,
                              shader.pushed_bytes);
  }
  return *known;
}

Session::Session(Program& program, runtime::Heap& heap, std::span<Buffer* const> inputs)
    : program_(program),
      target_(program.device().description().target),
      heap_(heap),
      stream_(program.device()),
      residency_(stream_, heap, inputs),
      outcomes_(program.jobs().size()) {}

void Session::call(int routine, const Slot* in, Slot* out) {
  if (routine == shaders::kNoteNew) {
    if (in[4].integer != 0) heap_.count_array(-1);
    return residency_.note_new(owner_at(in, 0), in[2].integer, in[3].integer != 0);
  }
  if (routine == shaders::kClaim) return residency_.claim_for_host(owner_at(in, 0), in[2].integer != 0);
  const std::size_t number = routine - shaders::kFirstJob;
  pace_.before_job(stream_);
  const Obstacle obstacle = run(number, in);
  obstacle == Obstacle::None ? void(outcomes_[number].has_run = true)
                             : void(outcomes_[number].obstacle = obstacle);
  out->integer = obstacle == Obstacle::None ? 1 : 0;
}

Obstacle Session::find_obstacle(const Job& job, const Slot* in) {
  if (in->integer != 0) return static_cast<Obstacle>(in->integer);
  bool has_data_here = false;
  for (const Shader& shader : job.steps) {
    for (const Shader::Binding& binding : shader.bindings) {
      // The absent case of a union has no memory.
      if (owner_at(in, binding.slot) == nullptr) return Obstacle::DataIsOnHost;
      const Mirror& mirror = residency_.mirror_of(owner_at(in, binding.slot));
      if (mirror.bytes > target_.buffer_bytes) return Obstacle::TooLarge;
      if ((in[binding.slot].data - mirror.data) % size_of(binding.dtype) != 0) return Obstacle::Misaligned;
      has_data_here |= binding.writes ? mirror.is_on_device() : mirror.state == Mirror::State::OnDevice;
    }
  }
  return job.follows_data && !has_data_here ? Obstacle::DataIsOnHost : Obstacle::None;
}

/// A job that may give up is waited for, and what it overwrites is kept until then.
Obstacle Session::run(std::size_t number, const Slot* in) {
  const Job& job = program_.jobs()[number];
  residency_.drop_unused();
  if (const Obstacle obstacle = find_obstacle(job, in); obstacle != Obstacle::None) return obstacle;

  std::map<Mirror*, Memory> written;  ///< With what each held, if only the device had that.
  for (const Shader& shader : job.steps) {
    for (const Shader::Binding& binding : shader.bindings) {
      Mirror& mirror = residency_.mirror_of(owner_at(in, binding.slot));
      residency_.send(mirror);
      if (binding.writes) written[&mirror];
    }
  }
  const Memory flag =
      std::ranges::any_of(job.steps, &Shader::may_give_up) ? stream_.allocate(kWord) : nullptr;
  if (flag != nullptr) stream_.zero(*flag, kWord);
  for (auto& [mirror, backup] : written) {
    residency_.prepare_write(*mirror);
    if (flag == nullptr || mirror->state != Mirror::State::OnDevice) continue;
    backup = stream_.allocate(mirror->bytes);
    stream_.copy(*mirror->memory, *backup, mirror->bytes);
  }

  bool has_given_up = false;
  for (std::size_t step = 0; step < job.steps.size() && !has_given_up; ++step) {
    if (in[job.steps[step].groups_slot].integer == 0) continue;
    has_given_up = !run_step(job.steps[step], program_.pipeline(number, step), in, flag.get());
  }
  for (auto& [mirror, backup] : written) {
    if (has_given_up && backup != nullptr) mirror->memory = std::move(backup);
    if (has_given_up && mirror->state != Mirror::State::OnDevice) {
      mirror->state = Mirror::State::OnHost;
    } else {
      mirror->state = Mirror::State::OnDevice;
    }
  }
  return has_given_up ? Obstacle::GaveUp : Obstacle::None;
}

/// In pieces that the device can dispatch, and that end before a watchdog would take them for a hang.
bool Session::run_step(const Shader& shader, const Pipeline& pipeline, const Slot* in, Storage* flag) {
  const std::int64_t groups = in[shader.groups_slot].integer;
  const double trips = shader.group_size * std::max(in[shader.trips_slot].real, 1.0);
  const auto brief =
      static_cast<std::int64_t>(std::max(kTripsOfPiece * target_.trips / trips, kFewestGroups));
  const std::int64_t most = std::min<std::int64_t>(brief, target_.groups);
  for (std::int64_t first = 0; first < groups; first += most) {
    dispatch(shader, pipeline, in, flag, first, std::min(most, groups - first));
    bool has_given_up = false;
    if (shader.may_give_up) {
      stream_.download(*flag, kWord, [&](std::size_t /*offset*/, std::span<const std::byte> word) {
        has_given_up = std::ranges::any_of(word, [](std::byte part) { return part != std::byte{0}; });
      });
    } else if (groups > brief) {
      stream_.finish();
    }
    if (has_given_up) return false;
  }
  return true;
}

void Session::dispatch(const Shader& shader, const Pipeline& pipeline, const Slot* in, Storage* flag,
                       std::int64_t first_group, std::int64_t groups) {
  std::vector<Stream::Binding> bindings;
  for (const Shader::Binding& binding : shader.bindings) {
    const Mirror& mirror = residency_.mirror_of(owner_at(in, binding.slot));
    bindings.push_back({mirror.memory.get(), binding.reads, binding.writes});
  }
  if (shader.may_give_up) bindings.push_back({flag, false, true});

  std::vector<std::uint32_t> pushed(shader.pushed_bytes / kWord);
  std::vector<std::uint32_t> spilled(shader.spilled_bytes / kWord);
  for (const auto& [source, slot, dtype, offset, is_pushed] : shader.constants) {
    Slot value = source == Shader::Source::FirstGroup ? Slot{first_group} : in[slot];
    if (source == Shader::Source::Start) value = {value.data - residency_.mirror_of(owner_at(in, slot)).data};
    std::memcpy(&(is_pushed ? pushed : spilled)[offset / kWord], &value, size_of(dtype));
  }
  stream_.dispatch({&pipeline, bindings, pushed, spilled, {static_cast<std::uint32_t>(groups), 1}});
}

std::string explain(Obstacle obstacle, const shaders::Target& target) {
  switch (obstacle) {
    case Obstacle::TooManyPoints: return "it has more points than a shader can number";
    case Obstacle::TooManyTrips:
      return cat("its loops may take more than the ", target.trips, " trips that the device allows");
    case Obstacle::Sequential: return "each of its steps waits for the one before";
    case Obstacle::Misaligned: return "an array's elements are not aligned";
    case Obstacle::TooLarge:
      return cat("an array spans more than the ", target.buffer_bytes, " bytes that the device can bind");
    case Obstacle::Unproved: return "a check may fail in some trip, or its arrays may overlap";
    case Obstacle::GaveUp: return "a check failed on the device, or a loop ran for longer than it allows";
    case Obstacle::None:
    case Obstacle::DataIsOnHost: break;
  }
  return {};
}

}  // namespace plait::vulkan
