// Shows what the rest of a model makes of the errors of one part.

#include <map>
#include <ranges>
#include <set>

#include "graph/deriving/derive.h"
#include "shared/compare/outputs.h"
#include "shared/models/value_blobs.h"

namespace opgrid {

Expected<v1::Derived> Substitute(const LoadedTrial& whole_model,
                                 const v1::Substitution& substitution,
                                 const DeriveContext& context) {
  std::map<std::string_view, Value> given;
  for (const v1::NamedValue& named : substitution.values())
    given[named.name()] = TRY(LoadValue(named.value(), context.blobs));
  std::set<std::string_view> unused(std::from_range, given | std::views::keys);

  Walker walker(whole_model.model, context.reference, [&](const Step& step, Scope& scope) {
    for (const std::string_view name : step.exposed) {
      const auto found = given.find(name);
      if (found == given.end()) continue;
      Datum datum = scope.Find(name);
      const Value exact = datum.value();
      if (datum.missing || !found->second.IsNumeric() || found->second.count() != exact.count())
        continue;
      unused.erase(name);
      // A toolchain may give another type, and leave out axes of size 1.
      datum.operand.value =
          MakeTensor(exact.type, exact.shape, [&](size_t at) { return found->second.At(at); });
      scope.Set(name, std::move(datum));
    }
    return true;
  });
  const Data computed = walker.Rehearse(whole_model.inputs).outputs;
  if (!unused.empty()) return Invalid("the value for '{}' does not fit", *unused.begin());

  std::vector<v1::NamedValue> outputs;
  for (const auto& [expected, datum] : std::views::zip(whole_model.trial.outputs(), computed)) {
    if (!expected.has_value()) continue;
    if (datum.missing) return Invalid("{}", datum.missing->message);
    v1::NamedValue& output = outputs.emplace_back();
    output.set_name(expected.name());
    *output.mutable_value() = TRY(StoreValue(datum.value(), context.blobs));
  }
  v1::Derived derived;
  *derived.mutable_judged() =
      TRY(JudgeStoredOutputs(whole_model.trial, outputs, substitution.precision(), context.blobs));
  return derived;
}

}  // namespace opgrid
