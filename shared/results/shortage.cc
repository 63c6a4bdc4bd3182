#include "shared/results/shortage.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

namespace opgrid {

bool SpeaksOfShortage(std::string_view text) {
  static const RE2 shortage(
      "(?i)"
      // Memory.
      R"((^|[^a-z])out.?of.?(host.|device.|gpu.|heap.)?mem|bad_alloc|memoryerror|\boom(\b|.?kill)|\benomem\b)"
      "|memory (is )?exhausted|exhausted.{0,20}memory|resources?.?exhausted"
      "|(insufficient|not enough|not have enough|no more|no free)( \\w+)? (memory|space|storage)"
      "|(cannot|can't|can not|could not|couldn't|failed to|fail to|unable to) (m|re)?alloc"
      R"(|alloc\w*(\(\w*\))?:? (has )?(fail|error)|alloc_failed|could not be allocated)"
      "|failed to map segment|mmap(\\(\\))? failed"
      // Disk.
      R"(|no space left|(disk|device|file ?system|storage) (is )?full|\bout of (disk|space))"
      R"(|quota exceeded|exceeded.{0,20}quota|\be(nospc|dquot)\b|file too large)"
      "|read-only file system|input/output error|stale (nfs )?file handle"
      // Descriptors, processes and threads.
      R"(|too many (open )?(files|processes|threads)|\be[mn]file\b|resource temporarily unavailable)"
      "|(cannot|can't|could not|failed to|unable to) (fork|(create|start|spawn)( \\w+){0,2} thread)"
      "|(pthread_create|thread creation|fork(\\(\\))?) failed",
      RE2::Latin1);
  // A compiler's plan for the chip's own memory does not depend on the machine.
  static const RE2 on_chip(
      R"((?i)(^|[^a-z])(sram|[vd]?tcm|lmem|cbuf|on.?chip|local mem\w*|scratchpad|registers?)([^a-z]|$))",
      RE2::Latin1);
  if (!RE2::PartialMatch(text, shortage)) return false;
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  return std::ranges::any_of(lines, [](std::string_view line) {
    return RE2::PartialMatch(line, shortage) && !RE2::PartialMatch(line, on_chip);
  });
}

}  // namespace opgrid
