#include "shaders/emit/emit.h"

#include <algorithm>
#include <bit>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "loops/survey.h"
#include "shaders/emit/control.h"
#include "shaders/mathematics/routines.h"

namespace plait::shaders {
namespace {

using namespace ir;
using Code = spv::Op;
using spv::StorageClass;

/// What a buffer holds for each part of a number.
DType stored_as(DType dtype) { return is_inexact(dtype) ? real_of(dtype) : *find_dtype('u', size_of(dtype)); }

int parts_in(DType dtype) { return is_complex(dtype) ? 2 : 1; }

}  // namespace

/// The emission of one shader.
class Emitter::Module {
 public:
  Module(Emitter& emitter, const Invocation& invocation, Arguments& arguments)
      : emitter_(emitter),
        invocation_(invocation),
        arguments_(arguments),
        as_(emitter.target_),
        interface_(as_, emitter.target_, arguments, shader_),
        values_(as_, entry_context()) {
    shader_.group_size = invocation.group_size;
    shader_.groups_slot = arguments.slot_of(invocation.groups);
  }

  Shader emit() {
    survey();
    const bool is_counted = shader_.may_give_up;
    shader_.trips_slot = arguments_.slot_of(is_counted || !invocation_.trips
                                                ? invocation_.groups.pool().real(is_counted ? fuel() : 1)
                                                : invocation_.trips);
    const Id entry = as_.function(as_.type(Code::OpTypeVoid, {}), {}, [&](const Words& /*none*/) {
      emit_entry();
      return Id{0};
    });
    shader_.module = as_.finish(entry, interface_.finish(), invocation_.group_size);
    return std::move(shader_);
  }

 private:
  struct OwnArray {
    Id variable;
    StorageClass storage;
    Word last;
  };

  void survey() {
    const Invocation& in = invocation_;
    for (const Value variable : {in.group, in.local, in.subgroup, in.subgroups, in.lane})
      varies_[variable] = true;
    for (const Invocation::Array& array : in.arrays) varies_[array.variable] = true;
    for (const Statement& statement : in.body) {
      for (const Value variable : loops::defined_within(statement)) varies_[variable] = true;
    }
    std::vector<Interface::Access> accesses;
    bool has_loop = false;
    for_each_statement(in.body, [&](const Statement& statement) {
      const auto note = [&](Value array, DType dtype, bool writes) {
        if (!varies(array)) accesses.push_back({array, stored_as(dtype), writes});
      };
      if (const auto* load = statement.as<Load>()) note(load->array, load->result.dtype(), false);
      if (const auto* store = statement.as<Store>()) note(store->array, store->value.dtype(), true);
      if (const auto* call = statement.as<CallOut>(); call != nullptr && call->routine == kRaiseTo) {
        note(call->arguments.front(), DType::UInt32, false);
        note(call->arguments.front(), DType::UInt32, true);
      }
      has_loop |= statement.as<Loop>() != nullptr;
      shader_.may_give_up |= statement.as<Leave>() != nullptr;
      uses_subgroups_ |= loops::mentions(statement, {in.subgroup, in.subgroups, in.lane});
    });
    shader_.may_give_up |= (has_loop && !in.trips) || loops_called_by(in.body) > 0;
    interface_.bind(accesses, emitter_.aliases_);
  }

  bool varies(Value value) {
    if (const auto known = varies_.find(value); known != varies_.end()) return known->second;
    const bool any = std::ranges::any_of(value->operands, [&](Value operand) { return varies(operand); });
    return varies_[value] = any;
  }

  int loops_called_by(const Block& block) {
    return emitter_.count_called_loops(block, [&](Value value) { return varies(value); });
  }

  /// Lanes that take their trips at different times add up.
  [[nodiscard]] std::int64_t fuel() const { return emitter_.target_.trips / emitter_.target_.subgroup_size; }

  bool is_hosts(Value value) {
    return !value.is(Op::Constant) && !value.is(Op::Undefined) && !value.is(Op::Complex) && !varies(value);
  }

  void emit_entry() {
    const Id uint = as_.type(DType::UInt32);
    const Id truth = as_.type(DType::Bool);
    const auto set_fuel = [&](std::int64_t trips) { as_.effect(Code::OpStore, {fuel_, as_.uint32(trips)}); };
    if (shader_.may_give_up) {
      fuel_ = as_.global(StorageClass::Private, uint);
      set_fuel(fuel());
    }
    declare_arrays();

    const Id first = interface_.first_group();
    const Id group = as_.op(Code::OpIAdd, uint, {first, interface_.built_in(spv::BuiltIn::WorkgroupId, 0)});
    values_.define_narrow(invocation_.group, group);
    values_.define_narrow(invocation_.local, interface_.built_in(spv::BuiltIn::LocalInvocationIndex));
    if (uses_subgroups_) {
      as_.require(spv::Capability::GroupNonUniform);
      values_.define_narrow(invocation_.subgroup, interface_.built_in(spv::BuiltIn::SubgroupId));
      values_.define_narrow(invocation_.subgroups, interface_.built_in(spv::BuiltIn::NumSubgroups));
      values_.define_narrow(invocation_.lane, interface_.built_in(spv::BuiltIn::SubgroupLocalInvocationId));
    }
    ControlEmitter control(as_, values_,
                           {[this](const Statement& statement) { emit(statement); }, fuel_,
                            std::bind_front(&Module::loops_called_by, this)});
    control.emit(invocation_.body, {}, [&] { set_fuel(0); });
    if (!shader_.may_give_up) return;
    as_.branch(as_.op(Code::OpIEqual, truth, {as_.op(Code::OpLoad, uint, {fuel_}), as_.uint32(0)}),
               [&] { as_.effect(Code::OpStore, {interface_.failure_flag(), as_.uint32(1)}); });
  }

  void declare_arrays() {
    std::int64_t shared_bytes = 0;
    for (const auto& [variable, elements, is_shared] : invocation_.arrays) {
      const DType dtype = variable.dtype();
      const Word length = elements * parts_in(dtype);
      const Id type = as_.type(Code::OpTypeArray, {as_.type(real_of(dtype)), as_.uint32(length)});
      arrays_[variable] =
          is_shared ? OwnArray{as_.global(StorageClass::Workgroup, type), StorageClass::Workgroup, length - 1}
                    : OwnArray{as_.local(type), StorageClass::Function, length - 1};
      if (is_shared) shared_bytes += elements * std::max(size_of(dtype), 4);
    }
    if (shared_bytes > emitter_.target_.shared_bytes)
      throw Declined{"it needs too much of a workgroup's memory"};
  }

  /// A bool of the host's that implies it.
  Value is_multiple(Value offset, int size) {
    if (size == 1) return offset.pool().boolean(true);
    if (offset.is(Op::Add)) return is_multiple(offset[0], size) & is_multiple(offset[1], size);
    if (offset.is(Op::Multiply)) {
      const Value by_second = is_multiple(offset[1], size);
      return by_second.equals(1) ? by_second : by_second | is_multiple(offset[0], size);
    }
    if (offset.is(Op::Select)) return is_multiple(offset[1], size) & is_multiple(offset[2], size);
    return varies(offset) ? offset.pool().boolean(false) : eq(offset & (size - 1), 0);
  }

  /// A pointer to one part of a number.
  Id place(Value array, Value offset, DType dtype, int part) {
    const int size = size_of(real_of(dtype));
    const Id bytes = values_.narrow(offset + part * size);
    const auto own = arrays_.find(array);
    if (own == arrays_.end()) {
      const Value is_aligned = is_multiple(offset, size);
      if (!contains(arguments_.alignments, is_aligned)) arguments_.alignments.push_back(is_aligned);
      return interface_.element(array, stored_as(dtype), bytes);
    }
    if (real_of(dtype) != real_of(array.dtype()))
      throw Declined{"it views a temporary array as another dtype"};
    const Id shift = as_.uint32(std::countr_zero(static_cast<Word>(size)));
    const Id uint = as_.type(DType::UInt32);
    Id index = as_.op(Code::OpShiftRightLogical, uint, {bytes, shift});
    // An invocation that is out of fuel goes on with any values, and only buffers are checked by the device.
    if (fuel_ != 0) index = as_.extended(GLSLstd450UMin, uint, {index, as_.uint32(own->second.last)});
    return as_.op(Code::OpAccessChain, as_.pointer(own->second.storage, as_.type(real_of(dtype))),
                  {own->second.variable, index});
  }

  void emit(const Statement& statement) {
    if (const auto* load = statement.as<Load>()) return emit(*load);
    if (const auto* store = statement.as<Store>()) return emit(*store);
    expect(statement.as<CallOut>() != nullptr, "a statement cannot be in a shader");
    emit(*statement.as<CallOut>());
  }

  void emit(const Load& load) {
    const DType dtype = load.result.dtype();
    const bool is_byte = dtype == DType::Bool && !arrays_.contains(load.array);
    const Id type = as_.type(is_byte ? DType::UInt8 : real_of(dtype));
    Parts parts;
    for (int part = 0; part < parts_in(dtype); ++part) {
      parts.push_back(as_.op(Code::OpLoad, type, {place(load.array, load.offset, dtype, part)}));
    }
    if (is_byte)
      parts = {as_.op(Code::OpINotEqual, as_.type(dtype), {parts[0], as_.constant(DType::UInt8, 0)})};
    values_.define(load.result, std::move(parts));
  }

  void emit(const Store& store) {
    const DType dtype = store.value.dtype();
    const bool is_byte = dtype == DType::Bool && !arrays_.contains(store.array);
    const Parts parts = values_.parts(is_byte ? cast(store.value, DType::UInt8) : store.value);
    for (int part = 0; part < parts_in(dtype); ++part) {
      as_.effect(Code::OpStore, {place(store.array, store.offset, dtype, part), parts[part]});
    }
  }

  void emit(const CallOut& call) {
    const auto scope = [&](spv::Scope which) { return as_.uint32(word(which)); };
    const Id uint = as_.type(DType::UInt32);
    if (call.routine == kBarrier) {
      const Word semantics =
          word(spv::MemorySemanticsMask::AcquireRelease) | word(spv::MemorySemanticsMask::WorkgroupMemory);
      const Id workgroup = scope(spv::Scope::Workgroup);
      as_.effect(Code::OpControlBarrier, {workgroup, workgroup, as_.uint32(semantics)});
    } else if (call.routine == kRaiseTo) {
      const Id target = place(call.arguments[0], call.arguments[1], DType::UInt32, 0);
      as_.op(Code::OpAtomicUMax, uint,
             {target, scope(spv::Scope::Device), as_.uint32(0), values_.narrow(call.arguments[2])});
    } else {
      as_.require(spv::Capability::GroupNonUniformShuffleRelative);
      const Words operands{scope(spv::Scope::Subgroup), values_.scalar(call.arguments[0]),
                           values_.narrow(call.arguments[1])};
      values_.define(call.results.front(), {as_.op(Code::OpGroupNonUniformShuffleDown, uint, operands)});
    }
  }

  /// A complex result comes back as a vector of two.
  Id result_type(DType dtype) {
    const Id part = as_.type(real_of(dtype));
    return is_complex(dtype) ? as_.type(Code::OpTypeVector, {part, 2}) : part;
  }

  ValueEmitter::Context routine_context() {
    return {.is_imported = [](Value /*value*/) { return false; },
            .call = std::bind_front(&Module::call, this),
            .hidden_zero = [this] { return interface_.built_in(spv::BuiltIn::WorkgroupId, 2); }};
  }

  ValueEmitter::Context entry_context() {
    ValueEmitter::Context context = routine_context();
    context.import = std::bind_front(&Interface::constant, &interface_);
    context.is_imported = std::bind_front(&Module::is_hosts, this);
    context.fast_math = emitter_.fast_math_;
    return context;
  }

  Parts call(MathFunction function, DType dtype, const Parts& arguments) {
    Words operands{routine(function, dtype, arguments.size())};
    operands.insert(operands.end(), arguments.begin(), arguments.end());
    const Id result = as_.op(Code::OpFunctionCall, result_type(dtype), operands);
    if (!is_complex(dtype)) return {result};
    const Id part = as_.type(real_of(dtype));
    return {as_.op(Code::OpCompositeExtract, part, {result, 0}),
            as_.op(Code::OpCompositeExtract, part, {result, 1})};
  }

  Id routine(MathFunction function, DType dtype, std::size_t arguments) {
    if (const auto known = functions_.find({function, dtype}); known != functions_.end())
      return known->second;
    const Function& source = emitter_.routine(function, dtype);
    const auto body = [&](const Words& parameters) {
      ValueEmitter values(as_, routine_context());
      auto next = parameters.begin();
      for (const Value parameter : source.parameters) {
        values.define(parameter, Parts(next, next + parts_in(dtype)));
        next += parts_in(dtype);
      }
      const Parts result = ControlEmitter(as_, values, {{}, fuel_, [](const Block& /*body*/) { return 0; }})
                               .emit(source.body, {source.pool->variable({dtype})});
      return is_complex(dtype) ? as_.op(Code::OpCompositeConstruct, result_type(dtype), result)
                               : result.front();
    };
    const Id id = as_.function(result_type(dtype), Words(arguments, as_.type(real_of(dtype))), body);
    return functions_[{function, dtype}] = id;
  }

  Emitter& emitter_;
  const Invocation& invocation_;
  Arguments& arguments_;
  Shader shader_;
  Assembler as_;
  Interface interface_;
  ValueEmitter values_;
  ValueMap<bool> varies_;
  ValueMap<OwnArray> arrays_;
  std::map<std::pair<MathFunction, DType>, Id> functions_;
  bool uses_subgroups_ = false;
  Id fuel_ = 0;
};

Shader Emitter::emit(const Invocation& invocation, Arguments& arguments) {
  return Module(*this, invocation, arguments).emit();
}

const Function& Emitter::routine(MathFunction function, DType dtype) {
  const auto [entry, is_new] = routines_.try_emplace({function, dtype});
  if (is_new) entry->second = write_routine(function, dtype);
  if (!entry->second) throw Declined{cat("shaders have no ", info(function).name, " of ", name_of(dtype))};
  return *entry->second;
}

int Emitter::count_called_loops(const Block& block, const std::function<bool(Value)>& is_computed) {
  int count = 0;
  for_each_statement(block, [&](const Statement& statement) {
    walk(uses_of(statement), [&](Value value) {
      if (!is_computed(value)) return false;
      if (!value.is(Op::Call)) return true;
      const Block& body = routine(static_cast<MathFunction>(value->payload), value.dtype()).body;
      for_each_statement(body, [&](const Statement& inner) { count += inner.as<Loop>() != nullptr ? 1 : 0; });
      return true;
    });
  });
  return count;
}

}  // namespace plait::shaders
