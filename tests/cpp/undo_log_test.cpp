#include "runtime/undo_log.h"

#include <gtest/gtest.h>

#include <array>
#include <vector>

namespace plait::runtime {
namespace {

std::byte* address_of(int& number) { return reinterpret_cast<std::byte*>(&number); }

TEST(UndoLog, LeavesTheGapsOfAViewAlone) {
  std::vector<int> memory(6, 1);
  const std::array backwards{Region::Axis{3, -2 * std::int64_t{sizeof(int)}}};
  Loan loan{{address_of(memory[4]), sizeof(int), backwards}};
  Buffer owner{.loan = &loan};
  UndoLog log;

  ASSERT_TRUE(log.save_whole(owner));
  memory.assign(6, 2);
  log.roll_back();

  EXPECT_EQ(memory, (std::vector{1, 2, 1, 2, 1, 2}));
}

TEST(UndoLog, SavesPartsAndThenTheWhole) {
  const std::vector<int> original(1000, 1);
  std::vector<int> memory = original;
  const std::array axes{Region::Axis{std::ssize(memory), sizeof(int)}};
  Loan loan{{address_of(memory[0]), sizeof(int), axes}};
  Buffer owner{.loan = &loan};
  UndoLog log;

  int parts = 0;
  for (; owner.loan != nullptr; ++parts) {
    ASSERT_TRUE(log.save(owner, {address_of(memory[parts % 3]), sizeof(int), {}}));
    ++memory[parts % 3];
  }
  memory.assign(memory.size(), 0);
  log.roll_back();

  EXPECT_GT(parts, 3);
  EXPECT_EQ(memory, original);
}

TEST(UndoLog, FailsWithoutMemory) {
  int number = 1;
  const std::array axes{Region::Axis{std::int64_t{1} << 58, sizeof(int)}};
  Loan loan{{address_of(number), sizeof(int), axes}};
  Buffer owner{.loan = &loan};

  EXPECT_FALSE(UndoLog().save_whole(owner));
}

}  // namespace
}  // namespace plait::runtime
