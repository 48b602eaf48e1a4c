// The syntax tree: the whole grammar of Python 3.11 to 3.14, in plain structs named as in `ast`.
//
// Nodes live in flat vectors and refer to one another by id, so no depth of nesting makes a copy or
// a destructor recurse. A node is added after its children and has at most one parent.
//
// Where this tree departs from `ast`:
// - There is no `ctx`. Its place says whether an expression is loaded, stored or deleted.
// - `async def`, `async for`, `async with` and `except*` are flags on the plain statements.
// - `arguments` is one list of parameters, each with its own default.
// - Private names are already mangled: inside `class A`, `__x` is `_A__x`.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace plait::syntax {

enum class ExprId : std::uint32_t {};
enum class PatternId : std::uint32_t {};
enum class StmtId : std::uint32_t {};

using Exprs = std::vector<ExprId>;
using Patterns = std::vector<PatternId>;
using Block = std::vector<StmtId>;

/// Where a node starts. Lines count from 1 (0: unknown), columns in UTF-8 bytes from 0.
struct Position {
  int line = 0;
  int column = 0;
};

// Literals

struct None {};
struct Ellipsis {};

/// An integer that does not fit `std::int64_t`.
struct BigInt {
  std::optional<std::uint64_t> as_uint64;
  double nearest = 0;  ///< Infinite where `float()` would raise `OverflowError`.
  std::string decimal;
};

/// Bytes, or anything else that a hand-made `ast.Constant` holds.
struct OtherLiteral {
  std::string type_name;
};

/// A `std::string` is a `str` in UTF-8, with lone surrogates encoded like any other code point.
using Literal = std::variant<None, Ellipsis, bool, std::int64_t, BigInt, double, std::complex<double>,
                             std::string, OtherLiteral>;

// Operators

enum class BoolOperator : std::uint8_t { And, Or };
enum class UnaryOperator : std::uint8_t { Invert, Not, UAdd, USub };
enum class BinaryOperator : std::uint8_t {
  Add,
  Sub,
  Mult,
  MatMult,
  Div,
  Mod,
  Pow,
  LShift,
  RShift,
  BitOr,
  BitXor,
  BitAnd,
  FloorDiv,
};
enum class CompareOperator : std::uint8_t { Eq, NotEq, Lt, LtE, Gt, GtE, Is, IsNot, In, NotIn };

// Parts of nodes

enum class ParameterKind : std::uint8_t {
  PositionalOnly,
  PositionalOrKeyword,
  VarPositional,
  KeywordOnly,
  VarKeyword,
};

struct Parameter {
  std::string name;
  ParameterKind kind = ParameterKind::PositionalOrKeyword;
  std::optional<ExprId> annotation;
  std::optional<ExprId> default_value;
};

/// In the order of the signature, which is that of `ParameterKind`.
using Parameters = std::vector<Parameter>;

struct Keyword {
  std::optional<std::string> arg;  ///< Absent for `**value`.
  ExprId value{};
};

struct DictItem {
  std::optional<ExprId> key;  ///< Absent for `**value`.
  ExprId value{};
};

/// One `op right` of a comparison.
struct Comparison {
  CompareOperator op{};
  ExprId right{};
};

/// One `for target in iter if ...` clause.
struct Comprehension {
  ExprId target{};
  ExprId iter{};
  Exprs ifs;
  bool is_async = false;
};

enum class TypeParamKind : std::uint8_t { TypeVar, ParamSpec, TypeVarTuple };

struct TypeParam {
  std::string name;
  TypeParamKind kind = TypeParamKind::TypeVar;
  std::optional<ExprId> bound;
  std::optional<ExprId> default_value;
};

struct Alias {
  std::string name;  ///< May be dotted, or `*`.
  std::optional<std::string> asname;
  std::optional<std::string> binds;  ///< The variable that is bound; absent for `*`.
};

struct WithItem {
  ExprId context_expr{};
  std::optional<ExprId> optional_vars;
};

struct ExceptHandler {
  std::optional<ExprId> type;
  std::optional<std::string> name;
  Block body;
};

struct MatchCase {
  PatternId pattern{};
  std::optional<ExprId> guard;
  Block body;
};

// One line a node keeps the grammar readable as a table.
// clang-format off

// Expressions

struct BoolOp { BoolOperator op{}; Exprs values; };
struct NamedExpr { ExprId target{}; ExprId value{}; };
struct BinOp { ExprId left{}; BinaryOperator op{}; ExprId right{}; };
struct UnaryOp { UnaryOperator op{}; ExprId operand{}; };
struct Lambda { Parameters parameters; ExprId body{}; };
struct IfExp { ExprId test{}; ExprId body{}; ExprId orelse{}; };
struct Dict { std::vector<DictItem> items; };
struct Set { Exprs elts; };
struct ListComp { ExprId elt{}; std::vector<Comprehension> generators; };
struct SetComp { ExprId elt{}; std::vector<Comprehension> generators; };
struct DictComp { ExprId key{}; ExprId value{}; std::vector<Comprehension> generators; };
struct GeneratorExp { ExprId elt{}; std::vector<Comprehension> generators; };
struct Await { ExprId value{}; };
struct Yield { std::optional<ExprId> value; };
struct YieldFrom { ExprId value{}; };
struct Compare { ExprId left{}; std::vector<Comparison> comparisons; };
struct Call { ExprId func{}; Exprs args; std::vector<Keyword> keywords; };
/// `conversion` is -1, or one of 's', 'r' and 'a'.
struct FormattedValue { ExprId value{}; int conversion = -1; std::optional<ExprId> format_spec; };
struct Interpolation { ExprId value{}; int conversion = -1; std::optional<ExprId> format_spec; };
struct JoinedStr { Exprs values; };
struct TemplateStr { Exprs values; };
struct Constant { Literal value; };
struct Attribute { ExprId value{}; std::string attr; };
struct Subscript { ExprId value{}; ExprId slice{}; };
struct Starred { ExprId value{}; };
struct Name { std::string id; };
struct List { Exprs elts; };
struct Tuple { Exprs elts; };
struct Slice { std::optional<ExprId> lower, upper, step; };

// Patterns

struct MatchValue { ExprId value{}; };
struct MatchSingleton { Literal value; };
struct MatchSequence { Patterns patterns; };
struct MatchMapping { Exprs keys; Patterns patterns; std::optional<std::string> rest; };
struct MatchClass {
  ExprId cls{};
  Patterns patterns;
  std::vector<std::string> kwd_attrs;
  Patterns kwd_patterns;
};
struct MatchStar { std::optional<std::string> name; };
struct MatchAs { std::optional<PatternId> pattern; std::optional<std::string> name; };
struct MatchOr { Patterns patterns; };

// Statements

struct FunctionDef {
  std::string name;
  Parameters parameters;
  Block body;
  Exprs decorator_list;
  std::optional<ExprId> returns;
  std::vector<TypeParam> type_params;
  bool is_async = false;
};
struct ClassDef {
  std::string name;
  Exprs bases;
  std::vector<Keyword> keywords;
  Block body;
  Exprs decorator_list;
  std::vector<TypeParam> type_params;
};
struct Return { std::optional<ExprId> value; };
struct Delete { Exprs targets; };
struct Assign { Exprs targets; ExprId value{}; };
struct TypeAlias { ExprId name{}; std::vector<TypeParam> type_params; ExprId value{}; };
struct AugAssign { ExprId target{}; BinaryOperator op{}; ExprId value{}; };
/// `simple`: the target is a name without parentheses.
struct AnnAssign { ExprId target{}; ExprId annotation{}; std::optional<ExprId> value; bool simple = true; };
struct For { ExprId target{}; ExprId iter{}; Block body; Block orelse; bool is_async = false; };
struct While { ExprId test{}; Block body; Block orelse; };
struct If { ExprId test{}; Block body; Block orelse; };
struct With { std::vector<WithItem> items; Block body; bool is_async = false; };
struct Match { ExprId subject{}; std::vector<MatchCase> cases; };
struct Raise { std::optional<ExprId> exc, cause; };
struct Try {
  Block body;
  std::vector<ExceptHandler> handlers;
  Block orelse;
  Block finalbody;
  bool is_star = false;
};
struct Assert { ExprId test{}; std::optional<ExprId> msg; };
struct Import { std::vector<Alias> names; };
struct ImportFrom { std::optional<std::string> module; std::vector<Alias> names; int level = 0; };
struct Global { std::vector<std::string> names; };
struct Nonlocal { std::vector<std::string> names; };
/// `ast.Expr`.
struct ExprStmt { ExprId value{}; };
struct Pass {};
struct Break {};
struct Continue {};

// clang-format on

using ExprNode =
    std::variant<BoolOp, NamedExpr, BinOp, UnaryOp, Lambda, IfExp, Dict, Set, ListComp, SetComp, DictComp,
                 GeneratorExp, Await, Yield, YieldFrom, Compare, Call, FormattedValue, Interpolation,
                 JoinedStr, TemplateStr, Constant, Attribute, Subscript, Starred, Name, List, Tuple, Slice>;
using PatternNode = std::variant<MatchValue, MatchSingleton, MatchSequence, MatchMapping, MatchClass,
                                 MatchStar, MatchAs, MatchOr>;
using StmtNode = std::variant<FunctionDef, ClassDef, Return, Delete, Assign, TypeAlias, AugAssign, AnnAssign,
                              For, While, If, With, Match, Raise, Try, Assert, Import, ImportFrom, Global,
                              Nonlocal, ExprStmt, Pass, Break, Continue>;

/// A node and its place in the source.
template <class Variant>
struct Located {
  Variant node;
  Position position;

  /// The node if it is a `Kind`, else null.
  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&node);
  }

  template <class Kind>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Kind>(node);
  }
};

using Expr = Located<ExprNode>;
using Pattern = Located<PatternNode>;
using Stmt = Located<StmtNode>;

/// Owns the nodes of some statements. Adding a node invalidates references to others, never ids.
class Tree {
 public:
  ExprId add(Expr expr) { return append<ExprId>(exprs_, std::move(expr)); }
  PatternId add(Pattern pattern) { return append<PatternId>(patterns_, std::move(pattern)); }
  StmtId add(Stmt stmt) { return append<StmtId>(stmts_, std::move(stmt)); }

  const Expr& operator[](ExprId id) const { return exprs_[static_cast<std::size_t>(id)]; }
  const Pattern& operator[](PatternId id) const { return patterns_[static_cast<std::size_t>(id)]; }
  const Stmt& operator[](StmtId id) const { return stmts_[static_cast<std::size_t>(id)]; }

  [[nodiscard]] std::size_t expr_count() const { return exprs_.size(); }
  [[nodiscard]] std::size_t pattern_count() const { return patterns_.size(); }
  [[nodiscard]] std::size_t stmt_count() const { return stmts_.size(); }

 private:
  template <class Id, class Node>
  static Id append(std::vector<Node>& nodes, Node node) {
    nodes.push_back(std::move(node));
    return static_cast<Id>(nodes.size() - 1);
  }

  std::vector<Expr> exprs_;
  std::vector<Pattern> patterns_;
  std::vector<Stmt> stmts_;
};

/// What a reader returns: a tree, and the `FunctionDef` at its root.
struct Function {
  Tree tree;
  StmtId root{};

  [[nodiscard]] const FunctionDef& def() const { return std::get<FunctionDef>(tree[root].node); }
};

/// The kind of a node, for a message: "a lambda", "a try statement".
std::string_view describe(const Expr& expr);
std::string_view describe(const Stmt& stmt);

/// The operator as Python spells it: "and", "~", "//", "not in".
std::string_view spelling(BoolOperator op);
std::string_view spelling(UnaryOperator op);
std::string_view spelling(BinaryOperator op);
std::string_view spelling(CompareOperator op);

}  // namespace plait::syntax
