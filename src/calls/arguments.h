// Which arguments of a call may feed which parameters.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calls/network.h"
#include "calls/world.h"
#include "syntax/tree.h"

namespace plait::calls {

enum class SiteId : std::uint32_t {};

struct Argument {
  enum class Kind : std::uint8_t { Receiver, Positional, Starred, Keyword, DoubleStarred };

  Kind kind = Kind::Positional;
  Node value{};
  std::optional<SiteId> site;  ///< Where it is written. Absent in an object that existed before.
  /// Its keyword, or its position among the callee's arguments there. Absent for a receiver and for `**`.
  std::optional<Key> key;
  std::string variable;  ///< Its name if it is a plain variable, and otherwise empty.
};

/// One way in which an argument, or a part of it, may reach a parameter.
struct Feed {
  const Argument* argument = nullptr;
  std::optional<Key> from;  ///< Which element of a `*` or `**` argument. Absent: any.
  std::optional<Key> to;    ///< Which element of a `*` or `**` parameter. Absent: any.
};

struct Supply {
  std::vector<Feed> feeds;
  bool is_certain = false;  ///< An argument is sure to be given, so a default is not used.
};

/// The supply of each parameter, or nothing if the call is sure to raise `TypeError`.
///
/// `arguments` are those of the innermost partial first and those of the call last, so a later keyword
/// replaces an earlier one. `defaults` has an entry for each parameter.
std::optional<std::vector<Supply>> match_arguments(std::span<const Argument* const> arguments,
                                                   const syntax::Parameters& parameters,
                                                   std::span<const std::optional<Node>> defaults);

inline bool is_variadic(const syntax::Parameter& parameter) {
  return parameter.kind == syntax::ParameterKind::VarPositional ||
         parameter.kind == syntax::ParameterKind::VarKeyword;
}

/// How many of the first parameters can be given by position.
std::size_t count_positional(const syntax::Parameters& parameters);

}  // namespace plait::calls
