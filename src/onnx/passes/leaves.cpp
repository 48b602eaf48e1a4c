#include "onnx/passes/leaves.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "onnx/passes/objects.h"
#include "onnx/passes/tables.h"
#include "support/text.h"

namespace plait::onnx {
namespace {

using namespace ir;
using graph::Form;
using graph::Kind;
using graph::Object;

class Flattener {
 public:
  Flattener(Plan& plan, Writer& writer, const Statement& exit, ListsByName& lists)
      : plan_(plan), writer_(writer), exit_(exit), lists_(lists) {
    for_each_statement(plan.function().body, [&](const Statement& statement) {
      if (const auto* table = statement.as<NewTable>()) made_.insert(table->result);
    });
  }

  std::vector<Leaf> leaves;

  void add(const Object& object, const std::string& name) {
    if (object.is(Kind::None)) return;
    if (object.is_scalar() || object.is(Kind::Array)) {
      leaves.push_back({name, {object}});
    } else if (object.is(Kind::Union)) {
      add_union(object, name);
    } else if (object.is_sequence()) {
      for (std::size_t k = 0; k < object.items.size(); ++k) {
        add(object.items[k],
            cat(name, ".", object.is_instance() ? plan_.tuple_fields.at(object.type.handle).at(k) : cat(k)));
      }
    } else if (object.is_reference() && object.origins.rbegin()->sort != graph::Origin::Sort::Site) {
      refuse(cat("a ", type_name(object), " is returned that the function did not make"));
    } else if (object.is_reference() && ++depth_ < kMaxDepth) {
      object.is(Kind::MutableList) ? add_list(object, name) : add_fields(object, name);
      --depth_;
    } else {
      refuse(cat("a ", type_name(object), " is returned, which is no tensor"));
    }
  }

  void add(const AssignedField& field) {
    const Object value = row({{.kind = Kind::Record, .name = "object"}, {field.table}}, field.position);
    if (value.is(Kind::Unbound)) refuse(cat("'", field.name, "' is assigned, but has no value on some path"));
    const std::size_t first = leaves.size();
    add(value, field.name + ".final");
    for (Leaf& leaf : std::span(leaves).subspan(first)) leaf.argument = field.name;
  }

 private:
  using Puts = std::set<const PutRow*>;
  static constexpr int kMaxDepth = 16;

  [[noreturn]] void refuse(std::string reason) const {
    throw Unsupported{std::move(reason), writer_.location};
  }

  void add_union(const Object& object, const std::string& name) {
    const auto is_tensor = [](const Object& item) { return item.is_scalar() || item.is(Kind::Array); };
    if (const auto known = object.tag().integer()) return add(object.items[*known], name);
    if (!std::ranges::all_of(object.items, is_tensor)) {
      refuse(cat("the result is ",
                 join(object.items, " or ", [](const Object& item) { return "a " + type_name(item); }),
                 ", depending on the data"));
    }
    leaves.push_back({name, object.items, object.tag()});
  }

  void add_fields(const Object& object, const std::string& name) {
    const auto& names = plan_.program.layout.names[object.type.handle];
    std::vector<std::string> fields = names;
    if (object.is(Kind::Dict)) {
      fields.clear();
      for (const Object& key : row(object, 0).items) fields.push_back(key.type.name);
    }
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (names[k].starts_with('\0') && latest_puts(object, k + 1) != Puts{nullptr}) {
        refuse("a dict is returned whose keys are not constant strings");
      }
    }
    for (const std::string& field : fields) {
      const Object value = row(object, std::ranges::find(names, field) - names.begin() + 1);
      if (!value.is(Kind::Unbound)) add(value, cat(name, ".", field));
    }
  }

  void add_list(const Object& list, const std::string& name) {
    ReturnedLists& all = lists_[name];
    const auto length = is_rearranged(list) ? std::nullopt : row(list, 0).constant();
    all.lengths.insert(length);
    std::vector<int> forms;
    for (const PutRow* put : puts_in(list)) {
      if (put->position.equals(0) || put->form == 0) continue;
      if (std::ranges::count(forms, put->form) == 0) forms.push_back(put->form);
      std::ranges::copy(as_leaf(with_parts(form_of(put->form), put->values)).cases,
                        std::back_inserter(all.items));
    }
    if (!all.is_sequence()) {
      for (int k = 0; k < *length; ++k) add(row(list, k + 1), cat(name, ".", k));
    } else if (!all.items.empty()) {
      const ir::Type item = item_type(all.items);
      leaves.push_back({name, {as_sequence(list, forms, item)}, {}, item});
    }
  }

  /// Whether it takes a run to tell which item is where.
  [[nodiscard]] bool is_rearranged(const Object& list) const {
    bool is_moved = false;
    for_each_statement(plan_.function().body, [&](const Statement& statement) {
      is_moved |= statement.as<MoveRow>() != nullptr && statement.as<MoveRow>()->table == list.table();
    });
    const auto varies = [](const PutRow* put) { return !put->position.is(Op::Constant); };
    return is_moved || std::ranges::any_of(puts_in(list), varies);
  }

  static bool has_type(const Object& item, ir::Type type) {
    return item.dtype() == type.dtype &&
           (type.is_array() ? item.is(Kind::Array) && item.rank() == type.rank : item.is_scalar());
  }

  [[nodiscard]] ir::Type item_type(const graph::Objects& items) const {
    if (std::ranges::all_of(items, &Object::is_scalar)) return {common_type(items, writer_.location).dtype};
    const ir::Type type{items.front().dtype(), items.front().rank()};
    if (!std::ranges::all_of(items, [&](const Object& item) { return has_type(item, type); })) {
      refuse("a list that varies is returned, whose items are not all numbers, or all arrays of one type");
    }
    return type;
  }

  /// A list whose rows are exactly the items, each of that type.
  Object as_sequence(const Object& list, std::span<const int> forms, ir::Type item) {
    if (std::ranges::all_of(forms, [&](int form) { return has_type({form_of(form).type}, item); })) {
      if (forms.empty() || only_appends(plan_.function().body, list.table())) return list;
      return copy_of(list, [&](Value row) { return get(list, row, forms.front()); });
    }
    if (item.is_array()) refuse("a list that varies is returned, whose items are each one of several arrays");
    return copy_of(list, [&](Value row) { return number_in(list, row, forms, {item.dtype, 0}); });
  }

  static Leaf as_leaf(const Object& object) {
    return object.is(Kind::Union) ? Leaf{{}, object.items, object.tag()} : Leaf{{}, {object}};
  }

  /// The item in a row that has one of these forms, converted.
  Values number_in(const Object& list, Value row, std::span<const int> forms, ir::Type type) {
    const auto as_first = [&] {
      return Values{as_type(writer_, as_leaf(with_parts(form_of(forms[0]), get(list, row, forms[0]))), type)};
    };
    if (forms.size() == 1) return as_first();
    const Value form =
        writer_.add(GetRow{writer_.pool().variable({DType::Int32}), {}, list.table(), row}).form;
    return writer_.either(eq(form, forms[0]), as_first,
                          [&] { return number_in(list, row, forms.subspan(1), type); });
  }

  /// A list of what `read` gives for each row. It has none of those that are left beyond the end of a list
  /// that has shrunk.
  Object copy_of(Object list, const std::function<Values(Value)>& read) {
    const Value copy = writer_.add(NewTable{writer_.pool().variable(kTable)}).result;
    const Value length = row(list, 0).value();
    writer_.repeat(length, {}, [&](Value k, const Values& /*state*/) {
      writer_.add(PutRow{copy, k + 1, 1, read(k + 1)});
      return Values();
    });
    writer_.add(PutRow{copy, writer_.integer(0), 1, {length}});
    list.parts = {copy};
    return list;
  }

  Object row(const Object& reference, std::int64_t position) {
    const Puts puts = latest_puts(reference, position);
    std::set<int> forms;
    for (const PutRow* put : puts) forms.insert(put != nullptr ? put->form : 0);
    if (forms.empty() || forms == std::set{0}) return Object::of(Kind::Unbound);
    if (const PutRow* only = *puts.begin(); puts.size() == 1 && is_in_scope(only)) {
      return with_parts(form_of(only->form), only->values);
    }
    if (forms.contains(0)) refuse("an object is returned or assigned to that has a field only on some paths");
    const auto is_like_first = [&](int form) {
      const Form& first = form_of(*forms.begin());
      const auto is_number = [](const Form& one) { return Object{one.type}.is_scalar(); };
      return form == *forms.begin() ||
             (is_number(first) && is_number(form_of(form)) && form_of(form).type.dtype == first.type.dtype);
    };
    if (!std::ranges::all_of(forms, is_like_first)) {
      refuse(cat("a ", type_name(reference), " is returned whose contents vary in type"));
    }
    return with_parts(form_of(*forms.begin()), get(reference, writer_.integer(position), *forms.begin()));
  }

  Values get(const Object& reference, Value position, int form) {
    GetRow get{.table = reference.table(), .position = position};
    for (const PutRow* put : puts_in(reference)) {
      if (put->form != form) continue;
      get.results = writer_.variables_like(put->values);
      get.places = put->places;
    }
    return get.results.empty() ? Values() : writer_.add(get).results;
  }

  [[nodiscard]] const Form& form_of(int number) const { return plan_.program.layout.forms[number - 1]; }

  [[nodiscard]] std::vector<const PutRow*> puts_in(const Object& reference) const {
    std::vector<const PutRow*> puts;
    if (!made_.contains(reference.table())) {
      refuse(
          cat("a ", type_name(reference), " is returned that is one of several, or was taken from another"));
    }
    for_each_statement(plan_.function().body, [&](const Statement& statement) {
      const auto* put = statement.as<PutRow>();
      if (put != nullptr && put->table == reference.table()) puts.push_back(put);
      const auto* move = statement.as<MoveRow>();
      if ((put != nullptr && !made_.contains(put->table)) ||
          (move != nullptr && !made_.contains(move->table))) {
        refuse(cat("a ", type_name(reference), " is returned that may be changed under another name"));
      }
    });
    return puts;
  }

  [[nodiscard]] Puts latest_puts(const Object& reference, std::int64_t position) const {
    if (puts_in(reference).empty()) return {nullptr};
    return reaching_puts(plan_.function().body, reference.table(), position, exit_);
  }

  /// Whether the return is within the block of a put that comes before it, and so can use its values.
  [[nodiscard]] bool is_in_scope(const PutRow* put) const {
    bool found = false;
    for_each_block(plan_.function().body, [&](const Block& block) {
      if (std::ranges::none_of(block, [&](const Statement& one) { return one.as<PutRow>() == put; })) return;
      for_each_statement(block, [&](const Statement& statement) { found |= &statement == &exit_; });
    });
    return found;
  }

  Plan& plan_;
  Writer& writer_;
  const Statement& exit_;
  ListsByName& lists_;
  ValueSet made_;  ///< The tables that are known by the variables that they were made in.
  int depth_ = 0;
};

}  // namespace

std::vector<Leaf> leaves_of(Plan& plan, Writer& writer, const Statement& exit, ListsByName& lists) {
  const Leave& leave = *exit.as<Leave>();
  Flattener flattener(plan, writer, exit, lists);
  flattener.add(with_parts(plan.exit(leave).form, leave.values), "result");
  for (const AssignedField& field : plan.fields) flattener.add(field);
  return std::move(flattener.leaves);
}

}  // namespace plait::onnx
