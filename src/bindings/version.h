// One compilation of a function, and the conditions under which it may be used.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "bindings/codes.h"
#include "bindings/inputs.h"
#include "driver/compilation.h"
#include "graph/program.h"
#include "ir/remark.h"
#include "vulkan/session.h"

namespace plait::bindings {

/// The arguments of an `UnsupportedError`. Without a line, it is about the whole function.
nb::object failure_at(nb::handle code, std::optional<int> line, const std::string& reason);

/// What is being compiled: a function that was jitted, one that a break calls, or a region.
enum class Role : std::uint8_t { Entry, Callee, Region };

/// The number of a Vulkan device, or a negative one for the best there is. None for the processor alone.
using DeviceChoice = std::optional<int>;

struct Options {
  Role role = Role::Entry;
  bool is_strict = false;
  bool fast_math = false;
  DeviceChoice device;
  bool uses_cache = false;
  bool restarts_on_raise = false;
  bool keeps_powers_real = false;  ///< See `graph::Host`.
  std::optional<int> line;         ///< Of a region.
};

struct Version : std::enable_shared_from_this<Version> {
  /// Takes the graph in place of our back ends. If it throws a refusal, that becomes the `failure`.
  using Exporter = std::function<void(Version&, graph::Program)>;

  /// Compiles `function` for the arguments, leaving it, them and all else that it reads in `inputs`. A
  /// function that cannot be compiled gives a version too, so that it is not tried again; as does a part
  /// that is not worth a call, which has neither an executable nor a failure. A null argument is unbound.
  Version(nb::handle function, std::span<PyObject* const> arguments, Inputs& inputs, const Options& options,
          const Exporter& exporter = {});

  /// Whether this version serves the function and the arguments in `inputs`. If so, adds the rest of what it
  /// reads.
  bool accepts(Inputs& inputs);

  /// The arguments of an `UnsupportedError`, for the innermost of these lines that is the program's own.
  [[nodiscard]] nb::object failure_along(std::span<const ir::Location> traceback,
                                         const std::string& reason) const;

  Handles handles;
  PythonCodes codes;
  std::vector<std::int64_t> signature;  ///< Of the arguments, and then of the lookups.
  std::size_t argument_tokens = 0;
  std::deque<Lookup> lookups;
  std::vector<std::size_t> lookup_tokens;  ///< The length of the signature after each lookup.
  bool small_extents;
  driver::Restarts restarts;
  /// Whether it may write to an array of the caller's.
  bool writes_inputs = false;
  Overlap overlap = Overlap::None;  ///< Matters only if it writes to inputs.

  std::unique_ptr<cpu::Executable> executable;
  driver::SharedCache cache;              ///< That the executable comes from.
  std::unique_ptr<vulkan::Program> jobs;  ///< Null unless the executable gives work to a device.
  std::vector<ir::Remark> declined_jobs;
  std::vector<graph::Exit> exits;
  std::vector<graph::LibraryCall> library_calls;
  graph::Layout layout;
  ir::Remarks remarks;
  /// Without an executable: the arguments of an `UnsupportedError`, or the text of a fault of our own.
  nb::object failure;
  std::optional<syntax::NodeId> culprit;  ///< Of the failure.
  nb::object plan;                        ///< Once asked for, what `Owner::split` has answered.
  std::vector<ir::Location> lines;        ///< Those that were compiled.

 private:
  void compile(graph::Program program, const Inputs& inputs, const Options& options);
};

}  // namespace plait::bindings
