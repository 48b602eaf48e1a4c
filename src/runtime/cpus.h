// How many CPUs the process may keep busy.
#pragma once

#include <optional>
#include <string>

namespace plait::runtime {

/// The tightest quota of the process's control group and those above it, in CPUs, rounded up. Either version
/// of cgroups will do. `root` stands for the root of the file system.
std::optional<int> cpu_quota(const std::string& root = "");

/// Those that its affinity allows, within its quota.
int usable_cpus();

}  // namespace plait::runtime
