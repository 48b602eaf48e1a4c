// What subscripts, iteration and operators do to values.
//
// Each function sets up a rule, which applies to whatever its operands come to hold and adds to `out`.
// An operand that is no container runs code that the analysis cannot see: it escapes, and gives unknown.
#pragma once

#include <optional>
#include <span>

#include "calls/heap.h"

namespace plait::calls {

/// `base[index]`, where `key` is the index if that is a constant.
void load_item(Heap& heap, Node base, Node index, const std::optional<Key>& key, Node out);

/// `base[a:b]`, or any other copy that may move the elements.
void load_slice(Heap& heap, Node base, Node out);

/// `base[index] = value`.
void store_item(Heap& heap, Node base, Node index, Node value);

/// What iteration gives at `position`, counted from the end if negative; or anywhere, if it is absent.
Node iterate(Heap& heap, Node iterable, const std::optional<Key>& position = {});

/// What `**mapping` gives for `key`; or for any, if it is absent.
Node look_up(Heap& heap, Node mapping, const std::optional<Key>& key = {});

/// An arithmetic operator or a comparison. Of containers it makes one with the elements of both.
void combine(Heap& heap, Node left, Node right, Node out);

/// An augmented assignment, which changes a container in place.
void combine_in_place(Heap& heap, Node target, Node operand, Node out);

/// From now on `container` may hold anything, and its elements may be at any key. Spares immutable kinds.
void change(Heap& heap, Container& container);

/// Whether `call_method` knows this method.
bool is_known_method(ContainerKind kind, std::string_view name);

/// Applies a method to positional arguments. `is_indirect` is that of the method's value.
void call_method(Heap& heap, const ContainerMethod& method, bool is_indirect, std::span<const Node> arguments,
                 Node out);

}  // namespace plait::calls
