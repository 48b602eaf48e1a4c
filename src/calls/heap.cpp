#include "calls/heap.h"

#include "support/overloaded.h"

namespace plait::calls {

Heap::Heap(Network& network, World& world)
    : network_(network),
      world_(world),
      slots_{{Unknown{}}, {Data{}}},
      imported_{{Object::Unknown, kUnknown}, {Object::Data, kData}},
      unknown_(holding(kUnknown)),
      data_(holding(kData)),
      nothing_(network.add_node()),
      escaped_(network.add_node()),
      inspected_(network.add_watcher([this](Value value) {
        if (as<Opaque>(value) != nullptr) escape(value);
      })) {}

Value Heap::add(Thing thing) {
  slots_.push_back({std::move(thing)});
  return {static_cast<ThingId>(slots_.size() - 1)};
}

Value Heap::import(Object object) {
  const auto [known, is_new] = imported_.try_emplace(object, Value{static_cast<ThingId>(slots_.size())});
  if (is_new) slots_.push_back({.origin = object});
  return known->second;
}

Thing& Heap::operator[](ThingId thing) {
  Slot& slot = slots_[static_cast<std::size_t>(thing)];
  if (!slot.thing) {
    slot.thing =
        std::visit(Overloaded{[](const LiveFunction& live) -> Thing { return Function{live.code, live}; },
                              [this](const LivePartial& live) -> Thing { return import_partial(live); },
                              [this](const LiveContainer& live) -> Thing { return import_container(live); },
                              [](const LiveModule& live) -> Thing { return Module{live.variables}; },
                              [](Opaque opaque) -> Thing { return opaque; }},
                   world_.describe(slot.origin));
  }
  return *slot.thing;
}

Partial Heap::import_partial(const LivePartial& live) {
  Partial partial{holding(import(live.target))};
  for (const Object object : live.positional) {
    Argument argument{.kind = Argument::Kind::Receiver, .value = holding(import(object))};
    if (!live.is_method) {
      argument.kind = Argument::Kind::Positional;
      argument.key = std::ssize(partial.arguments);
    }
    partial.arguments.push_back(argument);
  }
  for (const auto& [keyword, object] : live.keywords) {
    partial.arguments.push_back(
        {.kind = Argument::Kind::Keyword, .value = holding(import(object)), .key = keyword});
  }
  return partial;
}

Container Heap::import_container(const LiveContainer& live) {
  Container container = new_container(live.kind, live.size);
  container.is_live = true;
  for (const auto& [key, object] : live.elements) network_.add(entry(container, key), import(object));
  for (const Object key : live.keys) network_.add(container.keys, import(key));
  // Any code can change it, before the call or during it, and no guard on a variable would notice.
  if (live.kind != ContainerKind::Tuple) {
    network_.add(container.anywhere, kUnknown);
    network_.add(container.keys, kUnknown);
  }
  return container;
}

Node Heap::holding(Value value) {
  const Node node = network_.add_node();
  network_.add(node, value);
  return node;
}

// Containers

Container Heap::new_container(ContainerKind kind, std::optional<std::size_t> size) {
  Container container{
      .kind = kind, .size = size, .anywhere = network_.add_node(), .all = network_.add_node()};
  container.keys = kind == ContainerKind::Dict ? holding(kData) : container.all;
  network_.flow(container.anywhere, container.all);
  return container;
}

Value Heap::add_container(ContainerKind kind, std::optional<std::size_t> size) {
  return add(new_container(kind, size));
}

Node Heap::entry(Container& container, const std::optional<Key>& key) {
  if (!key) return container.anywhere;
  const auto [known, is_new] = container.entries.try_emplace(*key);
  if (is_new) {
    known->second = network_.add_node();
    network_.flow(known->second, container.all);
  }
  return known->second;
}

Container& Heap::made_for(Node out, ContainerKind kind) {
  const auto [known, is_new] = made_.try_emplace({out, kind});
  if (is_new) {
    known->second = add_container(kind);
    network_.add(out, known->second);
  }
  return *as<Container>(known->second);
}

// Variables

Heap::Namespace& Heap::namespace_of(Object variables) {
  const auto [known, is_new] = namespaces_.try_emplace(variables);
  if (is_new) known->second = {holding(add(Module{variables})), network_.add_node()};
  return known->second;
}

Node Heap::module_of(Object variables) { return namespace_of(variables).module; }

Node Heap::stored_in(Object variables, std::string_view name) {
  const auto [known, is_new] = namespace_of(variables).stored.try_emplace(std::string(name));
  if (is_new) {
    known->second = network_.add_node();
    escape(known->second);
  }
  return known->second;
}

Variable Heap::live_cell(Object cell, std::string_view name) {
  const auto [known, is_new] = cells_.try_emplace(cell);
  Variable& variable = known->second;
  if (is_new) {
    variable = {holding(import(world_.contents(cell, name))), network_.add_node()};
    network_.flow(variable.write, variable.read);
    escape(variable.write);
  }
  return variable;
}

}  // namespace plait::calls
