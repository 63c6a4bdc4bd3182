#include "shared/process/process_tree.h"

#include <unistd.h>

#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

namespace opgrid {
namespace {

std::multimap<pid_t, Descendant> ListByParent() {
  // Counted from the field after the command's name, which may itself hold spaces.
  constexpr int kFieldsBetweenParentAndResident = 19;
  const uint64_t page_size = sysconf(_SC_PAGESIZE);

  std::multimap<pid_t, Descendant> by_parent;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", error)) {
    const std::string pid = entry.path().filename();
    if (std::isdigit(pid.front()) == 0) continue;
    std::ostringstream content;
    content << std::ifstream(entry.path() / "stat").rdbuf();
    const std::string stat = content.str();

    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    std::string skipped;
    char state = 0;
    pid_t parent = 0;
    uint64_t pages = 0;
    fields >> state >> parent;
    for (int field = 0; field < kFieldsBetweenParentAndResident; ++field) fields >> skipped;
    if (!(fields >> pages)) continue;
    by_parent.emplace(parent, Descendant{std::stoi(pid), pages * page_size, state == 'T'});
  }
  return by_parent;
}

}  // namespace

std::vector<Descendant> ListDescendants(pid_t ancestor) {
  std::multimap<pid_t, Descendant> by_parent = ListByParent();
  std::vector<Descendant> found;
  const auto add_children = [&](pid_t parent) {
    while (auto child = by_parent.extract(parent)) found.push_back(child.mapped());
  };
  add_children(ancestor);
  for (size_t next = 0; next < found.size();) add_children(found[next++].pid);
  return found;
}

uint64_t ShareOfMemory(pid_t pid) {
  const std::string table = "/proc/" + std::to_string(pid) + "/smaps_rollup";
  return ReadKernelFigure(table, "Pss:").value_or(0) << 10;
}

std::optional<uint64_t> ReadKernelFigure(const std::string& table, std::string_view name) {
  std::ifstream file(table);
  uint64_t figure = 0;
  for (std::string word; file >> word;) {
    if (word == name && file >> figure) return figure;
  }
  return std::nullopt;
}

}  // namespace opgrid
