#include "bindings/spirv.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>

#include "spirv/module.h"
#include "spirv/spelling.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;
using spirv::Applied;
using spirv::DecorationManager;
using spirv::Id;
using spirv::Kind;
using spirv::Module;
using spirv::Word;

// In the order of its enumeration.
constexpr std::array<std::string_view, 3> kForms{"literal", "id", "string"};

/// The fields of a `plait.spirv.Decoration`.
nb::tuple as_tuple(const Applied& applied) {
  const auto& [kind, operands, member, form] = applied.decoration;
  return nb::make_tuple(static_cast<Word>(kind), member, kForms.at(static_cast<std::size_t>(form)),
                        nb::tuple(nb::cast(operands)), applied.target, applied.group);
}

nb::list as_list(const std::vector<Applied>& all) {
  nb::list rows;
  for (const Applied& applied : all) rows.append(as_tuple(applied));
  return rows;
}

nb::list instructions(const Module& module) {
  nb::list rows;
  for (spirv::Instruction& instruction : module.instructions()) {
    instruction.operands.insert(instruction.operands.begin(), instruction.first_word());
    rows.append(nb::tuple(nb::cast(instruction.operands)));
  }
  return rows;
}

bool add(DecorationManager& manager, Id id, Word kind, const std::vector<spirv::Operand>& operands,
         std::optional<Word> member) {
  try {
    return manager.add(id, spirv::make_decoration(Kind{kind}, operands, member));
  } catch (const spirv::OperandTypeError& error) {
    throw nb::type_error(error.what());
  }
}

bool remove(DecorationManager& manager, Id id, nb::handle chosen) {
  if (chosen.is_none()) return manager.remove(id);
  return manager.remove(id,
                        [&](const Applied& applied) { return nb::cast<bool>(chosen(as_tuple(applied))); });
}

bool clone(DecorationManager& manager, Id source, Id target,
           const std::optional<std::vector<Word>>& numbers) {
  if (!numbers) return manager.clone(source, target);
  std::vector<Kind> kinds;
  for (const Word number : *numbers) kinds.push_back(Kind{number});
  return manager.clone(source, target, kinds);
}

/// Text goes as bytes, since a module's strings need not be UTF-8.
nb::list spell_operands(Word kind, std::string_view form, const std::vector<Word>& words) {
  const auto form_number = std::ranges::find(kForms, form) - kForms.begin();
  nb::list operands;
  for (const spirv::Operand& operand : spirv::spell_operands(
           {.kind = Kind{kind}, .operands = words, .form = static_cast<spirv::Form>(form_number)})) {
    if (const auto* text = std::get_if<std::string>(&operand)) {
      operands.append(nb::bytes(text->data(), text->size()));
    } else {
      operands.append(std::get<Word>(operand));
    }
  }
  return operands;
}

}  // namespace

void bind_spirv(nb::module_& module) {
  module.def("spirv_kind_named",
             [](std::string_view name) { return static_cast<Word>(spirv::kind_named(name)); });
  module.def("spirv_name_of", [](Word kind) { return spirv::name_of(Kind{kind}); });
  module.def("spirv_spell_operands", &spell_operands);

  nb::class_<DecorationManager>(module, "SpirvDecorations")
      .def("get",
           [](const DecorationManager& self, Id id, bool linkage) { return as_list(self.get(id, linkage)); })
      .def(
          "find",
          [](const DecorationManager& self, Id id, Word kind, std::optional<Word> member) {
            return as_list(self.find(id, Kind{kind}, member));
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def("same", &DecorationManager::same)
      .def("subset", &DecorationManager::subset)
      .def("decorated_ids", &DecorationManager::decorated_ids)
      .def("add", &add, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("remove", &remove, nb::arg(), nb::arg().none())
      .def("clone", &clone, nb::arg(), nb::arg(), nb::arg().none())
      .def("remove_duplicates", &DecorationManager::remove_duplicates)
      .def("flatten_groups", &DecorationManager::flatten_groups);

  nb::class_<Module>(module, "SpirvModule")
      .def_static("from_bytes",
                  [](nb::bytes data) { return Module::from_bytes({data.c_str(), data.size()}); })
      .def("to_bytes",
           [](const Module& self) {
             const std::string bytes = self.to_bytes();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("instructions", &instructions)
      .def("bound", &Module::bound)
      .def(
          "decorations", [](Module& self) -> DecorationManager& { return self.decorations(); },
          nb::rv_policy::reference_internal);
}

}  // namespace plait::bindings
