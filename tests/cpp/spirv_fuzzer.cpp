// The libFuzzer target of `make fuzz-spirv`. Each input is read twice: as a binary, and as a recipe for a
// module with few ids, in which groups and members often meet. Either is then edited as the same bytes say.
#include <array>
#include <stdexcept>
#include <utility>

#include "spirv/module.h"
#include "spirv/spelling.h"

namespace plait::spirv {
namespace {

constexpr Id kBound = 8;
constexpr std::array kKinds{
    Kind::Restrict,          Kind::Binding,     Kind::BuiltIn,        Kind::UserSemantic,
    Kind::LinkageAttributes, Kind::AlignmentId, Kind::FPFastMathMode, Kind{9999}};

/// Draws small numbers from the input, and zeros once it is used up.
class Choices {
 public:
  explicit Choices(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  Word below(std::size_t count) {
    if (empty()) return 0;
    const auto byte = static_cast<unsigned char>(bytes_.back());
    bytes_.remove_suffix(1);
    return byte % count;
  }
  Id id() { return 1 + below(kBound - 1); }
  Kind kind() { return kKinds[below(kKinds.size())]; }
  std::optional<Word> member() { return below(2) == 0 ? std::nullopt : std::optional(below(2)); }
  Decoration decoration() {
    return {kind(), std::vector(below(3), Word{1}), member(), static_cast<Form>(below(3))};
  }

 private:
  std::string_view bytes_;
};

/// %1 and %2 are groups.
std::string follow_recipe(Choices& choices) {
  Binary binary{{.bound = kBound}, {{Op::OpDecorationGroup, {1}}, {Op::OpDecorationGroup, {2}}}};
  for (Word count = choices.below(16); count > 0; --count) {
    if (choices.below(2) == 0) {
      const Id target = choices.id();
      binary.instructions.push_back(write_decoration(target, choices.decoration()));
      continue;
    }
    const bool to_members = choices.below(2) == 0;
    Instruction application{to_members ? Op::OpGroupMemberDecorate : Op::OpGroupDecorate,
                            {1 + choices.below(2)}};
    for (Word targets = choices.below(4); targets > 0; --targets) {
      application.operands.push_back(3 + choices.below(kBound - 3));
      if (to_members) application.operands.push_back(choices.below(2));
    }
    binary.instructions.push_back(application);
  }
  return write_binary(binary);
}

bool edit(DecorationManager& manager, Choices& choices) {
  const Id id = choices.id();
  const Id other = choices.id();
  const Kind kind = choices.kind();
  switch (choices.below(8)) {
    case 0: return manager.add(id, choices.decoration());
    case 1:
      return manager.add(id, make_decoration(kind, {choices.below(2) == 0 ? Operand(other) : "NSZ|Fast"}));
    case 2: return manager.remove(id);
    case 3: return manager.remove(id, [&](const Applied&) { return choices.below(2) == 0; });
    case 4: return manager.clone(id, other, std::span(&kind, 1));
    case 5: return manager.remove_duplicates();
    case 6: return manager.flatten_groups();
    default: {
      // Taken first, since the source gains too if the target is one of its groups.
      const std::vector<Applied> offered = manager.get(id, /*with_linkage=*/false);
      const bool changed = manager.clone(id, other);
      for (const Applied& each : offered)
        expect(!manager.add(other, each.decoration), "a clone lacks something");
      return changed;
    }
  }
}

void check_edits(std::string_view original, Choices choices) {
  Module module = Module::from_bytes(original);
  std::string bytes = module.to_bytes();
  expect(bytes == original, "an unedited module has changed");

  for (int count = 0; count < 12 && !choices.empty(); ++count) {
    bool changed = false;
    try {
      changed = edit(module.decorations(), choices);
    } catch (const std::invalid_argument&) {
      changed = false;  // A refused edit leaves no trace.
    }
    const std::string before = std::exchange(bytes, module.to_bytes());
    expect(changed == (bytes != before), "an edit is wrong about whether it changed the module");
  }

  const Module reread = Module::from_bytes(bytes);
  const std::vector<Id> ids = module.decorations().decorated_ids();
  expect(ids == reread.decorations().decorated_ids(), "the index and the module decorate different ids");
  for (const Id id : ids) {
    const std::vector<Applied> all = module.decorations().get(id);
    expect(all == reread.decorations().get(id), "the index and the module disagree");
    for (const Applied& each : all) spell_operands(each.decoration);
  }
}

bool is_readable(std::string_view bytes) {
  try {
    Module::from_bytes(bytes);
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

}  // namespace
}  // namespace plait::spirv

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plait::spirv;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  Choices choices(input);
  if (is_readable(input)) {
    check_edits(input, choices);
  } else {
    const std::string made = follow_recipe(choices);
    check_edits(made, choices);
  }
  return 0;
}
