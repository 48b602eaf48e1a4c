// Types, constants and instructions of one SPIR-V module.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include <functional>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "ir/dtype.h"
#include "shaders/target.h"
#include "spirv/module.h"
#include "spirv/spelling.h"

namespace plait::shaders {

using spirv::Id;
using spirv::Word;
using Words = std::vector<Word>;

template <class Enumeration>
constexpr Word word(Enumeration enumerant) {
  return static_cast<Word>(enumerant);
}

/// Declares each thing once, with the capability that it needs. Integer types have no sign, since operations
/// do.
class Assembler {
 public:
  explicit Assembler(const Target& target);

  spirv::Module& module() { return module_; }
  void require(spv::Capability capability, std::string_view extension = {});
  void decorate(Id id, spirv::Kind kind, const std::vector<spirv::Operand>& operands = {});

  /// Of a real dtype, in registers. Throws `Declined` if the target lacks it.
  Id type(ir::DType dtype);
  /// The same type if one has been declared with these operands, and is decorated as `decorations` say.
  Id type(spv::Op opcode, const Words& operands, const std::vector<spirv::Decoration>& decorations = {});
  Id pointer(spv::StorageClass storage, Id pointee);

  Id constant(ir::DType dtype, std::uint64_t bits);
  Id uint32(Word number) { return constant(ir::DType::UInt32, number); }
  /// Outside any function. Gives it a new id if it has none.
  Id global(spv::StorageClass storage, Id pointee, Id id = 0);

  /// Writes a function, whose `body` takes its parameters and gives its result, or zero. May be nested.
  Id function(Id result, const std::vector<Id>& parameters, const std::function<Id(const Words&)>& body);
  /// A variable of the present function.
  Id local(Id pointee);

  /// An instruction that has a result.
  Id op(spv::Op opcode, Id type, const Words& operands);
  Id extended(GLSLstd450 instruction, Id type, const Words& operands);
  void effect(spv::Op opcode, Words operands);
  void label(Id id) { effect(spv::Op::OpLabel, {id}); }
  void branch(Id condition, const std::function<void()>& then, const std::function<void()>& otherwise = {});

  /// Ends the module. `inputs` are the built-in variables that it uses.
  Words finish(Id entry, const Words& inputs, int group_size);

 private:
  struct Code {
    std::vector<spirv::Instruction> variables;
    std::vector<spirv::Instruction> rest;
  };

  const Target& target_;
  spirv::Module module_;
  std::set<spv::Capability> capabilities_;
  std::set<std::string_view> extensions_;
  std::map<std::pair<spv::Op, Words>, std::vector<Id>> types_;
  std::map<std::pair<Id, std::uint64_t>, Id> constants_;
  Id standard_instructions_ = 0;
  Code* code_ = nullptr;
};

}  // namespace plait::shaders
