#include "graph/survey/generator.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "graph/core/fragment_id.h"
#include "graph/survey/checked_case.h"
#include "graph/survey/node_tests.h"
#include "graph/survey/operator_versions.h"
#include "graph/survey/topics.h"
#include "shared/base/digest.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

constexpr std::string_view kSurveyIdTag = "opgrid survey 1";
constexpr size_t kSurveyIdDigits = 16;

/// What a description made of one point.
struct Drawn {
  Expected<Fragment> fragment;
  std::vector<Factor> factors;
  bool may_be_weak = false;
};

template <typename Kind>
Drawn RunDescription(Kind sketch, void (*describe)(Kind&)) {
  describe(sketch);
  Expected<Fragment> fragment = sketch.Finish();
  return {std::move(fragment), sketch.factors(), sketch.may_be_weak()};
}

bool IsRefusal(const auto& outcome) {
  return !outcome && outcome.error().kind == Error::Kind::kInvalid;
}

/// Makes the cases of one operator or pattern.
class TopicCases {
 public:
  TopicCases(const Topic& topic, Reference& reference, const BlobStore& blobs)
      : topic_(topic),
        opsets_(topic.pattern != nullptr ? std::vector{kUsualOpset} : ListUsualOpsets(topic.name)),
        factors_(DrawAt({}, opsets_.front()).factors),
        reference_(reference),
        blobs_(blobs) {}

  std::vector<Point> Points(v1::SurveyRequest::Depth depth) const {
    const bool is_rare = topic_.op != nullptr && topic_.op->use == Use::kRare;
    return ListPoints(factors_,
                      (depth == v1::SurveyRequest::DEPTH_FULL ? 3 : 2) - (is_rare ? 1 : 0));
  }

  Expected<v1::Case> At(const Point& point) {
    const std::vector<int64_t> opsets =
        point.contains("opset") ? std::vector<int64_t>{std::stoll(point.at("opset"))} : opsets_;
    Drawn drawn;
    for (const int64_t opset : opsets) {
      drawn = DrawAt(point, opset);
      if (drawn.fragment) {
        if (const Expected<> valid = CheckValidity(*drawn.fragment, reference_); !valid)
          drawn.fragment = std::unexpected(valid.error());
      }
      if (!IsRefusal(drawn.fragment)) break;
    }
    v1::SurveyOrigin origin;
    origin.set_is_pattern(topic_.pattern != nullptr);
    for (const auto& [name, value] : point) {
      const auto factor = std::ranges::find(factors_, name, &Factor::name);
      if (factor == factors_.end()) return Invalid("{} has no choice '{}'", topic_.name, name);
      v1::Choice& choice = *origin.add_choices();
      choice.set_name(name);
      choice.set_value(value);
      choice.set_plain(factor->plain);
      choice.set_is_size(factor->is_size);
    }
    return Store(TRY(std::move(drawn.fragment)), drawn.may_be_weak, origin);
  }

  Expected<v1::Case> From(const v1::NodeTest& test) {
    const Fragment fragment = TRY(ReadNodeTest(test, blobs_));
    TRY(CheckValidity(fragment, reference_));
    v1::SurveyOrigin origin;
    origin.set_node_test(test.name());
    return Store(fragment, /*may_be_weak=*/false, origin);
  }

 private:
  Drawn DrawAt(const Point& point, int64_t opset) const {
    return topic_.pattern != nullptr
               ? RunDescription(Sketch(topic_.name, point, opset), topic_.pattern->describe)
               : RunDescription(NodeSketch(topic_.name, point, opset), topic_.op->describe);
  }

  Expected<v1::Case> Store(const Fragment& fragment, bool may_be_weak,
                           const v1::SurveyOrigin& origin) {
    const std::string configuration = FragmentId(fragment);
    Hasher content;
    content.AddField(configuration);
    for (const Operand& operand : fragment.operands) content.AddField(operand.value.data.view);
    // One choice can make another one pointless.
    if (!contents_.insert(content.Finish()).second) return Invalid("an earlier case is the same");

    v1::Case one = TRY(StoreCheckedCase(fragment, may_be_weak, reference_, blobs_));
    Hasher id;
    id.AddField(kSurveyIdTag)
        .AddField(topic_.name)
        .AddField(configuration)
        .AddField(origin.node_test());
    for (const v1::Choice& choice : origin.choices())
      id.AddField(choice.name()).AddField(choice.value());
    one.set_id(id.Finish().substr(0, kSurveyIdDigits));
    one.set_op(topic_.name);
    *one.mutable_survey() = origin;
    return one;
  }

  const Topic& topic_;
  const std::vector<int64_t> opsets_;
  const std::vector<Factor> factors_;
  Reference& reference_;
  const BlobStore& blobs_;
  std::set<std::string> contents_;
};

void LeaveOut(const Topic& topic, std::string_view reason, v1::ShardOutcome& outcome) {
  v1::Trait& entry = *outcome.add_left_out();
  entry.set_name(topic.name);
  entry.set_value(Printable(reason));
}

Expected<> AddCasesOf(const Topic& topic, const v1::SurveyRequest& request, Reference& reference,
                      const BlobStore& blobs, v1::ShardOutcome& outcome) {
  if (topic.op == nullptr && topic.pattern == nullptr) {
    LeaveOut(topic, "opgrid has no description of it", outcome);
    return {};
  }
  TopicCases cases(topic, reference, blobs);
  for (const Point& point : cases.Points(request.depth())) {
    Expected<v1::Case> one = cases.At(point);
    // The others are only understood beside the plain case.
    if (IsRefusal(one) && point.empty()) {
      LeaveOut(topic, one.error().message, outcome);
      return {};
    }
    if (!IsRefusal(one)) *outcome.add_cases() = TRY(std::move(one));
  }
  for (const v1::NodeTest& test : request.node_tests()) {
    if (test.op() != topic.name) continue;
    Expected<v1::Case> one = cases.From(test);
    if (!IsRefusal(one)) *outcome.add_cases() = TRY(std::move(one));
  }
  return {};
}

}  // namespace

Expected<v1::ShardOutcome> GenerateCases(const v1::SurveyPart& part, Reference& reference,
                                         const BlobStore& blobs) {
  v1::ShardOutcome outcome;
  const auto topics = ChooseTopics(std::vector<std::string>(std::from_range, part.request().ops()));
  if (!topics) {
    outcome.set_bad_options(topics.error().message);
    return outcome;
  }
  const size_t first = topics->size() * part.index() / part.count();
  const size_t end = topics->size() * (part.index() + 1) / part.count();
  for (const Topic& topic : std::span(*topics).subspan(first, end - first))
    TRY(WithContext(topic.name, AddCasesOf(topic, part.request(), reference, blobs, outcome)));
  return outcome;
}

Expected<v1::Case> GenerateCaseAt(const v1::SurveyPoint& point, Reference& reference,
                                  const BlobStore& blobs) {
  const std::vector<Topic> topics = TRY(ChooseTopics(std::array{point.op()}));
  Point choices;
  for (const v1::Choice& choice : point.choices()) choices[choice.name()] = choice.value();
  return TopicCases(topics.front(), reference, blobs).At(choices);
}

}  // namespace opgrid
