#pragma once

#include <google/protobuf/message.h>

#include "shared/base/error.h"

namespace opgrid {

/// Holds every field of a request, at any depth, to its stated size and form. A field that has no
/// rule of its own still gets the general limits.
Expected<> CheckRequest(const google::protobuf::Message& request);

}  // namespace opgrid
