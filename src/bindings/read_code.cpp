#include "bindings/read_code.h"

#include <algorithm>
#include <optional>
#include <set>
#include <unordered_map>

#include "bindings/read_ast.h"
#include "bytecode/reader.h"
#include "support/restore.h"
#include "syntax/codes.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;

std::string text_of(nb::handle text) { return std::get<std::string>(read_literal(nb::str(text))); }

std::vector<std::string> texts_of(nb::handle texts) {
  std::vector<std::string> found;
  for (const nb::handle text : texts) found.push_back(text_of(text));
  return found;
}

std::string bytes_of(nb::handle object) {
  const auto bytes = nb::cast<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

bytecode::Dialect read_dialect() {
  const nb::object version = nb::module_::import_("sys").attr("version_info");
  bytecode::Dialect dialect{nb::cast<int>(version[0]), nb::cast<int>(version[1])};
  if (!dialect.is_known()) return dialect;
  const nb::module_ opcode = nb::module_::import_("opcode");
  // A list by number before 3.13, and then a mapping by name.
  const nb::object caches = nb::getattr(opcode, "_inline_cache_entries", nb::dict());
  for (std::size_t number = 0; number < dialect.opcode_names.size(); ++number) {
    const nb::object name = opcode.attr("opname")[number];
    dialect.opcode_names[number] = text_of(name);
    dialect.cache_entries[number] =
        nb::cast<int>(nb::isinstance<nb::list>(caches) ? caches[number] : caches.attr("get")(name, 0));
  }
  for (const nb::handle value : nb::getattr(opcode, "_common_constants", nb::list())) {
    dialect.common_constants.push_back(PyCallable_Check(value.ptr()) != 0
                                           ? syntax::OtherLiteral{text_of(value.attr("__name__"))}
                                           : read_literal(value));
  }
  return dialect;
}

/// No static initialiser, whose lock could be held while an import lets another thread take the GIL.
const bytecode::Dialect& dialect() {
  static std::optional<bytecode::Dialect> known;
  if (!known) {
    bytecode::Dialect read = read_dialect();
    if (!known) known = std::move(read);
  }
  return *known;
}

/// Describes a code object with all that is nested in it.
class CodeReader {
 public:
  std::unique_ptr<bytecode::Code> read(nb::handle object) {
    const auto number = [&](const char* name) { return nb::cast<int>(object.attr(name)); };
    const auto has = [flags = number("co_flags")](int flag) { return (flags & flag) != 0; };
    auto code = std::make_unique<bytecode::Code>(
        bytecode::Code{.bytecode = read_bytecode(object),
                       .name = text_of(object.attr("co_name")),
                       .first_line = number("co_firstlineno"),
                       .signature = {number("co_posonlyargcount"), number("co_argcount"),
                                     number("co_kwonlyargcount"), has(CO_VARARGS), has(CO_VARKEYWORDS)},
                       .is_function = has(CO_OPTIMIZED),
                       .is_generator = has(CO_GENERATOR),
                       .is_async = has(CO_COROUTINE | CO_ITERABLE_COROUTINE | CO_ASYNC_GENERATOR),
                       .constants = read_constants(object.attr("co_consts"))});
    for (const nb::handle span : object.attr("co_positions")()) {
      const auto part = [&](int k) { return span[k].is_none() ? 0 : nb::cast<int>(span[k]); };
      code->spans.push_back({{part(0), part(2)}, {part(1), part(3)}});
    }
    code->spans.resize(code->bytecode.bytes.size() / 2);
    objects_[code.get()] = object;
    return code;
  }

  [[nodiscard]] nb::handle object_of(const bytecode::Code* code) const { return objects_.at(code); }

 private:
  /// Constants and code are walked by recursion, here and in the reader.
  static constexpr int kMaxDepth = 100;

  std::vector<bytecode::Constant> read_constants(nb::handle objects) {
    const Restore depth(depth_, depth_ + 1);
    if (depth_ > kMaxDepth) throw syntax::NoDefinition{"its bytecode is nested too deeply"};
    std::vector<bytecode::Constant> constants;
    for (const nb::handle object : objects) constants.push_back(read_constant(object));
    return constants;
  }

  bytecode::Constant read_constant(nb::handle object) {
    using Parts = bytecode::Constant::Parts;
    if (PyCode_Check(object.ptr())) return {read(object)};
    if (PyTuple_CheckExact(object.ptr())) return {Parts{Parts::Kind::Tuple, read_constants(object)}};
    if (PyFrozenSet_CheckExact(object.ptr())) return {Parts{Parts::Kind::FrozenSet, read_constants(object)}};
    if (!PySlice_Check(object.ptr())) return {read_literal(object)};
    const nb::tuple bounds = nb::make_tuple(object.attr("start"), object.attr("stop"), object.attr("step"));
    return {Parts{Parts::Kind::Slice, read_constants(bounds)}};
  }

  std::unordered_map<const bytecode::Code*, nb::handle> objects_;
  int depth_ = 0;
};

}  // namespace

bytecode::Bytecode read_bytecode(nb::handle code) {
  bytecode::Bytecode read{.dialect = &dialect(),
                          .bytes = bytes_of(code.attr("co_code")),
                          .exception_table = bytes_of(code.attr("co_exceptiontable")),
                          .names = texts_of(code.attr("co_names")),
                          .slots = texts_of(code.attr("co_varnames")),
                          .cell_variables = texts_of(code.attr("co_cellvars")),
                          .free_variables = texts_of(code.attr("co_freevars"))};
  const std::set<std::string> locals(read.slots.begin(), read.slots.end());
  std::ranges::copy_if(read.cell_variables, std::back_inserter(read.slots),
                       [&](const std::string& name) { return !locals.contains(name); });
  std::ranges::copy(read.free_variables, std::back_inserter(read.slots));
  return read;
}

Recovered recover_function(nb::handle code) {
  CodeReader reader;
  const std::unique_ptr<bytecode::Code> root = reader.read(code);
  auto [function, codes] = bytecode::read_function(*root);
  Recovered recovered{std::move(function)};
  for (const auto& [node, nested] : codes) recovered.nested.emplace(node, reader.object_of(nested));
  return recovered;
}

}  // namespace plait::bindings
