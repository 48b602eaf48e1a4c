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
  Flattener(Plan& plan, Writer& writer) : plan_(plan), writer_(writer) {}

  std::vector<Leaf> leaves;

  void add(const Object& object, const std::string& name) {
    if (object.is(Kind::None)) return;
    if (object.is_scalar() || object.is(Kind::Array)) {
      leaves.push_back({name, {object}});
    } else if (object.is(Kind::Union)) {
      add_union(object, name);
    } else if (object.is_sequence()) {
      for (std::size_t k = 0; k < object.items.size(); ++k) add(object.items[k], cat(name, ".", k));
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
    add(row({{.kind = Kind::Record, .name = "object"}, {field.table}}, field.position),
        field.name + ".final");
  }

 private:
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
      if (names[k].starts_with('\0') && !row(object, k + 1).is(Kind::Unbound)) {
        refuse("a dict is returned whose keys are not constant strings");
      }
    }
    for (const std::string& field : fields) {
      const Object value = row(object, std::ranges::find(names, field) - names.begin() + 1);
      if (!value.is(Kind::Unbound)) add(value, cat(name, ".", field));
    }
  }

  void add_list(const Object& list, const std::string& name) {
    const std::vector<const PutRow*> puts = puts_in(list);
    const auto varies = [](const PutRow* put) { return !put->position.is(Op::Constant); };
    const PutRow* head = last_put(list, 0);
    if (head != nullptr && head->values.front().is(Op::Constant) && std::ranges::none_of(puts, varies)) {
      for (int k = 0; k < *head->values.front().integer(); ++k) add(row(list, k + 1), cat(name, ".", k));
      return;
    }
    std::vector<int> forms;
    graph::Objects cases;
    for (const PutRow* put : puts) {
      if (put->position.equals(0) || put->form == 0) continue;
      if (std::ranges::count(forms, put->form) == 0) forms.push_back(put->form);
      std::ranges::copy(as_leaf(with_parts(form_of(put->form), put->values)).cases,
                        std::back_inserter(cases));
    }
    if (forms.empty()) return;
    const Object& first = cases.front();
    const auto is_like_first = [&](int form) {
      const Object item{form_of(form).type};
      return item.dtype() == first.dtype() && item.rank() == first.rank() &&
             item.is_scalar() == first.is_scalar() && !item.is(Kind::Union);
    };
    const bool is_uniform = std::ranges::all_of(forms, is_like_first);
    if (!std::ranges::all_of(cases, &Object::is_scalar) && !(is_uniform && first.is(Kind::Array))) {
      refuse(
          "a list of varying length is returned whose items are not all numbers, or all arrays of one type");
    }
    if (is_uniform && only_appends(plan_.function().body, list.table())) {
      leaves.push_back({name, {list, first}, {}, true});
    } else if (is_uniform) {
      leaves.push_back(
          {name, {copy_of(list, [&](Value row) { return get(list, row, forms.front()); }), first}, {}, true});
    } else {
      const ir::Type type = common_type(cases, writer_.location);
      const Object copy = copy_of(list, [&](Value row) { return number_in(list, row, forms, type); });
      leaves.push_back({name, {copy, Object::scalar(writer_.pool().undefined({type.dtype}))}, {}, true});
    }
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
    if (const PutRow* put = last_put(reference, position)) {
      return put->form != 0 ? with_parts(form_of(put->form), put->values) : Object::of(Kind::Unbound);
    }
    std::set<int> forms;
    for (const PutRow* put : puts_in(reference)) {
      if (put->position.equals(position)) forms.insert(put->form);
    }
    if (forms.empty()) return Object::of(Kind::Unbound);
    const auto is_like_first = [&](int form) {
      const Form& first = form_of(*forms.begin());
      const auto is_number = [](const Form& one) { return Object{one.type}.is_scalar(); };
      return form == *forms.begin() ||
             (is_number(first) && is_number(form_of(form)) && form_of(form).type.dtype == first.type.dtype);
    };
    if (*forms.begin() == 0 || !std::ranges::all_of(forms, is_like_first)) {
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
    if (home_of(reference) == nullptr) {
      refuse(
          cat("a ", type_name(reference), " is returned that is one of several, or was taken from another"));
    }
    for_each_statement(plan_.function().body, [&](const Statement& statement) {
      const auto* put = statement.as<PutRow>();
      if (put != nullptr && put->table == reference.table()) puts.push_back(put);
      if (put != nullptr && put->table != reference.table() && home_of({{}, {put->table}}) == nullptr) {
        refuse(cat("a ", type_name(reference), " is returned that may be changed under another name"));
      }
    });
    return puts;
  }

  /// The block that makes a table, or null if the variable is only given one.
  [[nodiscard]] const Block* home_of(const Object& reference) const {
    const Block* home = nullptr;
    for_each_block(plan_.function().body, [&](const Block& block) {
      for (const Statement& statement : block) {
        if (statement.as<NewTable>() != nullptr && statement.as<NewTable>()->result == reference.table())
          home = &block;
      }
    });
    return home;
  }

  /// The last put of a row, if it is sure to have been run by the time of any return that can see the table.
  [[nodiscard]] const PutRow* last_put(const Object& reference, std::int64_t position) const {
    const PutRow* last = nullptr;
    for (const PutRow* put : puts_in(reference)) {
      if (put->position.equals(position)) last = put;
    }
    for (const Statement& statement : *home_of(reference)) {
      if (last != nullptr && statement.as<PutRow>() == last) return last;
      bool may_return = plan_.returns(statement);
      for (const Block* inner : blocks_of(statement)) {
        for_each_statement(*inner, [&](const Statement& within) { may_return |= plan_.returns(within); });
      }
      if (may_return) break;
    }
    return nullptr;
  }

  Plan& plan_;
  Writer& writer_;
  int depth_ = 0;
};

}  // namespace

std::vector<Leaf> leaves_of(Plan& plan, Writer& writer, const Object& result) {
  Flattener flattener(plan, writer);
  flattener.add(result, "result");
  for (const AssignedField& field : plan.fields) flattener.add(field);
  return std::move(flattener.leaves);
}

}  // namespace plait::onnx
