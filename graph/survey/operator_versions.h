#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What ONNX's schemas say about the opsets and types in which to test an operator.
namespace opgrid {

/// What most exporters write and most toolchains take.
inline constexpr int64_t kUsualOpset = 13;

/// The opset of the plain case, then the later ones that changed the operator. A case takes the
/// first in which it is valid.
std::vector<int64_t> ListUsualOpsets(const std::string& op);

/// The values of the choice "opset". One that changed the inputs or attributes comes before one
/// that only added types.
std::string DescribeOpsets(const std::string& op);

/// The values of the choice "type": those that the first input may have.
std::string DescribeTypes(const std::string& op);

/// Of the default domain, in any opset.
std::vector<std::string> ListStandardOperators();

}  // namespace opgrid
