// What the streams of a device share.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "vulkan/batch.h"
#include "vulkan/connection.h"
#include "vulkan/pipeline.h"
#include "vulkan/pool.h"

namespace plait::vulkan {

/// What a stream needs of the driver, however long it runs. The members of each array are used in turn.
struct Workspace {
  static constexpr std::size_t kBatches = 4;
  static constexpr std::size_t kDownloads = 2;

  explicit Workspace(Connection& connection);

  std::array<Batch, kBatches> batches;
  std::array<HostBuffer, kDownloads> downloads;
};

/// May be used from many threads at once.
class Context {
 public:
  explicit Context(const Adapter& adapter) : connection(adapter), pool(connection), pipelines(connection) {}

  std::unique_ptr<Workspace> take_workspace();
  /// Requires: none of its batches is still to run.
  void give_back(std::unique_ptr<Workspace> workspace);

  Connection connection;
  Pool pool;
  Pipelines pipelines;

 private:
  std::unique_ptr<Workspace> take_idle_workspace();

  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_workspaces_;
};

}  // namespace plait::vulkan
