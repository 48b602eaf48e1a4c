#include "onnx/model/builder.h"

#include <algorithm>
#include <cstring>

#include "support/restore.h"

namespace plait::onnx {
namespace {

/// Protocol buffers are parsed to a depth of 100, and each graph within a graph takes three.
constexpr int kMaxNesting = 30;

template <class T>
std::string bytes_of(const T& number, std::size_t size = sizeof(T)) {
  return {reinterpret_cast<const char*>(&number), size};
}

/// Whether a node gives a few numbers at no cost, and cannot fail.
bool is_trifling(const Node& node, Type type) {
  if (node.op == "Shape") return true;
  const bool builds_shape = node.op == "Concat" || node.op == "Squeeze" || node.op == "Unsqueeze";
  return !type.is_sequence && !node.inputs.empty() && std::ranges::all_of(node.inputs, [&](Tensor input) {
    return input != nullptr && input->is_small &&
           (builds_shape ? type.rank <= 1 : input->type.rank == 0 && type.rank == 0);
  });
}

}  // namespace

Tensor Builder::add(std::string_view op, Type type, Tensors inputs, Attributes attributes, std::string note) {
  Key key{std::string(op), {}, attributes, type};
  for (const Tensor input : inputs) std::get<1>(key).push_back(input != nullptr ? input->number : -1);
  for (auto [known, end] = computed_.equal_range(key); known != end; ++known) {
    if (sees(known->second)) return known->second;
  }

  Node& node = prepare(op, std::move(inputs), std::move(attributes));
  node.note = std::move(note);
  const auto is_literal = [](Tensor input) { return input != nullptr && input->literal; };
  if (!node.inputs.empty() && std::ranges::all_of(node.inputs, is_literal)) {
    if (auto folded = fold_(node))
      return computed_.emplace(std::move(key), constant(std::move(*folded)))->second;
  }

  const bool is_small = is_trifling(node, type);
  Definition& result = model_.define(type, home_for(node, type, is_small));
  result.producer = &node;
  result.is_small = is_small || (type.rank == 0 && !type.is_sequence);
  node.outputs = {&result};
  result.home->nodes.push_back(&node);
  return computed_.emplace(std::move(key), &result)->second;
}

/// Floats leave loops but not branches, whose work would otherwise be done for nothing.
Graph& Builder::home_for(const Node& node, Type type, bool is_small) {
  Graph* home = graph_;
  const auto may_leave = [&] {
    return home->parent != nullptr && (home->is_loop || !is_float(type.dtype)) &&
           std::ranges::find(node.inputs, home, &Definition::home) == node.inputs.end();
  };
  while (is_small && may_leave()) home = home->parent;
  return *home;
}

Tensor Builder::unsupported(Type type, std::string reason) {
  Node& node = prepare(kUnsupported, {});
  node.note = std::move(reason);
  place(node);
  return output(node, type);
}

Tensor Builder::constant(Literal literal) {
  Tensor& known = constants_[literal];
  if (known == nullptr) {
    Definition& made = model_.define({literal.dtype, static_cast<int>(literal.shape.size())}, model_.main());
    made.is_small = literal.shape.empty() || (literal.shape.size() == 1 && literal.dtype == DType::Int64);
    made.literal = std::move(literal);
    known = &made;
  }
  return known;
}

Tensor Builder::number(ir::Value value) {
  const DType dtype = value.dtype();
  if (dtype == DType::Float32) return constant({dtype, {}, bytes_of(static_cast<float>(*value.real()))});
  if (dtype == DType::Float64) return constant({dtype, {}, bytes_of(*value.real())});
  return constant({dtype, {}, bytes_of(*value.integer(), size_of(dtype))});
}

Tensor Builder::boolean(bool truth) { return constant({DType::Bool, {}, bytes_of(truth)}); }

Tensor Builder::integer(std::int64_t number) { return constant({DType::Int64, {}, bytes_of(number)}); }

Tensor Builder::integers(const Integers& numbers) {
  Literal literal{DType::Int64, {std::ssize(numbers)}};
  for (const std::int64_t number : numbers) literal.bytes += bytes_of(number);
  return constant(std::move(literal));
}

Tensor Builder::filler(Type type) {
  if (type.is_sequence) return add("SequenceEmpty", type, {}, {{"dtype", type.dtype}});
  return constant(
      {type.dtype, Integers(type.rank), std::string(type.rank == 0 ? size_of(type.dtype) : 0, '\0')});
}

Tensor Builder::given(Type type, int position, bool is_input, std::optional<Literal> literal) {
  Definition& made = model_.define(type, model_.main());
  made.given = position;
  made.is_small = type.rank == 0;
  made.literal = std::move(literal);
  if (is_input) model_.main().inputs.push_back(&made);
  return &made;
}

Graph& Builder::nest(bool is_loop, const std::function<void()>& build) {
  int depth = 0;
  for (const Graph* outer = graph_; outer != nullptr; outer = outer->parent) ++depth;
  if (depth > kMaxNesting) {
    throw Unsupported{"branches, loops and early exits are nested more deeply than an ONNX file allows",
                      location};
  }
  const Restore outer(graph_, &model_.graphs.emplace_back(Graph{graph_, is_loop}));
  const Restore line(location);
  build();
  return *graph_;
}

Tensor Builder::parameter(Graph& graph, Type type) {
  Definition& made = model_.define(type, graph);
  made.is_small = type.rank == 0 && !type.is_sequence;
  return graph.inputs.emplace_back(&made);
}

bool Builder::sees(Tensor tensor) const {
  const Graph* graph = graph_;
  while (graph != nullptr && graph != tensor->home) graph = graph->parent;
  return graph != nullptr;
}

bool Builder::is_in_loop() const {
  const Graph* graph = graph_;
  while (graph != nullptr && !graph->is_loop) graph = graph->parent;
  return graph != nullptr;
}

Node& Builder::prepare(std::string_view op, Tensors inputs, Attributes attributes) {
  return model_.nodes.emplace_back(Node{.op = std::string(op),
                                        .inputs = std::move(inputs),
                                        .attributes = std::move(attributes),
                                        .location = location});
}

Tensor Builder::output(Node& node, Type type) {
  Definition& made = model_.define(type, *graph_);
  made.producer = &node;
  made.is_small = type.rank == 0 && !type.is_sequence;
  return node.outputs.emplace_back(&made);
}

std::optional<std::int64_t> integer_in(Tensor tensor) {
  if (!tensor->literal || tensor->type.rank != 0) return std::nullopt;
  if (tensor->type.dtype == DType::Bool) return tensor->literal->bytes.front();
  const auto numbers = integers_in(tensor);
  return numbers ? std::optional(numbers->front()) : std::nullopt;
}

std::optional<Integers> integers_in(Tensor tensor) {
  if (!tensor->literal || tensor->type.dtype != DType::Int64) return std::nullopt;
  const std::string& bytes = tensor->literal->bytes;
  Integers numbers(bytes.size() / sizeof(std::int64_t));
  if (!numbers.empty()) std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return numbers;
}

const Node* made_by(Tensor tensor, std::string_view op) {
  return tensor->producer != nullptr && tensor->producer->op == op ? tensor->producer : nullptr;
}

}  // namespace plait::onnx
