#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "opgrid/v1/export.pb.h"
#include "shared/base/error.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// The folder that a person carries to a device and back. worker/boards/scripts/run.sh knows its
/// layout too.
class ExportFolder {
 public:
  /// The name of the control's payload, among those of the cases.
  static constexpr std::string_view kControl = "control";

  explicit ExportFolder(std::filesystem::path root) : root_(std::move(root)) {}

  std::filesystem::path Runner() const { return root_ / "run.sh"; }
  std::filesystem::path PayloadFolder(std::string_view name) const;
  std::filesystem::path Results() const { return root_ / "results"; }

  /// The names of the cases that wait for the device, and of those that it has answered.
  std::set<std::string> ListPayloads() const;
  std::set<std::string> ListResults() const;

  Expected<> Describe(const v1::Export& manifest) const;
  Expected<v1::Export> ReadDescription() const;

  Expected<> Keep(std::string_view name, const v1::Compilation& compilation) const;
  /// kNotFound for a trial that was not exported.
  Expected<v1::Compilation> Recall(std::string_view name) const;

 private:
  std::filesystem::path Record(std::string_view name) const;

  std::filesystem::path root_;
};

/// All of an export's manifest that comes from its toolchain.
v1::Export DescribeToolchain(const Toolchain& toolchain);

/// A stand-in that judges as the exported toolchain does. It has no command to run.
Expected<Toolchain> RecallToolchain(const v1::Export& manifest);

}  // namespace opgrid
