#include "shared/sources/option_targets.h"

#include <algorithm>
#include <set>

#include "shared/base/text.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

std::string List(const google::protobuf::RepeatedPtrField<std::string>& names) {
  const std::set<std::string> distinct(names.begin(), names.end());
  return distinct.empty() ? "none" : Shorten(Join(distinct), 2000);
}

}  // namespace

v1::OptionTargets FindOptionTargets(const onnx::GraphProto& graph) {
  v1::OptionTargets targets;
  for (const onnx::ValueInfoProto* input : FedInputs(graph)) {
    targets.add_inputs(ValidUtf8(input->name()));
    for (const auto& size : input->type().tensor_type().shape().dim()) {
      if (!size.dim_param().empty()) targets.add_dimensions(ValidUtf8(size.dim_param()));
    }
  }
  return targets;
}

bool AppliesTo(const v1::InputOption& option, const v1::OptionTargets& targets) {
  if (option.name().empty())
    return option.has_samples() || option.has_preprocessing() || option.has_measure();
  return std::ranges::contains(targets.inputs(), option.name()) ||
         (option.has_shape() && std::ranges::contains(targets.dimensions(), option.name()));
}

Expected<> CheckOptionNames(const std::vector<v1::InputOption>& options,
                            const v1::OptionTargets& targets) {
  for (const v1::InputOption& option : options) {
    if (AppliesTo(option, targets)) continue;
    std::string message = std::format("no model has an input named '{}'; the inputs are {}",
                                      option.name(), List(targets.inputs()));
    if (option.has_shape() && !targets.dimensions().empty()) {
      message += "; the named dimensions are " + List(targets.dimensions());
    }
    return Invalid("{}", Printable(message));
  }
  return {};
}

}  // namespace opgrid
