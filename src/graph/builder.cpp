// The builder's inputs and exits.
#include "graph/builder.h"

#include <utility>

#include "graph/memory.h"

namespace plait::graph {

Builder::Builder(Host& host, Program& program)
    : host_(host), program_(program), writer_(program.function), memory_(std::make_unique<Memory>(*this)) {}

Builder::~Builder() = default;

Object Builder::parameter(const Form& form) {
  Object object = instantiate(form, program_.function.parameters);
  for_each_object(object, [&](const Object& item) {
    if (item.is_reference()) memory_->input_tables_.try_emplace(*item.origins.begin(), item.table());
  });
  return object;
}

Object Builder::instantiate(const Form& form, Values& variables) {
  const auto take = [&](ir::Type type, std::optional<ir::Range> range = std::nullopt) {
    return variables.emplace_back(pool().variable(type, range));
  };
  const DType dtype = form.type.dtype;
  Object object{form.type, {}, {}, form.origins};
  if (form.fixed_integer) {
    object.parts = {pool().integer(*form.fixed_integer, dtype)};
  } else if (const auto z = form.fixed_inexact) {
    const Value real = pool().real(z->real(), real_of(dtype));
    object.parts = {is_complex(dtype) ? complex(real, like(real, z->imag())) : real};
  } else if (object.is_scalar()) {
    object.parts = {take({dtype})};
  } else if (object.is(Kind::Array)) {
    const Value memory = take({dtype, form.type.rank});
    const Value identity = take({});
    Values shape;
    for (int axis = 0; axis < form.type.rank; ++axis) {
      const std::int64_t extent = form.extents.empty() ? Form::kAnyExtent : form.extents[axis];
      const Wide least = extent == Form::kLargeExtent ? ir::kSmallExtent + 1 : 0;
      const Value passed = take({}, ir::Range{least, ir::kMaxExtent});
      shape.push_back(extent >= 0 ? integer(extent) : passed);
    }
    if (form.dense_axis >= 0) program_.function.dense_axes[memory] = form.dense_axis;
    return Object::array(memory, identity, shape, form.type.order, form.type.writeable);
  } else if (object.is_reference()) {
    object.parts = {take(ir::kTable)};
  } else if (object.is(Kind::Union)) {
    object.parts = {take({}, ir::Range{0, std::ssize(form.items) - 1})};
  }
  for (const Form& item : form.items) object.items.push_back(instantiate(item, variables));
  return object;
}

Object Builder::read(const Source& source) {
  if (!sources_.contains(source)) sources_.emplace(source, parameter(host_.read(source)));
  return known(sources_.at(source));
}

Object Builder::known(Object object) const {
  for_each_object(object, [&](Object& item) {
    if (item.is(Kind::Union)) {
      Object possible{item.type, {pool().undefined({})}};
      for (std::size_t k = 0; k < item.items.size(); ++k) {
        if (known(eq(item.tag(), k)).equals(0)) continue;
        possible.parts = {select(eq(item.tag(), k), integer(std::ssize(possible.items)), possible.tag())};
        possible.items.push_back(item.items[k]);
      }
      if (!possible.items.empty() && possible.items.size() < item.items.size()) {
        item = possible.items.size() == 1 ? possible.items.front() : possible;
      }
    }
    for (Value& part : item.parts) {
      if (part->type == ir::Type{} || part->type == ir::Type{DType::Bool}) part = known(part);
    }
  });
  return object;
}

Object Builder::text(const ShapeText& shape) {
  Objects parts{text("(")};
  for (const Value extent : shape.extents) parts.insert(parts.end(), {text(extent), text(",")});
  if (shape.extents.size() > 1) parts.pop_back();
  parts.push_back(text(")"));
  return Object::of(Kind::Text, std::move(parts));
}

Object Builder::error(std::string_view exception, Objects message) {
  const std::string name =
      exception.find('.') == std::string_view::npos ? cat("builtins.", exception) : cat(exception);
  return Object::of(Kind::Exception,
                    {Object::named(Kind::ExceptionClass, name), Object::of(Kind::Text, std::move(message))});
}

ir::Leave Builder::exit(Exit::Reason reason, const Object& object) {
  program_.exits.push_back({reason, Form::of(object), traceback()});
  return {static_cast<ir::ExitId>(program_.exits.size() - 1), all_parts(object)};
}

std::vector<ir::Location> Builder::traceback() const {
  std::vector<ir::Location> lines = callers;
  if (writer_.location.code >= 0) lines.push_back(writer_.location);
  return lines;
}

Object Builder::call_library(LibraryCall call, const Object& arguments) {
  ir::CallOut statement{{}, static_cast<int>(program_.library_calls.size()), all_parts(arguments)};
  Object result = instantiate(call.result, statement.results);
  writer_.add(std::move(statement));
  call.arguments = Form::of(arguments);
  call.traceback = traceback();
  program_.library_calls.push_back(std::move(call));
  return result;
}

void Builder::leave(Exit::Reason reason, const Object& object) { writer_.add(exit(reason, object)); }

void Builder::check(Value condition, Exit::Reason reason, const Object& exception) {
  if (condition.equals(0)) {
    leave(reason, exception);
    throw PathEnded();
  }
  writer_.add(ir::Check{condition, exit(reason, exception)});
  path_.facts.assume(condition);
}

void Builder::refuse_unless(Value condition, std::string_view reason) {
  condition = known(condition);
  if (condition.equals(0)) refuse(reason);
  if (!condition.equals(1)) check(condition, Exit::Reason::Refusal, text(reason));
}

void Builder::require_small_int(Value fits) {
  fits = known(fits);
  if (fits.equals(1)) return;
  const Object message = text("a Python int outgrew 64 bits, which compiled code cannot hold");
  check(fits, Exit::Reason::IntegerOverflow, error("OverflowError", {message}));
}

}  // namespace plait::graph
