// The passes that leave a function with only what ONNX can say. All keep the graph form.
#pragma once

#include "onnx/plan.h"

namespace plait::onnx {

/// Folds the branches, loops and results that constants decide, and removes dead code.
///
/// Ensures: an `If` one of whose sides only fails is a `Check`. If one side never comes out, what followed
/// the
///          `If` is in the other.
void simplify_control(Plan& plan);

/// Ensures: there is no `Procedure` and no `Invoke`.
/// Throws `Unsupported` for a recursion.
void inline_procedures(Plan& plan);

/// Writes sorts, partitions, `median`, and linear `percentile` and `quantile` in terms of one call,
/// `kOrderRows`; and SciPy's `softmax`, `log_softmax` and `logsumexp` as formulas.
///
/// Declines: other calls, and those that it adds to the plan's `declined_calls`. They are left for `emit` to
///           refuse.
void expand_library_calls(Plan& plan);

/// Answers what the function asks about strides, of which a tensor has none.
///
/// Ensures:  each `Reshape` is a view. A choice between a view and a copy that cannot be made here is the
/// view,
///           in a scope that is `undecided`.
/// Declines: other uses of a stride that is not known, which are left for `emit` to refuse.
void settle_layouts(Plan& plan);

/// Gives a table of its own to each variable that holds one list after another.
///
/// Declines: lists that may then have two names, or are kept in others.
void hand_over_lists(Plan& plan);

/// Fills in the plan's outputs, and has each return give one number, array or list for each.
///
/// Throws `Unsupported` if returns differ in structure, if one holds what is no tensor, or if the function
/// has an effect that a model cannot have.
void list_results(Plan& plan);

/// Makes one table of all those that are chosen among at run time. Such a reference becomes an array of rank
/// 0 that holds the position of its first row.
///
/// Throws `Unsupported` if their number or their lengths are not bounded.
void merge_tables(Plan& plan);

/// Requires: tables are merged.
/// Ensures:  each table is one of the plan's columns.
void split_tables(Plan& plan);

/// Ensures: the last statement is the only return.
void join_returns(Plan& plan);

/// Removes the checks that the bounds of integers show to pass, such as that a counter does not overflow.
void drop_needless_checks(Plan& plan);

/// Ensures: each `Scan` is a sum of numbers. The others are loops of about log2(n) trips.
void expand_scans(Plan& plan);

}  // namespace plait::onnx
