#pragma once

#include <string>

#include "cli/farm/farm_link.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"
#include "shared/base/files.h"

// How `opgrid web` tells other commands where the local farm's pages are.
namespace opgrid {

/// The address counts while the returned file is open, so a killed server leaves no dead links.
Expected<File> AnnouncePages(const LocalFarm& farm, const std::string& url);

/// Fills in `run.page` if this is the local farm, and its pages are being served.
void AddLocalPage(const FarmLink& farm, v1::Run& run);

}  // namespace opgrid
