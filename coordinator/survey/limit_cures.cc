#include "coordinator/survey/limit_cures.h"

#include "coordinator/fixing/case_cures.h"

namespace opgrid {
namespace {

void NameRewritesFor(const std::string& op, v1::Limit& limit) {
  for (const RewriteEntry& rewrite : kRewriteCatalog) {
    if (rewrite.scope == RewriteScope::kOperator && rewrite.Takes(op))
      limit.add_rewrites(rewrite.name);
  }
}

}  // namespace

Eventually<> LookForCure(const v1::Case& one, const v1::Column& column,
                         const FollowUpContext& context, v1::Limit& limit) {
  NameRewritesFor(one.op(), limit);
  // Each try of a timeout could take the whole time limit.
  if (!context.submission.survey().fix() || one.survey().is_pattern() ||
      limit.verdict() == v1::VERDICT_TIMEOUT) {
    return {};
  }
  v1::Submission fixing;
  fixing.set_no_pack(context.submission.no_pack());
  fixing.mutable_fix()->set_no_fallback(limit.verdict() == v1::VERDICT_FALLBACK);
  const FollowUpContext run{fixing, context.plan, context.answers, context.blobs,
                            context.cell_follow_ups};
  FixContext search(column, run);
  FailingCase failing{.id = one.id(), .result = column.cases().at(one.id()), .alone = one};
  failing.nodes.emplace_back().set_op(one.op());
  const v1::Result& as_written =
      failing.result.has_as_written() ? failing.result.as_written() : failing.result;
  if (as_written.refused_for() == v1::REFUSED_FOR_VERSION) search.ConvertVersions();

  CaseCures cures(search);
  const Eventually<bool> found = cures.Find({failing});
  if (IsNotYet(found)) return NotYet();
  // A search that broke off has not shown that there is no cure.
  if (!found) return {};
  const std::vector<std::string_view> rewrites = cures.ListCure(failing);
  limit.mutable_rewrites()->Assign(rewrites.begin(), rewrites.end());
  limit.set_cure(rewrites.empty() ? v1::Limit::CURE_NONE : v1::Limit::CURE_FOUND);
  return {};
}

}  // namespace opgrid
