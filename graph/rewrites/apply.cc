#include "graph/rewrites/apply.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "graph/changes/tidy.h"
#include "graph/changes/types.h"
#include "graph/core/operators.h"
#include "graph/rewrites/exact_readers.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// Before it, operators broadcast by attributes of their own.
constexpr int64_t kOldestRewrittenOpset = 7;

/// Rewrites keep the names of values, while paths shift.
std::string FirstValueOf(const onnx::NodeProto& node) {
  const auto named =
      std::ranges::find_if(node.output(), [](const auto& name) { return !name.empty(); });
  return named == node.output().end() ? "" : ValidUtf8(*named);
}

/// For each site: its operator, and those that feed it.
std::vector<std::string> Surroundings(const std::vector<NodeSite>& sites) {
  std::unordered_map<std::string, std::string> writers;
  std::vector<std::string> all;
  for (const NodeSite& site : sites) {
    std::string& text = all.emplace_back(site.node->op_type());
    for (const std::string& input : site.node->input()) text += " " + writers[input];
    for (const std::string& output : site.node->output()) writers[output] = site.node->op_type();
  }
  return all;
}

/// Other domains use some of ONNX's names for other operators.
std::string_view KnownOp(const onnx::NodeProto& node) {
  const bool is_known = node.domain() == "com.microsoft" && node.op_type() == "DynamicQuantizeLSTM";
  return is_known ? node.op_type() : StandardOp(node);
}

std::vector<NodeSite> Choose(const v1::RewriteStep& step, const RewriteEntry& entry,
                             onnx::GraphProto& graph) {
  const std::set<std::string> paths(step.paths().begin(), step.paths().end());
  const std::set<std::string> values(step.values().begin(), step.values().end());
  const auto is_named = [&](const NodeSite& site) {
    return paths.contains(site.path) || values.contains(FirstValueOf(*site.node));
  };
  const std::vector<NodeSite> sites = AllSites(graph);
  const std::vector<std::string> surroundings = Surroundings(sites);
  std::set<std::string> alike;
  for (const auto& [site, around] : std::views::zip(sites, surroundings)) {
    if (step.everywhere() && is_named(site)) alike.insert(around);
  }
  std::vector<NodeSite> chosen;
  for (const auto& [site, around] : std::views::zip(sites, surroundings)) {
    if (entry.Takes(KnownOp(*site.node)) && (is_named(site) || alike.contains(around))) {
      chosen.push_back(site);
    }
  }
  return chosen;
}

/// Goes through the model once, so that each rewrite profits from those before it.
class RewritePass {
 public:
  RewritePass(const Rewrite& rewrite, const std::vector<NodeSite>& chosen, RewriteState& state,
              Reference& reference)
      : rewrite_(rewrite),
        chosen_(std::from_range, chosen | std::views::transform(&NodeSite::node)),
        state_(state),
        reference_(reference),
        names_(*state.model.proto.mutable_graph()),
        exact_readers_(FindExactReaders(*state.model.proto.mutable_graph())) {}

  void Walk(std::vector<onnx::GraphProto*> scopes, onnx::GraphProto& graph, const Facts* outer) {
    scopes.push_back(&graph);
    Facts facts(state_.model, graph, outer, reference_);
    if (outer == nullptr) {
      for (const auto& [name, value] : state_.assumed) facts.SetConstant(name, value);
    }
    auto& listed = *graph.mutable_node();
    for (onnx::NodeProto* node : std::vector(listed.pointer_begin(), listed.pointer_end())) {
      Visit({node, scopes}, facts, /*is_new=*/false);
    }
  }

  const std::set<const onnx::NodeProto*>& changed() const { return changed_; }
  /// Why the first node that stayed did.
  const std::string& refusal() const { return refusal_; }

 private:
  void Visit(const NodeSite& site, Facts& facts, bool is_new) {
    facts.Learn(*site.node);
    // So a rule can slice and transpose weights with ordinary nodes.
    if (is_new && Replacement(state_, site, facts, names_).StoreOutputs()) return;
    if (is_new && Replace(site, facts, DropIdleNode)) return;
    if (is_new && Replace(site, facts, DropIdleInputs)) return;
    if (is_new) added_.insert(site.node);
    const bool reads_new =
        site.node->input_size() == 1 && added_.contains(facts.Of(site.node->input(0)).writer);
    if ((is_new || reads_new) && !chosen_.contains(site.node) && Replace(site, facts, DropCastPair))
      return;
    const bool was_in_branch = is_new && StandardOp(*site.node) == "If";
    if (was_in_branch && Replace(site, facts, InlineIf)) return;
    const bool is_wanted = EntryOf(rewrite_).IsForWholeModel() || chosen_.contains(site.node);
    if (is_wanted && !is_new && Replace(site, facts, rewrite_.rule)) return;
    for (onnx::GraphProto* inner : MutableSubgraphs(*site.node)) Walk(site.scopes, *inner, &facts);
  }

  /// Rules read lists and shapes with checked access, so one that is too short ends up here.
  static Expected<> Build(Replacement& with, Expected<> (*rule)(Replacement&)) try {
    return rule(with);
  } catch (const std::exception&) {
    return Invalid("its settings do not fit its inputs");
  }

  /// Floor(x / 41) is 1 for 41, and Floor(x * (1 / 41)) is 0. Random inputs do not show that.
  void NoteExactReader(Replacement& with) const {
    const std::string& op = with.node().op_type();
    // Two sums in turn round otherwise than one.
    const bool is_regrouped =
        !IsElementwise(with.node()) &&
        std::ranges::count(with.NewNodes(), op, &onnx::NodeProto::op_type) > 1;
    const auto rounds_otherwise = [&](const onnx::NodeProto* added) {
      return (added->op_type() != op || is_regrouped) && !OnlyMovesData(*added);
    };
    if (EntryOf(rewrite_).scope == RewriteScope::kBarrier ||
        std::ranges::none_of(with.NewNodes(), rounds_otherwise)) {
      return;
    }
    for (const std::string& output : with.node().output()) {
      const auto reader = exact_readers_.find(output);
      if (reader == exact_readers_.end() || !with.FactOf(output).IsFloat()) continue;
      with.Restrict(
          std::format("the last bit may differ, so the {} that follows may be wrong by one step",
                      reader->second));
    }
  }

  /// Returns whether the node is gone.
  bool Replace(const NodeSite& site, Facts& facts, Expected<> (*rule)(Replacement&)) {
    Replacement replacement(state_, site, facts, names_);
    const size_t restrictions = state_.restrictions.size();
    if (const Expected<> built = Build(replacement, rule); !built) {
      if (refusal_.empty() && chosen_.contains(site.node)) refusal_ = built.error().message;
      replacement.Abandon();
      state_.restrictions.resize(restrictions);
      return false;
    }
    changed_.insert(site.node);
    NoteExactReader(replacement);
    for (onnx::NodeProto* added : replacement.Commit()) {
      Visit({added, site.scopes}, facts, /*is_new=*/true);
    }
    return FirstValueOf(*site.node).empty();
  }

  const Rewrite& rewrite_;
  const std::set<const onnx::NodeProto*> chosen_;
  RewriteState& state_;
  Reference& reference_;
  Names names_;
  const std::map<std::string, std::string> exact_readers_;
  std::set<const onnx::NodeProto*> changed_;
  std::set<const onnx::NodeProto*> added_;
  std::string refusal_;
};

/// From IR 4 on, an initializer that is also an input is only a default. Rules rely on its value.
void SealWeights(RewriteState& state) {
  onnx::GraphProto& graph = *state.model.proto.mutable_graph();
  if (state.model.proto.ir_version() < 4) return;
  const auto weights = InitializerNames(graph);
  const size_t sealed = google::protobuf::erase_if(
      *graph.mutable_input(), [&](const auto& input) { return weights.contains(input.name()); });
  if (sealed == 0) return;
  state.restrictions.push_back(
      std::format("{} can no longer be overridden as input", Count(sealed, "initializer")));
}

}  // namespace

Expected<v1::AppliedStep> ApplyRewrite(const v1::RewriteStep& step, RewriteState& state,
                                       Reference& reference) {
  const auto rewrite = std::ranges::find(kRewrites, step.rewrite(), &Rewrite::name);
  if (rewrite == kRewrites.end()) return Invalid("there is no such rewrite");
  const RewriteEntry& entry = EntryOf(*rewrite);
  if (entry.scope != RewriteScope::kBarrier && !entry.IsForWholeModel() &&
      state.model.dialect.opsets[""] < kOldestRewrittenOpset) {
    return Invalid("it needs opset {} or later", kOldestRewrittenOpset);
  }
  onnx::ModelProto& model = state.model.proto;
  const std::vector<NodeSite> chosen = Choose(step, entry, *model.mutable_graph());
  if (chosen.empty() && !entry.IsForWholeModel()) return Invalid("it has no node to rewrite");
  // The nodes may not be there afterwards.
  std::vector<std::pair<v1::Node, std::string>> before(chosen.size());
  for (auto&& [site, record] : std::views::zip(chosen, before)) {
    record.first.set_name(ValidUtf8(site.node->name()));
    record.first.set_op(ValidUtf8(site.node->op_type()));
    record.first.set_path(site.path);
    record.second = FirstValueOf(*site.node);
  }

  state.reference = &reference;
  state.assumed.clear();
  state.restrictions.clear();
  if (entry.scope != RewriteScope::kBarrier && entry.scope != RewriteScope::kTidying)
    SealWeights(state);
  if (rewrite->prepare != nullptr) TRY(rewrite->prepare(state));
  std::optional<RewritePass> pass;
  if (rewrite->rule != nullptr) {
    pass.emplace(*rewrite, chosen, state, reference).Walk({}, *model.mutable_graph(), nullptr);
    if (pass->changed().empty() && rewrite->prepare == nullptr) {
      return Invalid("{}",
                     entry.IsForWholeModel() ? "it finds nothing to change" : pass->refusal());
    }
  }

  v1::AppliedStep applied;
  applied.mutable_step()->set_rewrite(step.rewrite());
  for (const auto& [site, record] : std::views::zip(chosen, before)) {
    if (pass && !pass->changed().contains(site.node)) continue;
    *applied.add_nodes() = record.first;
    applied.mutable_step()->add_values(record.second);
  }
  for (const std::string& restriction : state.restrictions)
    applied.add_narrowings(Printable(restriction));
  Prune(*model.mutable_graph());
  SortNodes(*model.mutable_graph());
  SeparateNodeNames(*model.mutable_graph());
  if (entry.scope == RewriteScope::kInterface) RefreshTypes(model, /*complete=*/true);
  return applied;
}

}  // namespace opgrid
