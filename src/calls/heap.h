// The objects that the analysis tells apart. Each is a live object, or all that one expression makes.
//
// The invariant behind soundness: a thing that flows where the analysis cannot see it has *escaped*, and
// whatever comes from there is *unknown*. So an unknown value may be any thing that has escaped.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "calls/arguments.h"
#include "calls/network.h"
#include "calls/world.h"

namespace plait::calls {

inline constexpr Value kUnknown{ThingId{0}};
inline constexpr Value kData{ThingId{1}};

/// A variable whose reads see all of its stores, in whatever order they run.
struct Variable {
  Node read{};
  Node write{};
  std::optional<int> owner;  ///< The code that it is local to, if that is known.
};

struct Unknown {};
struct Data {};

struct Function {
  int code = 0;
  std::optional<LiveFunction> live;  ///< If set, the fields below are empty until it is entered.
  Node modules{};                    ///< Holds the `Module` of its globals.
  std::vector<Variable> cells;
  std::vector<std::optional<Node>> defaults;  ///< One entry for each parameter.
};

/// Also a bound method, whose argument is a receiver.
struct Partial {
  Node target{};
  std::vector<Argument> arguments;
};

struct Container {
  ContainerKind kind{};
  std::optional<std::size_t> size;
  std::map<Key, Node> entries;
  Node anywhere{};  ///< Elements whose key is not known.
  Node all{};       ///< Those, and the entries.
  Node keys{};      ///< What iteration gives: the same as `all`, except in a dict.
  bool is_live = false;
  bool is_changed = false;
};

/// A bound method of a container, such as `append`.
struct ContainerMethod {
  ThingId container{};
  std::string name;
};

struct Module {
  Object variables{};
};

using Thing = std::variant<Unknown, Data, Function, Partial, Container, ContainerMethod, Module, Opaque>;

class Heap {
 public:
  Heap(Network& network, World& world);

  Network& network() { return network_; }
  World& world() { return world_; }

  Value add(Thing thing);
  Value import(Object object);

  /// Asks the world about a live object on first use. References stay valid.
  Thing& operator[](ThingId thing);

  template <class Kind>
  Kind* as(Value value) {
    return std::get_if<Kind>(&(*this)[value.thing]);
  }

  /// `Object::Unknown` for a thing that the program makes.
  [[nodiscard]] Object origin(ThingId thing) const { return slots_[static_cast<std::size_t>(thing)].origin; }

  // Nodes to read from, and never to add to.
  Node holding(Value value);
  [[nodiscard]] Node unknown() const { return unknown_; }
  [[nodiscard]] Node data() const { return data_; }
  [[nodiscard]] Node nothing() const { return nothing_; }

  /// Holds all that has escaped. The solver watches it, and draws the consequences.
  [[nodiscard]] Node escaped() const { return escaped_; }
  void escape(Node node) { network_.flow(node, escaped_); }
  void escape(Value value) { network_.add(escaped_, value); }

  /// For a truth test and the like, which hands an object to its own methods and to nothing else.
  void inspect(Node node) { network_.flow(node, inspected_); }

  // Containers

  Value add_container(ContainerKind kind, std::optional<std::size_t> size = {});
  Node entry(Container& container, const std::optional<Key>& key);

  /// The one container of a kind that the expression with the result `out` makes. Adds it to `out`.
  Container& made_for(Node out, ContainerKind kind);

  // Variables that outlive the call

  Node module_of(Object variables);
  /// What the program stores in a variable of a module. That escapes, since anyone can read it there.
  Node stored_in(Object variables, std::string_view name);
  /// Holds `kUnknown` once the module has escaped, so that other code may read and store its variables.
  Node exposure_of(Object variables) { return namespace_of(variables).exposure; }
  Variable live_cell(Object cell, std::string_view name);

 private:
  struct Slot {
    std::optional<Thing> thing;
    Object origin = Object::Unknown;
  };

  struct Namespace {
    Node module{};
    Node exposure{};
    std::map<std::string, Node, std::less<>> stored;
  };

  Namespace& namespace_of(Object variables);
  Container new_container(ContainerKind kind, std::optional<std::size_t> size);
  Partial import_partial(const LivePartial& live);
  Container import_container(const LiveContainer& live);

  Network& network_;
  World& world_;
  std::deque<Slot> slots_;
  std::unordered_map<Object, Value> imported_;
  std::unordered_map<Object, Namespace> namespaces_;
  std::unordered_map<Object, Variable> cells_;
  std::map<std::pair<Node, ContainerKind>, Value> made_;
  Node unknown_, data_, nothing_, escaped_, inspected_;
};

}  // namespace plait::calls
