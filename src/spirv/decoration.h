// A decoration as a value, and as the instruction that states it.
#pragma once

#include <optional>
#include <vector>

#include "spirv/grammar.h"
#include "spirv/instruction.h"

namespace plait::spirv {

/// What the operands are, which decides the opcode.
enum class Form : std::uint8_t { Literal, Reference, String };

/// What is said of an id, or of a member of a struct, without saying of which id.
struct Decoration {
  Kind kind;
  std::vector<Word> operands;
  std::optional<Word> member;
  Form form = Form::Literal;

  bool operator==(const Decoration&) const = default;

  struct Hash {
    std::size_t operator()(const Decoration& decoration) const;
  };
};

/// A decoration, the id that has it, and the group through which it does.
struct Applied {
  Decoration decoration;
  Id target;
  std::optional<Id> group;

  bool operator==(const Applied&) const = default;
};

/// What one of the six decorating instructions states; nothing for any other instruction.
/// Throws `std::invalid_argument` if it ends before its kind.
std::optional<Applied> read_decoration(const Instruction& instruction);

/// Throws `std::invalid_argument` if the operands do not fit in an instruction.
Instruction write_decoration(Id target, const Decoration& decoration);

}  // namespace plait::spirv
