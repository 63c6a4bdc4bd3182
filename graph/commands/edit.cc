#include "graph/commands/edit.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "graph/changes/constants.h"
#include "graph/changes/tidy.h"
#include "graph/changes/types.h"
#include "graph/changes/wiring.h"
#include "graph/commands/edit_checks.h"
#include "graph/editing/defects.h"
#include "shared/base/text.h"
#include "shared/models/model_writer.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

using Effect = EditKind::Effect;

bool KeepsValues(const EditRequest& edit) { return edit.kind->effect != Effect::kChangesValues; }

std::set<std::string> UnreadValues(onnx::GraphProto& graph) {
  std::set<std::string> unread;
  ForEachGraph(graph, [&](onnx::GraphProto& each) {
    const Wiring wiring(each);
    const auto is_used = [&](const std::string& value) { return wiring.IsUsed(value); };
    for (const std::string& value : DefinedValues(each)) {
      const onnx::NodeProto* writer = wiring.WriterOf(value);
      if (writer == nullptr ? !is_used(value) : std::ranges::none_of(writer->output(), is_used)) {
        unread.insert(value);
      }
    }
  });
  return unread;
}

class Editor {
 public:
  Editor(const EditOptions& options, EditedModel& work, GivenInputs& given)
      : options_(options), work_(work), given_(given) {}

  /// Returns whether the result is valid.
  Expected<bool> Run() {
    Tidy();
    const std::vector<Defect> old_defects = ListDefects(work_.model);
    const bool misfit_before = FindMisfit(work_.model).has_value();
    const auto any_has = [&](Effect effect) {
      return std::ranges::any_of(options_.edits,
                                 [&](auto& edit) { return edit.kind->effect == effect; });
    };
    const bool fixes_shapes = any_has(Effect::kKeepsValuesOnOtherShapes);
    const bool is_risky = fixes_shapes || any_has(Effect::kChangesValues);
    const bool rehearses = is_risky && !options_.write.no_verify;
    const Rehearsal before = rehearses ? TRY(RehearseNow()) : Rehearsal();

    const auto alike = [](const auto& a, const auto& b) {
      return KeepsValues(a) == KeepsValues(b);
    };
    for (const auto& batch : options_.edits | std::views::chunk_by(alike)) TRY(Apply(batch));
    TRY(Finish(is_risky));

    const bool is_valid = TRY(CheckValidity(old_defects));
    const Rehearsal after = rehearses ? TRY(RehearseNow()) : Rehearsal();
    if (!after.obstacle.empty() && before.obstacle.empty()) {
      TRY(Object("the result cannot run: " + after.obstacle));
    }
    if (const auto misfit = FindMisfit(work_.model); misfit && !misfit_before && !after.complete) {
      TRY(Object("the result's types or shapes do not fit: " + misfit->Text()));
    }
    if (after.has_stale_shapes) ForgetRecordedSizes(work_.model);
    // Inference loses track of a shape that the model computes.
    if (fixes_shapes && after.complete && HasStaticShapes(work_.graph())) {
      for (const auto& [output, seen] :
           std::views::zip(*work_.graph().mutable_output(), after.outputs)) {
        Adopt(*output.mutable_type(), seen);
      }
    }
    if (options_.write.no_verify) Tell("not verified, as asked");
    return is_valid && !overruled_;
  }

 private:
  void Tidy() {
    if (SortNodes(work_.graph())) Tell("sorted the nodes, which were out of order");
    if (const size_t renamed = SeparateNodeNames(work_.graph()); renamed > 0) {
      Tell(std::format("numbered {} that repeated a name", Count(renamed, "node")));
    }
    if (const size_t stale = RefreshTypes(work_.model, /*complete=*/false); stale > 0) {
      Tell("corrected " + Count(stale, "stale recorded shape"));
    }
    work_.spared = UnreadValues(work_.graph());
  }

  /// The edits of a batch all keep the values, or none need.
  Expected<> Apply(std::span<const EditRequest> batch) {
    const bool verifies = !options_.write.no_verify;
    onnx::ModelProto before = verifies ? work_.model : onnx::ModelProto();
    for (const EditRequest& edit : batch) {
      std::string typed(edit.kind->flag);
      for (const std::string& argument : edit.arguments)
        typed += " " + Shorten(Printable(argument), 60);
      Tell(typed + ": " + TRY(WithContext(typed, edit.kind->apply(work_, edit.arguments))));
    }
    if (verifies) {
      const auto [likeness, samples] =
          TRY(VerifyEdits(std::move(before), work_, given_, reference_));
      if (KeepsValues(batch[0]) && likeness.kind == Likeness::Kind::kDifferent) {
        TRY(Object("that should have kept the values, but " + likeness.reason));
      } else {
        Tell(DescribeLikeness(likeness, samples, "before"));
      }
    }
    given_.Rename(std::exchange(work_.former_names, {}));
    return {};
  }

  Expected<> Finish(bool shapes_may_differ) {
    onnx::GraphProto& graph = work_.graph();
    const std::set<std::string> unread = UnreadValues(graph);
    for (const std::string& value : work_.inserted) {
      if (!unread.contains(value)) continue;
      return Invalid(
          "nothing reads the inserted '{0}'; assign a value that has readers, as in "
          "'y = Relu(y)', or add --add-output {0}",
          value);
    }
    SortNodes(graph);
    SeparateNodeNames(graph);
    if (const size_t removed = Prune(graph, work_.spared); removed > 0) {
      Tell(std::format("dropped {} that nothing reads any more", Count(removed, "node")));
    }
    if (shapes_may_differ) RefreshTypes(work_.model, /*complete=*/false);
    return {};
  }

  Expected<bool> CheckValidity(const std::vector<Defect>& old_defects) {
    const std::vector<Defect> defects = ListDefects(work_.model);
    std::vector<std::string> objections;
    for (const Defect& defect : defects) {
      const auto count = [&](const auto& all) {
        return std::ranges::count(all, defect.cause, &Defect::cause);
      };
      if (count(defects) > count(old_defects)) {
        objections.push_back(defect.Text());
      } else {
        Tell("still not valid ONNX: " + defect.Text());
      }
    }
    if (!objections.empty()) {
      TRY(Object("the result is not valid ONNX: " + Join(objections | std::views::take(5), "; ")));
    }
    return defects.empty();
  }

  Expected<Rehearsal> RehearseNow() {
    return Rehearse(work_.model, work_.data_files, given_, reference_);
  }

  Expected<> Object(const std::string& objection) {
    if (!options_.write.force) return Invalid("{}\n{}", objection, kForceHint);
    Tell(objection);
    overruled_ = true;
    return {};
  }

  const EditOptions& options_;
  EditedModel& work_;
  GivenInputs& given_;
  Reference reference_;
  bool overruled_ = false;
};

}  // namespace

Expected<ExitStatus> Edit(const EditOptions& options) {
  EditedModel work{TRY(ReadNamedModel(options.model))};
  work.data_files = TRY(WithContext(options.model.native(), AttachData(options.model, work.model)));
  GivenInputs given = TRY(GivenInputs::Read(options.write.inputs, work.graph()));
  std::vector<std::filesystem::path> inputs = given.files();
  inputs.push_back(options.model);
  inputs.append_range(std::views::values(work.data_files));
  TRY(CheckModelOutput(options.write.output, inputs));

  const bool is_sound = TRY(Editor(options, work, given).Run());
  TRY(Save(std::move(work.model), work.data_files, options.write.output, inputs));
  return is_sound ? ExitStatus::kClean : ExitStatus::kFindings;
}

}  // namespace opgrid
