#include "syntax/tree.h"

#include <array>

#include "syntax/schema.h"

namespace plait::syntax {
namespace {

constexpr auto kDescription = []<class Node>(const Node&) { return kSchema<Node>.description; };

}  // namespace

std::string_view describe(const Expr& expr) { return std::visit(kDescription, expr.node); }
std::string_view describe(const Stmt& stmt) { return std::visit(kDescription, stmt.node); }

std::string_view spelling(BoolOperator op) { return op == BoolOperator::And ? "and" : "or"; }

std::string_view spelling(UnaryOperator op) {
  constexpr std::array kSpellings{"~", "not", "+", "-"};
  return kSpellings.at(static_cast<std::size_t>(op));
}

std::string_view spelling(BinaryOperator op) {
  constexpr std::array kSpellings{"+", "-", "*", "@", "/", "%", "**", "<<", ">>", "|", "^", "&", "//"};
  return kSpellings.at(static_cast<std::size_t>(op));
}

std::string_view spelling(CompareOperator op) {
  constexpr std::array kSpellings{"==", "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in"};
  return kSpellings.at(static_cast<std::size_t>(op));
}

}  // namespace plait::syntax
