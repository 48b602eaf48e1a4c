// Queries and edits of a module's decorations. docs/spirv.md has the rules in full.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "spirv/decoration.h"
#include "spirv/groups.h"
#include "spirv/layout.h"

namespace plait::spirv {

/// An index of the annotations, through which all changes to them go.
///
/// What concerns one or two ids costs in proportion to their decorations, whatever the size of the module or
/// of their groups. An edit returns whether it changed anything. If it throws it has changed nothing, and it
/// throws `std::invalid_argument` for an id that is zero or not below the bound.
class DecorationManager {
 public:
  using Predicate = std::function<bool(const Applied&)>;

  /// Throws `std::invalid_argument` if an annotation is truncated, or a group is misapplied.
  explicit DecorationManager(Layout& layout);
  DecorationManager(DecorationManager&&) = default;  // A copy would fall behind the layout.

  /// What applies to an id or its members: directly, in module order; then through groups, as they are
  /// applied.
  [[nodiscard]] std::vector<Applied> get(Id id, bool with_linkage = true) const;
  [[nodiscard]] std::vector<Applied> find(Id id, Kind kind, std::optional<Word> member = std::nullopt) const;
  [[nodiscard]] bool has(Id id, Kind kind, std::optional<Word> member = std::nullopt) const;
  /// These compare sets: order, repeats, groups and linkage do not count.
  [[nodiscard]] bool same(Id a, Id b) const;
  [[nodiscard]] bool subset(Id a, Id b) const;
  /// The ids that have any decoration, in rising order.
  [[nodiscard]] std::vector<Id> decorated_ids() const;

  /// Does nothing if an equal decoration applies already. `make_decoration` knows the form of each kind.
  bool add(Id id, const Decoration& decoration);

  /// Takes off the decorations that are `chosen`, or all. If one comes from a group, the id leaves that group
  /// and gets the others directly. It leaves empty groups too. A group that is left empty loses its
  /// applications.
  bool remove(Id id, const Predicate& chosen = nullptr);

  /// Gives `target` what `source` has and it lacks, but not its linkage. It joins each group that it can take
  /// whole, and gets direct copies of the rest.
  bool clone(Id source, Id target);
  /// Makes direct copies of these kinds only, which may include linkage.
  bool clone(Id source, Id target, std::span<const Kind> kinds);

  /// Drops repeated decorations and enrolments, and direct decorations that a group of the id supplies too.
  /// Declines: what two different groups both supply, since parting them may square the size of the module.
  bool remove_duplicates();

  /// Replaces all groups by direct decorations.
  bool flatten_groups();

 private:
  using Enrolment = Groups::Enrolment;
  using Set = std::unordered_set<Decoration, Decoration::Hash>;
  struct Direct {
    Decoration decoration;
    Layout::Position position;
  };

  [[nodiscard]] std::span<const Direct> direct(Id id) const;
  [[nodiscard]] std::vector<Decoration> inherited(const Enrolment& enrolment) const;
  [[nodiscard]] Set set_of(Id id, bool with_linkage) const;
  void require_editable(Id id) const;

  /// `write_decoration` may throw, so an edit writes all its instructions before it attaches any.
  [[nodiscard]] static std::vector<Instruction> write_new(Id id, const std::vector<Decoration>& decorations,
                                                          Set& present);
  bool attach(std::vector<Instruction> instructions);
  void index(Layout::Position position);
  /// Asks `unwanted` about each direct decoration once, in order.
  bool detach_if(Id id, const std::function<bool(const Decoration&)>& unwanted);

  bool remove_marked(Id id, const std::vector<Applied>& all, const std::vector<bool>& marked);

  Layout& layout_;
  Groups groups_;
  std::unordered_map<Id, std::vector<Direct>> direct_;  ///< Groups' own decorations too. In module order.
};

}  // namespace plait::spirv
