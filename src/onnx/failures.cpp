#include "onnx/failures.h"

#include <algorithm>
#include <ranges>

#include "ir/traverse.h"
#include "support/text.h"

namespace plait::onnx {
namespace {

using graph::Form;
using graph::Kind;

/// How their descriptions begin.
constexpr std::string_view kLeftToOperators[] = {
    "CompilerBugWarning",
    "IndexError: index ? is out of bounds for axis",
    "IndexError: boolean index did not match",
    "IndexError: operands could not be broadcast",
    "MemoryError",
    "ValueError: all the input array dimensions",
    "ValueError: all input arrays must have the same shape",
    "ValueError: array is too big",
    "ValueError: can only specify one unknown dimension",
    "ValueError: cannot reshape array",
    "ValueError: could not broadcast input array",
    "ValueError: non-broadcastable output operand",
    "ValueError: operands could not be broadcast",
    "ValueError: setting an array element with a sequence",
    "ValueError: shape-mismatch for sum",
    "ValueError: shapes (",
};

std::string without_fields(std::string format) {
  for (std::size_t open = format.find('{'); open != std::string::npos; open = format.find('{', open)) {
    format.replace(open, std::min(format.find('}', open), format.size()) - open + 1, "?");
  }
  return format;
}

std::string text_of(const Form& form) {
  if (form.type.kind == Kind::String) return form.type.name;
  if (form.type.kind == Kind::Formatted) return without_fields(text_of(form.items.front()));
  return form.type.kind == Kind::Text ? join(form.items, "", text_of) : "?";
}

}  // namespace

bool only_fails(const Plan& plan, ir::Block::const_iterator first, ir::Block::const_iterator end) {
  if (first == end || std::prev(end)->as<ir::Leave>() == nullptr) return false;
  std::set<ir::Label> own;
  bool escapes = false;
  const std::ranges::subrange statements(first, end);
  ir::for_each_statement(statements, [&](const ir::Statement& statement) {
    if (const auto* scope = statement.as<ir::Scope>()) own.insert(scope->label);
    if (const auto* loop = statement.as<ir::Loop>()) own.insert(loop->label);
    const auto* jump = statement.as<ir::Jump>();
    escapes |= plan.returns(statement) || (jump != nullptr && !own.contains(jump->label));
  });
  return !escapes;
}

bool is_left_to_operators(const graph::Exit& exit) {
  // The library names the classes of its exceptions. A program has to look one up, which gives it a handle.
  if (exit.reason != graph::Exit::Reason::Raise || exit.form.items.front().type.handle >= 0) return false;
  const std::string description = describe(exit);
  return std::ranges::any_of(kLeftToOperators,
                             [&](std::string_view start) { return description.starts_with(start); });
}

ir::Leave new_failure(Plan& plan, std::string exception, std::string message) {
  const Form error{{Kind::Exception},
                   {{{.kind = Kind::ExceptionClass, .name = std::move(exception)}},
                    {{.kind = Kind::String, .name = std::move(message)}}}};
  plan.program.exits.push_back({graph::Exit::Reason::Raise, error});
  return {static_cast<ir::ExitId>(plan.program.exits.size() - 1)};
}

std::string describe(const graph::Exit& exit) {
  using enum graph::Exit::Reason;
  if (exit.reason == Refusal) return cat("not exported: ", text_of(exit.form));
  if (exit.reason == IntegerOverflow) return "OverflowError: a Python int outgrew 64 bits";
  const std::string& qualified = exit.form.items.front().type.name;
  const std::string name = qualified.substr(qualified.rfind('.') + 1);
  const std::string message = join(exit.form.items | std::views::drop(1), ", ", text_of);
  return message.empty() ? name : cat(name, ": ", message);
}

}  // namespace plait::onnx
