#include "calls/arguments.h"

#include <algorithm>
#include <set>

namespace plait::calls {
namespace {

using Kind = Argument::Kind;
using syntax::ParameterKind;

bool takes_keyword(const syntax::Parameter& parameter) {
  return parameter.kind == ParameterKind::PositionalOrKeyword || parameter.kind == ParameterKind::KeywordOnly;
}

Key index(std::size_t position) { return static_cast<std::int64_t>(position); }

/// Each step returns whether the call can still succeed.
class Matcher {
 public:
  explicit Matcher(const syntax::Parameters& parameters)
      : parameters_(parameters), supplies_(parameters.size()), positional_(count_positional(parameters)) {
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      if (parameters[k].kind == ParameterKind::VarPositional) rest_ = &supplies_[k];
      if (parameters[k].kind == ParameterKind::VarKeyword) options_ = &supplies_[k];
    }
  }

  bool add_positional(const Argument* argument) {
    if (next_ >= positional_ && rest_ == nullptr) return false;
    if (has_star_) {
      spread(argument, false);
    } else if (next_ < positional_) {
      supplies_[next_] = {{{argument}}, true};
    } else {
      rest_->feeds.push_back({.argument = argument, .to = index(next_ - positional_)});
    }
    ++next_;
    return true;
  }

  void add_starred(const Argument* argument) {
    spread(argument, !has_star_);
    has_star_ = true;
  }

  /// Requires: the positional arguments have been added, and so have the keywords that replace this one.
  bool add_keyword(const Argument* argument) {
    const auto& keyword = std::get<std::string>(*argument->key);
    if (!keywords_.insert(keyword).second) return true;
    const auto named = std::ranges::find_if(parameters_, [&](const auto& parameter) {
      return takes_keyword(parameter) && parameter.name == keyword;
    });
    if (named == parameters_.end()) {
      if (options_ != nullptr) options_->feeds.push_back({.argument = argument, .to = keyword});
      return options_ != nullptr;
    }
    Supply& supply = supplies_[named - parameters_.begin()];
    // A `*` that reached this far would make the call fail.
    std::erase_if(supply.feeds, [](const Feed& feed) { return feed.argument->kind != Kind::DoubleStarred; });
    supply.feeds.insert(supply.feeds.begin(), {argument});
    return !std::exchange(supply.is_certain, true);
  }

  void add_double_starred(const Argument* argument) {
    for (std::size_t k = 0; k < parameters_.size(); ++k) {
      if (!takes_keyword(parameters_[k]) || supplies_[k].is_certain) continue;
      supplies_[k].feeds.push_back({.argument = argument, .from = parameters_[k].name});
    }
    if (options_ != nullptr) options_->feeds.push_back({argument});
  }

  std::optional<std::vector<Supply>> finish(std::span<const std::optional<Node>> defaults) && {
    for (std::size_t k = 0; k < parameters_.size(); ++k) {
      if (supplies_[k].feeds.empty() && !defaults[k] && !is_variadic(parameters_[k])) return std::nullopt;
    }
    return std::move(supplies_);
  }

 private:
  /// Feeds every position that is not yet sure to be taken.
  void spread(const Argument* argument, bool in_order) {
    for (std::size_t k = next_; k < positional_; ++k) {
      supplies_[k].feeds.push_back({argument, in_order ? std::optional(index(k - next_)) : std::nullopt});
    }
    if (rest_ != nullptr) rest_->feeds.push_back({argument});
  }

  const syntax::Parameters& parameters_;
  std::vector<Supply> supplies_;
  std::size_t positional_;
  Supply* rest_ = nullptr;
  Supply* options_ = nullptr;
  std::size_t next_ = 0;   ///< The least position that the next argument can have.
  bool has_star_ = false;  ///< It may also have any later one.
  std::set<std::string_view> keywords_;
};

}  // namespace

std::size_t count_positional(const syntax::Parameters& parameters) {
  return std::ranges::count_if(
      parameters, [](const auto& parameter) { return parameter.kind < ParameterKind::VarPositional; });
}

std::optional<std::vector<Supply>> match_arguments(std::span<const Argument* const> arguments,
                                                   const syntax::Parameters& parameters,
                                                   std::span<const std::optional<Node>> defaults) {
  Matcher matcher(parameters);
  for (const Argument* argument : arguments) {
    const bool is_single = argument->kind == Kind::Receiver || argument->kind == Kind::Positional;
    if (is_single && !matcher.add_positional(argument)) return std::nullopt;
    if (argument->kind == Kind::Starred) matcher.add_starred(argument);
  }
  for (std::size_t k = arguments.size(); k-- > 0;) {
    if (arguments[k]->kind == Kind::Keyword && !matcher.add_keyword(arguments[k])) return std::nullopt;
    if (arguments[k]->kind == Kind::DoubleStarred) matcher.add_double_starred(arguments[k]);
  }
  return std::move(matcher).finish(defaults);
}

}  // namespace plait::calls
