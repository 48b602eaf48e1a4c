#include "library/python/callables.h"

#include <algorithm>

#include "library/convert.h"
#include "library/python/iteration.h"
#include "library/python/operators.h"
#include "library/python/records.h"

namespace plait::library {
namespace {

using syntax::BinaryOperator;
using syntax::CompareOperator;

Object make_partial(std::string name, const Object& callee, const Call& fixed) {
  Objects keywords;
  Objects values;
  for (const auto& [keyword, value] : fixed.keywords) {
    keywords.push_back(Builder::text(keyword));
    values.push_back(value);
  }
  return Object::of(Kind::Partial,
                    {callee, Object::tuple(fixed.positional), Object::tuple(keywords), Object::tuple(values)},
                    std::move(name));
}

Object call_partial(Builder& b, const Object& partial, const Call& arguments) {
  Call all{partial.items[1].items};
  all.positional.insert(all.positional.end(), arguments.positional.begin(), arguments.positional.end());
  for (const Object& keyword : partial.items[2].items) {
    all.keywords.emplace_back(keyword.type.name, partial.items[3].items[all.keywords.size()]);
  }
  for (const auto& given : arguments.keywords) {
    const auto overridden = std::ranges::find(all.keywords, given.first, &Keywords::value_type::first);
    (overridden != all.keywords.end() ? *overridden : all.keywords.emplace_back()) = given;
  }
  return call(b, partial.items[0], all);
}

bool is_data(const Object& object) {
  return object.is(Kind::None) || object.is(Kind::String) || object.is_scalar() || object.is(Kind::Array) ||
         is_nested(object) || object.is(Kind::Dict) || object.is(Kind::Record);
}

Value is_callable(Builder& b, const Object& callee) {
  const auto test = [&](const Object& plain) {
    if (plain.is_instance()) {
      return b.boolean(!find_attribute(b, class_of(plain), "__call__").is(Kind::Unbound));
    }
    const bool is_function = (plain.kind() >= Kind::Class && plain.kind() <= Kind::Partial) ||
                             plain.is(Kind::Builtin) || plain.is(Kind::Method);
    if (!is_function && !is_data(plain)) {
      refuse("whether a ", type_name(plain), " is callable is not compiled");
    }
    return b.boolean(is_function);
  };
  return b.dispatch(callee, test).value();
}

Object build_partial(Builder& b, const Arguments& args) {
  b.require(is_callable(b, args["function"]), "TypeError", "the first argument must be callable");
  Object partial =
      make_partial("partial", args["function"], {args["arguments"].items, args.other_keywords()});
  refuse_to_share(partial);
  return partial;
}

Object build_reduce(Builder& b, const Arguments& args) {
  const auto step = [&](const Object& so_far, const Object& item) {
    return b.branch(
        is_bound(b, so_far), [&] { return call(b, args["function"], {{b.known(so_far), item}}); },
        [&] { return item; });
  };
  const Object result =
      fold(b, args["iterable"], args.passed("initial") ? args["initial"] : Object::of(Kind::Unbound), step);
  return bound_or(b, result, [&]() -> Object {
    b.raise("TypeError", "reduce() of empty iterable with no initial value");
  });
}

/// `operator.itemgetter` and `operator.attrgetter`.
Object build_getter(Builder& /*b*/, const Arguments& args) {
  if (args["keys"].items.empty()) refuse(args.routine(), " is called without a key");
  return Object::of(Kind::Method,
                    {Object::of(Kind::Facade, args["keys"].items,
                                args.routine() == "operator.itemgetter" ? "itemgetter" : "attrgetter")},
                    "__call__");
}

Object call_getter(Builder& b, const Arguments& args) {
  Objects found;
  for (const Object& key : args["self"].items) {
    found.push_back(args["self"].type.name == "itemgetter"
                        ? get_item(b, args["object"], key)
                        : call(b, "builtins.getattr", {args["object"], key}));
  }
  return found.size() == 1 ? found[0] : Object::tuple(found);
}

template <BinaryOperator kOperator>
Object arithmetic(Builder& b, const Arguments& args) {
  return binary(b, kOperator, args["a"], args["b"]);
}

template <CompareOperator kOperator>
Object comparison(Builder& b, const Arguments& args) {
  return compare(b, kOperator, args["a"], args["b"]);
}

constexpr Routine kRoutines[] = {
    {"builtins.callable", "object, /",
     [](Builder& b, const Arguments& a) { return Object::number(is_callable(b, a["object"])); }, true},
    {"functools.partial", "function, /, *arguments, **keywords", build_partial, true},
    {"_functools.reduce", "function, iterable, initial=, /", build_reduce, true},
    {"operator.itemgetter operator.attrgetter", "*keys", build_getter},
    {"itemgetter.__call__ attrgetter.__call__", "self, object, /", call_getter, true},
    {"_operator.add", "a, b, /", arithmetic<BinaryOperator::Add>, true},
    {"_operator.sub", "a, b, /", arithmetic<BinaryOperator::Sub>, true},
    {"_operator.mul", "a, b, /", arithmetic<BinaryOperator::Mult>, true},
    {"_operator.matmul", "a, b, /", arithmetic<BinaryOperator::MatMult>, true},
    {"_operator.truediv", "a, b, /", arithmetic<BinaryOperator::Div>, true},
    {"_operator.floordiv", "a, b, /", arithmetic<BinaryOperator::FloorDiv>, true},
    {"_operator.mod", "a, b, /", arithmetic<BinaryOperator::Mod>, true},
    {"_operator.pow", "a, b, /", arithmetic<BinaryOperator::Pow>, true},
    {"_operator.and_", "a, b, /", arithmetic<BinaryOperator::BitAnd>, true},
    {"_operator.or_", "a, b, /", arithmetic<BinaryOperator::BitOr>, true},
    {"_operator.xor", "a, b, /", arithmetic<BinaryOperator::BitXor>, true},
    {"_operator.eq", "a, b, /", comparison<CompareOperator::Eq>, true},
    {"_operator.ne", "a, b, /", comparison<CompareOperator::NotEq>, true},
    {"_operator.lt", "a, b, /", comparison<CompareOperator::Lt>, true},
    {"_operator.le", "a, b, /", comparison<CompareOperator::LtE>, true},
    {"_operator.gt", "a, b, /", comparison<CompareOperator::Gt>, true},
    {"_operator.ge", "a, b, /", comparison<CompareOperator::GtE>, true},
    {"_operator.neg", "a, /",
     [](Builder& b, const Arguments& a) { return unary(b, syntax::UnaryOperator::USub, a["a"]); }, true},
    {"_operator.index", "a, /",
     [](Builder& b, const Arguments& a) { return Object::number(as_index(b, a["a"])); }},
    {"_operator.getitem ndarray.__getitem__", "a, b, /",
     [](Builder& b, const Arguments& a) { return get_item(b, a["a"], a["b"]); }, true},
};

}  // namespace

Routines callable_routines() { return kRoutines; }

Object bound_method(const Object& function, const Object& self) {
  return make_partial("method", function, {{self}});
}

Object call(Builder& b, const Object& callee, const Call& arguments) {
  return b.dispatch(callee, [&](const Object& plain) {
    switch (plain.kind()) {
      case Kind::Function:
      case Kind::Closure:
      case Kind::Clause: return b.interpret(plain, arguments);
      case Kind::Partial: return call_partial(b, plain, arguments);
      case Kind::Class: return construct(b, plain, arguments);
      case Kind::Builtin:
      case Kind::Method: return call_routine(b, plain, arguments);
      default: break;
    }
    if (auto result = call_special(b, plain, "__call__", arguments)) return std::move(*result);
    if (is_data(plain)) b.raise("TypeError", "'", type_name(plain), "' object is not callable");
    refuse("calling ", plain.is(Kind::Opaque) ? plain.type.name : cat("this ", type_name(plain)),
           " is not compiled");
  });
}

}  // namespace plait::library
