// What a shader takes from the host: buffers, constants, and its place in the dispatch.
#pragma once

#include <map>

#include "ir/aliases.h"
#include "shaders/emit/assembler.h"
#include "shaders/job.h"

namespace plait::shaders {

/// What the host passes to a job, after the obstacle.
class Arguments {
 public:
  /// Adds the value if it is new. An array must be a variable.
  int slot_of(ir::Value value);
  [[nodiscard]] const ir::Values& values() const { return values_; }

  /// Bools of the host's, which together show that every access is to a whole element of its buffer.
  ir::Values alignments;

 private:
  ir::Values values_;
  ir::ValueMap<int> slots_;
  int next_slot_ = 1;
};

/// Fills in the bindings and constants of a `Shader`, and declares them in its module.
class Interface {
 public:
  Interface(Assembler& assembler, const Target& target, Arguments& arguments, Shader& shader)
      : as_(assembler), target_(target), arguments_(arguments), shader_(shader) {}

  struct Access {
    ir::Value array;
    ir::DType element;  ///< As it is stored: neither bool nor complex.
    bool writes;
  };
  /// Requires: it is called once, with every access, before `element`.
  void bind(const std::vector<Access>& accesses, const ir::Aliases& aliases);
  /// A pointer to an element, given its offset in bytes.
  Id element(ir::Value array, ir::DType element, Id offset);
  /// A pointer to the word by which the shader gives up.
  Id failure_flag();

  /// Loads a number of the host's, or its low 32 bits.
  Id constant(ir::Value value, ir::DType dtype) {
    return load_constant(Shader::Source::Number, arguments_.slot_of(value), dtype);
  }
  Id first_group() { return load_constant(Shader::Source::FirstGroup, 0, ir::DType::UInt32); }
  /// Loads a uint32, or one of a vector of three.
  Id built_in(spv::BuiltIn which, std::optional<Word> axis = std::nullopt);

  /// Gives the built-in variables that were used.
  Words finish();

 private:
  struct Block {
    Id variable = 0;
    Words members;
    std::vector<spirv::Decoration> decorations;
  };

  Id declare_buffer(ir::DType element, bool reads, bool writes);
  void place(Id variable, std::size_t binding);
  Id load_constant(Shader::Source source, int slot, ir::DType dtype);

  Assembler& as_;
  const Target& target_;
  Arguments& arguments_;
  Shader& shader_;
  std::map<std::pair<int, ir::DType>, Id> buffers_;
  std::map<spv::BuiltIn, Id> built_ins_;
  Words member_numbers_;  ///< Of each constant, within its block.
  Block pushed_;
  Block spilled_;
};

}  // namespace plait::shaders
