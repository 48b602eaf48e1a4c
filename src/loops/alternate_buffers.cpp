#include "loops/alternate_buffers.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "ir/aliases.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/writer.h"
#include "loops/survey.h"
#include "loops/window.h"

namespace plait::loops {
namespace {

using namespace ir;
using Statements = std::ranges::subrange<Block::iterator>;

/// Each gets its own code to put the array back.
constexpr std::size_t kMaxExits = 8;

bool any_within(Statements statements, const std::function<bool(const Statement&)>& test) {
  bool found = false;
  for_each_statement(statements, [&](const Statement& statement) { found = found || test(statement); });
  return found;
}

bool writes_to(const Statement& statement, Value array) {
  return contains(arrays_in(targets_of(statement)), array);
}

/// Whether all that a statement does with an array, if anything, is to read and write single elements.
bool uses_only_elements(const Statement& statement, Value array) {
  const Values uses = uses_of(statement);
  bool only = statement.as<Nest>() != nullptr || !contains(uses, array);
  walk(uses, [&](Value part) { return only &= part.is(Op::Element) || !contains(part->operands, array); });
  return only;
}

Write copy_element(Value from, Value to, const Values& point) { return {to, point, element(from, point)}; }

/// What is known where each array that is made directly in a loop is allocated.
using Temporaries = ValueMap<Facts>;

/// One array in one loop. The statement `update`, which is directly in the loop, writes a window of it. That
/// write goes to the other buffer, which then holds the array for the rest of the trip.
class Alternation {
 public:
  Alternation(Writer& writer, const Aliases& aliases, Statement& loop, Block::iterator update, Write write,
              Values shape, Window window)
      : writer_(writer),
        aliases_(aliases),
        loop_(*loop.as<Loop>()),
        inner_(defined_within(loop)),
        update_(update),
        write_(std::move(write)),
        array_(write_.array),
        shape_(std::move(shape)),
        window_(std::move(window)) {}

  /// Whether that is correct, and saves a copy.
  bool plan(const Temporaries& temporaries) {
    if (inner_.contains(array_) || std::ranges::count(targets_of(*update_), array_) > 1) return false;
    find_staging(temporaries);
    find_snapshot(temporaries);
    if (!staging_ && !snapshot_) return false;
    if (!any_within(loop_.body, [&](const auto& it) { return reads_other_points(it); })) return false;
    find_exits();
    return exits_.size() <= kMaxExits && !any_within(loop_.body, [&](const auto& it) { return exposes(it); });
  }

  /// The loop is at `place` in `block`.
  void apply(Block& block, Block::iterator place) {
    Pool& pool = writer_.pool();
    writer_.location = update_->location;
    const Value spare = pool.variable(array_->type);
    const Value front = loop_.state.emplace_back(pool.variable(array_->type));
    const Value back = loop_.state.emplace_back(pool.variable(array_->type));
    loop_.initial.insert(loop_.initial.end(), {array_, spare});
    block.insert(place, {Allocate{spare, shape_, window_.order()}, writer_.location});
    if (loop_.counter) block.splice(std::next(place), put_back(front, pool.boolean(true)));

    drop_copies(back);
    Rewriter before = renamer(front, front, back);
    Rewriter after = renamer(back, front, back);
    const auto rest = std::next(update_);
    redirect(loop_.body, {loop_.body.begin(), rest}, before, {front, back});
    redirect(loop_.body, {rest, loop_.body.end()}, after, {back, front});
    for (const auto& [indices, point] : window_.rim()) {
      loop_.body.insert(update_, {Nest{indices, {}, {copy_element(front, back, point)}}, update_->location});
    }
    loop_.body.remove_if([&](const Statement& statement) { return is_spent(statement); });
  }

 private:
  [[nodiscard]] Statements before_update() const { return {loop_.body.begin(), update_}; }

  [[nodiscard]] bool is_invariant(const Values& values) const {
    bool invariant = true;
    walk(values, [&](Value part) { return invariant &= !inner_.contains(part); });
    return invariant;
  }

  /// The allocation of an array that lives within one trip, and is used only for its elements; or null.
  [[nodiscard]] const Allocate* temporary(Value array) const {
    const auto made = std::ranges::find_if(before_update(), [&](const Statement& statement) {
      return statement.as<Allocate>() != nullptr && statement.as<Allocate>()->result == array;
    });
    const auto needs_memory = [&](const Statement& statement) {
      return !uses_only_elements(statement, array);
    };
    return made == update_ || any_within(loop_.body, needs_memory) ? nullptr : made->as<Allocate>();
  }

  void find_staging(const Temporaries& temporaries) {
    const Value read = write_.value;
    const Values& indices = update_->as<Nest>()->indices;
    if (!read.is(Op::Element) || !std::ranges::is_permutation(subscripts_of(read), indices)) return;
    const Allocate* made = temporary(read[0]);
    if (made == nullptr || made->zeroed || made->shape != extents_of(subscripts_of(read))) return;
    const auto uses_it = [&](const Statement& statement) { return mentions(statement, {read[0]}); };
    if (writes_to(*update_, read[0]) || any_within({std::next(update_), loop_.body.end()}, uses_it)) return;
    // It is written before the checks that follow its allocation have passed.
    const auto window = Window::of(*update_->as<Nest>(), write_, shape_, temporaries.at(read[0]));
    if (window && window->is_within_bounds() && is_invariant(write_.subscripts)) staging_ = read[0];
  }

  void find_snapshot(const Temporaries& temporaries) {
    const auto changes_it = [&](const Statement& statement) { return writes_to(statement, array_); };
    for (auto end = update_; end != loop_.body.begin() && !any_within({std::prev(end), end}, changes_it);
         --end) {
      const auto* nest = std::prev(end)->as<Nest>();
      if (nest == nullptr) continue;
      for (const Write& write : nest->writes) {
        if (write.array != staging_ && is_snapshot(*nest, write, temporaries)) snapshot_ = write.array;
      }
    }
  }

  [[nodiscard]] bool is_snapshot(const Nest& nest, const Write& write, const Temporaries& temporaries) const {
    if (!write.value.is(Op::Element) || write.value[0] != array_) return false;
    if (!std::ranges::equal(subscripts_of(write.value), write.subscripts)) return false;
    const Allocate* made = temporary(write.array);
    if (made == nullptr || made->zeroed) return false;
    const auto copied = Window::of(nest, write, made->shape, temporaries.at(write.array));
    std::ptrdiff_t writes = 0;
    for_each_statement(loop_.body, [&](const Statement& statement) {
      writes += std::ranges::count(targets_of(statement), write.array);
    });
    return copied && copied->is_whole() && writes == 1;
  }

  [[nodiscard]] bool reads_other_points(const Statement& statement) const {
    const Values indices = indices_of(statement);
    const auto is_elsewhere = [&](Value read) {
      Values moving = in_order(concatenate({}, subscripts_of(read)), window_.order());
      std::erase_if(moving, [](Value subscript) { return subscript->indices.empty(); });
      return indices.empty() || moving != indices;
    };
    return std::ranges::any_of(reads_in(uses_of(statement)), [&](Value read) {
      return (read[0] == array_ || read[0] == snapshot_) && is_elsewhere(read);
    });
  }

  void find_exits() {
    std::set<Label> labels{loop_.label};
    // Such a check fails on the first trip if ever, and then the array has not moved yet.
    std::set<const Statement*> early;
    for (const Statement& statement : before_update()) {
      const auto* check = statement.as<Check>();
      if (check != nullptr && is_invariant({check->condition})) early.insert(&statement);
    }
    for_each_statement(loop_.body, [&](const Statement& statement) {
      if (const auto* scope = statement.as<Scope>()) labels.insert(scope->label);
      if (const auto* loop = statement.as<Loop>()) labels.insert(loop->label);
      const auto* jump = statement.as<Jump>();
      const bool leaves = statement.as<Leave>() != nullptr ||
                          (statement.as<Check>() != nullptr && !early.contains(&statement));
      const bool shows_it = leaves && (aliases_.may_be_visible(array_) || mentions(statement, {array_}));
      if (shows_it || (jump != nullptr && !labels.contains(jump->label))) exits_.insert(&statement);
    });
  }

  /// Whether a statement could tell that the array is not in its own memory.
  [[nodiscard]] bool exposes(const Statement& statement) const {
    if (statement.as<Invoke>() != nullptr) return true;
    if (statement.as<CallOut>() != nullptr && aliases_.may_be_visible(array_)) return true;
    const auto is_alias = [&](Value other) { return other != array_ && aliases_.may_overlap(other, array_); };
    if (std::ranges::any_of(arrays_in(uses_of(statement)), is_alias)) return true;
    if (const auto* check = statement.as<Check>()) return contains(arrays_in({&check->condition, 1}), array_);
    return !exits_.contains(&statement) && !uses_only_elements(statement, array_);
  }

  void drop_copies(Value back) {
    for (Statement& statement : before_update()) {
      if (auto* nest = statement.as<Nest>()) {
        std::erase_if(nest->writes, [&](const Write& write) { return write.array == snapshot_; });
      }
    }
    std::vector<Write>& writes = update_->as<Nest>()->writes;
    const auto own = std::ranges::find(writes, array_, &Write::array);
    own->array = back;
    if (staging_) writes.erase(own);
  }

  [[nodiscard]] bool is_spent(const Statement& statement) const {
    if (const auto* nest = statement.as<Nest>()) return nest->writes.empty() && nest->totals.empty();
    const auto* allocate = statement.as<Allocate>();
    return allocate != nullptr && (allocate->result == staging_ || allocate->result == snapshot_);
  }

  /// Where in the window an element of the staging array belongs.
  [[nodiscard]] Values in_window(std::span<const Value> subscripts) const {
    Rewriter move;
    move.replace(subscripts_of(write_.value), subscripts);
    return move(write_.subscripts);
  }

  [[nodiscard]] Rewriter renamer(Value holder, Value front, Value back) const {
    const auto rename = [=, this](Value value) {
      if (value == snapshot_) return front;
      return value == array_ ? holder : Value();
    };
    const auto unstage = [=, this](Value value) {
      return value.is(Op::Element) && value[0] == staging_ ? element(back, in_window(subscripts_of(value)))
                                                           : value;
    };
    return {rename, unstage};
  }

  /// `buffers` are the one that holds the array during these statements, and the other.
  void redirect(Block& block, Statements statements, Rewriter& rename, const Values& buffers) {
    for (auto statement = statements.begin(); statement != statements.end(); ++statement) {
      const auto* check = statement->as<Check>();
      if (exits_.contains(&*statement)) {
        const Value is_taken = check != nullptr ? ~check->condition : writer_.pool().boolean(true);
        block.splice(statement, put_back(buffers.front(), is_taken));
      } else if (check == nullptr) {
        rewrite_uses(*statement, rename);
      }
      if (auto* nest = statement->as<Nest>()) {
        for (Write& write : nest->writes) {
          if (write.array == staging_) write = {loop_.state.back(), in_window(write.subscripts), write.value};
        }
      }
      if (auto* jump = statement->as<Jump>(); jump != nullptr && jump->label == loop_.label) {
        jump->values = concatenate(jump->values, buffers);
      }
      for (Block* inner : blocks_of(*statement)) redirect(*inner, *inner, rename, buffers);
    }
  }

  Block put_back(Value holder, Value condition) {
    Pool& pool = writer_.pool();
    Values point;
    for (const Value extent : shape_) point.push_back(pool.index(extent));
    return writer_.capture([&] {
      writer_.when(condition & ~pool.make(Op::SameOwner, {DType::Bool}, {holder, array_}), [&] {
        writer_.add(Nest{in_order(point, window_.order()), {}, {copy_element(holder, array_, point)}});
      });
    });
  }

  Writer& writer_;
  const Aliases& aliases_;
  Loop& loop_;
  ValueSet inner_;
  Block::iterator update_;
  Write write_;
  Value array_;
  Values shape_;
  Window window_;

  Value staging_;   ///< A temporary that the update only copies into the window. It can be made there.
  Value snapshot_;  ///< A temporary copy of what the array held before. The buffer that is left has the same.
  std::set<const Statement*> exits_;  ///< Those that need the array in its own memory.
};

class Alternator {
 public:
  explicit Alternator(Function& function)
      : writer_(function), aliases_(function), shapes_(known_shapes(function)) {}

  void alternate_within(Block& block, Facts facts) {
    for (auto statement = block.begin(); statement != block.end(); ++statement) {
      if (const auto* check = statement->as<Check>()) facts.assume(check->condition);
      for (Block* inner : blocks_of(*statement)) alternate_within(*inner, facts);
      while (statement->as<Loop>() != nullptr && alternate_one(block, statement, facts)) {
      }
    }
  }

 private:
  bool alternate_one(Block& block, Block::iterator loop, Facts facts) {
    Block& body = loop->as<Loop>()->body;
    Temporaries temporaries;
    for (auto update = body.begin(); update != body.end(); ++update) {
      if (const auto* check = update->as<Check>()) facts.assume(check->condition);
      if (const auto* allocate = update->as<Allocate>()) temporaries[allocate->result] = facts;
      const auto* nest = update->as<Nest>();
      if (nest == nullptr || temporaries.empty()) continue;
      for (const Write& write : nest->writes) {
        const auto shape = shapes_.find(write.array);
        const auto window =
            shape != shapes_.end() ? Window::of(*nest, write, shape->second, facts) : std::nullopt;
        if (!window || std::ranges::all_of(nest->indices, is_small)) continue;
        Alternation alternation(writer_, aliases_, *loop, update, write, shape->second, *window);
        if (!alternation.plan(temporaries)) continue;
        alternation.apply(block, loop);
        return true;
      }
    }
    return false;
  }

  Writer writer_;
  Aliases aliases_;
  ValueMap<Values> shapes_;
};

}  // namespace

void alternate_buffers(Function& function) { Alternator(function).alternate_within(function.body, {}); }

}  // namespace plait::loops
