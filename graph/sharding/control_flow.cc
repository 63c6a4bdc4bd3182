#include "graph/sharding/control_flow.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "graph/sharding/doubts.h"
#include "shared/models/limits.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

using Outcome = Expected<std::optional<Data>>;

Expected<Number> OnlyElement(const Datum& datum, std::string_view what) {
  if (datum.value().IsNumeric() && datum.value().count() == 1) return datum.value().At(0);
  return Invalid("its {} is not one number", what);
}

Datum Scalar(int32_t type, int64_t number) {
  return {{MakeTensor(type, {}, [&](size_t) { return number; })}};
}

/// A condition decides which values, and which shapes, come out.
void InheritCondition(Doubts& into, const Doubts& condition) {
  Inherit(into, condition);
  into.shape = into.shape || condition.random || condition.invented || condition.fragile;
}

Expected<size_t> NormalAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) return Invalid("axis {} is outside rank {}", axis, rank);
  return axis < 0 ? axis + count : axis;
}

/// The data in equal runs, one for each index of the first `axes` axes.
Expected<std::vector<std::string_view>> SplitRuns(const Value& tensor, size_t axes) {
  if (!tensor.IsTensor()) return Invalid("it scans a value that is no tensor");
  const size_t count = *CountElements(std::span(tensor.shape).first(axes));
  const size_t elements = count == 0 ? 0 : tensor.count() / count;
  if (elements * tensor.element().bits % 8 != 0) return Unavailable("it scans packed elements");
  std::vector<std::string_view> strings;
  if (tensor.type == kString) strings = TRY(SplitStrings(tensor.data.view));
  std::vector<std::string_view> runs;
  const char* start = tensor.data.view.data();
  for (size_t run = 1; run <= count; ++run) {
    const char* const end = strings.empty() ? start + CountBytes(tensor.element(), elements)
                                            : strings[run * elements - 1].end();
    runs.emplace_back(std::exchange(start, end), end);
  }
  return runs;
}

Expected<Data> Unstack(const Datum& whole, int64_t written_axis, bool reverse) {
  const size_t axis = TRY(NormalAxis(written_axis, whole.value().shape.size()));
  const std::vector<std::string_view> runs = TRY(SplitRuns(whole.value(), axis + 1));
  Data parts(whole.value().shape[axis]);
  for (size_t index = 0; index < parts.size(); ++index) {
    std::string data;
    for (size_t run = index; run < runs.size(); run += parts.size()) data += runs[run];
    Value& part = parts[index].operand.value;
    part = {whole.value().type, whole.value().shape, Bytes::Own(std::move(data))};
    part.shape.erase(part.shape.begin() + static_cast<ptrdiff_t>(axis));
    Inherit(parts[index].doubts, whole.doubts);
  }
  if (reverse) std::ranges::reverse(parts);
  return parts;
}

Expected<Datum> Stack(Data parts, int64_t written_axis, bool reverse) {
  if (reverse) std::ranges::reverse(parts);
  const Value& first = parts[0].value();
  const size_t axis = TRY(NormalAxis(written_axis, first.shape.size() + 1));
  Datum whole{{{first.type, first.shape}}};
  Sizes& shape = whole.operand.value.shape;
  shape.insert(shape.begin() + static_cast<ptrdiff_t>(axis), std::ssize(parts));
  TRY(CheckTensorSize(first.type, shape, limits::kActivationBytes));
  std::vector<std::vector<std::string_view>> runs;
  for (const Datum& part : parts) {
    if (part.value().shape != first.shape || part.value().type != first.type) {
      return Invalid("a scan output changes from {} to {}", DescribeShape(first),
                     DescribeShape(part.value()));
    }
    runs.push_back(TRY(SplitRuns(part.value(), axis)));
    Inherit(whole.doubts, part.doubts);
    whole.doubts.step = std::max(whole.doubts.step, part.doubts.step);
  }
  std::string data;
  for (size_t run = 0; run < runs[0].size(); ++run) {
    for (const auto& part : runs) data += part[run];
  }
  whole.operand.value.data = Bytes::Own(std::move(data));
  return whole;
}

int64_t ListedOrZero(const onnx::NodeProto& node, std::string_view name, size_t index) {
  const std::vector<int64_t> list = IntsAttribute(node, name);
  return index < list.size() ? list[index] : 0;
}

bool HandsConditionBack(const onnx::GraphProto& body) {
  const std::string& given = body.input(1).name();
  const std::string& returned = body.output(0).name();
  return given == returned || std::ranges::any_of(body.node(), [&](const onnx::NodeProto& node) {
           return StandardOp(node) == "Identity" && std::ranges::contains(node.input(), given) &&
                  std::ranges::contains(node.output(), returned);
         });
}

class Interpreter {
 public:
  Interpreter(const onnx::NodeProto& node, Scope& scope, const BodyRunner& run, int64_t& trips_left)
      : node_(node), scope_(scope), run_(run), trips_left_(trips_left) {}

  Outcome If() {
    const Datum condition = Input(0);
    const bool taken = TRY(OnlyElement(condition, "condition")) != 0;
    Data outputs = TRY(RunBody(taken ? "then_branch" : "else_branch", {}, node_.output_size()));
    for (Datum& output : outputs) {
      InheritCondition(output.doubts, condition.doubts);
      output.operand.constant = output.operand.constant && condition.operand.constant;
    }
    return outputs;
  }

  Outcome Loop() {
    const Datum most = Has(0) ? Input(0) : Scalar(kInt64, std::numeric_limits<int64_t>::max());
    const Number trips = TRY(OnlyElement(most, "trip count"));
    Data state = {Has(1) ? Input(1) : Scalar(kBool, 1)};
    for (int slot = 2; slot < node_.input_size(); ++slot) state.push_back(Input(slot));
    const size_t count = node_.output_size() + 1;
    if (count < state.size()) return Invalid("it has fewer outputs than carried values");

    Doubts control;
    InheritCondition(control, most.doubts);
    std::vector<Data> scans(count - state.size());
    int64_t trip = 0;
    for (; trip < trips && TRY(OnlyElement(state[0], "condition")) != 0; ++trip) {
      InheritCondition(control, state[0].doubts);
      Data inputs = {Scalar(kInt64, trip)};
      inputs.insert(inputs.end(), state.begin(), state.end());
      TRY(Trip(std::move(inputs), state, scans));
      // A condition that cannot change leaves no doubt about how long the loop runs.
      const bool too_long =
          trip == 0 && trips - 1 > trips_left_ && TRY(OnlyElement(state[0], "condition")) != 0;
      if (too_long && HandsConditionBack(FindAttribute(node_, "body")->g())) return PastTheLimit();
    }
    if (trip == 0) return std::nullopt;
    InheritCondition(control, state[0].doubts);
    state.erase(state.begin());
    for (Data& scan : scans) state.push_back(TRY(Stack(std::move(scan), 0, false)));
    for (Datum& output : state) Inherit(output.doubts, control);
    return Varying(std::move(state));
  }

  Outcome Scan() {
    const int64_t carried = node_.input_size() - IntAttribute(node_, "num_scan_inputs");
    if (carried < 0 || carried >= node_.input_size() || carried > node_.output_size()) {
      return Invalid("num_scan_inputs does not fit its inputs and outputs");
    }
    Data state;
    for (int slot = 0; slot < carried; ++slot) state.push_back(Input(slot));
    std::vector<Data> columns;
    for (int slot = static_cast<int>(carried); slot < node_.input_size(); ++slot) {
      const size_t at = columns.size();
      columns.push_back(TRY(Unstack(Input(slot), ListedOrZero(node_, "scan_input_axes", at),
                                    ListedOrZero(node_, "scan_input_directions", at) != 0)));
    }
    std::vector<Data> scans(node_.output_size() - carried);
    TRY(TripsOver(columns, state, scans));
    if (columns[0].empty()) return std::nullopt;
    for (size_t at = 0; at < scans.size(); ++at) {
      state.push_back(TRY(Stack(std::move(scans[at]), ListedOrZero(node_, "scan_output_axes", at),
                                ListedOrZero(node_, "scan_output_directions", at) != 0)));
    }
    return Varying(std::move(state));
  }

  Outcome SequenceMap() {
    std::vector<Data> columns(node_.input_size());
    for (int slot = 0; slot < node_.input_size(); ++slot) {
      const Datum input = Input(slot);
      if (input.value().IsTensor()) columns[slot].assign(columns[0].size(), input);
      for (const Value& element : input.value().elements) {
        Inherit(columns[slot].emplace_back(Datum{{element}}).doubts, input.doubts);
      }
    }
    Data no_state;
    std::vector<Data> scans(node_.output_size());
    TRY(TripsOver(columns, no_state, scans));
    if (columns[0].empty()) return std::nullopt;
    Data outputs;
    for (const Data& scan : scans) {
      Datum& output = outputs.emplace_back();
      output.operand.value = {.type = scan[0].value().type, .kind = Value::Kind::kSequence};
      for (const Datum& element : scan) {
        output.operand.value.elements.push_back(element.value());
        Inherit(output.doubts, element.doubts);
      }
    }
    return outputs;
  }

 private:
  bool Has(int slot) const { return slot < node_.input_size() && !node_.input(slot).empty(); }
  Datum Input(int slot) const { return scope_.Find(node_.input(slot)); }

  static std::unexpected<Error> PastTheLimit() {
    return Invalid("it is past the limit of {} loop trips for one model", limits::kLoopTrips);
  }

  /// What changes from trip to trip is no constant, whatever it starts as.
  static Data Varying(Data data) {
    for (Datum& datum : data) {
      datum.operand = {datum.operand.value};
      datum.group = nullptr;
    }
    return data;
  }

  Expected<Data> RunBody(std::string_view name, Data inputs, size_t count) {
    const onnx::GraphProto& body = FindAttribute(node_, name)->g();
    const std::vector<const onnx::ValueInfoProto*> declared = FedInputs(body);
    if (declared.size() != inputs.size() || std::cmp_not_equal(body.output_size(), count)) {
      return Invalid("its {} has {} inputs and {} outputs, not {} and {}", name, declared.size(),
                     body.output_size(), inputs.size(), count);
    }
    for (size_t at = 0; at < inputs.size(); ++at) {
      const onnx::TypeProto& type = declared[at]->type();
      Value& value = inputs[at].operand.value;
      if (type.value_case() != onnx::TypeProto::VALUE_NOT_SET && !value.absent) {
        value.optional = type.has_optional_type();
      }
      // A loop's counter and condition take the rank that the body declares.
      if (node_.op_type() == "Loop" && at < 2 && type.tensor_type().has_shape()) {
        value.shape.assign(std::min(type.tensor_type().shape().dim_size(), 1), 1);
      }
    }
    Data outputs = run_(body, Varying(std::move(inputs)));
    for (Datum& output : outputs) {
      if (output.missing) return std::unexpected(*output.missing);
      output.group = nullptr;
    }
    return outputs;
  }

  Expected<> Trip(Data inputs, Data& state, std::vector<Data>& scans) {
    if (--trips_left_ < 0) return PastTheLimit();
    Data outputs = TRY(RunBody("body", std::move(inputs), state.size() + scans.size()));
    for (size_t at = 0; at < scans.size(); ++at) scans[at].push_back(outputs[state.size() + at]);
    outputs.resize(state.size());
    state = std::move(outputs);
    return {};
  }

  Expected<> TripsOver(const std::vector<Data>& columns, Data& state, std::vector<Data>& scans) {
    for (const Data& column : columns) {
      if (column.size() != columns[0].size()) return Invalid("its inputs differ in length");
    }
    if (std::ssize(columns[0]) > trips_left_) return PastTheLimit();
    for (size_t trip = 0; trip < columns[0].size(); ++trip) {
      Data inputs = state;
      for (const Data& column : columns) inputs.push_back(column[trip]);
      TRY(Trip(std::move(inputs), state, scans));
    }
    return {};
  }

  const onnx::NodeProto& node_;
  Scope& scope_;
  const BodyRunner& run_;
  int64_t& trips_left_;
};

}  // namespace

Outcome RunControlFlow(const onnx::NodeProto& node, int64_t opset, Scope& scope,
                       const BodyRunner& run, int64_t& trips_left) {
  const std::string_view op = StandardOp(node);
  Interpreter interpreter(node, scope, run, trips_left);
  if (op == "If" && node.input_size() == 1 && FindAttribute(node, "then_branch") != nullptr &&
      FindAttribute(node, "else_branch") != nullptr) {
    return interpreter.If();
  }
  if (FindAttribute(node, "body") == nullptr || node.input().empty()) return std::nullopt;
  if (op == "Loop") return interpreter.Loop();
  // Opset 8 has a batch axis and lengths, and lasted one release.
  if (op == "Scan" && opset > 8) return interpreter.Scan();
  if (op == "SequenceMap") return interpreter.SequenceMap();
  return std::nullopt;
}

}  // namespace opgrid
