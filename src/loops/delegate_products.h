#pragma once

#include "ir/statement.h"

namespace plait::loops {

/// Has the BLAS compute the large products of a matrix and a vector, or a thin matrix, that a nest holds.
/// Fusing such a product saves a call and a short temporary, which is soon less than the BLAS gains.
///
/// Requires: the loops form, before references are counted. No nest is moved or merged afterwards.
/// Ensures:  the nest runs as it was unless, at run time, the matrix is large and can be read in place.
/// Declines: a nest with serial loops; and a product whose matrix is computed or gathered, and so in no
/// memory.
void delegate_products(ir::Function& function);

}  // namespace plait::loops
