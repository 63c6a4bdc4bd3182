#include "shared/sources/sample_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "shared/base/text.h"

namespace opgrid {
namespace {

using Preprocessing = v1::Preprocessing;

/// A word, and what follows its `=`.
struct Setting {
  std::string key;
  std::vector<std::string> values;
};

/// A number after a comma belongs to the setting before it.
std::vector<Setting> SplitSettings(std::string_view text) {
  static const RE2 spaces(R"(\s*([=/])\s*|\s+(%|(?i:db\b)))");
  static const RE2 number(R"([-+.\d].*)");
  std::string tight(text);
  RE2::GlobalReplace(&tight, spaces, R"(\1\2)");
  std::vector<Setting> settings;
  for (const std::string_view word :
       absl::StrSplit(tight, absl::ByAnyChar(",; \t\n[]()\"'"), absl::SkipEmpty())) {
    if (!settings.empty() && RE2::FullMatch(word, number)) {
      settings.back().values.emplace_back(word);
      continue;
    }
    const std::pair<std::string, std::string> sides = absl::StrSplit(word, absl::MaxSplits('=', 1));
    settings.push_back({absl::AsciiStrToLower(sides.first)});
    if (!sides.second.empty()) settings.back().values.push_back(sides.second);
  }
  return settings;
}

/// "0.5", "1/255", "90%" or "20dB".
Expected<double> ParseNumber(const std::string& text) {
  static const RE2 form(R"((?i)([^/%d]+)(?:/([^%d]+))?(?:(%)|db)?)");
  std::string above;
  std::string below;
  std::string percent;
  double number = 0;
  double divisor = 1;
  if (!RE2::FullMatch(text, form, &above, &below, &percent) || !absl::SimpleAtod(above, &number) ||
      (!below.empty() && !absl::SimpleAtod(below, &divisor)) || !std::isfinite(number / divisor)) {
    return Invalid("'{}' is not a number", text);
  }
  return number / divisor / (percent.empty() ? 1 : 100);
}

Expected<std::vector<double>> ParseNumbers(const Setting& setting) {
  if (setting.values.empty()) return Invalid("write it as {}=NUMBER", setting.key);
  std::vector<double> numbers;
  numbers.reserve(setting.values.size());
  for (const std::string& value : setting.values) numbers.push_back(TRY(ParseNumber(value)));
  return numbers;
}

/// `usual` if the setting has no value.
Expected<double> ParseOneNumber(const Setting& setting, double low, double high, double usual) {
  if (setting.values.empty() && !std::isnan(usual)) return usual;
  const std::vector<double> numbers = TRY(ParseNumbers(setting));
  if (numbers.size() > 1 || numbers[0] < low || numbers[0] > high) {
    return Invalid("'{}' takes one number from {:g} to {:g}, not {}", setting.key, low, high,
                   Join(setting.values, ","));
  }
  return numbers[0];
}

/// Returns what the setting decides, which no other may decide again.
Expected<std::string_view> ReadPreprocessing(const Setting& setting, Preprocessing& into) {
  constexpr double kYoloGrey = 114;
  const std::string& key = setting.key;
  if (key == "letterbox") {
    into.set_fit(Preprocessing::FIT_LETTERBOX);
    into.set_padding(std::lround(TRY(ParseOneNumber(setting, 0, 255, kYoloGrey))));
  } else if (key == "crop") {
    into.set_fit(Preprocessing::FIT_CROP);
    into.set_crop(TRY(ParseOneNumber(setting, 0.1, 1, 1)));
  } else if (key == "scale") {
    into.set_scale(TRY(ParseOneNumber(setting, 1e-6, 1e6, NAN)));
    return "the scale";
  } else if (key == "mean" || key == "std" || key == "deviation") {
    const std::vector<double> numbers = TRY(ParseNumbers(setting));
    (key == "mean" ? into.mutable_mean() : into.mutable_deviation())
        ->Assign(numbers.begin(), numbers.end());
    return key == "mean" ? "the mean" : "the deviation";
  } else if (!setting.values.empty() ||
             !std::set<std::string>{"stretch", "rgb", "bgr", "nchw", "nhwc"}.contains(key)) {
    return Invalid(
        "'{}' is not understood; the words are stretch, letterbox, crop, rgb, bgr, nchw, nhwc, "
        "scale=, mean= and std=",
        key + (setting.values.empty() ? "" : "=" + setting.values[0]));
  } else if (key == "rgb" || key == "bgr") {
    into.set_bgr(key == "bgr");
    return "the order of the channels";
  } else if (key != "stretch") {
    into.set_layout(key == "nchw" ? Preprocessing::LAYOUT_NCHW : Preprocessing::LAYOUT_NHWC);
    return "the layout";
  }
  return "how an image is fitted";
}

}  // namespace

Expected<Preprocessing> ParsePreprocessing(std::string_view text) {
  Preprocessing preprocessing;
  std::set<std::string_view> decided;
  for (const Setting& setting : SplitSettings(text)) {
    const std::string_view subject = TRY(ReadPreprocessing(setting, preprocessing));
    if (!decided.insert(subject).second) return Invalid("it sets {} twice", subject);
  }
  if (decided.empty()) return Invalid("it is empty");
  if (std::ranges::contains(preprocessing.deviation(), 0)) return Invalid("'std' cannot be 0");
  // Rockchip's and Caffe's means are for pixels from 0 to 255, and PyTorch's are not.
  const auto is_large = [](double number) { return std::abs(number) > 2; };
  if (preprocessing.scale() == 0 && (std::ranges::any_of(preprocessing.mean(), is_large) ||
                                     std::ranges::any_of(preprocessing.deviation(), is_large))) {
    return Invalid("'mean' and 'std' seem to be for pixels from 0 to 255; if so, add scale=1");
  }
  return preprocessing;
}

Expected<v1::TaskMeasure> ParseTaskMeasure(std::string_view text) {
  using Measure = v1::TaskMeasure;
  struct Usual {
    Measure::Kind kind;
    double bound;
    double highest = 1;
  };
  static const std::map<std::string, Usual> kinds = {
      {"top1", {Measure::KIND_TOP1, 0.95}},
      {"detections", {Measure::KIND_DETECTIONS, 0.9}},
      {"cosine", {Measure::KIND_COSINE, 0.99}},
      {"snr", {Measure::KIND_SNR_DB, 20, 140}}};
  constexpr double kUsualThreshold = 0.25;
  Measure measure;
  for (const Setting& setting : SplitSettings(text)) {
    if (const auto found = kinds.find(setting.key); found != kinds.end()) {
      if (measure.kind() != Measure::KIND_UNSPECIFIED) return Invalid("choose one measure");
      const auto [kind, bound, highest] = found->second;
      measure.set_kind(kind);
      measure.set_bound(TRY(ParseOneNumber(setting, 0.01, highest, bound)));
    } else if (setting.key == "threshold") {
      measure.set_threshold(TRY(ParseOneNumber(setting, 0.001, 1, NAN)));
    } else if (setting.key == "classes") {
      measure.set_classes(std::lround(TRY(ParseOneNumber(setting, 1, 1e6, NAN))));
    } else if (setting.key == "axis") {
      measure.set_axis(std::lround(TRY(ParseOneNumber(setting, 1, 31, NAN))));
    } else if (setting.key == "output" && setting.values.size() == 1) {
      measure.set_output(ValidUtf8(setting.values[0]));
    } else {
      measure.clear_kind();
      break;
    }
  }
  if (measure.kind() == Measure::KIND_UNSPECIFIED) {
    return Invalid(
        "write top1=95%, detections=90%, cosine=0.99 or snr=20, and then perhaps output=NAME");
  }
  if (measure.kind() != Measure::KIND_TOP1 && measure.axis() > 0)
    return Invalid("only top1 has an axis");
  if (measure.kind() != Measure::KIND_DETECTIONS) {
    if (measure.threshold() > 0 || measure.classes() > 0)
      return Invalid("only detections have a threshold and classes");
  } else if (measure.threshold() == 0) {
    measure.set_threshold(kUsualThreshold);
  }
  return measure;
}

}  // namespace opgrid
