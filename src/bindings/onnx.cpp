// From a model to plain Python objects, which `plait._onnx` hands to the `onnx` package.
#include "bindings/onnx.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/onnx_givens.h"
#include "onnx/export.h"
#include "support/overloaded.h"

namespace plait::bindings {
namespace {

using onnx::Tensor;

nb::object array_of(const onnx::Literal& literal) {
  const nb::bytes bytes(literal.bytes.data(), literal.bytes.size());
  return nb::module_::import_("numpy")
      .attr("frombuffer")(bytes, dtype_object(literal.dtype))
      .attr("reshape")(literal.shape);
}

nb::dict attributes_of(const onnx::Node& node) {
  nb::dict attributes;
  for (const auto& [name, value] : node.attributes) {
    attributes[name.c_str()] = std::visit(Overloaded{[](ir::DType dtype) { return dtype_object(dtype); },
                                                     [](const auto& plain) { return nb::cast(plain); }},
                                          value);
  }
  return attributes;
}

std::optional<onnx::Literal> fold_with(nb::handle fold, const onnx::Node& node) {
  nb::list inputs;
  for (const Tensor input : node.inputs) inputs.append(array_of(*input->literal));
  const nb::object result = fold(node.op, inputs, attributes_of(node));
  if (result.is_none()) return std::nullopt;
  auto* array = reinterpret_cast<PyArrayObject*>(result.ptr());
  const nb::bytes bytes(result.attr("tobytes")());
  return onnx::Literal{*dtype_of(PyArray_DESCR(array)),
                       {PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array)},
                       {bytes.c_str(), bytes.size()}};
}

/// The fields of the named tuples in `plait._onnx_model`.
class Describer {
 public:
  Describer(const onnx::Plan& plan, const Version& version, Reached reached)
      : plan_(plan), version_(version), reached_(std::move(reached)) {}

  nb::tuple describe(const onnx::Model& model) {
    const nb::tuple main = graph(model.main());
    nb::list outputs;
    nb::list written;
    for (const onnx::Output& output : plan_.outputs) {
      nb::list shape;
      for (const ir::Value extent : output.extents)
        shape.append(extent.integer() ? nb::object(nb::int_(extent->payload)) : nb::none());
      outputs.append(nb::make_tuple(output.name, shape, output.argument));
      if (output.written >= 0) written.append(plan_.givens[output.written].name);
    }
    return nb::make_tuple(main, tensors_, outputs, written, reached_.containers, reached_.assigned);
  }

 private:
  nb::tuple graph(const onnx::Graph& graph) {
    nb::list nodes;
    for (const onnx::Node* node : graph.nodes) {
      nb::list graphs;
      for (const onnx::Graph* inner : node->graphs) graphs.append(this->graph(*inner));
      const auto [code, line] = node->location;
      nodes.append(nb::make_tuple(
          node->op, numbers(node->inputs), numbers(node->outputs), attributes_of(*node), graphs,
          code >= 0 ? version_.codes.code(code) : nb::handle(Py_None), line, node->note));
    }
    return nb::make_tuple(numbers(graph.inputs), nodes, numbers(graph.outputs));
  }

  nb::list numbers(const onnx::Tensors& tensors) {
    nb::list numbers;
    for (const Tensor tensor : tensors) {
      numbers.append(tensor != nullptr ? tensor->number : -1);
      if (tensor == nullptr || tensors_.contains(tensor->number)) continue;
      const bool is_given = tensor->given >= 0;
      const nb::object value = is_given ? nb::object(reached_.givens[tensor->given])
                                        : (tensor->literal ? array_of(*tensor->literal) : nb::none());
      const auto [dtype, rank, is_sequence] = tensor->type;
      tensors_[nb::int_(tensor->number)] = nb::make_tuple(
          dtype_object(dtype), rank, is_sequence, is_given ? plan_.givens[tensor->given].name : "", value);
    }
    return numbers;
  }

  const onnx::Plan& plan_;
  const Version& version_;
  Reached reached_;
  nb::dict tensors_;
};

/// Gives a model and None, or None and the arguments of an `UnsupportedError`, or None and the text of a
/// fault.
nb::tuple export_onnx(nb::handle function, const nb::tuple& arguments, nb::handle names, bool is_dynamic,
                      nb::handle fold) {
  if (!PyFunction_Check(function.ptr())) throw nb::type_error("only a Python function can be exported");
  const Example example{
      function, {PySequence_Fast_ITEMS(arguments.ptr()), arguments.size()}, names, is_dynamic};
  // An output has one type, and otherwise all that follows from `x ** 0.5` would have two.
  const Options options{.is_strict = true, .keeps_powers_real = true};
  runtime::Heap heap;
  Inputs inputs(!is_dynamic, {}, heap);
  nb::object described = nb::none();
  const Version version(
      function, example.arguments, inputs, options, [&](Version& own, graph::Program program) {
        const int first_line = nb::cast<int>(function.attr("__code__").attr("co_firstlineno"));
        onnx::Plan plan{std::move(program), {own.codes.add(function), first_line}};
        try {
          Reached reached = settle_givens(plan, example, own, inputs);
          onnx::Model model;
          onnx::export_model(
              plan, model, [&](const onnx::Node& node) { return fold_with(fold, node); }, Log());
          described = Describer(plan, own, std::move(reached)).describe(model);
        } catch (const onnx::Unsupported& refusal) {
          const ir::Location line = refusal.location.code >= 0 ? refusal.location : plan.definition;
          own.failure = own.failure_along(std::array{plan.definition, line}, refusal.reason);
        }
      });
  return nb::make_tuple(described, version.failure.is_valid() ? version.failure : nb::none());
}

}  // namespace

void bind_onnx(nb::module_& module) {
  module.attr("ONNX_OPSET") = onnx::kOpset;
  module.def("export_onnx", export_onnx);
}

}  // namespace plait::bindings
