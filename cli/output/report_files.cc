#include "cli/output/report_files.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <format>
#include <ranges>
#include <vector>

#include "report/analysis/grid.h"
#include "report/formats/csv_report.h"
#include "report/formats/junit_report.h"
#include "report/formats/markdown_report.h"
#include "report/json/json_report.h"
#include "report/page/html_report.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/base/user_file.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// HTML is last, as only it waits for the coordinator.
constexpr std::array kReportFormats = {
    ReportFormat{"--json", "Write every result as JSON",
                 [](const Grid& grid, const ReportOrigin&) { return RenderJson(grid); }},
    ReportFormat{"--junit", "Write JUnit XML for a CI server",
                 [](const Grid& grid, const ReportOrigin& origin) {
                   return RenderJunit(grid, origin.server);
                 }},
    ReportFormat{"--csv", "Write a table for a spreadsheet",
                 [](const Grid& grid, const ReportOrigin&) { return RenderCsv(grid); }},
    ReportFormat{"--markdown", "Write a summary for a pull request",
                 [](const Grid& grid, const ReportOrigin&) { return RenderMarkdown(grid); }},
    ReportFormat{"--html", "Write a page to explore, which works offline",
                 [](const Grid& grid, const ReportOrigin& origin) {
                   return RenderHtml(grid, origin.server, origin.logs);
                 }}};

bool IsStandardOutput(const fs::path& file) { return file == "-"; }

/// Where a write would land, also through a link to a file that does not exist yet.
fs::path Destination(const fs::path& file) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  fs::path path = fs::absolute(file, error);
  for (int link = 0; link < kMostLinks && fs::is_symlink(path, error); ++link) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  const fs::path canonical = fs::weakly_canonical(path, error);
  return error ? path : canonical;
}

bool IsSameFile(const fs::path& left, const fs::path& right) {
  if (IsStandardOutput(left) || IsStandardOutput(right)) return left == right;
  std::error_code error;
  // Any number of reports may go to /dev/null.
  if (fs::is_character_file(left, error)) return false;
  return fs::equivalent(left, right, error) || Destination(left) == Destination(right);
}

Expected<> CheckName(const fs::path& file, std::span<const fs::path> inputs) {
  if (IsStandardOutput(file)) return {};
  if (file.empty()) return Invalid("the file's name is empty");
  if (std::ranges::any_of(inputs, [&](const fs::path& input) { return IsSameFile(file, input); })) {
    return Invalid("{} is an input, and would be overwritten", file.native());
  }
  TRY(CheckIsNoModelName(file));
  if (file.native().starts_with('-'))
    return Invalid("a file's name must follow, not {}", file.native());
  if (!file.has_filename()) return Invalid("{} is a folder", file.native());
  // Some file systems say so only when the file is made.
  if (file.filename().native().size() > NAME_MAX) return Invalid("the file's name is too long");
  return {};
}

Expected<> CheckWritable(const fs::path& file) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (fs::is_directory(status)) return Invalid("{} is a folder", file.native());
  if (status.type() == fs::file_type::none) {
    return Invalid("cannot write {}: {}", file.native(), error.message());
  }
  if (fs::exists(status) && access(file.c_str(), W_OK) != 0)
    return SystemError("write", file.native());
  // A plain file is replaced by one that is made beside it.
  const bool needs_folder =
      !fs::exists(status) || fs::is_regular_file(fs::symlink_status(file, error));
  if (needs_folder && access(Destination(file).parent_path().c_str(), W_OK) != 0) {
    return SystemError("write", file.native());
  }
  return {};
}

/// Whatever its cause, a file that cannot be written is the command line's fault at this point.
Expected<> BlameFlag(std::string_view flag, const Expected<>& outcome) {
  if (outcome) return {};
  return Invalid("{}: {}", flag, outcome.error().message);
}

Expected<> WriteReport(const fs::path& file, std::string_view text) {
  if (!IsStandardOutput(file)) return ReplaceFile(file, text);
  Print(text);
  return CheckPrinted();
}

}  // namespace

std::span<const ReportFormat> ReportFormats() { return kReportFormats; }

bool UsesStandardOutput(const ReportFiles& files) {
  return std::ranges::any_of(std::views::values(files), IsStandardOutput);
}

Expected<> CheckReportFiles(const ReportFiles& files, std::span<const fs::path> inputs) {
  for (const auto& [flag, file] : files) {
    TRY(BlameFlag(flag, CheckName(file, inputs)));
    for (const auto& [other_flag, other] : files) {
      if (other_flag <= flag || !IsSameFile(file, other)) continue;
      return Invalid("{} and {} would both write to {}", flag, other_flag,
                     IsStandardOutput(file) ? "standard output" : file.native());
    }
  }
  // All folders come first, since one file's folder may be another file's name.
  for (const auto& [flag, file] : files) {
    TRY(BlameFlag(flag, CreateFolders(fs::absolute(file).parent_path())));
  }
  for (const auto& [flag, file] : files) {
    if (!IsStandardOutput(file)) TRY(BlameFlag(flag, CheckWritable(file)));
  }
  return {};
}

Expected<> WriteReportFiles(const ReportFiles& files, const v1::Report& report,
                            const ReportOrigin& origin) {
  if (files.empty()) return {};
  const Grid grid(report);
  std::vector<std::string> failures;
  for (const ReportFormat& format : kReportFormats) {
    if (!files.contains(format.flag)) continue;
    const Expected<> written = WriteReport(files.at(format.flag), format.render(grid, origin));
    if (!written) failures.push_back(std::format("{}: {}", format.flag, written.error().message));
  }
  if (failures.empty()) return {};
  return Failed("run {} is stored, but its report is not written: {}", report.run().id(),
                Join(failures, "; "));
}

}  // namespace opgrid
