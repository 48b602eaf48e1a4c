// The element types that Plait computes with.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace plait::ir {

enum class DType : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float32,
  Float64,
  Complex64,
  Complex128
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;  ///< NumPy's.
  char kind;              ///< As `numpy.dtype.kind`.
  int size;               ///< In bytes.
};

inline constexpr std::array<DTypeInfo, 13> kDTypes = {{
    {DType::Bool, "bool", 'b', 1},
    {DType::Int8, "int8", 'i', 1},
    {DType::Int16, "int16", 'i', 2},
    {DType::Int32, "int32", 'i', 4},
    {DType::Int64, "int64", 'i', 8},
    {DType::UInt8, "uint8", 'u', 1},
    {DType::UInt16, "uint16", 'u', 2},
    {DType::UInt32, "uint32", 'u', 4},
    {DType::UInt64, "uint64", 'u', 8},
    {DType::Float32, "float32", 'f', 4},
    {DType::Float64, "float64", 'f', 8},
    {DType::Complex64, "complex64", 'c', 8},
    {DType::Complex128, "complex128", 'c', 16},
}};

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<std::size_t>(dtype)]; }
constexpr std::string_view name_of(DType dtype) { return info(dtype).name; }
constexpr int size_of(DType dtype) { return info(dtype).size; }
constexpr int bits_of(DType dtype) { return 8 * size_of(dtype); }
constexpr bool is_signed(DType dtype) { return info(dtype).kind == 'i'; }
constexpr bool is_unsigned(DType dtype) { return info(dtype).kind == 'u'; }
constexpr bool is_integer(DType dtype) { return is_signed(dtype) || is_unsigned(dtype); }
constexpr bool is_float(DType dtype) { return info(dtype).kind == 'f'; }
constexpr bool is_complex(DType dtype) { return info(dtype).kind == 'c'; }
constexpr bool is_inexact(DType dtype) { return is_float(dtype) || is_complex(dtype); }

constexpr std::optional<DType> find_dtype(char kind, int size) {
  for (const DTypeInfo& row : kDTypes) {
    if (row.kind == kind && row.size == size) return row.dtype;
  }
  return std::nullopt;
}

/// The type of a complex number's parts; any other type is its own.
constexpr DType real_of(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
}

constexpr DType complex_of(DType part) {
  return part == DType::Float32 ? DType::Complex64 : DType::Complex128;
}

/// Holds any value of any integer dtype, and any sum or signed product of two.
__extension__ using Wide = __int128;

constexpr Wide lowest(DType dtype) { return is_signed(dtype) ? -(Wide{1} << (bits_of(dtype) - 1)) : 0; }
constexpr Wide highest(DType dtype) {
  return dtype == DType::Bool ? 1 : (Wide{1} << (bits_of(dtype) - (is_signed(dtype) ? 1 : 0))) - 1;
}

}  // namespace plait::ir
