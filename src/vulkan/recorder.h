// Puts a stream's commands into batches, with the barriers that they need.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <span>

#include "vulkan/context.h"
#include "vulkan/hazards.h"
#include "vulkan/stream.h"

namespace plait::vulkan {

/// Batches are numbered from 1, and take the workspace's in turn. So the host runs only a few ahead of the
/// device.
class Recorder {
 public:
  Recorder(Workspace& workspace, Stream::Counts& counts) : workspace_(workspace), counts_(counts) {}

  /// Throws again if a submission has failed, since what follows would compute on the lack of its results.
  void require_intact() const;

  /// The batch that the next command will be in, if that needs this room.
  Batch& batch_with(const Batch::Room& room);

  /// Has `write` add one command to a batch.
  void record(std::span<const Access> accesses, const Batch::Room& room, const auto& write) {
    Batch& batch = batch_with(room);
    if (hazards_.add_command(accesses)) {
      batch.barrier();
      ++counts_.barriers;
    }
    write(batch);
    if (batch.is_full()) submit();
  }

  /// Submits what there is, and returns the number of the last batch.
  std::int64_t submit();
  /// Waits for the batches up to that one.
  void wait_for(std::int64_t batch);
  void wait_for_submitted() { wait_for(submitted_); }

  [[nodiscard]] bool is_idle() const { return !is_recording_ && completed_ == submitted_; }

 private:
  static std::size_t place_of(std::int64_t batch) { return (batch - 1) % Workspace::kBatches; }
  Batch& next_batch() { return workspace_.batches[place_of(submitted_ + 1)]; }

  Workspace& workspace_;
  Stream::Counts& counts_;
  Hazards hazards_;
  std::array<CommandNumber, Workspace::kBatches> last_commands_{};
  std::int64_t submitted_ = 0;
  std::int64_t completed_ = 0;
  bool is_recording_ = false;
  std::exception_ptr failure_;
};

}  // namespace plait::vulkan
