#include "bindings/results.h"

#include <frameobject.h>
#include <nanobind/stl/string.h>

#include <map>
#include <ranges>

#include "bindings/boxing.h"
#include "bindings/classes.h"
#include "bindings/trace.h"
#include "library/python/dicts.h"
#include "runtime/tables.h"
#include "support/error.h"

namespace plait::bindings {
namespace {

using graph::Form;
using graph::Kind;
using runtime::Buffer;
using runtime::Slot;
using ArraySlots = SlotsOfArray<const Slot>;

nb::object but_first(const nb::list& items) {
  return checked(PyList_GetSlice(items.ptr(), 1, PY_SSIZE_T_MAX));
}

nb::object python_string(const std::string& text) {
  return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogatepass"));
}

nb::object original_of(nb::handle routine) { return ask("STAND_INS_MODULE").attr("original_of")(routine); }

void succeed(int status) {
  if (status != 0) throw nb::python_error();
}

/// Calls `visit` with each item that is present, and where its slots begin.
void for_each_item(const Form& form, const Slot* slots, const auto& visit) {
  const Slot* next = slots + slots_before_items(form);
  for (std::size_t k = 0; k < form.items.size(); ++k) {
    if (form.type.kind != Kind::Union || std::cmp_equal(k, slots->integer)) visit(form.items[k], next);
    if (k + 1 < form.items.size()) next += slots_with_items(form.items[k]);
  }
}

bool is_reference(const Form& form) { return form.type.kind >= Kind::Cell && form.type.kind <= Kind::Record; }

bool is_input(const ArraySlots& array, const Inputs& inputs) {
  return array.identity() < inputs.array_count();
}

bool owns_data(const ArraySlots& array, const Inputs& inputs) {
  return !is_input(array, inputs) && (array.identity() & graph::Object::kOwnsData) != 0;
}

/// It has neither a base nor data of its own yet.
nb::object array_in(const Form& form, const ArraySlots& array) {
  return array_over(array.data(), form.type.dtype, array.rank, array.extents(), array.strides(),
                    form.type.writeable);
}

void give_data(const nb::object& array, Buffer* buffer, runtime::Heap& heap) {
  auto* fields = reinterpret_cast<PyArrayObject_fields*>(array.ptr());
  fields->mem_handler = Py_NewRef(runtime_memory_handler());
  fields->flags |= NPY_ARRAY_OWNDATA;
  heap.detach(buffer);
  if (Trace::current() != nullptr) Trace::note_output(array);
}

template <class Key>
class ObjectsBy {
 public:
  /// Nothing if there is none.
  nb::object operator[](Key key) const {
    const std::int64_t position = keys_.find(key);
    return nb::borrow(position >= 0 ? objects_[position] : nullptr);
  }
  void add(Key key, nb::handle object) {
    objects_.add(object.ptr());
    keys_.add(key);
  }

 private:
  KeyList<Key> keys_;
  Roster objects_;
};

class Boxer {
 public:
  Boxer(const Version& version, const Inputs& inputs, runtime::Heap& heap)
      : version_(version), inputs_(inputs), heap_(heap) {}

  nb::object finish(const Form* form, const Slot* slots) {
    for (Buffer* table : version_.layout.changes_inputs ? inputs_.tables() : std::span<Buffer* const>()) {
      tables_.emplace_back(table, nb::borrow(Inputs::object_behind(table)));
    }
    if (form != nullptr && (!form->items.empty() || is_reference(*form))) prepare(*form, slots);
    // By position, since this finds more.
    for (std::size_t k = 0; k < tables_.size(); ++k) {  // NOLINT(modernize-loop-convert)
      for_each_row(*tables_[k].first,
                   [&](std::int64_t /*position*/, const Form& item, const Slot* own) { prepare(item, own); });
    }
    for (const auto& [table, object] : tables_) {
      if (object.is_valid()) copy_rows(*table, object);
    }
    for (const auto& [stand_in, real] : stand_ins_ | std::views::reverse) stand_in.attr("_copy_to")(real);
    return form != nullptr ? box(*form, slots) : nb::object();
  }

 private:
  /// Makes the arrays that own their memory, so that each is the base of its views wherever those come; and
  /// empty objects for tables, which may refer to one another.
  void prepare(const Form& form, const Slot* slots) {
    const ArraySlots array{slots, form.type.rank};
    if (form.type.kind == Kind::Array && owns_data(array, inputs_)) box_array(form, array);
    for_each_item(form, slots, [&](const Form& item, const Slot* own) { prepare(item, own); });
    if (!is_reference(form) || Inputs::object_behind(array.owner()) != nullptr ||
        containers_.contains(array.owner())) {
      return;
    }
    nb::object object;  // A tuple is made when it is needed.
    if (form.type.kind == Kind::Record) {
      auto* type = reinterpret_cast<PyTypeObject*>(version_.handles[form.type.handle].ptr());
      object = checked(builtin_base(type)->tp_new(type, nb::tuple().ptr(), nullptr));
    } else if (form.type.name != "tuple") {
      object = form.type.kind == Kind::Dict ? nb::object(nb::dict()) : nb::list();
    }
    tables_.emplace_back(array.owner(), containers_[array.owner()] = object);
    if (form.type.kind == Kind::Record &&
        find_member(Py_TYPE(object.ptr()), nb::str("_stands_for")).is_valid()) {
      stand_ins_.emplace_back(object, containers_[array.owner()] = object.attr("_stands_for")());
    }
  }

  /// Visits the rows that compiled code has put.
  void for_each_row(const Buffer& table, const auto& visit) {
    for (std::int64_t position = 0; position < table.rows; ++position) {
      Slot* row = row_of(table, position);
      const runtime::RowHeader header = runtime::header_of(row);
      if (header.was_put()) visit(position, version_.layout.forms[header.form - 1], row + 1);
    }
  }

  void copy_rows(const Buffer& table, const nb::object& object) {
    if (PyList_Check(object.ptr())) return copy_items(table, object.ptr());
    const bool is_dict = PyDict_Check(object.ptr());
    nb::object keys;
    for_each_row(table, [&](std::int64_t position, const Form& form, const Slot* slots) {
      const nb::object value = box(form, slots);
      if (PyCell_Check(object.ptr())) return succeed(PyCell_Set(object.ptr(), value.ptr()));
      if (position == 0) {
        keys = value;
        return;
      }
      const int cls = is_dict ? -1 : version_.handles.find(object.type());
      const std::string& field = version_.layout.names.at(cls)[position - 1];
      if (field == library::kEntriesField) return static_cast<void>(stand_ins_.emplace_back(value, object));
      const nb::object name = python_string(field);
      if (is_dict && value.is_valid()) succeed(PyDict_SetItem(object.ptr(), name.ptr(), value.ptr()));
      // An attribute that has been deleted may have been added too.
      if (!is_dict && PyObject_GenericSetAttr(object.ptr(), name.ptr(), value.ptr()) != 0) {
        if (value.is_valid()) throw nb::python_error();
        PyErr_Clear();
      }
    });
    if (!keys.is_valid()) return;
    const nb::object before = checked(PyDict_Copy(object.ptr()));
    PyDict_Clear(object.ptr());
    for (const nb::handle key : keys) object[key] = before[key];
  }

  /// Whether a list of the caller's has only been appended to. Other threads may have done the same.
  bool has_only_grown(const Buffer& table, PyObject* list) {
    if (Inputs::object_behind(&table) == nullptr) return false;
    const Py_ssize_t first_length = inputs_.first_length(list);
    bool has_only_grown = true;
    for_each_row(table, [&](std::int64_t position, const Form& /*form*/, const Slot* slots) {
      has_only_grown &= position == 0 ? slots->integer >= first_length : position > first_length;
    });
    return has_only_grown;
  }

  void copy_items(const Buffer& table, PyObject* list) {
    const bool appends = has_only_grown(table, list);
    Py_ssize_t length = PyList_GET_SIZE(list);
    for_each_row(table, [&](std::int64_t position, const Form& form, const Slot* slots) {
      if (position == 0) {
        length = slots->integer;
        if (!appends) succeed(PyList_SetSlice(list, length, PY_SSIZE_T_MAX, nullptr));
      } else if (!appends && position <= std::min(length, PyList_GET_SIZE(list))) {
        succeed(PyList_SetItem(list, position - 1, box(form, slots).release().ptr()));
      } else if (position <= length) {
        succeed(PyList_Append(list, box(form, slots).ptr()));
      }
    });
  }

  nb::object box_reference(const Buffer* table) {
    if (PyObject* input = Inputs::object_behind(table)) return nb::borrow(input);
    if (!containers_.at(table).is_valid()) {
      const nb::list items;
      copy_items(*table, items.ptr());
      containers_.at(table) = nb::tuple(items);
    }
    return containers_.at(table);
  }

  /// Nothing for `Unbound`.
  nb::object box(const Form& form, const Slot* slots) {
    const graph::Type& type = form.type;
    switch (type.kind) {
      case Kind::Unbound: return {};
      case Kind::None: return nb::none();
      case Kind::Ellipsis: return nb::ellipsis();
      case Kind::String: return python_string(type.name);
      case Kind::Number: return python_number(type.dtype, slots);
      case Kind::Scalar: return numpy_scalar(type.dtype, slots);
      case Kind::Array: return box_array(form, {slots, type.rank});
      case Kind::DType: return dtype_object(type.dtype);
      case Kind::BigInt:
        return (nb::int_(static_cast<std::int64_t>(type.big >> 64)) << nb::int_(64)) |
               nb::int_(static_cast<std::uint64_t>(type.big));
      case Kind::Function: return original_of(inputs_.function(type.handle));
      case Kind::Class: return original_of(version_.handles[type.handle]);
      case Kind::Module:
      case Kind::Enumerator:
      case Kind::Builtin:
      case Kind::ExceptionClass:
        return type.handle >= 0 ? nb::borrow(version_.handles[type.handle]) : ask("look_up")(type.name);
      case Kind::MutableList:
      case Kind::Dict:
      case Kind::Record: return box_reference(slots[1].owner);
      case Kind::Tuple: return type.handle < 0 ? box_tuple(form, slots) : box_items(form, slots);
      case Kind::Union: {
        nb::object present;
        for_each_item(form, slots, [&](const Form& item, const Slot* own) { present = box(item, own); });
        return present;
      }
      default: return box_items(form, slots);
    }
  }

  /// That which a region gives has null for a variable without a value.
  nb::object box_tuple(const Form& form, const Slot* slots) {
    nb::object tuple = checked(PyTuple_New(std::ssize(form.items)));
    Py_ssize_t next = 0;
    for_each_item(form, slots, [&](const Form& item, const Slot* own) {
      PyTuple_SET_ITEM(tuple.ptr(), next++, box(item, own).release().ptr());
    });
    return tuple;
  }

  nb::object box_items(const Form& form, const Slot* slots) {
    nb::list items;
    for_each_item(form, slots, [&](const Form& item, const Slot* own) { items.append(box(item, own)); });
    switch (form.type.kind) {
      case Kind::List: return items;
      case Kind::Tuple:
        return checked(
            PyTuple_Type.tp_new(reinterpret_cast<PyTypeObject*>(version_.handles[form.type.handle].ptr()),
                                nb::make_tuple(items).ptr(), nullptr));
      case Kind::Slice: return nb::handle(reinterpret_cast<PyObject*>(&PySlice_Type))(*items);
      case Kind::Range: return nb::handle(reinterpret_cast<PyObject*>(&PyRange_Type))(*items);
      case Kind::Partial: return ask("remake_partial")(form.type.name, *items);
      case Kind::Exception: return items[0](*but_first(items));
      case Kind::Formatted: return items[0].attr(form.type.name.c_str())(*but_first(items));
      case Kind::Text: return ask("join")(items);
      default: internal_error("an object that has no Python form leaves compiled code");
    }
  }

  nb::object box_array(const Form& form, const ArraySlots& array) {
    if (is_input(array, inputs_)) return nb::borrow(inputs_.array(array.identity()));
    if (nb::object known = arrays_[array.identity()]; known.is_valid()) return known;
    nb::object object = array_in(form, array);
    if (owns_data(array, inputs_)) {
      make_owner(object, array.owner());
    } else {
      succeed(PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(object.ptr()),
                                    base_for(array.owner()).release().ptr()));
    }
    arrays_.add(array.identity(), object);
    return object;
  }

  void make_owner(const nb::object& array, Buffer* buffer) {
    give_data(array, buffer, heap_);
    owners_.add(buffer, array);
  }

  /// Where only views of an allocation are returned, their base is an array of its bytes.
  nb::object base_for(Buffer* buffer) {
    if (PyObject* input = Inputs::object_behind(buffer)) return nb::borrow(input);
    if (!owners_[buffer].is_valid()) {
      make_owner(array_over(buffer->data, ir::DType::UInt8, 1, &buffer->capacity, nullptr, true), buffer);
    }
    return owners_[buffer];
  }

  const Version& version_;
  const Inputs& inputs_;
  runtime::Heap& heap_;
  /// The records that stand in for objects, with those. Each comes before any that it holds.
  std::vector<std::pair<nb::object, nb::object>> stand_ins_;
  ObjectsBy<std::int64_t> arrays_;  ///< By identity.
  ObjectsBy<const Buffer*> owners_;
  std::map<const Buffer*, nb::object> containers_;            ///< The new ones.
  std::vector<std::pair<const Buffer*, nb::object>> tables_;  ///< Those whose rows are to be copied.
};

}  // namespace

nb::object finish_call(const Version& version, const Inputs& inputs, runtime::Heap& heap, const Form* form,
                       const Slot* slots) {
  // The commonest results share nothing with anything, and so need none of a boxer's tables.
  if (form != nullptr && !version.layout.changes_inputs) {
    if (form->type.kind == Kind::None) return nb::none();
    if (form->type.kind == Kind::Number) return python_number(form->type.dtype, slots);
    if (form->type.kind == Kind::Scalar) return numpy_scalar(form->type.dtype, slots);
    const ArraySlots array{slots, form->type.rank};
    if (form->type.kind == Kind::Array && owns_data(array, inputs)) {
      nb::object result = array_in(*form, array);
      give_data(result, array.owner(), heap);
      return result;
    }
  }
  return Boxer(version, inputs, heap).finish(form, slots);
}

void raise_at(nb::handle exception, std::span<const ir::Location> traceback, const PythonCodes& codes) {
  std::vector<nb::object> frames;
  const nb::object is_ours = ask("is_stand_in_code");
  for (const auto& [number, line] : traceback | std::views::reverse) {
    if (nb::cast<bool>(is_ours(codes.code(number)))) continue;
    const nb::handle code = codes.code(number);
    const nb::object file = checked(PyUnicode_EncodeFSDefault(nb::object(code.attr("co_filename")).ptr()));
    const nb::object stand_in = checked(reinterpret_cast<PyObject*>(
        PyCode_NewEmpty(nb::cast<nb::bytes>(file).c_str(), nb::str(code.attr("co_name")).c_str(), line)));
    frames.push_back(checked(reinterpret_cast<PyObject*>(
        PyFrame_New(PyThreadState_Get(), reinterpret_cast<PyCodeObject*>(stand_in.ptr()),
                    codes.globals(number).ptr(), nullptr))));
  }
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  for (const nb::object& frame : frames) PyTraceBack_Here(reinterpret_cast<PyFrameObject*>(frame.ptr()));
  throw nb::python_error();
}

}  // namespace plait::bindings
