#pragma once

#include <optional>
#include <vector>

#include "shaders/emit/emit.h"
#include "shaders/passes.h"
#include "shaders/shapes/shapes.h"

namespace plait::shaders {

/// Emits plans, and writes the host's calls of them.
class JobWriter {
 public:
  JobWriter(const ir::Function& function, const Target& target, Offloaded& offloaded)
      : emitter_(target, function), offloaded_(offloaded) {}

  /// Runs the first of the plans that suits, and gives whether it has run. Throws `Declined`, having written
  /// nothing, if the last cannot be emitted.
  ir::Value write(ir::Writer& writer, std::span<const Plan> plans, bool follows_data = false);
  /// An array that is for the jobs alone.
  ir::Value allocate(ir::Writer& writer, const ir::Allocate& scratch);

 private:
  Emitter emitter_;
  Offloaded& offloaded_;
};

/// An array as a session takes it.
ir::Value as_operand(ir::Value array);
bool is_job(const ir::Statement& statement);

}  // namespace plait::shaders
