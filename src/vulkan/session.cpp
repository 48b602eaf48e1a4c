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

Buffer* owner_at(const Slot* in, int slot) { return in[slot + 1].owner; }

std::vector<std::uint32_t> words_for(int bytes) {
  return std::vector<std::uint32_t>(bytes / sizeof(std::uint32_t));
}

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
  const Obstacle obstacle = run(number, in);
  obstacle == Obstacle::None ? void(outcomes_[number].has_run = true)
                             : void(outcomes_[number].obstacle = obstacle);
  out->integer = obstacle == Obstacle::None ? 1 : 0;
}

Obstacle Session::find_obstacle(const Job& job, const Slot* in) {
  if (in->integer != 0) return static_cast<Obstacle>(in->integer);
  bool has_data_here = false;
  for (const Shader& shader : job.steps) {
    if (in[shader.groups_slot].integer > std::int64_t{target_.groups} * target_.groups)
      return Obstacle::TooManyGroups;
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

  std::vector<Buffer*> written;
  for (const Shader& shader : job.steps) {
    for (const Shader::Binding& binding : shader.bindings) {
      residency_.send(residency_.mirror_of(owner_at(in, binding.slot)));
      if (binding.writes) written.push_back(owner_at(in, binding.slot));
    }
  }
  Memory flag;
  std::map<Mirror*, Memory> backups;
  if (std::ranges::any_of(job.steps, &Shader::may_give_up)) {
    stream_.zero(*(flag = stream_.allocate(sizeof(std::uint32_t))), sizeof(std::uint32_t));
    for (Buffer* owner : written) backups[&residency_.mirror_of(owner)];
    for (auto& [mirror, backup] : backups) {
      if (mirror->state != Mirror::State::OnDevice) continue;
      stream_.copy(*mirror->memory, *(backup = stream_.allocate(mirror->bytes)), mirror->bytes);
    }
  }

  for (std::size_t step = 0; step < job.steps.size(); ++step) {
    if (in[job.steps[step].groups_slot].integer == 0) continue;
    dispatch(job.steps[step], program_.pipeline(number, step), in, flag.get());
  }

  bool has_given_up = false;
  if (flag != nullptr) {
    stream_.download(
        *flag, sizeof(std::uint32_t), [&](std::size_t /*offset*/, std::span<const std::byte> word) {
          has_given_up = std::ranges::any_of(word, [](std::byte part) { return part != std::byte{0}; });
        });
  }
  if (has_given_up) {
    for (auto& [mirror, backup] : backups) {
      backup != nullptr ? void(mirror->memory = std::move(backup))
                        : void(mirror->state = Mirror::State::OnHost);
    }
    return Obstacle::GaveUp;
  }
  for (Buffer* owner : written) residency_.note_written(owner);
  return Obstacle::None;
}

void Session::dispatch(const Shader& shader, const Pipeline& pipeline, const Slot* in, Storage* flag) {
  std::vector<Stream::Binding> bindings;
  for (const Shader::Binding& binding : shader.bindings) {
    bindings.push_back(
        {residency_.mirror_of(owner_at(in, binding.slot)).memory.get(), binding.reads, binding.writes});
  }
  if (shader.may_give_up) bindings.push_back({flag, false, true});

  std::vector<std::uint32_t> pushed = words_for(shader.pushed_bytes);
  std::vector<std::uint32_t> spilled = words_for(shader.spilled_bytes);
  for (const auto& [slot, is_start, dtype, offset, is_pushed] : shader.constants) {
    const Slot value =
        is_start ? Slot{in[slot].data - residency_.mirror_of(owner_at(in, slot)).data} : in[slot];
    std::memcpy(&(is_pushed ? pushed : spilled)[offset / sizeof(std::uint32_t)], &value, size_of(dtype));
  }
  const std::int64_t groups = in[shader.groups_slot].integer;
  const std::int64_t rows = (groups - 1) / target_.groups + 1;
  stream_.dispatch({&pipeline,
                    bindings,
                    pushed,
                    spilled,
                    {static_cast<std::uint32_t>((groups - 1) / rows + 1), static_cast<std::uint32_t>(rows)}});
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
    case Obstacle::TooManyGroups: return "it needs more workgroups than the device can dispatch";
    case Obstacle::GaveUp: return "a check failed on the device, or a loop ran for longer than it allows";
    case Obstacle::None:
    case Obstacle::DataIsOnHost: break;
  }
  return {};
}

}  // namespace plait::vulkan
