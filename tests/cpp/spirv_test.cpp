// Building a module, which Python cannot do. tests/test_spirv*.py hold the rest.
#include <gtest/gtest.h>

#include "spirv/module.h"
#include "spirv/spelling.h"

namespace plait::spirv {
namespace {

std::vector<Op> opcodes(const Module& module) {
  std::vector<Op> all;
  for (const Instruction& instruction : module.instructions()) all.push_back(instruction.opcode);
  return all;
}

TEST(SpirvModule, PutsEachInstructionInItsSection) {
  Module module;
  const Id function = module.new_id();
  const Id nothing = module.new_id();
  const Id signature = module.new_id();
  module.emit({Op::OpFunction, {nothing, function, 0, signature}});
  module.declare({Op::OpTypeVoid, {nothing}});
  module.emit({Op::OpLabel, {module.new_id()}});
  module.decorations().add(function, make_decoration(Kind::LinkageAttributes, {"f", "Export"}));
  module.declare({Op::OpMemoryModel, {0, 1}});
  module.declare({Op::OpTypeFunction, {signature, nothing}});
  module.emit({Op::OpReturn});
  module.declare({Op::OpCapability, {static_cast<Word>(spv::Capability::Linkage)}});
  module.emit({Op::OpFunctionEnd});

  const std::vector expected{Op::OpCapability, Op::OpMemoryModel,  Op::OpDecorate,
                             Op::OpTypeVoid,   Op::OpTypeFunction, Op::OpFunction,
                             Op::OpLabel,      Op::OpReturn,       Op::OpFunctionEnd};
  EXPECT_EQ(opcodes(module), expected);
  EXPECT_EQ(module.bound(), 5U);
  EXPECT_EQ(Module::from_bytes(module.to_bytes()).instructions(), module.instructions());
}

TEST(SpirvModule, GrowsAfterItIsReadAndMoved) {
  Module first;
  first.declare({Op::OpTypeVoid, {first.new_id()}});
  first.emit({Op::OpFunction});
  Module read = Module::from_bytes(first.to_bytes());
  Module module = std::move(read);

  const Id block = module.new_id();
  module.declare({Op::OpTypeStruct, {block}});
  EXPECT_TRUE(module.decorations().add(block, make_decoration(Kind::Offset, {0U}, /*member=*/0)));

  EXPECT_EQ(block, 2U);
  EXPECT_TRUE(module.decorations().has(block, Kind::Offset, 0));
  const std::vector expected{Op::OpMemberDecorate, Op::OpTypeVoid, Op::OpTypeStruct, Op::OpFunction};
  EXPECT_EQ(opcodes(module), expected);
}

TEST(SpirvModule, TakesAnnotationsOnlyThroughItsManager) {
  Module module;
  const Instruction annotation{Op::OpDecorate, {module.new_id(), 0}};
  EXPECT_THROW(module.declare(annotation), InternalError);
  EXPECT_THROW(module.emit(annotation), InternalError);
}

}  // namespace
}  // namespace plait::spirv
