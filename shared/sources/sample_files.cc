#include "shared/sources/sample_files.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <map>
#include <ranges>
#include <set>

#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/base/units.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

constexpr size_t kOtherFilesNamed = 3;

struct FoundSample {
  fs::path path;
  v1::SampleFile::Kind kind;
  /// By the number of the input.
  std::map<int, fs::path> files;
};

v1::SampleFile::Kind KindOfSample(const fs::path& file, int& input) {
  static const RE2 image(R"(.*\.(jpe?g|jfif|png|bmp|webp|tiff?|p[bgnp]m))");
  static const RE2 test_data(R"(input_(\d{1,4})\.pb)");
  const std::string name = absl::AsciiStrToLower(file.filename().native());
  if (RE2::FullMatch(ValidUtf8(name), image)) return v1::SampleFile::KIND_IMAGE;
  if (RE2::FullMatch(name, test_data, &input)) return v1::SampleFile::KIND_TEST_DATA;
  if (name.ends_with(".npy")) return v1::SampleFile::KIND_NPY;
  return name.ends_with(".npz") ? v1::SampleFile::KIND_NPZ : v1::SampleFile::KIND_UNSPECIFIED;
}

/// Without what is hidden, such as the `._` files that macOS leaves beside photos.
Expected<std::set<fs::path>> ListVisibleFiles(const fs::path& path) try {
  if (!fs::exists(path)) return Invalid("there is no such file or folder");
  if (!fs::is_directory(path)) return std::set{path};
  std::set<fs::path> files;
  size_t entries = 0;
  std::set folders = {fs::canonical(path)};
  constexpr auto kFollowing = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator at(path, kFollowing), end; at != end; ++at) {
    if (++entries > limits::kSampleFolderEntries)
      return Invalid("it holds over {} files", limits::kSampleFolderEntries);
    const bool is_hidden = at->path().filename().native().starts_with('.');
    if (is_hidden || (at->is_directory() && !folders.insert(fs::canonical(*at)).second)) {
      at.disable_recursion_pending();
    } else if (at->is_regular_file() || (at->is_symlink() && !at->exists())) {
      files.insert(at->path());
    }
  }
  return files;
} catch (const fs::filesystem_error& error) {
  return Invalid("cannot read {}: {}", error.path1().native(), error.code().message());
}

Expected<std::string> AddSampleFile(const fs::path& file, Sources& sources) {
  std::error_code error;
  if (fs::file_size(file, error) > limits::kMessageBytes && !error)
    return Invalid("it is past the limit of {}", FormatSize(limits::kMessageBytes));
  std::string digest = TRY(DigestOfFile(file));
  sources.files_by_digest[digest] = file;
  sources.input_files.push_back(file);
  return digest;
}

}  // namespace

Expected<v1::SampleFiles> ListSampleFiles(const fs::path& path, Sources& sources) {
  const auto name_of = [&](const fs::path& file) {
    const fs::path inner = file.lexically_relative(path);
    return Printable((inner == "." || inner == ".." ? file.filename() : inner).native());
  };
  v1::SampleFiles listed;
  std::vector<FoundSample> found;
  for (const fs::path& file : TRY(ListVisibleFiles(path))) {
    int input = 0;
    const v1::SampleFile::Kind kind = KindOfSample(file, input);
    if (kind == v1::SampleFile::KIND_UNSPECIFIED) {
      if (file.extension() == ".pb" && file.filename().native().starts_with("output_")) continue;
      listed.set_others(listed.others() + 1);
      if (listed.others() <= kOtherFilesNamed) listed.add_other_names(name_of(file));
      continue;
    }
    const fs::path own = kind == v1::SampleFile::KIND_TEST_DATA ? file.parent_path() : file;
    if (found.empty() || found.back().path != own) found.push_back({own, kind});
    found.back().files[input] = file;
  }
  if (found.empty()) {
    return Invalid(
        "it has no sample{}; give JPEG, PNG, BMP, WebP or TIFF images, .npy or .npz files, or "
        "test_data_set_N folders",
        listed.others() == 0 ? "" : ", only files such as " + listed.other_names(0));
  }
  if (found.size() > limits::kSamples) listed.set_found(found.size());
  for (const FoundSample& sample : ChooseSamples(found)) {
    v1::SampleFile& file = *listed.add_files();
    file.set_name(name_of(sample.path));
    file.set_kind(sample.kind);
    for (const fs::path& each : sample.files | std::views::values)
      file.add_digests(TRY(WithContext(name_of(each), AddSampleFile(each, sources))));
  }
  return listed;
}

}  // namespace opgrid
