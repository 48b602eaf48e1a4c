// Building `If` and `Loop` nodes, whose outputs are found only once their graphs have been built.
#pragma once

#include <functional>
#include <map>
#include <utility>

#include "onnx/model/builder.h"

namespace plait::onnx {

class Choice {
 public:
  Choice(Builder& b, Tensor condition, const std::function<void()>& then,
         const std::function<void()>& otherwise);

  /// A tensor that is the one or the other, by the branch that ran. Null means that any value will do.
  Tensor merge(Tensor first, Tensor second);
  /// Adds the node. Nothing may use what has been merged before this.
  void finish() { b_.place(node_); }

 private:
  Builder& b_;
  Node& node_;
  std::map<std::pair<Tensor, Tensor>, Tensor> merged_;
};

class Repetition {
 public:
  /// `body` is given this object and the counter. Without `trips`, only the condition ends the loop.
  Repetition(Builder& b, Tensor trips, const std::function<void(Repetition&, Tensor counter)>& body);

  /// Within the body: a tensor that is `initial` on the first trip.
  Tensor carry(Tensor initial);
  /// Says what it is on the next trip, and gives what it is after the loop.
  Tensor advance(Tensor carried, Tensor next);
  /// What a tensor of the body was on the last trip, or `initial` if there was none.
  Tensor keep_last(Tensor inside, Tensor initial);
  /// What a tensor of the body was on each trip, along a new first axis. After no trips its other extents are
  /// not known.
  Tensor collect(Tensor inside);
  /// Adds the node. Requires: all that is carried has been advanced.
  void finish(Tensor goes_on);

 private:
  Builder& b_;
  Node& node_;
  std::map<Tensor, std::pair<Tensor, Tensor>> advanced_;  ///< The next value and the last.
  std::vector<std::pair<Tensor, Tensor>> collected_;
};

/// The result of one function or the other.
Tensor either(Builder& b, Tensor condition, const std::function<Tensor()>& then,
              const std::function<Tensor()>& otherwise);

/// Runs `state = step(state)`, `trips` times or for as long as the first of the state, a bool, is true.
Tensors repeat(Builder& b, Tensor trips, const Tensors& initial,
               const std::function<Tensors(const Tensors&)>& step);

}  // namespace plait::onnx
