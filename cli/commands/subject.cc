#include "cli/commands/subject.h"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>
#include <utility>

#include "shared/base/lists.h"
#include "shared/results/nodes.h"
#include "shared/toolchain_id/toolchain_id.h"
#include "shared/toolchains/catalog.h"

namespace opgrid {

std::string NameOfSubject(const v1::Plan& plan, const std::string& typed) {
  if (std::ranges::contains(plan.models(), typed, &v1::Model::name)) return typed;
  // A name is the end of the model's path, so the longest that fits is the one.
  const std::string path =
      "/" + ValidUtf8(std::filesystem::path(typed).lexically_normal().native());
  std::string longest;
  for (const v1::Model& model : plan.models()) {
    if (path.ends_with("/" + model.name()) && model.name().size() > longest.size()) {
      longest = model.name();
    }
  }
  return longest.empty() ? typed : longest;
}

Expected<std::string> FindToolchain(const v1::Report& report, const std::string& typed) {
  const auto ids = std::views::transform(report.columns(), &v1::Column::toolchain);
  if (typed.empty() || std::ranges::contains(ids, typed)) return typed;
  // A recipe of the user's own is in no catalogue.
  const ToolchainId wanted =
      CompleteId(typed).and_then(ToolchainId::Parse).value_or(ToolchainId{.name = typed});
  const auto fits = [&](const std::string& text) {
    const ToolchainId id = ToolchainId::Parse(text).value_or(ToolchainId());
    return id.name == wanted.name && (id.version == wanted.version || !typed.contains('@')) &&
           (id.target == wanted.target || wanted.target.empty()) && id.variant == wanted.variant;
  };
  const std::vector<std::string> found(std::from_range, std::views::filter(ids, fits));
  if (found.size() == 1) return found.front();
  if (found.empty()) return NotFound("the run has no toolchain '{}'; it has {}", typed, Join(ids));
  return Invalid("'{}' fits several toolchains of the run: {}", typed, Join(found));
}

Expected<std::vector<const v1::Case*>> FindCases(const v1::Plan& plan, const std::string& subject) {
  std::vector<const v1::Case*> found;
  if (std::ranges::contains(plan.models(), subject, &v1::Model::name)) return found;
  const auto find = [&](const auto& matches) {
    for (const v1::Case& one : std::views::filter(plan.cases(), matches)) found.push_back(&one);
    return !found.empty();
  };
  std::set<std::string> of_nodes;
  for (const v1::Model& model : plan.models()) {
    for (const v1::Node& node : model.nodes()) {
      if (node.name() == subject) of_nodes.insert_range(CaseIdsOf(node));
    }
  }
  // A node may be called "12" or "add", as an id may begin.
  if (find([&](const v1::Case& one) { return one.id().starts_with(subject); }) && found.size() == 1)
    return found;
  const bool begins_several = !std::exchange(found, {}).empty();
  if (find([&](const v1::Case& one) { return of_nodes.contains(one.id()); }) ||
      find([&](const v1::Case& one) { return one.op() == subject; })) {
    return found;
  }
  if (begins_several) return Invalid("several cases begin with '{}'", subject);
  return NotFound("the run has no case or model '{}', and no tested node or operator of that name",
                  subject);
}

Expected<const v1::Case*> FindCase(const v1::Plan& plan, const std::string& subject) {
  const std::vector<const v1::Case*> cases = TRY(FindCases(plan, subject));
  if (cases.size() <= 1) return cases.empty() ? nullptr : cases.front();
  constexpr size_t kMostIds = 5;
  return Invalid("'{}' has several cases; name one: {}", subject,
                 JoinFirst(std::views::transform(cases, &v1::Case::id), kMostIds));
}

}  // namespace opgrid
