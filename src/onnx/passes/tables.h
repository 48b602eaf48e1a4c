#pragma once

#include <set>

#include "ir/statement.h"

namespace plait::onnx {

/// Whether a list only ever gets items at its end, so that its rows are exactly its items.
bool only_appends(const ir::Block& body, ir::Value table);

/// The puts at a constant position that may be the latest when control reaches `reader`. Null stands for the
/// paths on which there has been none.
///
/// Requires: the table is changed under no other name, and that row by nothing else.
std::set<const ir::PutRow*> reaching_puts(const ir::Block& body, ir::Value table, std::int64_t position,
                                          const ir::Statement& reader);

}  // namespace plait::onnx
