#include "bindings/spirv_export.h"

#include "bindings/boxing.h"
#include "bindings/version.h"
#include "cpu/emit.h"
#include "driver/pipeline.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "shaders/dispatches.h"

namespace plait::bindings {
namespace {

using ir::DType;
using ir::Value;
using runtime::Slot;

/// As a shader reads it, or None unless it is a constant.
nb::object number_in(Value value, DType dtype) {
  if (const auto real = value.real()) return nb::float_(*real);
  if (!value.integer()) return nb::none();
  const Value wrapped = cast(value, dtype);
  return is_signed(dtype) ? nb::int_(wrapped->payload)
                          : nb::int_(static_cast<std::uint64_t>(*wrapped.integer()));
}

/// The values that the parameters of a function have in one call.
class Example {
 public:
  Example(const ir::Function& function, const Inputs& inputs) {
    const Slot* slots = inputs.slots();
    for (const Value parameter : function.parameters) {
      if (parameter->type.is_array()) {
        arrays_[parameter] = Inputs::object_behind(slots[1].owner);
        for (int axis = 0; axis < parameter->type.rank; ++axis) {
          fold.replace(stride(parameter, axis), parameter.pool().integer(slots[2 + axis].integer));
        }
      } else {
        fold.replace(parameter, constant(parameter.pool(), parameter.dtype(), slots));
      }
      slots += cpu::count_slots({parameter});
    }
    for_each_statement(function.body, [&](const ir::Statement& statement) {
      if (const auto* allocate = statement.as<ir::Allocate>()) allocations_[allocate->result] = allocate;
    });
  }

  /// The input that an array is a view of, or None.
  [[nodiscard]] nb::object input_behind(Value array) const {
    const auto found = arrays_.find(root_of(array));
    return found != arrays_.end() && found->second != nullptr ? nb::borrow(found->second) : nb::none();
  }

  /// For an array that the function makes: its size in bytes or None, and whether it starts as zeros.
  [[nodiscard]] nb::object allocation_of(Value array) {
    const auto found = allocations_.find(root_of(array));
    if (found == allocations_.end()) return nb::none();
    const Value bytes = fold(product(array.pool(), found->second->shape) * size_of(found->first.dtype()));
    return nb::make_tuple(number_in(bytes, DType::Int64), found->second->zeroed);
  }

  ir::Rewriter fold;

 private:
  static Value constant(ir::Pool& pool, DType dtype, const Slot* slots) {
    if (is_complex(dtype))
      return complex(constant(pool, real_of(dtype), slots), constant(pool, real_of(dtype), slots + 1));
    if (!is_float(dtype)) return pool.integer(slots->integer, dtype);
    return pool.real(dtype == DType::Float32 ? slots->single : slots->real, dtype);
  }

  ir::ValueMap<PyObject*> arrays_;
  ir::ValueMap<const ir::Allocate*> allocations_;
};

/// See `_Shader` in plait/_core.pyi.
nb::dict describe(const shaders::Shader& shader, const ir::Values& slots, Example& example) {
  nb::list bindings;
  nb::dict numbers;
  for (const auto& [slot, dtype, reads, writes] : shader.bindings) {
    numbers[nb::int_(slot)] = bindings.size();
    bindings.append(nb::make_tuple(dtype_object(slots[slot].dtype()), reads, writes, root_of(slots[slot])->id,
                                   example.input_behind(slots[slot]), example.allocation_of(slots[slot])));
  }
  nb::list constants;
  for (const auto& [source, slot, dtype, offset, is_pushed] : shader.constants) {
    using enum shaders::Shader::Source;
    const nb::object value = source == FirstGroup ? nb::int_(0) : number_in(slots[slot], dtype);
    const char* role = source == Number ? "number" : (source == Start ? "start" : "first_group");
    const nb::object binding = source == Start ? nb::object(numbers[nb::int_(slot)]) : nb::none();
    constants.append(nb::make_tuple(is_pushed, offset, dtype_object(dtype), role, value, binding));
  }
  nb::dict described;
  described["module"] = nb::bytes(shader.module.data(), shader.module.size() * sizeof(std::uint32_t));
  described["bindings"] = bindings;
  described["constants"] = constants;
  described["may_give_up"] = shader.may_give_up;
  described["group_size"] = shader.group_size;
  described["groups"] = number_in(slots[shader.groups_slot], DType::Int64);
  return described;
}

/// Gives the shaders; and None, or the arguments of an `UnsupportedError`, or the text of a fault.
nb::tuple export_spirv(nb::handle function, const nb::tuple& arguments, bool fast_math) {
  if (!PyFunction_Check(function.ptr())) throw nb::type_error("only a Python function can be exported");
  runtime::Heap heap;
  Inputs inputs(true, {}, heap);
  nb::list all;
  const auto emit = [&](Version& version, graph::Program program) {
    program.function.parameters_overlap = inputs.overlap() != Overlap::None;
    program.function.fast_math = fast_math;
    const std::vector<shaders::Job> jobs =
        driver::offload(program.function, {}, program.exits, version.restarts, version.remarks, Log()).jobs;
    Example example(program.function, inputs);
    for (const auto& [number, slots] : shaders::find_dispatches(program.function, example.fold)) {
      for (const shaders::Shader& shader : jobs[number].steps) {
        const nb::dict described = describe(shader, slots, example);
        described["shape"] = jobs[number].shape;
        described["line"] = jobs[number].location.line;
        all.append(described);
      }
    }
  };
  const Version version(function, {PySequence_Fast_ITEMS(arguments.ptr()), arguments.size()}, inputs, {},
                        emit);
  return nb::make_tuple(all, version.failure.is_valid() ? version.failure : nb::none());
}

}  // namespace

void bind_spirv_export(nb::module_& module) { module.def("export_spirv", export_spirv); }

}  // namespace plait::bindings
