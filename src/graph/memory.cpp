#include "graph/memory.h"

#include <algorithm>

namespace plait::graph {
namespace {

constexpr std::size_t kMaxForms = 32;

std::optional<Origin> single_input(const Object& reference) {
  const bool is_single =
      reference.origins.size() == 1 && reference.origins.begin()->sort == Origin::Sort::Input;
  return is_single ? std::optional(*reference.origins.begin()) : std::nullopt;
}

/// The position of an item, which is added if it is missing.
template <class Item>
int position_in(std::vector<Item>& items, const Item& item) {
  const auto position = std::ranges::find(items, item) - items.begin();
  if (position == std::ssize(items)) items.push_back(item);
  return static_cast<int>(position);
}

/// The strings within the forms of these numbers, each once.
Object names_within(const std::vector<Form>& forms, const std::set<int>& numbers) {
  Objects names;
  for (const int number : numbers) {
    for_each_object(forms[number - 1], [&](const Form& form) {
      if (form.type.kind == Kind::String) position_in(names, Builder::text(form.type.name));
      if (form.type.kind != Kind::String && form.type.kind != Kind::Tuple) {
        refuse("the attributes of an object are too many, or their names are no strings");
      }
    });
  }
  return Object::tuple(std::move(names));
}

}  // namespace

Object Memory::allocate(Type type) {
  const int site = sites_.try_emplace({b_.route, type.kind, type.handle}, sites_.size()).first->second;
  const Value table = b_.writer().add(ir::NewTable{b_.pool().variable(ir::kTable)}).result;
  new_tables_.insert(table);
  b_.path_.journal.note_new(table);
  return {std::move(type), {table}, {}, {{Origin::Sort::Site, site}}};
}

/// One input has one table, by whatever way it is reached.
Value Memory::table_of(const Object& reference) {
  const auto input = single_input(reference);
  return input && input_tables_.contains(*input) ? input_tables_.at(*input) : reference.table();
}

int Memory::place_of(Origin origin, const Field& field) {
  const auto [found, is_new] = place_numbers_.try_emplace({origin, field.sort, field.name}, places_.size());
  if (is_new) places_.push_back({origin});
  return found->second;
}

/// For an item, the row of the first.
int Memory::row_of(const Object& reference, const Field& field) {
  if (field.sort != Source::Place::Named) return field.sort == Source::Place::Head ? 0 : 1;
  return 1 + position_in(b_.program_.layout.names[reference.type.handle], field.name);
}

int Memory::number_of(const Form& form) { return 1 + position_in(b_.program_.layout.forms, form); }

Journal::Row Memory::locate(const Object& reference, const Field& field) {
  const Value table = table_of(reference);
  const Value first = b_.integer(row_of(reference, field));
  Journal::Row row{table, new_tables_.contains(table), field.index ? b_.known(first + field.index) : first};
  for (const Origin origin : reference.origins) row.places.push_back(place_of(origin, field));
  return row;
}

std::optional<Source> Memory::untouched_source(const Object& reference, const Field& field) {
  const auto input = single_input(reference);
  const auto index = field.index ? b_.known(field.index).integer() : Wide{-1};
  if (!input || !index || *index > ir::highest(DType::Int32)) return std::nullopt;
  if (const Place& place = places_[place_of(*input, field)]; !place.stored.empty() || place.is_moved) {
    return std::nullopt;
  }
  return Source{field.sort, input->number, field.name, static_cast<int>(*index)};
}

void Memory::import(const Object& reference, const Field& field) {
  for (const Origin origin : reference.origins) {
    const int place = place_of(origin, field);
    if (origin.sort == Origin::Sort::Site || std::exchange(places_[place].is_filled, true)) continue;
    b_.program_.function.imported_places.push_back(place);
    b_.host().fill({field.sort, origin.number, field.name}, row_of(reference, field),
                   [this, place](const Form& form) {
                     const int number = number_of(form);
                     if (places_[place].imported.insert(number).second && places_[place].is_read) ++epoch_;
                     return number;
                   });
  }
}

bool Memory::recalls(const Object& reference, const Field& field) {
  return b_.path_.journal.find(locate(reference, field)) || untouched_source(reference, field);
}

Object Memory::load(const Object& reference, const Field& field) {
  const Journal::Row row = locate(reference, field);
  // The head of a record is in no row. It is a tuple of the names of all the attributes that it may have.
  if (reference.is(Kind::Record) && field.sort == Source::Place::Head) {
    import(reference, field);
    std::set<int> forms;
    for (const int place : row.places) {
      places_[place].is_read = true;
      std::ranges::set_union(places_[place].stored, places_[place].imported,
                             std::inserter(forms, forms.end()));
    }
    return names_within(b_.program_.layout.forms, forms);
  }
  auto known = b_.path_.journal.find(row);
  if (known && !(field.index && known->is(Kind::Unbound))) return b_.known(std::move(*known));
  const auto source = untouched_source(reference, field);
  if (!source) import(reference, field);
  for (const int place : row.places) places_[place].is_read = true;
  const bool may_be_empty = field.sort == Source::Place::Named || reference.is(Kind::Cell);
  Object content = source ? b_.read(*source)
                          : get(row, may_be_empty && reference.origins.begin()->sort == Origin::Sort::Site);
  b_.path_.journal.note_got(row, content);
  return content;
}

Object Memory::get(const Journal::Row& row, bool may_be_empty) {
  std::set<int> possible;
  for (const int place : row.places) {
    possible.insert(places_[place].stored.begin(), places_[place].stored.end());
    possible.insert(places_[place].imported.begin(), places_[place].imported.end());
  }
  if (possible.size() > kMaxForms) refuse("a list or an attribute holds objects of too many types");
  std::vector forms(possible.begin(), possible.end());
  if (may_be_empty) forms.push_back(0);
  // Should something be put there later in a loop, this is built again.
  if (forms.empty()) b_.raise("SystemError", "an item is read from a list that never has any");

  const ir::GetRow of_row{.table = row.table, .position = row.position, .places = row.places};
  const Value present = b_.writer().add(of_row).form = b_.pool().variable({DType::Int32});
  const std::function<Object(std::span<const int>)> choose = [&](std::span<const int> rest) {
    if (rest.size() > 1) {
      return b_.branch(
          eq(present, rest[0]), [&] { return choose(rest.first(1)); },
          [&] { return choose(rest.subspan(1)); });
    }
    if (rest[0] == 0) return Object::of(Kind::Unbound);
    ir::GetRow values = of_row;
    Object content = b_.instantiate(b_.program_.layout.forms[rest[0] - 1], values.results);
    if (!values.results.empty()) b_.writer().add(std::move(values));
    return content;
  };
  return choose(forms);
}

void Memory::store(const Object& reference, const Field& field, const Object& content) {
  // Nothing records how far an iterator has got.
  if (!reference.is(Kind::Cell) && holds(content, Kind::Iterator)) {
    refuse("an iterator is kept in a ", type_name(reference));
  }
  Journal::Row row = locate(reference, field);
  const Object settled = b_.known(content);
  // As at the end of `self.x += dx`, for an array.
  const auto before = b_.path_.journal.find(row);
  if (before && b_.known(*before) == settled) return;

  const int form = number_of(Form::with_small_extents(settled));
  for (const int place : row.places) note_stored(places_[place], form);
  for (const int head : reference.is(Kind::Record) ? locate(reference, Field::head()).places : ir::Places()) {
    note_stored(places_[head], number_of(Form::of(Builder::text(field.name))));
  }
  b_.writer().add(ir::PutRow{row.table, row.position, form, all_parts(settled), row.places});
  b_.path_.journal.note_put(std::move(row), settled);
}

void Memory::note_stored(Place& place, int form) {
  if (place.stored.insert(form).second && place.is_read) ++epoch_;
  b_.program_.layout.changes_inputs |= place.origin.sort != Origin::Sort::Site;
}

void Memory::erase(const Object& list, Value index) {
  Journal::Row row = locate(list, Field::item(index));
  bool holds_memory = false;
  for (const int place : row.places) {
    for (const int form : places_[place].stored) {
      for_each_object(b_.program_.layout.forms[form - 1], [&](const Form& item) {
        holds_memory |= item.type.kind == Kind::Array || !item.origins.empty();
      });
    }
  }
  if (!holds_memory) return;
  b_.writer().add(ir::PutRow{row.table, row.position, 0});
  b_.path_.journal.note_put(std::move(row), Object::of(Kind::Unbound));
}

void Memory::move(const Object& list, Value from, Value to) {
  const Journal::Row row = locate(list, Field::item(from));
  import(list, Field::item(from));
  for (const int number : row.places) {
    Place& place = places_[number];
    if (!std::exchange(place.is_moved, true) && place.is_read) ++epoch_;
    b_.program_.layout.changes_inputs |= place.origin.sort != Origin::Sort::Site;
  }
  b_.writer().add(ir::MoveRow{row.table, row.position, locate(list, Field::item(to)).position});
  b_.path_.journal.forget({row.places.begin(), row.places.end()});
}

Object Memory::exact_length(const Object& list) {
  Object length = load(list, Field::head());
  auto source = untouched_source(list, Field::head());
  if (length.constant() || !source) return length;
  source->place = Source::Place::ExactLength;
  length = b_.read(*source);
  b_.path_.journal.note_got(locate(list, Field::head()), length);
  return length;
}

Value Memory::identical(const Object& first, const Object& second) {
  const Value a = table_of(first);
  const Value b = table_of(second);
  const bool are_apart =
      (single_input(first) && single_input(second)) || new_tables_.contains(older(a, b) ? b : a);
  return a == b || are_apart ? b_.pool().boolean(a == b)
                             : b_.pool().make(ir::Op::SameOwner, {DType::Bool}, {a, b});
}

void Memory::for_each_escaping(std::vector<Form> forms, const std::function<void(const Form&)>& visit) const {
  Origins reached;
  const auto reach = [&](Origin origin) {
    if (!reached.insert(origin).second) return;
    for (const Place& place : places_) {
      if (place.origin != origin) continue;
      for (const int form : place.stored) forms.push_back(b_.program_.layout.forms[form - 1]);
      for (const int form : place.is_moved ? place.imported : std::set<int>()) {
        forms.push_back(b_.program_.layout.forms[form - 1]);
      }
    }
  };
  for (const Place& place : places_) {
    if (place.origin.sort != Origin::Sort::Site) reach(place.origin);
  }
  while (!forms.empty()) {
    const Form next = std::move(forms.back());
    forms.pop_back();
    for_each_object(next, [&](const Form& form) {
      visit(form);
      std::ranges::for_each(form.origins, reach);
    });
  }
}

}  // namespace plait::graph
