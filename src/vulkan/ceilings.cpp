#include "vulkan/ceilings.h"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <stdexcept>
#include <string>

#include "support/text.h"

namespace plait::vulkan {
namespace {

using shaders::Target;

struct Field {
  std::string_view name;
  void (*lower)(Target& target, std::uint64_t ceiling);
};

/// `Path` is the members that lead from the target to the field.
template <auto... Path>
void lower_field(Target& target, std::uint64_t ceiling) {
  auto& field = (target.*....*Path);
  field = std::min<std::uint64_t>(field, ceiling);
}

// Without `subgroup_size`: that is no limit, and shaders that believed a smaller one would be wrong.
constexpr Field kFields[] = {
    {"int64", lower_field<&Target::int64>},
    {"float64", lower_field<&Target::float64>},
    {"int16", lower_field<&Target::int16>},
    {"int8", lower_field<&Target::int8>},
    {"shuffles", lower_field<&Target::shuffles>},
    {"float32_specials", lower_field<&Target::float32_controls, &Target::FloatControls::keeps_specials>},
    {"float32_subnormals", lower_field<&Target::float32_controls, &Target::FloatControls::keeps_subnormals>},
    {"float64_specials", lower_field<&Target::float64_controls, &Target::FloatControls::keeps_specials>},
    {"float64_subnormals", lower_field<&Target::float64_controls, &Target::FloatControls::keeps_subnormals>},
    {"group_size", lower_field<&Target::group_size>},
    {"groups", lower_field<&Target::groups>},
    {"shared_bytes", lower_field<&Target::shared_bytes>},
    {"push_constant_bytes", lower_field<&Target::push_constant_bytes>},
    {"bindings", lower_field<&Target::bindings>},
    {"buffer_bytes", lower_field<&Target::buffer_bytes>},
    {"trips", lower_field<&Target::trips>},
};

const Field& field_named(std::string_view name) {
  const Field* field = std::ranges::find(kFields, name, &Field::name);
  if (field != std::end(kFields)) return *field;
  throw std::invalid_argument(cat("PLAIT_VULKAN_LIMITS has no limit '", name, "'; there are ",
                                  join(kFields, ", ", std::mem_fn(&Field::name))));
}

std::uint64_t number_in(std::string_view item) {
  const std::string_view digits = item.substr(item.find('=') + 1);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error == std::errc() && end == digits.data() + digits.size()) return number;
  throw std::invalid_argument(
      cat("PLAIT_VULKAN_LIMITS wants a name, '=' and a whole number, not '", item, "'"));
}

}  // namespace

Ceilings::Ceilings(std::string_view setting) {
  std::istringstream items{std::string(setting)};
  for (std::string item; std::getline(items, item, ',');) {
    const Field& field = field_named(item.substr(0, item.find('=')));
    steps_.emplace_back(
        [&field, ceiling = number_in(item)](Target& target) { field.lower(target, ceiling); });
  }
}

void Ceilings::lower(Target& target) const {
  for (const auto& step : steps_) step(target);
}

}  // namespace plait::vulkan
