#include "bytecode/comprehensions.h"

#include <set>

namespace plait::bytecode {
namespace {

using Exit = Segment::Exit;

class Folder {
 public:
  Folder(Draft& draft, const Collector& collector, const std::function<Segment(int)>& segment_at)
      : draft_(draft), collector_(collector), segment_at_(segment_at) {}

  Expr run(int head) && {
    for (int next = enter(head); next != head_; next = follow(next)) require(visited_.insert(next).second);
    require(element_.has_value());
    return {node(), collector_.position};
  }

 private:
  /// Takes in a segment, and gives the one that comes next on the way to the element.
  int follow(int index) {
    const Segment segment = segment_at_(index);
    for (const StmtId statement : segment.statements) take(draft_[statement]);
    const auto [first, second] = segment.successors;
    if (segment.exit == Exit::Goto) return first;
    require(segment.exit != Exit::Leave && !element_ && !iterable_);
    if (segment.exit == Exit::Iterate) {
      require(goes_round(second));
      return enter(index);
    }
    const bool is_inverted = !goes_round(second);
    require(!is_inverted || goes_round(first));
    clauses_.back().ifs.push_back(is_inverted ? draft_.add(draft_.negate(draft_[segment.operand]))
                                              : segment.operand);
    return is_inverted ? second : first;
  }

  int enter(int head) {
    const Segment segment = segment_at_(head);
    head_ = head;
    iterable_ = segment.operand;
    return segment.successors[0];
  }

  void take(const syntax::Stmt statement) {  // NOLINT(performance-unnecessary-value-param): the draft grows.
    require(!element_);
    if (const auto* assign = statement.as<syntax::Assign>()) {
      require(assign->targets.size() == 1);
      // CPython compiles `for x in [y]` as an assignment.
      const ExprId iterable = iterable_ ? *std::exchange(iterable_, std::nullopt)
                                        : draft_.add({syntax::List{{assign->value}}, statement.position});
      clauses_.push_back({assign->targets.front(), iterable});
      return;
    }
    const auto* expression = statement.as<syntax::ExprStmt>();
    require(expression != nullptr && draft_[expression->value].is<syntax::Yield>() && !iterable_);
    element_ = draft_[expression->value].as<syntax::Yield>()->value;
  }

  /// Whether control goes from there to the next item of the innermost loop, and does nothing on the way.
  [[nodiscard]] bool goes_round(int index) const {
    while (index != head_) {
      const Segment segment = segment_at_(index);
      if (segment.exit != Exit::Goto || !segment.statements.empty()) return false;
      if (segment.successors[0] <= index) return segment.successors[0] == head_;
      index = segment.successors[0];
    }
    return true;
  }

  syntax::ExprNode node() {
    if (collector_.build == Op::BuildList) return syntax::ListComp{*element_, std::move(clauses_)};
    if (collector_.build == Op::BuildSet) return syntax::SetComp{*element_, std::move(clauses_)};
    if (collector_.build == Op::Yield) return syntax::GeneratorExp{*element_, std::move(clauses_)};
    const auto* entry = draft_[*element_].as<syntax::Tuple>();
    require(entry != nullptr && entry->elts.size() == 2);
    return syntax::DictComp{entry->elts[0], entry->elts[1], std::move(clauses_)};
  }

  void require(bool holds) const {
    if (!holds) decline("a comprehension of an unknown shape", collector_.position.line);
  }

  Draft& draft_;
  const Collector& collector_;
  const std::function<Segment(int)>& segment_at_;
  std::vector<syntax::Comprehension> clauses_;
  int head_ = kNowhere;             ///< Of the innermost loop.
  std::optional<ExprId> iterable_;  ///< Of that loop, until its target is known.
  std::optional<ExprId> element_;
  std::set<int> visited_;
};

}  // namespace

Expr fold_comprehension(Draft& draft, const Collector& collector, int head,
                        const std::function<Segment(int)>& segment_at) {
  return Folder(draft, collector, segment_at).run(head);
}

}  // namespace plait::bytecode
