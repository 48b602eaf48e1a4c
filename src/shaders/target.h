// What a device can do, as far as its shaders and their dispatch must know.
#pragma once

#include <cstdint>

namespace plait::shaders {

/// The defaults are those of an export: every feature, and limits that every desktop GPU has.
struct Target {
  bool int64 = true;
  bool float64 = true;
  bool int16 = true;  ///< In arithmetic and in storage buffers.
  bool int8 = true;   ///< Likewise.
  bool shuffles =
      true;  ///< Whether compute shaders have the basic and the relative-shuffle subgroup operations.

  /// What a shader may ask for with SPV_KHR_float_controls.
  struct FloatControls {
    bool keeps_specials = true;  ///< Signed zeros, infinities and NaN.
    bool keeps_subnormals = false;
  };
  FloatControls float32_controls;
  FloatControls float64_controls;
  bool rounds_to_nearest = false;  ///< Whether that can be asked for, in both widths.

  std::uint32_t group_size = 256;  ///< The most invocations along the first axis of a workgroup.
  std::uint32_t groups = 65535;    ///< The most workgroups along each of the first two axes of a dispatch.
  std::uint32_t shared_bytes = 16384;
  std::uint32_t push_constant_bytes = 128;
  std::uint32_t bindings =
      32;  ///< Storage buffers in one shader. Vulkan promises 4, and no device has so few.
  std::uint32_t buffer_bytes = 1U << 27;
  std::uint32_t subgroup_size = 32;
  /// How many trips all the loops of one subgroup may take together, before the driver or a watchdog cuts in.
  std::int64_t trips = std::int64_t{1} << 24;
};

}  // namespace plait::shaders
