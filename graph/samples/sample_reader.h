#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/samples/image_input.h"
#include "shared/blobs/blob_store.h"
#include "shared/sources/npz.h"

namespace opgrid {

/// An input of a model, as far as samples need to know it.
struct SampledInput {
  std::string name;
  const onnx::TypeProto* type;
  /// With the first guess for each open size.
  Sizes shape;
  bool has_open_sizes = false;
  /// Its first size is fixed, or is that of the batch. So a longer array holds several samples.
  bool knows_batch = false;
  /// Another option gives its data.
  bool is_given = false;
};

struct SampleValues {
  std::string name;
  /// By the input's name.
  std::map<std::string, Value> values;
};

/// Reads a model's samples one at a time. Every error that is kInvalid names its file.
class SampleReader {
 public:
  static Expected<SampleReader> Open(const std::vector<v1::InputOption>& options,
                                     std::vector<SampledInput> inputs, const BlobStore& blobs);

  size_t size() const { return sources_.empty() ? 0 : sources_[0].entries.size(); }
  /// Samples take turns, so that both halves have some of each kind if the files are sorted by
  /// kind.
  static bool IsForCalibration(size_t index) { return index % 2 == 1; }
  Expected<SampleValues> Read(size_t index);
  /// What was taken, and how, for people.
  std::vector<std::string> Notes() const;

 private:
  struct Entry {
    const v1::SampleFile* file;
    /// Which of the file's samples it is, if the file has several.
    std::optional<int64_t> number;
  };

  /// One --samples.
  struct Source {
    const v1::InputOption* option;
    std::vector<Entry> entries;
    size_t found = 0;
  };

  SampleReader(std::vector<SampledInput> inputs, const BlobStore& blobs)
      : inputs_(std::move(inputs)), blobs_(&blobs) {}

  Expected<> AddSource(const v1::InputOption& option);
  /// The input that a file with one array, or an image, is for.
  Expected<const SampledInput*> InputOf(const v1::InputOption& option) const;
  /// By the input's name. Valid until the next call.
  Expected<const NpyFiles*> ArraysOf(const v1::InputOption& option, const v1::SampleFile& file);
  Expected<int64_t> CountSamples(const v1::InputOption& option, const v1::SampleFile& file);
  Expected<> ReadEntry(const v1::InputOption& option, const Entry& entry, SampleValues& sample);
  const SampledInput& Named(const std::string& name) const;
  Expected<Bytes> ReadBlob(const std::string& digest) const;

  std::vector<SampledInput> inputs_;
  const BlobStore* blobs_;
  v1::Preprocessing preprocessing_;
  std::vector<Source> sources_;
  /// By the input's name.
  std::map<std::string, ImageInput> image_inputs_;
  const v1::SampleFile* open_file_ = nullptr;
  NpyFiles open_arrays_;
};

}  // namespace opgrid
