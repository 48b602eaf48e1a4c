#include "vulkan/recorder.h"

namespace plait::vulkan {

void Recorder::require_intact() const {
  if (failure_) std::rethrow_exception(failure_);
}

Batch& Recorder::batch_with(const Batch::Room& room) {
  if (!next_batch().has(room)) submit();
  if (!is_recording_) {
    wait_for(submitted_ + 1 - static_cast<std::int64_t>(Workspace::kBatches));
    next_batch().begin();
    is_recording_ = true;
  }
  return next_batch();
}

std::int64_t Recorder::submit() {
  if (!is_recording_) return submitted_;
  try {
    next_batch().submit();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
  is_recording_ = false;
  ++counts_.submissions;
  last_commands_[place_of(++submitted_)] = hazards_.latest();
  return submitted_;
}

void Recorder::wait_for(std::int64_t batch) {
  for (; completed_ < batch; ++completed_) {
    const std::size_t place = place_of(completed_ + 1);
    workspace_.batches[place].wait();
    hazards_.settle(last_commands_[place]);
  }
}

}  // namespace plait::vulkan
