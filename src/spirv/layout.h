// The logical layout of a module: its instructions in sections, each of which can grow.
#pragma once

#include <array>
#include <list>
#include <optional>
#include <vector>

#include "spirv/binary.h"

namespace plait::spirv {

/// In the order of the specification's "Logical Layout of a Module".
enum class Section : std::uint8_t {
  Capabilities,
  Extensions,
  Imports,
  MemoryModel,
  EntryPoints,
  ExecutionModes,
  Sources,
  Names,
  Processes,
  Annotations,
  Globals,  ///< Types, constants and variables.
  Functions,
};

/// The section of an opcode that belongs before the globals.
std::optional<Section> fixed_section(Op opcode);

/// Each edit takes constant time, amortised, and leaves the positions of other instructions valid.
class Layout {
 public:
  struct Entry {
    Instruction instruction;
    Section section;
    std::vector<bool> struck;  ///< Which operands are left out. Empty if none is.
  };
  using Position = std::list<Entry>::iterator;

  /// Keeps the instructions in their order, right or wrong. No annotation lies past the annotations' section.
  explicit Layout(Binary binary);

  [[nodiscard]] Binary binary() const;
  [[nodiscard]] Id bound() const { return header_.bound; }
  [[nodiscard]] std::vector<Position> positions();

  Id new_id();
  Position append(Section section, Instruction instruction);
  void erase(Position position) { entries(position->section).erase(position); }
  /// Leaves one operand out of an instruction. The others keep their indices.
  static void strike(Position position, std::size_t operand);

 private:
  std::list<Entry>& entries(Section section) { return sections_[static_cast<std::size_t>(section)]; }

  Header header_;
  std::array<std::list<Entry>, static_cast<std::size_t>(Section::Functions) + 1> sections_;
};

}  // namespace plait::spirv
