#include "coordinator/access/request_checks.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "coordinator/access/limits.h"
#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/units.h"
#include "shared/models/limits.h"
#include "shared/toolchain_id/toolchain_id.h"

namespace opgrid {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

Expected<> CheckDigest(std::string_view text) {
  if (IsDigest(text)) return {};
  return Invalid("'{}' is not a SHA-256 digest", text);
}

Expected<> CheckToolchain(std::string_view text) {
  TRY(ToolchainId::Parse(text));
  return {};
}

/// The file is written to the folder that a toolchain's command runs in.
Expected<> CheckLocation(std::string_view text) {
  const std::filesystem::path path(text);
  if (!StaysInside(path)) return Invalid("the data path '{}' leaves the model's folder", text);
  // `python -m` and `python -c` import from there first.
  static const absl::flat_hash_set<std::string> code = {".py", ".pyc", ".so"};
  if (!code.contains(path.extension().native())) return {};
  return Invalid("the data path '{}' is named like code, which a toolchain might load", text);
}

struct Rule {
  /// Of each string or message.
  size_t most_bytes = limits::kFieldBytes;
  size_t most_items = limits::kListItems;
  Expected<> (*check)(std::string_view) = nullptr;
};

const Rule& RuleFor(const FieldDescriptor& field) {
  constexpr Rule kName{.most_bytes = limits::kNameBytes};
  constexpr Rule kDigest{.most_bytes = limits::kNameBytes, .check = CheckDigest};
  constexpr Rule kToolchain{limits::kNameBytes * 2, limits::kToolchains, CheckToolchain};
  static const Rule general;
  static const absl::flat_hash_map<std::string_view, Rule> rules = {
      {"SubmitRequest.submission", {.most_bytes = limits::kRequestBytes}},
      {"SubmitRequest.request_id", kName},
      {"Submission.models", {.most_items = limits::kModels}},
      {"Submission.toolchains", kToolchain},
      {"Submission.pool", kName},
      {"Submission.suite", kName},
      {"Submission.baseline_run", kName},
      {"Submission.baseline_report", kDigest},
      {"Submission.notes", {.most_bytes = 2 * limits::kPathBytes, .most_items = limits::kNotes}},
      {"Errand.run", kName},
      {"SurveyRequest.ops", kName},
      {"NodeTest.name", {.most_bytes = limits::kPathBytes}},
      {"NodeTest.model", kDigest},
      {"NodeTest.inputs", kDigest},
      {"ModelSource.name", {.most_bytes = limits::kPathBytes}},
      {"ModelSource.digest", kDigest},
      {"ExternalFile.location", {.most_bytes = limits::kPathBytes, .check = CheckLocation}},
      {"ExternalFile.digest", kDigest},
      {"InputOption.onnx_message", kDigest},
      {"SampleFile.name", {.most_bytes = limits::kPathBytes}},
      {"SampleFile.digests", kDigest},
      {"Tensor.data", kDigest},
      {"GetRunRequest.run", kName},
      {"GetReportRequest.run", kName},
      {"CancelRequest.run", kName},

      {"HeartbeatRequest.worker", {.most_bytes = limits::kWorkerBytes}},
      {"HeartbeatRequest.tokens", kName},
      {"Worker.id", kName},
      {"Worker.host", kName},
      {"Worker.pool", kName},
      {"Worker.offers", {.most_items = limits::kToolchains}},
      {"Offer.toolchain", kToolchain},
      {"Offer.fingerprint", kName},
      {"LeaseRequest.worker", kName},
      {"LeaseRequest.pool", kName},
      {"LeaseRequest.demands", {.most_items = limits::kToolchains}},
      {"Demand.toolchain", kToolchain},
      {"Demand.fingerprint", kName},
      {"CompleteRequest.outcomes", {.most_items = limits::kOutcomes}},
      {"Outcome.token", kName},
      {"Result.log", kDigest},

      {"FindMissingRequest.digests", kDigest},
      {"DownloadRequest.digests", kDigest},
      {"Chunk.data", {.most_bytes = limits::kChunkBytes}},
      {"Chunk.digest", kDigest},
  };
  constexpr std::string_view kPackage = "opgrid.v1.";
  const auto found = rules.find(field.full_name().substr(kPackage.size()));
  return found == rules.end() ? general : found->second;
}

Expected<> CheckSize(size_t bytes, const FieldDescriptor& field, const Rule& rule) {
  if (bytes <= rule.most_bytes) return {};
  return Invalid("{}.{} is past its limit of {}", field.containing_type()->name(), field.name(),
                 FormatSize(rule.most_bytes));
}

Expected<> CheckFields(const Message& message);

/// `index` is ignored unless the field is a list.
Expected<> CheckItem(const Message& owner, const FieldDescriptor& field, int index,
                     const Rule& rule) {
  const google::protobuf::Reflection& access = *owner.GetReflection();
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
    const Message& inner = field.is_repeated() ? access.GetRepeatedMessage(owner, &field, index)
                                               : access.GetMessage(owner, &field);
    TRY(CheckSize(inner.GetCachedSize(), field, rule));
    return CheckFields(inner);
  }
  if (field.cpp_type() != FieldDescriptor::CPPTYPE_STRING) return {};
  std::string spare;
  const std::string& text = field.is_repeated()
                                ? access.GetRepeatedStringReference(owner, &field, index, &spare)
                                : access.GetStringReference(owner, &field, &spare);
  TRY(CheckSize(text.size(), field, rule));
  return rule.check == nullptr ? Expected<>() : rule.check(text);
}

Expected<> CheckFields(const Message& message) {
  std::vector<const FieldDescriptor*> present;
  message.GetReflection()->ListFields(message, &present);
  for (const FieldDescriptor* field : present) {
    const Rule& rule = RuleFor(*field);
    const int items = field->is_repeated() ? message.GetReflection()->FieldSize(message, field) : 1;
    if (std::cmp_greater(items, rule.most_items)) {
      return Invalid("{} {} are past the limit of {} in one {}", items, field->name(),
                     rule.most_items, field->containing_type()->name());
    }
    for (int index = 0; index < items; ++index) TRY(CheckItem(message, *field, index, rule));
  }
  return {};
}

}  // namespace

Expected<> CheckRequest(const Message& request) {
  // It leaves each inner message's size for GetCachedSize.
  std::ignore = request.ByteSizeLong();
  return CheckFields(request);
}

}  // namespace opgrid
