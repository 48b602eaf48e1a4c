// What compiled code calls when it has a device.
#pragma once

#include <atomic>
#include <deque>
#include <vector>

#include "runtime/call.h"
#include "shaders/job.h"
#include "vulkan/pace.h"
#include "vulkan/residency.h"

namespace plait::vulkan {

/// The jobs of one compiled function. A shader is compiled when it is first dispatched, from any thread.
class Program {
 public:
  Program(Device& device, std::vector<shaders::Job> jobs);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const std::vector<shaders::Job>& jobs() const { return jobs_; }
  const Pipeline& pipeline(std::size_t job, std::size_t step);

 private:
  Device& device_;
  std::vector<shaders::Job> jobs_;
  std::deque<std::vector<std::atomic<const Pipeline*>>> pipelines_;
};

/// What one call has had the device do.
struct Record {
  struct OfJob {
    bool has_run = false;
    shaders::Obstacle obstacle = shaders::Obstacle::None;  ///< The last that it met.
  };
  std::vector<OfJob> jobs;
  Transfers transfers;
  Stream::Counts commands;
};

/// The device's part in one call. Any member may throw `DeviceError`.
class Session {
 public:
  Session(Program& program, runtime::Heap& heap, std::span<runtime::Buffer* const> inputs);

  static bool has_routine(int routine) { return routine >= shaders::kNoteNew; }
  /// See shaders/job.h.
  void call(int routine, const runtime::Slot* in, runtime::Slot* out);
  /// Leaves every array that is still in use with the host.
  void finish() { residency_.finish(); }

  [[nodiscard]] Record record() const { return {outcomes_, residency_.transfers(), stream_.counts()}; }

 private:
  shaders::Obstacle run(std::size_t number, const runtime::Slot* in);
  shaders::Obstacle find_obstacle(const shaders::Job& job, const runtime::Slot* in);
  /// False if it has given up.
  bool run_step(const shaders::Shader& shader, const Pipeline& pipeline, const runtime::Slot* in,
                Storage* flag);
  void dispatch(const shaders::Shader& shader, const Pipeline& pipeline, const runtime::Slot* in,
                Storage* flag, std::int64_t first_group, std::int64_t groups);

  Program& program_;
  const shaders::Target& target_;
  runtime::Heap& heap_;
  Stream stream_;
  Pace pace_;
  Residency residency_;
  std::vector<Record::OfJob> outcomes_;
};

/// In the user's terms. Empty for one that needs no remark.
std::string explain(shaders::Obstacle obstacle, const shaders::Target& target);

}  // namespace plait::vulkan
