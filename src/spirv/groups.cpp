#include "spirv/groups.h"

#include <stdexcept>
#include <utility>

#include "support/text.h"

namespace plait::spirv {

Groups::Groups(Layout& layout) : layout_(layout) {
  std::vector<Layout::Position> applications;
  for (const Layout::Position position : layout.positions()) {
    const auto& [opcode, operands] = position->instruction;
    if (opcode == Op::OpDecorationGroup) {
      if (operands.empty()) throw std::invalid_argument("an OpDecorationGroup is truncated: it has no id");
      groups_.try_emplace(operands[0]);
    } else if (opcode == Op::OpGroupDecorate || opcode == Op::OpGroupMemberDecorate) {
      applications.push_back(position);
    }
  }
  for (const Layout::Position position : applications) index_application(position);
}

void Groups::index_application(Layout::Position position) {
  const auto& [opcode, operands] = position->instruction;
  const std::size_t stride = opcode == Op::OpGroupMemberDecorate ? 2 : 1;
  if (operands.empty() || (operands.size() - 1) % stride != 0) {
    throw std::invalid_argument("an application of a decoration group is truncated");
  }
  const Id group = operands[0];
  if (!is_group(group))
    throw std::invalid_argument(cat("%", group, " is applied, but is no decoration group"));

  const std::size_t first = records_.size();
  for (std::size_t k = 1; k < operands.size(); k += stride) {
    const Enrolment enrolment{.group = group,
                              .target = operands[k],
                              .member = stride == 2 ? std::optional(operands[k + 1]) : std::nullopt,
                              .number = records_.size()};
    if (is_group(enrolment.target)) {
      throw std::invalid_argument(cat("the group %", group, " is applied to the group %", enrolment.target));
    }
    std::set<std::size_t>& numbers = enrolled_[enrolment.target];
    numbers.insert(numbers.end(), enrolment.number);
    records_.push_back({enrolment, applications_.size()});
  }
  groups_[group].push_back(applications_.size());
  applications_.push_back({position, first, records_.size(), records_.size() - first});
}

std::vector<Groups::Enrolment> Groups::enrolments(Id target) const {
  std::vector<Enrolment> all;
  if (const auto found = enrolled_.find(target); found != enrolled_.end()) {
    for (const std::size_t number : found->second) all.push_back(records_[number].enrolment);
  }
  return all;
}

std::vector<Id> Groups::targets() const {
  std::vector<Id> all;
  for (const auto& [enrolment, application] : records_) {
    const std::set<std::size_t>& numbers = enrolled_.at(enrolment.target);
    if (!numbers.empty() && *numbers.begin() == enrolment.number) all.push_back(enrolment.target);
  }
  return all;
}

std::vector<Id> Groups::ids() const {
  std::vector<Id> all;
  for (const auto& [group, applications] : groups_) all.push_back(group);
  return all;
}

void Groups::enrol(Id group, Id target, std::optional<Word> member) {
  Instruction application = member ? Instruction{Op::OpGroupMemberDecorate, {group, target, *member}}
                                   : Instruction{Op::OpGroupDecorate, {group, target}};
  index_application(layout_.append(Section::Annotations, std::move(application)));
}

void Groups::withdraw(const Enrolment& enrolment) {
  Application& application = applications_[records_[enrolment.number].application];
  const std::size_t stride = enrolment.member ? 2 : 1;
  for (std::size_t k = 0; k < stride; ++k) {
    Layout::strike(*application.position, 1 + (enrolment.number - application.first) * stride + k);
  }
  enrolled_[enrolment.target].erase(enrolment.number);
  if (--application.left == 0) erase_application(application);
}

void Groups::erase_application(Application& application) {
  for (std::size_t number = application.first; number < application.end; ++number) {
    enrolled_[records_[number].enrolment.target].erase(number);
  }
  layout_.erase(*std::exchange(application.position, std::nullopt));
}

bool Groups::disband(Id group) {
  bool had_any = false;
  for (const std::size_t index : std::exchange(groups_.at(group), {})) {
    if (!applications_[index].position) continue;
    erase_application(applications_[index]);
    had_any = true;
  }
  return had_any;
}

void Groups::erase_all() {
  for (const Id group : ids()) disband(group);
  for (const Layout::Position position : layout_.positions()) {
    const auto& [opcode, operands] = position->instruction;
    const bool names_group = opcode == Op::OpName && !operands.empty() && is_group(operands[0]);
    if (opcode == Op::OpDecorationGroup || names_group) layout_.erase(position);
  }
  applications_.clear();
  records_.clear();
  groups_.clear();
  enrolled_.clear();
}

}  // namespace plait::spirv
