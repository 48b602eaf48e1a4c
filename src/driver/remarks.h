#pragma once

#include <vector>

#include "ir/remark.h"

namespace plait::driver {

/// What is not fused in a function whose loops have been merged, each remark once. Of those on the arrays
/// that the graph form stored, only the ones count whose array is still allocated.
std::vector<ir::Remark> remarks_on(const ir::Function& function, const ir::ValueMap<ir::Remark>& stored);

}  // namespace plait::driver
