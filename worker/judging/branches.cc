#include "worker/judging/branches.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

namespace opgrid {
namespace {

v1::Trial BranchOf(v1::Trial pack, const std::string& prefix) {
  const auto is_foreign = [&](const auto& value) { return !value.name().starts_with(prefix); };
  google::protobuf::erase_if(*pack.mutable_inputs(), is_foreign);
  google::protobuf::erase_if(*pack.mutable_outputs(), is_foreign);
  pack.clear_branches();
  return pack;
}

/// So that the result reads as that of the case itself.
void RemovePrefix(const std::string& prefix, v1::Result& result) {
  const auto remove = [&](std::string* text) { absl::StrReplaceAll({{prefix, ""}}, text); };
  remove(result.mutable_message());
  for (std::string& warning : *result.mutable_warnings()) remove(&warning);
  for (v1::NodeOnCpu& node : *result.mutable_on_cpu()) {
    remove(node.mutable_node());
    remove(node.mutable_reason());
  }
}

}  // namespace

Expected<> JudgeBranches(const JudgeContext& context, const Task& task, Answer& answer) {
  const auto& prefixes = task.trial.branches();
  const auto has_one_branch = [&](const v1::NodeOnCpu& node) {
    return std::ranges::count_if(prefixes, [&](const std::string& prefix) {
             return node.node().contains(prefix);
           }) == 1;
  };
  const v1::Result whole = answer.result;
  if (whole.verdict() != v1::VERDICT_PASS || !answer.doubt.empty() ||
      !std::ranges::all_of(whole.on_cpu(), has_one_branch)) {
    return {};
  }
  for (const std::string& prefix : prefixes) {
    Answer own{.result = whole, .outputs = answer.outputs};
    google::protobuf::erase_if(*own.result.mutable_on_cpu(), [&](const v1::NodeOnCpu& node) {
      return !node.node().contains(prefix);
    });
    google::protobuf::erase_if(*own.result.mutable_warnings(),
                               [&](std::string_view warning) { return !warning.contains(prefix); });
    const v1::Trial branch = BranchOf(task.trial, prefix);
    TRY(JudgeAnswer(context, {.folder = task.folder, .trial = branch}, own));
    // A wrong branch runs again alone, and that run's outputs are the ones to keep.
    own.result.clear_outputs();
    own.result.clear_profile();
    // They describe the whole pack.
    own.result.clear_measures();
    RemovePrefix(prefix, own.result);
    *answer.result.add_branches() = std::move(own.result);
  }
  return {};
}

}  // namespace opgrid
