// `numpy.einsum`: from subscripts to a contraction.
#include <algorithm>
#include <map>
#include <string>

#include "library/algebra/contraction.h"
#include "library/algebra/control.h"
#include "library/convert.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/products.h"

namespace plait::library {
namespace {

/// A letter. The axes that an ellipsis stands for are numbered backwards from -1, so that they broadcast.
using Label = int;
using Labels = std::vector<Label>;

constexpr std::string_view kEllipsis = "...";
constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

struct Equation {
  Objects operands;
  std::vector<std::string> inputs;
  std::optional<std::string> output;
};

/// The subscripts that a list such as `[0, 1, ...]` stands for.
std::string spelled(const Object& sublist) {
  if (!sublist.is_sequence()) refuse("the subscripts of einsum() are compiled as a string, or as lists");
  std::string text;
  for (const Object& item : sublist.items) {
    const Wide number = item.dtype() == DType::Bool ? -1 : item.constant().value_or(-1);
    if (item.is(Kind::Ellipsis)) {
      text += kEllipsis;
    } else if (number >= 0 && number < std::ssize(kLetters)) {
      text += kLetters[static_cast<std::size_t>(number)];
    } else {
      refuse("the subscripts of einsum() are compiled as constants below ", kLetters.size());
    }
  }
  return text;
}

Equation read_equation(Builder& b, const Objects& arguments) {
  if (arguments.size() < 2) b.raise("ValueError", "must specify the subscripts and at least one operand");
  Equation equation;
  if (!arguments.front().is(Kind::String)) {
    for (std::size_t k = 0; k + 1 < arguments.size(); k += 2) {
      equation.operands.push_back(arguments[k]);
      equation.inputs.push_back(spelled(arguments[k + 1]));
    }
    if (arguments.size() % 2 != 0) equation.output = spelled(arguments.back());
    return equation;
  }

  equation.operands.assign(arguments.begin() + 1, arguments.end());
  std::string_view text = arguments.front().type.name;
  if (const std::size_t arrow = text.find("->"); arrow != std::string_view::npos) {
    equation.output = text.substr(arrow + 2);
    text = text.substr(0, arrow);
  }
  for (std::size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
    comma = text.find(',');
    equation.inputs.emplace_back(text.substr(0, comma));
  }
  if (equation.inputs.size() != equation.operands.size()) {
    b.raise("ValueError", "the number of operands differs from that in the subscripts of einstein sum");
  }
  return equation;
}

int count_letters(std::string_view text) {
  return static_cast<int>(
      std::ranges::count_if(text, [](char c) { return kLetters.find(c) < kLetters.size(); }));
}

/// `unnamed` is the number of axes for an ellipsis to take.
Labels parse_labels(Builder& b, std::string_view text, int unnamed) {
  Labels labels;
  bool has_ellipsis = false;
  while (!text.empty()) {
    if (text.starts_with(kEllipsis) && !std::exchange(has_ellipsis, true)) {
      for (Label label = -unnamed; label < 0; ++label) labels.push_back(label);
      text.remove_prefix(kEllipsis.size());
      continue;
    }
    if (count_letters(text.substr(0, 1)) == 1) {
      labels.push_back(text.front());
    } else if (text.front() != ' ') {
      b.raise("ValueError",
              "invalid subscript in einstein sum subscripts string, subscripts must be letters");
    }
    text.remove_prefix(1);
  }
  if (unnamed < 0 || (unnamed > 0 && !has_ellipsis)) {
    b.raise("ValueError", "the subscripts of einstein sum do not match the number of dimensions");
  }
  return labels;
}

/// The operands with the same axes: those of the result, and then those that are summed.
struct Alignment {
  Objects factors;
  Axes summed;
};

Object aligned_by_labels(Builder& b, const Object& operand, const Labels& own, const Labels& all) {
  Axes positions;
  for (int axis = 0; axis < operand.rank(); ++axis) {
    const auto first = static_cast<int>(std::ranges::find(own, own[axis]) - own.begin());
    b.require(eq(operand.extent(first), operand.extent(axis)), "ValueError",
              "dimensions in an operand for collapsing an index don't match (", operand.extent(first),
              " != ", operand.extent(axis), ")");
    positions.push_back(static_cast<int>(std::ranges::find(all, own[axis]) - all.begin()));
  }
  return aligned(b, b.known(operand), positions, static_cast<int>(all.size()));
}

Alignment align(Builder& b, const Equation& equation) {
  std::vector<Labels> inputs;
  std::map<Label, int> uses;
  for (const Object& operand : equation.operands) {
    const std::string& text = equation.inputs[inputs.size()];
    for (const Label label :
         inputs.emplace_back(parse_labels(b, text, operand.rank() - count_letters(text)))) {
      ++uses[label];
    }
  }

  Labels all;
  if (equation.output) {
    all = parse_labels(b, *equation.output, uses.empty() ? 0 : std::max(-uses.begin()->first, 0));
  } else {
    for (const auto& [label, count] : uses) {
      if (label < 0 || count == 1) all.push_back(label);
    }
  }
  for (const Label label : all) {
    if (uses.erase(label) == 0) {
      b.raise("ValueError", "an output subscript of einstein sum is repeated, or never appeared in an input");
    }
  }
  Alignment alignment;
  for (const auto& [label, count] : uses) {
    alignment.summed.push_back(static_cast<int>(all.size()));
    all.push_back(label);
  }
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    alignment.factors.push_back(aligned_by_labels(b, equation.operands[k], inputs[k], all));
  }
  return alignment;
}

DType accumulator_dtype(Builder& b, Objects operands, const Arguments& args) {
  const std::optional<DType> asked = as_dtype(b, args["dtype"]);
  if (!asked && args["out"].is(Kind::Array)) operands.push_back(args["out"]);
  const DType dtype = asked.value_or(common_dtype(b, operands));
  for (const Object& operand : operands) {
    if (common_dtype(b, {operand, Object::scalar(b.pool().integer(0, dtype))}) == dtype) continue;
    b.raise("TypeError", "Iterator operand dtype could not be cast from dtype('", name_of(operand.dtype()),
            "') to dtype('", name_of(dtype), "') according to the rule 'safe'");
  }
  return dtype;
}

bool asks_to_optimize(const Arguments& args) {
  const Object& optimize = args["optimize"];
  if (optimize.is(Kind::String) && (optimize.type.name == "greedy" || optimize.type.name == "optimal")) {
    return true;
  }
  if (!args.passed("optimize")) return false;
  if (!optimize.is(Kind::Number) || optimize.dtype() != DType::Bool || !optimize.value().integer()) {
    refuse("optimize= is compiled as a constant bool, 'greedy' or 'optimal'");
  }
  return optimize.value().equals(1);
}

/// NumPy gives an array of rank 0 if its last step is a matrix product, and otherwise a scalar. Which it is
/// does not depend on its path if one operand has every axis, and no operand has none.
Object as_optimized_total(Builder& b, const Equation& equation, int axes, const Object& total) {
  bool has_whole = false;
  Value is_long = b.pool().boolean(true);
  for (const Object& operand : equation.operands) {
    has_whole |= operand.rank() == axes;
    is_long = is_long & (operand.rank() > 0);
    for (const Value extent : operand.shape()) is_long = is_long & (extent > 1);
  }
  refuse_unless(b, is_long & has_whole,
                "the type of this result of einsum(optimize=) depends on NumPy's path");
  return as_array(b, total);
}

Object optimized(Builder& b, const Equation& equation, const Alignment& alignment, DType dtype) {
  if (std::ranges::any_of(equation.operands, [&](const Object& one) {
        return one.dtype() != dtype && !is_inexact(one.dtype());
      })) {
    refuse(
        "einsum(optimize=) is not compiled for integers beside another dtype, as its path shows in their "
        "sums");
  }
  const Object result = contract_in_pairs(b, alignment.factors, alignment.summed, dtype);
  return result.is(Kind::Scalar) ? as_optimized_total(b, equation, alignment.factors[0].rank(), result)
                                 : result;
}

Object einsum(Builder& b, const Arguments& args) {
  Equation equation = read_equation(b, args["operands"].items);
  for (Object& operand : equation.operands) operand = as_array(b, operand);
  const auto has_ellipsis = [](const std::string& text) { return text.find(kEllipsis) != std::string::npos; };
  if (asks_to_optimize(args) && std::ranges::any_of(equation.inputs, has_ellipsis) && equation.output &&
      !has_ellipsis(*equation.output)) {
    refuse("einsum(optimize=) is not compiled to sum over an ellipsis");
  }
  const Alignment alignment = align(b, equation);
  const auto& [factors, summed] = alignment;
  const Object& out = args["out"];
  const int rank = factors.front().rank();
  const char order = as_order(args["order"], 'K');
  const bool optimizes = asks_to_optimize(args) && factors.size() > 1;
  if (factors.size() == 1 && summed.empty() && !args.has("out")) {
    return rank == 0 ? converted(b, factors[0], factors[0].dtype()) : factors[0];
  }

  const DType dtype = accumulator_dtype(b, equation.operands, args);
  if (optimizes && (args.has("dtype") || order != 'K')) {
    refuse("einsum(optimize=) is not compiled with dtype= or order=");
  }
  const Object result = optimizes
                            ? optimized(b, equation, alignment, dtype)
                            : contract(b, factors, summed, dtype,
                                       order == 'K' ? keep_order(factors, rank) : layout_of(order, rank));
  return b.dispatch(result, [&](const Object& one) {
    if (out.is(Kind::Array) && (out.rank() != one.rank() || out.dtype() != dtype)) {
      refuse("out= of einsum() is compiled for the result's own rank and dtype");
    }
    return deliver_product(b, one, 0, out);
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.einsum", "*operands, out=, dtype=, order=, optimize=", einsum},
};

}  // namespace

Routines einsum_routines() { return kRoutines; }

}  // namespace plait::library
