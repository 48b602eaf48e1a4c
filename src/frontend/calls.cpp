// Calls of Python functions: `Translation`'s part in them, and then a `Frame`'s.
#include <algorithm>

#include "calls/call_graph.h"
#include "frontend/frame.h"
#include "library/python/dicts.h"

namespace plait::frontend {
namespace {

using syntax::ParameterKind;

// Sizes are in syntax nodes, of which a line of numerical code has about ten.

/// A smaller function is always inlined, so that its loops fuse with those of its caller.
constexpr int kSmallFunction = 150;
/// How much the further copies of one function may add.
constexpr int kMaxRepeatedSize = 1500;
/// Each inlined call takes some of the compiler's own stack.
constexpr std::size_t kMaxInlinedDepth = 100;
constexpr int kMaxInlinedRecursion = 16;
constexpr int kMaxOpenGenerators = 12;

/// A call that makes an exception or part of its message, to be made by the host once compiled code has left.
std::optional<Object> defer_until_raised(const Object& callee, const Call& call) {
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

/// A message has no value yet that a function could look at.
void refuse_message(const Object& argument) {
  if (holds(argument, Kind::Text) || holds(argument, Kind::Formatted) || holds(argument, Kind::Exception)) {
    refuse("a message or an exception is passed to a function");
  }
}

/// Both are as `entries_of` gives them.
Object add_keywords(Builder& b, const Object& given, const Object& more) {
  return b.dispatch(given, [&](const Object& earlier) {
    return b.dispatch(more, [&](const Object& later) {
      Object all = earlier;
      for (const Object& pair : later.items) {
        const auto is_same = [&](const Object& other) { return other.items[0] == pair.items[0]; };
        if (std::ranges::any_of(earlier.items, is_same)) {
          b.raise("TypeError", "got multiple values for keyword argument '", pair.items[0], "'");
        }
        all.items.push_back(pair);
      }
      return all;
    });
  });
}

}  // namespace

/// An object for each parameter. A call that does not fit is refused, and the interpreter then raises its
/// error.
Objects Translation::bind_arguments(const Object& callee, const Code& code, const Call& call) {
  const syntax::FunctionDef& function = code.definition.syntax.def();
  Objects bound;
  auto next = call.positional.begin();
  graph::Keywords keywords = call.keywords;
  for (const syntax::Parameter& parameter : function.parameters) {
    const auto keyword =
        parameter.kind == ParameterKind::PositionalOnly
            ? keywords.end()
            : std::ranges::find(keywords, parameter.name, &graph::Keywords::value_type::first);
    if (parameter.kind == ParameterKind::VarKeyword) {
      bound.push_back(library::new_dict(b_, std::exchange(keywords, {})));
    } else if (parameter.kind == ParameterKind::VarPositional) {
      bound.push_back(Object::tuple({std::exchange(next, call.positional.end()), call.positional.end()}));
    } else if (parameter.kind != ParameterKind::KeywordOnly && next != call.positional.end()) {
      if (keyword != keywords.end()) {
        refuse(function.name, "() is given its argument '", parameter.name, "' twice");
      }
      bound.push_back(*next++);
    } else if (keyword != keywords.end()) {
      bound.push_back(keyword->second);
      keywords.erase(keyword);
    } else {
      bound.push_back(default_of(b_, callee, bound.size(), parameter.name));
      if (bound.back().is(Kind::Unbound)) {
        refuse(function.name, "() is called without its argument '", parameter.name, "'");
      }
    }
  }
  if (next != call.positional.end() || !keywords.empty()) {
    refuse(function.name, "() is called with arguments that it does not take");
  }
  return bound;
}

const Code& Translation::code_of(const Object& callee) {
  return code(callee.is(Kind::Function) ? b_.host().code_of(callee.type.handle) : callee.type.handle);
}

Object Translation::call(const Object& callee, const Call& arguments) {
  const Code& target = code_of(callee);
  if (callee.is(Kind::Clause)) {
    return Frame(*this, target, callee.items[0], nullptr).run_clause(callee, arguments.positional[0]);
  }

  const Objects bound = bind_arguments(callee, target, arguments);
  b_.host().calls().connect(site.code, site.expr, target.number);
  if (target.is_generator) return Object::of(Kind::Iterator, {callee, Object::tuple(bound)}, "generator");
  if (!is_shared(target)) return call_inlined(callee, target, bound);
  // Only the outermost call of a recursion has a second try, or the tries would multiply.
  if (open_procedures_.contains(target.number)) return call_shared(callee, target, bound);
  std::exception_ptr first;
  try {
    const Restore open(open_procedures_);
    open_procedures_.insert(target.number);
    Object result;
    b_.all_or_nothing([&] { result = call_shared(callee, target, bound); });
    return result;
  } catch (const Unsupported&) {
    first = std::current_exception();
  } catch (const graph::Refusal&) {
    first = std::current_exception();
  }
  unshareable_.insert(target.number);
  try {
    return call_inlined(callee, target, bound);
  } catch (const Unsupported&) {
    std::rethrow_exception(first);
  }
}

bool Translation::is_shared(const Code& code) {
  if (unshareable_.contains(code.number)) return false;
  const calls::CallGraph& calls = b_.host().calls();
  if (calls.is_recursive(code.number)) return true;
  // One site makes many copies if it is in an unrolled loop, or in a function that is inlined many times.
  std::set<Builder::Route>& routes = inlined_at_[code.number];
  routes.insert(b_.route);
  const auto copies = static_cast<std::int64_t>(std::max(calls.callers(code.number).size(), routes.size()));
  const int size = inlined_size(code.number);
  return size > kSmallFunction && (copies - 1) * size > kMaxRepeatedSize;
}

int Translation::inlined_size(int code) {
  if (const auto found = inlined_sizes_.find(code); found != inlined_sizes_.end()) return found->second;
  const calls::CallGraph& calls = b_.host().calls();
  const syntax::Tree& tree = b_.host().codes().definition(code).syntax.tree;
  int size = inlined_sizes_[code] = static_cast<int>(tree.expr_count() + tree.stmt_count());
  for (const calls::SiteId inner : calls.sites(code)) {
    for (const int callee : calls.callees(inner)) {
      if (size <= kMaxRepeatedSize && inlined_sizes_.size() < kMaxRepeatedSize) size += inlined_size(callee);
    }
  }
  return inlined_sizes_[code] = size;
}

Object Translation::call_shared(const Object& callee, const Code& code, Objects arguments) {
  // So that they make no new signature, and need not be computed.
  const syntax::NameSet unused = b_.host().calls().unused_parameters(code.number);
  const syntax::Parameters& parameters = code.definition.syntax.def().parameters;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (k > 0 && unused.contains(parameters[k].name)) {
      arguments[k] = Object::none();  // `super()` reads the first.
    }
  }
  arguments.push_back(callee);
  return procedures_.invoke(code.number, arguments, [&](Builder::Join& returns, const Objects& passed) {
    Frame(*this, code, passed.back(), &returns).run({passed.begin(), passed.end() - 1});
  });
}

Object Translation::within_call(const Code& code, const std::function<void(Builder::Join&)>& work) {
  if (b_.callers.size() > kMaxInlinedDepth ||
      std::ranges::count(b_.callers, code.number, &ir::Location::code) > kMaxInlinedRecursion) {
    refuse("calls are nested too deeply");
  }
  const Detour inside(b_, code.number);
  const Restore callers(b_.callers);
  b_.callers.push_back(b_.writer().location);
  return b_.join(work);
}

Object Translation::call_inlined(const Object& callee, const Code& code, const Objects& arguments) {
  return within_call(code,
                     [&](Builder::Join& returns) { Frame(*this, code, callee, &returns).run(arguments); });
}

/// The consumer is inlined at each `yield`, so nothing is ever suspended.
Object Translation::exhaust(const Object& generator, const Object& state, const Builder::Step& step) {
  if (open_generators_ == kMaxOpenGenerators) refuse("generators are nested too deeply, or are recursive");
  const Restore open(open_generators_, open_generators_ + 1);
  const Builder::Step as_consumer = [&, callers = b_.callers, line = b_.writer().location, consumer = site](
                                        const Object& so_far, const Object& item) {
    const Restore outer_callers(b_.callers, callers);
    const Restore outer_line(b_.writer().location, line);
    const Restore outer_site(site, consumer);
    return step(so_far, item);
  };
  const Code& code = code_of(generator.items[0]);
  return within_call(code, [&](Builder::Join& returns) {
    Frame(*this, code, generator.items[0], &returns)
        .run_generator(generator.items[1].items, state, as_consumer);
  });
}

Object Frame::evaluate(const syntax::Call& node) {
  const Object callee = evaluate(node.func);
  const auto is_builtin = [&](std::string_view name) {
    return callee.is(Kind::Builtin) && callee.type.name == name;
  };
  const auto* starred =
      node.args.size() == 1 && node.keywords.empty() ? tree_[node.args[0]].as<syntax::Starred>() : nullptr;
  if (starred != nullptr && is_builtin("builtins.zip")) return library::zip_all(b_, evaluate(starred->value));
  const auto* tested = node.args.size() == 2 && is_builtin("builtins.isinstance")
                           ? tree_[node.args[0]].as<syntax::Name>()
                           : nullptr;
  Call arguments{tested != nullptr ? Objects{read(tested->id, /*only_looks=*/true), evaluate(node.args[1])}
                                   : evaluate_all(node.args)};
  Object keywords = Object::of(Kind::Tuple, {}, "entries");
  for (const syntax::Keyword& keyword : node.keywords) {
    const Object value = evaluate(keyword.value);
    if (!keyword.arg && !value.is(Kind::Dict)) refuse("** of a ", type_name(value), " is not compiled");
    keywords = add_keywords(b_, keywords,
                            keyword.arg ? Object::tuple({Object::tuple({Builder::text(*keyword.arg), value})})
                                        : library::entries_of(b_, value));
  }
  if (is_builtin("builtins.super") && node.args.empty()) {
    const syntax::Parameters& own = code_.definition.syntax.def().parameters;
    if (!own.empty()) arguments.positional = {read("__class__"), read(own.front().name)};
  }
  const auto call = [&](const Object& plain) {
    if (auto deferred = raising_ ? defer_until_raised(plain, arguments) : std::nullopt) {
      return std::move(*deferred);
    }
    std::ranges::for_each(arguments.positional, refuse_message);
    for (const auto& keyword : arguments.keywords) refuse_message(keyword.second);
    return library::call(b_, plain, arguments);
  };
  return b_.dispatch(keywords, [&](const Object& entries) {
    arguments.keywords.clear();
    for (const Object& pair : entries.items) {
      arguments.keywords.emplace_back(pair.items[0].type.name, pair.items[1]);
    }
    return b_.dispatch(callee, call);
  });
}

}  // namespace plait::frontend
