// Turns a linear list of instructions into the blocks and edges of a flow graph.
#pragma once

#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "syntax/flow_graph.h"

namespace plait::syntax {

/// Where each way of leaving a statement early leads. As an instruction, it applies from there on.
struct Exits {
  BlockIndex on_raise = 0;
  BlockIndex on_return = 0;
  BlockIndex on_break = 0;
  BlockIndex on_continue = 0;
};

// clang-format off
struct Read { std::string_view name; NodeId node; };
struct Bind { std::string_view name; NodeId node; };
struct Release { const Captures* captures; };
struct RunsOtherCode {};
struct MayRaise {};                                  ///< Implied by each of the four above.
struct Hide { std::string_view name; int change; };  ///< Starts (+1) or ends (-1) an inner variable.
struct Label { BlockIndex block; };                  ///< Falls through into `block`.
struct Branch { BlockIndex target; };                ///< Goes to `target`, or on.
struct Jump { BlockIndex target; };
// clang-format on

using Instruction =
    std::variant<Read, Bind, Release, RunsOtherCode, MayRaise, Hide, Label, Branch, Jump, Exits>;

class FlowAssembler {
 public:
  /// Starts the entry block of `graph`, which must be empty.
  explicit FlowAssembler(FlowGraph& graph);

  /// A block that exactly one `Label` must place.
  BlockIndex new_block();

  void add(const Instruction& instruction);

  [[nodiscard]] BlockIndex current() const { return graph_.order.back(); }
  [[nodiscard]] const Exits& exits() const { return exits_; }

  /// Whether an edge leads to `block` yet.
  [[nodiscard]] bool is_target(BlockIndex block) const { return is_target_[block]; }

 private:
  void assemble(Read read);
  void assemble(Bind bind);
  void assemble(Release release);
  void assemble(RunsOtherCode call);
  void assemble(MayRaise raise);
  void assemble(Hide hide);
  void assemble(Label label);
  void assemble(Branch branch);
  void assemble(Jump jump);
  void assemble(Exits exits);

  void emit(Event event);
  void link(BlockIndex target);

  FlowGraph& graph_;
  Exits exits_;
  std::vector<bool> is_target_;
  std::unordered_map<std::string_view, int> hidden_;  ///< How many inner variables hide each name.
};

}  // namespace plait::syntax
