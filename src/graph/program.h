#pragma once

#include <cstdint>
#include <map>

#include <string>
#include <vector>

#include "graph/host.h"
#include "graph/object.h"

namespace plait::graph {

/// What one `ir::ExitId` means.
struct Exit {
  enum class Reason : std::uint8_t {
    Return,
    Raise,
    Refusal,  ///< A case of a union that is not compiled has come about. The form is the reason, a string.
    IntegerOverflow,  ///< A Python int outgrew 64 bits, so the interpreter must run the call afresh.
  };
  Reason reason;
  Form form;                            ///< Of the result, or the exception.
  std::vector<ir::Location> traceback;  ///< Outermost call first.
};

/// What the rows of a program's tables mean.
struct Layout {
  std::vector<Form> forms;  ///< Form 1 comes first.
  /// The names of the rows after the head, by the handle of a record's class. Dicts share those of -1.
  std::map<int, std::vector<std::string>> names;
  bool changes_inputs = false;  ///< Whether any row of an input's table may be put.
};

struct Program {
  ir::Function function;
  std::vector<Exit> exits;
  std::vector<LibraryCall> library_calls;  ///< What each `ir::CallOut` calls.
  Layout layout;
};

}  // namespace plait::graph
