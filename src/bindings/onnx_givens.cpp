#include "bindings/onnx_givens.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>
#include <map>

#include "bindings/boxing.h"
#include "bindings/classes.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "runtime/tables.h"
#include "support/text.h"

namespace plait::bindings {
namespace {

using graph::Form;
using graph::Kind;
using graph::Source;
using ir::DType;
using ir::Value;
using ir::Values;
using runtime::Slot;

/// A captured array of no more bytes than this takes part in the folding of constants.
constexpr Py_ssize_t kMostFoldedBytes = 1 << 14;

/// Where an object was found.
struct Path {
  std::string name;
  bool is_input = false;

  [[nodiscard]] Path then(const std::string& field) const { return {cat(name, ".", field), is_input}; }
};

class Settler {
 public:
  Settler(onnx::Plan& plan, const Example& example, Version& version)
      : plan_(plan), pool_(*plan.function().pool), example_(example), version_(version) {}

  Reached reached;

  /// A version keeps no forms, so this reads the inputs again as it did.
  void run(const Inputs& first) {
    runtime::Heap heap;
    Inputs inputs(first.small_extents(), {}, heap);
    inputs.describe_with(&version_.handles);
    note_named_tuples();
    Values values;
    read(inputs, example_.function.ptr(), {}, values);
    for (std::size_t k = 0; k < example_.arguments.size(); ++k) {
      const auto [name, is_input] =
          nb::cast<std::pair<std::string, bool>>(example_.names.attr("of_parameter")(k));
      read(inputs, example_.arguments[k], {name, is_input}, values);
    }
    read_lookups(inputs, values);
    while (next_unread_ < containers_.size()) read_rows(containers_[next_unread_++]);

    ir::Function& function = plan_.function();
    ir::Rewriter rewrite;
    rewrite.replace(function.parameters, values);
    for_each_statement(function.body, [&](ir::Statement& statement) { rewrite_uses(statement, rewrite); });
    if (plan_.program.layout.changes_inputs) find_assigned_fields(inputs);
    function.body.splice(function.body.begin(), prologue_);
    function.parameters.clear();
    function.dense_axes.clear();
    for (const onnx::Given& given : plan_.givens) {
      function.parameters.push_back(given.variable);
      std::ranges::copy_if(given.extents, std::back_inserter(function.parameters),
                           [](Value extent) { return !extent.integer(); });
    }
  }

 private:
  struct Container {
    const runtime::Buffer* buffer;
    Value table;
    Path path;
    int handle;  ///< Of a record's class.
    graph::Origin origin;
    bool is_list;
  };

  void note_named_tuples() {
    for (int handle = 0; handle < std::ssize(version_.handles.all()); ++handle) {
      const nb::handle cls = version_.handles[handle];
      if (cls.is_type() && is_named_tuple_class(reinterpret_cast<PyTypeObject*>(cls.ptr())))
        plan_.tuple_fields[handle] = nb::cast<std::vector<std::string>>(cls.attr("_fields"));
    }
  }

  /// `source` is an object or a lookup.
  template <class From>
  Form read(Inputs& inputs, From&& source, const Path& path, Values& values) {
    const std::size_t start = inputs.mark().slots;
    Form form;
    inputs.add(std::forward<From>(source), &form);
    const Slot* slots = inputs.slots() + start;
    take(form, slots, path, values);
    return form;
  }

  /// All are made before any is taken, since the rows of a table can be read only once it is filled.
  void read_lookups(Inputs& inputs, Values& values) {
    struct Found {
      const Lookup* lookup;
      std::size_t first_slot;
      Form form;
    };
    std::vector<Found> all;
    for (Lookup& lookup : version_.lookups) {
      lookup.number = [](const Form& /*form*/) { return 0; };
      if (lookup.first_row < 0) all.push_back({&lookup, inputs.mark().slots});
      inputs.add(lookup, lookup.first_row < 0 ? &all.back().form : nullptr);
    }
    for (const Found& found : all) {
      const Slot* slots = inputs.slots() + found.first_slot;
      take(found.form, slots, path_of(*found.lookup), values);
    }
  }

  /// It may so far be known only from the rows of another.
  const Container& container_with(int origin) {
    for (std::size_t k = 0;; ++k) {
      while (k == containers_.size()) read_rows(containers_.at(next_unread_++));
      if (containers_[k].origin.number == origin) return containers_[k];
    }
  }

  /// What is not in the arguments goes by the name that the function uses for it.
  Path path_of(const Lookup& lookup) {
    const auto name = nb::cast<std::string>(lookup.name);
    if (!lookup.is_of_input()) return {name};
    const Container& owner = container_with(lookup.owner);
    if (lookup.place == Source::Place::Named) return owner.path.then(name);
    if (lookup.place == Source::Place::Item) return owner.path.then(cat(lookup.position));
    return {owner.path.name};
  }

  /// Adds the values of the parts that `graph::Builder` takes for a form, and moves past their slots.
  void take(const Form& form, const Slot*& slots, const Path& path, Values& values) {
    if (form.fixed_integer || form.fixed_inexact) return;
    const Kind kind = form.type.kind;
    const DType dtype = form.type.dtype;
    if (kind == Kind::Number || kind == Kind::Scalar) {
      values.push_back(path.is_input ? given(path, {dtype}, numpy_scalar(dtype, slots)).variable
                                     : constant(dtype, slots));
    } else if (kind == Kind::Array) {
      const nb::handle array = Inputs::object_behind(SlotsOfArray<const Slot>{slots, form.type.rank}.owner());
      const onnx::Given& known = given(path, {dtype, form.type.rank}, array);
      values.insert(values.end(), {known.variable, pool_.integer(&known - plan_.givens.data())});
      values.insert(values.end(), known.extents.begin(), known.extents.end());
    } else if (kind >= Kind::Cell && kind <= Kind::Record) {
      values.push_back(table_for(form, slots[1].owner, path));
    }
    slots += slots_before_items(form);
    for (std::size_t k = 0; k < form.items.size(); ++k) {
      const nb::handle cls =
          kind == Kind::Tuple && form.type.handle >= 0 ? version_.handles[form.type.handle] : nb::handle();
      Path item = path.then(cls.is_valid() ? nb::cast<std::string>(cls.attr("_fields")[k]) : cat(k));
      item.is_input &= kind == Kind::Tuple;
      take(form.items[k], slots, item, values);
    }
  }

  Value constant(DType dtype, const Slot* slots) {
    const nb::object number = numpy_scalar(dtype, slots).attr("item")();
    if (dtype == DType::UInt64) return pool_.integer(nb::cast<std::uint64_t>(number), dtype);
    if (!is_inexact(dtype)) return pool_.integer(nb::cast<std::int64_t>(nb::int_(number)), dtype);
    const auto part = [&](const char* name) {
      return pool_.real(nb::cast<double>(number.attr(name)), real_of(dtype));
    };
    return is_complex(dtype) ? complex(part("real"), part("imag")) : part("real");
  }

  /// An input is known by its name, and a captured array by its address.
  const onnx::Given& given(const Path& path, ir::Type type, nb::handle object) {
    const auto key = std::pair(path.is_input ? path.name : "", path.is_input ? nullptr : object.ptr());
    const auto [known, is_new] = givens_.try_emplace(key, plan_.givens.size());
    if (!is_new) return plan_.givens[known->second];
    reached.givens.append(object);
    onnx::Given& made = plan_.givens.emplace_back(pool_.variable(type), Values(), path.name, path.is_input);
    if (!type.is_array()) return made;

    auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
    made.is_dense = PyArray_IS_C_CONTIGUOUS(array);
    onnx::Integers shape(PyArray_DIMS(array), PyArray_DIMS(array) + type.rank);
    for (const std::int64_t extent : shape) {
      const bool varies = path.is_input && example_.is_dynamic;
      made.extents.push_back(varies ? pool_.variable({}, ir::Range{0, ir::kMaxExtent})
                                    : pool_.integer(extent));
    }
    if (!path.is_input && PyArray_NBYTES(array) <= kMostFoldedBytes) {
      if (is_complex(type.dtype)) shape.push_back(2);
      const nb::bytes bytes(object.attr("tobytes")());
      made.literal = {real_of(type.dtype), shape, {bytes.c_str(), bytes.size()}};
    }
    return made;
  }

  Value table_for(const Form& form, const runtime::Buffer* buffer, Path path) {
    const auto known = std::ranges::find(containers_, buffer, &Container::buffer);
    if (known != containers_.end()) return known->table;
    const nb::handle object = Inputs::object_behind(buffer);
    reached.containers.append(object);
    // Only one path leads to a container that holds inputs.
    const auto name = nb::cast<std::optional<std::string>>(example_.names.attr("of_container")(object));
    path = name ? Path{*name, true} : Path{path.name};
    const Value table = pool_.variable(ir::kTable);
    prologue_.push_front({ir::NewTable{table}});
    const Kind kind = form.type.kind;
    containers_.push_back(
        {buffer, table, path, form.type.handle, *form.origins.begin(), kind == Kind::MutableList});
    return table;
  }

  void read_rows(const Container& container) {
    const graph::Layout& layout = plan_.program.layout;
    for (std::int64_t position = 0; position < container.buffer->rows; ++position) {
      Slot* row = row_of(*container.buffer, position);
      const int form = runtime::header_of(row).form;
      if (form == 0) continue;
      const Path path =
          position == 0
              ? Path{container.path.name}
              : container.path.then(container.is_list ? cat(position - 1)
                                                      : layout.names.at(container.handle)[position - 1]);
      ir::PutRow put{container.table, pool_.integer(position), form, {}, plan_.function().imported_places};
      const Slot* slots = row + 1;
      take(layout.forms[form - 1], slots, path, put.values);
      prologue_.push_back({std::move(put)});
    }
  }

  /// A model can give the final value of a field, but it cannot change the structure of what it is passed.
  void find_assigned_fields(Inputs& inputs) {
    ir::ValueSet made;
    for_each_statement(plan_.function().body, [&](const ir::Statement& statement) {
      if (const auto* table = statement.as<ir::NewTable>()) made.insert(table->result);
      const auto* put = statement.as<ir::PutRow>();
      const auto* move = statement.as<ir::MoveRow>();
      const Value table = put != nullptr ? put->table : (move != nullptr ? move->table : Value());
      if (!table || made.contains(table)) return;
      const auto owner = std::ranges::find(containers_, table, &Container::table);
      if (owner == containers_.end() || !owner->path.is_input || owner->is_list || put->position.equals(0) ||
          owner->origin.sort != graph::Origin::Sort::Input) {
        throw onnx::Unsupported{
            "this changes a list, a dict, an object or a cell that the function did not make, otherwise than "
            "by assigning a field of an argument",
            statement.location};
      }
      add_field(*owner, put->position->payload, inputs);
    });
    // Their tables would otherwise be dead code.
    for_each_statement(plan_.function().body, [&](ir::Statement& statement) {
      for (const onnx::AssignedField& field : plan_.fields) {
        if (plan_.returns(statement)) statement.as<ir::Leave>()->values.push_back(field.table);
      }
    });
  }

  void add_field(const Container& owner, std::int64_t position, Inputs& inputs) {
    graph::Layout& layout = plan_.program.layout;
    const std::string& name = layout.names.at(owner.handle)[position - 1];
    const Path path = owner.path.then(name);
    if (std::ranges::count(plan_.fields, path.name, &onnx::AssignedField::name) != 0) return;
    plan_.fields.push_back({path.name, owner.table, position});
    reached.assigned.append(nb::handle(Inputs::object_behind(owner.buffer)));
    if (position < owner.buffer->rows && runtime::header_of(row_of(*owner.buffer, position)).form != 0)
      return;

    // Its first value has not been needed so far, and is the last on a path that does not assign it.
    Lookup lookup({Source::Place::Named, owner.origin.number, name}, {}, version_.handles);
    ir::PutRow put{owner.table, pool_.integer(position), 0, {}, plan_.function().imported_places};
    const Form form = read(inputs, lookup, path, put.values);
    if (form.type.kind == Kind::Unbound) return;
    layout.forms.push_back(form);
    put.form = static_cast<int>(layout.forms.size());
    prologue_.push_back({std::move(put)});
  }

  onnx::Plan& plan_;
  ir::Pool& pool_;
  const Example& example_;
  Version& version_;
  std::map<std::pair<std::string, PyObject*>, std::size_t> givens_;
  std::deque<Container> containers_;
  std::size_t next_unread_ = 0;  ///< Of those. Reading the rows of one may find others.
  ir::Block prologue_;
};

}  // namespace

Reached settle_givens(onnx::Plan& plan, const Example& example, Version& version, const Inputs& inputs) {
  Settler settler(plan, example, version);
  settler.run(inputs);
  return settler.reached;
}

}  // namespace plait::bindings
