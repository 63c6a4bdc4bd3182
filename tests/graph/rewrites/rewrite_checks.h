#pragma once

#include <gmock/gmock.h>
#include <onnx/defs/parser.h>
#include <onnx/defs/printer.h>

#include <cmath>
#include <format>
#include <ranges>
#include <string>

#include "graph/changes/sites.h"
#include "graph/core/validity.h"
#include "graph/rewrites/apply.h"
#include "graph/sharding/generated.h"
#include "graph/verifying/equivalence.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {

/// The random choices of one round of a property test.
class Draw {
 public:
  explicit Draw(uint64_t seed) : dice_(seed) {}

  /// In [low, high].
  int64_t Int(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(dice_.Between(0, static_cast<double>(high - low + 1)));
  }
  bool Flag() { return Int(0, 1) == 1; }
  template <typename T>
  T Of(std::initializer_list<T> options) {
    return options.begin()[Int(0, std::ssize(options) - 1)];
  }
  Sizes Ints(int64_t count, int64_t low, int64_t high) {
    Sizes drawn(count);
    for (int64_t& each : drawn) each = Int(low, high);
    return drawn;
  }
  /// The same axis or index, from the front or from the back.
  int64_t EitherEnd(int64_t place, int64_t size) { return Flag() ? place : place - size; }
  /// An initializer in ONNX's text form.
  std::string Weights(std::string_view name, const Sizes& shape) {
    std::vector<std::string> numbers(*CountElements(shape));
    for (std::string& each : numbers) each = std::format("{:.3f}", dice_.Between(-1, 1));
    return std::format("float{} {} = {{{}}}", FormatShape(shape), name, Join(numbers));
  }

 private:
  Dice dice_;
};

inline void ForEachDraw(int rounds, const std::function<void(Draw&)>& check) {
  for (int seed = 0; seed < rounds && !testing::Test::HasFailure(); ++seed) {
    Draw draw(seed);
    check(draw);
  }
}

inline std::string Floats(const Sizes& shape) {
  return shape.empty() ? "float" : "float" + FormatShape(shape);
}

inline std::string Int64s(std::string_view name, const Sizes& numbers, const Sizes& shape) {
  return std::format("int64{} {} = {{{}}}", shape.empty() ? "" : FormatShape(shape), name,
                     Join(numbers));
}

inline std::string Int64s(std::string_view name, const Sizes& numbers) {
  return Int64s(name, numbers, {std::ssize(numbers)});
}

/// A float input of a fixed shape.
inline std::string Fed(std::string_view name, const Sizes& shape) {
  return std::format("{} {}", Floats(shape), name);
}

inline std::string OperatorOf(const std::string& call) {
  return call.substr(0, call.find_first_of("<("));
}

/// A model in ONNX's text form.
struct Sketch {
  int64_t opset = 13;
  std::string inputs;
  std::vector<std::string> constants;
  std::string body;
  std::string outputs = "float[?] y";
  int ir_version = 8;
  std::vector<std::string> pinned;
  /// The same in other words, for a body that the reference cannot run.
  std::string paraphrase;
  bool has_real_inputs = true;

  std::string Text() const {
    return std::format("<ir_version: {}, opset_import: [\"\" : {}{}]> g ({}) => ({}) {} {{ {} }}",
                       ir_version, opset,
                       body.contains("com.microsoft") ? ", \"com.microsoft\" : 1" : "", inputs,
                       outputs, constants.empty() ? "" : "<" + Join(constants) + ">", body);
  }
};

inline Reference& SharedReference() {
  static auto* const reference = new Reference;
  return *reference;
}

/// Open sizes become `open_size`.
inline Sample DrawSample(const LoadedModel& model, int64_t open_size, uint64_t seed) {
  Sample sample;
  for (const onnx::ValueInfoProto* input : FedInputs(model.proto.graph())) {
    const onnx::TypeProto::Tensor& tensor = input->type().tensor_type();
    Sizes shape;
    for (const auto& size : tensor.shape().dim()) {
      shape.push_back(size.has_dim_value() ? size.dim_value() : open_size);
    }
    const Interval interval = tensor.elem_type() == kFloat32 ? Interval{-2, 2} : Interval{1, 1};
    sample.push_back(
        GenerateTensor(tensor.elem_type(), shape, interval, seed * 16 + sample.size()));
  }
  return sample;
}

inline Sample WithNansAndInfinities(Sample sample) {
  Draw draw(0);
  for (Value& value : sample) {
    if (!value.IsFloat()) continue;
    value = MakeTensor(value.type, value.shape, [&](size_t at) {
      constexpr Number kInfinity = std::numeric_limits<Number>::infinity();
      const Number own = value.At(at);
      return draw.Of<Number>({NAN, kInfinity, -kInfinity, own, own, own});
    });
  }
  return sample;
}

struct Rewriting {
  LoadedModel before;
  RewriteState after;
  Expected<v1::AppliedStep> applied;

  std::vector<std::string> Ops() {
    std::vector<std::string> ops;
    for (const NodeSite& site : AllSites(*after.model.proto.mutable_graph())) {
      ops.push_back(site.node->op_type());
    }
    return ops;
  }
};

inline LoadedModel LoadSketch(const Sketch& sketch) {
  LoadedModel model;
  const auto parsed = onnx::OnnxParser::Parse(model.proto, sketch.Text().c_str());
  if (!parsed.IsOK()) throw std::invalid_argument(parsed.ErrorMessage() + sketch.Text());
  model.dialect = ReadDialect(model.proto);
  return model;
}

/// On every node, with open sizes tested as 3.
inline Rewriting RewriteSketch(std::string_view rewrite, const Sketch& sketch) {
  LoadedModel model = LoadSketch(sketch);
  Rewriting done{model, {.model = model, .pinned = sketch.pinned}};
  const Sample tested = DrawSample(model, 3, 0);
  for (const auto& [input, value] : std::views::zip(FedInputs(model.proto.graph()), tested)) {
    done.after.inputs[input->name()] = value;
  }
  done.after.has_real_inputs = sketch.has_real_inputs;
  done.after.for_each_sample = [tested](const SampleVisitor& visit) -> Expected<> {
    visit(tested);
    return {};
  };
  v1::RewriteStep step;
  step.set_rewrite(rewrite);
  for (const NodeSite& site : AllSites(*model.proto.mutable_graph())) step.add_paths(site.path);
  done.applied = ApplyRewrite(step, done.after, SharedReference());
  return done;
}

enum class Sameness {
  kExact,          ///< Bit for bit, with NaNs and infinities too.
  kRounded,        ///< Within rounding, with NaNs and infinities too.
  kWhereFinite,    ///< Within rounding.
  kAtTestedShape,  ///< Bit for bit.
};

/// Returns the operators of the new model.
inline std::vector<std::string> ExpectEquivalent(std::string_view rewrite, const Sketch& sketch,
                                                 Sameness sameness) {
  SCOPED_TRACE(sketch.Text().substr(0, 1500));
  Rewriting done = RewriteSketch(rewrite, sketch);
  if (!done.applied) {
    ADD_FAILURE() << "it declined: " << done.applied.error().message;
    return {};
  }
  EXPECT_EQ(FindDefect(done.after.model.proto), "");
  if (!sketch.paraphrase.empty()) {
    Sketch twin = sketch;
    twin.body = sketch.paraphrase;
    done.before = LoadSketch(twin);
  }
  const bool is_frozen = sameness == Sameness::kAtTestedShape;
  const std::vector samples = {DrawSample(done.before, 3, 1),
                               DrawSample(done.before, is_frozen ? 3 : 2, 2)};
  const Likeness finite = CompareModels(done.before, done.after.model, samples, SharedReference());
  const bool is_exact = is_frozen || sameness == Sameness::kExact;
  EXPECT_LE(finite.kind, is_exact ? Likeness::Kind::kIdentical : Likeness::Kind::kWithinRounding)
      << finite.reason << "\n"
      << onnx::ProtoToString(done.after.model.proto).substr(0, 3000);
  if (sameness != Sameness::kWhereFinite) {
    const std::vector<Sample> spoilt = {WithNansAndInfinities(samples[0])};
    const Likeness odd = CompareModels(done.before, done.after.model, spoilt, SharedReference());
    EXPECT_NE(odd.kind, Likeness::Kind::kDifferent) << odd.reason;
  }
  return done.Ops();
}

inline void ExpectReplaced(std::string_view op, std::string_view rewrite, const Sketch& sketch,
                           Sameness sameness = Sameness::kExact) {
  EXPECT_THAT(ExpectEquivalent(rewrite, sketch, sameness), testing::Not(testing::Contains(op)));
}

/// For a rewrite that keeps the operator, and so must show its work in the node itself.
inline onnx::NodeProto ExpectRespelled(std::string_view op, std::string_view rewrite,
                                       const Sketch& sketch) {
  ExpectEquivalent(rewrite, sketch, Sameness::kRounded);
  const Rewriting done = RewriteSketch(rewrite, sketch);
  const auto& nodes = done.after.model.proto.graph().node();
  const auto found = std::ranges::find(nodes, op, &onnx::NodeProto::op_type);
  EXPECT_NE(found, nodes.end()) << sketch.Text();
  return found == nodes.end() ? onnx::NodeProto() : *found;
}

inline void ExpectDeclined(std::string_view rewrite, const Sketch& sketch, const std::string& why) {
  const Rewriting done = RewriteSketch(rewrite, sketch);
  ASSERT_FALSE(done.applied) << sketch.Text();
  EXPECT_THAT(done.applied.error().message, testing::HasSubstr(why)) << sketch.Text();
}

}  // namespace opgrid
