// Expressions as SPIR-V instructions.
#pragma once

#include <functional>

#include "ir/value.h"
#include "shaders/emit/assembler.h"

namespace plait::shaders {

/// One id, or two for a complex number.
using Parts = std::vector<Id>;

/// Emits an expression where it is first needed.
///
/// GPUs do 64-bit integer arithmetic in several steps, and a buffer is addressed in 32 bits. So an int64 is
/// computed in its low 32 bits wherever no more are needed, or its range shows that there are no more.
class ValueEmitter {
 public:
  struct Context {
    /// Loads a value that is computed elsewhere, as a dtype of 4 or 8 bytes.
    std::function<Id(ir::Value, ir::DType)> import;
    std::function<bool(ir::Value)> is_imported;
    std::function<Parts(ir::MathFunction, ir::DType, const Parts& arguments)> call;
    /// A uint32 zero that a driver cannot know to be one.
    std::function<Id()> hidden_zero;
    bool fast_math = false;
  };

  ValueEmitter(Assembler& assembler, Context context) : as_(assembler), context_(std::move(context)) {}

  void define(ir::Value value, Parts parts);
  /// For an int64 that is within the range of an int32.
  void define_narrow(ir::Value value, Id low_bits);

  Parts parts(ir::Value value);
  Id scalar(ir::Value value) { return parts(value).front(); }
  /// The low 32 bits of an int64.
  Id narrow(ir::Value value);

  /// What is emitted within `body` is forgotten after it, since it may not have run.
  void scoped(const std::function<void()>& body);

 private:
  [[nodiscard]] bool has_narrow_form(ir::Value value) const;
  Id emit_narrow(ir::Value value);
  Parts emit(ir::Value value);
  Id emit_import(ir::Value value);
  Id float_op(ir::Value value);
  Id bool_op(ir::Value value);
  Id integer_op(ir::Op op, ir::DType dtype, bool has_sign, Id a, Id b);
  Id convert(ir::Value operand, ir::DType to);
  Id resize(Id integer, ir::DType from, ir::DType to);

  Assembler& as_;
  Context context_;
  ir::ValueMap<Parts> wide_;
  ir::ValueMap<Id> narrow_;
  ir::ValueSet born_narrow_;
  ir::Values wide_trail_;
  ir::Values narrow_trail_;
};

}  // namespace plait::shaders
