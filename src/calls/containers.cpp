#include "calls/containers.h"

#include <algorithm>
#include <array>

namespace plait::calls {
namespace {

bool is_sequence(const Container& container) {
  return container.kind == ContainerKind::Tuple || container.kind == ContainerKind::List;
}

bool is_mutable(const Container& container) {
  return container.kind != ContainerKind::Tuple && container.kind != ContainerKind::Iterator;
}

/// The way to `out` for the elements of a container. They are indirect if it is.
Node path_to(Heap& heap, Node out, bool is_indirect) {
  if (!is_indirect) return out;
  const Node gate = heap.network().add_gate();
  heap.network().flow(gate, out);
  return gate;
}

void read_element(Heap& heap, Container& container, std::optional<Key> key, Node out) {
  const auto* position = key && is_sequence(container) ? std::get_if<std::int64_t>(&*key) : nullptr;
  if (position != nullptr && *position < 0) {
    key = container.size ? std::optional<Key>(*position + static_cast<std::int64_t>(*container.size))
                         : std::nullopt;
  }
  if (!key) return heap.network().flow(container.all, out);
  heap.network().flow(heap.entry(container, key), out);
  heap.network().flow(container.anywhere, out);
}

/// Adds to `out` a container with the elements of `source`, at keys that are not known.
void copy_container(Heap& heap, const Container& source, bool is_indirect, Node out) {
  const Container& copy = heap.made_for(out, source.kind);
  heap.network().flow(source.all, path_to(heap, copy.anywhere, is_indirect));
  if (source.kind == ContainerKind::Dict) {
    heap.network().flow(source.keys, path_to(heap, copy.keys, is_indirect));
  }
}

void insert(Heap& heap, Container& container, Node into, Node value) {
  if (!is_mutable(container)) return;
  change(heap, container);
  heap.network().flow(value, into);
  if (container.is_live) heap.escape(value);
}

/// Calls `read(container, is_indirect)` for each container that `base` comes to hold.
template <class Read>
void read_containers(Heap& heap, Node base, Node index, Node out, const Read& read) {
  heap.network().watch(base, [&heap, index, out, read](Value value) {
    if (auto* container = heap.as<Container>(value)) return read(*container, value.is_indirect);
    if (value.thing == kData.thing) return heap.network().add(out, kData);
    heap.escape(value);
    heap.escape(index);
    heap.network().add(out, kUnknown);
  });
}

enum class Effect : std::uint8_t {
  Get,     ///< Gives an element, or its second argument.
  Pop,     ///< The same, and changes the container.
  Append,  ///< Adds its last argument.
  Extend,
  Copy,
  Keys,
  Values,
  Items,
};

struct Method {
  ContainerKind kind;
  std::string_view name;
  Effect effect;
};

constexpr std::array<Method, 12> kMethods{{
    {ContainerKind::List, "append", Effect::Append},
    {ContainerKind::List, "copy", Effect::Copy},
    {ContainerKind::List, "extend", Effect::Extend},
    {ContainerKind::List, "insert", Effect::Append},
    {ContainerKind::List, "pop", Effect::Pop},
    {ContainerKind::Dict, "copy", Effect::Copy},
    {ContainerKind::Dict, "get", Effect::Get},
    {ContainerKind::Dict, "items", Effect::Items},
    {ContainerKind::Dict, "keys", Effect::Keys},
    {ContainerKind::Dict, "pop", Effect::Pop},
    {ContainerKind::Dict, "values", Effect::Values},
    {ContainerKind::Set, "add", Effect::Append},
}};

const Method* find_method(ContainerKind kind, std::string_view name) {
  const auto* found = std::ranges::find_if(
      kMethods, [&](const Method& method) { return method.kind == kind && method.name == name; });
  return found != kMethods.end() ? found : nullptr;
}

}  // namespace

void load_item(Heap& heap, Node base, Node index, const std::optional<Key>& key, Node out) {
  heap.inspect(index);
  read_containers(heap, base, index, out, [&heap, key, out](Container& container, bool is_indirect) {
    read_element(heap, container, key, path_to(heap, out, is_indirect));
  });
}

void load_slice(Heap& heap, Node base, Node out) {
  read_containers(heap, base, heap.nothing(), out, [&heap, out](Container& container, bool is_indirect) {
    copy_container(heap, container, is_indirect, out);
  });
}

void store_item(Heap& heap, Node base, Node index, Node value) {
  heap.inspect(index);
  heap.network().watch(base, [&heap, index, value](Value owner) {
    if (auto* container = heap.as<Container>(owner)) {
      insert(heap, *container, container->anywhere, value);
      if (container->kind == ContainerKind::Dict) insert(heap, *container, container->keys, index);
    } else if (owner.thing != kData.thing) {
      heap.escape(owner);
      heap.escape(index);
      heap.escape(value);
    }
  });
}

Node iterate(Heap& heap, Node iterable, const std::optional<Key>& position) {
  const Node out = heap.network().add_node();
  read_containers(heap, iterable, heap.nothing(), out,
                  [&heap, position, out](Container& container, bool is_indirect) {
                    const Node path = path_to(heap, out, is_indirect);
                    if (is_sequence(container)) return read_element(heap, container, position, path);
                    heap.network().flow(container.keys, path);
                  });
  return out;
}

Node look_up(Heap& heap, Node mapping, const std::optional<Key>& key) {
  const Node out = heap.network().add_node();
  load_item(heap, mapping, heap.nothing(), key, out);
  return out;
}

void combine(Heap& heap, Node left, Node right, Node out) {
  const Node operands = heap.network().add_watcher([&heap, left, right, out](Value value) {
    if (const auto* container = heap.as<Container>(value)) {
      copy_container(heap, *container, value.is_indirect, out);
    } else if (value.thing == kUnknown.thing || heap.as<Opaque>(value) != nullptr) {
      // Its method gets the other operand.
      heap.escape(left);
      heap.escape(right);
      heap.network().add(out, kUnknown);
    }
  });
  heap.network().flow(left, operands);
  heap.network().flow(right, operands);
  heap.network().add(out, kData);
}

void combine_in_place(Heap& heap, Node target, Node operand, Node out) {
  combine(heap, target, operand, out);
  heap.network().watch(target, [&heap, operand, out](Value value) {
    auto* container = heap.as<Container>(value);
    if (container == nullptr || !is_mutable(*container)) return;
    heap.network().add(out, value);
    if (container->kind != ContainerKind::Dict) {
      return insert(heap, *container, container->anywhere, iterate(heap, operand));
    }
    // The operand of `|=` may be pairs as well as a mapping.
    heap.escape(operand);
    insert(heap, *container, container->anywhere, look_up(heap, operand));
  });
}

void change(Heap& heap, Container& container) {
  if (!is_mutable(container) || std::exchange(container.is_changed, true)) return;
  heap.network().add(container.anywhere, kUnknown);
  heap.network().add(container.keys, kUnknown);
  heap.network().flow(container.all, container.anywhere);
}

bool is_known_method(ContainerKind kind, std::string_view name) { return find_method(kind, name) != nullptr; }

void call_method(Heap& heap, const ContainerMethod& method, bool is_indirect, std::span<const Node> arguments,
                 Node out) {
  Network& network = heap.network();
  auto& container = std::get<Container>(heap[method.container]);
  const Node last = arguments.empty() ? heap.nothing() : arguments.back();
  const auto view = [&] { return heap.made_for(out, ContainerKind::Iterator).anywhere; };
  const auto pass = [&](Node from, Node to) { network.flow(from, path_to(heap, to, is_indirect)); };
  network.add(out, kData);
  switch (find_method(container.kind, method.name)->effect) {
    case Effect::Pop: change(heap, container); [[fallthrough]];
    case Effect::Get:
      if (arguments.size() > 1) network.flow(last, out);
      return pass(container.all, out);
    case Effect::Append: return insert(heap, container, container.anywhere, last);
    case Effect::Extend: return insert(heap, container, container.anywhere, iterate(heap, last));
    case Effect::Copy: return copy_container(heap, container, is_indirect, out);
    case Effect::Keys: return pass(container.keys, view());
    case Effect::Values: return pass(container.all, view());
    case Effect::Items: {
      Container& pair = heap.made_for(view(), ContainerKind::Tuple);
      pass(container.keys, heap.entry(pair, 0));
      return pass(container.all, heap.entry(pair, 1));
    }
  }
}

}  // namespace plait::calls
