#include "dependence/exact.h"

#include <isl/ctx.h>
#include <isl/mat.h>
#include <isl/options.h>
#include <isl/point.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include <memory>

namespace plait::dependence {
namespace {

/// isl counts allocations and pivots. A pair of accesses in a nest three deep takes a few hundred.
constexpr unsigned long kMaxOperations = 20'000;
/// The cost of one pivot is not counted, and grows with the square of this.
constexpr std::size_t kMaxVariables = 96;

template <class Object, auto Free>
struct Release {
  void operator()(Object* object) const { Free(object); }
};

template <class Object, auto Free>
using Owned = std::unique_ptr<Object, Release<Object, Free>>;

/// The context of this thread, with a fresh budget. No context may be used by two threads.
isl_ctx* fresh_context() {
  thread_local const Owned<isl_ctx, isl_ctx_free> context(isl_ctx_alloc());
  // Once the budget is spent, each call frees what it takes and gives null.
  isl_options_set_on_error(context.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(context.get(), kMaxOperations);
  isl_ctx_reset_operations(context.get());
  isl_ctx_reset_error(context.get());
  return context.get();
}

isl_basic_set* make_set(isl_ctx* context, const std::vector<std::vector<Linear>>& bounds) {
  std::size_t rows = 0;
  for (const auto& forms : bounds) rows += forms.size();
  const std::size_t columns = bounds.size() + 1;
  isl_mat* matrix = isl_mat_add_zero_rows(isl_mat_alloc(context, 0, columns), rows);
  int row = 0;
  const auto set = [&](int column, Integer number) {
    matrix = isl_mat_set_element_val(matrix, row, column, isl_val_int_from_si(context, number));
  };
  for (const auto& forms : bounds) {
    for (const Linear& form : forms) {
      set(0, form.constant);
      for (const auto& [variable, coefficient] : form.terms) set(1 + static_cast<int>(variable), coefficient);
      ++row;
    }
  }
  return isl_basic_set_from_constraint_matrices(isl_space_set_alloc(context, 0, bounds.size()),
                                                isl_mat_alloc(context, 0, columns), matrix, isl_dim_cst,
                                                isl_dim_set, isl_dim_param, isl_dim_div);
}

std::optional<Point> coordinates_of(isl_point* sample, std::size_t count) {
  Point point;
  while (point.size() < count) {
    const Owned<isl_val, isl_val_free> value(isl_point_get_coordinate_val(sample, isl_dim_set, point.size()));
    if (!value || isl_val_cmp_si(value.get(), INT64_MAX) > 0 || isl_val_cmp_si(value.get(), -INT64_MAX) < 0) {
      return std::nullopt;
    }
    point.push_back(isl_val_get_num_si(value.get()));
  }
  return point;
}

}  // namespace

Outcome solve_exactly(const std::vector<std::vector<Linear>>& bounds) {
  if (bounds.size() > kMaxVariables) return {};
  isl_ctx* context = fresh_context();
  const Owned<isl_point, isl_point_free> sample(isl_basic_set_sample_point(make_set(context, bounds)));
  if (!sample || isl_ctx_last_error(context) != isl_error_none) return {};
  if (isl_point_is_void(sample.get()) == isl_bool_true) return {.may_be_solvable = false};
  return {.solution = coordinates_of(sample.get(), bounds.size())};
}

}  // namespace plait::dependence
