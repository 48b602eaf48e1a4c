// Makes the writes of a function undoable, so that it can be abandoned half-way.
#pragma once

#include <functional>

#include "ir/statement.h"

namespace plait::loops {

// Routines of the runtime, which a `CallOut` names in place of one of the host's. They do nothing for an
// array that is new, or has been saved whole.

/// Takes a view and its extents, and saves its elements. Gives whether any of its owner's are still unsaved.
inline constexpr int kSaveView = -1;
/// Takes an array, and saves all the elements of its owner. Gives false.
inline constexpr int kSaveOwner = -2;

/// Whether a statement may end the call in a way after which the caller wants the writes undone.
using MayRestart = std::function<bool(const ir::Statement&)>;

/// Has writes to the caller's arrays first save what they overwrite.
///
/// Requires: the loops form, before references are counted. No nest is moved or merged afterwards.
/// Ensures:  when a statement that may restart is run, every element of the caller's that has been written
/// was
///           saved before that.
/// Declines: a write that no such statement can follow. A check that always passes is none; nor is one that
/// passes unless an int parameter is huge, except in the calls where one is.
void save_overwritten(ir::Function& function, const MayRestart& may_restart);

}  // namespace plait::loops
