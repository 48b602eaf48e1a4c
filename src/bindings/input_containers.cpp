// The inputs that can change: cells, lists, dicts and records, and the lookups that read their fields.
//
// An object that is reached by a fixed path has an origin of its own. The items of a long list share one, as
// do the nodes of a tree, so that the code does not depend on how many there are. However else an object is
// reached, it keeps its first origin, so that the compiler never takes it for two.
#include <algorithm>
#include <new>

#include "bindings/inputs.h"
#include "runtime/tables.h"

namespace plait::bindings {
namespace {

using graph::Form;
using graph::Kind;
using Place = graph::Source::Place;

/// The most items that a list may be specialised on, where code needs to know their number.
constexpr Py_ssize_t kMaxExactLength = 64;
/// One more than the compiler takes. Any further forms share the last.
constexpr std::size_t kMaxForms = 33;
/// A longer path of lists and dicts is taken for a recursive structure.
constexpr int kMaxPath = 8;

bool is_same_field(const Lookup* a, const Lookup* b) {
  return a == b || (a != nullptr && b != nullptr && a->owner == b->owner && a->place == b->place &&
                    a->name.is(b->name));
}

Py_ssize_t items_in(PyObject* object) {
  if (PyDict_Check(object)) return PyDict_GET_SIZE(object);
  return PyList_Check(object) || PyTuple_Check(object) ? Py_SIZE(object) : 0;
}

}  // namespace

std::int64_t Inputs::container_items() const {
  std::int64_t items = 0;
  for (std::size_t k = 0; k < containers_.size(); ++k) items += items_in(containers_[k]);
  return items;
}

int Inputs::origin_for(PyObject* object, Context context) {
  PyTypeObject* type = Py_TYPE(object);
  const bool is_record =
      !PyList_Check(object) && !PyTuple_Check(object) && !PyDict_Check(object) && !PyCell_Check(object);
  int path = 0;
  for (const Lookup* step = context.lookup; step != nullptr && !context.is_grouped;
       step = origins_[step->owner].found) {
    context.is_grouped = (is_record && origins_[step->owner].type == type) || ++path > kMaxPath;
  }
  const auto found = std::ranges::find_if(origins_, [&](const Origin& origin) {
    return context.is_grouped && origin.single == nullptr && origin.type == type &&
           (is_record || is_same_field(origin.found, context.lookup));
  });
  if (found != origins_.end()) return static_cast<int>(found - origins_.begin());
  origins_.push_back({type, context.is_grouped ? nullptr : object, context.lookup});
  return static_cast<int>(origins_.size()) - 1;
}

void Inputs::read_container(Kind kind, PyObject* object, Context context, Form* form) {
  if (items_in(object) > policy_.most_items) {
    note(Kind::Opaque, 0, form);
    if (form != nullptr) {
      form->type.name = "a container that costs more to pass to compiled code than it saves";
    }
    return;
  }
  std::int64_t container = containers_.find(object);
  if (container < 0) {
    container = containers_.add(object);
    tables_.push_back(stand_in_for(object));
    first_lengths_.push_back(items_in(object));
    origin_numbers_.push_back(origin_for(object, context));
  }
  const int origin = origin_numbers_[container];
  slots_.append({{.owner = tables_[container]}, {.owner = tables_[container]}});

  const bool is_single = origins_[origin].single != nullptr;
  note(kind, (origin * 2 + (is_single ? 1 : 0)) * 2 + (PyTuple_Check(object) ? 1 : 0), form);
  if (kind == Kind::Record) note_class(Py_TYPE(object), form);
  if (form == nullptr) return;
  form->origins = {{is_single ? graph::Origin::Sort::Input : graph::Origin::Sort::Inputs, origin}};
  if (kind == Kind::MutableList) form->type.name = Py_TYPE(object)->tp_name;
}

Inputs::Context Inputs::context_of(const Lookup& lookup) const {
  if (!lookup.is_of_input()) return {.fixed = lookup.is_fixed, .is_passed = false};
  PyObject* single = origins_[lookup.owner].single;
  if (origins_[lookup.owner].type == &PyDict_Type && lookup.place == Place::Head) {
    return {.lookup = &lookup, .are_keys = true};
  }
  if (single == nullptr) return {.lookup = &lookup, .is_grouped = true};
  // What describes a dataclass's field is as good as a literal, and `dataclasses.replace` needs it to be.
  static PyObject* field_class = ask("FIELD").release().ptr();
  const bool is_field =
      Py_IS_TYPE(single, reinterpret_cast<PyTypeObject*>(field_class)) && lookup.first_row < 0;
  if (!PyList_Check(single) && !PyTuple_Check(single)) return {.lookup = &lookup, .fixed = is_field};
  const bool is_short = lookup.place == Place::ExactLength
                            ? Py_SIZE(single) <= kMaxExactLength
                            : policy_.short_lengths && Py_SIZE(single) <= ir::kSmallExtent;
  return {.lookup = &lookup,
          .fixed = is_short && lookup.place != Place::Item && lookup.first_row < 0,
          .is_grouped = !is_short};
}

void Inputs::add(Lookup& lookup, Form* form) {
  if (lookup.first_row >= 0) {
    fills_.push_back({&lookup});
  } else {
    PyObject* from = lookup.is_of_input() ? origins_[lookup.owner].single
                                          : (lookup.is_of_function() ? function(lookup.owner) : nullptr);
    read(lookup.read(from).ptr(), context_of(lookup), form);
  }
  if (!fills_.empty()) fill_tables();
}

/// Filling one table may find more objects whose tables another lookup must fill.
void Inputs::fill_tables() {
  for (std::size_t known = 0; known != containers_.size();) {
    known = containers_.size();
    for (std::size_t fill = 0; fill < fills_.size(); ++fill) {
      const Lookup& lookup = *fills_[fill].lookup;
      while (fills_[fill].next_container < containers_.size()) {
        const std::size_t container = fills_[fill].next_container++;
        if (origin_numbers_[container] != lookup.owner) continue;
        PyObject* object = containers_[container];
        if (lookup.place != Place::Item) {
          fill_row(fill, tables_[container], lookup.first_row, lookup.read(object).ptr());
        }
        for (Py_ssize_t k = 0; lookup.place == Place::Item && k < Py_SIZE(object); ++k) {
          fill_row(fill, tables_[container], lookup.first_row + k,
                   nb::borrow(PySequence_Fast_GET_ITEM(object, k)).ptr());
        }
      }
    }
  }
}

/// The signature has each form that is found once, and not once a row.
void Inputs::fill_row(std::size_t fill, runtime::Buffer* table, std::int64_t position, PyObject* value) {
  auto& [lookup, next_container, signatures] = fills_[fill];
  const std::size_t first_token = signature_.size();
  const std::size_t first_slot = slots_.size();
  std::optional<Form> form;
  read(value, context_of(*lookup), handles_ != nullptr ? &form.emplace() : nullptr);

  const std::span tokens = std::span(signature_).subspan(first_token);
  const auto found =
      std::ranges::find_if(signatures, [&](const auto& known) { return std::ranges::equal(known, tokens); });
  const std::size_t ordinal = std::min<std::size_t>(found - signatures.begin(), kMaxForms - 1);
  if (ordinal < signatures.size()) {
    signature_.truncate(first_token);
  } else {
    signatures.emplace_back(tokens.begin(), tokens.end());
    signature_.push_back(static_cast<std::int64_t>(fill));
    // The last stands for all that are not told apart, so it must be one that nothing can be done with.
    if (form && ordinal + 1 == kMaxForms) {
      form = Form{{.kind = Kind::Opaque, .name = "one of too many types"}};
    }
    if (form) lookup->forms.push_back(lookup->number(*form));
  }

  // Where the version has no such form, its signature does not match and it will not be run.
  const runtime::RowHeader header{ordinal < lookup->forms.size() ? lookup->forms[ordinal] : 0};
  const std::span slots = std::span(slots_).subspan(first_slot);
  runtime::Slot* row = prepare_row(heap_, table, position, 1 + std::ssize(slots), header);
  if (row == nullptr) throw std::bad_alloc();
  std::ranges::copy(slots, row + 1);
  slots_.truncate(first_slot);
}

}  // namespace plait::bindings
