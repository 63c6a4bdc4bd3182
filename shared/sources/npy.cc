#include "shared/sources/npy.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <boost/nowide/utf/convert.hpp>
#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "shared/base/text.h"
#include "shared/models/limits.h"
#include "shared/models/value_proto.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

struct Header {
  bool big_endian = false;
  bool fortran_order = false;
  char kind = 0;
  int32_t type = 0;
  /// In bytes: an element, and each number or character in it.
  size_t width = 0;
  size_t unit = 0;
  Sizes shape;
};

Expected<> ReadType(std::string_view text, Header& header) {
  static const RE2 description(R"('descr':\s*'([<>|=])([a-zA-Z])(\d{0,6})')");
  static const std::map<char, std::string_view> numbers = {
      {'f', "float"}, {'i', "int"}, {'u', "uint"}, {'c', "complex"}};
  char order = 0;
  std::string_view size;
  if (!RE2::PartialMatch(text, description, &order, &header.kind, &size)) {
    return Invalid("it is not a plain array of numbers or strings");
  }
  if (header.kind == 'O' || !absl::SimpleAtoi(size, &header.width) || header.width == 0) {
    return Invalid("it holds Python objects; save a plain array of numbers or strings");
  }
  header.big_endian = order == '>';
  header.unit = header.kind == 'c' ? header.width / 2 : header.width;
  if (header.kind == 'U' || header.kind == 'S') {
    header.type = kString;
    header.unit = header.kind == 'U' ? sizeof(char32_t) : 1;
    header.width *= header.unit;
    return {};
  }
  const ElementType* type = nullptr;
  if (header.kind == 'b' && header.width == 1) type = FindElementType(kBool);
  if (const auto name = numbers.find(header.kind); name != numbers.end()) {
    type = FindElementType(std::format("{}{}", name->second, header.width * 8));
  }
  if (type == nullptr) return Invalid("ONNX has no type for NumPy's '{}{}'", header.kind, size);
  header.type = type->code;
  return {};
}

/// Leaves the data in `bytes`.
Expected<Header> ReadHeader(std::string_view& bytes) {
  static const RE2 shape(R"('shape':\s*\(([^)]*)\))");
  static const RE2 fortran_order(R"('fortran_order':\s*True)");
  constexpr size_t kLengthAt = 8;
  if (!IsNpy(bytes) || bytes.size() < kLengthAt + 4) return Invalid("it is not a .npy file");
  const size_t length_size = bytes[6] == 1 ? 2 : 4;
  size_t length = 0;
  std::memcpy(&length, &bytes[kLengthAt], length_size);
  bytes.remove_prefix(kLengthAt + length_size);
  if (bytes.size() < length) return Invalid("it is truncated");
  const std::string_view text = bytes.substr(0, length);
  bytes.remove_prefix(length);

  Header header{.fortran_order = RE2::PartialMatch(text, fortran_order)};
  TRY(ReadType(text, header));
  std::string_view sizes;
  if (!RE2::PartialMatch(text, shape, &sizes)) return Invalid("its header has no shape");
  for (const std::string_view size :
       absl::StrSplit(sizes, absl::ByAnyChar(", L"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(size, &header.shape.emplace_back())) {
      return Invalid("its header has a damaged shape");
    }
  }
  TRY(CheckTensorSize(header.type, header.shape, limits::kActivationBytes));
  return header;
}

std::string ToRowOrder(std::string_view data, const Header& header) {
  std::string rows(data.size(), '\0');
  for (size_t from = 0; from < data.size() / header.width; ++from) {
    size_t rest = from;
    size_t to = 0;
    for (const int64_t size : header.shape) {
      to = to * size + rest % size;
      rest /= size;
    }
    std::memcpy(&rows[to * header.width], &data[from * header.width], header.width);
  }
  return rows;
}

std::string ToStrings(std::string_view data, const Header& header) {
  std::string strings;
  for (size_t at = 0; at < data.size(); at += header.width) {
    std::string text(data.substr(at, header.width));
    if (header.kind == 'U') {
      std::u32string wide(header.width / header.unit, 0);
      std::memcpy(wide.data(), text.data(), header.width);
      text = boost::nowide::utf::convert_string<char>(wide.data(), wide.data() + wide.size());
    }
    text.erase(text.find_last_not_of('\0') + 1);
    AppendString(strings, text);
  }
  return strings;
}

/// Leaves the data in `bytes`, and checks its length.
Expected<Header> OpenNpy(std::string_view& bytes) {
  Header header = TRY(ReadHeader(bytes));
  const uint64_t length = *CountElements(header.shape) * header.width;
  if (bytes.size() < length) return Invalid("it is truncated");
  if (bytes.size() > length) return Invalid("it holds more than one array");
  return header;
}

Expected<Value> DecodeRows(std::string data, const Header& header) {
  for (size_t at = 0; header.big_endian && at < data.size(); at += header.unit) {
    std::ranges::reverse(std::span(data).subspan(at, header.unit));
  }
  if (header.type == kString) data = ToStrings(data, header);
  return CheckedTensor(header.type, header.shape, Bytes::Own(std::move(data)));
}

}  // namespace

bool IsNpy(std::string_view bytes) { return bytes.starts_with("\x93NUMPY"); }

Expected<Value> ParseNpy(std::string_view bytes) {
  const Header header = TRY(OpenNpy(bytes));
  return DecodeRows(header.fortran_order ? ToRowOrder(bytes, header) : std::string(bytes), header);
}

Expected<Sizes> ReadNpyShape(std::string_view bytes) { return TRY(OpenNpy(bytes)).shape; }

Expected<Value> ParseNpyRows(std::string_view bytes, int64_t first, int64_t count) {
  Header header = TRY(OpenNpy(bytes));
  const std::string reordered = header.fortran_order ? ToRowOrder(bytes, header) : "";
  if (header.fortran_order) bytes = reordered;
  const size_t row = bytes.size() / std::exchange(header.shape.at(0), count);
  return DecodeRows(std::string(bytes.substr(first * row, count * row)), header);
}

Expected<std::string> FormatNpy(const Value& tensor) {
  const ElementType& type = tensor.element();
  // For these types, the name's first letter is also NumPy's letter for the kind.
  if (!tensor.IsTensor() || type.bits < 8 || type.name.contains('_') || type.name == "bfloat16" ||
      !std::string_view("fiub").contains(type.name[0])) {
    return Invalid("it is {}, and no tensor of NumPy's own number types", DescribeType(tensor));
  }
  std::string header =
      std::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{})}}", type.name[0],
                  type.bits / 8, Join(tensor.shape), tensor.shape.empty() ? "" : ",");
  // The data begins at a multiple of 64 bytes, after ten of a prefix.
  header.append(63 - (10 + header.size()) % 64, ' ') += '\n';
  std::string bytes = "\x93NUMPY\x01";
  bytes += {'\0', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return bytes.append(header).append(tensor.data.view);
}

}  // namespace opgrid
