// What the host's code asks of a device, in terms that a runtime can follow without the IR.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/statement.h"

namespace plait::shaders {

// The routines of a session with a device, which a `CallOut` names in place of one of the host's. An array is
// passed with rank 0, and stands for all of its owner's memory.

/// Takes an array, its size in bytes, whether it is zeroed and whether it is scratch. What it holds need not
/// be sent.
inline constexpr int kNoteNew = 1 << 24;
/// Takes an array, and whether the host may write it too. Brings it back if the device has changed it.
inline constexpr int kClaim = kNoteNew + 1;
/// From here on, a routine is a job. It takes an `Obstacle`, then the slots that the job names, and gives
/// whether it has run. One that has not has changed nothing.
inline constexpr int kFirstJob = kClaim + 1;

/// Why a job has not run.
enum class Obstacle : std::uint8_t {
  None,
  // The host's code finds these...
  TooManyPoints,
  TooManyTrips,
  Sequential,
  Misaligned,
  Unproved,
  // ...and the session these.
  TooLarge,
  GaveUp,
  DataIsOnHost,
};

/// One compute shader, and where its dispatch finds what it needs.
struct Shader {
  struct Binding {
    int slot;         ///< Of the array.
    ir::DType dtype;  ///< The widest in which it is accessed.
    bool reads;
    bool writes;
  };
  enum class Source : std::uint8_t {
    Number,      ///< That in the slot.
    Start,       ///< How many bytes into its buffer the array in the slot starts.
    FirstGroup,  ///< How many workgroups earlier dispatches have run.
  };
  struct Constant {
    Source source;
    int slot;
    ir::DType dtype;  ///< Of 4 or 8 bytes: the low ones of the slot.
    int offset;
    bool is_pushed;  ///< Otherwise it is in a storage buffer, after all other bindings.
  };

  std::vector<std::uint32_t> module;
  std::vector<Binding> bindings;
  /// Whether it has one more binding, for a word that it sets if it could not finish.
  bool may_give_up = false;
  std::vector<Constant> constants;
  int pushed_bytes = 0;
  int spilled_bytes = 0;
  int group_size = 0;
  int groups_slot = 0;  ///< Of how many workgroups it needs.
  int trips_slot = 0;   ///< Of a float64 bound on the trips of one invocation.
};

/// Shaders that do the work of one statement, in order.
struct Job {
  const char* shape;
  std::vector<Shader> steps;
  ir::Location location;
  /// Whether it is so little work that it should run wherever its data are.
  bool follows_data = false;
};

}  // namespace plait::shaders
