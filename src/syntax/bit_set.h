#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace plait::syntax {

/// A set of small numbers, as the words of a bit set that are not zero. A function with many
/// variables, of which few are live at a time, then needs space in proportion to its length.
class BitSet {
 public:
  [[nodiscard]] bool contains(std::uint32_t number) const {
    const auto word = std::ranges::lower_bound(words_, number / kWidth, {}, &Word::index);
    return word != words_.end() && word->index == number / kWidth && (word->bits & bit(number)) != 0;
  }

  void insert(std::uint32_t number) {
    auto word = std::ranges::lower_bound(words_, number / kWidth, {}, &Word::index);
    if (word == words_.end() || word->index != number / kWidth) {
      word = words_.insert(word, {number / kWidth, 0});
    }
    word->bits |= bit(number);
  }

  /// Adds the members of `other` that are not in `except`. Returns whether any was new.
  bool merge(const BitSet& other, const BitSet& except = {}) {
    std::vector<Word> added;
    bool grew = false;
    auto own = words_.begin();
    auto excepted = except.words_.begin();
    for (Word word : other.words_) {
      if (seek(excepted, except.words_.end(), word.index)) word.bits &= ~excepted->bits;
      if (seek(own, words_.end(), word.index)) {
        grew = grew || (word.bits & ~own->bits) != 0;
        own->bits |= word.bits;
      } else if (word.bits != 0) {
        added.push_back(word);
      }
    }
    if (added.empty()) return grew;
    if (words_.empty()) {
      words_ = std::move(added);
      return true;
    }
    std::vector<Word> merged(words_.size() + added.size());
    std::ranges::merge(words_, added, merged.begin(), {}, &Word::index, &Word::index);
    words_ = std::move(merged);
    return true;
  }

  /// Calls `visit(number)` for each member, in increasing order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Word& word : words_) {
      for (std::uint64_t bits = word.bits; bits != 0; bits &= bits - 1) {
        visit((word.index * kWidth) + static_cast<std::uint32_t>(std::countr_zero(bits)));
      }
    }
  }

 private:
  struct Word {
    std::uint32_t index;
    std::uint64_t bits;
  };

  static constexpr std::uint32_t kWidth = 64;

  static std::uint64_t bit(std::uint32_t number) { return std::uint64_t{1} << (number % kWidth); }

  /// Advances `word` up to `index`. Returns whether there is a word with that index.
  template <class Iterator>
  static bool seek(Iterator& word, Iterator end, std::uint32_t index) {
    while (word != end && word->index < index) ++word;
    return word != end && word->index == index;
  }

  std::vector<Word> words_;  ///< Sorted by index.
};

}  // namespace plait::syntax
