// The nodes for statements that do not steer control.
#pragma once

#include "onnx/environment.h"
#include "onnx/model/control.h"

namespace plait::onnx {

/// Requires: it is an array statement, a statement on a column, a `NewIdentity` or a `CallOut`.
void emit_statement(Environment& env, const ir::Statement& statement);

/// Emits as a few operators a loop that stands for one of NumPy's routines, such as `bincount`, and tells
/// whether it was one. The program's own loops stay loops.
bool emit_library_loop(Environment& env, const ir::Statement& loop);

/// The arrays and columns of the present path whose tensors a loop may change.
Values changed_by(const Environment& env, const ir::Statement& statement);

// Parts of the above.
void emit_column_statement(Environment& env, const ir::Statement& statement);
void emit_library_call(Environment& env, const ir::CallOut& call);
/// Notes that a loop's sequence is also a scan output, if each trip appends one item to it.
void collect_appended(Environment& env, Repetition& loop, Tensor initial, Tensor carried, Tensor next,
                      Tensor last);
/// The `count` items of a sequence along a new first axis. Requires: there are some.
Tensor stack_items(Environment& env, Tensor sequence, Tensor count);
/// Marks the copies that a write leaves out of date.
void spoil_copies(Environment& env, const ir::Assign& write);

}  // namespace plait::onnx
