#include "graph/samples/image_input.h"

#include <leptonica/allheaders.h>
#include <libexif/exif-data.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "shared/base/text.h"
#include "shared/models/limits.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

using Settings = v1::Preprocessing;
using Picture = std::unique_ptr<PIX, decltype([](PIX* pix) { pixDestroy(&pix); })>;

const l_uint8* BytesOfFile(std::string_view file) {
  return reinterpret_cast<const l_uint8*>(file.data());
}

/// From 1 to 8, as EXIF numbers them.
int OrientationOf(std::string_view file) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(BytesOfFile(file), file.size()), exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < sizeof(ExifShort)) return 1;
  return std::clamp<int>(exif_get_short(entry->data, exif_data_get_byte_order(exif.get())), 1, 8);
}

/// Upright, in RGB, and on white where it is transparent.
Expected<Picture> Decode(std::string_view file) {
  // Clockwise, after the mirroring of the orientations 2, 4, 5 and 7.
  constexpr std::array kQuarterTurns = {0, 0, 2, 2, 3, 1, 1, 3};
  setMsgSeverity(L_SEVERITY_NONE);
  int width = 0;
  int height = 0;
  if (pixReadHeaderMem(BytesOfFile(file), file.size(), nullptr, &width, &height, nullptr, nullptr,
                       nullptr) != 0) {
    return Invalid("it is no JPEG, PNG, BMP, WebP or TIFF image");
  }
  if (int64_t{width} * height > limits::kImagePixels)
    return Invalid("it has over {} million pixels", limits::kImagePixels / 1'000'000);
  Picture picture(pixReadMem(BytesOfFile(file), file.size()));
  if (picture) picture.reset(pixConvertTo32(picture.get()));
  if (picture) picture.reset(pixRemoveAlpha(picture.get()));
  const int orientation = OrientationOf(file);
  if (picture && std::ranges::contains(std::array{2, 4, 5, 7}, orientation))
    pixFlipLR(picture.get(), picture.get());
  if (picture) picture.reset(pixRotateOrth(picture.get(), kQuarterTurns.at(orientation - 1)));
  if (!picture) return Invalid("the image is damaged or cut short");
  return picture;
}

Expected<Picture> Fit(const Picture& picture, int width, int height, const Settings& settings) {
  const auto own_width = static_cast<float>(pixGetWidth(picture.get()));
  const auto own_height = static_cast<float>(pixGetHeight(picture.get()));
  float across = static_cast<float>(width) / own_width;
  float down = static_cast<float>(height) / own_height;
  if (settings.fit() == Settings::FIT_LETTERBOX) across = down = std::min(across, down);
  if (settings.fit() == Settings::FIT_CROP)
    across = down = std::max(across, down) / static_cast<float>(settings.crop());
  const Picture scaled(pixScaleGeneral(picture.get(), std::max(across, 1 / own_width),
                                       std::max(down, 1 / own_height), 0, 0));
  Picture fitted(pixCreate(width, height, 32));
  if (!scaled || !fitted) return Invalid("it cannot be resized to {}x{}", width, height);
  pixSetAllGray(fitted.get(), static_cast<int>(settings.padding()));
  const int scaled_width = pixGetWidth(scaled.get());
  const int scaled_height = pixGetHeight(scaled.get());
  pixRasterop(fitted.get(), (width - scaled_width) / 2, (height - scaled_height) / 2, scaled_width,
              scaled_height, PIX_SRC, scaled.get(), 0, 0);
  return fitted;
}

}  // namespace

Expected<ImageInput> ImageInput::For(int32_t type, Sizes shape, Settings preprocessing) {
  ImageInput input;
  const auto holds_colours = [](int64_t size) { return size == 1 || size == 3; };
  const bool has_rank = shape.size() == 3 || shape.size() == 4;
  if (has_rank && preprocessing.layout() == Settings::LAYOUT_UNSPECIFIED) {
    const bool is_last = !holds_colours(shape.rbegin()[2]) || shape.back() == 3;
    preprocessing.set_layout(is_last ? Settings::LAYOUT_NHWC : Settings::LAYOUT_NCHW);
  }
  const bool is_last = preprocessing.layout() == Settings::LAYOUT_NHWC;
  const Value blank{type};
  if (!has_rank || !holds_colours(shape.rbegin()[is_last ? 0 : 2]) ||
      std::ranges::contains(shape, 0) ||
      !(blank.IsFloat() || blank.Holds(ElementType::Kind::kInteger))) {
    return Invalid("it is {} {}, which is no image of 1 or 3 channels", DescribeType(blank),
                   FormatShape(shape));
  }
  input.channels_ = static_cast<int>(shape.rbegin()[is_last ? 0 : 2]);
  input.height_ = static_cast<int>(shape.rbegin()[is_last ? 2 : 1]);
  input.width_ = static_cast<int>(shape.rbegin()[is_last ? 1 : 0]);
  for (const auto& [numbers, usual] : {std::pair(preprocessing.mutable_mean(), 0),
                                       std::pair(preprocessing.mutable_deviation(), 1)}) {
    if (numbers->size() > 1 && numbers->size() != input.channels_) {
      return Invalid("it has {}, and --preprocess gives {} numbers",
                     Count(input.channels_, "channel"), numbers->size());
    }
    numbers->resize(input.channels_, numbers->empty() ? usual : double{numbers->Get(0)});
  }
  if (preprocessing.scale() == 0) preprocessing.set_scale(blank.IsFloat() ? 1.0 / 255 : 1);
  preprocessing.set_crop(std::clamp(preprocessing.crop(), 0.1, 1.0));
  input.type_ = type;
  input.shape_ = std::move(shape);
  input.settings_ = std::move(preprocessing);
  return input;
}

Expected<Value> ImageInput::Read(std::string_view file) const {
  Picture picture = TRY(Fit(TRY(Decode(file)), width_, height_, settings_));
  // The weights of JPEG, which OpenCV and Pillow use too.
  if (channels_ == 1) picture.reset(pixConvertRGBToGray(picture.get(), 0.299F, 0.587F, 0.114F));
  const bool is_last = settings_.layout() == Settings::LAYOUT_NHWC;
  const size_t pixels = static_cast<size_t>(height_) * width_;
  // The caller converts it, and refuses a value that an integer type cannot hold.
  return MakeTensor(kFloat32, shape_, [&](size_t at) -> Number {
    const auto channel = static_cast<int>((is_last ? at : at / pixels) % channels_);
    const auto place = static_cast<int>((is_last ? at / channels_ : at) % pixels);
    l_uint32 pixel = 0;
    pixGetPixel(picture.get(), place % width_, place / width_, &pixel);
    if (channels_ > 1)
      pixel = pixel >> (24 - (8 * (settings_.bgr() ? 2 - channel : channel))) & 255;
    const double value =
        ((pixel * settings_.scale()) - settings_.mean(channel)) / settings_.deviation(channel);
    return Value{type_}.IsFloat() ? value : std::round(value);
  });
}

std::string ImageInput::Describe() const {
  std::string fit = "stretched";
  if (settings_.fit() == Settings::FIT_LETTERBOX) fit = "letterboxed";
  if (settings_.fit() == Settings::FIT_CROP) fit = "cropped";
  std::string colours = settings_.bgr() ? "BGR" : "RGB";
  const auto value_of = [&](double pixel) {
    return ((pixel * settings_.scale()) - settings_.mean(0)) / settings_.deviation(0);
  };
  return std::format("{} to {}x{}, as {} from {:.3g} to {:.3g}, with the channels {}", fit, width_,
                     height_, channels_ == 1 ? "grey" : colours, value_of(0), value_of(255),
                     settings_.layout() == Settings::LAYOUT_NHWC ? "last" : "first");
}

}  // namespace opgrid
