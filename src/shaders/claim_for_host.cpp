#include <algorithm>

#include "ir/aliases.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "loops/survey.h"
#include "shaders/job_writer.h"

namespace plait::shaders {
namespace {

using namespace ir;

bool holds_any(const Block& block, const std::function<bool(const Statement&)>& is_wanted) {
  bool found = false;
  for_each_statement(block, [&](const Statement& statement) { found |= is_wanted(statement); });
  return found;
}

/// The arrays whose elements the host touches.
struct Touched {
  Values all;
  Values written;

  void add(const Statement& statement) {
    // A save looks at the host's memory as it is: an element that the device has changed was saved before
    // that.
    const auto* call = statement.as<CallOut>();
    const bool is_library = call != nullptr && call->routine >= 0 && call->routine < kNoteNew;
    for (const Value read : reads_in(uses_of(statement))) note(all, read[0]);
    for (const Value array : is_library ? arrays_in(call->arguments) : Values()) note(all, array);
    for (const Value target : targets_of(statement)) {
      note(all, target);
      note(written, target);
    }
  }

 private:
  static void note(Values& arrays, Value array) {
    if (!contains(arrays, root_of(array))) arrays.push_back(root_of(array));
  }
};

class Claimer {
 public:
  Claimer(Function& function, const ValueSet& scratch)
      : writer_(function), aliases_(function), scratch_(scratch) {}

  void claim_within(Block& block) {
    for (auto next = block.begin(); next != block.end();) {
      const auto statement = next++;
      writer_.location = statement->location;
      auto* loop = statement->as<Loop>();
      const auto may_use_device = [](const Statement& inner) {
        return is_job(inner) || inner.as<Invoke>() != nullptr;
      };
      if (loop != nullptr && !holds_any(loop->body, may_use_device)) {
        block.splice(statement, claim_for_loop(*statement));
        continue;
      }
      Touched touched;
      touched.add(*statement);
      block.splice(statement, claims(touched.all, touched));
      if (const auto* allocate = statement->as<Allocate>()) block.splice(next, note_new(*allocate));
      for (Block* inner : blocks_of(*statement)) claim_within(*inner);
    }
  }

 private:
  /// An array comes into a loop by name, or out of a table.
  Block claim_for_loop(Statement& statement) {
    Block& body = statement.as<Loop>()->body;
    Touched touched;
    Values uses = uses_of(statement);
    for_each_statement(body, [&](const Statement& inner) {
      touched.add(inner);
      uses = concatenate(std::move(uses), uses_of(inner));
    });
    for_each_block(body, [&](Block& block) {
      for (auto inner = block.begin(); inner != block.end(); ++inner) {
        if (const auto* get = inner->as<GetRow>())
          block.splice(std::next(inner), claims(arrays_in(get->results), touched));
      }
    });
    Values outer = arrays_in(uses);
    const ValueSet own = loops::defined_within(statement);
    std::erase_if(outer, [&](Value array) { return own.contains(array); });
    return claims(outer, touched);
  }

  Block claims(const Values& arrays, const Touched& touched) {
    return writer_.capture([&] {
      for (const Value array : arrays) {
        if (array.is(Op::Undefined) || !aliases_.may_overlap_any(array, touched.all)) continue;
        writer_.add(
            CallOut{{}, kClaim, {as_operand(array), flag(aliases_.may_overlap_any(array, touched.written))}});
      }
    });
  }

  [[nodiscard]] Value flag(bool truth) const { return writer_.integer(truth ? 1 : 0); }

  Block note_new(const Allocate& allocate) {
    const Value bytes = product(writer_.pool(), allocate.shape) * size_of(allocate.result.dtype());
    return writer_.capture([&] {
      writer_.add(CallOut{{},
                          kNoteNew,
                          {as_operand(allocate.result), bytes, flag(allocate.zeroed),
                           flag(scratch_.contains(allocate.result))}});
    });
  }

  Writer writer_;
  Aliases aliases_;
  const ValueSet& scratch_;
};

}  // namespace

void claim_for_host(Function& function, const ValueSet& scratch) {
  if (holds_any(function.body, is_job)) Claimer(function, scratch).claim_within(function.body);
}

}  // namespace plait::shaders
