#pragma once

#include <map>
#include <memory>
#include <span>

#include "bindings/call_analysis.h"
#include "bindings/version.h"
#include "graph/host.h"

namespace plait::bindings {

/// Answers the compiler's questions, and records in a version what the answers depended on. Needs the GIL.
class PythonHost : public graph::Host {
 public:
  PythonHost(Version& version, Inputs& inputs, std::span<PyObject* const> arguments, const Options& options)
      : version_(version), inputs_(inputs), arguments_(arguments), options_(options) {}

  syntax::Codes& codes() override { return version_.codes; }
  int code_of(int function) override;
  std::string name_of_code(int code) override;
  int stand_ins() override { return version_.handles.add(ask("STAND_INS_MODULE")); }
  calls::CallGraph& calls() override;
  void fill(const graph::Source& source, int row, std::function<int(const graph::Form&)> number) override;
  graph::Form read(const graph::Source& source) override;
  std::variant<std::vector<ir::DType>, graph::Failure> resolve(const graph::UfuncCall& call) override;
  std::variant<graph::Form, graph::Failure> predict(const graph::LibraryCall& call,
                                                    std::string_view advice) override;
  ir::DType result_type(std::span<const graph::Operand> operands) override;
  ir::DType parse_dtype(std::string_view text) override;
  bool is_subclass(const graph::Type& derived, const graph::Type& base) override;
  bool has_attribute(std::string_view class_name, std::string_view attribute) override;
  [[nodiscard]] int python_version() const override { return 100 * PY_MAJOR_VERSION + PY_MINOR_VERSION; }
  [[nodiscard]] int numpy_version() const override { return nb::cast<int>(ask("NUMPY_VERSION")); }
  [[nodiscard]] bool keeps_powers_real() const override { return options_.keeps_powers_real; }

 private:
  Lookup& new_lookup(const graph::Source& source);

  Version& version_;
  Inputs& inputs_;
  std::span<PyObject* const> arguments_;
  const Options& options_;
  std::map<std::string, std::vector<ir::DType>> resolved_;  ///< By the encoded call.
  std::unique_ptr<SolvedCalls> calls_;  ///< Solved when first needed: many functions call no other.
};

}  // namespace plait::bindings
