#include "vulkan/context.h"

#include <utility>

namespace plait::vulkan {
namespace {

constexpr std::size_t kMostIdleWorkspaces = 8;

}  // namespace

Workspace::Workspace(Connection& connection)
    : batches{Batch(connection), Batch(connection), Batch(connection), Batch(connection)},
      downloads{HostBuffer(connection, Purpose::Downloads, kPieceBytes),
                HostBuffer(connection, Purpose::Downloads, kPieceBytes)} {}

std::unique_ptr<Workspace> Context::take_workspace() {
  if (auto workspace = take_idle_workspace()) return workspace;
  try {
    return std::make_unique<Workspace>(connection);
  } catch (const OutOfMemory&) {
    pool.free_idle_slabs();
    return std::make_unique<Workspace>(connection);
  }
}

std::unique_ptr<Workspace> Context::take_idle_workspace() {
  const std::scoped_lock lock(mutex_);
  if (idle_workspaces_.empty()) return nullptr;
  std::unique_ptr<Workspace> workspace = std::move(idle_workspaces_.back());
  idle_workspaces_.pop_back();
  return workspace;
}

void Context::give_back(std::unique_ptr<Workspace> workspace) {
  const std::scoped_lock lock(mutex_);
  if (idle_workspaces_.size() < kMostIdleWorkspaces) idle_workspaces_.push_back(std::move(workspace));
}

}  // namespace plait::vulkan
