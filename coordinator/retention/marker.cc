#include "coordinator/retention/marker.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <set>
#include <tuple>

#include "opgrid/v1/run.pb.h"
#include "shared/base/digest.h"
#include "shared/base/files.h"

namespace opgrid {
namespace {

namespace protobuf = google::protobuf;

// From protobuf's encoding guide: a tag is the field's number, then three bits for its wire type.
constexpr int kWireTypeBits = 3;
enum WireType : uint32_t { kVarint = 0, kFixed64 = 1, kLengthDelimited = 2, kFixed32 = 5 };

/// Returns false for any other wire type. No record has a group.
bool SkipNumber(protobuf::io::CodedInputStream& input, uint32_t wire_type) {
  if (wire_type == kFixed64 || wire_type == kFixed32) {
    return input.Skip(wire_type == kFixed64 ? sizeof(uint64_t) : sizeof(uint32_t));
  }
  uint64_t ignored = 0;
  return wire_type == kVarint && input.ReadVarint64(&ignored);
}

constexpr size_t kDigestLength = 64;

/// Fields whose blobs refer to no others.
bool HoldsPlainData(std::string_view field) {
  static const std::set<std::string_view> fields = {
      "opgrid.v1.Case.data",           "opgrid.v1.ExpectedOutput.undecided",
      "opgrid.v1.ExternalFile.digest", "opgrid.v1.InputOption.onnx_message",
      "opgrid.v1.ModelSource.digest",  "opgrid.v1.Result.log",
      "opgrid.v1.SampleFile.digests",  "opgrid.v1.Tensor.data",
      "opgrid.v1.Trial.model",         "opgrid.v1.ExpectedOutput.pieces",
      "opgrid.v1.NodeTest.model",      "opgrid.v1.NodeTest.inputs"};
  return fields.contains(field);
}

/// A wrong guess would hide references, so only these fields are trusted.
Marker::Type TypeHeldBy(std::string_view field) {
  static const Marker::Type trial = v1::Trial::descriptor();
  static const std::map<std::string_view, Marker::Type> types = {
      {"opgrid.v1.BundlePart.trial", trial},
      {"opgrid.v1.Case.trial", trial},
      {"opgrid.v1.Culprit.trial", trial},
      {"opgrid.v1.Derived.glue_trial", trial},
      {"opgrid.v1.Derived.trial", trial},
      {"opgrid.v1.Edge.trial", trial},
      {"opgrid.v1.Model.trial", trial},
      {"opgrid.v1.Pack.trial", trial},
      {"opgrid.v1.Twin.trial", trial},
      {"opgrid.v1.Submission.baseline_report", v1::Report::descriptor()}};
  const auto found = types.find(field);
  return found == types.end() ? nullptr : found->second;
}

/// Takes bytes in pieces, and finds the first 64 of each run of hex digits. In a message, the byte
/// before a digest is its length and no hex digit, but the tag after it can be one.
class DigestFinder {
 public:
  void Feed(std::string_view bytes, const auto& found) {
    for (const char byte : bytes) {
      if ((byte < '0' || byte > '9') && (byte < 'a' || byte > 'f')) {
        run_.clear();
      } else if (run_.size() < kDigestLength) {
        run_ += byte;
        if (run_.size() == kDigestLength) found(run_);
      }
    }
  }

 private:
  std::string run_;
};

absl::uint128 KeyOf(std::string_view digest) {
  absl::uint128 key = 0;
  std::ignore = absl::SimpleHexAtoi(digest.substr(0, kDigestLength / 2), &key);
  return key;
}

}  // namespace

Expected<> Marker::MarkBlob(std::string_view digest, Type type) {
  if (IsDigest(digest)) Note(digest, type, /*open=*/true);
  return FollowAll();
}

Expected<> Marker::MarkFrom(std::string_view record, Type type) {
  protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(record.data()),
                                       static_cast<int>(record.size()));
  if (type == nullptr || !Walk(input, type)) NoteField(record, nullptr);
  return FollowAll();
}

Expected<> Marker::MarkFromFile(const std::filesystem::path& file, Type type) {
  TRY(ReadRecord(file, type));
  return FollowAll();
}

bool Marker::IsMarked(std::string_view digest) const { return marked_.contains(KeyOf(digest)); }

void Marker::Note(std::string_view digest, Type type, bool open) {
  const absl::uint128 key = KeyOf(digest);
  marked_.insert(key);
  if (open && opened_.emplace(key, type).second) to_open_.emplace_back(digest, type);
}

void Marker::NoteField(std::string_view text, const protobuf::FieldDescriptor* field) {
  const std::string_view name = field == nullptr ? "" : field->full_name();
  DigestFinder().Feed(text, [&](std::string_view digest) {
    Note(digest, TypeHeldBy(name), !HoldsPlainData(name));
  });
}

/// Returns false if the input is no such message.
bool Marker::Walk(protobuf::io::CodedInputStream& input, Type type) {
  while (const uint32_t tag = input.ReadTag()) {
    if (const uint32_t wire_type = tag % (1U << kWireTypeBits); wire_type != kLengthDelimited) {
      if (!SkipNumber(input, wire_type)) return false;
      continue;
    }
    int length = 0;
    if (!input.ReadVarintSizeAsInt(&length)) return false;
    const protobuf::FieldDescriptor* field =
        type->FindFieldByNumber(static_cast<int>(tag >> kWireTypeBits));
    if (field != nullptr && field->message_type() != nullptr) {
      const auto [outer_limit, depth_left] = input.IncrementRecursionDepthAndPushLimit(length);
      if (depth_left < 0 || !Walk(input, field->message_type()) ||
          !input.DecrementRecursionDepthAndPopLimit(outer_limit)) {
        return false;
      }
    } else if (std::cmp_less(length, kDigestLength)) {
      if (!input.Skip(length)) return false;
    } else {
      std::string text;
      if (!input.ReadString(&text, length)) return false;
      NoteField(text, field);
    }
  }
  return input.ConsumedEntireMessage();
}

Expected<> Marker::ReadRecord(const std::filesystem::path& file, Type type) {
  if (stop_.stop_requested()) return Failed("interrupted");
  if (access(file.c_str(), F_OK) != 0 && errno == ENOENT) return {};
  if (type != nullptr) {
    const File opened = TRY(File::Open(file, O_RDONLY));
    protobuf::io::FileInputStream bytes(opened.descriptor());
    protobuf::io::CodedInputStream input(&bytes);
    if (Walk(input, type) && bytes.GetErrno() == 0) return {};
  }
  DigestFinder finder;
  return ReadChunks(file, [&](std::string_view chunk) -> Expected<> {
    if (stop_.stop_requested()) return Failed("interrupted");
    finder.Feed(chunk, [&](std::string_view digest) { Note(digest, nullptr, /*open=*/true); });
    return {};
  });
}

Expected<> Marker::FollowAll() {
  while (!to_open_.empty()) {
    const auto [digest, type] = std::move(to_open_.back());
    to_open_.pop_back();
    TRY(ReadRecord(folder_ / digest.substr(0, 2) / digest, type));
  }
  return {};
}

}  // namespace opgrid
