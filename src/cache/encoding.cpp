#include "cache/encoding.h"

#include <map>

#include "ir/rewrite.h"
#include "support/error.h"

namespace plait::cache {
namespace {

using ir::Op;
using ir::Value;

// A number has its sign in the lowest bit, and goes seven bits a byte, the low ones first.
__extension__ using Bits = unsigned __int128;
constexpr int kWidth = 128;
constexpr int kBitsPerByte = 7;
constexpr unsigned kMoreFollows = 1U << kBitsPerByte;

// Expressions are the one thing whose fields are named here. The other seven are derived.
static_assert(count_fields<ir::Expr>() == 11, "a field that is not derived must be encoded");

/// Whether the payload is just the id of the first leaf that had it.
bool has_serial_number(Op op) { return op == Op::Variable || op == Op::Counter || op == Op::Index; }

}  // namespace

void Encoder::put_number(ir::Wide number) {
  Bits bits = (static_cast<Bits>(number) << 1) ^ static_cast<Bits>(number >> (kWidth - 1));
  for (; bits >= kMoreFollows; bits >>= kBitsPerByte) bytes_ += static_cast<char>(bits | kMoreFollows);
  bytes_ += static_cast<char>(bits);
}

void Encoder::put(std::string_view text) {
  put(text.size());
  bytes_ += text;
}

void Encoder::put(Value value) {
  if (!value) return put(0);
  const auto [known, is_new] = numbers_.try_emplace(value, mentioned_.size() + 1);
  if (is_new) mentioned_.push_back(value);
  put(known->second);
}

std::string Encoder::finish() const {
  ir::Values used;
  walk(mentioned_, [&](Value value) {
    used.push_back(value);
    return true;
  });
  std::ranges::sort(used, ir::older);

  Encoder head;
  const auto put_positions = [&](const ir::Values& values) {
    head.put(values.size());
    for (const Value value : values)
      head.put(std::ranges::lower_bound(used, value, ir::older) - used.begin());
  };
  std::map<std::int64_t, std::int64_t> serial_numbers;  // As they will be in a pool of nothing else.
  std::int64_t id = 0;
  head.put(used.size());
  for (const Value value : used) {
    ++id;
    const bool is_renumbered = has_serial_number(value->op);
    head.put_all(
        value->op, value->type,
        is_renumbered ? serial_numbers.try_emplace(value->payload, id).first->second : value->payload);
    put_positions(value->operands);
    if (value.is(Op::Variable)) head.put(value->range);
  }
  put_positions(mentioned_);
  return head.bytes_ + bytes_;
}

Decoder::Decoder(std::string_view bytes) : rest_(bytes) {
  ir::Values used;
  for (std::size_t left = take_count(); left > 0; --left) used.push_back(take_expression(used));
  for (std::size_t left = take_count(); left > 0; --left) mentioned_.push_back(used[take_below(used.size())]);
}

Value Decoder::take_expression(const ir::Values& older) {
  const auto op = take<Op>();
  const auto type = take<ir::Type>();
  const auto payload = take<std::int64_t>();
  ir::Values operands(take_count());
  for (Value& operand : operands) operand = older[take_below(older.size())];
  return op == Op::Variable ? pool_->variable(type, take<ir::Range>())
                            : pool_->intern(op, type, std::move(operands), payload);
}

ir::Wide Decoder::take_number() {
  Bits bits = 0;
  for (int shift = 0; shift < kWidth && !rest_.empty(); shift += kBitsPerByte) {
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    bits |= static_cast<Bits>(byte % kMoreFollows) << shift;
    if (byte < kMoreFollows) return static_cast<ir::Wide>((bits >> 1) ^ -(bits & 1));
  }
  internal_error("an encoded number has no end");
}

std::size_t Decoder::take_below(std::size_t limit) {
  const ir::Wide number = take_number();
  expect(number >= 0 && number < static_cast<ir::Wide>(limit), "an encoded number is out of range");
  return static_cast<std::size_t>(number);
}

void Decoder::get(std::string& text) {
  const std::size_t size = take_count();
  expect(size <= rest_.size(), "an encoded string has no end");
  text = rest_.substr(0, size);
  rest_.remove_prefix(size);
}

}  // namespace plait::cache
