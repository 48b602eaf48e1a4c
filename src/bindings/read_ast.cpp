#include "bindings/read_ast.h"

#include <nanobind/stl/complex.h>

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "support/text.h"
#include "syntax/schema.h"
#include "syntax/verify.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;
using namespace syntax;  // NOLINT(google-build-using-namespace): the reader names most of the grammar.

template <class... Parts>
[[noreturn]] void wrong_type(const Parts&... parts) {
  throw nb::type_error(cat(parts...).c_str());
}

template <class... Parts>
[[noreturn]] void bad_value(const Parts&... parts) {
  throw nb::value_error(cat(parts...).c_str());
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

std::string_view class_name(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

/// Hand-made nodes, and those of older Pythons, lack some fields: these count as `None`.
///
/// `field` is a literal. Making its name each time, or an `AttributeError`, would cost more than all the
/// rest.
nb::object get(nb::handle node, const char* field) {
  static std::unordered_map<const char*, nb::handle> names;
  nb::handle& name = names[field];
  if (!name.is_valid()) name = checked(PyUnicode_InternFromString(field)).release();
  PyObject* value = nullptr;
#if PY_VERSION_HEX >= 0x030D0000
  const int status = PyObject_GetOptionalAttr(node.ptr(), name.ptr(), &value);
#else
  const int status = _PyObject_LookupAttr(node.ptr(), name.ptr(), &value);
#endif
  if (status < 0) throw nb::python_error();
  return value != nullptr ? nb::steal(value) : nb::none();
}

std::vector<nb::object> items(nb::handle list) {
  if (list.is_none()) return {};
  if (!nb::isinstance<nb::list>(list) && !nb::isinstance<nb::tuple>(list)) {
    wrong_type("expected a list of ast nodes, got ", class_name(list));
  }
  std::vector<nb::object> found;
  for (const nb::handle item : list) found.push_back(nb::borrow(item));
  return found;
}

std::string utf8(nb::handle text) {
  if (!nb::isinstance<nb::str>(text)) wrong_type("expected a str in an ast node, got ", class_name(text));
  if (PyUnicode_IS_ASCII(text.ptr())) {
    return {static_cast<const char*>(PyUnicode_DATA(text.ptr())), nb::len(text)};
  }
  const auto bytes =
      nb::cast<nb::bytes>(checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogatepass")));
  return {bytes.c_str(), bytes.size()};
}

int small_int(nb::handle number) {
  int value = 0;
  if (!number.is_none() && !nb::try_cast(number, value)) {
    wrong_type("expected a small int in an ast node, got ", class_name(number));
  }
  return value;
}

/// The name of the class of `ast` that `node` belongs to, which must be `base` or derive from it.
std::string_view kind_of(nb::handle node, std::string_view base) {
  std::string_view kind;
  for (const nb::handle type : nb::borrow<nb::tuple>(Py_TYPE(node.ptr())->tp_mro)) {
    const std::string_view name = reinterpret_cast<PyTypeObject*>(type.ptr())->tp_name;
    if (name == base) return kind.empty() ? name : kind;
    // The last class before the base is the one from `ast`; any earlier ones are a user's.
    kind = name;
  }
  wrong_type("expected an ast.", base, ", got ", class_name(node));
}

template <class Enum, std::size_t Count>
Enum read_enum(nb::handle node, std::string_view base, const std::array<const char*, Count>& kinds) {
  const std::string_view kind = kind_of(node, base);
  const auto found = std::ranges::find(kinds, kind);
  if (found == kinds.end()) bad_value("unknown kind of ast node: ", kind);
  return static_cast<Enum>(found - kinds.begin());
}

Literal read_int(nb::handle number) {
  if (std::int64_t small = 0; nb::try_cast(number, small)) return small;
  BigInt big;
  if (std::uint64_t value = 0; nb::try_cast(number, value)) big.as_uint64 = value;
  // Unlike `str`, `Decimal` has no limit on the number of digits.
  big.decimal = utf8(nb::str(nb::module_::import_("decimal").attr("Decimal")(number)));
  big.nearest = PyLong_AsDouble(number.ptr());
  if (PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    big.nearest = (big.decimal.front() == '-' ? -1 : 1) * std::numeric_limits<double>::infinity();
  }
  return big;
}

/// Makes `node` hold the alternative with this name in the schema. Returns whether there is one.
template <class... Kinds>
bool emplace_kind(std::variant<Kinds...>& node, std::string_view kind) {
  return ((kSchema<Kinds>.name == kind && (node.template emplace<Kinds>(), true)) || ...);
}

/// The kinds of `ast` that the tree has under another name.
std::string_view own_kind(std::string_view kind) {
  if (kind == "Expr") return "ExprStmt";
  if (kind == "TryStar") return "Try";
  return kind.starts_with("Async") ? kind.substr(std::string_view("Async").size()) : kind;
}

/// Reads each node in two turns, with a stack of its own. The first turn fills in all but the ids of
/// the children, and notes where each belongs. The second, after the children, adds it to the tree.
class Reader {
 public:
  Statements read_all(const std::vector<nb::object>& statements) && {
    result_.block.resize(statements.size());
    for (std::size_t i = 0; i < statements.size(); ++i) read(statements[i], result_.block[i]);
    while (!found_.empty() || !stack_.empty()) {
      std::move(found_.rbegin(), found_.rend(), std::back_inserter(stack_));
      found_.clear();
      std::visit([this](auto& task) { take_turn(task); }, stack_.back());
    }
    if (const auto defect = find_defect(result_.tree)) bad_value("malformed ast: ", *defect);
    return std::move(result_);
  }

 private:
  template <class Id, class Node>
  struct Task {
    nb::object object;
    Id* slot;
    std::string_view enclosing_class;
    std::optional<Node> node;
  };
  using AnyTask = std::variant<Task<ExprId, Expr>, Task<PatternId, Pattern>, Task<StmtId, Stmt>>;

  template <class Id, class Node>
  void take_turn(Task<Id, Node>& task) {
    if (task.node) {
      *task.slot = result_.tree.add(std::move(*task.node));
      if constexpr (std::is_same_v<Node, Stmt>) result_.origins.push_back(task.object);
      if constexpr (std::is_same_v<Node, Expr>) result_.expr_origins.push_back(task.object);
      open_.erase(task.object.ptr());
      stack_.pop_back();
      return;
    }
    kind_ = kind_of(task.object, std::is_same_v<Node, Stmt>   ? "stmt"
                                 : std::is_same_v<Node, Expr> ? "expr"
                                                              : "pattern");
    if (!open_.insert(task.object.ptr()).second) bad_value("malformed ast: a ", kind_, " contains itself");
    enclosing_class_ = task.enclosing_class;
    Node& located = task.node.emplace();
    if (!emplace_kind(located.node, own_kind(kind_))) bad_value("unknown kind of ast node: ", kind_);
    located.position = {small_int(get(task.object, "lineno")), small_int(get(task.object, "col_offset"))};
    std::visit([&](auto& node) { read(task.object, node); }, located.node);
  }

  // Nodes and their parts

  template <Described Node>
  void read(nb::handle object, Node& node) {
    for_each_field(node, [&](const auto& field, auto& value) { read_field(object, field.name, value); });
    for_each_field(node, [&](const auto& field, auto& value) {
      if (field.mangled) mangle(value);
    });
    finish(object, node);
  }

  void finish(nb::handle /*object*/, auto& /*node*/) {}
  void finish(nb::handle /*object*/, FunctionDef& node) { node.is_async = kind_ == "AsyncFunctionDef"; }
  void finish(nb::handle /*object*/, For& node) { node.is_async = kind_ == "AsyncFor"; }
  void finish(nb::handle /*object*/, With& node) { node.is_async = kind_ == "AsyncWith"; }
  void finish(nb::handle /*object*/, Try& node) { node.is_star = kind_ == "TryStar"; }

  void finish(nb::handle /*object*/, Alias& alias) {
    if (alias.name == "*") return;
    alias.binds = alias.asname.value_or(alias.name.substr(0, alias.name.find('.')));
    mangle(alias.binds);
  }

  // The statements just found are the body of the class; its other children lie outside it.
  void finish(nb::handle object, ClassDef& /*node*/) {
    const std::string& name = class_names_.emplace_back(utf8(get(object, "name")));
    for (AnyTask& child : found_) {
      if (auto* stmt = std::get_if<Task<StmtId, Stmt>>(&child)) stmt->enclosing_class = name;
    }
  }

  // Fields

  void read_field(nb::handle owner, const char* name, auto& value) { read(get(owner, name), value); }

  static void read_field(nb::handle owner, const char* /*name*/, TypeParamKind& kind) {
    kind = read_enum<TypeParamKind>(owner, "type_param", std::array{"TypeVar", "ParamSpec", "TypeVarTuple"});
  }

  void read_field(nb::handle owner, const char* /*name*/, std::vector<DictItem>& entries) {
    read_pairs(get(owner, "keys"), get(owner, "values"), entries);
  }

  void read_field(nb::handle owner, const char* /*name*/, std::vector<Comparison>& comparisons) {
    read_pairs(get(owner, "ops"), get(owner, "comparators"), comparisons);
  }

  template <class Pair>
  void read_pairs(nb::handle left_list, nb::handle right_list, std::vector<Pair>& pairs) {
    const std::vector<nb::object> left = items(left_list);
    const std::vector<nb::object> right = items(right_list);
    if (left.size() != right.size()) bad_value("malformed ast: the lists of a ", kind_, " differ in length");
    pairs.resize(left.size());
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      auto& [first, second] = pairs[i];
      read(left[i], first);
      read(right[i], second);
    }
  }

  void read_field(nb::handle owner, const char* /*name*/, Parameters& parameters) {
    const nb::object arguments = get(owner, "args");
    kind_of(arguments, "arguments");
    std::vector<std::pair<nb::object, ParameterKind>> declared;
    std::vector<nb::object> defaults;
    const auto declare = [&](const char* field, ParameterKind kind) {
      const nb::object value = get(arguments, field);
      const bool is_single = kind == ParameterKind::VarPositional || kind == ParameterKind::VarKeyword;
      for (const nb::object& arg : is_single && !value.is_none() ? std::vector{value} : items(value)) {
        declared.emplace_back(arg, kind);
      }
    };
    // Defaults belong to the last parameters declared so far.
    const auto add_defaults = [&](const char* field) {
      const std::vector<nb::object> values = items(get(arguments, field));
      if (defaults.size() + values.size() > declared.size()) bad_value("malformed ast: too many ", field);
      defaults.resize(declared.size() - values.size(), nb::none());
      defaults.insert(defaults.end(), values.begin(), values.end());
    };
    declare("posonlyargs", ParameterKind::PositionalOnly);
    declare("args", ParameterKind::PositionalOrKeyword);
    add_defaults("defaults");
    declare("vararg", ParameterKind::VarPositional);
    declare("kwonlyargs", ParameterKind::KeywordOnly);
    add_defaults("kw_defaults");
    declare("kwarg", ParameterKind::VarKeyword);
    defaults.resize(declared.size(), nb::none());

    parameters.resize(declared.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto& [arg, kind] = declared[i];
      parameters[i].kind = kind;
      read(get(arg, "arg"), parameters[i].name);
      mangle(parameters[i].name);
      read(get(arg, "annotation"), parameters[i].annotation);
      read(defaults[i], parameters[i].default_value);
    }
  }

  // Values. Children are noted by address, so a vector gets its size before its elements are read.

  template <class Value>
  void read(nb::handle list, std::vector<Value>& values) {
    const std::vector<nb::object> objects = items(list);
    values.resize(objects.size());
    for (std::size_t i = 0; i < objects.size(); ++i) read(objects[i], values[i]);
  }

  template <class Value>
  void read(nb::handle object, std::optional<Value>& value) {
    if (!object.is_none()) read(object, value.emplace());
  }

  void read(nb::handle object, ExprId& id) { note<Expr>(object, id); }
  void read(nb::handle object, PatternId& id) { note<Pattern>(object, id); }
  void read(nb::handle object, StmtId& id) { note<Stmt>(object, id); }

  template <class Node, class Id>
  void note(nb::handle object, Id& slot) {
    found_.emplace_back(Task<Id, Node>{nb::borrow(object), &slot, enclosing_class_, std::nullopt});
  }

  static void read(nb::handle object, std::string& text) { text = utf8(object); }
  static void read(nb::handle object, int& number) { number = small_int(object); }
  static void read(nb::handle object, bool& flag) { flag = small_int(object) != 0; }
  static void read(nb::handle object, Literal& literal) { literal = read_literal(object); }

  static void read(nb::handle object, BoolOperator& op) {
    op = read_enum<BoolOperator>(object, "boolop", std::array{"And", "Or"});
  }

  static void read(nb::handle object, UnaryOperator& op) {
    op = read_enum<UnaryOperator>(object, "unaryop", std::array{"Invert", "Not", "UAdd", "USub"});
  }

  static void read(nb::handle object, BinaryOperator& op) {
    constexpr std::array kKinds{"Add",    "Sub",    "Mult",  "MatMult", "Div",    "Mod",     "Pow",
                                "LShift", "RShift", "BitOr", "BitXor",  "BitAnd", "FloorDiv"};
    op = read_enum<BinaryOperator>(object, "operator", kKinds);
  }

  static void read(nb::handle object, CompareOperator& op) {
    constexpr std::array kKinds{"Eq", "NotEq", "Lt", "LtE", "Gt", "GtE", "Is", "IsNot", "In", "NotIn"};
    op = read_enum<CompareOperator>(object, "cmpop", kKinds);
  }

  // Private names

  template <class Value>
  void mangle(Value& value) const {
    if constexpr (std::is_same_v<Value, std::string>) {
      const std::size_t start = enclosing_class_.find_first_not_of('_');
      if (start == std::string_view::npos || !value.starts_with("__") || value.ends_with("__")) return;
      value = cat("_", enclosing_class_.substr(start), value);
    } else if constexpr (std::is_same_v<Value, std::optional<std::string>>) {
      if (value) mangle(*value);
    } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
      for (std::string& name : value) mangle(name);
    }
  }

  Statements result_;
  std::deque<AnyTask> stack_;           ///< A deque, since tasks point into those below them.
  std::vector<AnyTask> found_;          ///< The children of the node being read.
  std::unordered_set<PyObject*> open_;  ///< That node and its ancestors.
  std::string_view kind_;               ///< Its class in `ast`.
  std::string_view enclosing_class_;    ///< The innermost class statement around it, if any.
  std::deque<std::string> class_names_;
};

}  // namespace

Literal read_literal(nb::handle value) {
  PyObject* object = value.ptr();
  if (value.is_none()) return None{};
  if (object == Py_Ellipsis) return Ellipsis{};
  if (PyBool_Check(object)) return object == Py_True;
  if (PyLong_CheckExact(object)) return read_int(value);
  if (PyFloat_CheckExact(object)) return PyFloat_AsDouble(object);
  if (PyComplex_CheckExact(object)) return nb::cast<std::complex<double>>(value);
  if (PyUnicode_CheckExact(object)) return utf8(value);
  return OtherLiteral{std::string(class_name(value))};
}

Statements read_statements(nb::handle statements) {
  const bool is_list = nb::isinstance<nb::list>(statements) || nb::isinstance<nb::tuple>(statements);
  return Reader().read_all(is_list ? items(statements) : std::vector{nb::borrow(statements)});
}

Statements read_definition(nb::handle funcdef) {
  if (own_kind(kind_of(funcdef, "stmt")) != "FunctionDef") {
    wrong_type("expected an ast.FunctionDef, got ", class_name(funcdef));
  }
  return read_statements(funcdef);
}

Function read_function(nb::handle funcdef) {
  Statements read = read_definition(funcdef);
  return {std::move(read.tree), read.block.front()};
}

}  // namespace plait::bindings
