#include "spirv/decoration_manager.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "support/text.h"

namespace plait::spirv {
namespace {

bool is_linkage(const Decoration& decoration) { return decoration.kind == Kind::LinkageAttributes; }

/// The groups that one id is in, each with the member that it is in for.
class Memberships {
 public:
  /// Returns whether it is new.
  bool insert(const Groups::Enrolment& enrolment) {
    return groups_[enrolment.member].insert(enrolment.group).second;
  }

  /// Whether it is in one of `candidates` for this member. Costs as the smaller of the two sets.
  [[nodiscard]] bool meets(const std::unordered_set<Id>& candidates, std::optional<Word> member) const {
    const auto found = groups_.find(member);
    if (found == groups_.end()) return false;
    const auto* few = &found->second;
    const auto* many = &candidates;
    if (few->size() > many->size()) std::swap(few, many);
    return std::ranges::any_of(*few, [&](Id group) { return many->contains(group); });
  }

 private:
  std::unordered_map<std::optional<Word>, std::unordered_set<Id>> groups_;
};

}  // namespace

DecorationManager::DecorationManager(Layout& layout) : layout_(layout), groups_(layout) {
  for (const Layout::Position position : layout.positions()) index(position);
}

// The index

void DecorationManager::index(Layout::Position position) {
  if (std::optional<Applied> stated = read_decoration(position->instruction)) {
    direct_[stated->target].push_back({std::move(stated->decoration), position});
  }
}

std::span<const DecorationManager::Direct> DecorationManager::direct(Id id) const {
  const auto found = direct_.find(id);
  return found == direct_.end() ? std::span<const Direct>() : found->second;
}

std::vector<Decoration> DecorationManager::inherited(const Enrolment& enrolment) const {
  std::vector<Decoration> all;
  for (const Direct& own : direct(enrolment.group)) {
    all.push_back(own.decoration);
    if (enrolment.member) all.back().member = enrolment.member;
  }
  return all;
}

std::vector<Instruction> DecorationManager::write_new(Id id, const std::vector<Decoration>& decorations,
                                                      Set& present) {
  std::vector<Instruction> instructions;
  for (const Decoration& decoration : decorations) {
    if (present.insert(decoration).second) instructions.push_back(write_decoration(id, decoration));
  }
  return instructions;
}

bool DecorationManager::attach(std::vector<Instruction> instructions) {
  for (Instruction& instruction : instructions) {
    index(layout_.append(Section::Annotations, std::move(instruction)));
  }
  return !instructions.empty();
}

bool DecorationManager::detach_if(Id id, const std::function<bool(const Decoration&)>& unwanted) {
  const auto found = direct_.find(id);
  if (found == direct_.end()) return false;
  std::vector<Direct> before = std::exchange(found->second, {});
  for (Direct& own : before) {
    if (unwanted(own.decoration)) {
      layout_.erase(own.position);
    } else {
      found->second.push_back(std::move(own));
    }
  }
  return found->second.size() != before.size();
}

// Queries

std::vector<Applied> DecorationManager::get(Id id, bool with_linkage) const {
  std::vector<Applied> all;
  for (const Direct& own : direct(id)) all.push_back({own.decoration, id});
  for (const Enrolment& enrolment : groups_.enrolments(id)) {
    for (Decoration& decoration : inherited(enrolment))
      all.push_back({std::move(decoration), id, enrolment.group});
  }
  if (!with_linkage) std::erase_if(all, [](const Applied& each) { return is_linkage(each.decoration); });
  return all;
}

std::vector<Applied> DecorationManager::find(Id id, Kind kind, std::optional<Word> member) const {
  std::vector<Applied> all = get(id);
  std::erase_if(all, [&](const Applied& each) {
    return each.decoration.kind != kind || (member && each.decoration.member != member);
  });
  return all;
}

bool DecorationManager::has(Id id, Kind kind, std::optional<Word> member) const {
  return !find(id, kind, member).empty();
}

DecorationManager::Set DecorationManager::set_of(Id id, bool with_linkage) const {
  Set set;
  for (Applied& each : get(id, with_linkage)) set.insert(std::move(each.decoration));
  return set;
}

bool DecorationManager::same(Id a, Id b) const { return set_of(a, false) == set_of(b, false); }

bool DecorationManager::subset(Id a, Id b) const {
  const Set larger = set_of(b, false);
  return std::ranges::all_of(get(a, false),
                             [&](const Applied& each) { return larger.contains(each.decoration); });
}

std::vector<Id> DecorationManager::decorated_ids() const {
  std::vector<Id> ids = groups_.targets();
  for (const auto& [id, decorations] : direct_) ids.push_back(id);
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  std::erase_if(ids, [&](Id id) { return get(id).empty(); });
  return ids;
}

// Edits of one id

void DecorationManager::require_editable(Id id) const {
  if (id == 0 || id >= layout_.bound()) {
    throw std::invalid_argument(cat("%", id, " is no id of this module, whose bound is ", layout_.bound()));
  }
}

bool DecorationManager::add(Id id, const Decoration& decoration) {
  require_editable(id);
  if (std::ranges::count(direct(id), decoration, &Direct::decoration) != 0) return false;
  for (const Enrolment& enrolment : groups_.enrolments(id)) {
    if (std::ranges::count(inherited(enrolment), decoration) != 0) return false;
  }
  return attach({write_decoration(id, decoration)});
}

bool DecorationManager::remove(Id id, const Predicate& chosen) {
  require_editable(id);
  const std::vector<Applied> all = get(id);
  std::vector<bool> marked(all.size(), true);
  if (chosen) {
    for (std::size_t k = 0; k < all.size(); ++k) marked[k] = chosen(all[k]);
    if (get(id) != all) throw std::invalid_argument(cat("the predicate changed the decorations of %", id));
  }
  return remove_marked(id, all, marked);
}

bool DecorationManager::remove_marked(Id id, const std::vector<Applied>& all,
                                      const std::vector<bool>& marked) {
  std::unordered_set<Id> abandoned;
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (marked[k] && all[k].group) abandoned.insert(*all[k].group);
  }
  Set kept_directly;
  std::vector<Decoration> rescued;
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (marked[k]) continue;
    if (!all[k].group) {
      kept_directly.insert(all[k].decoration);
    } else if (abandoned.contains(*all[k].group)) {
      rescued.push_back(all[k].decoration);
    }
  }
  std::vector<Instruction> copies = write_new(id, rescued, kept_directly);

  // The direct decorations come first in `all`.
  auto mark = marked.begin();
  bool changed = detach_if(id, [&](const Decoration&) { return *mark++; });
  for (const Enrolment& enrolment : groups_.enrolments(id)) {
    if (!abandoned.contains(enrolment.group) && !direct(enrolment.group).empty()) continue;
    groups_.withdraw(enrolment);
    changed = true;
  }
  attach(std::move(copies));
  if (groups_.is_group(id) && direct(id).empty()) changed |= groups_.disband(id);
  return changed;
}

bool DecorationManager::clone(Id source, Id target) {
  require_editable(source);
  require_editable(target);
  Set present = set_of(target, true);
  Memberships memberships;
  for (const Enrolment& enrolment : groups_.enrolments(target)) memberships.insert(enrolment);

  std::vector<Decoration> copies;
  const auto copy = [&](const Decoration& decoration) {
    if (!is_linkage(decoration) && present.insert(decoration).second) copies.push_back(decoration);
  };
  for (const Direct& own : direct(source)) copy(own.decoration);

  std::vector<Enrolment> joined;
  for (const Enrolment& enrolment : groups_.enrolments(source)) {
    if (!memberships.insert(enrolment)) continue;
    const std::vector<Decoration> offered = inherited(enrolment);
    // Groups do not nest, and the validator rejects many kinds if an id has them twice.
    const bool takes_whole =
        !groups_.is_group(target) && std::ranges::none_of(offered, [&](const Decoration& decoration) {
          return is_linkage(decoration) || present.contains(decoration);
        });
    if (takes_whole) {
      joined.push_back(enrolment);
      present.insert(offered.begin(), offered.end());
    } else {
      std::ranges::for_each(offered, copy);
    }
  }

  std::vector<Instruction> instructions;
  for (const Decoration& decoration : copies) instructions.push_back(write_decoration(target, decoration));
  attach(std::move(instructions));
  for (const Enrolment& enrolment : joined) groups_.enrol(enrolment.group, target, enrolment.member);
  return !copies.empty() || !joined.empty();
}

bool DecorationManager::clone(Id source, Id target, std::span<const Kind> kinds) {
  require_editable(source);
  require_editable(target);
  const std::unordered_set<Kind> wanted(kinds.begin(), kinds.end());
  std::vector<Decoration> copies;
  for (Applied& each : get(source)) {
    if (wanted.contains(each.decoration.kind)) copies.push_back(std::move(each.decoration));
  }
  Set present = set_of(target, true);
  return attach(write_new(target, copies, present));
}

// Edits of the whole module

bool DecorationManager::remove_duplicates() {
  bool changed = false;
  for (const auto& [id, decorations] : direct_) {
    Set seen;
    changed |= detach_if(id, [&](const Decoration& decoration) { return !seen.insert(decoration).second; });
  }

  // Asking from the decoration's side spares us writing each group out for each of its targets.
  std::unordered_map<Decoration, std::unordered_set<Id>, Decoration::Hash> suppliers;
  for (const Id group : groups_.ids()) {
    for (const Direct& own : direct(group)) suppliers[own.decoration].insert(group);
  }
  for (const Id id : groups_.targets()) {
    Memberships memberships;
    for (const Enrolment& enrolment : groups_.enrolments(id)) {
      if (memberships.insert(enrolment)) continue;
      groups_.withdraw(enrolment);
      changed = true;
    }
    changed |= detach_if(id, [&](Decoration decoration) {
      const std::optional<Word> member = std::exchange(decoration.member, std::nullopt);
      const auto found = suppliers.find(decoration);
      return found != suppliers.end() && memberships.meets(found->second, member);
    });
  }
  return changed;
}

bool DecorationManager::flatten_groups() {
  const std::vector<Id> groups = groups_.ids();
  if (groups.empty()) return false;

  std::vector<std::vector<Instruction>> copies;
  for (const Id id : groups_.targets()) {
    Set present;
    for (const Direct& own : direct(id)) present.insert(own.decoration);
    for (const Enrolment& enrolment : groups_.enrolments(id)) {
      copies.push_back(write_new(id, inherited(enrolment), present));
    }
  }
  for (const Id group : groups) detach_if(group, [](const Decoration&) { return true; });
  groups_.erase_all();
  for (std::vector<Instruction>& instructions : copies) attach(std::move(instructions));
  return true;
}

}  // namespace plait::spirv
