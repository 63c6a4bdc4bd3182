#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/error.h"
#include "shared/tensors/element_type.h"

namespace opgrid {

/// Nothing for a negative size, or for more elements than any machine holds.
std::optional<uint64_t> CountElements(std::span<const int64_t> shape);

/// The length of the raw data. Not for strings.
uint64_t CountBytes(const ElementType& type, uint64_t elements);

/// Where the element with this row-major position lies. No size may be 0.
std::vector<int64_t> IndexOfElement(uint64_t element, std::span<const int64_t> shape);

/// "[1, 3, 224, 224]".
std::string FormatShape(std::span<const int64_t> shape);

/// Adds an element to the data of a string tensor.
void AppendString(std::string& data, std::string_view element);
Expected<std::vector<std::string_view>> SplitStrings(std::string_view data);

}  // namespace opgrid
