#include "cli/commands/toolchain_image.h"

#include <re2/re2.h>

#include <cstdlib>

#include "shared/base/files.h"
#include "shared/base/locations.h"
#include "shared/base/text.h"
#include "shared/terminal/terminal.h"
#include "shared/toolchains/catalog.h"
#include "shared/toolchains/docker.h"
#include "shared/toolchains/preparation.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// The libraries that came with the program. The C library has to be the image's own.
Expected<std::vector<fs::path>> ListOwnLibraries(const fs::path& program) {
  static const RE2 resolved(R"(=> (/.*) \(0x)");
  static const RE2 from_system("^(/usr)?/lib(64)?/");
  std::vector<fs::path> libraries;
  const Exit exit = TRY(RunToEnd({.arguments = {"ldd", program}}, kNoTimeout, {}, [&](auto line) {
    std::string path;
    if (RE2::PartialMatch(line, resolved, &path) && !RE2::PartialMatch(path, from_system)) {
      libraries.emplace_back(path);
    }
  }));
  if (!exit.Succeeded()) return Failed("ldd {}", exit.Describe());
  return libraries;
}

Expected<> AddWorker(const Recipe& recipe, const fs::path& root) {
  for (const char* program : {"opgrid-worker", "opgrid-guard"}) {
    TRY(CopyTree(ProgramPath(program), root / "bin" / program));
  }
  for (const fs::path& library : TRY(ListOwnLibraries(ProgramPath("opgrid-worker")))) {
    TRY(CopyTree(library, root / "lib" / library.filename()));
  }
  const fs::path data = root / "share" / "opgrid";
  TRY(CopyTree(AdapterFolder(), data / "adapters"));
  for (const Recipe& shipped : {TRY(ResolveRecipe(kSecondOpinionToolchain)), recipe}) {
    const std::string name = std::format("{}-{}.yaml", shipped.name, shipped.version);
    TRY(CopyTree(shipped.file, data / "toolchains" / name));
  }
  // The worker runs as nobody, whatever the builder's umask is.
  for (const fs::path& path : fs::recursive_directory_iterator(root.parent_path())) {
    const bool is_opened = fs::is_directory(path) || path.parent_path() == root / "bin";
    fs::permissions(path, static_cast<fs::perms>(is_opened ? 0755 : 0644));
  }
  return {};
}

/// A small base has neither an installer nor certificates, and micromamba needs no libraries.
Expected<> AddInstaller(const fs::path& folder, const std::stop_token& stop) {
  const Recipe installer{.name = "micromamba",
                         .version = "2",
                         .install = Packages{.conda = {"micromamba=2", "ca-certificates"}}};
  TRY(EnsureInstalled(installer, stop, Say));
  const fs::path prefix = InstallFolder(installer);
  TRY(CopyTree(prefix / "bin" / "micromamba", folder / "micromamba"));
  const char* own_certificates = std::getenv("SSL_CERT_FILE");
  return CopyTree(own_certificates == nullptr ? prefix / "ssl" / "cacert.pem" : own_certificates,
                  folder / "certificates.pem");
}

}  // namespace

Expected<ExitStatus> BuildImage(const ImageOptions& options, const std::stop_token& stop) {
  const Recipe recipe = TRY(ResolveRecipe(options.toolchain)).Host();
  const std::string tag = options.tag.empty() ? DefaultImage(recipe) : options.tag;
  const ScratchFolder context = TRY(ScratchFolder::CreateIn(CacheFolder()));
  TRY(CopyTree(DataFolder() / "images" / "Dockerfile", context.path() / "Dockerfile"));
  TRY(AddWorker(recipe, context.path() / "opgrid"));
  TRY(AddInstaller(context.path() / "installer", stop));

  // The host's network, so that the install reaches whatever the host's would.
  Command build{.arguments = {"docker", "build", "--force-rm", "--network=host", "--tag", tag,
                              context.path()}};
  for (const std::string& argument :
       {"BASE=" + options.base, std::format("TOOLCHAIN={}@{}", recipe.name, recipe.version),
        std::format("PREFIX={}",
                    recipe.install ? InstallFolder(recipe, kImageCache).native() : kImageRoot)}) {
    build.arguments.push_back("--build-arg=" + argument);
  }
  const Exit exit = TRY(RunToEnd(build, kNoTimeout, stop, Say));
  if (!exit.Succeeded()) return Failed("cannot build {}: docker {}", tag, exit.Describe());
  Print(Printable(tag) + "\n");
  return ExitStatus::kClean;
}

}  // namespace opgrid
