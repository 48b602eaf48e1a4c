// The physical layout of a module: bytes to instructions, and back.
#pragma once

#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "spirv/instruction.h"

namespace plait::spirv {

struct Header {
  Word version = 0x00010300;  ///< 1.3, which is Vulkan 1.1's.
  Word generator = 0;
  Id bound = 1;  ///< Every id is above zero and below this.
  Word schema = 0;
  std::endian byte_order = std::endian::little;
};

struct Binary {
  Header header;
  std::vector<Instruction> instructions;
};

/// Splits bytes into instructions, whose opcodes and operands it does not look at.
///
/// Ensures: `write_binary` gives the same bytes back.
/// Throws:  `std::invalid_argument`, saying what the bytes seem to be if they are not a whole module.
Binary read_binary(std::string_view bytes);

std::string write_binary(const Binary& binary);

}  // namespace plait::spirv
