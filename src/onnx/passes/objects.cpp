#include "onnx/passes/objects.h"

namespace plait::onnx {
namespace {

using graph::Kind;
using graph::Object;

Object take_parts(const graph::Form& form, ir::Values::const_iterator& next) {
  Object object{form.type, {}, {}, form.origins};
  const bool has_one = object.is_scalar() || object.is_reference() || object.is(Kind::Union);
  const int count = object.is(Kind::Array) ? Object::kFirstExtent + form.type.rank : (has_one ? 1 : 0);
  object.parts.assign(next, next + count);
  next += count;
  for (const graph::Form& item : form.items) object.items.push_back(take_parts(item, next));
  return object;
}

}  // namespace

Object with_parts(const graph::Form& form, const ir::Values& values) {
  auto next = values.begin();
  return take_parts(form, next);
}

}  // namespace plait::onnx
