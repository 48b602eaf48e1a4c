#include "shaders/emit/assembler.h"

#include <cstring>

#include "shaders/invocation.h"
#include "support/restore.h"

namespace plait::shaders {
namespace {

using ir::DType;
using spv::Capability;
using spv::Op;

Words with_string(Words words, std::string_view text) {
  spirv::append_string(words, text);
  return words;
}

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Assembler::Assembler(const Target& target) : target_(target) {
  require(Capability::Shader);
  module_.declare(
      {Op::OpMemoryModel, {word(spv::AddressingModel::Logical), word(spv::MemoryModel::GLSL450)}});
}

void Assembler::require(Capability capability, std::string_view extension) {
  if (capabilities_.insert(capability).second) module_.declare({Op::OpCapability, {word(capability)}});
  if (!extension.empty() && extensions_.insert(extension).second) {
    module_.declare({Op::OpExtension, with_string({}, extension)});
  }
}

void Assembler::decorate(Id id, spirv::Kind kind, const std::vector<spirv::Operand>& operands) {
  module_.decorations().add(id, spirv::make_decoration(kind, operands));
}

Id Assembler::type(DType dtype) {
  if (dtype == DType::Bool) return type(Op::OpTypeBool, {});
  const auto bits = static_cast<Word>(bits_of(dtype));
  const auto need = [&](bool is_there, Capability capability) {
    if (!is_there)
      throw Declined{cat("the device has no ", bits, "-bit ", is_float(dtype) ? "floats" : "integers")};
    require(capability);
  };
  if (is_float(dtype)) {
    if (bits == 64) need(target_.float64, Capability::Float64);
    if (!(bits == 64 ? target_.float64_controls : target_.float32_controls).keeps_specials) {
      throw Declined{cat("the device may lose NaN and infinities in ", name_of(dtype))};
    }
    return type(Op::OpTypeFloat, {bits});
  }
  if (bits == 64) need(target_.int64, Capability::Int64);
  if (bits == 16) need(target_.int16, Capability::Int16);
  if (bits == 8) need(target_.int8, Capability::Int8);
  return type(Op::OpTypeInt, {bits, 0});
}

Id Assembler::type(Op opcode, const Words& operands, const std::vector<spirv::Decoration>& decorations) {
  spirv::DecorationManager& manager = module_.decorations();
  std::vector<Id>& alike = types_[{opcode, operands}];
  const bool is_aggregate = opcode == Op::OpTypeStruct || opcode == Op::OpTypeRuntimeArray;
  if (!is_aggregate && !alike.empty()) return alike.front();

  const Id candidate = module_.new_id();
  for (const spirv::Decoration& decoration : decorations) manager.add(candidate, decoration);
  for (const Id known : alike) {
    if (!manager.same(known, candidate)) continue;
    manager.remove(candidate);
    return known;
  }
  module_.declare({opcode, joined({candidate}, operands)});
  return alike.emplace_back(candidate);
}

Id Assembler::pointer(spv::StorageClass storage, Id pointee) {
  return type(Op::OpTypePointer, {word(storage), pointee});
}

Id Assembler::constant(DType dtype, std::uint64_t bits) {
  if (size_of(dtype) < 8) bits &= (std::uint64_t{1} << bits_of(dtype)) - 1;
  const Id of_type = type(dtype);
  Id& id = constants_[{of_type, bits}];
  if (id != 0) return id;
  id = module_.new_id();
  if (dtype == DType::Bool) {
    module_.declare({bits != 0 ? Op::OpConstantTrue : Op::OpConstantFalse, {of_type, id}});
    return id;
  }
  Words operands{of_type, id, static_cast<Word>(bits)};
  if (size_of(dtype) == 8) operands.push_back(static_cast<Word>(bits >> 32));
  module_.declare({Op::OpConstant, std::move(operands)});
  return id;
}

Id Assembler::global(spv::StorageClass storage, Id pointee, Id id) {
  if (id == 0) id = module_.new_id();
  module_.declare({Op::OpVariable, {pointer(storage, pointee), id, word(storage)}});
  return id;
}

Id Assembler::function(Id result, const std::vector<Id>& parameters,
                       const std::function<Id(const Words&)>& body) {
  Code code;
  const Restore outer(code_, &code);
  Words arguments(parameters.size());
  for (Id& argument : arguments) argument = module_.new_id();
  const Id value = body(arguments);
  value != 0 ? effect(Op::OpReturnValue, {value}) : effect(Op::OpReturn, {});

  const Id id = module_.new_id();
  module_.emit({Op::OpFunction, {result, id, 0, type(Op::OpTypeFunction, joined({result}, parameters))}});
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    module_.emit({Op::OpFunctionParameter, {parameters[k], arguments[k]}});
  }
  module_.emit({Op::OpLabel, {module_.new_id()}});
  for (auto* part : {&code.variables, &code.rest}) {
    for (spirv::Instruction& instruction : *part) module_.emit(std::move(instruction));
  }
  module_.emit({Op::OpFunctionEnd, {}});
  return id;
}

Id Assembler::local(Id pointee) {
  const Id id = module_.new_id();
  constexpr auto kStorage = spv::StorageClass::Function;
  code_->variables.push_back({Op::OpVariable, {pointer(kStorage, pointee), id, word(kStorage)}});
  return id;
}

Id Assembler::op(Op opcode, Id type, const Words& operands) {
  const Id id = module_.new_id();
  effect(opcode, joined({type, id}, operands));
  return id;
}

Id Assembler::extended(GLSLstd450 instruction, Id type, const Words& operands) {
  if (standard_instructions_ == 0) {
    standard_instructions_ = module_.new_id();
    module_.declare({Op::OpExtInstImport, with_string({standard_instructions_}, "GLSL.std.450")});
  }
  return op(Op::OpExtInst, type, joined({standard_instructions_, word(instruction)}, operands));
}

void Assembler::effect(Op opcode, Words operands) { code_->rest.push_back({opcode, std::move(operands)}); }

void Assembler::branch(Id condition, const std::function<void()>& then,
                       const std::function<void()>& otherwise) {
  const Id merge = module_.new_id();
  const Id first = module_.new_id();
  const Id second = otherwise ? module_.new_id() : merge;
  effect(Op::OpSelectionMerge, {merge, 0});
  effect(Op::OpBranchConditional, {condition, first, second});
  for (const auto& [start, side] : {std::pair(first, &then), std::pair(second, &otherwise)}) {
    if (!*side) continue;
    label(start);
    (*side)();
    effect(Op::OpBranch, {merge});
  }
  label(merge);
}

Words Assembler::finish(Id entry, const Words& inputs, int group_size) {
  const Words head = with_string({word(spv::ExecutionModel::GLCompute), entry}, "main");
  module_.declare({Op::OpEntryPoint, joined(head, inputs)});
  module_.declare({Op::OpExecutionMode,
                   {entry, word(spv::ExecutionMode::LocalSize), static_cast<Word>(group_size), 1, 1}});
  for (const auto& [bits, controls] :
       {std::pair(32U, target_.float32_controls), std::pair(64U, target_.float64_controls)}) {
    const auto ask = [&](Capability capability, spv::ExecutionMode mode) {
      require(capability, "SPV_KHR_float_controls");
      module_.declare({Op::OpExecutionMode, {entry, word(mode), bits}});
    };
    if (controls.keeps_specials) {
      ask(Capability::SignedZeroInfNanPreserve, spv::ExecutionMode::SignedZeroInfNanPreserve);
    }
    if (target_.rounds_to_nearest) ask(Capability::RoundingModeRTE, spv::ExecutionMode::RoundingModeRTE);
    if (controls.keeps_subnormals) ask(Capability::DenormPreserve, spv::ExecutionMode::DenormPreserve);
  }
  const std::string bytes = module_.to_bytes();
  Words words(bytes.size() / sizeof(Word));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

}  // namespace plait::shaders
