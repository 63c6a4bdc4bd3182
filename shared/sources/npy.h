#pragma once

#include <string_view>

#include "shared/base/error.h"
#include "shared/models/value.h"

namespace opgrid {

bool IsNpy(std::string_view bytes);

/// Reads what numpy.save writes, in either byte order and either axis order.
Expected<Value> ParseNpy(std::string_view bytes);
Expected<Sizes> ReadNpyShape(std::string_view bytes);
/// Some rows of its first axis, which it must have. The other rows are not read if that can be.
Expected<Value> ParseNpyRows(std::string_view bytes, int64_t first, int64_t count);

/// Fails unless NumPy has the tensor's type.
Expected<std::string> FormatNpy(const Value& tensor);

}  // namespace opgrid
