#include "syntax/print.h"

#include <array>
#include <charconv>
#include <iomanip>
#include <iterator>

#include "support/overloaded.h"
#include "support/text.h"
#include "syntax/schema.h"

namespace plait::syntax {
namespace {

std::string_view spelling(ParameterKind kind) {
  constexpr std::array kSpellings{"positional-only", "plain", "*", "keyword-only", "**"};
  return kSpellings.at(static_cast<std::size_t>(kind));
}

std::string_view spelling(TypeParamKind kind) {
  constexpr std::array kSpellings{"TypeVar", "ParamSpec", "TypeVarTuple"};
  return kSpellings.at(static_cast<std::size_t>(kind));
}

/// The shortest text that reads back as `value`, and not as an integer.
std::string float_text(double value) {
  std::array<char, 32> buffer{};
  const std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string literal_text(const Literal& literal) {
  return std::visit(Overloaded{
                        [](None) -> std::string { return "None"; },
                        [](Ellipsis) -> std::string { return "..."; },
                        [](bool value) -> std::string { return value ? "True" : "False"; },
                        [](std::int64_t value) { return std::to_string(value); },
                        [](const BigInt& value) {
                          return cat(value.as_uint64 ? "uint64(" : "bigint(", value.decimal, " ~ ",
                                     float_text(value.nearest), ")");
                        },
                        [](double value) { return float_text(value); },
                        [](std::complex<double> value) {
                          return cat("complex(", float_text(value.real()), ", ", float_text(value.imag()),
                                     ")");
                        },
                        [](const std::string& value) { return cat(std::quoted(value)); },
                        [](const OtherLiteral& value) { return cat("<", value.type_name, ">"); },
                    },
                    literal);
}

template <class Value>
bool is_left_out(const Value& value) {
  if constexpr (requires { value.empty(); }) return value.empty();
  if constexpr (requires { value.has_value(); }) return !value.has_value();
  if constexpr (std::is_same_v<Value, bool>) return !value;
  return false;
}

/// Fields that hold statements, and so are printed below their owner's line.
template <class Value>
constexpr bool kIsNested =
    std::is_same_v<Value, Block> || std::is_same_v<Value, std::vector<ExceptHandler>> ||
    std::is_same_v<Value, std::vector<MatchCase>>;

/// Expands one node at a time into text and further nodes, so that depth costs no stack.
class Printer {
 public:
  explicit Printer(const Tree& tree) : tree_(tree) {}

  std::string print(StmtId root) {
    std::string text;
    std::vector<Piece> pending{Line{root, 0}};
    while (!pending.empty()) {
      const Piece piece = std::move(pending.back());
      pending.pop_back();
      std::visit(Overloaded{[&](const std::string& part) { text += part; }, [&](auto node) { expand(node); }},
                 piece);
      std::move(pieces_.rbegin(), pieces_.rend(), std::back_inserter(pending));
      pieces_.clear();
    }
    return text;
  }

 private:
  struct Line {
    StmtId stmt;
    std::size_t indent;
  };
  using Piece = std::variant<std::string, ExprId, PatternId, Line>;

  void expand(ExprId id) {
    std::visit([this](const auto& node) { write(node); }, tree_[id].node);
  }

  void expand(PatternId id) {
    std::visit([this](const auto& node) { write(node); }, tree_[id].node);
  }

  void expand(Line line) {
    const Stmt& stmt = tree_[line.stmt];
    const std::string position = cat(" @", stmt.position.line, ":", stmt.position.column);
    std::visit([&](const auto& node) { write_lines(node, line.indent, position); }, stmt.node);
  }

  void write_lines(StmtId stmt, std::size_t indent) { pieces_.emplace_back(Line{stmt, indent}); }

  template <Described Node>
  void write_lines(const Node& node, std::size_t indent, std::string_view suffix = "") {
    text(std::string(indent, ' '));
    write(node);
    text(cat(suffix, "\n"));
    for_each_field(node, [&]<class Value>(const auto& field, const Value& value) {
      if constexpr (kIsNested<Value>) {
        if (!value.empty()) text(cat(std::string(indent + 2, ' '), field.name, ":\n"));
        for (const auto& item : value) write_lines(item, indent + 4);
      }
    });
  }

  template <Described Node>
  void write(const Node& node) {
    text(kSchema<Node>.name);
    bool opened = false;
    for_each_field(node, [&]<class Value>(const auto& field, const Value& value) {
      if constexpr (!kIsNested<Value>) {
        if (is_left_out(value)) return;
        label(field.name, std::exchange(opened, true));
        write(value);
      }
    });
    if (opened) text(")");
  }

  template <class Value>
  void write(const std::vector<Value>& values) {
    for (const Value& value : values) {
      text(&value == values.data() ? "[" : ", ");
      write(value);
    }
    text("]");
  }

  template <class Value>
  void write(const std::optional<Value>& value) {
    if (value) write(*value);
  }

  template <class Enum>
    requires std::is_enum_v<Enum>
  void write(Enum value) {
    text(spelling(value));
  }

  void write(ExprId id) { pieces_.emplace_back(id); }
  void write(PatternId id) { pieces_.emplace_back(id); }
  void write(const Name& name) { text(name.id); }
  void write(const Constant& constant) { write(constant.value); }
  void write(const Literal& literal) { text(literal_text(literal)); }
  void write(const std::string& name) { text(name); }
  void write(int number) { text(std::to_string(number)); }
  void write(bool flag) { write(Literal(flag)); }

  void label(std::string_view name, bool opened) { text(cat(opened ? ", " : "(", name, "=")); }
  void text(std::string_view part) { pieces_.emplace_back(std::string(part)); }

  const Tree& tree_;
  std::vector<Piece> pieces_;
};

}  // namespace

std::string print(const Tree& tree, StmtId stmt) { return Printer(tree).print(stmt); }

}  // namespace plait::syntax
