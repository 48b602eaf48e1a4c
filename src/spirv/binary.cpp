#include "spirv/binary.h"

#include <algorithm>
#include <stdexcept>

#include "support/text.h"

namespace plait::spirv {
namespace {

constexpr std::size_t kHeaderWords = 5;
constexpr std::string_view kLittleMagic = "\x03\x02\x23\x07";
constexpr std::string_view kBigMagic = "\x07\x23\x02\x03";

/// How far up its word the byte at this offset lies.
unsigned shift_of(std::size_t offset, std::endian order) {
  return 8 * (order == std::endian::little ? offset % 4 : 3 - offset % 4);
}

bool is_text(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](unsigned char c) { return c >= ' ' || (c >= '\t' && c <= '\r'); });
}

/// Says what was given in place of a binary.
std::string_view describe_stranger(std::string_view bytes) {
  if (!is_text(bytes)) return "not a SPIR-V binary: the magic number is wrong";
  const auto mentions = [&](auto... marks) { return (... || (bytes.find(marks) != std::string_view::npos)); };
  if (!mentions("#version") && mentions("; SPIR-V", "OpCapability", "OpMemoryModel", "OpDecorate", "= Op")) {
    return "this is SPIR-V assembly text, not a binary; assemble it with spirv-as";
  }
  if (mentions("#version", "void main", "layout(", "layout (")) {
    return "this is GLSL source, not a SPIR-V binary; compile it with glslangValidator -V";
  }
  return "this is text, not a SPIR-V binary: the magic number is missing";
}

std::endian read_byte_order(std::string_view bytes) {
  if (bytes.empty()) throw std::invalid_argument("the module is empty");
  if (kLittleMagic.starts_with(bytes.substr(0, 4))) return std::endian::little;
  if (kBigMagic.starts_with(bytes.substr(0, 4))) return std::endian::big;
  throw std::invalid_argument(std::string(describe_stranger(bytes)));
}

[[noreturn]] void truncated(const auto&... why) {
  throw std::invalid_argument(cat("the module is truncated: ", why...));
}

}  // namespace

Binary read_binary(std::string_view bytes) {
  const std::endian order = read_byte_order(bytes);
  if (bytes.size() < 4 * kHeaderWords) truncated("it ends within its header, at byte ", bytes.size());
  if (bytes.size() % 4 != 0) truncated("its length of ", bytes.size(), " bytes is no multiple of four");

  std::vector<Word> words(bytes.size() / 4);
  for (std::size_t k = 0; k < bytes.size(); ++k) {
    words[k / 4] |= Word{static_cast<unsigned char>(bytes[k])} << shift_of(k, order);
  }

  Binary binary{.header = {words[1], words[2], words[3], words[4], order}};
  for (std::size_t at = kHeaderWords; at < words.size();) {
    const std::size_t count = words[at] >> 16;
    const std::size_t left = words.size() - at;
    if (count == 0) {
      throw std::invalid_argument(cat("the instruction at byte ", 4 * at, " has a word count of zero"));
    }
    if (count > left)
      truncated("the instruction at byte ", 4 * at, " has ", left, " of its ", count, " words");
    const auto operands = std::span(words).subspan(at + 1, count - 1);
    binary.instructions.push_back({Op{words[at] & 0xFFFF}, {operands.begin(), operands.end()}});
    at += count;
  }
  return binary;
}

std::string write_binary(const Binary& binary) {
  const Header& header = binary.header;
  std::string bytes;
  const auto write = [&](Word word) {
    for (std::size_t k = 0; k < 4; ++k) bytes += static_cast<char>(word >> shift_of(k, header.byte_order));
  };
  for (const Word word : {spv::MagicNumber, header.version, header.generator, header.bound, header.schema}) {
    write(word);
  }
  for (const Instruction& instruction : binary.instructions) {
    write(instruction.first_word());
    std::ranges::for_each(instruction.operands, write);
  }
  return bytes;
}

}  // namespace plait::spirv
