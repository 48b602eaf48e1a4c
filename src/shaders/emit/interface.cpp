#include "shaders/emit/interface.h"

#include <algorithm>
#include <bit>

#include "shaders/invocation.h"

namespace plait::shaders {

using ir::DType;
using spirv::Kind;
using spirv::make_decoration;
using spv::Op;
using spv::StorageClass;

int Arguments::slot_of(ir::Value value) {
  const auto [known, is_new] = slots_.try_emplace(value, next_slot_);
  if (is_new) {
    values_.push_back(value);
    next_slot_ += value->type.is_array() ? 2 : 1;
  }
  return known->second;
}

Id Interface::declare_buffer(DType element, bool reads, bool writes) {
  const Id type = as_.type(element);
  if (size_of(element) == 1) as_.require(spv::Capability::StorageBuffer8BitAccess, "SPV_KHR_8bit_storage");
  if (size_of(element) == 2) as_.require(spv::Capability::StorageBuffer16BitAccess);
  const Id elements = as_.type(Op::OpTypeRuntimeArray, {type},
                               {make_decoration(Kind::ArrayStride, {static_cast<Word>(size_of(element))})});
  std::vector decorations{make_decoration(Kind::Block), make_decoration(Kind::Offset, {0U}, 0)};
  if (!writes) decorations.push_back(make_decoration(Kind::NonWritable, {}, 0));
  if (!reads) decorations.push_back(make_decoration(Kind::NonReadable, {}, 0));
  return as_.global(StorageClass::StorageBuffer, as_.type(Op::OpTypeStruct, {elements}, decorations));
}

void Interface::place(Id variable, std::size_t binding) {
  if (binding >= target_.bindings) {
    throw Declined{cat("it needs more than the ", target_.bindings, " buffers that the device can bind")};
  }
  as_.decorate(variable, Kind::DescriptorSet, {0U});
  as_.decorate(variable, Kind::Binding, {static_cast<Word>(binding)});
}

void Interface::bind(const std::vector<Access>& accesses, const ir::Aliases& aliases) {
  for (const Access& first : accesses) {
    const int slot = arguments_.slot_of(first.array);
    if (std::ranges::count(shader_.bindings, slot, &Shader::Binding::slot) != 0) continue;
    Shader::Binding binding{slot, first.element, false, false};
    std::set<DType> elements;
    bool is_alone = true;
    for (const auto& [array, element, writes] : accesses) {
      is_alone &= array == first.array ? element == first.element : !aliases.may_overlap(array, first.array);
      if (array != first.array) continue;
      elements.insert(element);
      (writes ? binding.writes : binding.reads) = true;
      if (size_of(element) > size_of(binding.dtype)) binding.dtype = element;
    }

    // Memory that is read in several dtypes has a variable for each, and one binding.
    Id original = 0;
    for (const DType element : elements) {
      const Id variable = buffers_[{slot, element}] = declare_buffer(element, binding.reads, binding.writes);
      if (original != 0) {
        as_.module().decorations().clone(original, variable);
        continue;
      }
      place(original = variable, shader_.bindings.size());
      as_.decorate(variable, is_alone ? Kind::Restrict : Kind::Aliased);
    }
    shader_.bindings.push_back(binding);
  }
}

Id Interface::element(ir::Value array, DType element, Id offset) {
  const int slot = arguments_.slot_of(array);
  const Id uint = as_.type(DType::UInt32);
  const Id bytes =
      as_.op(Op::OpIAdd, uint, {load_constant(Shader::Source::Start, slot, DType::UInt32), offset});
  const Id shift = as_.uint32(std::countr_zero(static_cast<Word>(size_of(element))));
  return as_.op(
      Op::OpAccessChain, as_.pointer(StorageClass::StorageBuffer, as_.type(element)),
      {buffers_.at({slot, element}), as_.uint32(0), as_.op(Op::OpShiftRightLogical, uint, {bytes, shift})});
}

Id Interface::failure_flag() {
  const Id variable = declare_buffer(DType::UInt32, false, true);
  place(variable, shader_.bindings.size());
  return as_.op(Op::OpAccessChain, as_.pointer(StorageClass::StorageBuffer, as_.type(DType::UInt32)),
                {variable, as_.uint32(0), as_.uint32(0)});
}

Id Interface::load_constant(Shader::Source source, int slot, DType dtype) {
  auto constant = std::ranges::find_if(shader_.constants, [&](const Shader::Constant& known) {
    return known.slot == slot && known.dtype == dtype;
  });
  const int size = size_of(dtype);
  if (constant == shader_.constants.end()) {
    const auto aligned = [&](int bytes) { return (bytes + size - 1) / size * size; };
    const bool is_pushed =
        std::cmp_less_equal(aligned(shader_.pushed_bytes) + size, target_.push_constant_bytes);
    int& bytes = is_pushed ? shader_.pushed_bytes : shader_.spilled_bytes;
    Block& block = is_pushed ? pushed_ : spilled_;
    const int offset = aligned(bytes);
    bytes = offset + size;
    const Word member = member_numbers_.emplace_back(block.members.size());
    if (member == 0) block.variable = as_.module().new_id();
    block.members.push_back(as_.type(dtype));
    block.decorations.push_back(make_decoration(Kind::Offset, {static_cast<Word>(offset)}, member));
    if (!is_pushed) block.decorations.push_back(make_decoration(Kind::NonWritable, {}, member));
    constant = shader_.constants.insert(constant, {source, slot, dtype, offset, is_pushed});
  }
  const Id type = as_.type(dtype);
  const Id pointer =
      as_.pointer(constant->is_pushed ? StorageClass::PushConstant : StorageClass::StorageBuffer, type);
  const Id member = as_.uint32(member_numbers_[constant - shader_.constants.begin()]);
  const Id block = (constant->is_pushed ? pushed_ : spilled_).variable;
  return as_.op(Op::OpLoad, type, {as_.op(Op::OpAccessChain, pointer, {block, member})});
}

Id Interface::built_in(spv::BuiltIn which, std::optional<Word> axis) {
  const Id uint = as_.type(DType::UInt32);
  Id& variable = built_ins_[which];
  if (variable == 0) {
    variable = as_.global(StorageClass::Input, axis ? as_.type(Op::OpTypeVector, {uint, 3}) : uint);
    as_.decorate(variable, Kind::BuiltIn, {word(which)});
  }
  if (!axis) return as_.op(Op::OpLoad, uint, {variable});
  const Id part =
      as_.op(Op::OpAccessChain, as_.pointer(StorageClass::Input, uint), {variable, as_.uint32(*axis)});
  return as_.op(Op::OpLoad, uint, {part});
}

Words Interface::finish() {
  for (const auto& [block, storage] :
       {std::pair(&pushed_, StorageClass::PushConstant), std::pair(&spilled_, StorageClass::StorageBuffer)}) {
    if (block->members.empty()) continue;
    block->decorations.push_back(make_decoration(Kind::Block));
    as_.global(storage, as_.type(Op::OpTypeStruct, block->members, block->decorations), block->variable);
  }
  if (!spilled_.members.empty())
    place(spilled_.variable, shader_.bindings.size() + (shader_.may_give_up ? 1 : 0));
  Words inputs;
  for (const auto& [which, variable] : built_ins_) inputs.push_back(variable);
  return inputs;
}

}  // namespace plait::shaders
