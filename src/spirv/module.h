// A SPIR-V module, read from bytes or built up, with the manager of its decorations.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spirv/decoration_manager.h"
#include "spirv/layout.h"
#include "support/error.h"

namespace plait::spirv {

/// Instructions may be added in any order of sections, so a type can be declared when a function first needs
/// it:
///
///     const Id block = module.new_id();
///     module.declare({Op::OpTypeStruct, {block, element}});
///     module.decorations().add(block, make_decoration(Kind::Offset, {0U}, /*member=*/0));
class Module {
 public:
  /// A module with no instructions.
  explicit Module(Header header = {}) : Module(Binary{.header = header}) {}

  /// Ensures: until it is edited, `to_bytes` gives the same bytes back.
  /// Throws:  `std::invalid_argument` if they are no sequence of instructions, or the annotations cannot be
  ///          indexed. Nothing else is validated.
  static Module from_bytes(std::string_view bytes) { return Module(read_binary(bytes)); }

  [[nodiscard]] std::string to_bytes() const { return write_binary(layout_->binary()); }
  [[nodiscard]] std::vector<Instruction> instructions() const { return layout_->binary().instructions; }
  [[nodiscard]] Id bound() const { return layout_->bound(); }

  DecorationManager& decorations() { return decorations_; }
  [[nodiscard]] const DecorationManager& decorations() const { return decorations_; }

  Id new_id() { return layout_->new_id(); }

  /// Appends what stands outside functions to the section of its opcode. Requires: it is no annotation.
  void declare(Instruction instruction) {
    const Section section = fixed_section(instruction.opcode).value_or(Section::Globals);
    expect(section != Section::Annotations, "an annotation bypasses the decoration manager");
    layout_->append(section, std::move(instruction));
  }

  /// Appends to the functions' code, from an `OpFunction` to its `OpFunctionEnd`.
  void emit(Instruction instruction) {
    expect(!fixed_section(instruction.opcode), "an instruction does not belong in a function");
    layout_->append(Section::Functions, std::move(instruction));
  }

 private:
  explicit Module(Binary binary)
      : layout_(std::make_unique<Layout>(std::move(binary))), decorations_(*layout_) {}

  std::unique_ptr<Layout> layout_;  ///< On the heap, so that the manager still finds it when we are moved.
  DecorationManager decorations_;
};

}  // namespace plait::spirv
