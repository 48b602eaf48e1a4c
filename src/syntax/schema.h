// Each kind of node, described once. The `ast` reader, the printer and the generic walk read it.
#pragma once

#include <string_view>
#include <tuple>

#include "syntax/tree.h"

namespace plait::syntax {

template <class Owner, class Value>
struct Field {
  const char* name;  ///< As in `ast`, where it has this field.
  Value Owner::* member;
  bool mangled;  ///< Holds names that a class makes private.
};

template <class... Fields>
struct Schema {
  std::string_view name;
  std::string_view description;  ///< For messages. Empty for the parts of nodes and for patterns.
  std::tuple<Fields...> fields;  ///< Children come in their order of evaluation, where they have one.
};

template <class Owner, class Value>
constexpr Field<Owner, Value> field(const char* name, Value Owner::* member) {
  return {name, member, false};
}

template <class Owner, class Value>
constexpr Field<Owner, Value> identifier(const char* name, Value Owner::* member) {
  return {name, member, true};
}

template <class... Fields>
constexpr Schema<Fields...> schema(std::string_view name, std::string_view description, Fields... fields) {
  return {name, description, {fields...}};
}

template <class Node>
inline constexpr auto kSchema = nullptr;

/// A node or a part of one, as opposed to an id, a name, a number or a container.
template <class Node>
concept Described = requires { kSchema<Node>.fields; };

/// Calls `visit(field, value)` for each field of `node`, which may be const.
template <class Node, class Visit>
void for_each_field(Node& node, Visit visit) {
  std::apply([&](const auto&... fields) { (visit(fields, node.*fields.member), ...); },
             kSchema<std::remove_const_t<Node>>.fields);
}

// Macros, so that a row names its node once and each of its fields once.
// NOLINTBEGIN(cppcoreguidelines-macro-usage, bugprone-macro-parentheses)
#define NODE(Kind, description, ...)                              \
  template <>                                                     \
  inline constexpr auto kSchema<Kind> = [] {                      \
    using Node [[maybe_unused]] = Kind;                           \
    return schema(#Kind, description __VA_OPT__(, ) __VA_ARGS__); \
  }()
#define PART(Kind, ...) NODE(Kind, "", __VA_ARGS__)
#define FIELD(name) field(#name, &Node::name)
#define NAME(name) identifier(#name, &Node::name)
// NOLINTEND(cppcoreguidelines-macro-usage, bugprone-macro-parentheses)

PART(Parameter, NAME(name), FIELD(kind), FIELD(annotation), FIELD(default_value));
PART(Keyword, FIELD(arg), FIELD(value));
PART(DictItem, FIELD(key), FIELD(value));
PART(Comparison, FIELD(op), FIELD(right));
PART(Comprehension, FIELD(iter), FIELD(target), FIELD(ifs), FIELD(is_async));
PART(TypeParam, NAME(name), FIELD(kind), FIELD(bound), FIELD(default_value));
PART(Alias, FIELD(name), FIELD(asname), NAME(binds));
PART(WithItem, FIELD(context_expr), FIELD(optional_vars));
PART(ExceptHandler, FIELD(type), NAME(name), FIELD(body));
PART(MatchCase, FIELD(pattern), FIELD(guard), FIELD(body));

NODE(BoolOp, "a boolean operation", FIELD(op), FIELD(values));
NODE(NamedExpr, "an assignment expression", FIELD(value), FIELD(target));
NODE(BinOp, "a binary operation", FIELD(left), FIELD(op), FIELD(right));
NODE(UnaryOp, "a unary operation", FIELD(op), FIELD(operand));
NODE(Lambda, "a lambda", FIELD(parameters), FIELD(body));
NODE(IfExp, "a conditional expression", FIELD(test), FIELD(body), FIELD(orelse));
NODE(Dict, "a dict", FIELD(items));
NODE(Set, "a set", FIELD(elts));
NODE(ListComp, "a list comprehension", FIELD(generators), FIELD(elt));
NODE(SetComp, "a set comprehension", FIELD(generators), FIELD(elt));
NODE(DictComp, "a dict comprehension", FIELD(generators), FIELD(key), FIELD(value));
NODE(GeneratorExp, "a generator expression", FIELD(generators), FIELD(elt));
NODE(Await, "an await expression", FIELD(value));
NODE(Yield, "a yield expression", FIELD(value));
NODE(YieldFrom, "a yield from expression", FIELD(value));
NODE(Compare, "a comparison", FIELD(left), FIELD(comparisons));
NODE(Call, "a call", FIELD(func), FIELD(args), FIELD(keywords));
NODE(FormattedValue, "a field of an f-string", FIELD(value), FIELD(conversion), FIELD(format_spec));
NODE(Interpolation, "a field of a t-string", FIELD(value), FIELD(conversion), FIELD(format_spec));
NODE(JoinedStr, "an f-string", FIELD(values));
NODE(TemplateStr, "a t-string", FIELD(values));
NODE(Constant, "a constant", FIELD(value));
NODE(Attribute, "an attribute", FIELD(value), NAME(attr));
NODE(Subscript, "a subscript", FIELD(value), FIELD(slice));
NODE(Starred, "a starred expression", FIELD(value));
NODE(Name, "a name", NAME(id));
NODE(List, "a list", FIELD(elts));
NODE(Tuple, "a tuple", FIELD(elts));
NODE(Slice, "a slice", FIELD(lower), FIELD(upper), FIELD(step));

PART(MatchValue, FIELD(value));
PART(MatchSingleton, FIELD(value));
PART(MatchSequence, FIELD(patterns));
PART(MatchMapping, FIELD(keys), FIELD(patterns), NAME(rest));
PART(MatchClass, FIELD(cls), FIELD(patterns), FIELD(kwd_attrs), FIELD(kwd_patterns));
PART(MatchStar, NAME(name));
PART(MatchAs, FIELD(pattern), NAME(name));
PART(MatchOr, FIELD(patterns));

NODE(FunctionDef, "a function definition", NAME(name), FIELD(is_async), FIELD(decorator_list),
     FIELD(type_params), FIELD(parameters), FIELD(returns), FIELD(body));
NODE(ClassDef, "a class definition", NAME(name), FIELD(decorator_list), FIELD(type_params), FIELD(bases),
     FIELD(keywords), FIELD(body));
NODE(Return, "a return statement", FIELD(value));
NODE(Delete, "a del statement", FIELD(targets));
NODE(Assign, "an assignment", FIELD(value), FIELD(targets));
NODE(TypeAlias, "a type statement", FIELD(name), FIELD(type_params), FIELD(value));
NODE(AugAssign, "an augmented assignment", FIELD(target), FIELD(op), FIELD(value));
NODE(AnnAssign, "an annotated assignment", FIELD(value), FIELD(target), FIELD(annotation), FIELD(simple));
NODE(For, "a for loop", FIELD(is_async), FIELD(iter), FIELD(target), FIELD(body), FIELD(orelse));
NODE(While, "a while loop", FIELD(test), FIELD(body), FIELD(orelse));
NODE(If, "an if statement", FIELD(test), FIELD(body), FIELD(orelse));
NODE(With, "a with statement", FIELD(is_async), FIELD(items), FIELD(body));
NODE(Match, "a match statement", FIELD(subject), FIELD(cases));
NODE(Raise, "a raise statement", FIELD(exc), FIELD(cause));
NODE(Try, "a try statement", FIELD(is_star), FIELD(body), FIELD(handlers), FIELD(orelse), FIELD(finalbody));
NODE(Assert, "an assert statement", FIELD(test), FIELD(msg));
NODE(Import, "an import statement", FIELD(names));
NODE(ImportFrom, "an import statement", FIELD(module), FIELD(names), FIELD(level));
NODE(Global, "a global statement", NAME(names));
NODE(Nonlocal, "a nonlocal statement", NAME(names));
NODE(ExprStmt, "an expression statement", FIELD(value));
NODE(Pass, "a pass statement");
NODE(Break, "a break statement");
NODE(Continue, "a continue statement");

#undef NAME
#undef FIELD
#undef PART
#undef NODE

}  // namespace plait::syntax
