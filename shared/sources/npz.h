#pragma once

#include <map>
#include <string>
#include <string_view>

#include "shared/base/error.h"
#include "shared/models/bytes.h"

namespace opgrid {

/// Each array's .npy file, by the array's name.
using NpyFiles = std::map<std::string, Bytes>;

/// Reads what numpy.savez and numpy.savez_compressed write.
Expected<NpyFiles> UnpackNpz(std::string_view archive);
Expected<std::string> PackNpz(const NpyFiles& files);

}  // namespace opgrid
