// Follows values to the calls that they reach, and enters the functions that are called.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "calls/summary.h"

namespace plait::calls {

/// A value in the place of a callee: directly at a site, or as the target of a partial that arrived there.
struct Arrival {
  SiteId site{};
  const Arrival* outer = nullptr;  ///< That of the partial.
  Value value;
};

struct Site {
  int code = 0;
  CallSite call;
  bool is_complete = true;
  std::set<int> callees;
  std::vector<const Arrival*> followed;  ///< Of functions that are entered.
  std::vector<const Arrival*> external;  ///< Of other callables that are known.

  std::unordered_set<ThingId> unwrapped;  ///< The partials that have arrived.
  int repeats = 0;                        ///< How often one of them has arrived again, inside another.
};

/// A function that has been entered.
struct Reached {
  const syntax::Definition* definition = nullptr;
  Summary summary;
  std::vector<SiteId> sites;
  std::vector<SiteId> callers;
  bool escapes = false;
};

/// Every public step ends at the least fixed point. `CallGraph` reads the answers off it.
class Solver {
 public:
  Solver(syntax::Codes& codes, World& world);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// Enters `root` with one argument for each parameter, or with unknown ones. Returns its code.
  int start(Object root, std::optional<std::span<const Object>> arguments);

  /// See `CallGraph::connect`. Returns whether the callee is new at that place.
  bool connect(int caller, syntax::ExprId expr, int callee);

  [[nodiscard]] const std::unordered_map<int, Reached>& reached() const { return reached_; }
  [[nodiscard]] const std::deque<Site>& sites() const { return sites_; }
  [[nodiscard]] std::optional<SiteId> site_at(int code, syntax::ExprId expr) const;

  /// Those of the innermost partial first, and those of the site last.
  std::vector<const Argument*> arguments_of(const Arrival& arrival);

  Heap& heap() { return heap_; }

 private:
  Site& at(SiteId site) { return sites_[static_cast<std::size_t>(site)]; }
  SiteId add_site(int code, CallSite call);
  bool add_callee(SiteId site, int code);

  /// Null if the function is not followed.
  Reached* enter(ThingId thing);
  Reached& link(Function& function);
  void import_environment(Function& function, const syntax::Definition& definition);
  void feed_unknown(const Function& function, const Reached& reached);
  void enter_unseen(int code);

  void watch_callee(SiteId site, const Arrival* outer, Node callee);
  void dispatch(const Arrival& arrival);
  void call(const Arrival& arrival, const Function& function);
  void call(const Arrival& arrival, const Partial& partial);
  void call(const Arrival& arrival, const ContainerMethod& method);
  void call(const Arrival& arrival, Opaque callee);
  bool make_partial(const Arrival& arrival);
  void call_unseen(const Arrival& arrival);
  Node element_of(const Argument& argument, const std::optional<Key>& key);

  void escape(ThingId thing);

  syntax::Codes& codes_;
  World& world_;
  Network network_;
  Heap heap_;

  std::unordered_map<int, Reached> reached_;
  std::deque<Site> sites_;
  std::map<std::pair<int, syntax::ExprId>, SiteId> site_at_;
  std::map<std::tuple<SiteId, const Arrival*, ThingId>, Arrival> arrivals_;  ///< Never iterated.
  std::unordered_map<ThingId, Reached*> entered_;  ///< Null for a function that is not followed.
  std::unordered_set<ThingId> escaped_;
  std::unordered_set<int> entered_unseen_;
};

}  // namespace plait::calls
