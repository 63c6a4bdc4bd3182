#pragma once

#include <string>
#include <string_view>

#include "opgrid/v1/plan.pb.h"
#include "shared/base/error.h"
#include "shared/models/value.h"

namespace opgrid {

/// Turns image files into tensors for one input.
class ImageInput {
 public:
  /// Fails unless the shape is that of an image, and the preprocessing fits it.
  static Expected<ImageInput> For(int32_t type, Sizes shape, v1::Preprocessing preprocessing);

  /// Each item of a batch gets the same image.
  Expected<Value> Read(std::string_view file) const;
  /// What happens to an image, for people.
  std::string Describe() const;

 private:
  int32_t type_ = kFloat32;
  Sizes shape_;
  /// With nothing left unset.
  v1::Preprocessing settings_;
  int channels_ = 0;
  int height_ = 0;
  int width_ = 0;
};

}  // namespace opgrid
