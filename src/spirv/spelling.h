// Decorations as people write them: kinds and enumerants by name, and strings as text.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "spirv/decoration.h"

namespace plait::spirv {

/// A word; or a string, the name of an enumerant, or names of bits with `|` between them.
using Operand = std::variant<Word, std::string>;

/// Text was given where only a number will do.
class OperandTypeError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Throws `std::invalid_argument` if the grammar has no such name.
Kind kind_named(std::string_view name);

std::optional<std::string_view> name_of(Kind kind);

/// Encodes the operands, and picks the form that the grammar gives the kind. Words stand for themselves, even
/// those of a string. A kind that the grammar lacks takes any operands, and is a string if they all are.
///
/// Throws `std::invalid_argument` if they are not the operands that the kind takes.
Decoration make_decoration(Kind kind, const std::vector<Operand>& operands = {},
                           std::optional<Word> member = std::nullopt);

/// The operands of any decoration, as text where the grammar explains them and as words elsewhere.
std::vector<Operand> spell_operands(const Decoration& decoration);

}  // namespace plait::spirv
