#include "ir/print.h"

#include <array>
#include <charconv>
#include <sstream>

#include "ir/traverse.h"
#include "support/text.h"

namespace plait::ir {
namespace {

std::string show_type(Type type) {
  if (type.is_array()) return cat(name_of(type.dtype), "[", type.rank, "d]");
  return type.lanes == 1 ? std::string(name_of(type.dtype)) : cat(name_of(type.dtype), "x", type.lanes);
}

std::string show_constant(Value constant) {
  if (constant.dtype() == DType::Bool) return constant.equals(1) ? "true" : "false";
  if (const auto number = constant.real()) {
    std::array<char, 32> digits{};
    const std::string text(digits.begin(), std::to_chars(digits.begin(), digits.end(), *number).ptr);
    return cat(text, constant.dtype() == DType::Float32 ? "f" : "d");
  }
  if (constant.dtype() == DType::Int64) return cat(constant->payload);
  if (constant.dtype() == DType::UInt64) return cat(static_cast<std::uint64_t>(constant->payload), ":uint64");
  return cat(constant->payload, ":", name_of(constant.dtype()));
}

std::string show_order(const AxisOrder& order) {
  return cat("order(", join(order, ", ", std::identity()), ")");
}

std::string show_label(Label label) { return cat("^", static_cast<int>(label)); }

class Printer {
 public:
  std::string print(const Function& function) {
    for_each_statement(function.body, [&](const Statement& statement) {
      for (const Value use : uses_of(statement)) count_uses(use);
    });
    line("function(", define(function.parameters), ")");
    block(function.body);
    return out_.str();
  }

 private:
  void count_uses(Value value) {
    if (++uses_[value] > 1) return;
    for (const Value operand : value->operands) count_uses(operand);
  }

  template <class... Parts>
  void line(const Parts&... parts) {
    out_ << std::string(indent_, ' ') << cat(parts...) << '\n';
  }

  void block(const Block& statements) {
    indent_ += 2;
    for (const Statement& statement : statements) {
      std::visit([&](const auto& node) { show(node); }, statement.node);
    }
    indent_ -= 2;
  }

  const std::string& name(Value value, char prefix) {
    return names_.try_emplace(value, cat(prefix, names_.size())).first->second;
  }

  std::string define(const Values& variables) {
    return join(variables, ", ",
                [&](Value variable) { return cat(name(variable, '%'), ": ", show_type(variable->type)); });
  }

  std::string list(std::span<const Value> values) {
    return join(values, ", ", [&](Value value) { return expr(value); });
  }

  std::string domain(std::span<const Value> indices) {
    return cat("for(",
               join(indices, ", ",
                    [&](Value index) {
                      const std::string bound = expr(index[0]);
                      return cat(name(index, 'i'), " < ", bound);
                    }),
               ")");
  }

  std::string expr(Value value) {
    if (const auto found = names_.find(value); found != names_.end()) return found->second;
    if (value.is(Op::Constant)) return show_constant(value);
    if (value.is(Op::Variable)) return name(value, '%');
    if (value.is(Op::Index) || value.is(Op::Counter)) return name(value, 'i');
    if (value.is(Op::Axis)) return cat("axis", value->payload);
    std::string text = spell(value);
    if (uses_[value] == 1 || value->operands.empty()) return text;
    line("let ", name(value, '$'), " = ", text);
    return names_[value];
  }

  std::string spell(Value value) {
    if (value.is(Op::Reduce)) {
      const std::string loops = domain(reduced_indices(value));
      return cat(name_of(reduction_of(value)), "(", loops, " ", list(std::span(value->operands).first(2)),
                 ")");
    }
    if (value.is(Op::Element)) {
      const std::string array = expr(value[0]);
      return cat(array, "[", list(subscripts_of(value)), "]");
    }
    std::string head(value.is(Op::Call) ? info(static_cast<MathFunction>(value->payload)).name
                                        : info(value->op).name);
    if (value.is(Op::Part) || value.is(Op::Stride)) head += cat(value->payload);
    const bool type_is_news = value.is(Op::Convert) || value.is(Op::Bitcast) || value.is(Op::Strided) ||
                              value.is(Op::View) || value.is(Op::Fetch) || value.is(Op::Undefined) ||
                              value->op >= Op::Lanes;
    if (type_is_news) head += cat("<", show_type(value->type), ">");
    return cat(head, "(", list(value->operands), ")");
  }

  std::string place(const Write& write) {
    const std::string array = expr(write.array);
    return cat(array, "[", list(write.subscripts), "]");
  }

  /// Prints `results = head(operands)`.
  void simple(const Values& results, std::string_view head, const Values& operands,
              std::string_view note = "") {
    const std::string arguments = list(operands);
    line(define(results), results.empty() ? "" : " = ", head, "(", arguments, ")", note);
  }

  void generate(std::string_view head, const Generate& s) {
    const std::string loops = domain(s.indices);
    const std::string value = s.value ? expr(s.value) : "empty";
    line(define({s.result}), " = ", head, " ", show_order(s.order), " ", loops, " ", value);
  }

  void show(const If& s) {
    line("if ", expr(s.condition));
    block(s.then);
    if (!s.otherwise.empty()) line("else");
    block(s.otherwise);
  }
  void show(const Scope& s) {
    line("scope ", show_label(s.label), "(", define(s.results), ")");
    block(s.body);
  }
  void show(const Loop& s) {
    const std::string initial = list(s.initial);
    const std::string trips = s.counter ? " " + domain(std::span(&s.counter, 1)) : "";
    line("loop ", show_label(s.label), "(", define(s.state), ") from(", initial, ")", trips);
    block(s.body);
  }
  void show(const Jump& s) { simple({}, "jump " + show_label(s.label), s.values); }
  void show(const Leave& s) { simple({}, cat("leave #", static_cast<int>(s.exit)), s.values); }
  void show(const Check& s) {
    simple({}, cat("check ", expr(s.condition), " else #", static_cast<int>(s.failure.exit)),
           s.failure.values);
  }
  void show(const NewIdentity& s) { simple({s.result}, "new_identity", {}); }
  void show(const Reshape& s) {
    simple({s.result, s.succeeded}, "reshape", concatenate(concatenate({s.source}, s.from), s.to));
  }
  void show(const Procedure& s) {
    line("procedure ", show_label(s.label), "(", define(s.parameters), ")");
    block(s.body);
  }
  void show(const Invoke& s) { simple(s.results, "invoke " + show_label(s.procedure), s.arguments); }
  void show(const CallOut& s) { simple(s.results, cat("call_out #", s.routine), s.arguments); }
  void show(const NewTable& s) { simple({s.result}, "new_table", {}); }
  void show(const PutRow& s) {
    simple({}, "put_row", concatenate({s.table, s.position}, s.values), cat(" form ", s.form));
  }
  void show(const MoveRow& s) { simple({}, "move_row", {s.table, s.from, s.to}); }
  void show(const GetRow& s) {
    simple(s.form ? Values{s.form} : s.results, s.form ? "get_form" : "get_row", {s.table, s.position});
  }
  void show(const Generate& s) { generate("generate", s); }
  void show(const Scan& s) { generate(cat("scan ", name_of(s.reduction), " axis(", s.axis, ")"), s.terms); }
  void show(const Assign& s) {
    const std::string loops = domain(s.indices);
    const std::string value = expr(s.write.value);
    line("assign ", loops, " ", place(s.write), " = ", value);
  }
  void show(const Evaluate& s) { simple({s.result}, "evaluate", {s.value}); }
  void show(const Nonzero& s) { simple(s.results, "nonzero", concatenate({s.mask, s.count}, s.shape)); }
  void show(const MatMul& s) {
    simple({s.result}, "matmul", concatenate({s.left, s.right, s.depth}, s.shape));
  }
  void show(const Allocate& s) {
    simple({s.result}, "allocate", s.shape, cat(" ", show_order(s.order), s.zeroed ? " zeroed" : ""));
  }
  void show(const Count& s) { simple({}, s.change > 0 ? "retain" : "release", {s.array}); }
  void show(const Nest& s) {
    const std::string loops = domain(s.indices);
    line("nest ", loops, s.serial.empty() ? "" : cat(" serial(", list(s.serial), ")"));
    indent_ += 2;
    for (const Write& write : s.writes) {
      const std::string value = expr(write.value);
      line(place(write), " = ", value);
    }
    for (std::size_t k = 0; k < s.totals.size(); ++k) {
      simple({s.results[k]}, name_of(reduction_of(s.totals[k])), {s.totals[k][0], s.totals[k][1]});
    }
    indent_ -= 2;
  }
  void show(const Gemm& s) { simple({}, "gemm", {s.target, s.left, s.right, s.rows, s.columns, s.depth}); }
  void show(const Load& s) { simple({s.result}, "load", {s.array, s.offset}); }
  void show(const Store& s) {
    simple({}, s.lanes == 1 ? "store" : cat("store_x", s.lanes), {s.array, s.offset, s.value});
  }
  void show(const Launch& s) {
    const std::string when = list(s.speculations);
    const std::string over = list(Values{s.extent, s.work});
    simple(s.results, cat("launch kernel", s.kernel), s.arguments,
           cat(" speculating(", when, ") over(", over, ")"));
  }

  std::ostringstream out_;
  std::size_t indent_ = 0;
  ValueMap<int> uses_;
  ValueMap<std::string> names_;
};

}  // namespace

std::string print(const Function& function) { return Printer().print(function); }

}  // namespace plait::ir
