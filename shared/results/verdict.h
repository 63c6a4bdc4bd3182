#pragma once

#include <google/protobuf/generated_enum_reflection.h>

#include <optional>
#include <string>
#include <string_view>

#include "opgrid/v1/result.pb.h"
#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// A verdict that is held against the toolchain.
bool IsFinding(v1::Verdict verdict);

/// `pass` or `fallback`.
bool Works(v1::Verdict verdict);

/// It works, or it is a finding.
bool IsJudged(v1::Verdict verdict);

/// It works, and its values were compared.
bool IsShownToWork(const v1::Result& result);

/// It was accepted, but its values were not compared.
bool IsUnchecked(const v1::Result& result);
/// The warning of a whole model that is unchecked although its values were compared.
inline constexpr std::string_view kZerosWouldPass =
    "on these inputs its outputs or scores are so near 0 that zeros would pass too; give "
    "--samples that show something";

/// Also for a result from before the field, and for one that never reached the comparison.
v1::Checked CheckedOf(const v1::Result& result);

/// The result that says most about a model's nodes: that of its converted form, if it has one.
const v1::Result& ResultOfNodes(const v1::Result& whole);
const v1::Result& ResultOfNodes(v1::Result&& whole) = delete;

/// The measure that holds the relative error of a whole model's worst part.
inline constexpr const char* kErrorMeasure = "error";
std::optional<double> RelativeErrorOf(const v1::Result& result);

/// See v1::Run. Raise it when a change of the rules can give the same outputs another verdict.
inline constexpr uint32_t kJudgingVersion = 2;

/// Higher is worse.
int Severity(v1::Verdict verdict);

/// Whether the same trial on the same toolchain can be expected to give this result again.
bool IsReusable(const v1::Result& result);

v1::Result MakeResult(v1::Verdict verdict, std::string_view message);

bool IsFinal(v1::RunState state);

/// How many cells of the matrix, whole models included, have a verdict that `counts`.
size_t CountCells(const v1::Report& report, bool (*counts)(v1::Verdict));

std::string EnumWord(const google::protobuf::EnumDescriptor& type, int number);
std::optional<int> EnumNumber(const google::protobuf::EnumDescriptor& type, std::string_view word);

/// The word that users see: "on_board" for EVIDENCE_ON_BOARD. Empty for an unset value.
template <typename Enum>
std::string WordFor(Enum value) {
  return EnumWord(*google::protobuf::GetEnumDescriptor<Enum>(), value);
}

template <typename Enum>
std::optional<Enum> FromWord(std::string_view word) {
  return EnumNumber(*google::protobuf::GetEnumDescriptor<Enum>(), word).transform([](int number) {
    return static_cast<Enum>(number);
  });
}

}  // namespace opgrid
