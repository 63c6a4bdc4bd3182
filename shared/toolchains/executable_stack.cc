#include "shared/toolchains/executable_stack.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>
#include <optional>

#include "shared/base/files.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

template <typename Record>
bool ReadRecordAt(const File& file, off_t offset, Record& record) {
  return pread(file.descriptor(), &record, sizeof(record), offset) == sizeof(record);
}

/// Where the flags of the stack's program header are, if they ask for execution.
std::optional<off_t> FindStackFlags(const File& file) {
  Elf64_Ehdr header{};
  if (!ReadRecordAt(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_DYN) {
    return std::nullopt;
  }
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    const auto offset = static_cast<off_t>(header.e_phoff + index * header.e_phentsize);
    Elf64_Phdr segment{};
    if (!ReadRecordAt(file, offset, segment)) break;
    if (segment.p_type == PT_GNU_STACK && (segment.p_flags & PF_X) != 0) {
      return offset + offsetof(Elf64_Phdr, p_flags);
    }
  }
  return std::nullopt;
}

Expected<> ClearExecutableStack(const fs::path& library) {
  const std::optional<off_t> offset = FindStackFlags(TRY(File::Open(library, O_RDONLY)));
  if (!offset) return {};
  // The file may be a hard link into the installer's cache, or be loaded at this moment.
  const fs::path copy = library.native() + ".partial";
  File file = TRY(File::Open(copy, O_WRONLY | O_CREAT | O_TRUNC));
  TRY(ReadChunks(library, [&](std::string_view chunk) { return file.Write(chunk); }));
  const Elf64_Word flags = PF_R | PF_W;
  if (pwrite(file.descriptor(), &flags, sizeof(flags), *offset) != sizeof(flags)) {
    return SystemError("write", copy.native());
  }
  return MoveOver(copy, library);
}

}  // namespace

Expected<> ClearExecutableStacks(const fs::path& folder) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    const bool is_library = name.ends_with(".so") || name.contains(".so.");
    if (is_library && !name.ends_with(".partial") &&
        is_regular_file(entry->symlink_status(error))) {
      TRY(ClearExecutableStack(entry->path()));
    }
  }
  if (error) return Failed("cannot list {}: {}", folder.native(), error.message());
  return {};
}

}  // namespace opgrid
