#include "runtime/blas.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

namespace plait::runtime {
namespace {

enum class Layout { Rows, Columns, PaddedRows, PaddedColumns, Spaced, Reversed, Broadcast, Unaligned };

constexpr std::array kLayouts = {Layout::Rows,   Layout::Columns,  Layout::PaddedRows, Layout::PaddedColumns,
                                 Layout::Spaced, Layout::Reversed, Layout::Broadcast,  Layout::Unaligned};

Matrix transposed(Matrix matrix) { return {matrix.data, matrix.column_stride, matrix.row_stride}; }

/// Checks products of small whole numbers, which are exact in any order of summation.
template <class Element>
class Checker {
 public:
  explicit Checker(BlasType type) : type_(type) {}

  void check_all() {
    constexpr std::array<std::array<int, 3>, 10> kShapes = {{
        {3, 4, 5},
        {4, 4, 4},
        {1, 4, 5},
        {3, 1, 5},
        {3, 4, 1},  //
        {1, 1, 5},
        {0, 4, 5},
        {3, 0, 5},
        {3, 4, 0},
        {17, 19, 23},
    }};
    for (const auto& [m, n, k] : kShapes) {
      for (const Layout left : kLayouts) {
        SCOPED_TRACE(testing::Message() << "left layout " << static_cast<int>(left));
        const Matrix a = random_matrix(m, k, left);
        check(m, m, k, a, transposed(a));
        for (const Layout right : kLayouts) {
          SCOPED_TRACE(testing::Message() << "right layout " << static_cast<int>(right));
          check(m, n, k, a, random_matrix(k, n, right));
        }
      }
    }
  }

 private:
  static constexpr std::int64_t kSize = sizeof(Element);

  static std::byte* address(Matrix matrix, int row, int column) {
    return matrix.data + (row * matrix.row_stride) + (column * matrix.column_stride);
  }

  static Element at(Matrix matrix, int row, int column) {
    Element element;
    std::memcpy(&element, address(matrix, row, column), kSize);
    return element;
  }

  static Matrix lay_out(std::byte* middle, int rows, int columns, Layout layout) {
    switch (layout) {
      case Layout::Rows: return {middle, columns * kSize, kSize};
      case Layout::Columns: return {middle, kSize, rows * kSize};
      case Layout::PaddedRows: return {middle, (columns + 3) * kSize, kSize};
      case Layout::PaddedColumns: return {middle, kSize, (rows + 3) * kSize};
      case Layout::Spaced: return {middle, 2 * kSize, 2 * kSize * rows};
      case Layout::Reversed: return {middle, -columns * kSize, -kSize};
      case Layout::Broadcast: return {middle, 0, kSize};
      case Layout::Unaligned: return {middle + 1, (columns * kSize) + 1, kSize};
    }
    return {};
  }

  Element random_element() {
    std::uniform_int_distribution<int> small(-9, 9);
    if constexpr (std::is_floating_point_v<Element>) {
      return small(random_);
    } else {
      return Element(small(random_), small(random_));
    }
  }

  Matrix random_matrix(int rows, int columns, Layout layout) {
    std::vector<Element>& memory = memory_.emplace_back(4 * (rows + 3) * (columns + 3));
    auto* middle = reinterpret_cast<std::byte*>(&memory[memory.size() / 2]);
    const Matrix matrix = lay_out(middle, rows, columns, layout);
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        const Element element = random_element();
        std::memcpy(address(matrix, row, column), &element, kSize);
      }
    }
    return matrix;
  }

  void check(int m, int n, int k, Matrix a, Matrix b) const {
    std::vector<Element> expected(m * n);
    for (int i = 0; i < m * n; ++i) {
      for (int l = 0; l < k; ++l) expected[i] += at(a, i / n, l) * at(b, l, i % n);
    }
    // What the result held before must not show through.
    std::vector<Element> product(m * n, std::numeric_limits<float>::quiet_NaN());
    const Matrix c = {reinterpret_cast<std::byte*>(product.data()), n * kSize, kSize};
    EXPECT_TRUE(multiply_matrices(type_, m, n, k, a, b, c));
    EXPECT_TRUE(product == expected) << "m = " << m << ", n = " << n << ", k = " << k;
  }

  BlasType type_;
  std::mt19937 random_{1};
  std::vector<std::vector<Element>> memory_;
};

void check_every_type_and_layout() {
  Checker<float>(BlasType::Float32).check_all();
  Checker<double>(BlasType::Float64).check_all();
  Checker<std::complex<float>>(BlasType::Complex64).check_all();
  Checker<std::complex<double>>(BlasType::Complex128).check_all();
}

/// Loads a library, as importing NumPy would, and adopts its BLAS. The parameter is its path.
class WithBlas : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (*GetParam() == '\0' || dlopen(GetParam(), RTLD_NOW) == nullptr) GTEST_SKIP() << "not installed";
    ASSERT_TRUE(find_blas(GetParam()));
    ASSERT_TRUE(has_blas());
  }
};

TEST_P(WithBlas, MultipliesEveryTypeAndLayout) { check_every_type_and_layout(); }

TEST_P(WithBlas, ReportsAnOperandTooLargeToCopy) {
  constexpr std::int64_t kExtent = std::int64_t{1} << 28;
  double element = 1;
  const Matrix broadcast = {reinterpret_cast<std::byte*>(&element), 0, 0};
  EXPECT_FALSE(multiply_matrices(BlasType::Float64, kExtent, kExtent, kExtent, broadcast, broadcast, {}));
}

INSTANTIATE_TEST_SUITE_P(NumPys, WithBlas, testing::Values(NUMPY_BLAS));
INSTANTIATE_TEST_SUITE_P(SystemWith32BitIntegers, WithBlas, testing::Values("libblas.so.3"));

TEST(WithoutBlas, NoneIsFound) {
  EXPECT_FALSE(find_blas("not_loaded.so"));
  EXPECT_FALSE(find_blas("libc.so.6"));
  EXPECT_FALSE(has_blas());
}

TEST(WithoutBlas, MultipliesEveryTypeAndLayout) {
  ASSERT_FALSE(find_blas("not_loaded.so"));
  check_every_type_and_layout();
}

}  // namespace
}  // namespace plait::runtime
