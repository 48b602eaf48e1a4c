// The rules for what receives a value: the targets of assignments, and patterns.
#include "calls/attributes.h"
#include "calls/builder.h"
#include "calls/containers.h"

namespace plait::calls {
namespace {

using syntax::ExprId;
using syntax::PatternId;

/// The list that a starred target gets.
Node rest_of(Heap& heap, Node iterable) {
  const Node out = heap.network().add_node();
  heap.network().flow(iterate(heap, iterable), heap.made_for(out, ContainerKind::List).anywhere);
  return out;
}

void unpack(Builder& builder, const syntax::Exprs& targets, std::optional<Node> value) {
  std::int64_t position = 0;
  for (const ExprId target : targets) {
    if (!value) {
      builder.plan(Store{target});
    } else if (const auto* starred = builder.tree()[target].as<syntax::Starred>()) {
      builder.plan(Store{starred->value, rest_of(builder.heap(), *value)});
      position -= std::ssize(targets);
    } else {
      builder.plan(Store{target, iterate(builder.heap(), *value, position)});
    }
    ++position;
  }
}

/// Each `match` hands the parts of `subject` to one kind of pattern.
class PatternRules {
 public:
  PatternRules(Builder& builder, PatternId node)
      : builder_(builder),
        heap_(builder.heap()),
        network_(heap_.network()),
        tree_(builder.tree()),
        node_(node) {}

  void match(const syntax::MatchSingleton& /*node*/, Node /*subject*/) {}

  void match(const syntax::MatchValue& node, Node subject) {
    combine(heap_, subject, builder_.evaluate(node.value), network_.add_node());
  }

  void match(const syntax::MatchAs& node, Node subject) {
    if (node.pattern) builder_.plan(Destructure{*node.pattern, subject});
    if (node.name) builder_.bind(*node.name, node_, subject);
  }

  void match(const syntax::MatchOr& node, Node subject) {
    for (const PatternId pattern : node.patterns) builder_.plan(Destructure{pattern, subject});
  }

  void match(const syntax::MatchStar& node, Node sequence) {
    if (node.name) builder_.bind(*node.name, node_, rest_of(heap_, sequence));
  }

  void match(const syntax::MatchSequence& node, Node subject) {
    std::int64_t position = 0;
    for (const PatternId pattern : node.patterns) {
      const bool is_star = tree_[pattern].is<syntax::MatchStar>();
      builder_.plan(Destructure{pattern, is_star ? subject : iterate(heap_, subject, position)});
      position += is_star ? 1 - std::ssize(node.patterns) : 1;
    }
  }

  void match(const syntax::MatchMapping& node, Node subject) {
    for (std::size_t k = 0; k < node.keys.size(); ++k) {
      const Node value = network_.add_node();
      load_item(heap_, subject, builder_.evaluate(node.keys[k]), builder_.constant_key(node.keys[k]), value);
      builder_.plan(Destructure{node.patterns[k], value});
    }
    if (!node.rest) return;
    const Node rest = network_.add_node();
    load_slice(heap_, subject, rest);
    builder_.bind(*node.rest, node_, rest);
  }

  void match(const syntax::MatchClass& node, Node subject) {
    builder_.inspect(node.cls);
    if (node.patterns.empty() && node.kwd_patterns.empty()) return heap_.inspect(subject);
    heap_.escape(subject);
    for (const PatternId pattern : node.patterns) builder_.plan(Destructure{pattern, heap_.unknown()});
    for (const PatternId pattern : node.kwd_patterns) builder_.plan(Destructure{pattern, heap_.unknown()});
  }

 private:
  Builder& builder_;
  Heap& heap_;
  Network& network_;
  const syntax::Tree& tree_;
  PatternId node_;
};

}  // namespace

void add_store(Builder& builder, Store task) {
  const syntax::Expr& target = builder.tree()[task.target];
  const Node value = task.value.value_or(builder.heap().nothing());
  if (const auto* name = target.as<syntax::Name>()) {
    if (!task.value) builder.read(name->id, task.target);
    builder.bind(name->id, task.target, value);
  } else if (const auto* attribute = target.as<syntax::Attribute>()) {
    store_attribute(builder.heap(), builder.evaluate(attribute->value), attribute->attr, value);
  } else if (const auto* item = target.as<syntax::Subscript>()) {
    const Node base = builder.evaluate(item->value);
    builder.store_subscript(*item, base, builder.evaluate(item->slice), value);
  } else {
    const auto* tuple = target.as<syntax::Tuple>();
    unpack(builder, tuple != nullptr ? tuple->elts : target.as<syntax::List>()->elts, task.value);
  }
}

void add_pattern(Builder& builder, Destructure task) {
  PatternRules rules(builder, task.pattern);
  std::visit([&](const auto& node) { rules.match(node, task.subject); }, builder.tree()[task.pattern].node);
}

}  // namespace plait::calls
