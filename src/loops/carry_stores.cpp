#include <algorithm>
#include <optional>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/writer.h"
#include "loops/passes.h"
#include "loops/precondition.h"
#include "loops/survey.h"

namespace plait::loops {
namespace {

using namespace ir;

/// More would not find registers.
constexpr int kMostCarried = 4;

struct Place {
  Block* block;
  Block::iterator statement;
};

/// The statements of a block that run at most once, in program order.
void list_places(Block& block, std::vector<Place>& places) {
  for (auto statement = block.begin(); statement != block.end(); ++statement) {
    places.push_back({&block, statement});
    if (statement->as<Loop>() != nullptr) continue;
    for (Block* inner : blocks_of(*statement)) list_places(*inner, places);
  }
}

Nest* as_store(Statement& statement) {
  auto* nest = statement.as<Nest>();
  return nest != nullptr && nest->indices.empty() ? nest : nullptr;
}

class Carrier {
 public:
  Carrier(Function& function, const Aliases& aliases, Statement& statement)
      : writer_(function),
        aliases_(aliases),
        loop_(*statement.as<Loop>()),
        inner_(defined_within(statement)) {
    inner_.erase(loop_.counter);
    list_places(loop_.body, places_);
  }

  void run() {
    int carried = 0;
    for (std::size_t position = 0; position < places_.size(); ++position) {
      Nest* store = as_store(*places_[position].statement);
      for (std::size_t k = 0; store != nullptr && k < store->writes.size() && carried < kMostCarried; ++k) {
        carried += carry(store->writes[k], position) ? 1 : 0;
      }
    }
  }

 private:
  bool carry(Write& write, std::size_t position) {
    const Value written = element(write.array, write.subscripts);
    const Value read = read_at_next_trip(written, position);
    const std::vector<Jump*> after = read ? jumps_after(places_[position]) : std::vector<Jump*>();
    if (after.empty() || !is_only_writer(write)) return false;

    Pool& pool = writer_.pool();
    const Value is_held = pool.variable({DType::Bool});
    const Value held = pool.variable(written->type);
    const Value stored = pool.variable(written->type);
    const Values nothing{pool.boolean(false), like(held, 0)};
    loop_.state = concatenate(loop_.state, Values{is_held, held});
    loop_.initial = concatenate(loop_.initial, nothing);
    inner_.insert({is_held, held, stored});
    for_each_statement(loop_.body, [&](Statement& statement) {
      auto* jump = statement.as<Jump>();
      if (jump == nullptr || jump->label != loop_.label) return;
      const bool has_stored = std::ranges::count(after, jump) > 0;
      jump->values = concatenate(jump->values, has_stored ? Values{pool.boolean(true), stored} : nothing);
    });

    for (const auto& [block, statement] : std::span(places_).first(position + 1)) {
      if (!contains(reads_in(uses_of(*statement)), read)) continue;
      writer_.location = statement->location;
      Rewriter forward;
      const auto load = [&] { return Values{writer_.add(Evaluate{pool.variable(read->type), read}).result}; };
      block->splice(statement, writer_.capture([&] {
        forward.replace(read, writer_.either(is_held, [&] { return Values{held}; }, load).front());
      }));
      inner_.insert(forward(read));
      rewrite_uses(*statement, forward);
    }
    const auto& [block, statement] = places_[position];
    block->insert(statement, {Evaluate{stored, std::exchange(write.value, stored)}, statement->location});
    return true;
  }

  /// An element that is read, up to the store, and is the one that the trip before has written.
  Value read_at_next_trip(Value written, std::size_t position) {
    Precondition outside(writer_.pool(), inner_);
    if (!std::ranges::all_of(written->operands, [&](Value part) { return outside.is_invariant(part); }))
      return {};
    Rewriter next;
    next.replace(loop_.counter, loop_.counter + 1);
    for (const Place& place : std::span(places_).first(position + 1)) {
      if (as_store(*place.statement) == nullptr && place.statement->as<Evaluate>() == nullptr) continue;
      for (const Value read : reads_in(uses_of(*place.statement))) {
        const auto is_known = [&](Value part) { return outside.is_invariant(part); };
        if (std::ranges::all_of(read->operands, is_known) && next(read) == written) return read;
      }
    }
    return {};
  }

  /// The jumps to the next trip that can be reached only through a statement.
  [[nodiscard]] std::vector<Jump*> jumps_after(const Place& place) const {
    std::vector<Jump*> jumps;
    auto rest = std::ranges::subrange(std::next(place.statement), place.block->end());
    for_each_statement(rest, [&](Statement& statement) {
      if (auto* jump = statement.as<Jump>(); jump != nullptr && jump->label == loop_.label)
        jumps.push_back(jump);
    });
    return jumps;
  }

  [[nodiscard]] bool is_only_writer(const Write& write) const {
    int writers = 0;
    for_each_statement(loop_.body, [&](const Statement& statement) {
      if (statement.as<Invoke>() != nullptr) ++writers;
      for (const Value target : targets_of(statement))
        writers += aliases_.may_overlap(target, write.array) ? 1 : 0;
    });
    return writers == 1;
  }

  Writer writer_;
  const Aliases& aliases_;
  Loop& loop_;
  ValueSet inner_;  ///< What differs from trip to trip, but for the counter.
  std::vector<Place> places_;
};

}  // namespace

void carry_stores(Function& function) {
  const Aliases aliases(function);
  for_each_block(function.body, [&](Block& block) {
    for (Statement& statement : block) {
      const auto* loop = statement.as<Loop>();
      const auto is_loop = [](const Statement& inner) { return inner.as<Loop>() != nullptr; };
      if (loop != nullptr && loop->counter && std::ranges::none_of(loop->body, is_loop)) {
        Carrier(function, aliases, statement).run();
      }
    }
  });
}

}  // namespace plait::loops
