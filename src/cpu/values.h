// Expressions as LLVM instructions.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/IRBuilder.h>

#include <string>

#include "ir/value.h"

namespace plait::cpu {

/// A real number is one LLVM value and a complex one two. An array is its data, its owner and its strides.
using Parts = llvm::SmallVector<llvm::Value*, 2>;
enum ArrayPart : std::uint8_t { kData, kOwner, kFirstStride };

/// Emits each expression where it is first needed, and reuses it for as long as that place dominates.
class ValueEmitter {
 public:
  /// With `vector_math`, even a single number goes through the vector routines, so that an element's value
  /// does not depend on where in an array it lies.
  ValueEmitter(llvm::IRBuilder<>& builder, bool vector_math) : b_(builder), vector_math_(vector_math) {}

  Parts parts(ir::Value value);
  /// With scalars repeated to fill `lanes`.
  Parts parts(ir::Value value, int lanes);
  llvm::Value* scalar(ir::Value value) { return parts(value).front(); }
  void define(ir::Value value, Parts parts);

  /// What is emitted after `mark` is forgotten by `forget_since`.
  [[nodiscard]] std::size_t mark() const { return trail_.size(); }
  void forget_since(std::size_t mark);

  llvm::SmallVector<llvm::Type*, 2> part_types(ir::Type type);
  llvm::Type* lanes_of(llvm::Type* element, int lanes);
  /// Calls an outside routine by name. A pure one may be moved and merged.
  llvm::Value* call(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments,
                    bool pure = false);
  /// Lanes `first`, `first + step`... of a vector.
  llvm::Value* slice(llvm::Value* vector, int first, int step, int lanes);

 private:
  Parts emit(ir::Value value);
  llvm::Value* float_op(ir::Value value, llvm::Value* a, llvm::Value* b);
  llvm::Value* integer_op(ir::Value value, llvm::Value* a, llvm::Value* b);
  llvm::Value* divide(ir::Value value, llvm::Value* a, llvm::Value* b);
  llvm::Value* convert(llvm::Value* a, ir::DType from, ir::Type to);
  Parts pack(ir::Type type, const std::function<Parts(int lane)>& lane);
  // In math_calls.cpp.
  Parts call_math(ir::Value value);
  Parts call_by_lanes(ir::Value value);
  llvm::Value* call_on_vectors(ir::Value value);
  Parts confirm_extremes(ir::Value value, Parts result);

  llvm::IRBuilder<>& b_;
  bool vector_math_;
  ir::ValueMap<Parts> emitted_;
  ir::Values trail_;
};

}  // namespace plait::cpu
