#include "onnx/model/prune.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace plait::onnx {
namespace {

std::size_t position_in(const Tensors& tensors, Tensor tensor) {
  return std::ranges::find(tensors, tensor) - tensors.begin();
}

/// Has what a loop never changes be used as it was before the loop.
class Invariants {
 public:
  /// Tells whether it found any.
  bool forward(Graph& graph) {
    const std::size_t known = same_.size();
    for (Node* node : graph.nodes) {
      rename(node->inputs);
      for (Graph* inner : node->graphs) forward(*inner);
      if (node->op == "Loop") find_in_loop(*node);
      if (node->op == "If") find_in_choice(*node);
    }
    rename(graph.outputs);
    return same_.size() > known;
  }

 private:
  void find_in_loop(const Node& loop) {
    const Graph& body = *loop.graphs[0];
    for (std::size_t k = kFirstCarried; k < body.inputs.size(); ++k) {
      if (body.outputs[k - 1] != body.inputs[k] && body.outputs[k - 1] != loop.inputs[k]) continue;
      same_[body.inputs[k]] = same_[loop.outputs[k - kFirstCarried]] = loop.inputs[k];
    }
  }

  void find_in_choice(const Node& choice) {
    for (std::size_t k = 0; k < choice.outputs.size(); ++k) {
      const Tensor first = choice.graphs[0]->outputs[k];
      if (first == choice.graphs[1]->outputs[k]) same_[choice.outputs[k]] = first;
    }
  }

  void rename(Tensors& tensors) const {
    for (Tensor& tensor : tensors) {
      while (same_.contains(tensor)) tensor = same_.at(tensor);
    }
  }

  std::unordered_map<Tensor, Tensor> same_;
};

class Pruner {
 public:
  explicit Pruner(Model& model) : model_(model), pending_(model.main().outputs) {
    for (const Node& node : model.nodes) {
      if (node.op == "Loop") loops_[node.graphs[0]] = &node;
    }
    while (!pending_.empty()) {
      const Tensor tensor = pending_.back();
      pending_.pop_back();
      if (tensor != nullptr && live_.insert(tensor).second) follow(tensor);
    }
  }

  void sweep(Graph& graph) {
    const auto is_live = [&](Tensor tensor) { return live_.contains(tensor); };
    std::erase_if(graph.nodes,
                  [&](const Node* node) { return std::ranges::none_of(node->outputs, is_live); });
    for (Node* node : graph.nodes) {
      if (node->op == kUnsupported) throw Unsupported{node->note, node->location};
      if (!node->graphs.empty()) trim_outputs(*node);
      for (Graph* inner : node->graphs) {
        sweep(*inner);
        give_own_outputs(*inner, node->location);
      }
    }
  }

  void give_own_outputs(Graph& graph, ir::Location location) {
    std::unordered_set<Tensor> taken;
    for (Tensor& output : graph.outputs) {
      if (output->producer != nullptr && output->home == &graph && taken.insert(output).second) continue;
      Definition& copy = model_.define(output->type, graph);
      Node& identity = model_.nodes.emplace_back(
          Node{.op = "Identity", .inputs = {output}, .outputs = {&copy}, .location = location});
      copy.producer = graph.nodes.emplace_back(&identity);
      output = &copy;
    }
  }

 private:
  void follow(Tensor tensor) {
    const Node* node = tensor->producer;
    if (node == nullptr) {
      if (!tensor->home->is_loop) return;
      const std::size_t k = position_in(tensor->home->inputs, tensor);
      if (k >= kFirstCarried) pending_.push_back(loops_.at(tensor->home)->outputs[k - kFirstCarried]);
    } else if (node->op == "Loop") {
      const std::size_t k = position_in(node->outputs, tensor) + kFirstCarried;
      const Tensors& next = node->graphs[0]->outputs;
      pending_.insert(pending_.end(), {node->inputs[0], node->inputs[1], next[0], next[k - 1]});
      if (k < node->inputs.size()) pending_.push_back(node->inputs[k]);
    } else {
      pending_.insert(pending_.end(), node->inputs.begin(), node->inputs.end());
      for (const Graph* branch : node->graphs) {
        pending_.push_back(branch->outputs[position_in(node->outputs, tensor)]);
      }
    }
  }

  void trim_outputs(Node& node) const {
    const auto erase = [](Tensors& tensors, std::size_t k) { tensors.erase(tensors.begin() + k); };
    for (std::size_t k = node.outputs.size(); k-- > 0;) {
      if (live_.contains(node.outputs[k])) continue;
      erase(node.outputs, k);
      if (node.op == "Loop" && k + kFirstCarried < node.inputs.size()) {
        erase(node.inputs, k + kFirstCarried);
        erase(node.graphs[0]->inputs, k + kFirstCarried);
      }
      for (Graph* inner : node.graphs) erase(inner->outputs, inner->is_loop ? k + 1 : k);
    }
  }

  Model& model_;
  Tensors pending_;
  std::unordered_set<Tensor> live_;
  std::unordered_map<const Graph*, const Node*> loops_;  ///< By body.
};

}  // namespace

void prune(Model& model, ir::Location function) {
  for (Invariants invariants; invariants.forward(model.main());) {
  }
  Pruner pruner(model);
  pruner.sweep(model.main());
  pruner.give_own_outputs(model.main(), function);
}

}  // namespace plait::onnx
