// Control flow. ONNX has no jumps, so a jump sets a flag and leaves its values in parcels. Each `If` and
// `Loop` on the way hands those outwards, and what follows one runs only if no flag is set.
#include "onnx/emit.h"

#include <algorithm>
#include <array>

#include "ir/traverse.h"
#include "onnx/failures.h"
#include "onnx/formulas/evaluator.h"
#include "onnx/model/control.h"
#include "onnx/rows.h"
#include "onnx/statements.h"
#include "support/restore.h"

namespace plait::onnx {
namespace {

using namespace ir;

/// Stands for the next statement.
constexpr Label kOnward{-1};

/// Where control is going.
struct Course {
  /// The places that it may be going to, each with a bool that is true if it is.
  std::map<Label, Tensor> flags;
  TensorsByVariable parcels;  ///< What it takes there, by the variable's slot.
  /// Zero, and made by the latest check. An output depends on it, so that no runtime skips a check.
  Tensor token = nullptr;
};

template <class Map, class Key>
Tensor find_or(const Map& map, const Key& key, Tensor absent = nullptr) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : absent;
}

class Emitter {
 public:
  Emitter(const Plan& plan, Model& model, const Folder& fold)
      : model_(model), b_(model, fold), env_(plan, b_) {}

  void run() {
    const Plan& plan = env_.plan;
    b_.location = plan.definition;
    for (int k = 0; k < std::ssize(plan.givens); ++k) {
      const Given& given = plan.givens[k];
      env_.define(given.variable, b_.given(env_.type_of(given.variable), k, given.is_input, given.literal));
    }
    course_ = {{{kOnward, b_.boolean(true)}}, {}, b_.integer(0)};
    const Block& body = plan.function().body;
    emit(body.begin(), plan.returns(body.back()) ? std::prev(body.end()) : body.end());
    if (course_.flags.empty()) throw Unsupported{"the function never returns"};

    b_.location = body.back().location;
    Tensors& outputs = model_.main().outputs;
    for (const Value value : body.back().as<Leave>()->values) outputs.push_back(tensor_of(value));
    for (const Output& output : plan.outputs) {
      if (output.written >= 0) outputs.push_back(env_.path.contents.at(plan.givens[output.written].variable));
    }
    if (!course_.token->literal) outputs.front() = after_checks(outputs.front());
  }

 private:
  void emit(Block::const_iterator next, Block::const_iterator end) {
    for (; next != end; ++next) {
      if (!course_.flags.contains(kOnward)) return;
      if (course_.flags.size() > 1) return emit_unless_jumped(next, end);
      b_.location = next->location.code >= 0 ? next->location : env_.plan.definition;
      if (const auto* branch = next->as<If>()) {
        emit_branch(*branch);
      } else if (const auto* scope = next->as<Scope>()) {
        emit_scope(*scope);
      } else if (const auto* loop = next->as<Loop>()) {
        if (!emit_library_loop(env_, *next))
          emit_loop(*loop, changed_by(env_, *next), std::next(next) != end ? &*std::next(next) : nullptr);
      } else if (const auto* jump = next->as<Jump>()) {
        course_.parcels = parcels_for(*variables_.at(jump->label), jump->values);
        course_.flags = {{jump->label, b_.boolean(true)}};
      } else if (const auto* check = next->as<Check>()) {
        if (!is_left_to_operators(env_.plan.exit(check->failure)))
          require(Evaluator(env_).tensor(check->condition), check->failure);
        env_.assume(check->condition);
      } else if (const auto* leave = next->as<Leave>()) {
        require(b_.boolean(false), *leave);
        course_.flags.clear();
      } else {
        emit_statement(env_, *next);
      }
    }
  }

  void emit(const Block& block) { emit(block.begin(), block.end()); }

  void emit_unless_jumped(Block::const_iterator next, Block::const_iterator end) {
    const Tensor goes_on = course_.flags.at(kOnward);
    const auto skip = [&] {
      course_.flags.erase(kOnward);
      settle_flags();
    };
    if (only_fails(env_.plan, next, end)) {
      b_.location = std::prev(end)->location;
      require(apply(b_, "Not", {goes_on}), *std::prev(end)->as<Leave>());
      return skip();
    }
    const auto rest = [&] {
      course_ = {{{kOnward, b_.boolean(true)}}, {}, course_.token};
      emit(next, end);
    };
    fork(goes_on, rest, skip);
  }

  void emit_branch(const If& branch) {
    const auto side = [&](Value assumption, const Block& block) {
      env_.assume(assumption);
      emit(block);
    };
    const bool is_negated = branch.condition.is(Op::Not);
    const Value condition = is_negated ? branch.condition[0] : branch.condition;
    fork(
        Evaluator(env_).tensor(condition),
        [&] { side(condition, is_negated ? branch.otherwise : branch.then); },
        [&] { side(~condition, is_negated ? branch.then : branch.otherwise); });
  }

  void fork(Tensor condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
    if (const auto known = integer_in(condition)) return *known != 0 ? then() : otherwise();
    const Restore depth(depth_, depth_ + 1);
    std::array<Course, 2> courses;
    std::array<Environment::Path, 2> paths;
    const auto side = [&](int k, const std::function<void()>& body) {
      courses[k] = course_;
      paths[k] = env_.path;
      body();
      std::swap(courses[k], course_);
      std::swap(paths[k], env_.path);
    };
    Choice choice(b_, condition, [&] { side(0, then); }, [&] { side(1, otherwise); });
    for (auto& [variable, tensor] : env_.path.contents) {
      tensor = choice.merge(paths[0].contents.at(variable), paths[1].contents.at(variable));
    }
    course_ = {{}, {}, choice.merge(courses[0].token, courses[1].token)};
    const Tensor no = b_.boolean(false);
    for (const Course& course : courses) {
      for (const auto& [label, flag] : course.flags) {
        course_.flags[label] =
            choice.merge(find_or(courses[0].flags, label, no), find_or(courses[1].flags, label, no));
      }
      for (const auto& [slot, parcel] : course.parcels) {
        course_.parcels[slot] =
            choice.merge(find_or(courses[0].parcels, slot), find_or(courses[1].parcels, slot));
      }
    }
    choice.finish();
    settle_flags();
  }

  void emit_scope(const Scope& scope) {
    variables_[scope.label] = &scope.results;
    emit(scope.body);
    define(scope.results, course_.parcels);
    if (auto flag = course_.flags.extract(scope.label)) course_.flags[kOnward] = flag.mapped();
    drop_delivered_parcels();
  }

  void emit_loop(const Loop& loop, const Values& changed, const Statement* after) {
    const Restore depth(depth_, depth_ + 1);
    variables_[loop.label] = &loop.state;
    share_slots(loop, after);
    const TensorsByVariable initial = parcels_for(loop.state, loop.initial);
    const Tensor token = course_.token;
    // A check may be there to keep the loop from running for ever, so it has to come first.
    const Tensor trips =
        loop.counter ? Evaluator(env_).tensor(loop.counter[0])
                     : (token->literal ? nullptr : apply(b_, "Sub", {b_.integer(kLargestInteger), token}));
    const Values by_rows = taken_row_by_row(env_, loop, changed);
    Environment::Path path = env_.path;
    TensorsByVariable state;
    TensorsByVariable contents;
    Tensor first_token = nullptr;
    Repetition repetition(b_, trips, [&](Repetition& inside, Tensor counter) {
      if (loop.counter) env_.define(loop.counter, counter);
      for (const Value variable : loop.state) {
        if (!env_.extents.measured_from(variable))
          state[variable] = inside.carry(find_or(initial, variable, nullptr) != nullptr
                                             ? initial.at(variable)
                                             : b_.filler(env_.type_of(variable)));
      }
      for (const Value variable : changed)
        env_.path.contents[variable] = contents[variable] = inside.carry(path.contents.at(variable));
      if (may_fail(loop.body)) course_.token = first_token = inside.carry(token);
      define(loop.state, state);
      emit(loop.body);
    });

    const Course last = std::move(course_);
    course_ = {{}, {}, first_token != nullptr ? repetition.advance(first_token, last.token) : token};
    std::vector<std::pair<Value, Rows>> rows;
    for (const auto& [variable, carried] : contents) {
      const Tensor next = env_.path.contents.at(variable);
      const Node* written = made_by(next, "ScatterND");
      if (contains(by_rows, variable) && written != nullptr && written->inputs[0] == carried &&
          written->inputs[1]->type.rank == 1) {
        repetition.advance(carried, carried);
        rows.emplace_back(
            variable, Rows{repetition.collect(written->inputs[1]), repetition.collect(written->inputs[2])});
        continue;
      }
      const Tensor initial = std::exchange(path.contents[variable], repetition.advance(carried, next));
      collect_appended(env_, repetition, initial, carried, next, path.contents[variable]);
    }
    env_.path = std::move(path);
    for (const auto& [variable, tensor] : state) {
      course_.parcels[variable] = repetition.advance(tensor, find_or(last.parcels, variable, tensor));
    }
    for (const auto& [slot, parcel] : last.parcels) {
      if (state.contains(slot)) continue;
      course_.parcels[slot] =
          b_.sees(parcel) ? parcel : repetition.keep_last(parcel, b_.filler(parcel->type));
    }
    const Tensor repeats = find_or(last.flags, loop.label, b_.boolean(false));
    for (const auto& [label, flag] : last.flags) {
      if (label != loop.label) course_.flags[label] = repetition.keep_last(flag, b_.boolean(false));
    }
    if (loop.counter) course_.flags[kOnward] = repetition.keep_last(repeats, b_.boolean(true));
    repetition.finish(repeats);
    for (const auto& [variable, written] : rows)
      env_.path.contents[variable] = written.into(b_, env_.path.contents[variable]);

    settle_flags();
    if (loop.counter) define(loop.state, course_.parcels);
    drop_delivered_parcels();
  }

  [[nodiscard]] bool may_fail(const Block& block) const {
    bool found = false;
    for_each_statement(block, [&](const Statement& statement) {
      const auto* check = statement.as<Check>();
      found |= statement.as<Leave>() != nullptr ||
               (check != nullptr && !is_left_to_operators(env_.plan.exit(check->failure)));
    });
    return found;
  }

  /// Lets a value that leaves a loop do so in the slot of the variable that it is, or would have become. So
  /// nothing is carried twice.
  void share_slots(const Loop& loop, const Statement* after) {
    std::vector<const Jump*> jumps;
    for_each_statement(loop.body, [&](const Statement& statement) {
      if (const auto* jump = statement.as<Jump>()) jumps.push_back(jump);
    });
    if (after != nullptr && after->as<Jump>() != nullptr) jumps.insert(jumps.begin(), after->as<Jump>());
    const auto becomes = [&](Value value, std::size_t k) {
      return value == loop.state[k] || std::ranges::any_of(jumps, [&](const Jump* next) {
               return next->label == loop.label && next->values[k] == value;
             });
    };
    for (const Jump* jump : jumps) {
      if (!variables_.contains(jump->label) || loops_.contains(jump->label) || jump->label == loop.label)
        continue;
      const Values& results = *variables_.at(jump->label);
      for (std::size_t position = 0; position < results.size(); ++position) {
        for (std::size_t k = 0; k < loop.state.size() && !used_.contains(results[position]); ++k) {
          const auto has_it = [&](Value result) { return slot_of(result) == loop.state[k]; };
          if (!becomes(jump->values[position], k) || std::ranges::any_of(results, has_it) ||
              env_.extents.measured_from(loop.state[k])) {
            continue;
          }
          slots_[results[position]] = loop.state[k];
          used_.insert(results[position]);
        }
      }
    }
    loops_.insert(loop.label);
  }

  [[nodiscard]] Value slot_of(Value variable) const {
    return slots_.contains(variable) ? slots_.at(variable) : variable;
  }

  Tensor tensor_of(Value value) {
    if (env_.plan.columns.contains(value)) return env_.path.contents.at(value);
    if (!value->type.is_array()) return Evaluator(env_).tensor(value);
    if (!env_.extents.is_passable(value))
      return b_.unsupported(
          env_.type_of(value),
          "a view that repeats or reinterprets elements is one of several arrays that a variable may hold");
    return Evaluator(env_).copy(value, env_.extents.of(value));
  }

  TensorsByVariable parcels_for(const Values& variables, const Values& values) {
    TensorsByVariable parcels;
    for (std::size_t k = 0; k < variables.size(); ++k) {
      used_.insert(variables[k]);
      if (values[k].is(Op::Undefined) || env_.extents.measured_from(variables[k])) continue;
      parcels[slot_of(variables[k])] = tensor_of(values[k]);
    }
    return parcels;
  }

  void define(const Values& variables, const TensorsByVariable& parcels) {
    for (const Value variable : variables) {
      if (env_.extents.measured_from(variable)) continue;
      const Tensor parcel = find_or(parcels, slot_of(variable));
      env_.define(variable, parcel != nullptr ? parcel : b_.filler(env_.type_of(variable)));
    }
  }

  void drop_delivered_parcels() {
    ValueSet awaited;
    for (const auto& [label, flag] : course_.flags) {
      for (const Value variable : label != kOnward ? *variables_.at(label) : Values())
        awaited.insert(slot_of(variable));
    }
    std::erase_if(course_.parcels, [&](const auto& parcel) { return !awaited.contains(parcel.first); });
  }

  void settle_flags() {
    if (course_.flags.size() == 1) course_.flags.begin()->second = b_.boolean(true);
  }

  /// Gathers from beyond the end of a tensor unless the condition holds.
  void require(Tensor condition, const Leave& failure) {
    if (integer_in(condition) == 1) return;
    const std::string message = describe(env_.plan.exit(failure));
    if (integer_in(condition) == 0 && depth_ == 0)
      throw Unsupported{"this always fails with " + message, b_.location};
    const Tensor position = where(b_, condition, course_.token, b_.integer(1));
    course_.token = b_.add("Gather", {}, {b_.integers({0}), position}, {}, message);
  }

  /// The same tensor, which now depends on the token.
  Tensor after_checks(Tensor output) {
    const Type type = output->type;
    if (!type.is_sequence)
      return reshape(b_, output, apply(b_, "Add", {shape_of(b_, output), course_.token}), type.rank);
    const Tensor longer =
        b_.add("SequenceInsert", type, {output, b_.filler({type.dtype, type.rank}), course_.token});
    return b_.add("SequenceErase", type, {longer, course_.token});
  }

  Model& model_;
  Builder b_;
  Environment env_;
  Course course_;
  std::map<Label, const Values*> variables_;
  int depth_ = 0;  ///< Of branches and loops.
  std::set<Label> loops_;
  ValueMap<Value> slots_;
  ValueSet used_;  ///< The variables whose slots can no longer change.
};

}  // namespace

void emit(const Plan& plan, Model& model, const Folder& fold) { Emitter(plan, model, fold).run(); }

}  // namespace plait::onnx
