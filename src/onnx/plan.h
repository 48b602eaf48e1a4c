// A function on its way to ONNX: its graph, and what the passes have settled about it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/program.h"
#include "onnx/model/model.h"

namespace plait::onnx {

using ir::Value;
using ir::Values;

inline bool is_same_line(ir::Location a, ir::Location b) { return a.code == b.code && a.line == b.line; }

/// A number or an array that exists before the call.
struct Given {
  Value variable;
  Values extents;  ///< Constants, or variables that nothing else defines.
  std::string name;
  bool is_input;                   ///< As against captured, which makes it an initialiser.
  bool is_dense = true;            ///< Whether the example is in C order, without gaps.
  std::optional<Literal> literal;  ///< Of one that is captured and small.
};

/// An attribute or an entry of an argument that the function assigns.
struct AssignedField {
  std::string name;
  Value table;
  std::int64_t position;
};

struct Output {
  std::string name;
  Values extents;        ///< Of those that are known, only the constants matter.
  std::string argument;  ///< The input or the field whose final value it is. Empty for a result.
  int written = -1;      ///< For the final value of an array that is written, its position among the givens.
  std::optional<ir::Type> item;  ///< Of a sequence.
};

/// A table with one number or one array a row. The values of `PutRow` and the results of `GetRow` are that,
/// and then an array's extents.
struct Column {
  ir::Type item;
  bool is_sequence = false;   ///< Otherwise it has one row.
  bool only_appends = false;  ///< Whether each row is put just after the last.
};

/// A library call of the exporter's own. It takes an array and its extents, and gives the stable order of
/// each row along the last axis, with NaNs last.
inline constexpr std::string_view kOrderRows = "order_rows";

struct Plan {
  graph::Program program;
  ir::Location definition;
  std::vector<Given> givens;
  std::vector<AssignedField> fields;
  std::map<int, std::vector<std::string>>
      tuple_fields;  ///< Of named tuples, by the handles of their classes.
  /// What a call's arguments lack for it to have an ONNX form, by the number of its routine.
  std::map<int, std::string> declined_calls;

  /// What each return gives, in order. The final values of the arguments come last, and are not passed.
  std::vector<Output> outputs;
  ir::ValueMap<Column> columns;
  /// Scopes whose arrays NumPy makes as views or as copies, by a layout that is not known.
  std::set<ir::Label> undecided;

  ir::Function& function() { return program.function; }
  [[nodiscard]] const ir::Function& function() const { return program.function; }
  [[nodiscard]] const graph::Exit& exit(const ir::Leave& leave) const {
    return program.exits[static_cast<std::size_t>(leave.exit)];
  }
  [[nodiscard]] bool returns(const ir::Statement& statement) const {
    const auto* leave = statement.as<ir::Leave>();
    return leave != nullptr && exit(*leave).reason == graph::Exit::Reason::Return;
  }
};

}  // namespace plait::onnx
