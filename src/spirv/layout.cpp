#include "spirv/layout.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "support/error.h"

namespace plait::spirv {

std::optional<Section> fixed_section(Op opcode) {
  if (opcode == kOpMemberDecorateIdEXT) return Section::Annotations;
  switch (opcode) {
    case Op::OpCapability: return Section::Capabilities;
    case Op::OpExtension: return Section::Extensions;
    case Op::OpExtInstImport: return Section::Imports;
    case Op::OpMemoryModel:
    case Op::OpSamplerImageAddressingModeNV: return Section::MemoryModel;
    case Op::OpEntryPoint: return Section::EntryPoints;
    case Op::OpExecutionMode:
    case Op::OpExecutionModeId: return Section::ExecutionModes;
    case Op::OpString:
    case Op::OpSource:
    case Op::OpSourceContinued:
    case Op::OpSourceExtension: return Section::Sources;
    case Op::OpName:
    case Op::OpMemberName: return Section::Names;
    case Op::OpModuleProcessed: return Section::Processes;
    case Op::OpDecorate:
    case Op::OpDecorateId:
    case Op::OpDecorateString:
    case Op::OpMemberDecorate:
    case Op::OpMemberDecorateString:
    case Op::OpDecorationGroup:
    case Op::OpGroupDecorate:
    case Op::OpGroupMemberDecorate: return Section::Annotations;
    default: return std::nullopt;
  }
}

Layout::Layout(Binary binary) : header_(binary.header) {
  std::vector<Instruction>& all = binary.instructions;
  const auto first_function = std::ranges::find(all, Op::OpFunction, &Instruction::opcode);
  // Backwards, so that an unknown opcode joins what follows it: it is far likelier a type than an annotation.
  Section section = Section::Functions;
  for (auto next = all.end(); next != all.begin();) {
    --next;
    const Section otherwise = next < first_function ? Section::Globals : Section::Functions;
    section = std::min(section, fixed_section(next->opcode).value_or(otherwise));
    entries(section).push_front({std::move(*next), section});
  }
}

Binary Layout::binary() const {
  Binary binary{.header = header_};
  for (const std::list<Entry>& section : sections_) {
    for (const Entry& entry : section) {
      std::vector<Word>& kept = binary.instructions.emplace_back(entry.instruction).operands;
      if (entry.struck.empty()) continue;
      kept.clear();
      for (std::size_t k = 0; k < entry.struck.size(); ++k) {
        if (!entry.struck[k]) kept.push_back(entry.instruction.operands[k]);
      }
    }
  }
  return binary;
}

std::vector<Layout::Position> Layout::positions() {
  std::vector<Position> all;
  for (std::list<Entry>& section : sections_) {
    for (auto position = section.begin(); position != section.end(); ++position) all.push_back(position);
  }
  return all;
}

Id Layout::new_id() {
  expect(header_.bound != 0 && header_.bound != std::numeric_limits<Id>::max(), "no id is left");
  return header_.bound++;
}

Layout::Position Layout::append(Section section, Instruction instruction) {
  expect(instruction.operands.size() <= kMaxOperands, "an instruction is too long");
  return entries(section).insert(entries(section).end(), {std::move(instruction), section});
}

void Layout::strike(Position position, std::size_t operand) {
  position->struck.resize(position->instruction.operands.size());
  position->struck[operand] = true;
}

}  // namespace plait::spirv
