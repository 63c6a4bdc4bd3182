#include "coordinator/survey/observation.h"

#include "shared/results/verdict.h"

namespace opgrid {

std::vector<Setting> ListSettings(Observations all, const v1::Choice& like) {
  std::vector<Setting> settings;
  for (const Observation& each : all) {
    if (!IsJudged(each.verdict())) continue;
    if (each.IsPlain()) settings.push_back({like.plain(), &each});
    if (each.choices().size() == 1 && each.choices()[0].name() == like.name())
      settings.push_back({each.choices()[0].value(), &each});
  }
  if (like.is_size())
    std::ranges::sort(settings, {}, [](const Setting& each) { return std::stoll(each.value); });
  return settings;
}

}  // namespace opgrid
