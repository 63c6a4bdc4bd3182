#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/numeric/int128.h>

#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "shared/base/error.h"

namespace google::protobuf {
class Descriptor;
class FieldDescriptor;
namespace io {
class CodedInputStream;
}
}  // namespace google::protobuf

namespace opgrid {

/// Finds the blobs that records lead to.
///
/// It is conservative, so that a new field cannot be forgotten: whatever looks like a digest, in
/// any field, keeps that blob, and the blob is searched for digests in turn. What it knows about
/// particular fields only saves it from reading tensors and models. It reads the wire format
/// directly, so a report of any size takes no memory.
class Marker {
 public:
  /// Null for bytes of an unknown kind.
  using Type = const google::protobuf::Descriptor*;

  Marker(std::filesystem::path blob_folder, std::stop_token stop)
      : folder_(std::move(blob_folder)), stop_(std::move(stop)) {}

  /// After an error the marks are incomplete, and nothing may be removed by them. A blob that is
  /// missing is no error.
  Expected<> MarkBlob(std::string_view digest, Type type);
  Expected<> MarkFrom(std::string_view record, Type type);
  Expected<> MarkFromFile(const std::filesystem::path& file, Type type);

  bool IsMarked(std::string_view digest) const;

 private:
  void Note(std::string_view digest, Type type, bool open);
  void NoteField(std::string_view text, const google::protobuf::FieldDescriptor* field);
  bool Walk(google::protobuf::io::CodedInputStream& input, Type type);
  Expected<> ReadRecord(const std::filesystem::path& file, Type type);
  Expected<> FollowAll();

  const std::filesystem::path folder_;
  const std::stop_token stop_;
  // Half of a digest is as unique as need be, and there can be millions.
  absl::flat_hash_set<absl::uint128> marked_;
  absl::flat_hash_set<std::pair<absl::uint128, Type>> opened_;
  std::vector<std::pair<std::string, Type>> to_open_;
};

}  // namespace opgrid
