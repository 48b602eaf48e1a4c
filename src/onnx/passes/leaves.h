// The numbers, arrays and lists within a result, each of which becomes an output.
#pragma once

#include <string>
#include <vector>

#include "ir/writer.h"
#include "onnx/plan.h"

namespace plait::onnx {

struct Leaf {
  std::string name;
  graph::Objects cases;  ///< Several for a union.
  Value tag;
  bool is_list = false;  ///< Then the first case is the list, and the second is like its items.
};

/// Those of a result, and then those of the fields that the function assigns. Writes what reads them from
/// tables, which belongs just before the return. Throws `Unsupported`.
std::vector<Leaf> leaves_of(Plan& plan, ir::Writer& writer, const graph::Object& result);

/// The type of an output that is each of these on some path. Throws `Unsupported` if one would lose by it.
ir::Type common_type(const graph::Objects& cases, ir::Location location);

/// The case that is present as a number or, if the type has axes, as an array of exactly its extents.
Value as_type(ir::Writer& writer, const Leaf& leaf, ir::Type type);

}  // namespace plait::onnx
