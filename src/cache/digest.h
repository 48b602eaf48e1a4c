#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace plait::cache {

using Digest = std::array<std::uint8_t, 32>;

/// BLAKE3.
Digest digest_of(std::string_view bytes);
std::string to_hex(const Digest& digest);

/// The linker's hash of the binary that holds this code. Empty if it has none.
const std::string& build_id();

}  // namespace plait::cache
