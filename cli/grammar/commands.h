#pragma once

#include "cli/grammar/grammar.h"

namespace opgrid {

void AddSubmit(Grammar& grammar);
void AddSurvey(Grammar& grammar);
void AddFix(Grammar& grammar);
void AddShard(Grammar& grammar);
void AddRunCommands(Grammar& grammar);
void AddDiff(Grammar& grammar);
void AddRepro(Grammar& grammar);
void AddDeviceCommands(Grammar& grammar);
void AddToolchains(Grammar& grammar);
void AddFarmCommands(Grammar& grammar);
void AddWeb(Grammar& grammar);
void AddKeeper(Grammar& grammar);

}  // namespace opgrid
