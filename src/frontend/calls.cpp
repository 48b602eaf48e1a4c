#include <algorithm>

#include "frontend/frame.h"

namespace plait::frontend {
namespace {

using syntax::ParameterKind;

/// An object for each parameter. A call that does not fit is refused, and the interpreter then raises its
/// error.
Objects bind_arguments(Builder& b, int function, const syntax::FunctionDef& callee,
                       const library::Call& call) {
  Objects bound;
  auto next = call.positional.begin();
  std::size_t keywords_used = 0;
  for (const syntax::Parameter& parameter : callee.parameters) {
    const auto keyword =
        std::ranges::find(call.keywords, parameter.name, [](const auto& pair) { return pair.first; });
    if (parameter.kind == ParameterKind::VarKeyword) {
      refuse("**", parameter.name, " of ", callee.name, "() is not compiled");
    }
    if (parameter.kind == ParameterKind::VarPositional) {
      bound.push_back(Object::tuple({std::exchange(next, call.positional.end()), call.positional.end()}));
    } else if (parameter.kind != ParameterKind::KeywordOnly && next != call.positional.end()) {
      bound.push_back(*next++);
    } else if (parameter.kind != ParameterKind::PositionalOnly && keyword != call.keywords.end()) {
      bound.push_back(keyword->second);
      ++keywords_used;
    } else {
      bound.push_back(b.read({graph::Source::Place::Default, function, parameter.name}));
      if (bound.back().is(Kind::Unbound)) {
        refuse(callee.name, "() is called without its argument '", parameter.name, "'");
      }
    }
  }
  if (next != call.positional.end() || keywords_used != call.keywords.size()) {
    refuse(callee.name, "() is called with arguments that it does not take");
  }
  return bound;
}

/// A call that makes an exception or part of its message, to be made by the host once compiled code has left.
std::optional<Object> defer_until_raised(const Object& callee, const library::Call& call) {
  const auto applied = [&](Kind kind, const Object& first, std::string name) {
    Objects items = call.positional;
    items.insert(items.begin(), first);
    return Object::of(kind, std::move(items), std::move(name));
  };
  if (!call.keywords.empty()) return std::nullopt;
  if (callee.is(Kind::ExceptionClass)) return applied(Kind::Exception, callee, "");
  if (callee.is(Kind::Method) && callee.items[0].is(Kind::String)) {
    return applied(Kind::Formatted, callee.items[0], "format");
  }
  if (callee.is(Kind::Builtin) && callee.type.name == "builtins.str" && call.positional.size() == 1) {
    return applied(Kind::Formatted, Builder::text("{!s}"), "format");
  }
  return std::nullopt;
}

}  // namespace

Object Frame::evaluate_call(ExprId id, const syntax::Call& node) {
  const Object callee = evaluate(node.func);
  library::Call arguments{evaluate_all(node.args)};
  for (const syntax::Keyword& keyword : node.keywords) {
    if (!keyword.arg) refuse("** in a call is not compiled");
    arguments.keywords.emplace_back(*keyword.arg, evaluate(keyword.value));
  }
  const Restore route(translation_.route);
  translation_.route.push_back(static_cast<std::uint32_t>(id));
  return b_.dispatch(callee, [&](const Object& plain) { return call(plain, arguments); });
}

Object Frame::call(const Object& callee, const library::Call& arguments) {
  if (const auto deferred = raising_ ? defer_until_raised(callee, arguments) : std::nullopt) return *deferred;
  // A message has no value yet that a function could look at.
  const auto check = [](const Object& argument) {
    for_each_object(argument, [](const Object& item) {
      if (item.is(Kind::Text) || item.is(Kind::Formatted) || item.is(Kind::Exception)) {
        refuse("a message or an exception is passed to a function");
      }
    });
  };
  std::ranges::for_each(arguments.positional, check);
  for (const auto& keyword : arguments.keywords) check(keyword.second);

  if (callee.is(Kind::Function)) return inline_call(callee.type.handle, arguments);
  if (callee.is(Kind::Builtin) || callee.is(Kind::Method)) return library::call(b_, callee, arguments);
  if (callee.is(Kind::None) || callee.is_scalar() || callee.is(Kind::Array) || callee.is_sequence()) {
    b_.raise("TypeError", "'", type_name(callee), "' object is not callable");
  }
  refuse("calling this ", type_name(callee), " is not compiled");
}

Object Frame::inline_call(int function, const library::Call& arguments) {
  const syntax::FunctionDef& callee = translation_.analyze(function).definition.syntax.def();
  const Restore callers(b_.callers);
  b_.callers.push_back(b_.writer().location);
  if (std::ranges::count(b_.callers, function, &ir::Location::function) != 0) {
    refuse(callee.name, "() is recursive, which is not compiled");
  }
  const Objects bound = bind_arguments(b_, function, callee, arguments);
  return b_.join([&](Builder::Join& returns) { Frame(translation_, function, &returns).run(bound); });
}

}  // namespace plait::frontend
