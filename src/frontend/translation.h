// What the frames of one translation share, and how one is begun for each call.
#pragma once

#include <map>
#include <set>

#include "frontend/translate.h"
#include "graph/procedures.h"
#include "syntax/liveness.h"

namespace plait::frontend {

using graph::Builder;
using graph::Call;
using graph::Kind;
using graph::Object;
using graph::Objects;
using graph::refuse;
using syntax::ExprId;
using syntax::StmtId;

/// What is known of a code object, whatever it is called with.
struct Code {
  int number;
  const syntax::Definition& definition;
  syntax::NameSet locals;
  syntax::Liveness liveness;
  /// The variables, of the function or of its comprehensions, that may be read or bound later from elsewhere.
  /// These live in cells.
  syntax::NameSet captured;
  bool is_generator;
  /// The nested functions that are all that their names ever stand for.
  syntax::NameSet fixed_functions;
};

/// Adds a step to the builder's route, for as long as it lives.
class Detour {
 public:
  Detour(Builder& builder, auto step) : route_(builder.route) {
    route_.push_back(static_cast<std::uint32_t>(step));
  }
  Detour(const Detour&) = delete;
  Detour& operator=(const Detour&) = delete;
  ~Detour() { route_.pop_back(); }

 private:
  Builder::Route& route_;
};

class Translation {
 public:
  Translation(Builder& builder, int root, Unit unit);

  [[nodiscard]] Builder& builder() const { return b_; }
  /// Refuses code that has no source, and coroutines.
  const Code& code(int number);
  /// What has been learnt of the loop at the end of the present route.
  Builder::Widening& widening() { return widenings_[{procedures_.present(), b_.route}]; }
  /// Notes the present line. Refuses once inlining and unrolling have made too many statements.
  void count_statement();
  [[nodiscard]] std::vector<ir::Location> lines() const;
  [[nodiscard]] bool is_region(const Code& code) const {
    return unit_ == Unit::Region && code.number == root_;
  }
  /// The culprit of a refusal, should one come while this node of `code` is being translated.
  [[nodiscard]] std::optional<syntax::NodeId> culprit_at(const Code& code, syntax::NodeId node) const {
    return code.number == root_ ? node : culprit;
  }
  void finish() { procedures_.finish(); }

  /// The expression that is being evaluated, which the call analysis takes for the site of any call.
  struct Site {
    int code = 0;
    ExprId expr{};
  } site;
  std::optional<syntax::NodeId> culprit;

 private:
  // Calls (calls.cpp).
  Object call(const Object& callee, const Call& arguments);
  Object exhaust(const Object& generator, const Object& state, const Builder::Step& step);
  /// Does `work` as within a call from the present line.
  Object within_call(const Code& code, const std::function<void(Builder::Join& returns)>& work);
  const Code& code_of(const Object& callee);
  Objects bind_arguments(const Object& callee, const Code& code, const Call& call);
  /// Whether to compile a function once for each signature, and not inline it.
  bool is_shared(const Code& code);
  /// How many syntax nodes inlining a function would bring along.
  int inlined_size(int code);
  Object call_shared(const Object& callee, const Code& code, Objects arguments);
  Object call_inlined(const Object& callee, const Code& code, const Objects& arguments);

  Builder& b_;
  int root_;
  Unit unit_;
  std::set<std::pair<int, int>> lines_;  ///< Each with its code.
  graph::Procedures procedures_;
  std::map<int, Code> codes_;
  std::map<std::pair<int, Builder::Route>, Builder::Widening> widenings_;
  std::map<int, std::set<Builder::Route>> inlined_at_;
  std::map<int, int> inlined_sizes_;
  std::set<int>
      unshareable_;  ///< Those that compile only with what their callers know, such as a constant axis.
  std::set<int> open_procedures_;
  int open_generators_ = 0;
  int statements_ = 0;
};

/// The names that occur in a node or below it.
syntax::NameSet names_within(const syntax::Tree& tree, syntax::NodeId node);

}  // namespace plait::frontend
