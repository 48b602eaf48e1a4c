// Every choice here is about how the result reads: which segment follows a branch, or is where `break` goes.
// None can make it wrong, since `go_to` writes each edge as something that leads there, or else gives up.
#include "bytecode/structure.h"

#include <algorithm>
#include <set>

#include "bytecode/outline.h"
#include "support/restore.h"

namespace plait::bytecode {
namespace {

using Exit = Segment::Exit;

/// Blocks are written by recursion, and each `elif` is a level.
constexpr int kMaxDepth = 500;
constexpr int kMaxRetries = 200;

/// Where the ways out of a block lead.
struct Context {
  int follow = kNowhere;  ///< On falling off its end.
  int head = kNowhere;    ///< On `continue`.
  int after = kNowhere;   ///< On `break`.

  [[nodiscard]] bool jumps_to(int target) const {
    return target != follow && (target == head || target == after);
  }
};

struct Sequence {
  Block block;
  bool falls = false;  ///< Whether control can reach its end.
};

/// What comes next in a sequence.
struct Next {
  int segment = kNowhere;  ///< None if the sequence is complete.
  bool is_placed = false;  ///< It was chosen to stand here, however many edges lead to it.
};

/// An edge cannot be written, given the choices made so far.
struct NeedsGoto {
  int line;
};

class Structurer {
 public:
  Structurer(Segments segments, Draft& draft) : outline_(std::move(segments)), draft_(draft) {}

  Structure run() && {
    try {
      Sequence body;
      continue_with({0, true}, {.follow = outline_.end()}, body);
      return {std::move(body.block), std::move(meetings_)};
    } catch (const NeedsGoto& failure) {
      decline("control flow that needs a goto", failure.line);
    }
  }

 private:
  // Sequences

  Sequence write(int first, const Context& context) {
    const Restore depth(depth_, depth_ + 1);
    if (depth_ > kMaxDepth) decline("statements that are nested too deeply", outline_[first].line);
    Sequence out;
    continue_with({first}, context, out);
    return out;
  }

  void continue_with(Next next, const Context& context, Sequence& out) {
    int index = kNowhere;
    while (next.segment != kNowhere && (next.is_placed || !go_to(next.segment, context, out))) {
      if (next.segment <= index) throw NeedsGoto{outline_[index].line};
      index = next.segment;
      const bool is_loop = !outline_.latches(index).empty() || outline_[index].exit == Exit::Iterate;
      const std::size_t place = out.block.size();
      next = is_loop ? write_loop(index, context, out) : write_segment(index, context, out);
      if ((is_loop || outline_.entries(index) > 1) && place < out.block.size()) {
        meetings_.push_back({outline_[index].offset, out.block[place]});
      }
    }
  }

  /// Writes an edge as a jump. False if its segment is to be written here instead.
  bool go_to(int target, const Context& context, Sequence& out) {
    out.falls = target == context.follow;
    const Position position{out.block.empty() ? line_ : last_line(out.block)};
    if (context.jumps_to(target)) {
      out.block.push_back(target == context.head ? draft_.add(syntax::Continue{}, position)
                                                 : draft_.add(syntax::Break{}, position));
    }
    if (out.falls || context.jumps_to(target)) return true;
    if (outline_.is_short_exit(target) || (outline_.entries(target) == 1 && !open_loops_.contains(target)))
      return false;
    throw NeedsGoto{position.line};
  }

  /// Adds the statement that starts at `owner`, all of whose paths that carry on lead to `target`.
  Next add(StmtId statement, int owner, int target, const Context& context, Sequence& out) const {
    out.block.push_back(statement);
    out.falls = false;
    const bool is_outside = target == context.follow || context.jumps_to(target);
    return {target, target > owner && !is_outside && outline_.dominates(owner, target)};
  }

  /// Gives the first of `count` ways of writing something that needs no `goto`.
  Next first_that_works(std::size_t count, const auto& write_way) {
    for (std::size_t way = 0;; ++way) {
      try {
        return write_way(way);
      } catch (const NeedsGoto&) {
        if (way + 1 >= count || ++retries_ > kMaxRetries) throw;
      }
    }
  }

  Next write_segment(int index, const Context& context, Sequence& out) {
    const Segment& segment = outline_[index];
    out.block.insert(out.block.end(), segment.statements.begin(), segment.statements.end());
    out.falls = false;
    if (segment.exit != Exit::Test) return {segment.successors[0]};
    // A loop that never comes round has left no trace but its breaks.
    const int end = outline_.joins(index).empty() ? context.follow : outline_.joins(index).back();
    return first_that_works(3, [&](std::size_t way) {
      if (way == 0) return write_branch(index, context, out);
      const Context inside{.after = way == 1 ? end : context.follow};
      Sequence body;
      continue_with(write_branch(index, inside, body), inside, body);
      return add(make_endless_loop(index, std::move(body.block)), index, inside.after, context, out);
    });
  }

  // Branches

  /// The segment where the two sides of a test meet again, if that is not outside the block.
  [[nodiscard]] int find_join(int index, const Context& context) const {
    int found = kNowhere;
    for (const int join : outline_.joins(index)) {
      if (join == context.follow || join == context.after || join == outline_.end()) continue;
      if (found == kNowhere || outline_.is_short_exit(found)) found = join;
    }
    return found;
  }

  Next write_branch(int index, const Context& context, Sequence& out) {
    const ExprId test = outline_[index].operand;
    const auto [on_true, on_false] = outline_[index].successors;
    const int join = find_join(index, context);
    const auto write_side = [&](int first) {
      line_ = draft_[test].position.line;
      return write(first, {join == kNowhere ? context.follow : join, context.head, context.after});
    };
    if (join == kNowhere && on_true == context.head && on_false != on_true) {
      const Block jump{draft_.add(syntax::Continue{}, draft_[test].position)};
      out.block.push_back(make_if(test, jump, {}));
      return {on_false};
    }
    if (join == kNowhere && context.jumps_to(on_false) && !context.jumps_to(on_true)) {
      out.block.push_back(make_if(test, {}, write_side(on_false).block));
      return {on_true};
    }
    Sequence body = write_side(on_true);
    if (join == kNowhere && !body.falls &&
        (on_false == context.follow || last_line(body.block) <= outline_[on_false].line)) {
      out.block.push_back(make_if(test, std::move(body.block), {}));
      return {on_false};
    }
    Sequence orelse = write_side(on_false);
    // If one side leaves, the other has run on into what followed the statement.
    Block rest = orelse.falls ? Block() : cut_after(body.block, last_line(orelse.block));
    if (!body.falls && rest.empty()) rest = std::exchange(orelse.block, {});
    out.block.push_back(make_if(test, std::move(body.block), std::move(orelse.block)));
    out.block.insert(out.block.end(), rest.begin(), rest.end());
    out.falls = body.falls || orelse.falls;
    return {join, true};
  }

  [[nodiscard]] int last_line(const Block& block) const { return draft_[block.back()].position.line; }

  Block cut_after(Block& block, int line) const {
    const auto first =
        std::ranges::find_if(block, [&](StmtId id) { return draft_[id].position.line > line; });
    Block rest(first, block.end());
    block.erase(first, block.end());
    return rest;
  }

  // Loops

  /// A `while True` that starts with another `while` shares its head. The earlier latches are then the
  /// inner's.
  Next write_loop(int head, const Context& context, Sequence& out) {
    const Restore open(open_loops_);
    open_loops_.insert(head);
    const std::span<const int> latches = outline_.latches(head);
    return first_that_works(
        outline_[head].exit == Exit::Iterate ? 1 : latches.size(), [&](std::size_t inner) {
          if (inner == 0) return write_loop(head, latches, context, out);
          const Context inside{head, head, outline_.exits_of(head, latches, true).after};
          Sequence body;
          continue_with(write_loop(head, latches.first(inner), inside, body), inside, body);
          return add(make_endless_loop(head, std::move(body.block)), head, inside.after, context, out);
        });
  }

  Next write_loop(int head, std::span<const int> latches, const Context& context, Sequence& out) {
    const Segment& segment = outline_[head];
    const auto [exhausted, after] = outline_.exits_of(head, latches, false);
    const Context inside{head, head, after};
    line_ = segment.line;
    if (exhausted == kNowhere) {
      Sequence body;
      continue_with(write_segment(head, inside, body), inside, body);
      return add(make_endless_loop(head, std::move(body.block)), head, after, context, out);
    }
    const bool is_inverted = segment.successors[0] == exhausted;
    Block body = write(segment.successors[is_inverted ? 1 : 0], inside).block;
    Block orelse = write(exhausted, {after, context.head, context.after}).block;
    const StmtId loop = segment.exit == Exit::Iterate
                            ? make_for(segment, std::move(body), std::move(orelse))
                            : make_while(is_inverted ? negate(segment.operand) : segment.operand,
                                         std::move(body), std::move(orelse));
    return add(loop, head, after, context, out);
  }

  // Statements

  StmtId make_if(ExprId test, Block body, Block orelse) {
    const Position position = draft_[test].position;
    if (body.empty() && !orelse.empty()) {
      test = negate(test);
      std::swap(body, orelse);
    }
    if (body.size() == 1 && orelse.empty() && is_failed_assertion(draft_[body.front()])) {
      const syntax::Stmt failure = draft_[body.front()];
      return draft_.add(syntax::Assert{negate(test), failure.as<syntax::Assert>()->msg}, failure.position);
    }
    return draft_.add(syntax::If{test, or_pass(std::move(body), position), std::move(orelse)}, position);
  }

  [[nodiscard]] bool is_failed_assertion(const syntax::Stmt& statement) const {
    const auto* assertion = statement.as<syntax::Assert>();
    const auto* constant = assertion == nullptr ? nullptr : draft_[assertion->test].as<syntax::Constant>();
    const bool* truth = constant == nullptr ? nullptr : std::get_if<bool>(&constant->value);
    return truth != nullptr && !*truth;
  }

  StmtId make_while(ExprId test, Block body, Block orelse) {
    const Position position = draft_[test].position;
    return draft_.add(syntax::While{test, or_pass(std::move(body), position), std::move(orelse)}, position);
  }

  StmtId make_endless_loop(int head, Block body) {
    return make_while(draft_.add({syntax::Constant{true}, {outline_[head].line}}), std::move(body), {});
  }

  StmtId make_for(const Segment& head, Block body, Block orelse) {
    const auto* binding = body.empty() ? nullptr : draft_[body.front()].as<syntax::Assign>();
    if (binding == nullptr || binding->value != head.operand || binding->targets.size() != 1) {
      throw NeedsGoto{head.line};
    }
    const ExprId target = binding->targets.front();
    const Position position = draft_[target].position;
    body.erase(body.begin());
    return draft_.add(
        syntax::For{target, head.operand, or_pass(std::move(body), position), std::move(orelse)}, position);
  }

  ExprId negate(ExprId test) { return draft_.add(draft_.negate(draft_[test])); }

  Block or_pass(Block block, Position position) {
    if (block.empty()) block.push_back(draft_.add(syntax::Pass{}, position));
    return block;
  }

  const Outline outline_;
  Draft& draft_;
  std::vector<Meeting> meetings_;
  std::set<int> open_loops_;  ///< The heads of those being written.
  int depth_ = 0;
  int retries_ = 0;
  int line_ = 0;  ///< Of the last test, for a jump that has no statement before it.
};

}  // namespace

Structure structure(Segments segments, Draft& draft) { return Structurer(std::move(segments), draft).run(); }

}  // namespace plait::bytecode
