#include "shared/models/bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shared/base/files.h"

namespace opgrid {

Bytes Bytes::Own(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {*owner, owner};
}

Expected<Bytes> ReadPart(const std::filesystem::path& file, uint64_t offset, uint64_t length) {
  // A process may hold only so many mappings.
  constexpr uint64_t kWorthMapping = 1 << 20;
  if (length == 0) return Bytes::Own({});
  const File opened = TRY(File::Open(file, O_RDONLY));
  const uint64_t lead = offset % sysconf(_SC_PAGESIZE);
  void* const start = mmap(nullptr, lead + length, PROT_READ, MAP_PRIVATE, opened.descriptor(),
                           static_cast<off_t>(offset - lead));
  if (start == MAP_FAILED) return SystemError("read", file.native());
  const Bytes mapped{{static_cast<const char*>(start) + lead, length},
                     {start, [size = lead + length](void* at) { munmap(at, size); }}};
  const bool aligned = offset % sizeof(double) == 0;
  return length >= kWorthMapping && aligned ? mapped : Bytes::Own(std::string(mapped.view));
}

Expected<Bytes> ReadWhole(const std::filesystem::path& file) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(file, error);
  if (error) return Failed("cannot read {}: {}", file.native(), error.message());
  return ReadPart(file, 0, size);
}

}  // namespace opgrid
