// Which ids are in which decoration groups. What the groups say is not known here.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "spirv/layout.h"

namespace plait::spirv {

/// Indexes and edits `OpDecorationGroup`, `OpGroupDecorate` and `OpGroupMemberDecorate`.
class Groups {
 public:
  /// One target of one application: an id, or a member of it, is in a group.
  struct Enrolment {
    Id group;
    Id target;
    std::optional<Word> member;
    std::size_t number;  ///< Rises in module order.
  };

  /// Throws `std::invalid_argument` if one of those instructions is truncated, applies an id that is no
  /// group, or applies a group to a group.
  explicit Groups(Layout& layout);

  [[nodiscard]] bool is_group(Id id) const { return groups_.contains(id); }
  /// In module order, with repeats.
  [[nodiscard]] std::vector<Enrolment> enrolments(Id target) const;
  /// The ids that are in some group, in the order of their first enrolments.
  [[nodiscard]] std::vector<Id> targets() const;
  /// In no particular order.
  [[nodiscard]] std::vector<Id> ids() const;

  /// Requires: `group` is one and `target` is not.
  void enrol(Id group, Id target, std::optional<Word> member);
  /// Takes the target out of its application, which goes if that leaves none.
  void withdraw(const Enrolment& enrolment);
  /// Deletes all applications of a group. Returns whether it had any.
  bool disband(Id group);
  /// Deletes every group, with its applications and its `OpName`.
  void erase_all();

 private:
  struct Application {
    std::optional<Layout::Position> position;  ///< None once it is deleted.
    std::size_t first, end;                    ///< The numbers of its enrolments.
    std::size_t left;                          ///< How many of those are not withdrawn.
  };
  struct Record {
    Enrolment enrolment;
    std::size_t application;
  };

  void index_application(Layout::Position position);
  void erase_application(Application& application);

  Layout& layout_;
  // Both only grow, so that numbers stay valid.
  std::vector<Application> applications_;
  std::vector<Record> records_;
  std::unordered_map<Id, std::vector<std::size_t>>
      groups_;  ///< Each one's applications, some perhaps deleted.
  std::unordered_map<Id, std::set<std::size_t>> enrolled_;  ///< Each target's enrolments that still hold.
};

}  // namespace plait::spirv
