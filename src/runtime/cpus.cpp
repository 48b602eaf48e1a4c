#include "runtime/cpus.h"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>
#include <thread>

namespace plait::runtime {
namespace {

/// "No limit" is `max` in one version and -1 in the other.
std::optional<int> quota_in(const std::string& folder) {
  std::int64_t time = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> time >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> time;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (time <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<std::int64_t>((time - 1) / period + 1, INT_MAX));
}

}  // namespace

std::optional<int> cpu_quota(const std::string& root) {
  std::optional<int> tightest;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, path;
       getline(groups, number, ':') && getline(groups, controllers, ':') && getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // A container may have its own group mounted at the top, where the rest of the path leads nowhere.
    for (path += '/'; path.find('/') != std::string::npos;) {
      path.erase(path.rfind('/'));
      if (const auto quota = quota_in(mount + path)) tightest = std::min(*quota, tightest.value_or(*quota));
    }
  }
  return tightest;
}

int usable_cpus() {
  cpu_set_t cpus;
  const int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0
                        ? CPU_COUNT(&cpus)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(std::min(count, cpu_quota().value_or(count)), 1);
}

}  // namespace plait::runtime
