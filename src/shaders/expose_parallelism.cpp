#include "ir/accumulator.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/writer.h"
#include "shaders/passes.h"
#include "shaders/shapes/grid.h"

namespace plait::shaders {
namespace {

using namespace ir;

constexpr int kBlock = 256;
/// With this many levels of blocks, what is left of 2^28 elements is short enough for one invocation.
constexpr int kLevels = 2;
/// This many rows keep a GPU busy as they are.
constexpr double kManyRows = 4096;

class Exposer {
 public:
  explicit Exposer(Writer& writer) : writer_(writer), pool_(writer.pool()) {}

  bool lower(const MatMul& product) {
    const Values indices = indices_over(product.shape);
    const Value k = pool_.index(product.depth);
    Values left = indices;
    Values right = indices;
    left.back() = right.end()[-2] = k;
    const Value term = element(product.left, left) * element(product.right, right);
    writer_.add(
        Generate{product.result, indices, c_order(indices.size()), reduce(Reduction::Sum, {&k, 1}, term)});
    return true;
  }

  bool lower(const Scan& scan) {
    if (loops::keeps_order({scan.reduction, scan.terms.value.dtype()})) return false;
    write_scan(scan, kLevels);
    return true;
  }

  /// Points that are not selected all go to one spare element.
  bool lower(const Nonzero& nonzero) {
    const Value number = pool_.index(product(pool_, nonzero.shape));
    Values point(nonzero.shape.size(), number);
    for (std::size_t axis = point.size(); axis-- > 1;) {
      point[axis - 1] = point[axis] / max(nonzero.shape[axis], 1);
      point[axis] = point[axis] % max(nonzero.shape[axis], 1);
    }
    const Value selected = element(nonzero.mask, point);
    const Value counts = pool_.variable({DType::Int64, 1});
    write_scan({{counts, {number}, {0}, cast(selected, DType::Int64)}, 0, Reduction::Sum}, kLevels);
    // Another thread may have changed the mask since it was counted.
    const Value place =
        select(selected, max(min(element(counts, {&number, 1}) - 1, nonzero.count), 0), nonzero.count);
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
      writer_.add(Generate{nonzero.results[axis], {pool_.index(nonzero.count + 1)}, {0}});
      writer_.add(Assign{{number}, {nonzero.results[axis], {place}, point[axis]}});
    }
    return true;
  }

  static bool lower(const auto& /*other*/) { return false; }

 private:
  Values indices_over(const Values& shape) {
    Values indices;
    for (const Value extent : shape) indices.push_back(pool_.index(extent));
    return indices;
  }

  void write_scan(const Scan& scan, int levels) {
    Values rows = scan.terms.indices;
    rows.erase(rows.begin() + scan.axis);
    const Value is_long =
        (scan.terms.indices[scan.axis][0] > 4 * kBlock) & (count_points(pool_, rows) < kManyRows);
    if (levels == 0 || is_long.equals(0)) {
      writer_.add(scan);
      return;
    }
    const Label done = writer_.function().new_label();
    const auto whole = [&] {
      Scan plain = scan;
      plain.terms.result = pool_.variable(scan.terms.result->type);
      writer_.add(Jump{done, {writer_.add(plain).terms.result}});
    };
    const auto blocked = [&] { writer_.add(Jump{done, {scan_in_blocks(scan, levels)}}); };
    writer_.add(
        Scope{done, {scan.terms.result}, writer_.capture([&] { writer_.when(is_long, blocked, whole); })});
  }

  /// Scans each block, then the blocks' totals, and combines the two.
  Value scan_in_blocks(const Scan& scan, int levels) {
    const auto& [result, indices, order, value] = scan.terms;
    const Value along = indices[scan.axis];
    const auto with = [&](Value subscript) {
      Values point = indices;
      point[scan.axis] = subscript;
      return point;
    };
    const Value block = pool_.index((along[0] + (kBlock - 1)) / kBlock);
    const Value step = pool_.index(pool_.integer(kBlock));
    // The step is the outermost axis, so that neighbouring invocations write side by side.
    const Value within = pool_.variable({value.dtype(), result->type.rank + 1});
    const auto partial = [&](Value in_block, Value at_step) {
      return element(within, concatenate({at_step}, with(in_block)));
    };
    const Value term = substitute(value, along, min(block * kBlock + step, along[0] - 1));
    writer_.add(Scan{
        {within, concatenate({step}, with(block)), c_order(indices.size() + 1), term}, 0, scan.reduction});

    const Value totals = pool_.variable(result->type);
    write_scan(
        {{totals, with(block), order, partial(block, like(step, kBlock - 1))}, scan.axis, scan.reduction},
        levels - 1);

    const Value own = partial(along / kBlock, along % kBlock);
    const Value before = element(totals, with(max(along / kBlock - 1, 0)));
    const Value combined = Accumulator{scan.reduction, value.dtype()}.combine({before}, {own}).front();
    return writer_
        .add(Generate{pool_.variable(result->type), indices, order, select(along < kBlock, own, combined)})
        .result;
  }

  Writer& writer_;
  Pool& pool_;
};

}  // namespace

void expose_parallelism(Function& function) {
  lower_statements(function, [](Statement& statement, Writer& writer) {
    return std::visit([&](const auto& node) { return Exposer(writer).lower(node); }, statement.node);
  });
}

}  // namespace plait::shaders
