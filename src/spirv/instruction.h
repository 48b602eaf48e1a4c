// Words, instructions, and the strings within them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <string_view>
#include <vector>

namespace plait::spirv {

using Word = std::uint32_t;
using Id = Word;
using spv::Op;

/// From SPV_EXT_descriptor_heap, which is newer than the headers of most distributions.
constexpr Op kOpMemberDecorateIdEXT{5127};

/// An instruction counts its words in 16 bits, and the count is among them.
constexpr std::size_t kMaxOperands = 0xFFFF - 1;

struct Instruction {
  Op opcode;                   ///< Any 16-bit number, known or not.
  std::vector<Word> operands;  ///< Every word after the first, result type and result id included.

  [[nodiscard]] Word first_word() const {
    return static_cast<Word>(operands.size() + 1) << 16 | static_cast<Word>(opcode);
  }
  bool operator==(const Instruction&) const = default;
};

/// Appends a literal string: four bytes to a word, lowest first, ended and padded by zeros.
inline void append_string(std::vector<Word>& words, std::string_view text) {
  const std::size_t start = words.size();
  words.resize(start + text.size() / 4 + 1);
  for (std::size_t k = 0; k < text.size(); ++k) {
    words[start + k / 4] |= Word{static_cast<unsigned char>(text[k])} << (k % 4 * 8);
  }
}

/// Takes a literal string off the front of `words`. If it has no end, they are left as they are.
inline std::optional<std::string> take_string(std::span<const Word>& words) {
  std::string text;
  for (std::size_t k = 0; k < words.size() * 4; ++k) {
    const auto byte = static_cast<char>(words[k / 4] >> (k % 4 * 8));
    if (byte == '\0') {
      words = words.subspan(k / 4 + 1);
      return text;
    }
    text += byte;
  }
  return std::nullopt;
}

}  // namespace plait::spirv
