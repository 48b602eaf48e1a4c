// The objects that can change: cells, lists, dicts and records.
//
// Each is a table at run time, and a reference to it is all that a variable holds, so aliases need no
// analysis to be right. What a row holds is known exactly where the path's journal tells. Elsewhere it has
// one of the forms that have been put in its place, a field of an origin, and a number in the row says which.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "graph/builder.h"

namespace plait::graph {

struct Field {
  Source::Place sort;
  std::string name;
  Value index;

  /// A cell's value, a list's length, a record's attribute names, or a dict's keys: a tuple whose `name` is
  /// "keys".
  static Field head() { return {Source::Place::Head}; }
  /// Requires: the list has that item, or is being given it.
  static Field item(Value index) { return {Source::Place::Item, {}, index}; }
  /// An attribute of a record, or the value of a dict's key.
  static Field named(std::string name) { return {Source::Place::Named, std::move(name)}; }
};

class Memory {
 public:
  explicit Memory(Builder& builder) : b_(builder) {}

  /// A reference to a new object with nothing in it. Its origin is the builder's present route.
  Object allocate(Type type);
  /// `Unbound` where nothing has been stored.
  Object load(const Object& reference, const Field& field);
  void store(const Object& reference, const Field& field, const Object& content);
  /// Lets go of an item that is past the end of its list.
  void erase(const Object& list, Value index);
  /// Moves an item of a list to another index, shifting those between.
  void move(const Object& list, Value from, Value to);
  /// Whether `load` would need no code.
  [[nodiscard]] bool recalls(const Object& reference, const Field& field);
  /// The length of a list, as a constant if specialising on an input can make it one.
  Object exact_length(const Object& list);
  /// Python's `is`, for two references of one type.
  Value identical(const Object& first, const Object& second);

  /// Rises when a place gets a form that code which has read it does not expect. Code that may run again
  /// after that must be built again.
  [[nodiscard]] int epoch() const { return epoch_; }

  /// Visits all that can be reached from these forms, or from the inputs, and was not there to begin with.
  void for_each_escaping(std::vector<Form> forms, const std::function<void(const Form&)>& visit) const;

 private:
  struct Place {
    Origin origin;
    std::set<int> stored;
    std::set<int> imported;
    bool is_filled = false;  ///< By the host.
    bool is_read = false;
    bool is_moved = false;  ///< Whether rows have changed places, so that what was imported counts as stored.
  };

  Journal::Row locate(const Object& reference, const Field& field);
  Value table_of(const Object& reference);
  int place_of(Origin origin, const Field& field);
  int row_of(const Object& reference, const Field& field);
  int number_of(const Form& form);
  /// Where a field of one input is as the caller left it, the source to read it from.
  std::optional<Source> untouched_source(const Object& reference, const Field& field);
  void note_stored(Place& place, int form);
  void import(const Object& reference, const Field& field);
  Object get(const Journal::Row& row, bool may_be_empty);

  Builder& b_;
  std::map<std::tuple<Builder::Route, Kind, int>, int> sites_;
  std::map<std::tuple<Origin, Source::Place, std::string>, int> place_numbers_;
  std::vector<Place> places_;
  std::map<Origin, Value> input_tables_;
  ir::ValueSet new_tables_;
  int epoch_ = 0;

  friend class Builder;
};

}  // namespace plait::graph
