#include "shared/toolchains/boards_file.h"

#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/base/user_file.h"
#include "shared/toolchains/yaml_reader.h"

namespace opgrid {
namespace {

constexpr uint64_t kLargestBoardsFile = 1 << 20;

namespace fs = std::filesystem;
using Transport = BoardSettings::Transport;

constexpr size_t kMostBoards = 256;

auto ReadMatching(const RE2& pattern, std::string_view expectation) {
  return [&pattern, expectation](const YamlValue& value) -> Expected<std::string> {
    std::string text = TRY(value.Text());
    if (RE2::FullMatch(text, pattern)) return text;
    return value.Mistake(std::format("'{}' is not {}", Printable(text), expectation));
  };
}

Expected<std::map<std::string, std::string>> ReadVariables(const YamlValue& map) {
  static const RE2 shell_name(R"([A-Za-z_]\w*)");
  std::map<std::string, std::string> variables;
  for (const auto& [name, value] : TRY(map.Entries())) {
    if (!RE2::FullMatch(name, shell_name)) return value.Mistake("not the name of a variable");
    variables[name] = TRY(value.Text());
  }
  return variables;
}

Expected<std::vector<std::string>> ReadIds(const YamlValue& list) {
  std::vector<std::string> ids;
  for (const YamlValue& item : TRY(list.Items())) {
    ids.push_back(TRY(item.As(ToolchainId::Parse)).Text());
  }
  if (ids.empty()) return list.Mistake("list an id, or leave the key out to mean all");
  return ids;
}

/// The keys that `defaults` may have too.
std::map<std::string_view, YamlValue::Reader> SharedReaders(BoardSettings& board) {
  static const RE2 folder(R"((/[\w-][\w.-]*)+/?)");
  const auto duration = [](const YamlValue& value) { return value.As(ParseDuration); };
  return {
      {"options", Into(board.options, &YamlValue::Texts)},
      {"toolchains", Into(board.toolchains, ReadIds)},
      {"folder",
       Into(board.folder, ReadMatching(folder, "an absolute path of letters, digits and '._-'"))},
      {"environment", Into(board.environment, ReadVariables)},
      {"health", Into(board.health, &YamlValue::Text)},
      {"reset", Into(board.reset, &YamlValue::Texts)},
      {"link_timeout", Into(board.link_timeout, duration)},
      {"copy_timeout", Into(board.copy_timeout, duration)},
      {"boot_timeout", Into(board.boot_timeout, duration)},
      {"recheck", Into(board.recheck, duration)},
  };
}

Expected<BoardSettings> ReadBoard(const YamlValue& item, BoardSettings board,
                                  const fs::path& here) {
  static const RE2 name(R"([\w.@:-]{1,64})");
  static const RE2 address(R"([^-\s]\S*)");
  std::optional<std::string> ssh;
  std::optional<std::string> adb;
  auto readers = SharedReaders(board);
  readers.insert({
      {"name", Into(board.name, ReadMatching(name, "up to 64 letters, digits and '._-@:'"))},
      {"ssh", Into(ssh, ReadMatching(address, "one word, such as root@10.0.0.5; see 'options'"))},
      {"adb", Into(adb, ReadMatching(address, "one word, a serial as 'adb devices' prints it"))},
  });
  TRY(item.ReadEntries(readers));
  if (ssh.has_value() == adb.has_value()) return item.Mistake("give either 'ssh' or 'adb'");

  board.transport = ssh ? Transport::kSsh : Transport::kAdb;
  board.address = ssh ? *ssh : *adb;
  if (board.name.empty()) board.name = ValidUtf8(board.address);
  // Android has no /tmp.
  if (board.folder.empty()) board.folder = ssh ? "/tmp/opgrid" : "/data/local/tmp/opgrid";
  for (std::vector<std::string>* arguments : {&board.options, &board.reset}) {
    for (std::string& argument : *arguments) {
      absl::StrReplaceAll(
          {{"{here}", here.native()}, {"{name}", board.name}, {"{address}", board.address}},
          &argument);
    }
  }
  if (!board.reset.empty() && board.reset.front().contains('/')) {
    board.reset.front() = (here / board.reset.front()).lexically_normal();
  }
  return board;
}

Expected<std::vector<BoardSettings>> LoadBoards(const fs::path& file) {
  BoardSettings defaults;
  std::vector<YamlValue> items;
  TRY(TRY(YamlValue::Parse(TRY(ReadUserText(file, "a file of boards", kLargestBoardsFile)), file))
          .ReadEntries({
              {"defaults",
               [&](const YamlValue& value) { return value.ReadEntries(SharedReaders(defaults)); }},
              {"boards", Into(items, &YamlValue::Items)},
          }));
  if (items.empty() || items.size() > kMostBoards) {
    return Invalid("{}: 'boards' must list from 1 to {} boards", file.native(), kMostBoards);
  }

  std::vector<BoardSettings> boards;
  for (const YamlValue& item : items) {
    BoardSettings board = TRY(ReadBoard(item, defaults, fs::absolute(file).parent_path()));
    for (const BoardSettings& earlier : boards) {
      if (earlier.Route() == board.Route()) return item.Mistake(board.address + " is listed twice");
      if (earlier.name == board.name) return item.Mistake("two are named " + board.name);
    }
    boards.push_back(std::move(board));
  }
  return boards;
}

}  // namespace

std::string BoardSettings::Route() const {
  return std::format("{} {} {}", transport == Transport::kSsh ? "ssh" : "adb", Join(options, " "),
                     address);
}

Expected<std::vector<BoardSettings>> ChooseBoards(const fs::path& file,
                                                  const std::vector<Toolchain>& toolchains) {
  std::vector<std::string> ids;
  for (const Toolchain& toolchain : toolchains) {
    if (toolchain.RunsOnBoard()) ids.push_back(toolchain.id().Text());
  }
  if (file.empty()) {
    if (ids.empty()) return {};
    return Invalid("{} runs on a board: list yours with --boards FILE, or use 'opgrid export'",
                   ids.front());
  }
  if (ids.empty()) return Invalid("--boards: no toolchain here has a 'board' in its recipe");

  std::vector<BoardSettings> boards = TRY(LoadBoards(file));
  for (BoardSettings& board : boards) {
    const std::vector<std::string> listed = std::exchange(board.toolchains, ids);
    if (listed.empty()) continue;
    std::erase_if(board.toolchains,
                  [&](const std::string& id) { return !std::ranges::contains(listed, id); });
  }
  std::erase_if(boards, [](const BoardSettings& board) { return board.toolchains.empty(); });
  for (const std::string& id : ids) {
    const auto runs_it = [&](const BoardSettings& board) {
      return std::ranges::contains(board.toolchains, id);
    };
    if (std::ranges::none_of(boards, runs_it)) {
      return Invalid("{}: no board has {} among its 'toolchains'", file.native(), id);
    }
  }
  return boards;
}

}  // namespace opgrid
