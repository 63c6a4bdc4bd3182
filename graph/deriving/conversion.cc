#include <algorithm>

#include "graph/deriving/derive.h"
#include "graph/versions/change_opset.h"

namespace opgrid {

Expected<v1::Derived> Convert(const LoadedTrial& loaded, const v1::Conversion& limits,
                              const DeriveContext& context) {
  Fragment blank{.dialect = loaded.model.dialect};
  const int64_t from = blank.Opset();
  int64_t to = from == 0 ? 0 : std::max<int64_t>(from, limits.lowest_opset());
  if (limits.highest_opset() != 0) to = std::min<int64_t>(to, limits.highest_opset());

  v1::Derived derived;
  Draft draft{loaded.model.proto, loaded.trial};
  const int64_t written_ir = draft.model.ir_version();
  if (to != from) {
    if (const std::string missing = FindMissingOperator(draft.model.graph(), from, to);
        !missing.empty()) {
      derived.set_missing_operator(missing);
      return derived;
    }
    TRY(WithContext(std::format("in opset {}", to), ChangeOpset(draft, from, to)));
    blank.dialect.opsets[""] = to;
    draft.model.set_ir_version(ToModel(blank, &Operand::constant).ir_version());
  }
  if (limits.highest_ir() != 0 && draft.model.ir_version() > limits.highest_ir()) {
    draft.model.set_ir_version(limits.highest_ir());
  }
  if (to == from && draft.model.ir_version() == written_ir) {
    return Invalid(
        "its opset {} and IR version {} are within the recipe's 'opsets' and 'highest_ir'", from,
        written_ir);
  }
  derived.set_trial(TRY(WithContext(std::format("in opset {}", to),
                                    StoreVerified(std::move(draft), loaded, context))));
  return derived;
}

}  // namespace opgrid
