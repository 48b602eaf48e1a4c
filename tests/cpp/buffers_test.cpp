#include "runtime/buffers.h"

#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

namespace plait::runtime {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20;

bool is_filled(const std::byte* data, std::size_t bytes, int value) {
  return std::all_of(data, data + bytes, [&](std::byte each) { return each == std::byte(value); });
}

std::size_t bytes_from_malloc() {
  const auto usage = mallinfo2();
  return usage.uordblks + usage.hblkhd;
}

std::size_t resident_bytes(std::byte* data, std::size_t bytes) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  std::vector<unsigned char> pages(bytes / page);
  EXPECT_EQ(mincore(data - (reinterpret_cast<std::uintptr_t>(data) % page), bytes, pages.data()), 0);
  return page * std::ranges::count_if(pages, [](unsigned char flags) { return (flags & 1) != 0; });
}

TEST(Data, OfMiddlingSizeIsKeptForTheNextCall) {
  constexpr std::size_t kBytes = 700'000;
  std::byte* first = allocate_data(kBytes, false);
  first[kBytes / 2] = std::byte{1};
  free_data(first);

  std::byte* larger = allocate_data(kBytes + 1, false);
  std::byte* second = allocate_data(kBytes - 1, true);

  EXPECT_NE(larger, first);
  EXPECT_EQ(second, first);
  EXPECT_EQ(second[kBytes / 2], std::byte{0});
  free_data(larger);
  free_data(second);
}

TEST(Data, DoesNotStartJustAfterThatOfNumPysLargeArrays) {
  std::byte* data = allocate_data(64 * kMebibyte, false);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(data) % 4096, 0);
  free_data(data);
}

TEST(Heap, GivesAlignedBuffersWithOneReference) {
  Heap heap;
  for (const std::size_t bytes : {0, 1, 64, 255, 256, 1000, 5'000'000}) {
    const Buffer* buffer = heap.allocate(bytes, true);
    ASSERT_NE(buffer, nullptr);
    ASSERT_NE(buffer->data, nullptr);
    EXPECT_EQ(buffer->references, 1);
    EXPECT_GE(buffer->capacity, bytes);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer->data) % (bytes < 256 ? 16 : 64), 0);
    EXPECT_TRUE(is_filled(buffer->data, bytes, 0));
  }
  EXPECT_EQ(heap.allocations(), 7);
}

TEST(Heap, RefusesImpossibleSizesAndCarriesOn) {
  Heap heap;
  heap.recycle(heap.allocate(100, false));
  EXPECT_EQ(heap.allocate(SIZE_MAX, false), nullptr);
  EXPECT_EQ(heap.allocate(std::size_t{1} << 60, true), nullptr);
  EXPECT_NE(heap.allocate(100, false), nullptr);
}

TEST(Heap, ReusesARecycledBufferAndClearsItOnRequest) {
  Heap heap;
  Buffer* first = heap.allocate(1000, false);
  std::memset(first->data, 7, 1000);
  const std::byte* data = first->data;
  first->references = 0;
  heap.recycle(first);

  const Buffer* second = heap.allocate(990, true);
  EXPECT_EQ(second->data, data);
  EXPECT_EQ(second->references, 1);
  EXPECT_TRUE(is_filled(second->data, 990, 0));
}

TEST(Heap, DoesNotSpendABigBufferOnASmallArray) {
  Heap heap;
  heap.recycle(heap.allocate(kMebibyte, false));
  EXPECT_LT(heap.allocate(100, false)->capacity, 1000);
}

TEST(Heap, FollowsASlowlyChangingSizeWithFewBlocks) {
  for (const int step : {100, -100}) {
    Heap heap;
    int blocks = 0;
    std::size_t capacity = 0;
    for (int i = 0; i < 5000; ++i) {
      Buffer* buffer = heap.allocate(1'000'000 + (step * i), false);
      blocks += buffer->capacity != capacity ? 1 : 0;
      capacity = buffer->capacity;
      heap.recycle(buffer);
    }
    EXPECT_LE(blocks, 8);
  }
}

TEST(Heap, KeepsLittleMoreThanItsPeakOfLiveMemory) {
  Heap heap;
  for (std::size_t bytes = kMebibyte; bytes < 64 * kMebibyte; bytes += kMebibyte) {
    Buffer* buffer = heap.allocate(bytes, false);
    EXPECT_LE(heap.bytes_held(), std::max(buffer->capacity * 17 / 16, 4 * kMebibyte));
    heap.recycle(buffer);
  }
}

TEST(Heap, LeavesBigZerosUntouched) {
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "TSan's calloc touches all that it gives";
#endif
#endif
  constexpr std::size_t kBytes = 128 * kMebibyte;
  Heap heap;
  Buffer* used = heap.allocate(kBytes, false);
  used->data[kBytes / 2] = std::byte{1};
  heap.recycle(used);

  const Buffer* zeros = heap.allocate(kBytes, true);
  EXPECT_LT(resident_bytes(zeros->data, kBytes), kBytes / 8);
  EXPECT_EQ(zeros->data[kBytes / 2], std::byte{0});
}

TEST(Heap, FreesAllButDetachedData) {
  const std::size_t before = bytes_from_malloc();
  std::byte* detached = nullptr;
  {
    Heap heap;
    heap.allocate(8 * kMebibyte, false)->references = 3;
    Buffer* result = heap.allocate(kMebibyte, false);
    heap.recycle(heap.allocate(8 * kMebibyte, false));
    detached = heap.detach(result);
    std::memset(detached, 5, kMebibyte);

    heap.recycle(result);
    EXPECT_NE(heap.allocate(kMebibyte, true)->data, detached);
    EXPECT_EQ(result->data, detached);
  }
  EXPECT_TRUE(is_filled(detached, kMebibyte, 5));
  free_data(detached);
  EXPECT_LT(bytes_from_malloc(), before + (kMebibyte / 2));
}

TEST(Heap, NeverHandsOutLiveMemory) {
  struct Live {
    Buffer* buffer;
    std::size_t bytes;
    int mark;
  };
  std::mt19937 random(1);
  Heap heap;
  std::vector<Live> live;
  for (int round = 0; round < 50; ++round) {
    while (live.size() < 200) {
      const std::size_t bytes = random() % (1U << (random() % 16));
      live.push_back({heap.allocate(bytes, false), bytes, static_cast<int>(random() % 256)});
      std::memset(live.back().buffer->data, live.back().mark, bytes);
    }
    std::ranges::shuffle(live, random);
    for (auto count = random() % 200; count > 0; --count, live.pop_back()) {
      ASSERT_TRUE(is_filled(live.back().buffer->data, live.back().bytes, live.back().mark));
      heap.recycle(live.back().buffer);
    }
  }
}

TEST(Data, KeepsItsContentsWhenReallocated) {
  std::byte* data = reallocate_data(nullptr, 100);
  std::memset(data, 9, 100);
  data = reallocate_data(data, 100'000);
  EXPECT_TRUE(is_filled(data, 100, 9));
  EXPECT_EQ(reallocate_data(data, SIZE_MAX), nullptr);
  data = reallocate_data(data, 10);
  EXPECT_TRUE(is_filled(data, 10, 9));
  free_data(data);
}

}  // namespace
}  // namespace plait::runtime
