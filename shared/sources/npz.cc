#include "shared/sources/npz.h"

#include <absl/cleanup/cleanup.h>
#include <miniz/miniz.h>

#include "shared/base/units.h"
#include "shared/models/limits.h"

namespace opgrid {
namespace {

constexpr std::string_view kNpySuffix = ".npy";

auto ZipFailure(mz_zip_archive& zip) {
  return Invalid("it is no sound .npz file: {}",
                 mz_zip_get_error_string(mz_zip_get_last_error(&zip)));
}

}  // namespace

Expected<NpyFiles> UnpackNpz(std::string_view archive) {
  mz_zip_archive zip{};
  const absl::Cleanup close = [&] { mz_zip_end(&zip); };
  if (mz_zip_reader_init_mem(&zip, archive.data(), archive.size(), 0) == 0) return ZipFailure(zip);
  NpyFiles files;
  uint64_t room = limits::kActivationBytes;
  for (mz_uint index = 0; index < mz_zip_reader_get_num_files(&zip); ++index) {
    mz_zip_archive_file_stat entry;
    if (mz_zip_reader_file_stat(&zip, index, &entry) == 0) return ZipFailure(zip);
    std::string_view name = entry.m_filename;
    if (!name.ends_with(kNpySuffix)) continue;
    name.remove_suffix(kNpySuffix.size());
    if (entry.m_uncomp_size > room)
      return Invalid("its arrays are past the limit of {}", FormatSize(limits::kActivationBytes));
    room -= entry.m_uncomp_size;
    std::string bytes(entry.m_uncomp_size, '\0');
    if (mz_zip_reader_extract_to_mem(&zip, index, bytes.data(), bytes.size(), 0) == 0)
      return ZipFailure(zip);
    files[std::string(name)] = Bytes::Own(std::move(bytes));
  }
  return files;
}

Expected<std::string> PackNpz(const NpyFiles& files) {
  mz_zip_archive zip{};
  const absl::Cleanup close = [&] { mz_zip_end(&zip); };
  if (mz_zip_writer_init_heap_v2(&zip, 0, 0, MZ_ZIP_FLAG_WRITE_ZIP64) == 0) return ZipFailure(zip);
  for (const auto& [name, bytes] : files) {
    // The library takes no name that begins with a slash, as those of PyTorch's tensors do.
    const std::string entry = name.substr(std::min(name.find_first_not_of('/'), name.size()));
    if (mz_zip_writer_add_mem(&zip, (entry + std::string(kNpySuffix)).c_str(), bytes.view.data(),
                              bytes.view.size(), MZ_NO_COMPRESSION) == 0) {
      return ZipFailure(zip);
    }
  }
  void* data = nullptr;
  size_t size = 0;
  if (mz_zip_writer_finalize_heap_archive(&zip, &data, &size) == 0) return ZipFailure(zip);
  const absl::Cleanup release = [&] { mz_free(data); };
  return std::string(static_cast<const char*>(data), size);
}

}  // namespace opgrid
