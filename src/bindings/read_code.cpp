#include "bindings/read_code.h"

#include <algorithm>
#include <optional>
#include <set>

#include "bindings/read_ast.h"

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
  const nb::module_ opcode = nb::module_::import_("opcode");
  bytecode::Dialect dialect{nb::cast<int>(version[0]), nb::cast<int>(version[1])};
  // A list by number before 3.13, and then a dict by name.
  const nb::object caches = nb::getattr(opcode, "_inline_cache_entries", nb::dict());
  for (std::size_t number = 0; number < dialect.opcode_names.size(); ++number) {
    const nb::object name = opcode.attr("opname")[number];
    dialect.opcode_names[number] = text_of(name);
    dialect.cache_entries[number] =
        nb::cast<int>(nb::isinstance<nb::dict>(caches) ? caches.attr("get")(name, 0) : caches[number]);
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

}  // namespace plait::bindings
