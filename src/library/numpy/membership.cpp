// `numpy.isin`, by whichever of three methods suits the set.
#include "library/convert.h"
#include "library/numpy/positions.h"
#include "library/numpy/searching.h"
#include "library/numpy/stepwise.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

using ir::Reduction;

/// A set no larger than this is compared with each element in full.
constexpr int kMaxScanned = 16;
/// A table of the integers in a set may have this many bytes for each element and member.
constexpr int kTableBytes = 8;

/// Some elements, and the set that they are looked for in. Both have one dtype.
class Lookup {
 public:
  Lookup(Builder& b, Object elements, Object members, Value inverted)
      : b_(b), elements_(std::move(elements)), members_(std::move(members)), inverted_(inverted) {}

  [[nodiscard]] Object by_best_method() const {
    const auto large = [&] { return is_integer(members_.dtype()) ? by_table_or_search() : by_search(); };
    return b_.branch(members_.extent(0) <= kMaxScanned, [&] { return by_scan(); }, large);
  }

 private:
  [[nodiscard]] Object answers(const Builder::Formula& is_member) const {
    return b_.generate(elements_.shape(), ir::c_order(elements_.rank()),
                       [&](const Values& at) { return is_member(at) ^ inverted_; });
  }

  [[nodiscard]] Object by_scan() const {
    return answers([&](const Values& at) {
      const Builder::Domain set = b_.domain(members_.shape());
      return reduce(Reduction::Or, set.indices, eq(elements_.at(at), members_.at(set.subscripts)));
    });
  }

  [[nodiscard]] Object by_search() const {
    const Object sorted = call(b_, "numpy.sort", {members_});
    const Object places = search_sorted(b_, SortedItems::of(sorted), elements_, sorted.dtype(), Side::Left);
    return answers([&](const Values& at) {
      return eq(elements_.at(at), item_at(sorted, min(places.at(at), sorted.extent(0) - 1)));
    });
  }

  [[nodiscard]] Object by_table_or_search() const {
    const Value least = cast(reduce_elements(b_, Reduction::Minimum, members_), DType::UInt64);
    const Value reach = cast(reduce_elements(b_, Reduction::Maximum, members_), DType::UInt64) - least;
    const auto by_table = [&] {
      // The last entry stands for all that are out of reach.
      const auto entry = [&](Value x) {
        return cast(min(cast(x, DType::UInt64) - least, reach + 1), DType::Int64);
      };
      const Object table = b_.generate({as_extent(cast(reach, DType::Int64) + 2)}, {0},
                                       [&](const Values& /*at*/) { return b_.pool().boolean(false); });
      b_.scatter(
          table, members_.shape(), {0}, [&](const Values& at) { return Values{entry(members_.at(at))}; },
          [&](const Values& /*at*/) { return b_.pool().boolean(true); });
      return answers([&](const Values& at) { return item_at(table, entry(elements_.at(at))); });
    };
    const Value budget =
        min((element_count(b_, elements_) + members_.extent(0)) * kTableBytes, ir::kMaxExtent - 2);
    return b_.branch(reach < cast(budget, DType::UInt64), by_table, [&] { return by_search(); });
  }

  Builder& b_;
  Object elements_;
  Object members_;
  Value inverted_;
};

Object isin(Builder& b, const Arguments& args) {
  const Object elements = as_array(b, args["element"]);
  const Object members = flattened(b, as_array(b, args["test_elements"]));
  const DType dtype = common_dtype(b, {elements, members});
  // NumPy compares a uint64 with a signed integer exactly or as a float, depending on the sizes.
  if (is_complex(dtype) || (is_float(dtype) && is_integer(elements.dtype()) && is_integer(members.dtype()))) {
    refuse("isin() is not compiled for ", name_of(elements.dtype()), " and ", name_of(members.dtype()));
  }
  return Lookup(b, converted(b, elements, dtype), converted(b, members, dtype), truth(b, args["invert"]))
      .by_best_method();
}

constexpr Routine kRoutines[] = {
    {"numpy.isin", "element, test_elements, assume_unique=, invert=", isin},
};

}  // namespace

Routines membership_routines() { return kRoutines; }

}  // namespace plait::library
