#include "bindings/source_analysis.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <unordered_map>

#include "bindings/read_ast.h"
#include "support/text.h"
#include "syntax/liveness.h"
#include "syntax/names.h"
#include "syntax/print.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;
using syntax::Constants;
using syntax::NameSet;
using syntax::StmtId;

template <auto Analysis>
nb::frozenset analyze_block(nb::handle statements, const Constants& constants) {
  const Statements read = read_statements(statements);
  return to_python(Analysis(read.tree, read.block, constants));
}

nb::frozenset outer_scope_variables(nb::handle funcdef, const Constants& constants) {
  const syntax::Function function = read_function(funcdef);
  return to_python(syntax::outer_scope_variables(function.tree, function.root, constants));
}

nb::str print_syntax(nb::handle statements) {
  const Statements read = read_statements(statements);
  return to_python(join(read.block, "", [&](StmtId stmt) { return syntax::print(read.tree, stmt); }));
}

/// Liveness, asked about by `ast` node.
class SourceLiveness {
 public:
  SourceLiveness(nb::handle funcdef, const Constants& constants)
      : SourceLiveness(read_definition(funcdef), constants) {}

  template <auto Query>
  [[nodiscard]] nb::frozenset live(nb::handle stmt) const {
    NameSet names;
    for (const StmtId id : places_of(stmt)) names.merge((liveness_.*Query)(id).names());
    return to_python(names);
  }

  [[nodiscard]] std::optional<bool> constant_condition(nb::handle stmt) const {
    return liveness_.constant_condition(places_of(stmt).front());
  }

 private:
  SourceLiveness(Statements read, const Constants& constants)
      : liveness_(read.tree, read.block.front(), constants), origins_(std::move(read.origins)) {
    for (std::size_t index = 0; index < origins_.size(); ++index) {
      const auto id = static_cast<StmtId>(index);
      if (liveness_.covers(id)) places_[origins_[index].ptr()].push_back(id);
    }
  }

  [[nodiscard]] const syntax::Block& places_of(nb::handle stmt) const {
    if (const auto found = places_.find(stmt.ptr()); found != places_.end()) return found->second;
    if (!nb::isinstance(stmt, nb::module_::import_("ast").attr("stmt"))) {
      throw nb::type_error(cat("expected an ast.stmt, got ", Py_TYPE(stmt.ptr())->tp_name).c_str());
    }
    throw nb::key_error("the statement does not belong to the analysed function");
  }

  syntax::Liveness liveness_;
  std::vector<nb::object> origins_;  ///< Keeps the keys of `places_` alive.
  /// A hand-made `ast` may hold one statement in several places.
  std::unordered_map<PyObject*, syntax::Block> places_;
};

}  // namespace

nb::str to_python(const std::string& text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogatepass");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

nb::frozenset to_python(const NameSet& names) {
  nb::list list;
  for (const std::string& name : names) list.append(to_python(name));
  return nb::frozenset(list);
}

void bind_source_analysis(nb::module_& module) {
  const auto stmts = nb::arg("stmts").none();
  const auto stmt = nb::arg("stmt").none();
  const auto funcdef = nb::arg("funcdef").none();
  const auto constants = nb::arg("constants");

  module.def("assigned_vars", analyze_block<syntax::assigned_vars>, stmts, constants);
  module.def("mutated_vars", analyze_block<syntax::mutated_vars>, stmts, constants);
  module.def("exposed_uses", analyze_block<syntax::exposed_uses>, stmts, constants);
  module.def("outer_scope_variables", outer_scope_variables, funcdef, constants);
  module.def("print_syntax", print_syntax, stmts);

  nb::class_<SourceLiveness>(module, "SourceLiveness")
      .def(nb::init<nb::handle, const Constants&>(), funcdef, constants)
      .def("live_in", &SourceLiveness::live<&syntax::Liveness::live_in>, stmt)
      .def("live_out", &SourceLiveness::live<&syntax::Liveness::live_out>, stmt)
      .def("constant_condition", &SourceLiveness::constant_condition, stmt);
}

}  // namespace plait::bindings
