#include "spirv/decoration.h"

#include <algorithm>
#include <stdexcept>

#include "support/text.h"

namespace plait::spirv {
namespace {

/// The operands are the target, the member if there is one, the kind, and then the decoration's own.
struct Encoding {
  Op opcode;
  Form form;
  bool has_member;
};

constexpr Encoding kEncodings[] = {
    {Op::OpDecorate, Form::Literal, false},      {Op::OpMemberDecorate, Form::Literal, true},
    {Op::OpDecorateId, Form::Reference, false},  {kOpMemberDecorateIdEXT, Form::Reference, true},
    {Op::OpDecorateString, Form::String, false}, {Op::OpMemberDecorateString, Form::String, true},
};

}  // namespace

std::size_t Decoration::Hash::operator()(const Decoration& decoration) const {
  auto hash = static_cast<std::uint64_t>(decoration.form);
  const auto mix = [&](Word word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  };
  mix(static_cast<Word>(decoration.kind));
  mix(decoration.member.value_or(~Word{0}));
  std::ranges::for_each(decoration.operands, mix);
  return hash;
}

std::optional<Applied> read_decoration(const Instruction& instruction) {
  const Encoding* encoding = std::ranges::find(kEncodings, instruction.opcode, &Encoding::opcode);
  if (encoding == std::end(kEncodings)) return std::nullopt;

  const std::vector<Word>& words = instruction.operands;
  const std::size_t kind_at = encoding->has_member ? 2 : 1;
  if (words.size() <= kind_at)
    throw std::invalid_argument("a decoration is truncated: it ends before its kind");
  return Applied{.decoration = {.kind = Kind{words[kind_at]},
                                .operands = {words.begin() + kind_at + 1, words.end()},
                                .member = encoding->has_member ? std::optional(words[1]) : std::nullopt,
                                .form = encoding->form},
                 .target = words[0]};
}

Instruction write_decoration(Id target, const Decoration& decoration) {
  const Encoding* encoding = std::ranges::find_if(kEncodings, [&](const Encoding& candidate) {
    return candidate.form == decoration.form && candidate.has_member == decoration.member.has_value();
  });
  std::vector<Word> words{target};
  if (decoration.member) words.push_back(*decoration.member);
  words.push_back(static_cast<Word>(decoration.kind));
  words.insert(words.end(), decoration.operands.begin(), decoration.operands.end());
  if (words.size() > kMaxOperands) {
    throw std::invalid_argument(cat("a decoration of ", words.size() + 1, " words is too long for SPIR-V"));
  }
  return {encoding->opcode, std::move(words)};
}

}  // namespace plait::spirv
