#include "loops/kernels/pack_operands.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/writer.h"
#include "loops/kernels/addresses.h"

namespace plait::loops {
namespace {

using namespace ir;

/// A longer reduction fills vectors well enough by itself.
constexpr int kMaxDepth = 96;
constexpr int kMinColumns = 32;
/// How many times each element must be read to pay for its copy.
constexpr int kMinReads = 4;
/// Fewer reads than this are over before another kernel could be launched.
constexpr double kMinWork = 4096;

/// In floats, which cannot overflow.
Value points_of(Pool& pool, const Values& indices) {
  Value points = pool.real(1);
  for (const Value index : indices) points = points * cast(index[0], DType::Float64);
  return points;
}

class Packer {
 public:
  Packer(const Nest& nest, Addresses& addresses, Writer& writer)
      : nest_(nest),
        column_(nest.indices.back()),
        addresses_(addresses),
        writer_(writer),
        pays_(column_[0] >= kMinColumns) {
    Values values;
    for (const Write& write : nest.writes) values.push_back(write.value);
    for (const Value total : nest.totals) values.push_back(total[0]);
    survey(values, nest.indices, {});
  }

  bool lower() {
    if (operands_.empty() || pays_.equals(0)) return false;
    const auto run = [&](Nest nest) {
      nest.results = writer_.variables_like(nest.results);
      return writer_.add(std::move(nest)).results;
    };
    const Label label = writer_.function().new_label();
    const auto either = [&] {
      writer_.when(
          pays_, [&] { writer_.add(Jump{label, run(packed())}); },
          [&] { writer_.add(Jump{label, run(nest_)}); });
    };
    writer_.add(Scope{label, nest_.results, writer_.capture(either)});
    return true;
  }

 private:
  /// Finds the reads that a vector of columns would have to gather at each trip of a reduction.
  void survey(std::span<const Value> values, const Values& loops, const Values& reduced) {
    walk(values, [&](Value value) {
      if (!value->reads || !depends_on(value, column_)) return false;
      if (value.is(Op::Reduce)) {
        survey(std::span(value->operands).first(1), loops, concatenate(reduced, reduced_indices(value)));
      } else if (value.is(Op::Element)) {
        consider(value, loops, reduced);
      }
      return !value.is(Op::Reduce) && !value.is(Op::Element);
    });
  }

  void consider(Value read, const Values& loops, Values reduced) {
    Values repeating = concatenate(loops, reduced);
    std::erase_if(repeating, [&](Value index) { return depends_on(read, index); });
    std::erase_if(reduced, [&](Value index) { return !depends_on(read, index) || is_small(index); });
    if (reduced.empty() || addresses_.may_be_consecutive(read, column_)) return;
    Pool& pool = writer_.pool();
    const Value reads = points_of(pool, repeating);
    pays_ = pays_ & (reads >= kMinReads) & (points_of(pool, reduced) <= kMaxDepth) &
            (reads * points_of(pool, read->indices) >= kMinWork);
    if (!contains(operands_, read)) operands_.push_back(read);
  }

  Nest packed() {
    Rewriter rewrite;
    for (const Value read : operands_) rewrite.replace(read, transposed(read));
    Nest nest = nest_;
    for (Write& write : nest.writes) write.value = rewrite(write.value);
    nest.totals = rewrite(nest.totals);
    return nest;
  }

  /// Copies what `read` sees, with the columns last, and gives the read of that copy.
  Value transposed(Value read) {
    Values indices = read->indices;
    std::erase(indices, column_);
    Values shape = extents_of(indices);
    // Rows that are a power of two apart would all compete for the same few places in the cache.
    shape.push_back((column_[0] | 31) + 17);
    indices.push_back(column_);
    const Value copy = writer_.pool().variable({read.dtype(), static_cast<int>(indices.size())});
    writer_.add(Allocate{copy, shape, c_order(shape.size())});
    writer_.add(Nest{.indices = indices, .writes = {{copy, indices, read}}});
    return element(copy, indices);
  }

  const Nest& nest_;
  Value column_;
  Addresses& addresses_;
  Writer& writer_;
  Value pays_;
  Values operands_;
};

}  // namespace

void pack_operands(Function& function) {
  Addresses addresses(function);
  lower_statements(function, [&](const Statement& statement, Writer& writer) {
    const auto* nest = statement.as<Nest>();
    return nest != nullptr && !nest->indices.empty() && nest->serial.empty() &&
           Packer(*nest, addresses, writer).lower();
  });
}

}  // namespace plait::loops
