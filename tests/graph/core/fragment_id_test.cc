#include "graph/core/fragment_id.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>
#include <set>

#include "shared/base/digest.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"
#include "tests/support/expected.h"
#include "tests/support/models.h"

namespace opgrid {
namespace {

/// The id of the first node, whose inputs are the graph's inputs and initializers.
std::string IdOf(const onnx::ModelProto& model) {
  const onnx::GraphProto& graph = model.graph();
  std::map<std::string_view, Operand> operands;
  for (const auto& input : graph.input()) {
    Value& value = operands[input.name()].value;
    value.type = input.type().tensor_type().elem_type();
    for (const auto& size : input.type().tensor_type().shape().dim()) {
      value.shape.push_back(size.dim_value());
    }
  }
  for (const auto& tensor : graph.initializer()) {
    operands[tensor.name()] = {Must(FromProto(tensor)), true};
  }
  std::vector<std::string_view> exposed;
  for (const auto& output : graph.output()) exposed.emplace_back(output.name());
  const onnx::NodeProto* node = &graph.node(0);
  return FragmentId(CutFragment({&node, 1}, exposed,
                                [&](std::string_view name) { return &operands.at(name); },
                                {{{"", model.opset_import(0).version()}}, model.producer_name()}));
}

struct Recipe {
  int opset = 13;
  std::string type = "float";
  int rows = 2;
  int weight = 1;
  int axis = 0;
  int index = 0;
  int exponent = 2;

  /// Between them: attributes, weights, settings, captures, and constants inside a body.
  std::vector<onnx::ModelProto> Models() const {
    const std::string start = std::format("({0}[{1},4] x, bool c) => ({0} y)", type, rows);
    const auto model = [&](const std::string& rest) { return ModelFrom(start + rest, opset); };
    return {
        model(std::format("<int64 i = {{{}}}> {{ y = Gather<axis = {}>(x, i) }}", index, axis)),
        model(std::format("<float[1] w = {{{}}}> {{ y = Gemm<transA = {}, alpha = 2.0>(x, w) }}",
                          weight, axis)),
        model(std::format(
            R"(<float[1] w = {{{0}}}, float e = {{{1}}}> {{ y = If<
                  then_branch = t () => (float r) <float k = {{{0}}}> {{
                    a = Pow(x, e)  b = Mul(x, k)  i = Constant<value_int = {2}>()
                    f = Constant<value_float = {0}.0>()  d = Gather<axis = {3}>(b, i)
                    r = Sum(a, d, f, w) }},
                  else_branch = e () => (float s) {{ s = Neg(x) }}>(c) }})",
            weight, exponent, index, axis))};
  }
};

Recipe AnyRecipe() {
  const auto small = [](int least) { return *rc::gen::resize(100, rc::gen::inRange(least, 20)); };
  return {small(11), *rc::gen::element<std::string>("float", "double", "int8"),
          small(1),  small(-20),
          small(-2), small(-3),
          small(1)};
}

void Scramble(onnx::GraphProto& graph, const std::string& salt, std::mt19937& random) {
  const auto rename = [&](std::string& name) { name = DigestOf(salt + name); };
  rename(*graph.mutable_name());
  for (auto& info : *graph.mutable_input()) rename(*info.mutable_name());
  for (auto& info : *graph.mutable_output()) rename(*info.mutable_name());
  for (auto& tensor : *graph.mutable_initializer()) rename(*tensor.mutable_name());
  for (auto& node : *graph.mutable_node()) {
    rename(*node.mutable_name());
    node.set_doc_string(salt);
    std::ranges::for_each(*node.mutable_input(), rename);
    std::ranges::for_each(*node.mutable_output(), rename);
    for (onnx::GraphProto* inner : MutableSubgraphs(node)) Scramble(*inner, salt, random);
    std::ranges::shuffle(*node.mutable_attribute(), random);
  }
  std::ranges::shuffle(*graph.mutable_node(), random);
  std::ranges::shuffle(*graph.mutable_input(), random);
  std::ranges::shuffle(*graph.mutable_initializer(), random);
}

bool Holds(const std::function<void()>& property) {
  setenv("RC_PARAMS", "seed=1 max_success=60", /*replace=*/0);
  return rc::check(property);
}

TEST(FragmentIdTest, IgnoresNamesOrderAndWeights) {
  EXPECT_TRUE(Holds([] {
    Recipe recipe = AnyRecipe();
    const std::vector<onnx::ModelProto> before = recipe.Models();
    recipe.weight += *rc::gen::inRange(1, 100);
    std::vector<onnx::ModelProto> after = recipe.Models();
    std::mt19937 random(*rc::gen::arbitrary<unsigned>());
    for (size_t at = 0; at < before.size(); ++at) {
      Scramble(*after[at].mutable_graph(), *rc::gen::arbitrary<std::string>(), random);
      RC_ASSERT(IdOf(before[at]) == IdOf(after[at]));
    }
  }));
}

TEST(FragmentIdTest, ChangesWithAnyPartOfTheConfiguration) {
  EXPECT_TRUE(Holds([] {
    const Recipe recipe = AnyRecipe();
    const int step = *rc::gen::inRange(1, 6);
    const auto differs = [&](const auto& change, std::initializer_list<int> models) {
      Recipe changed = recipe;
      change(changed);
      return std::ranges::all_of(
          models, [&](int at) { return IdOf(recipe.Models()[at]) != IdOf(changed.Models()[at]); });
    };
    RC_ASSERT(differs([&](Recipe& each) { each.axis += step; }, {0, 1, 2}));
    RC_ASSERT(differs([&](Recipe& each) { each.rows += step; }, {0, 1, 2}));
    RC_ASSERT(differs([&](Recipe& each) { each.opset += step; }, {0, 1, 2}));
    RC_ASSERT(differs([&](Recipe& each) { each.type = "float16"; }, {0, 1, 2}));
    RC_ASSERT(differs([&](Recipe& each) { each.index += step; }, {0, 2}));
    RC_ASSERT(differs([&](Recipe& each) { each.exponent += step; }, {2}));
  }));
}

TEST(FragmentIdTest, TellsWiringsApart) {
  const std::vector<std::string_view> bodies = {
      "y = Mul(a, b)",   "y = Mul(a, a)",         "y = Mul(a, k)",
      "y = Mul(k, a)",   "y = Clip(a, k)",        "y = Clip(a, , k)",
      "y, u = Split(a)", "u, y = Split(a)",       "y, \"\" = Split(a)",
      "y = Softmax(a)",  "y = custom.Softmax(a)", "y = Softmax<axis = -1>(a)"};
  std::set<std::string> ids;
  for (const std::string_view body : bodies) {
    ids.insert(IdOf(ModelFrom(std::format(
        "(float[2] a, float[2] b) => (float y) <float[2] k = {{1, 2}}> {{ {} }}", body))));
  }
  EXPECT_EQ(ids.size(), bodies.size());
}

// Users' baselines hold ids. If this fails, the encoding changed: undo that, or version it.
TEST(FragmentIdTest, IsFrozen) {
  std::vector<std::string> ids;
  for (const onnx::ModelProto& model : Recipe().Models()) ids.push_back(IdOf(model));
  EXPECT_EQ(ids,
            (std::vector<std::string>{"7d7f81a2ab51e5d8", "e9ed6d71b9a101c9", "bb41a861dfba14a6"}));
}

}  // namespace
}  // namespace opgrid
