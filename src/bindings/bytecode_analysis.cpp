#include "bindings/bytecode_analysis.h"

#include "bindings/read_code.h"
#include "bindings/source_analysis.h"
#include "bytecode/used_names.h"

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

}  // namespace

void bind_bytecode_analysis(nb::module_& module) {
  nb::class_<BytecodeNames>(module, "BytecodeNames")
      .def(nb::init<nb::handle>(), nb::arg("code"))
      .def("used_names", &BytecodeNames::used_names, nb::arg("offset"), nb::arg("stop"));
}

}  // namespace plait::bindings
