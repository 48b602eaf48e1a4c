// An ONNX model in memory: what the exporter writes, and the host serialises.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/statement.h"

namespace plait::onnx {

using ir::DType;
using Integers = std::vector<std::int64_t>;

inline constexpr int kOpset = 21;

/// Never complex: such an array has one more axis, for its two parts.
struct Type {
  DType dtype = DType::Int64;
  int rank = 0;
  bool is_sequence = false;  ///< Of such tensors.

  auto operator<=>(const Type&) const = default;
};

/// The elements of a tensor, in C order.
struct Literal {
  DType dtype;
  Integers shape;
  std::string bytes;

  auto operator<=>(const Literal&) const = default;
};

struct Graph;
struct Node;

/// What one name in a model stands for.
struct Definition {
  int number;  ///< Rises in order of creation.
  Type type;
  Graph* home;
  const Node* producer = nullptr;
  std::optional<Literal> literal;
  int given = -1;         ///< For an input or a captured array, its position in `Plan::givens`.
  bool is_small = false;  ///< Whether it is one number, or one an axis.
};

/// Null stands for an optional input that is left out.
using Tensor = const Definition*;
using Tensors = std::vector<Tensor>;

using Attribute = std::variant<std::int64_t, Integers, std::string, DType>;
using Attributes = std::map<std::string, Attribute>;

/// No operator: it stands for what cannot be exported, which matters only if an output depends on it.
inline constexpr std::string_view kUnsupported = "Unsupported";

struct Node {
  std::string op;
  Tensors inputs;
  Attributes attributes;
  Tensors outputs;
  std::vector<Graph*> graphs;  ///< The two branches of an `If`, or the body of a `Loop`.
  ir::Location location;
  std::string note;  ///< What it means if this node fails; for `kUnsupported`, the reason.
};

/// A loop's first two inputs are its trips and its condition. Those of its body are a counter and that
/// condition, and the body's first output is the next condition. What is carried follows, and among
/// the outputs, then what is collected from every trip.
inline constexpr std::size_t kFirstCarried = 2;

struct Graph {
  Graph* parent = nullptr;
  bool is_loop = false;
  Tensors inputs;
  std::vector<Node*> nodes;  ///< Each after those that it uses.
  Tensors outputs;
};

/// Owns its parts, which point to one another.
struct Model {
  Model() : graphs(1) {}
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  Graph& main() { return graphs.front(); }
  [[nodiscard]] const Graph& main() const { return graphs.front(); }

  Definition& define(Type type, Graph& home) {
    return definitions.emplace_back(Definition{static_cast<int>(definitions.size()), type, &home});
  }

  std::deque<Graph> graphs;
  std::deque<Node> nodes;
  std::deque<Definition> definitions;
};

/// Thrown for a function that has no ONNX form.
struct Unsupported {
  std::string reason;
  ir::Location location;  ///< Without a line, it is about the whole function.
};

}  // namespace plait::onnx
