#include "bindings/bytecode_analysis.h"

#include "bindings/read_code.h"
#include "bindings/source_analysis.h"
#include "bytecode/used_names.h"
#include "syntax/codes.h"
#include "syntax/print.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;

/// The analysis of one code object, to which it keeps no reference.
class BytecodeNames {
 public:
  explicit BytecodeNames(nb::handle code) : code_(read_bytecode(code)), analysis_(code_) {}
  BytecodeNames(const BytecodeNames&) = delete;

  [[nodiscard]] nb::tuple used_names(int offset, int stop) const {
    const auto [reads, writes, globals] = analysis_.used_names(offset, stop);
    return nb::make_tuple(to_python(reads), to_python(writes), to_python(globals));
  }

 private:
  bytecode::Bytecode code_;
  bytecode::NameAnalysis analysis_;
};

nb::str print_recovered(nb::handle code) {
  if (!PyCode_Check(code.ptr())) throw nb::type_error("expected a code object");
  try {
    const syntax::Function function = recover_function(code).function;
    return to_python(syntax::print(function.tree, function.root));
  } catch (const syntax::NoDefinition& failure) {
    throw nb::value_error(failure.reason.c_str());
  }
}

}  // namespace

void bind_bytecode_analysis(nb::module_& module) {
  module.def("print_recovered", print_recovered, nb::arg("code"));
  nb::class_<BytecodeNames>(module, "BytecodeNames")
      .def(nb::init<nb::handle>(), nb::arg("code"))
      .def("used_names", &BytecodeNames::used_names, nb::arg("offset"), nb::arg("stop"));
}

}  // namespace plait::bindings
