#include "graph/procedures.h"

#include <algorithm>

#include "graph/memory.h"
#include "graph/pattern.h"
#include "support/restore.h"

namespace plait::graph {
namespace {

constexpr int kMaxAttempts = 16;
/// For one function. A recursion whose arguments keep changing type would have no end of them.
constexpr int kMaxSignatures = 64;

/// A recursion may nest tuples deeper and deeper, and double their size as it does.
void refuse_if_large(const Object& object) {
  constexpr int kMaxItems = 400;
  int items = 0;
  for_each_object(object, [&](const Object& /*item*/) { ++items; });
  if (items > kMaxItems) refuse("a recursive function takes or returns ever larger tuples");
}

}  // namespace

int Procedures::number_of(const Signature& signature) {
  const auto found = std::ranges::find(signatures_, signature);
  if (found != signatures_.end()) return static_cast<int>(found - signatures_.begin());
  if (std::ranges::count(signatures_, signature.first, &Signature::first) >= kMaxSignatures) {
    refuse("a function is called with arguments of too many different types");
  }
  signatures_.push_back(signature);
  return static_cast<int>(signatures_.size()) - 1;
}

Object Procedures::invoke(int code, const Objects& arguments, const Body& body) {
  const Object packed = b_.known(Object::tuple(arguments));
  refuse_if_large(packed);
  const int signature = number_of({code, Form::with_small_extents(packed)});
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.signature == signature && (entry.is_open || entry.epoch == b_.memory().epoch());
  });
  Entry& callee = found != entries_.end() ? *found : build(signature, body);
  callee.is_reentered |= callee.is_open;

  const Instance result(b_.pool(), callee.result.value_or(Object::none()));
  const Object error = Builder::error("RecursionError", {Builder::text("maximum recursion depth exceeded")});
  b_.writer().add(ir::Invoke{result.variables(), callee.statement.label, all_parts(packed),
                             b_.exit(Exit::Reason::Raise, error).exit});
  if (!callee.result) b_.raise("SystemError", "a function has returned that never does");
  b_.path_.journal.forget(callee.written);
  b_.path_.selections.clear();
  return result.object();
}

Procedures::Entry& Procedures::build(int signature, const Body& body) {
  const auto entry = entries_.insert(entries_.end(), {signature});
  const Restore present(present_, signature + 1);
  try {
    for (int attempts = 1; !attempt(*entry, body); ++attempts) {
      if (attempts == kMaxAttempts) refuse("a recursive function returns another type at each depth");
      // Those that were built meanwhile may rely on what was assumed of this one.
      entries_.erase(std::next(entry), entries_.end());
    }
  } catch (...) {
    entries_.erase(entry, entries_.end());
    throw;
  }
  entry->is_open = false;
  return *entry;
}

bool Procedures::attempt(Entry& entry, const Body& body) {
  Builder::Join returns(b_);
  entry.epoch = b_.memory().epoch();
  entry.is_reentered = false;
  entry.statement = {returns.label_};
  const auto& [code, form] = signatures_[entry.signature];
  const Object parameters = b_.instantiate(form, entry.statement.parameters);
  // All signatures share their sites, or a recursion that makes a list and passes it on would never settle.
  const Restore route(b_.route, Builder::Route{static_cast<std::uint32_t>(code)});
  const Restore callers(b_.callers, std::vector<ir::Location>());
  const Restore path(b_.path_, Builder::Path());
  entry.statement.body = b_.side_path([&] { body(returns, parameters.items); });

  const auto assumed = std::pair(entry.result, entry.written);
  if (!returns.arrivals_.empty()) {
    if (!entry.result) entry.result = returns.arrivals_.front().object;
    returns.widen(*entry.result);
    refuse_if_large(*entry.result);
    returns.add_written(entry.written, Journal());
    const Instance result(b_.pool(), *entry.result);
    entry.statement.results = result.variables();
    for (const auto& arrival : returns.arrivals_) arrival.jump->values = result.arguments(arrival.object);
  }
  return !entry.is_reentered ||
         (assumed == std::pair(entry.result, entry.written) && entry.epoch == b_.memory().epoch());
}

void Procedures::finish() {
  for (Entry& entry : entries_) b_.program_.function.body.push_front({std::move(entry.statement)});
}

}  // namespace plait::graph
