#include <algorithm>
#include <limits>
#include <optional>
#include <set>
#include <unordered_map>

#include "graph/changes/types.h"
#include "graph/deriving/derive.h"
#include "graph/sharding/case_writer.h"

namespace opgrid {
namespace {

/// The values that enter and leave an excerpt.
struct Border {
  std::vector<std::string_view> incoming;
  /// Those that the rest of the model uses. A tool may fuse across a value that nothing else
  /// needs, so hiding one could cause a fault that the model does not have.
  std::vector<std::string_view> outgoing;
  /// Those that its own nodes read.
  std::set<std::string_view> read;
};

class Excerpter {
 public:
  explicit Excerpter(const LoadedModel& model) : model_(model), schedule_(model.proto.graph()) {
    for (const Step& step : schedule_.steps) {
      for (const std::string_view name : step.reads) ++uses_[name];
    }
    for (const auto& output : model.proto.graph().output()) ++uses_[output.name()];
  }

  Border BorderOf(const v1::Excerpt& excerpt) const {
    Border border;
    std::unordered_map<std::string_view, int> uses_inside;
    std::set<std::string_view> known;
    for (const uint32_t position : excerpt.nodes()) {
      const Step& step = schedule_.steps.at(position);
      for (const std::string_view name : step.reads) {
        ++uses_inside[name];
        border.read.insert(name);
        if (known.insert(name).second) border.incoming.push_back(name);
      }
      known.insert_range(step.exposed);
    }
    for (const uint32_t position : excerpt.nodes()) {
      for (const std::string_view name : schedule_.steps[position].exposed) {
        if (!border.read.contains(name) || uses_inside[name] < uses_.at(name)) {
          border.outgoing.push_back(name);
        }
      }
    }
    return border;
  }

  /// `shaken` is empty unless the excerpt is about values, and `inferred` unless it is dynamic.
  Expected<v1::Derived> Cut(const v1::Excerpt& excerpt, const Values& values, const Values& shaken,
                            const std::optional<Types>& inferred, bool optimise,
                            const BlobStore& blobs) const {
    const Border border = BorderOf(excerpt);
    Fragment fragment{.dialect = model_.dialect};
    for (const uint32_t position : excerpt.nodes()) {
      fragment.nodes.push_back(*schedule_.steps[position].node);
    }
    for (const std::string_view name : border.incoming) {
      if (values.at(name).missing) return Invalid("the reference does not get as far as that");
      fragment.operands.emplace_back(values.at(name).operand).name = name;
    }
    CaseDraft draft{.fragment = fragment};
    for (const std::string_view name : border.outgoing) {
      const Datum& datum = values.at(name);
      // Few tools take a constant as an output, and its readers keep its node alive.
      if (datum.operand.constant && border.read.contains(name)) continue;
      fragment.outputs.emplace_back(name);
      CaseOutput& output = draft.outputs.emplace_back(CaseOutput{datum});
      draft.precision = std::max(draft.precision, datum.doubts.precision);
      if (datum.missing) {
        const auto type = schedule_.recorded.find(name);
        if (type == schedule_.recorded.end()) return Invalid("the type of an output is unknown");
        output.type = *type->second;
      } else if (excerpt.about_values()) {
        output.noise = shaken.at(name).missing
                           ? std::numeric_limits<double>::infinity()
                           : NoiseBetween(datum.value(), shaken.at(name).value());
      }
    }

    v1::Trial trial = TRY(WriteTrial(draft, blobs, [&](onnx::ModelProto& model) {
      model.set_ir_version(std::max(model.ir_version(), model_.proto.ir_version()));
      if (!excerpt.dynamic()) return;
      for (auto& input : *model.mutable_graph()->mutable_input()) OpenSizes(input, *inferred);
      for (auto& output : *model.mutable_graph()->mutable_output()) OpenSizes(output, *inferred);
    }));
    trial.set_whole_model(true);
    // The fault may be the optimiser's.
    trial.set_optimise(optimise);
    v1::Derived derived;
    derived.set_trial(TRY(blobs.PutMessage(trial)));
    return derived;
  }

 private:
  /// Leaves open each size that does not follow from the model's fixed ones.
  void OpenSizes(onnx::ValueInfoProto& info, const Types& inferred) const {
    if (!info.type().tensor_type().has_shape()) return;
    const onnx::GraphProto& graph = model_.proto.graph();
    const auto input = std::ranges::find(graph.input(), info.name(), &onnx::ValueInfoProto::name);
    const bool is_input = input != graph.input().end();
    const onnx::TypeProto* type = is_input ? &input->type() : inferred.Find(graph, info.name());
    const auto known = type == nullptr ? onnx::TensorShapeProto() : type->tensor_type().shape();
    auto& sizes = *info.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim();
    for (int axis = 0; axis < sizes.size(); ++axis) {
      const bool has_rank = known.dim_size() == sizes.size();
      if (has_rank && known.dim(axis).dim_value() > 0) continue;
      if (has_rank && (is_input || known.dim(axis).has_dim_param())) {
        sizes[axis] = known.dim(axis);
      } else {
        sizes[axis].set_dim_param(std::format("{}_size_{}", info.name(), axis));
      }
    }
  }

  const LoadedModel& model_;
  const Schedule schedule_;
  /// By nodes, and as the graph's outputs.
  std::unordered_map<std::string_view, int> uses_;
};

}  // namespace

std::vector<Expected<v1::Derived>> CutExcerpts(const LoadedTrial& whole_model,
                                               std::span<const v1::Excerpt> wanted,
                                               const DeriveContext& context) {
  const Excerpter excerpter(whole_model.model);
  std::set<std::string_view> needed;
  std::set<std::string_view> outgoing;
  for (const v1::Excerpt& excerpt : wanted) {
    const Border border = excerpter.BorderOf(excerpt);
    needed.insert_range(border.incoming);
    outgoing.insert_range(border.outgoing);
  }
  needed.insert_range(outgoing);

  const bool about_values = wanted.front().about_values();
  const Values values = whole_model.Tap(needed, context.reference,
                                        about_values ? &Walker::Scrutinise : &Walker::Rehearse);
  Values shaken;
  if (about_values) shaken = whole_model.Tap(outgoing, context.reference, &Walker::Shaken);
  std::optional<Types> inferred;
  if (std::ranges::any_of(wanted, &v1::Excerpt::dynamic)) {
    inferred.emplace(whole_model.model.proto);
  }
  std::vector<Expected<v1::Derived>> outcomes;
  outcomes.reserve(wanted.size());
  for (const v1::Excerpt& excerpt : wanted) {
    outcomes.push_back(excerpter.Cut(excerpt, values, shaken, inferred,
                                     whole_model.trial.optimise(), context.blobs));
  }
  return outcomes;
}

}  // namespace opgrid
