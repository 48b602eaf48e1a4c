#pragma once

#include <map>

#include "bindings/version.h"
#include "graph/host.h"

namespace plait::bindings {

/// Answers the compiler's questions, and records in a version what the answers depended on. Needs the GIL.
class PythonHost : public graph::Host {
 public:
  PythonHost(Version& version, Inputs& inputs) : version_(version), inputs_(inputs) {}

  const graph::Definition& definition(int function) override;
  graph::Form read(const graph::Source& source) override;
  std::variant<std::vector<ir::DType>, graph::Failure> resolve(const graph::UfuncCall& call) override;
  std::variant<graph::Form, graph::Failure> predict(const graph::LibraryCall& call,
                                                    std::string_view advice) override;
  ir::DType result_type(std::span<const graph::Operand> operands) override;
  ir::DType parse_dtype(std::string_view text) override;
  bool is_subclass(std::string_view derived, std::string_view base) override;
  bool has_attribute(std::string_view class_name, std::string_view attribute) override;
  [[nodiscard]] int python_version() const override { return 100 * PY_MAJOR_VERSION + PY_MINOR_VERSION; }
  [[nodiscard]] int numpy_version() const override { return nb::cast<int>(ask("NUMPY_VERSION")); }

 private:
  Version& version_;
  Inputs& inputs_;
  std::map<int, graph::Definition> definitions_;
};

}  // namespace plait::bindings
