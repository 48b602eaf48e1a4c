#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "support/error.h"
#include "vulkan/ceilings.h"
#include "vulkan/context.h"
#include "vulkan/device.h"
#include "vulkan/instance.h"
#include "vulkan/stream.h"

namespace plait::vulkan {
namespace {

using Words = std::vector<std::uint32_t>;
using Bytes = std::vector<std::uint8_t>;

[[maybe_unused]] const int kValidation = setenv("PLAIT_VULKAN_VALIDATE", "1", 0);
// Older validation layers look for hazards between submissions only if the environment says so.
[[maybe_unused]] const int kValidationOfSubmissions =
    setenv("VK_LAYER_ENABLES", "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT", 0);

Device& device() { return Device::open(std::nullopt); }

Words shader(std::string_view name) {
  const std::string path = cat(SHADER_FOLDER, "/", name, ".spv");
  Words words(std::filesystem::file_size(path) / 4);
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(words.data()), words.size() * 4);
  return words;
}

template <class T>
Memory upload(Stream& stream, const std::vector<T>& items) {
  const auto bytes = std::as_bytes(std::span(items));
  Memory memory = stream.allocate(bytes.size());
  stream.upload(*memory, bytes.size(), [&](std::size_t offset, std::span<std::byte> piece) {
    std::memcpy(piece.data(), &bytes[offset], piece.size());
  });
  return memory;
}

template <class T = std::uint32_t>
std::vector<T> download(Stream& stream, const Memory& memory, std::size_t count) {
  std::vector<T> items(count);
  const auto bytes = std::as_writable_bytes(std::span(items));
  stream.download(*memory, bytes.size(), [&](std::size_t offset, std::span<const std::byte> piece) {
    std::memcpy(&bytes[offset], piece.data(), piece.size());
  });
  return items;
}

void add(Stream& stream, const Memory& from, const Memory& to, std::uint32_t count, std::uint32_t addend,
         bool admits_writing = true) {
  static const Pipeline& pipeline = device().pipeline(shader("add"), 2, 8);
  const Stream::Binding bindings[] = {{from.get(), true, false}, {to.get(), false, admits_writing}};
  stream.dispatch({&pipeline, bindings, Words{count, addend}, {}, {(count + 63) / 64, 1}});
}

Words counting_from(std::uint32_t first, std::size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

Bytes noise(std::size_t count) {
  Bytes bytes(count);
  std::ranges::generate(bytes, std::minstd_rand(count));
  return bytes;
}

/// Adds 1 so many times, each time into new memory.
Words add_in_steps(Stream& stream, const Words& words, int steps) {
  Memory memory = upload(stream, words);
  for (int step = 0; step < steps; ++step) {
    Memory next = stream.allocate(words.size() * 4);
    add(stream, memory, next, words.size(), 1);
    memory = std::move(next);
  }
  return download(stream, memory, words.size());
}

template <class Error>
std::string message_of(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

#define EXPECT_ERROR(Error, statement, part) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, message_of<Error>([&] { statement; }))

/// Stands in for one of Vulkan's functions while it lives. `fake` is given the real one, then the arguments.
template <auto& Function, class Fake>
class Replacement {
 public:
  explicit Replacement(Fake fake) : fake_(fake), real_(Function) {
    current_ = this;
    Function = [](auto... arguments) { return current_->fake_(current_->real_, arguments...); };
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { Function = real_; }

 private:
  static inline Replacement* current_;
  Fake fake_;
  std::remove_reference_t<decltype(Function)> real_;
};

template <auto& Function, class Fake>
Replacement<Function, Fake> replace(Fake fake) {
  return Replacement<Function, Fake>(fake);
}

template <auto& Function>
auto fail_with(VkResult result) {
  return replace<Function>([result](auto...) { return result; });
}

template <auto& Function>
auto count_calls(int& calls) {
  return replace<Function>([&calls](auto real, auto... arguments) { return ++calls, real(arguments...); });
}

/// For what cannot be undone, or needs a device that nothing has used.
void in_new_process(const auto& body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    body();
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int k = 0; k < result.total_part_count(); ++k) std::cerr << result.GetTestPartResult(k);
    std::exit(result.Failed() ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST(VulkanDevice, IsOpenedOnceAndByNumber) {
  const Description& description = device().description();
  EXPECT_EQ(&Device::open(description.number), &device());
  EXPECT_EQ(list_devices().at(description.number).name, description.name);
  EXPECT_ERROR(DeviceError, Device::open(99),
               "no device vulkan:99, only vulkan:0 (" + list_devices()[0].name);
  EXPECT_ERROR(DeviceError, Device::open(-1), "no device vulkan:-1");
}

TEST(VulkanDevice, SaysThatThereIsNoDriver) {
  in_new_process([] {
    for (const char* name : {"VK_ICD_FILENAMES", "VK_DRIVER_FILES"}) setenv(name, "/missing.json", 1);
    EXPECT_TRUE(list_devices().empty());
    EXPECT_ERROR(DeviceError, device(), "found no driver");
  });
}

TEST(VulkanDevice, SharesThePipelineOfEqualModules) {
  EXPECT_EQ(&device().pipeline(shader("add"), 2, 8), &device().pipeline(shader("add"), 2, 8));
  EXPECT_NE(&device().pipeline(shader("add"), 2, 8), &device().pipeline(shader("total"), 2, 8));
  EXPECT_NE(&device().pipeline(shader("add"), 2, 8), &device().pipeline(shader("add"), 3, 8));
}

TEST(VulkanDevice, EnablesTheWidthsOfItsTarget) {
  const shaders::Target& target = device().description().target;
  if (!(target.float64 && target.int64 && target.int16 && target.int8)) GTEST_SKIP() << "It lacks some.";
  struct Numbers {
    double real;
    std::int64_t wide;
    std::int16_t narrow;
    std::int8_t tiny;
  };
  Stream stream(device());
  const Memory memory = upload(stream, std::vector<Numbers>{{0.1, 1LL << 40, -1000, 40}});
  const Stream::Binding binding{memory.get(), true, true};
  stream.dispatch({&device().pipeline(shader("widths"), 1, 0), {&binding, 1}, {}, {}, {1, 1}});
  const auto [real, wide, narrow, tiny] = download<Numbers>(stream, memory, 1)[0];
  EXPECT_EQ(std::tuple(real, wide, narrow, tiny), std::tuple(0.1 * 3, 3LL << 40, -3000, 120));
}

TEST(VulkanDevice, IsHeldToALoweredTarget) {
  in_new_process([] {
    setenv("PLAIT_VULKAN_LIMITS", "float64=0,buffer_bytes=4096", 1);
    EXPECT_ERROR(InternalError, device().pipeline(shader("widths"), 1, 0), "Float64");
    Stream stream(device());
    EXPECT_EQ(add_in_steps(stream, counting_from(0, 1024), 2), counting_from(2, 1024));
    EXPECT_ERROR(InternalError, stream.allocate(4097), "larger than its target allows");
  });
}

TEST(VulkanCeilings, OnlyLower) {
  shaders::Target target{.int8 = false};
  Ceilings("int8=1,groups=4294967296,push_constant_bytes=16,float64_specials=0,trips=9").lower(target);
  EXPECT_FALSE(target.int8);
  EXPECT_EQ(target.groups, 65535);
  EXPECT_EQ(target.push_constant_bytes, 16);
  EXPECT_TRUE(target.float32_controls.keeps_specials);
  EXPECT_FALSE(target.float64_controls.keeps_specials);
  EXPECT_EQ(target.trips, 9);
  for (const char* setting : {"groups", "groups=", "groups=-1", "groups=4k"}) {
    EXPECT_ERROR(std::invalid_argument, Ceilings{setting}, "a whole number");
  }
}

TEST(VulkanTransfers, KeepBytesOfAnyNumber) {
  Stream stream(device());
  const std::size_t sizes[] = {0, 1, 3, 255, 257, 4099, kPieceBytes, kPieceBytes + 1, 5 * kPieceBytes - 3};
  std::vector<Memory> memories;
  for (const std::size_t size : sizes) memories.push_back(upload(stream, noise(size)));
  EXPECT_EQ(stream.counts().barriers, 0);
  for (std::size_t k = 0; k < memories.size(); ++k) {
    const Memory copy = stream.allocate(sizes[k]);
    stream.copy(*memories[k], *copy, sizes[k]);
    EXPECT_TRUE(download<std::uint8_t>(stream, copy, sizes[k]) == noise(sizes[k])) << sizes[k];
  }
}

TEST(VulkanTransfers, TouchOnlyTheFirstWords) {
  Stream stream(device());
  const Memory memory = upload(stream, Words{1, 2, 3, 4});
  stream.copy(*upload(stream, Words{5, 6, 7, 8}), *memory, 12);
  stream.copy(*memory, *memory, 16);
  stream.zero(*memory, 5);
  EXPECT_EQ(download(stream, memory, 4), (Words{0, 0, 7, 4}));
}

TEST(VulkanTransfers, MayBeAbandoned) {
  Stream stream(device());
  const Memory large = upload(stream, noise(3 * kPieceBytes));
  const auto give_up = [](auto...) { throw std::range_error("enough"); };
  EXPECT_THROW(stream.upload(*large, 8, give_up), std::range_error);
  EXPECT_THROW(stream.download(*large, 3 * kPieceBytes, give_up), std::range_error);
  EXPECT_TRUE(download<std::uint8_t>(stream, large, 3 * kPieceBytes) == noise(3 * kPieceBytes));
}

TEST(VulkanStream, RunsALongChainWithWhatItHas) {
  Stream stream(device());
  int allocations = 0;
  const auto counter = count_calls<vkAllocateMemory>(allocations);
  EXPECT_EQ(add_in_steps(stream, counting_from(0, 100), 1500), counting_from(1500, 100));
  EXPECT_EQ(stream.counts().dispatches, 1500);
  EXPECT_EQ(stream.counts().barriers, 1501);
  EXPECT_EQ(stream.counts().submissions, 6);
  EXPECT_EQ(stream.counts().waits, 1);
  EXPECT_LE(allocations, 1);
}

TEST(VulkanStream, HasBarriersOnlyAtHazards) {
  Stream stream(device());
  const Memory a = upload(stream, Words{1}), b = stream.allocate(4), c = stream.allocate(4);
  stream.finish();
  const auto barriers_for = [&](const Memory& from, const Memory& to) {
    const std::int64_t before = stream.counts().barriers;
    add(stream, from, to, 1, 10);
    return stream.counts().barriers - before;
  };
  EXPECT_EQ(barriers_for(a, b), 0) << "after a wait";
  EXPECT_EQ(barriers_for(a, c), 0) << "read after read";
  EXPECT_EQ(barriers_for(a, c), 1) << "write after write";
  EXPECT_EQ(barriers_for(b, a), 1) << "write after read";
  EXPECT_EQ(barriers_for(b, c), 0) << "after an earlier barrier";
  const Memory d = stream.allocate(4);
  EXPECT_EQ(barriers_for(c, d), 1) << "read after write";
  EXPECT_EQ(barriers_for(a, a), 0) << "with itself";
  EXPECT_EQ(download(stream, a, 1), Words{31});
  EXPECT_EQ(download(stream, d, 1), Words{31});
}

TEST(VulkanStream, IsWatchedForMissingBarriers) {
  Stream stream(device());
  const Memory a = upload(stream, Words{1}), b = stream.allocate(4), c = stream.allocate(4);
  add(stream, a, b, 1, 1, /*admits_writing=*/false);
  EXPECT_ERROR(InternalError, add(stream, b, c, 1, 1), "SYNC-HAZARD-READ-AFTER-WRITE");
}

TEST(VulkanStream, IsWatchedForMissingBarriersBetweenBatches) {
  in_new_process([] {
    Stream stream(device());
    const Memory a = upload(stream, Words{1}), b = stream.allocate(4), c = stream.allocate(4);
    std::vector<Memory> padding;
    add(stream, a, b, 1, 1, /*admits_writing=*/false);
    while (stream.counts().submissions == 0) stream.zero(*padding.emplace_back(stream.allocate(4)), 4);
    add(stream, b, c, 1, 1);
    EXPECT_ERROR(InternalError, stream.finish(), "SYNC-HAZARD-READ-AFTER-WRITE");
  });
}

TEST(VulkanStream, GivesEachDispatchItsOwnFurtherConstants) {
  constexpr std::uint32_t kDispatches = 400;  // With more constants than all the batches hold at once.
  const Pipeline& pipeline = device().pipeline(shader("total"), 2, 8);
  Stream stream(device());
  const Memory totals = stream.allocate(kDispatches * 4);
  const Stream::Binding binding{totals.get(), false, true};
  Words expected;
  for (std::uint32_t k = 0; k < kDispatches; ++k) {
    const std::uint32_t count = 1 + 5 * k;
    stream.dispatch({&pipeline, {&binding, 1}, Words{count, k}, Words(count, k), {1, 1}});
    expected.push_back(count * k);
  }
  EXPECT_EQ(download(stream, totals, kDispatches), expected);
}

TEST(VulkanStream, RunsBesideAnother) {
  const auto work = [](std::uint32_t first) {
    for (int round = 0; round < 10; ++round) {
      Stream stream(device());
      EXPECT_EQ(add_in_steps(stream, counting_from(first, 70), 40), counting_from(first + 40, 70));
    }
  };
  auto other = std::async(std::launch::async, work, 1000);
  work(0);
  other.get();
}

TEST(VulkanMemory, HoldsThousandsOfSmallBuffersInFewAllocations) {
  Stream stream(device());
  std::vector<Memory> memories;
  for (std::uint32_t k = 0; k < 5000; ++k) memories.push_back(upload(stream, Words{k, ~k}));
  EXPECT_LT(stream.counts().fresh_allocations, 12);
  for (std::uint32_t k = 0; k < 5000; k += 97) EXPECT_EQ(download(stream, memories[k], 2), (Words{k, ~k}));
}

TEST(VulkanMemory, IsReusedInOrderAndByOneStreamAtATime) {
  constexpr std::size_t kCount = 30'000;
  auto stream = std::make_unique<Stream>(device());
  Memory source = upload(*stream, counting_from(0, kCount));
  const Memory sum = stream->allocate(kCount * 4);
  add(*stream, source, sum, kCount, 1);
  const Storage* dropped = std::exchange(source, nullptr).get();

  Stream other(device());
  const Memory others = other.allocate(kCount * 4);
  EXPECT_NE(others.get(), dropped);
  EXPECT_ERROR(InternalError, other.zero(*sum, 4), "did not allocate it");

  Memory reused = stream->allocate(kCount * 4);
  EXPECT_EQ(reused.get(), dropped);
  stream->zero(*reused, kCount * 4);
  EXPECT_EQ(download(*stream, sum, kCount), counting_from(1, kCount));

  stream.reset();
  reused.reset();
  const std::int64_t before = other.counts().fresh_allocations;
  other.allocate(kCount * 4);
  EXPECT_EQ(other.counts().fresh_allocations, before);
}

TEST(VulkanMemory, IsKeptForTheNextStreamWithinABound) {
  constexpr std::size_t kBytes = 64 << 20;
  const std::size_t kept = device().description().memory_bytes / 8 / kBytes;
  const auto allocations_for = [](std::size_t buffers) {
    int allocations = 0;
    const auto counter = count_calls<vkAllocateMemory>(allocations);
    Stream stream(device());
    std::vector<Memory> memories;
    while (memories.size() < buffers) memories.push_back(stream.allocate(kBytes));
    return allocations;
  };
  allocations_for(kept + 2);
  EXPECT_EQ(allocations_for(kept), 0);
  EXPECT_EQ(allocations_for(kept + 2), 2);
}

TEST(VulkanMemory, RunsOutOnlyWhenAllThatIsIdleHasBeenFreed) {
  Stream stream(device());
  const Memory kept = upload(stream, Words{7});
  stream.zero(*stream.allocate(3 << 20), 4);
  int freed = 0;
  const auto counter = count_calls<vkFreeMemory>(freed);
  {
    const auto full = fail_with<vkAllocateMemory>(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_ERROR(OutOfMemory, stream.allocate(13 << 20), "allocate 13631488 bytes on vulkan:");
    EXPECT_ERROR(OutOfMemory, stream.allocate(3 << 20), "the device is out of memory");
  }
  stream.zero(*stream.allocate(3 << 20), 4);
  freed = 0;
  const auto nearly_full = replace<vkAllocateMemory>([&](auto real, auto... arguments) {
    return freed != 0 ? real(arguments...) : VK_ERROR_OUT_OF_DEVICE_MEMORY;
  });
  EXPECT_NE(stream.allocate(13 << 20), nullptr);
  EXPECT_EQ(download(stream, kept, 1), Words{7});
}

TEST(VulkanMemory, IsOfTheRightTypesOnADiscreteGpu) {
  constexpr VkFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                    kVisible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
  constexpr VkFlags kCoherent = kVisible | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  constexpr VkFlags kCached = kVisible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  Adapter adapter = Instance::get().adapters.at(device().description().number);
  adapter.memory = {
      .memoryTypeCount = 5,
      .memoryTypes = {{0, 1}, {kLocal, 0}, {kLocal | kCoherent, 2}, {kCoherent, 1}, {kCached, 1}},
      .memoryHeapCount = 3,
      .memoryHeaps = {{1 << 30}, {1 << 30}, {4096}}};
  Connection connection(adapter);

  std::uint32_t asked = 0;
  const auto any_type =
      replace<vkGetBufferMemoryRequirements>([](auto real, auto device, auto buffer, auto needs) {
        real(device, buffer, needs);
        needs->memoryTypeBits = ~0U;
      });
  const auto spy = replace<vkAllocateMemory>([&](auto, auto, auto info, auto...) {
    asked = info->memoryTypeIndex;
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  });
  const auto flags_for = [&](Purpose purpose, std::size_t bytes) {
    EXPECT_THROW(Allocation(connection, purpose, bytes, 1), OutOfMemory);
    return adapter.memory.memoryTypes[asked].propertyFlags;
  };
  EXPECT_EQ(flags_for(Purpose::Arrays, 256), kLocal);
  EXPECT_EQ(flags_for(Purpose::Uploads, 256), kCoherent);
  EXPECT_EQ(flags_for(Purpose::Downloads, 256), kCached);
  EXPECT_EQ(flags_for(Purpose::Constants, 256), kLocal | kCoherent);
  EXPECT_EQ(flags_for(Purpose::Constants, 8192), kCoherent);
}

TEST(VulkanMemory, IsInvalidatedUnlessCoherent) {
  Adapter adapter = Instance::get().adapters.at(device().description().number);
  for (VkMemoryType& type : adapter.memory.memoryTypes)
    type.propertyFlags &= ~VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  Connection connection(adapter);
  int calls = 0;
  const auto counter = count_calls<vkInvalidateMappedMemoryRanges>(calls);
  HostBuffer(connection, Purpose::Downloads, 1000).invalidate();
  EXPECT_EQ(calls, 1);
}

TEST(VulkanFailure, OfASubmissionEndsOnlyItsStream) {
  Stream stream(device());
  const Memory memory = upload(stream, Words{1});
  {
    const auto full = fail_with<vkQueueSubmit>(VK_ERROR_OUT_OF_HOST_MEMORY);
    EXPECT_ERROR(OutOfMemory, stream.finish(), "could not submit work");
  }
  EXPECT_ERROR(OutOfMemory, download(stream, memory, 1), "could not submit work");
  Stream next(device());
  EXPECT_EQ(add_in_steps(next, {1}, 1), Words{2});
}

TEST(VulkanFailure, OfTheDeviceLasts) {
  in_new_process([] {
    Device& lost = device();
    Stream stream(lost);
    const Memory memory = upload(stream, Words{1});
    {
      const auto reset = fail_with<vkQueueSubmit>(VK_ERROR_DEVICE_LOST);
      EXPECT_ERROR(DeviceError, stream.finish(), "was lost");
    }
    EXPECT_ERROR(DeviceError, stream.zero(*memory, 4), "was lost");
    EXPECT_ERROR(DeviceError, Stream{lost}, "was lost");
    EXPECT_ERROR(DeviceError, lost.pipeline(shader("add"), 2, 8), "was lost");
    EXPECT_ERROR(DeviceError, device(), "was lost");
  });
}

TEST(VulkanFailure, InAForkedChildIsClearAndSparesTheParent) {
  auto stream = std::make_unique<Stream>(device());
  Memory memory = upload(*stream, noise(2 * kPieceBytes));
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    EXPECT_ERROR(DeviceError, stream->finish(), "forked after Vulkan was loaded");
    EXPECT_ERROR(DeviceError, device(), "forked after Vulkan was loaded");
    memory.reset();
    stream.reset();
    std::exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(download<std::uint8_t>(*stream, memory, 2 * kPieceBytes) == noise(2 * kPieceBytes));
}

}  // namespace
}  // namespace plait::vulkan
