#pragma once

#include <nanobind/nanobind.h>

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <variant>

#include "syntax/codes.h"

namespace plait::bindings {

/// Python's code objects, kept alive, with definitions from `plait._source` or else from their bytecode.
/// Needs the GIL.
class PythonCodes : public syntax::Codes {
 public:
  /// The number of the code of `function`, which must be a plain Python function.
  int add(nanobind::handle function);

  const syntax::Definition& definition(int code) override;
  int nested(int code, syntax::NodeId node) override;

  [[nodiscard]] nanobind::handle code(int code) const { return entries_.at(code).code; }
  /// Those of the first function that had this code, or of the function that it is nested in.
  [[nodiscard]] nanobind::handle globals(int code) const { return entries_.at(code).globals; }
  [[nodiscard]] int size() const { return static_cast<int>(entries_.size()); }

  /// Shows the garbage collector what this holds.
  int traverse(visitproc visit, void* arg) const;

 private:
  struct Entry {
    nanobind::object code;
    nanobind::object globals;
    std::variant<std::monostate, syntax::Definition, syntax::NoDefinition> definition;
    nanobind::object nested;  ///< Once asked for, a dict from (line, column) to code object.
    /// In its place, if the definition is from bytecode.
    std::optional<std::map<syntax::NodeId, nanobind::handle>> recovered;
  };

  static syntax::Function read_syntax(Entry& entry);
  int number(nanobind::handle code, nanobind::handle globals);

  std::deque<Entry> entries_;
  std::unordered_map<PyObject*, int> numbers_;
};

}  // namespace plait::bindings
