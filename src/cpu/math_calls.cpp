// `Op::Call`: a library's vector routines where they are good enough, and the runtime's scalar ones
// elsewhere.
#include <dlfcn.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

#include <algorithm>
#include <limits>

#include "cpu/target.h"
#include "cpu/values.h"
#include "ir/arithmetic.h"
#include "support/text.h"

namespace plait::cpu {

using ir::DType;
using ir::MathFunction;

namespace {

/// Whether SLEEF gives an infinity for the last few results that are finite.
bool overflows_early(ir::Value call) {
  const auto function = static_cast<ir::MathFunction>(call->payload);
  return function == ir::MathFunction::Pow ||
         (function == ir::MathFunction::Exp && call.dtype() == DType::Float64);
}

/// Whether glibc's vector routine is within 2.5 ULP, is exact where the result is a round number, as in
/// `2.0 ** k`, and is faster than SLEEF's or covers more of the range.
bool is_better_in_glibc(MathFunction function, DType dtype) {
  using enum MathFunction;
  constexpr MathFunction kAlways[] = {Pow, Log1p, Sinh, Cosh, Tanh, Asinh, Atan, Erf};
  return std::ranges::count(kAlways, function) > 0 ||
         (function == Log && dtype == DType::Float64 && Target::host().math_bytes == 32);
}

/// Takes vectors of `Target::math_bytes`. Empty if there is none that is good enough.
std::string vector_routine(ir::Value call) {
  const auto function = static_cast<MathFunction>(call->payload);
  const Target& target = Target::host();
  const int lanes = target.math_bytes / size_of(call.dtype());
  const bool is_single = call.dtype() == DType::Float32;
  if (!target.glibc_prefix.empty() && is_better_in_glibc(function, call.dtype())) {
    std::string name = cat(target.glibc_prefix, lanes, std::string(call->operands.size(), 'v'), "_",
                           info(function).name, is_single ? "f" : "");
    // Most came with glibc 2.35.
    if (dlsym(RTLD_DEFAULT, name.c_str()) != nullptr) return name;
  }
  if (!info(function).vectorized) return {};
  return cat("Sleef_", info(function).name, is_single ? "f" : "d", lanes, "_u10", target.sleef_suffix);
}

}  // namespace

Parts ValueEmitter::call_math(ir::Value value) {
  const auto function = static_cast<MathFunction>(value->payload);
  if (vector_math_ && is_complex(value.dtype()) && function == MathFunction::Exp) {
    const ir::Value magnitude = ir::call(MathFunction::Exp, {real(value[0])});
    const auto times = [&](MathFunction wave) { return magnitude * ir::call(wave, {imag(value[0])}); };
    return confirm_extremes(
        value, parts(complex(times(MathFunction::Cos), times(MathFunction::Sin)), value->type.lanes));
  }
  if (!vector_math_ || !is_float(value.dtype()) || vector_routine(value).empty()) return call_by_lanes(value);
  llvm::Value* vector = call_on_vectors(value);
  return overflows_early(value) ? confirm_extremes(value, {vector}) : Parts{vector};
}

/// Complex routines are in double precision only.
Parts ValueEmitter::call_by_lanes(ir::Value value) {
  const DType dtype = value.dtype();
  const int lanes = value->type.lanes;
  const std::string name = cat("plait.", info(static_cast<ir::MathFunction>(value->payload)).name, ".",
                               name_of(is_complex(dtype) ? DType::Complex128 : dtype));
  llvm::Type* element = part_types({dtype})[0];
  llvm::Type* wide = b_.getDoubleTy();
  return pack(value->type, [&](int lane) -> Parts {
    llvm::SmallVector<llvm::Value*> arguments;
    for (const ir::Value operand : value->operands) {
      for (llvm::Value* part : parts(operand, lanes)) {
        if (lanes > 1) part = slice(part, lane, 0, 1);
        arguments.push_back(is_complex(dtype) ? b_.CreateFPCast(part, wide) : part);
      }
    }
    if (!is_complex(dtype)) return {call(name, element, arguments, true)};
    llvm::Value* pair = call(name, llvm::StructType::get(wide, wide), arguments, true);
    return {b_.CreateFPCast(b_.CreateExtractValue(pair, 0), element),
            b_.CreateFPCast(b_.CreateExtractValue(pair, 1), element)};
  });
}

/// The routines take one width, so a wider vector goes in parts and a narrower one is padded with its first
/// lane.
llvm::Value* ValueEmitter::call_on_vectors(ir::Value value) {
  const Target& target = Target::host();
  const int lanes = value->type.lanes;
  const int native = target.math_bytes / size_of(value.dtype());
  const std::string name = vector_routine(value);
  llvm::SmallVector<llvm::Value*> results;
  for (int first = 0; first < lanes; first += native) {
    llvm::SmallVector<int> mask;
    for (int lane = first; lane < first + native; ++lane) mask.push_back(lane < lanes ? lane : 0);
    llvm::SmallVector<llvm::Value*> arguments;
    for (const ir::Value operand : value->operands) {
      llvm::Value* whole = scalar(operand);
      arguments.push_back(operand->type.lanes == 1 ? b_.CreateVectorSplat(native, whole)
                                                   : b_.CreateShuffleVector(whole, mask));
    }
    results.push_back(call(name, arguments[0]->getType(), arguments, true));
  }
  if (results.size() > 1) return llvm::concatenateVectors(b_, results);
  return lanes == native ? results[0] : slice(results[0], 0, 1, lanes);
}

/// Asks the scalar routine about each lane that is infinite or as large as is finite, or complex and NaN.
Parts ValueEmitter::confirm_extremes(ir::Value value, Parts result) {
  const double largest = real_of(value.dtype()) == DType::Float32 ? std::numeric_limits<float>::max()
                                                                  : std::numeric_limits<double>::max();
  const auto reaches = is_complex(value.dtype()) ? llvm::CmpInst::FCMP_UGE : llvm::CmpInst::FCMP_OGE;
  llvm::SmallVector<llvm::Value*> tests;
  for (llvm::Value* part : result) {
    tests.push_back(b_.CreateFCmp(reaches, b_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, part),
                                  llvm::ConstantFP::get(part->getType(), largest)));
  }
  llvm::Value* extreme = b_.CreateOr(tests);

  llvm::BasicBlock* usual = b_.GetInsertBlock();
  auto* rare = llvm::BasicBlock::Create(b_.getContext(), "", usual->getParent());
  auto* after = llvm::BasicBlock::Create(b_.getContext(), "", usual->getParent());
  b_.CreateCondBr(value->type.lanes == 1 ? extreme : b_.CreateOrReduce(extreme), rare, after,
                  llvm::MDBuilder(b_.getContext()).createUnlikelyBranchWeights());
  b_.SetInsertPoint(rare);
  const std::size_t before = mark();
  const Parts confirmed = call_by_lanes(value);
  forget_since(before);
  for (std::size_t k = 0; k < result.size(); ++k) {
    llvm::PHINode* merged = llvm::IRBuilder<>(after).CreatePHI(result[k]->getType(), 2);
    merged->addIncoming(result[k], usual);
    merged->addIncoming(b_.CreateSelect(extreme, confirmed[k], result[k]), rare);
    result[k] = merged;
  }
  b_.CreateBr(after);
  b_.SetInsertPoint(after);
  return result;
}

}  // namespace plait::cpu
