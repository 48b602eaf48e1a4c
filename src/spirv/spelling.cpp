#include "spirv/spelling.h"

#include <algorithm>

#include "support/text.h"

namespace plait::spirv {
namespace {

constexpr Parameter kAnyStrings[] = {{.type = ParameterType::String, .repeats = true}};

/// The first row with this value in a field, or null.
template <class Row, class Field>
const Row* find_row(std::span<const Row> rows, Field Row::* field, const Field& value) {
  const auto found = std::ranges::find(rows, value, field);
  return found == rows.end() ? nullptr : &*found;
}

const KindGrammar* grammar_of(Kind kind) { return find_row(decoration_grammar(), &KindGrammar::kind, kind); }

/// `LinkageAttributes` mixes a string with a choice, and is literal.
Form form_of(const KindGrammar& grammar) {
  const auto all_are = [&](ParameterType type) {
    return !grammar.parameters.empty() &&
           std::ranges::all_of(grammar.parameters, [&](const Parameter& each) { return each.type == type; });
  };
  if (all_are(ParameterType::Reference)) return Form::Reference;
  return all_are(ParameterType::String) ? Form::String : Form::Literal;
}

/// Takes one parameter's words off the front of `words`, if they are there.
std::optional<Operand> take_operand(const Parameter& parameter, std::span<const Word>& words) {
  if (parameter.type == ParameterType::String) return take_string(words);
  if (words.empty()) return std::nullopt;
  const Word word = words.front();
  words = words.subspan(1);
  if (const Enumerant* named = find_row(parameter.enumerants, &Enumerant::value, word)) {
    return std::string(named->name);
  }
  if (parameter.type != ParameterType::Mask) return word;

  std::string names;
  Word unnamed = word;
  for (const auto& [name, bit] : parameter.enumerants) {
    if ((unnamed & bit) == 0) continue;
    names.append(names.empty() ? "" : "|").append(name);
    unnamed &= ~bit;
  }
  return unnamed == 0 ? Operand(names) : Operand(word);
}

/// Words held against parameters, as far as both go.
struct Match {
  std::vector<Operand> operands;
  std::span<const Word> surplus;
  const Parameter* next = nullptr;  ///< What a further operand would be, if there may be one.
};

Match match(std::span<const Parameter> parameters, std::span<const Word> words) {
  Match found{.surplus = words};
  for (const Parameter& parameter : parameters) {
    do {
      std::optional<Operand> operand = take_operand(parameter, found.surplus);
      if (!operand) {
        found.next = &parameter;
        return found;
      }
      found.operands.push_back(std::move(*operand));
    } while (parameter.repeats);
  }
  return found;
}

void append_text(std::vector<Word>& words, const std::string& text) {
  if (text.find('\0') != std::string::npos)
    throw std::invalid_argument("a string cannot hold a null character");
  append_string(words, text);
}

Word value_named(const KindGrammar& grammar, const Parameter& parameter, std::string_view names) {
  if (parameter.enumerants.empty()) {
    throw OperandTypeError(cat(grammar.name, " takes a number, not '", names, "'"));
  }
  for (Word value = 0;;) {
    const std::size_t bar = parameter.type == ParameterType::Mask ? names.find('|') : std::string_view::npos;
    const Enumerant* named = find_row(parameter.enumerants, &Enumerant::name, names.substr(0, bar));
    if (named == nullptr) {
      throw std::invalid_argument(cat(grammar.name, " has no value named '", names.substr(0, bar), "'"));
    }
    value |= named->value;
    if (bar == std::string_view::npos) return value;
    names.remove_prefix(bar + 1);
  }
}

std::vector<Word> encode(const KindGrammar& grammar, const std::vector<Operand>& operands) {
  const auto miscounted = [&](std::string_view how) {
    return std::invalid_argument(cat("too ", how, " operands for ", grammar.name));
  };
  std::vector<Word> words;
  for (const Operand& operand : operands) {
    if (const Word* word = std::get_if<Word>(&operand)) {
      words.push_back(*word);
      continue;
    }
    const Parameter* parameter = match(grammar.parameters, words).next;
    if (parameter == nullptr) throw miscounted("many");
    if (parameter->type == ParameterType::String) {
      append_text(words, std::get<std::string>(operand));
    } else {
      words.push_back(value_named(grammar, *parameter, std::get<std::string>(operand)));
    }
  }
  const Match found = match(grammar.parameters, words);
  if (found.next != nullptr && !found.next->repeats) throw miscounted("few");
  if (!found.surplus.empty()) throw miscounted("many");
  return words;
}

}  // namespace

Kind kind_named(std::string_view name) {
  const KindGrammar* grammar = find_row(decoration_grammar(), &KindGrammar::name, name);
  if (grammar == nullptr) throw std::invalid_argument(cat("no decoration is named '", name, "'"));
  return grammar->kind;
}

std::optional<std::string_view> name_of(Kind kind) {
  const KindGrammar* grammar = grammar_of(kind);
  return grammar != nullptr ? std::optional(grammar->name) : std::nullopt;
}

Decoration make_decoration(Kind kind, const std::vector<Operand>& operands, std::optional<Word> member) {
  if (const KindGrammar* grammar = grammar_of(kind)) {
    return {kind, encode(*grammar, operands), member, form_of(*grammar)};
  }
  Decoration decoration{
      .kind = kind, .member = member, .form = operands.empty() ? Form::Literal : Form::String};
  for (const Operand& operand : operands) {
    if (const Word* word = std::get_if<Word>(&operand)) {
      decoration.operands.push_back(*word);
      decoration.form = Form::Literal;
    } else {
      append_text(decoration.operands, std::get<std::string>(operand));
    }
  }
  return decoration;
}

std::vector<Operand> spell_operands(const Decoration& decoration) {
  std::span<const Parameter> parameters;
  if (decoration.form == Form::String) {
    parameters = kAnyStrings;
  } else if (const KindGrammar* grammar = grammar_of(decoration.kind)) {
    parameters = grammar->parameters;
  }
  Match found = match(parameters, decoration.operands);
  found.operands.insert(found.operands.end(), found.surplus.begin(), found.surplus.end());
  return std::move(found.operands);
}

}  // namespace plait::spirv
