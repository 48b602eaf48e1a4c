#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <limits>
#include <set>

#include "cache/encoding.h"
#include "cache/store.h"
#include "cpu/jit.h"
#include "ir/arithmetic.h"
#include "ir/print.h"
#include "support/error.h"

namespace plait::cache {
namespace {

using namespace ir;

/// `a[i] = a[i] * 0.5`, after making some expressions that it does not use.
Function sample(int unused = 0, Range range = {0, 99}, double factor = 0.5) {
  Function function;
  Pool& pool = *function.pool;
  for (int k = 0; k < unused; ++k) pool.variable({});
  const Value array = pool.variable({DType::Float64, 1});
  const Value extent = pool.variable({}, range);
  const Value index = pool.index(extent);
  const Value element = pool.intern(Op::Element, {DType::Float64}, {array, index});
  function.parameters = {array, extent};
  function.body = {{Assign{{index}, {array, {index}, element * pool.real(factor)}}, {0, 7}}, {Leave{}}};
  return function;
}

TEST(Encoding, GivesBackTheSameFunction) {
  Function function = sample(3);
  function.dense_axes[function.parameters[0]] = 0;
  const auto copy = decode<Function>(encode(function));
  EXPECT_EQ(print(copy), print(function));
  EXPECT_EQ(encode(copy), encode(function));
  EXPECT_EQ(copy.dense_axes.at(copy.parameters[0]), 0);
  EXPECT_TRUE(copy.parameters[1]->range.high == 99);
}

TEST(Encoding, IgnoresWhatIsNotUsed) { EXPECT_EQ(encode(sample(0)), encode(sample(5))); }

TEST(Encoding, TellsEveryChangeApart) {
  const std::vector<std::function<void(Function&)>> changes{
      [](Function& /*f*/) {},
      [](Function& f) { f = sample(0, {1, 99}); },
      [](Function& f) { f = sample(0, {0, Wide{1} << 64}); },
      [](Function& f) { f = sample(0, {0, 99}, 0.0); },
      [](Function& f) { f = sample(0, {0, 99}, -0.0); },
      [](Function& f) { f.fast_math = true; },
      [](Function& f) { f.parameters_overlap = true; },
      [](Function& f) { f.dense_axes[f.parameters[0]] = 0; },
      [](Function& f) { f.imported_places = {0}; },
      [](Function& f) { f.new_label(); },
      [](Function& f) { std::swap(f.parameters[0], f.parameters[1]); },
      [](Function& f) { f.body.front().location.line = 8; },
      [](Function& f) { f.body.back().node = Leave{ExitId{1}}; },
      [](Function& f) { f.body.back().node = Jump{}; },
  };
  std::set<std::string> keys;
  for (const auto& change : changes) {
    Function function = sample();
    change(function);
    keys.insert(encode(function));
  }
  EXPECT_EQ(keys.size(), changes.size());
}

/// Rewriting an index's extent keeps its payload, and rewriting that back must give the index again.
TEST(Encoding, KeepsIndicesThatDifferOnlyInExtentAlike) {
  Function function = sample(4);
  Pool& pool = *function.pool;
  const Value index = pool.index(pool.integer(8));
  function.parameters = {index, pool.intern(Op::Index, {}, {pool.integer(9)}, index->payload),
                         pool.index(index[0])};
  const auto copy = decode<Function>(encode(function));
  EXPECT_EQ(copy.parameters[0]->payload, copy.parameters[1]->payload);
  EXPECT_NE(copy.parameters[0], copy.parameters[2]);
  EXPECT_LT(copy.parameters[2]->payload, copy.pool->size());
}

TEST(Encoding, KeepsTheExtremesOfNumbers) {
  using Limits = std::numeric_limits<std::int64_t>;
  const std::vector<Wide> numbers{
      0, -1, 63, 64, Limits::min(), Limits::max(), Wide{1} << 126, -(Wide{1} << 126) * 2};
  EXPECT_TRUE(decode<std::vector<Wide>>(encode(numbers)) == numbers);
}

TEST(Encoding, RefusesBytesThatAreCutShort) {
  const std::string bytes = encode(sample());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(decode<Function>(bytes.substr(0, size)), InternalError);
  }
}

TEST(Store, KeepsNoEntryThatWouldFillItsShard) {
  std::string folder = testing::TempDir() + "plait-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const Store store(folder);
  const std::string fits(3 << 20, 'a');
  store.write(digest_of("key"), fits);
  EXPECT_THROW(store.write(digest_of("key"), std::string(4 << 20, 'b')), FileError);
  EXPECT_TRUE(store.read(digest_of("key")) == fits);
  std::filesystem::remove_all(folder);
}

#ifdef __x86_64__
TEST(Key, NamesTheFeaturesOfTheProcessor) {
  const auto names = [](bool has, const std::string& feature) {
    return cpu::describe_machine().find((has ? "+" : "-") + feature + ",") != std::string::npos;
  };
  EXPECT_TRUE(names(__builtin_cpu_supports("avx2"), "avx2"));
  EXPECT_TRUE(names(__builtin_cpu_supports("avx512f"), "avx512f"));
}
#endif

}  // namespace
}  // namespace plait::cache
