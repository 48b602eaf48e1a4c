#include <algorithm>

#include "frontend/frame.h"
#include "frontend/limits.h"
#include "library/convert.h"
#include "library/python/dicts.h"
#include "library/python/lists.h"
#include "library/python/operators.h"
#include "support/overloaded.h"

namespace plait::frontend {
namespace {

bool is_text(const Object& object) {
  return object.is(Kind::String) || object.is(Kind::Text) || object.is(Kind::Formatted);
}

Object big_literal(ir::Pool& pool, const syntax::BigInt& literal) {
  constexpr std::size_t kMostDigits = 38;  // Those that surely fit `Wide`.
  if (literal.decimal.size() > kMostDigits) refuse("an int of more than 128 bits is not compiled");
  ir::Wide number = 0;
  for (const char digit : literal.decimal) number = digit == '-' ? number : 10 * number + (digit - '0');
  return Object::integer(pool, literal.decimal.front() == '-' ? -number : number);
}

}  // namespace

Object Frame::evaluate(ExprId id) {
  require_stack();
  const syntax::Expr& expr = tree_[id];
  const Overloaded visitor{
      [&](const syntax::Name& name) { return read(name.id); },
      [&](const syntax::Constant& constant) { return evaluate(constant); },
      [&](const syntax::Attribute& attribute) { return evaluate(attribute); },
      [&](const syntax::Slice& slice) { return evaluate(slice); },
      [&](const syntax::JoinedStr& text) { return evaluate(text); },
      [&](const syntax::FormattedValue& field) { return evaluate(field); },
      [&](const syntax::Call& call) { return library::with_new_lists(b_, evaluate(call)); },
      [&](const syntax::Dict& dict) { return evaluate(dict); },
      [&](const syntax::Yield& yield) { return evaluate(yield); },
      [&](const syntax::YieldFrom& yield) { return evaluate(yield); },
      [&](const syntax::Set& set) { return library::set_of(b_, Object::tuple(evaluate_all(set.elts))); },
      [&](const syntax::SetComp& /*set*/) { return library::set_of(b_, generate(id)); },
      [&](const syntax::Lambda& lambda) { return make_closure(id, lambda.parameters); },
      [&](const syntax::GeneratorExp& /*generator*/) { return generate(id); },
      [&](const syntax::ListComp& /*list*/) { return library::list_of(b_, generate(id)); },
      [&](const syntax::DictComp& /*dict*/) { return library::dict_of(b_, generate(id)); },
      [&](const syntax::Tuple& tuple) { return frontend::make_tuple(evaluate_all(tuple.elts)); },
      [&](const syntax::List& list) { return evaluate(list); },
      [&](const syntax::BoolOp& connective) { return evaluate_connective(connective.op, connective.values); },
      [&](const syntax::Compare& chain) { return evaluate_chain(evaluate(chain.left), chain.comparisons); },
      [&](const syntax::UnaryOp& operation) {
        if (operation.op == syntax::UnaryOperator::Not) return Object::number(~test(operation.operand));
        return library::unary(b_, operation.op, evaluate(operation.operand));
      },
      [&](const syntax::BinOp& operation) {
        const Object left = evaluate(operation.left);
        const Object right = evaluate(operation.right);
        const bool joins = operation.op == syntax::BinaryOperator::Add && is_text(right);
        if (raising_ && is_text(left) && (joins || operation.op == syntax::BinaryOperator::Mod)) {
          return Object::of(Kind::Formatted, {left, right}, joins ? "__add__" : "__mod__");
        }
        return library::binary(b_, operation.op, left, right);
      },
      [&](const syntax::Subscript& item) {
        const Object container = evaluate(item.value);
        return library::with_new_lists(b_, library::get_item(b_, container, evaluate(item.slice)));
      },
      [&](const syntax::IfExp& choice) {
        const auto side = [&](ExprId value) { return evaluate_if_taken([&] { return evaluate(value); }); };
        return b_.branch(
            test(choice.test), [&] { return side(choice.body); }, [&] { return side(choice.orelse); });
      },
      [&](const syntax::NamedExpr& named) {
        if (conditional_) refuse(":= in a part of an expression that may be skipped is not compiled");
        const Object value = evaluate(named.value);
        library::refuse_to_share(value);
        assign(named.target, value);
        return value;
      },
      [&](const auto& /*other*/) -> Object { refuse(describe(expr), " is not compiled"); },
  };
  const Detour here(b_, id);
  const Restore site(translation_.site, Translation::Site{code_.number, id});
  return at_node(id, [&] { return std::visit(visitor, expr.node); });
}

ir::Value Frame::test(ExprId id) {
  const auto* connective = tree_[id].as<syntax::BoolOp>();
  if (connective == nullptr) return library::truth(b_, evaluate(id));
  const bool is_and = connective->op == syntax::BoolOperator::And;
  ir::Value so_far = test(connective->values.front());
  for (const ExprId operand : std::span(connective->values).subspan(1)) {
    const auto next = [&] { return evaluate_if_taken([&] { return Object::number(test(operand)); }); };
    const ir::Value outcome =
        b_.branch(is_and ? so_far : ~so_far, next, [&] { return b_.boolean(!is_and); }).value();
    // The outcome implies what came before. Saying so lets `x is not None and ...` narrow `x`.
    so_far = is_and ? so_far & outcome : so_far | outcome;
  }
  return so_far;
}

Object Frame::evaluate_if_taken(const Builder::Thunk& side) {
  const Restore conditional(conditional_, true);
  return side();
}

Objects Frame::evaluate_all(const syntax::Exprs& items) {
  Objects objects;
  for (const ExprId item : items) {
    const auto* starred = tree_[item].as<syntax::Starred>();
    const Objects more =
        starred != nullptr ? library::items_of(b_, evaluate(starred->value)) : Objects{evaluate(item)};
    objects.insert(objects.end(), more.begin(), more.end());
  }
  return objects;
}

Object Frame::evaluate(const syntax::Constant& constant) {
  ir::Pool& pool = b_.pool();
  return std::visit(Overloaded{
                        [](syntax::None) { return Object::none(); },
                        [](syntax::Ellipsis) { return Object::of(Kind::Ellipsis); },
                        [&](bool truth) { return b_.boolean(truth); },
                        [&](std::int64_t number) { return Object::integer(pool, number); },
                        [&](const syntax::BigInt& number) { return big_literal(pool, number); },
                        [&](double number) { return Object::number(pool.real(number)); },
                        [&](std::complex<double> z) {
                          return Object::number(complex(pool.real(z.real()), pool.real(z.imag())));
                        },
                        [](const std::string& text) { return Object::named(Kind::String, text); },
                        [](const syntax::OtherLiteral& other) -> Object {
                          refuse("a ", other.type_name, " literal is not compiled");
                        },
                    },
                    constant.value);
}

Object Frame::evaluate(const syntax::Attribute& attribute) {
  const Object owner = evaluate(attribute.value);
  if (raising_ && owner.is(Kind::String) && attribute.attr == "format") {
    return Object::of(Kind::Method, {owner}, "format");
  }
  return library::get_attribute(b_, owner, attribute.attr);
}

Object Frame::evaluate(const syntax::List& list) {
  require_short(list);
  const auto is_starred = [&](ExprId item) { return tree_[item].is<syntax::Starred>(); };
  if (std::ranges::none_of(list.elts, is_starred)) return library::new_list(b_, evaluate_all(list.elts));
  Object result = library::new_list(b_, {});
  for (const ExprId item : list.elts) {
    const Object added = evaluate(is_starred(item) ? tree_[item].as<syntax::Starred>()->value : item);
    library::call_method(b_, result, is_starred(item) ? "extend" : "append", {added});
  }
  return result;
}

Object Frame::evaluate(const syntax::Dict& dict) {
  Objects parts;
  for (const auto& [key, value] : dict.items) {
    if (key) {
      parts.push_back(Object::tuple({Object::tuple({evaluate(*key), evaluate(value)})}));
      continue;
    }
    const Object mapping = evaluate(value);
    if (!mapping.is(Kind::Dict)) refuse("** of a ", type_name(mapping), " is not compiled");
    parts.push_back(library::pairs_of(b_, mapping));
  }
  return library::dict_of_all(b_, parts);
}

Object& Frame::consumer_state() {
  if (conditional_) refuse("yield in a part of an expression that may be skipped is not compiled");
  return variables_.at(kConsumerState);
}

Object Frame::evaluate(const syntax::Yield& yield) {
  const Object item = yield.value ? evaluate(*yield.value) : Object::none();
  consumer_state() = (*consumer_)(b_.known(consumer_state()), item);
  return Object::none();
}

/// What a generator returns is not kept, so this is compiled only as a statement.
Object Frame::evaluate(const syntax::YieldFrom& yield) {
  const Object iterable = evaluate(yield.value);
  consumer_state() = library::fold(b_, iterable, b_.known(consumer_state()), *consumer_);
  return Object::named(Kind::Opaque, "the value of yield from");
}

Object Frame::evaluate(const syntax::Slice& slice) {
  const auto bound = [&](std::optional<ExprId> id) { return id ? evaluate(*id) : Object::none(); };
  return Object::of(Kind::Slice, {bound(slice.lower), bound(slice.upper), bound(slice.step)});
}

/// A message is formatted only once compiled code has left, so nothing may run in between.
Object Frame::evaluate(const syntax::JoinedStr& text) {
  Objects parts = evaluate_all(text.values);
  if (raising_) return Object::of(Kind::Text, std::move(parts));
  if (!std::ranges::all_of(parts, [](const Object& part) { return part.is(Kind::String); })) {
    refuse("an f-string is compiled only of constants, or in the message of a raise or an assert");
  }
  return Builder::text(join(parts, "", [](const Object& part) { return part.type.name; }));
}

Object Frame::evaluate(const syntax::FormattedValue& field) {
  Object value = evaluate(field.value);
  if (field.conversion < 0 && !field.format_spec) {
    if (value.is(Kind::String)) return value;
    const bool is_int = value.is(Kind::Number) && value.dtype() == ir::DType::Int64;
    if (is_int && value.constant()) return Builder::text(cat(value.value()->payload));
  }
  const Objects parts = field.format_spec ? evaluate(*field.format_spec).items : Objects();
  if (!std::ranges::all_of(parts, [](const Object& part) { return part.is(Kind::String); })) {
    refuse("a nested format is not compiled");
  }
  const std::string conversion = field.conversion < 0 ? "" : cat("!", static_cast<char>(field.conversion));
  const std::string format = join(parts, "", [](const Object& part) { return part.type.name; });
  return Object::of(Kind::Formatted, {Builder::text(cat("{", conversion, ":", format, "}")), value},
                    "format");
}

Object Frame::evaluate_connective(syntax::BoolOperator op, std::span<const ExprId> operands) {
  Object first = evaluate(operands.front());
  if (operands.size() == 1) return first;
  const bool is_and = op == syntax::BoolOperator::And;
  const ir::Value holds = library::truth(b_, first);
  return b_.branch(
      is_and ? holds : ~holds,
      [&] { return evaluate_if_taken([&] { return evaluate_connective(op, operands.subspan(1)); }); },
      [&] { return b_.known(first); });
}

Object Frame::evaluate_chain(const Object& left, std::span<const syntax::Comparison> comparisons) {
  // Looking among a few constants needs no set.
  const auto* set = tree_[comparisons.front().right].as<syntax::Set>();
  const bool is_lookup = set != nullptr && comparisons.size() == 1 &&
                         comparisons.front().op >= syntax::CompareOperator::In &&
                         (left.is_scalar() || left.is(Kind::String) || left.is(Kind::Enumerator));
  const Object right =
      is_lookup ? Object::tuple(evaluate_all(set->elts)) : evaluate(comparisons.front().right);
  Object outcome = library::compare(b_, comparisons.front().op, left, right);
  if (comparisons.size() == 1) return outcome;
  return b_.branch(
      library::truth(b_, outcome),
      [&] { return evaluate_if_taken([&] { return evaluate_chain(right, comparisons.subspan(1)); }); },
      [&] { return b_.known(outcome); });
}

}  // namespace plait::frontend
