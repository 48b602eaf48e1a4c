#pragma once

#include <memory>
#include <span>
#include <vector>

#include "bindings/compile_turn.h"
#include "bindings/container_costs.h"
#include "bindings/owner.h"
#include "bindings/version.h"

namespace plait::bindings {

/// The compiled versions of one code object.
class Jitted {
 public:
  Jitted(nb::object owner, Options options) : owner_(std::move(owner)), options_(options) {}

  /// With neither of these, the interpreter must run the code as it was written.
  struct Outcome {
    nb::object result;
    nb::object plan;  ///< See `Owner::split`.
  };
  /// Takes an argument for each parameter.
  Outcome call(PyObject* function, std::span<PyObject* const> arguments);

  /// What has been compiled, and what the last call did. For tests.
  [[nodiscard]] nb::dict statistics() const;
  /// Shows the garbage collector what this holds.
  int traverse(visitproc visit, void* arg) const;

 private:
  Version* find(PyObject* function, std::span<PyObject* const> arguments, Inputs& inputs) const;
  /// Null if there are too many.
  Version* add_version(PyObject* function, std::span<PyObject* const> arguments, Inputs& inputs);
  /// For a version without an executable.
  Outcome decline(Version& version, const Inputs& inputs, std::size_t glance);
  Outcome take_shortcut(std::size_t glance, nb::object plan);
  [[nodiscard]] bool has_compiled() const;
  [[nodiscard]] nb::object failure_about(PyObject* function, const std::string& reason) const;
  /// Tells the owner, unless the call was passed an int that compiled code cannot hold.
  void report(nb::handle failure, const Inputs& inputs);

  /// How a run has ended, if not by an interrupt.
  struct Ending {
    std::int64_t status;
    const runtime::Slot* results;
    const graph::LibraryCall* latest;
    const vulkan::Record& device_work;
  };

  // These two give nothing if the interpreter must run the call.
  nb::object run(const Version& version, const Inputs& inputs, runtime::Call& call);
  nb::object conclude(const Version& version, const Inputs& inputs, runtime::Call& call,
                      const Ending& ending);
  /// Deals with a call that has not come to an exit. `latest` is the last library call that it made.
  nb::object recover(const Version& version, const Inputs& inputs, runtime::Call& call,
                     const graph::LibraryCall* latest);

  Owner owner_;
  Options options_;
  std::vector<std::shared_ptr<Version>> versions_;
  std::weak_ptr<CompileTurn> turn_;
  /// The interpreter is right for any call, so one that looks like the last that it ran needs no guards.
  struct {
    std::size_t glance = 0;
    int calls_left = 0;
    nb::object plan;
  } shortcut_;
  ContainerCosts containers_;

  std::int64_t last_allocations_ = 0;
  std::int64_t last_shared_launches_ = 0;
  std::int64_t last_saved_bytes_ = 0;
  vulkan::Record last_device_work_;
  std::int64_t overflows_ = 0;  ///< How many calls a big int has sent to the interpreter.
};

}  // namespace plait::bindings
