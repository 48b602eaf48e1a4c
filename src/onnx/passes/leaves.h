// The numbers, arrays and lists within a result, each of which becomes an output.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/writer.h"
#include "onnx/plan.h"

namespace plait::onnx {

struct Leaf {
  std::string name;
  graph::Objects cases;  ///< Several for a union.
  Value tag;
  std::optional<ir::Type> item;  ///< Of a list that is a sequence, which is then the only case.
  std::string argument;          ///< The field whose final value it is a part of, if any.
};

/// What the returns of a function have in one place where they have lists. It is a sequence unless all are as
/// long, and it is known where each item is.
struct ReturnedLists {
  std::set<std::optional<ir::Wide>> lengths;
  graph::Objects items;  ///< One for each type that an item may have.

  [[nodiscard]] bool is_sequence() const { return lengths.size() > 1 || !*lengths.begin(); }
};
using ListsByName = std::map<std::string, ReturnedLists>;

/// Those of a return's result, and then those of the fields that the function assigns. Writes what reads them
/// from tables, which belongs just before the return. Throws `Unsupported`.
///
/// Adds to `lists`, and so is right only once it has been called for every return.
std::vector<Leaf> leaves_of(Plan& plan, ir::Writer& writer, const ir::Statement& exit, ListsByName& lists);

/// Whether a case loses nothing by being given that type.
bool suits(const graph::Object& one, ir::Type type);

/// The type of an output that is each of these on some path, if there is one that suits them all.
std::optional<ir::Type> find_common_type(const graph::Objects& cases);
/// The same, but throws `Unsupported`.
ir::Type common_type(const graph::Objects& cases, ir::Location location);

/// The case that is present as a number or, if the type has axes, as an array of exactly its extents. It is
/// unspecified for a case of another rank.
Value as_type(ir::Writer& writer, const Leaf& leaf, ir::Type type);

}  // namespace plait::onnx
