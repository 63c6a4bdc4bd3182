#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/samples/sample_reader.h"
#include "graph/sharding/dimensions.h"
#include "graph/sharding/generated.h"
#include "opgrid/v1/plan.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// One way to settle what the model and the options leave open.
struct Guess {
  enum class Integers { kVaried, kZeroOrOne, kOne, kZero };

  /// By Dimension::key.
  std::map<std::string, int64_t> sizes;
  Integers integers = Integers::kVaried;
  bool positive_floats = false;
  /// Each seed gives other data of the same kind.
  uint32_t seed = 0;

  bool operator==(const Guess&) const = default;
};

/// A model's inputs: what the user gave, and the choices that remain.
class Inputs {
 public:
  /// Fails for an input that nothing can be generated for.
  static Expected<Inputs> Of(const onnx::GraphProto& graph);

  /// Options for other names are ignored. The error is kInvalid when one does not fit.
  Expected<> Apply(const std::vector<v1::InputOption>& options, const BlobStore& blobs);

  std::vector<SampledInput> DescribeForSamples() const;
  /// Takes the first sample as if options had given it.
  Expected<> Take(const SampleValues& sample);
  /// `first` is what Make gave. Gives the same with a later sample in the first one's place.
  Expected<std::vector<Value>> Exchange(std::vector<Value> first, const SampleValues& later) const;

  Guess FirstGuess() const;
  /// Groups of open dimensions to vary together: each role's, then each dimension alone.
  std::vector<std::pair<DimensionRole, std::vector<std::string>>> OpenDimensions() const;
  bool Generates(ElementType::Kind kind) const;
  bool GeneratesAny() const;
  std::vector<std::string> GeneratedNames() const;

  /// In the graph's order. They depend on nothing but the graph, the options and the guess.
  Expected<std::vector<Value>> Make(const Guess& guess) const;
  /// What was chosen, for people.
  std::vector<std::string> Notes(const Guess& guess) const;

 private:
  struct Input {
    const onnx::ValueInfoProto* info;
    std::string name;
    /// Of the tensor, or of those that the input holds.
    onnx::TypeProto::Tensor tensor;
    std::vector<Dimension> dimensions;
    std::optional<int64_t> table_rows;
    std::optional<Value> given;
    /// One element, as a scalar.
    std::optional<Value> fill;

    bool IsGenerated() const { return !given && !fill; }
  };

  Expected<> SetShape(Input& input, const Sizes& shape);
  Expected<> SetValue(Input& input, Value value);
  Expected<> ApplyToInput(Input& input, const v1::InputOption& option, const BlobStore& blobs);
  Sizes ShapeOf(const Input& input, const Guess& guess) const;
  int64_t SizeOf(const Dimension& dimension, const Guess& guess) const;
  std::optional<int64_t> FirstSize(const Guess& guess, DimensionRole role, bool past = false) const;
  /// A decoder's mask covers the past tokens and the new ones.
  int64_t TotalLength(const Guess& guess) const;
  Interval IntervalOf(const Input& input, const Guess& guess) const;
  Expected<Value> Generate(const Input& input, const onnx::TypeProto& type, const Guess& guess,
                           uint64_t seed) const;

  std::vector<Input> inputs_;
  /// By Dimension::key: the sizes that the options settle, and those that weights imply.
  std::map<std::string, int64_t> settled_;
  std::map<std::string, int64_t> implied_;
  std::vector<std::string> conversions_;
};

}  // namespace opgrid
