#include "loops/delegate_products.h"

#include <algorithm>
#include <optional>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/writer.h"

namespace plait::loops {
namespace {

using namespace ir;

/// A matrix of this many elements has left the innermost cache, and gains from the way that the BLAS blocks
/// it.
constexpr int kLargeMatrix = 1 << 14;
/// Lines that are shorter than this leave much of a kernel's work outside its vectors...
constexpr int kShortLine = 32;
/// ...so a matrix of them counts as large sooner. So does one that is multiplied by several columns.
constexpr int kLargeAwkwardMatrix = 1 << 12;

/// Whether each index is only multiplied by something invariant, and added.
bool is_strided(Value subscript) {
  if (subscript->reads) return false;
  if (subscript->indices.empty() || subscript.is(Op::Index)) return true;
  const bool scales =
      subscript.is(Op::Multiply) && (subscript[0]->indices.empty() || subscript[1]->indices.empty());
  return (scales || subscript.is(Op::Add)) && std::ranges::all_of(subscript->operands, is_strided);
}

bool is_in_memory(Value factor) {
  return factor.is(Op::Element) && std::ranges::all_of(subscripts_of(factor), is_strided);
}

/// What was multiplied. Complex numbers have been multiplied part by part.
std::optional<std::pair<Value, Value>> factors_of(Value term) {
  if (term.is(Op::Multiply)) return std::pair(term[0], term[1]);
  const Values reads = reads_in({&term, 1});
  const auto is_alike = [&](Value read) { return read.dtype() == term.dtype(); };
  if (reads.size() != 2 || !std::ranges::all_of(reads, is_alike)) return std::nullopt;
  if (reads[0] * reads[1] != term && reads[1] * reads[0] != term) return std::nullopt;
  return std::pair(reads[0], reads[1]);
}

/// A sum that is an element of `left @ right`.
struct Product {
  Value total;
  Value left;   ///< An element in memory, at `row` and `depth`.
  Value right;  ///< Any value at `depth` and `column`.
  Value row;    ///< These three are indices.
  Value depth;
  Value column;  ///< Of extent 1 for a vector.

  static std::optional<Product> of(Value total) {
    const bool sums = reduction_of(total) == Reduction::Sum && is_inexact(total.dtype());
    if (!sums || reduced_indices(total).size() != 1) return std::nullopt;
    const Value depth = reduced_indices(total).front();
    const auto factors = is_small(depth) || !depth[0]->indices.empty() ? std::nullopt : factors_of(total[0]);
    if (!factors) return std::nullopt;

    const auto other_index = [&](Value factor) {
      const auto found = std::ranges::find_if(factor->indices, [&](Value index) { return index != depth; });
      return found != factor->indices.end() ? *found : total.pool().index(total.pool().integer(1));
    };
    const auto fits = [&](Value factor) { return depends_on(factor, depth) && factor->indices.size() <= 2; };
    if (!fits(factors->first) || !fits(factors->second)) return std::nullopt;
    Product found{total,           factors->first,
                  factors->second, other_index(factors->first),
                  depth,           other_index(factors->second)};
    if (found.row[0]->range.high < found.column[0]->range.high) {
      std::swap(found.left, found.right);
      std::swap(found.row, found.column);
    }
    const bool is_thin = is_small(found.column) && found.row != found.column;
    return is_thin && is_in_memory(found.left) && depends_on(found.left, found.row) ? std::optional(found)
                                                                                    : std::nullopt;
  }
};

/// The matrix of the elements that a read visits.
Value matrix_of(Value read, Value row, Value column) {
  Pool& pool = read.pool();
  Rewriter along_axes;
  along_axes.replace(Values{row, column}, Values{pool.axis(0), pool.axis(1)});
  return pool.make(Op::View, {read.dtype(), 2}, concatenate({read[0]}, along_axes(subscripts_of(read))));
}

Value pays(const Product& product) {
  const Value matrix = matrix_of(product.left, product.row, product.depth);
  const Values shape = {product.row[0], product.depth[0]};
  const int element_bytes = size_of(matrix.dtype());
  const auto pays_with_lines_along = [&](int axis) {
    const Value in_place =
        eq(stride(matrix, axis), element_bytes) & (stride(matrix, 1 - axis) >= shape[axis] * element_bytes);
    const Value is_awkward = (shape[axis] < kShortLine) | (product.column[0] > 1);
    const Value large = select(is_awkward, like(shape[0], kLargeAwkwardMatrix), kLargeMatrix);
    return in_place & (shape[0] * shape[1] >= large);
  };
  return pays_with_lines_along(0) | pays_with_lines_along(1);
}

/// Gives the read that stands for the sum.
Value multiply_by_blas(Writer& writer, const Product& product) {
  const auto& [total, left, right, row, depth, column] = product;
  const auto new_matrix = [&](const Values& indices) {
    return writer.add(Allocate{writer.pool().variable({total.dtype(), 2}), extents_of(indices), c_order(2)})
        .result;
  };
  Value stored = right;
  if (!is_in_memory(right)) {
    const Values indices = {depth, column};
    stored = element(new_matrix(indices), indices);
    writer.add(Nest{.indices = indices, .writes = {{stored[0], indices, right}}});
  }
  const Value result = new_matrix({row, column});
  writer.add(Gemm{result, matrix_of(left, row, depth), matrix_of(stored, depth, column), row[0], column[0],
                  depth[0]});
  return element(result, Values{row, depends_on(total, column) ? column : writer.integer(0)});
}

/// Those that a nest evaluates at each of its points, and that may be large.
std::vector<Product> products_in(const Statement& nest) {
  std::vector<Product> products;
  Values indices = indices_of(nest);
  std::erase_if(indices, [](Value index) { return index[0].equals(1); });
  walk(uses_of(nest), [&](Value value) {
    // A sum without free indices is a total of the nest, or has no matrix.
    if (!value.is(Op::Reduce) || value->indices.empty()) return value->reads;
    const bool fills_nest = std::ranges::is_permutation(value->indices, indices);
    const auto product = fills_nest ? Product::of(value) : std::nullopt;
    if (product && !pays(*product).equals(0)) products.push_back(*product);
    return false;
  });
  return products;
}

}  // namespace

void delegate_products(Function& function) {
  lower_statements(function, [&](const Statement& statement, Writer& writer) {
    const auto* nest = statement.as<Nest>();
    // Without serial loops, every read sees memory as it was before the nest, and so may be done first.
    if (nest == nullptr || !nest->serial.empty()) return false;
    const std::vector<Product> products = products_in(statement);
    if (products.empty()) return false;

    const Label done = function.new_label();
    const auto finish = [&](Rewriter rewrite) {
      Statement copy = statement;
      rewrite_uses(copy, rewrite);
      Nest& rest = *copy.as<Nest>();
      rest.results = writer.variables_like(nest->results);
      writer.add(Jump{done, writer.add(std::move(rest)).results});
    };
    const auto delegated = [&] {
      Rewriter fetch;
      for (const Product& product : products) fetch.replace(product.total, multiply_by_blas(writer, product));
      finish(fetch);
    };
    Value any_pays = writer.pool().boolean(false);
    for (const Product& product : products) any_pays = any_pays | pays(product);
    Block body = writer.capture([&] { writer.when(any_pays, delegated, [&] { finish({}); }); });
    writer.add(Scope{done, nest->results, std::move(body)});
    return true;
  });
}

}  // namespace plait::loops
