#include "shared/compare/outputs.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>

#include "shared/results/verdict.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

Expected<TensorView> View(const v1::Tensor& tensor, std::string_view data) {
  const ElementType* type = FindElementType(tensor.element_type());
  const std::optional<uint64_t> elements = CountElements(tensor.shape());
  if (type == nullptr || !elements) return Failed("a tensor has no valid type and shape");
  const bool fits = type->kind == ElementType::Kind::kString
                        ? TRY(SplitStrings(data)).size() == *elements
                        : data.size() == CountBytes(*type, *elements);
  if (!fits) {
    return Failed("{} bytes do not make a {} tensor of shape {}", data.size(), type->name,
                  FormatShape(tensor.shape()));
  }
  return TensorView{*type, tensor.shape(), data, *elements};
}

void Merge(Difference& total, Difference part) {
  // Of two mismatches, one that no other data would avoid says more.
  const auto rank = [](const Difference& each) {
    return std::pair(Severity(each.verdict), each.wrong_part && each.wrong_part->damage() != 0);
  };
  total.checked = std::min(total.checked, part.checked);
  total.error = std::max(total.error, part.error);
  if (rank(part) > rank(total)) {
    total.wrong_part = std::move(part.wrong_part);
    total.verdict = part.verdict;
    total.message = std::move(part.message);
    total.profile = std::move(part.profile);
  }
  if (!total.figures || !part.figures) {
    if (part.figures) total.figures = std::move(part.figures);
    return;
  }
  v1::ErrorFigures& sum = *total.figures;
  sum.set_largest_error(std::max(sum.largest_error(), part.figures->largest_error()));
  sum.set_cosine_similarity(std::min(sum.cosine_similarity(), part.figures->cosine_similarity()));
  sum.set_elements_not_finite(sum.elements_not_finite() + part.figures->elements_not_finite());
  sum.set_elements(sum.elements() + part.figures->elements());
  sum.set_elements_outside_tolerance(sum.elements_outside_tolerance() +
                                     part.figures->elements_outside_tolerance());
}

/// No tie explains that.
bool IsMostlyNotFinite(const Difference& difference) {
  return difference.wrong_part && difference.wrong_part->damage() == v1::DAMAGE_NOT_FINITE &&
         (!difference.figures ||
          2 * difference.figures->elements_not_finite() > difference.figures->elements());
}

bool IsEmptyTensor(const v1::ExpectedOutput& output) {
  return std::ranges::contains(output.value().tensor().shape(), 0);
}

struct ValueComparer {
  Expected<Difference> Compare(const v1::Tensor& expected, const v1::Tensor& actual) const {
    const std::string expected_data = TRY(load_expected(expected.data()));
    const std::string actual_data = TRY(load_actual(actual.data()));
    const TensorView expected_view = TRY(View(expected, expected_data));
    Allowance fitted = allowance;
    // A mask is for the output's own elements, which a second opinion may have reshaped.
    if (fitted.undecided.size() != expected_view.elements) fitted.undecided = {};
    if (fitted.pieces.numbers.size() != expected_view.elements) fitted.pieces.numbers = {};
    return CompareTensors(expected_view, TRY(View(actual, actual_data)), fitted);
  }

  Expected<Difference> Compare(const v1::Value& expected, const v1::Value& actual) const {
    const auto& expected_elements = expected.sequence().elements();
    const auto& actual_elements = actual.sequence().elements();
    if (expected.kind_case() != actual.kind_case()) {
      return Difference{v1::VERDICT_MISMATCH, "it is another kind of value"};
    }
    if (expected_elements.size() != actual_elements.size()) {
      return Difference{v1::VERDICT_MISMATCH,
                        std::format("its length is {}, not {}", actual_elements.size(),
                                    expected_elements.size())};
    }
    if (expected.has_tensor()) return Compare(expected.tensor(), actual.tensor());

    Difference total;
    if (expected.has_map()) {
      Merge(total, TRY(Compare(expected.map().keys(), actual.map().keys())));
      Merge(total, TRY(Compare(expected.map().values(), actual.map().values())));
    }
    for (int index = 0; index < expected_elements.size(); ++index) {
      Merge(total, TRY(Compare(expected_elements[index], actual_elements[index])));
    }
    return total;
  }

  const DataLoader& load_expected;
  const DataLoader& load_actual;
  Allowance allowance;
};

std::vector<double> NumbersOfView(const TensorView& view) {
  return {std::from_range, std::views::iota(uint64_t{0}, view.elements) |
                               std::views::transform([&](uint64_t at) { return view.At(at); })};
}

Expected<std::vector<double>> LoadNumbers(const v1::Tensor& tensor, const DataLoader& load) {
  const std::string data = TRY(load(tensor.data()));
  return NumbersOfView(TRY(View(tensor, data)));
}

/// A mask or an infinity would outweigh all other values in a sum.
void ClearMasks(Number mask_from, OutputPair& pair) {
  for (auto&& [want, got] : std::views::zip(pair.want, pair.got)) {
    // A mask that the toolchain has lost still counts.
    const bool is_kept_mask = std::abs(want) >= mask_from && got / want > 0.5;
    if (!std::isfinite(want) || is_kept_mask) want = got = 0;
  }
}

/// Lets the trial's task measure take the place of the default bounds, if it says anything about
/// these values. MergeSamples judges it.
Expected<Agreement> MeasureInstead(const v1::Trial& trial, const v1::Tensor& expected,
                                   const v1::Tensor& actual, const ValueComparer& comparer,
                                   Difference& difference) {
  const std::string data = TRY(comparer.load_expected(expected.data()));
  const TensorView wanted = TRY(View(expected, data));
  OutputPair pair{expected.shape(), NumbersOfView(wanted),
                  TRY(LoadNumbers(actual, comparer.load_actual))};
  if (!IsShare(trial.measure().kind())) ClearMasks(MaskThreshold(wanted), pair);
  for (const v1::NamedValue& input : trial.inputs()) {
    if (input.name().contains("mask") && input.value().has_tensor() && pair.mask.empty())
      pair.mask = TRY(LoadNumbers(input.value().tensor(), comparer.load_expected));
  }
  const std::optional<Agreement> agreement = TakeMeasure(trial.measure(), pair);
  if (agreement && trial.max_error() == 0) {
    difference = {.figures = difference.figures, .error = difference.error};
    difference.figures->set_elements_outside_tolerance(0);
  }
  return agreement.value_or(Agreement());
}

/// Its shape is right, and it is finite where the reference is.
bool HasOnlyErrors(const Difference& difference) {
  return difference.checked == v1::CHECKED_VALUES && difference.figures && difference.error &&
         std::isfinite(*difference.error);
}

Expected<OutputComparison> CompareEach(const v1::Trial& trial, const DataLoader& load_expected,
                                       const std::vector<v1::NamedValue>& outputs,
                                       const DataLoader& load_actual, v1::Precision precision) {
  OutputComparison comparison;
  for (const v1::ExpectedOutput& expected : trial.outputs()) {
    const auto actual = std::ranges::find(outputs, expected.name(), &v1::NamedValue::name);
    if (actual == outputs.end()) return Failed("the adapter left out output '{}'", expected.name());

    Difference difference{v1::VERDICT_INCONCLUSIVE, "it was computed, but has no reference"};
    difference.checked = v1::CHECKED_NOTHING;
    bool is_short = false;
    if (expected.has_value()) {
      const std::string undecided =
          expected.undecided().empty() ? "" : TRY(load_expected(expected.undecided()));
      const std::string pieces =
          expected.pieces().empty() ? "" : TRY(load_expected(expected.pieces()));
      const ValueComparer comparer{load_expected,
                                   load_actual,
                                   {ChooseTolerance(trial, expected, precision),
                                    expected.shape_only(),
                                    expected.step() + expected.noise(),
                                    undecided,
                                    {pieces, {std::from_range, expected.probabilities()}}}};
      difference = TRY(comparer.Compare(expected.value(), actual->value()));
      if (&expected == MeasuredOutput(trial) && HasOnlyErrors(difference)) {
        const Agreement agreement = comparison.difference.agreement.emplace(TRY(MeasureInstead(
            trial, expected.value().tensor(), actual->value().tensor(), comparer, difference)));
        is_short = agreement.agreed < trial.measure().bound() * agreement.compared;
      }
    }
    if (difference.verdict == v1::VERDICT_MISMATCH && !expected.fragile().empty() &&
        !IsMostlyNotFinite(difference)) {
      difference.verdict = v1::VERDICT_INCONCLUSIVE;
      difference.message = std::format("{}; {}", expected.fragile(), difference.message);
      difference.profile.reset();
      difference.wrong_part.reset();
    }
    if (difference.profile) difference.profile->set_output(expected.name());
    if (difference.wrong_part) difference.wrong_part->set_output(expected.name());
    if (difference.verdict == v1::VERDICT_MISMATCH || is_short) comparison.wrong.push_back(*actual);
    if (trial.whole_model() || trial.outputs_size() > 1) {
      difference.message = std::format("output '{}': {}", expected.name(), difference.message);
    }
    Merge(comparison.difference, std::move(difference));
  }
  if (std::ranges::all_of(trial.outputs(), IsEmptyTensor)) {
    comparison.difference.checked = std::min(comparison.difference.checked, v1::CHECKED_SHAPE);
  }
  return comparison;
}

bool HasProbabilities(const v1::ExpectedOutput& output) {
  return std::ranges::contains(output.probabilities(), true);
}

/// The output's bytes with zeros for its probabilities, or for all of it. Nothing if a comparison
/// is sure to notice that, which spares nearly every model a second one.
Expected<std::optional<std::string>> WithZeros(const v1::ExpectedOutput& output,
                                               const DataLoader& load, bool only_probabilities) {
  constexpr Number kSurelyVisible = 0.25;
  if (!output.value().has_tensor()) return std::nullopt;
  std::string data = TRY(load(output.value().tensor().data()));
  const TensorView view = TRY(View(output.value().tensor(), data));
  if (view.type.kind == ElementType::Kind::kString) return std::nullopt;
  const std::string numbers = output.pieces().empty() ? "" : TRY(load(output.pieces()));
  const Pieces pieces{numbers.size() == view.elements ? std::string_view(numbers) : "",
                      {std::from_range, output.probabilities()}};
  for (uint64_t at = 0; at < view.elements; ++at) {
    const size_t piece = pieces.Of(at);
    const bool is_probability =
        piece < pieces.are_probabilities.size() && pieces.are_probabilities[piece];
    if (only_probabilities && !is_probability) continue;
    if (!(std::abs(view.At(at)) <= kSurelyVisible)) return std::nullopt;
    const size_t width = data.size() / view.elements;
    if (only_probabilities) std::fill_n(&data[at * width], width, 0);
  }
  if (!only_probabilities) std::ranges::fill(data, 0);
  return data;
}

/// As for a detector that is shown noise: its boxes may be right, but its scores prove nothing. All
/// scores go at once, since one head of several may well have nothing to find.
Expected<bool> WouldZerosPass(v1::Trial trial, const DataLoader& load, v1::Precision precision) {
  const bool has_scores = std::ranges::any_of(trial.outputs(), HasProbabilities);
  if (has_scores)
    google::protobuf::erase_if(*trial.mutable_outputs(), std::not_fn(HasProbabilities));
  std::vector<v1::NamedValue> outputs;
  std::map<std::string, std::string> data;
  for (const v1::ExpectedOutput& expected : trial.outputs()) {
    std::optional<std::string> zeroed = TRY(WithZeros(expected, load, has_scores));
    if (!zeroed) return false;
    data[expected.name()] = *std::move(zeroed);
    v1::NamedValue& output = outputs.emplace_back();
    output.set_name(expected.name());
    *output.mutable_value() = expected.value();
    output.mutable_value()->mutable_tensor()->set_data(expected.name());
  }
  const DataLoader load_zeroed = [&](const std::string& name) { return data.at(name); };
  return TRY(CompareEach(trial, load, outputs, load_zeroed, precision)).difference.verdict ==
         v1::VERDICT_PASS;
}

}  // namespace

Expected<OutputComparison> CompareOutputs(const v1::Trial& trial, const DataLoader& load_expected,
                                          const std::vector<v1::NamedValue>& outputs,
                                          const DataLoader& load_actual, v1::Precision precision) {
  OutputComparison comparison =
      TRY(CompareEach(trial, load_expected, outputs, load_actual, precision));
  Difference& difference = comparison.difference;
  // A task measure has its own rule for samples that show nothing.
  if (trial.whole_model() && !trial.has_measure() && difference.verdict == v1::VERDICT_PASS &&
      difference.checked == v1::CHECKED_VALUES) {
    difference.zeros_would_pass = TRY(WouldZerosPass(trial, load_expected, precision));
  }
  return comparison;
}

v1::Result ToResult(const Difference& difference) {
  v1::Result result = MakeResult(difference.verdict, difference.message);
  result.set_stage(v1::STAGE_COMPARE);
  if (difference.figures) *result.mutable_figures() = *difference.figures;
  if (difference.profile && difference.verdict == v1::VERDICT_MISMATCH) {
    *result.mutable_profile() = *difference.profile;
  }
  if (difference.wrong_part && difference.verdict == v1::VERDICT_MISMATCH) {
    *result.mutable_wrong_part() = *difference.wrong_part;
  }
  result.set_checked(difference.checked);
  if (difference.zeros_would_pass) result.add_warnings(kZerosWouldPass);
  if (difference.agreement) {
    result.mutable_samples()->set_agreed(difference.agreement->agreed);
    result.mutable_samples()->set_compared(difference.agreement->compared);
  }
  if (difference.error) (*result.mutable_measures())[kErrorMeasure] = *difference.error;
  return result;
}

Expected<v1::Result> JudgeStoredOutputs(v1::Trial trial, const std::vector<v1::NamedValue>& outputs,
                                        v1::Precision precision, const BlobStore& blobs) {
  google::protobuf::erase_if(*trial.mutable_outputs(), [&](const v1::ExpectedOutput& expected) {
    return !std::ranges::contains(outputs, expected.name(), &v1::NamedValue::name);
  });
  const DataLoader load = [&](const std::string& digest) { return blobs.Read(digest); };
  return ToResult(TRY(CompareOutputs(trial, load, outputs, load, precision)).difference);
}

}  // namespace opgrid
