#include "graph/samples/sample_reader.h"

#include <algorithm>
#include <ranges>

#include "shared/base/text.h"
#include "shared/models/value_proto.h"
#include "shared/sources/npy.h"
#include "shared/sources/sample_files.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

std::string FlagOfSamples(const v1::InputOption& option) {
  return option.name().empty() ? "--samples" : "--samples " + option.name();
}

/// Samples without a name are for each input that no other option gives.
bool IsForInput(const v1::InputOption& option, const SampledInput& input) {
  return option.name().empty() ? !input.is_given : option.name() == input.name;
}

/// How many rows of an array's first axis are one sample. Nothing if all of it is one.
std::optional<int64_t> RowsOfOneSample(const Sizes& array, const SampledInput& input) {
  if (array.empty() || !input.type->tensor_type().has_shape()) return std::nullopt;
  if (array.size() == input.shape.size() + 1) return 1;
  const bool is_stacked = array.size() == input.shape.size() && input.knows_batch &&
                          input.shape[0] > 0 && array[0] > input.shape[0] &&
                          array[0] % input.shape[0] == 0;
  return is_stacked ? std::optional(input.shape[0]) : std::nullopt;
}

Expected<Value> ReadArray(std::string_view npy, const SampledInput& input, int64_t number) {
  const std::optional<int64_t> rows = RowsOfOneSample(TRY(ReadNpyShape(npy)), input);
  Value value = TRY(rows ? ParseNpyRows(npy, number * *rows, *rows) : ParseNpy(npy));
  if (rows && value.shape.size() > input.shape.size()) value.shape.erase(value.shape.begin());
  // People save a sample without its batch.
  if (value.shape.size() + 1 == input.shape.size() && input.shape[0] == 1)
    value.shape.insert(value.shape.begin(), 1);
  return value;
}

}  // namespace

Expected<SampleReader> SampleReader::Open(const std::vector<v1::InputOption>& options,
                                          std::vector<SampledInput> inputs,
                                          const BlobStore& blobs) {
  SampleReader reader(std::move(inputs), blobs);
  std::vector<const v1::InputOption*> own;
  for (const v1::InputOption& option : options) {
    if (option.has_preprocessing()) reader.preprocessing_ = option.preprocessing();
    if (!option.has_samples()) continue;
    const auto input = std::ranges::find(reader.inputs_, option.name(), &SampledInput::name);
    if (input != reader.inputs_.end()) input->is_given = true;
    if (input != reader.inputs_.end() || option.name().empty()) own.push_back(&option);
  }
  for (const v1::InputOption* option : own) {
    TRY(WithContext(FlagOfSamples(*option), reader.AddSource(*option)));
    const Source& first = reader.sources_.front();
    const Source& last = reader.sources_.back();
    if (last.found != first.found || last.entries.size() != first.entries.size()) {
      return Invalid("{}: it has {}, but {} has {}", FlagOfSamples(*option),
                     Count(last.found, "sample"), FlagOfSamples(*first.option), first.found);
    }
  }
  return reader;
}

Expected<> SampleReader::AddSource(const v1::InputOption& option) {
  // An array of empty rows could claim any number of them.
  constexpr int64_t kMostInAFile = limits::kSampleFolderEntries;
  std::vector<Entry> entries;
  for (const v1::SampleFile& file : option.samples().files() | std::views::take(limits::kSamples)) {
    const int64_t count = TRY(WithContext(file.name(), CountSamples(option, file)));
    if (count + std::ssize(entries) > kMostInAFile)
      return Invalid("it holds over {} samples", kMostInAFile);
    for (int64_t number = 0; number < count; ++number)
      entries.push_back({&file, count > 1 ? std::optional(number) : std::nullopt});
  }
  if (entries.empty()) return Invalid("it holds no sample");
  sources_.push_back({&option, ChooseSamples(entries),
                      std::max<size_t>(entries.size(), option.samples().found())});
  return {};
}

const SampledInput& SampleReader::Named(const std::string& name) const {
  return *std::ranges::find(inputs_, name, &SampledInput::name);
}

Expected<Bytes> SampleReader::ReadBlob(const std::string& digest) const {
  return blobs_->PathOf(digest).and_then(ReadWhole);
}

Expected<const SampledInput*> SampleReader::InputOf(const v1::InputOption& option) const {
  if (!option.name().empty()) return &Named(option.name());
  if (std::ranges::count(inputs_, false, &SampledInput::is_given) == 1)
    return &*std::ranges::find(inputs_, false, &SampledInput::is_given);
  return Invalid("say which input it is for, as in --samples NAME=PATH; the inputs are {}",
                 Join(inputs_ | std::views::transform(&SampledInput::name)));
}

Expected<const NpyFiles*> SampleReader::ArraysOf(const v1::InputOption& option,
                                                 const v1::SampleFile& file) {
  if (open_file_ == &file) return &open_arrays_;
  open_file_ = nullptr;
  open_arrays_.clear();
  const Bytes bytes = TRY(ReadBlob(file.digests(0)));
  NpyFiles arrays =
      file.kind() == v1::SampleFile::KIND_NPY ? NpyFiles{{"", bytes}} : TRY(UnpackNpz(bytes.view));
  const std::string names = Shorten(Join(arrays | std::views::keys), 200);
  for (const SampledInput& input : inputs_) {
    if (IsForInput(option, input) && arrays.contains(input.name))
      open_arrays_.insert(arrays.extract(input.name));
  }
  if (open_arrays_.empty() && arrays.size() == 1)
    open_arrays_[TRY(InputOf(option))->name] = arrays.begin()->second;
  for (const SampledInput& input : inputs_) {
    if (IsForInput(option, input) && !open_arrays_.contains(input.name))
      return Invalid("it has no array for the input '{}'; its arrays are {}", input.name, names);
  }
  open_file_ = &file;
  return &open_arrays_;
}

Expected<int64_t> SampleReader::CountSamples(const v1::InputOption& option,
                                             const v1::SampleFile& file) {
  if (file.digests().empty()) return Invalid("it has no data");
  if (file.kind() == v1::SampleFile::KIND_IMAGE) {
    const SampledInput& input = *TRY(InputOf(option));
    const auto image =
        ImageInput::For(input.type->tensor_type().elem_type(), input.shape, preprocessing_);
    image_inputs_.emplace(input.name,
                          TRY(WithContext(std::format("the input '{}'", input.name), image)));
  }
  if (file.kind() != v1::SampleFile::KIND_NPY && file.kind() != v1::SampleFile::KIND_NPZ) return 1;
  std::optional<int64_t> count;
  for (const auto& [name, npy] : *TRY(ArraysOf(option, file))) {
    const Sizes shape = TRY(ReadNpyShape(npy.view));
    const std::optional<int64_t> rows = RowsOfOneSample(shape, Named(name));
    const int64_t own = rows ? shape[0] / *rows : 1;
    if (count && own != *count)
      return Invalid("'{}' has {}, but another array has {}", name, Count(own, "sample"), *count);
    count = own;
  }
  return count.value_or(0);
}

Expected<> SampleReader::ReadEntry(const v1::InputOption& option, const Entry& entry,
                                   SampleValues& sample) {
  const v1::SampleFile& file = *entry.file;
  if (file.kind() == v1::SampleFile::KIND_IMAGE) {
    const std::string& name = TRY(InputOf(option))->name;
    sample.values[name] = TRY(image_inputs_.at(name).Read(TRY(ReadBlob(file.digests(0))).view));
  } else if (file.kind() == v1::SampleFile::KIND_TEST_DATA) {
    if (std::ssize(inputs_) != file.digests_size()) {
      return Invalid("it has {}, and the model has {}", Count(file.digests_size(), "input"),
                     inputs_.size());
    }
    for (const auto& [input, digest] : std::views::zip(inputs_, file.digests())) {
      if (!IsForInput(option, input)) continue;
      sample.values[input.name] = TRY(ParseValue(TRY(ReadBlob(digest)).view, *input.type));
    }
  } else {
    for (const auto& [name, npy] : *TRY(ArraysOf(option, file)))
      sample.values[name] = TRY(ReadArray(npy.view, Named(name), entry.number.value_or(0)));
  }
  return {};
}

Expected<SampleValues> SampleReader::Read(size_t index) {
  SampleValues sample;
  for (const Source& source : sources_) {
    const Entry& entry = source.entries.at(index);
    const std::string name =
        entry.file->name() + (entry.number ? std::format("[{}]", *entry.number) : "");
    if (sample.name.empty()) sample.name = name.empty() ? "the sample" : name;
    TRY(WithContext(std::format("{}: {}", FlagOfSamples(*source.option), name),
                    ReadEntry(*source.option, entry, sample)));
  }
  return sample;
}

std::vector<std::string> SampleReader::Notes() const {
  if (sources_.empty()) return {};
  std::vector<std::string> notes;
  const size_t found = sources_[0].found;
  notes.push_back(
      size() == 1
          ? "1 sample; a toolchain that quantises is calibrated on it too, which flatters it"
          : std::format("{}{}: {} to judge, and {} to calibrate on", Count(size(), "sample"),
                        found > size() ? std::format(" of the {}, evenly spread", found) : "",
                        size() - (size() / 2), size() / 2));
  for (const auto& [name, image] : image_inputs_) {
    notes.push_back(std::format("images are {}; --preprocess changes that{}", image.Describe(),
                                Named(name).has_open_sizes ? ", and --shape the size" : ""));
  }
  for (const Source& source : sources_) {
    const v1::SampleFiles& files = source.option->samples();
    if (files.others() == 0) continue;
    notes.push_back(
        std::format("passed over {} that {} no sample: {}{}", Count(files.others(), "file"),
                    files.others() == 1 ? "is" : "are", Join(files.other_names()),
                    std::cmp_greater(files.others(), files.other_names_size()) ? ", …" : ""));
  }
  return notes;
}

}  // namespace opgrid
