#include "breaks/nodes.h"
#include "syntax/liveness.h"

namespace plait::breaks {
namespace {

using namespace syntax;  // NOLINT(google-build-using-namespace): this names much of the grammar.

NameSet common(const NameSet& some, const NameSet& others) {
  NameSet both;
  std::ranges::set_intersection(some, others, std::inserter(both, both.end()));
  return both;
}

NameSet without(const NameSet& some, const NameSet& others) {
  NameSet rest;
  std::ranges::set_difference(some, others, std::inserter(rest, rest.end()));
  return rest;
}

class RegionFinder {
 public:
  RegionFinder(const Function& function, const std::set<StmtId>& staying, const std::set<StmtId>& lookups,
               const NameSet& plain)
      : tree_(function.tree),
        liveness_(tree_, function.root),
        staying_(staying),
        lookups_(lookups),
        plain_(plain) {}

  void visit(std::span<const StmtId> block, const NameSet& watched) {
    for (auto first = block.begin(); first != block.end();) {
      const auto stop = std::find_if(first, block.end(), [&](StmtId id) { return staying_.contains(id); });
      add_region({first, stop}, watched);
      if (stop == block.end()) return;
      NameSet within = read_on_raising(*stop);
      within.insert(watched.begin(), watched.end());
      for (const Block* inner : blocks_of(tree_[*stop])) visit(*inner, within);
      first = stop + 1;
    }
  }

  std::vector<Region> regions;

 private:
  /// What may be read once a statement has caught, or is passing on, an exception from one of its blocks.
  [[nodiscard]] NameSet read_on_raising(StmtId id) const {
    if (tree_[id].is<With>()) return liveness_.live_out(id).names();
    const auto* attempt = tree_[id].as<Try>();
    if (attempt == nullptr) return {};
    NameSet names;
    for (const ExceptHandler& handler : attempt->handlers) {
      names.merge(liveness_.live_in(handler.body.front()).names());
      if (handler.type) names.merge(names_in(*handler.type));
    }
    if (!attempt->finalbody.empty()) names.merge(liveness_.live_in(attempt->finalbody.front()).names());
    return names;
  }

  [[nodiscard]] NameSet names_in(NodeId node) const {
    NameSet names;
    for (const NodeId inner : own_nodes(tree_, node)) {
      if (const auto* name = as<Name>(tree_, inner)) names.insert(name->id);
    }
    return names;
  }

  void add_region(const Block& statements, const NameSet& watched) {
    Block compiled = statements;
    std::erase_if(compiled, [&](StmtId id) { return lookups_.contains(id); });
    if (std::ranges::none_of(compiled, [&](StmtId id) { return does_work(tree_, id); })) return;

    Region region{.statements = statements, .watched = common(watched, plain_)};
    region.live_after = liveness_.live_out(statements.back()).names();
    region.reads = common(exposed_uses(tree_, compiled), plain_);
    NameSet needed = region.live_after;
    needed.insert(watched.begin(), watched.end());
    for (const StmtId id : statements) {
      if (lookups_.contains(id)) needed.merge(names_in(id));
      for (const NodeId node : own_nodes(tree_, id)) {
        region.returns |= is<Return>(tree_, node);
        // Only a variable that is taken in can be given back without a value.
        if (is<Delete>(tree_, node)) region.reads.merge(common(names_in(node), plain_));
      }
    }
    const NameSet assigned = common(assigned_vars(tree_, compiled), plain_);
    region.writes = common(assigned, needed);
    region.overwrites = without(assigned, needed);
    region.spends = without(without(region.reads, assigned), needed);
    region.must_restart = !common(assigned, watched).empty();
    regions.push_back(std::move(region));
  }

  const Tree& tree_;
  Liveness liveness_;
  const std::set<StmtId>& staying_;
  const std::set<StmtId>& lookups_;
  const NameSet& plain_;
};

}  // namespace

std::vector<Region> find_regions(const Function& function, const std::set<StmtId>& staying,
                                 const std::set<StmtId>& lookups, const Variables& variables) {
  RegionFinder finder(function, staying, lookups, variables.plain);
  const Block& body = function.def().body;
  finder.visit(std::span(body).first(body.size() - 1), variables.watched);
  return std::move(finder.regions);
}

}  // namespace plait::breaks
