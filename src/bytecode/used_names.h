// What the rest of a frame needs: the names that are used from some instruction on.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "bytecode/decode.h"
#include "bytecode/variables.h"
#include "syntax/bit_set.h"
#include "syntax/names.h"

namespace plait::bytecode {

struct UsedNames {
  syntax::NameSet reads;    ///< Local, cell and free variables that some path reads before writing them.
  syntax::NameSet writes;   ///< Those that some path stores or deletes.
  syntax::NameSet globals;  ///< Globals and builtins that some path loads, stores or deletes.
};

/// Ensures: conditions are not evaluated, any covered instruction may raise before its own store, and the
///          cells of a closure are read wherever other code may run once it has been built.
/// Cost:    one bit-set fixed point over basic blocks. A query with `stop` solves the blocks that it reaches.
class NameAnalysis {
 public:
  /// `code` must outlive this. Throws `BadBytecode`.
  explicit NameAnalysis(const Bytecode& code);

  /// Looks at every path from the instruction that owns the byte at `offset`, up to any offset of at least
  /// `stop`. Requires: `offset` lies within the code.
  [[nodiscard]] UsedNames used_names(int offset, std::optional<int> stop = {}) const;

  [[nodiscard]] const Instructions& instructions() const { return instructions_; }

 private:
  /// A run of instructions with one handler, of which only the first is a target and only the last a jump.
  struct Block {
    int first;
    int end;
    int handler = kNowhere;
    std::vector<int> successors;
    syntax::BitSet captured;  ///< By the closures that may have been built before it.
  };
  /// Variables by their numbers, and globals by their places among the code's names.
  struct Uses {
    syntax::BitSet reads;
    syntax::BitSet writes;
    syntax::BitSet globals;

    /// Adds what is used later, once `bound` has been written. Returns whether any of it was new.
    bool merge(const Uses& later, const syntax::BitSet& bound);
  };
  using Solution = std::unordered_map<int, Uses>;  ///< From the start of each block.

  void find_blocks();
  void find_captured();
  /// Solves `roots` and the blocks that they reach, as if the code ended before the instruction `limit`.
  [[nodiscard]] Solution solve(std::vector<int> roots, int limit) const;
  /// What a block uses by itself, from the instruction `first`.
  [[nodiscard]] Uses summarize(const Block& block, int first, int limit) const;
  /// Calls `visit(successor, raises)` for the edges that stay below `limit`.
  void for_each_edge(const Block& block, int limit, const auto& visit) const;

  const Bytecode& code_;
  Instructions instructions_;
  Variables variables_;
  std::vector<Block> blocks_;
  std::vector<int> block_of_;  ///< For each instruction.
  mutable std::optional<Solution> whole_;
};

}  // namespace plait::bytecode
