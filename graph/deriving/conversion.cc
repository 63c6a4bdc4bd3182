#include <algorithm>

#include "graph/deriving/derive.h"
#include "graph/versions/change_opset.h"

namespace opgrid {
namespace {

int64_t OpsetWithin(int64_t opset, const v1::Conversion& limits) {
  const int64_t raised = opset == 0 ? 0 : std::max<int64_t>(opset, limits.lowest_opset());
  return limits.highest_opset() == 0 ? raised : std::min<int64_t>(raised, limits.highest_opset());
}

}  // namespace

Expected<Draft> ConvertDraft(const LoadedTrial& loaded, const v1::Conversion& limits) {
  const int64_t from = loaded.model.dialect.Opset();
  const int64_t to = OpsetWithin(from, limits);
  Draft draft{loaded.model.proto, loaded.trial};
  if (to != from) {
    const std::string missing = FindMissingOperator(draft.model.graph(), from, to);
    if (!missing.empty()) return Invalid("{}", missing);
    TRY(WithContext(std::format("in opset {}", to), ChangeOpset(draft, from, to)));
    Fragment blank{.dialect = loaded.model.dialect};
    blank.dialect.opsets[""] = to;
    draft.model.set_ir_version(ToModel(blank, &Operand::constant).ir_version());
  }
  if (limits.highest_ir() != 0 && draft.model.ir_version() > limits.highest_ir()) {
    draft.model.set_ir_version(limits.highest_ir());
  }
  return draft;
}

bool IsWithin(const LoadedTrial& loaded, const v1::Conversion& limits) {
  const int64_t opset = loaded.model.dialect.Opset();
  return OpsetWithin(opset, limits) == opset &&
         (limits.highest_ir() == 0 || loaded.model.proto.ir_version() <= limits.highest_ir());
}

Expected<v1::Derived> Convert(const LoadedTrial& loaded, const v1::Conversion& limits,
                              const DeriveContext& context) {
  const int64_t from = loaded.model.dialect.Opset();
  const int64_t to = OpsetWithin(from, limits);
  if (IsWithin(loaded, limits)) {
    return Invalid(
        "its opset {} and IR version {} are within the recipe's 'opsets' and 'highest_ir'", from,
        loaded.model.proto.ir_version());
  }
  v1::Derived derived;
  if (const std::string missing = FindMissingOperator(loaded.model.proto.graph(), from, to);
      !missing.empty()) {
    derived.set_missing_operator(missing);
    return derived;
  }
  Draft draft = TRY(ConvertDraft(loaded, limits));
  derived.set_trial(TRY(WithContext(std::format("in opset {}", to),
                                    StoreVerified(std::move(draft), loaded, context))));
  return derived;
}

}  // namespace opgrid
