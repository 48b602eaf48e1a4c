// What the grammar in SPIRV-Headers says of decorations.
#pragma once

#include <span>
#include <string_view>

#include "spirv/instruction.h"

namespace plait::spirv {

/// Which decoration: `Binding`, `Restrict` and so on. Any number may occur.
using Kind = spv::Decoration;

struct Enumerant {
  std::string_view name;
  Word value;
};

enum class ParameterType : std::uint8_t { Number, Reference, String, Choice, Mask };

struct Parameter {
  ParameterType type;
  bool repeats = false;                   ///< It may occur any number of times. Only a last one does.
  std::span<const Enumerant> enumerants;  ///< The values of a choice, or the bits of a mask.
};

struct KindGrammar {
  std::string_view name;
  Kind kind;
  std::span<const Parameter> parameters;
};

/// A row for each name, the usual name of a kind before its others.
/// Defined by what scripts/tabulate_spirv_grammar.py writes.
std::span<const KindGrammar> decoration_grammar();

}  // namespace plait::spirv
