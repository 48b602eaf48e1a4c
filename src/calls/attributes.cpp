#include "calls/attributes.h"

#include "calls/containers.h"

namespace plait::calls {
namespace {

void read_variable(Heap& heap, Object variables, std::string_view name, Object present, Node out) {
  const Value value = heap.import(present);
  heap.network().add(out, value);
  heap.network().flow(heap.stored_in(variables, name), out);
  // Only the variables that are read escape with their module, or one `getattr` would pull in a whole
  // package.
  heap.network().watch(heap.exposure_of(variables), [&heap, value, out](Value /*unknown*/) {
    heap.escape(value);
    heap.network().add(out, kUnknown);
  });
}

/// Whether the attribute is a string, on any object that has it.
bool is_label(std::string_view name) {
  return name == "__name__" || name == "__qualname__" || name == "__module__" || name == "__doc__";
}

/// Returns whether the analysis knows what reading the attribute does.
bool read_attribute(Heap& heap, Value owner, std::string_view name, Node out) {
  Network& network = heap.network();
  if (const auto* module = heap.as<Module>(owner); module != nullptr && name != "__dict__") {
    read_variable(heap, module->variables, name, heap.world().member(module->variables, name), out);
    return true;
  }
  if (const auto* container = heap.as<Container>(owner)) {
    if (!is_known_method(container->kind, name)) return false;
    network.add(out, {heap.add(ContainerMethod{owner.thing, std::string(name)}).thing, owner.is_indirect});
    return true;
  }
  if (heap.as<Opaque>(owner) != nullptr) {
    const auto [object, is_fixed] = heap.world().attribute(heap.origin(owner.thing), name);
    network.add(out, {heap.import(object).thing, owner.is_indirect});
    if (!is_fixed) network.add(out, kUnknown);
    return object != Object::Unknown;
  }
  if (heap.as<Function>(owner) != nullptr && is_label(name)) {
    network.add(out, kData);
    return true;
  }
  return false;
}

}  // namespace

void load_attribute(Heap& heap, Node base, std::string_view name, Node out) {
  heap.network().watch(base, [&heap, name, out](Value owner) {
    if (read_attribute(heap, owner, name, out)) return;
    heap.escape(owner);
    heap.network().add(out, kUnknown);
  });
}

void store_attribute(Heap& heap, Node base, std::string_view name, Node value) {
  heap.escape(value);
  heap.network().watch(base, [&heap, name, value](Value owner) {
    const auto* module = heap.as<Module>(owner);
    if (module == nullptr) return heap.escape(owner);
    heap.network().flow(value, heap.stored_in(module->variables, name));
  });
}

Variable global_variable(Heap& heap, Node modules, std::string_view name) {
  const Variable variable{heap.network().add_node(), heap.network().add_node()};
  heap.network().watch(modules, [&heap, name, variable](Value module) {
    const Object globals = heap.as<Module>(module)->variables;
    read_variable(heap, globals, name, heap.world().global(globals, name), variable.read);
    heap.network().flow(variable.write, heap.stored_in(globals, name));
  });
  return variable;
}

Node import_module(Heap& heap, Node modules, std::string_view name, int level) {
  const Node out = heap.network().add_node();
  heap.network().watch(modules, [&heap, name, level, out](Value importer) {
    heap.network().add(out,
                       heap.import(heap.world().module(heap.as<Module>(importer)->variables, name, level)));
  });
  return out;
}

}  // namespace plait::calls
