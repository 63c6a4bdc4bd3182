// What a trial holds a toolchain to, which `opgrid shard` does not show.
#include "shared/planning/planner.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "shared/models/value_blobs.h"
#include "tests/support/expected.h"
#include "tests/support/models.h"

namespace opgrid {
namespace {

class PlannerTest : public testing::Test {
 protected:
  v1::ModelSource Source(std::string_view graph, std::string_view name = "m") const {
    v1::ModelSource source;
    source.set_name(name);
    source.set_digest(Must(blobs.PutMessage(ModelFrom(graph))));
    return source;
  }

  /// Gives the whole model's trial. `x` is the input of that name, if not empty.
  v1::Trial Shard(std::string_view graph, const std::vector<float>& x = {}) {
    std::vector<v1::InputOption> options;
    if (!x.empty()) {
      const Value tensor = MakeTensor(kFloat32, {std::ssize(x)}, [&](size_t at) { return x[at]; });
      options.emplace_back().set_name("x");
      *options[0].mutable_tensor() = Must(StoreValue(tensor, blobs)).tensor();
    }
    plan = Must(BuildPlan({Source(graph)}, options, blobs, {}));
    return Must(blobs.ReadMessage<v1::Trial>(plan.models(0).trial()));
  }

  v1::Trial CaseOf(std::string_view op) const {
    const auto found = std::ranges::find(plan.cases(), op, &v1::Case::op);
    return Must(blobs.ReadMessage<v1::Trial>(found == plan.cases().end() ? "" : found->trial()));
  }

  std::string Undecided(const v1::ExpectedOutput& output) const {
    std::string mask = output.undecided().empty() ? "" : Must(blobs.Read(output.undecided()));
    for (char& each : mask) each = each == 0 ? '.' : '?';
    return mask;
  }

  ScratchFolder folder = TestFolder();
  BlobStore blobs = Must(BlobStore::Open(folder.path()));
  v1::Plan plan;
};

TEST_F(PlannerTest, OneNodesOutputIsTheNextOnesInput) {
  const v1::Trial whole = Shard("(float[9] x) => (float[9] y) { a = Exp(x) y = Neg(a) }");
  const auto data = [](const auto& named) { return named.value().tensor().data(); };
  EXPECT_TRUE(whole.whole_model());
  EXPECT_EQ(data(whole.inputs(0)), data(CaseOf("Exp").inputs(0)));
  EXPECT_EQ(data(CaseOf("Exp").outputs(0)), data(CaseOf("Neg").inputs(0)));
  EXPECT_EQ(data(CaseOf("Neg").outputs(0)), data(whole.outputs(0)));
  EXPECT_EQ(whole.outputs(0).noise(), 0);
}

TEST_F(PlannerTest, TheSameModelsGiveTheSamePlanInAnyOrder) {
  const v1::ModelSource a =
      Source("(float[9] x) => (float[9] y) { n = RandomNormalLike(x) y = Add(x, n) }", "a");
  const v1::ModelSource b =
      Source("(float[9] x, float[9] z) => (float[9] y) { y = Add(x, z) }", "b");
  EXPECT_EQ(Must(BuildPlan({a, b}, {}, blobs, {})).SerializeAsString(),
            Must(BuildPlan({b, a}, {}, blobs, {})).SerializeAsString());
}

TEST_F(PlannerTest, AModelIsShardedAlikeWhateverItsChildHasShardedBefore) {
  const std::string graph =
      "(float[9] x) => (float[9] y) { n = RandomNormalLike(x) y = Add(x, n) }";
  const std::string alone = Shard(graph).SerializeAsString();
  std::vector<v1::ModelSource> copies;
  for (const char* name : {"a", "b", "c", "d", "e"}) copies.push_back(Source(graph, name));
  plan = Must(BuildPlan(copies, {}, blobs, {}));
  ASSERT_EQ(plan.models_size(), 5);
  for (const v1::Model& model : plan.models()) EXPECT_EQ(Must(blobs.Read(model.trial())), alone);
}

TEST_F(PlannerTest, ShowsOnlyBeginningsOfTheFinalPlan) {
  const std::vector<v1::ModelSource> models = {
      Source("(float[9] x) => (float[9] y) { y = Neg(x) }", "c"),
      Source("(float[9] x) => (float[9] y) { a = Exp(x) y = Neg(a) }", "a"),
      Source("(float[9] x) => (float[9] y) { y = Abs(x) }", "b")};
  std::vector<v1::Plan> seen;
  const PlanSettings settings{.on_growth = [&](const v1::Plan& each) { seen.push_back(each); }};
  plan = Must(BuildPlan(models, {}, blobs, {}, settings));
  for (const v1::Plan& beginning : seen) {
    ASSERT_LT(beginning.models_size(), 3);
    for (int at = 0; at < beginning.cases_size(); ++at) {
      EXPECT_EQ(beginning.cases(at).trial(), plan.cases(at).trial());
    }
  }
  // The same Neg counts for both of its models.
  EXPECT_EQ(plan.models(0).bytes(), 2 * plan.models(2).bytes());
}

TEST_F(PlannerTest, AnUnchangedModelIsNotShardedAgainUnlessABlobIsDamaged) {
  const std::string graph = "(float[9] x) => (float[9] y) { a = Exp(x) y = Neg(a) }";
  Shard(graph);
  // A child that is started now is stopped at once.
  std::stop_source no_child;
  no_child.request_stop();
  const auto recall = [&](const v1::ModelSource& source, bool reuse) {
    return BuildPlan({source}, {}, blobs, no_child.get_token(), {.reuse = reuse});
  };
  EXPECT_EQ(Must(recall(Source(graph), true)).SerializeAsString(), plan.SerializeAsString());
  EXPECT_EQ(Must(recall(Source(graph, "renamed"), true)).models(0).name(), "renamed");
  EXPECT_FALSE(recall(Source(graph), false));
  v1::ModelSource with_value = Source(graph);
  with_value.add_input_options()->set_name("x");
  with_value.mutable_input_options(0)->set_value("1");
  EXPECT_FALSE(recall(with_value, true));

  const std::string between = CaseOf("Neg").inputs(0).value().tensor().data();
  Must(ReplaceFile(Must(blobs.PathOf(between)), "rot"));
  EXPECT_FALSE(recall(Source(graph), true));
  Must(BuildPlan({Source(graph)}, {}, blobs, {}, {.reuse = true}));
  EXPECT_TRUE(blobs.Read(between));
}

TEST_F(PlannerTest, AStopIsAnErrorAndNotAnUnusableModel) {
  std::stop_source stop;
  stop.request_stop();
  const v1::ModelSource source = Source("(float[9] x) => (float[9] y) { y = Neg(x) }");
  EXPECT_EQ(ErrorOf(BuildPlan({source}, {}, blobs, stop.get_token())), "m: graph work was stopped");
}

TEST_F(PlannerTest, OnlyWhatFollowsRandomValuesIsJudgedOnShape) {
  const v1::Trial whole = Shard(R"((float[9] x) => (float[9] a, float[9] b, int64[1,?] c) {
    n = RandomNormalLike(x)  a = Relu(n)  s = Shape(n)  b = Reshape(x, s)  c = NonZero(a) })");
  EXPECT_TRUE(whole.outputs(0).shape_only());
  EXPECT_EQ(whole.outputs(0).fragile(), "");
  EXPECT_FALSE(whole.outputs(1).shape_only());
  EXPECT_EQ(whole.outputs(2).fragile(), "random values decide its shape");
  EXPECT_TRUE(CaseOf("RandomNormalLike").outputs(0).shape_only());
  EXPECT_FALSE(CaseOf("Relu").outputs(0).shape_only());
}

TEST_F(PlannerTest, StandInDataIsNeverExpectedOfTheWholeModel) {
  const v1::Trial whole = Shard(R"((float[n] x) => (float[n] a, float[n] b) <float[n] w> {
    w = custom.Warp(x)  a = Relu(w)  b = Neg(x) })");
  EXPECT_FALSE(whole.outputs(0).has_value());
  EXPECT_TRUE(whole.outputs(1).has_value());
  EXPECT_FALSE(CaseOf("Warp").outputs(0).has_value());
  EXPECT_TRUE(CaseOf("Relu").outputs(0).has_value());
}

TEST_F(PlannerTest, ADoubtInsideABranchReachesItsCase) {
  Shard(R"((float[9] x, bool c) => (float[9] y) { y = If<
    then_branch = t () => (float[9] r) { r = RandomUniformLike(x) },
    else_branch = e () => (float[9] s) { s = Neg(x) }>(c) })");
  EXPECT_TRUE(CaseOf("If").outputs(0).shape_only());
}

TEST_F(PlannerTest, AThresholdExcusesOnlyDataThatIsNearIt) {
  const std::string_view graph =
      R"((float[3] x) => (float[3] mask, float sum) <float half = {0.5}> {
    p = Sigmoid(x)  g = Greater(p, half)  mask = Cast<to = 1>(g)  sum = ReduceSum(mask) })";
  const v1::Trial far = Shard(graph, {-1, 0.1, 1});
  EXPECT_EQ(Undecided(far.outputs(0)) + far.outputs(0).fragile() + far.outputs(1).fragile(), "");

  const v1::Trial near = Shard(graph, {-1, 1e-6, 1});
  EXPECT_EQ(Undecided(near.outputs(0)), ".?.");
  EXPECT_EQ(near.outputs(0).fragile(), "");
  EXPECT_EQ(near.outputs(1).fragile(), "a near tie or threshold in Greater decides it");
  EXPECT_EQ(Undecided(CaseOf("Greater").outputs(0)), ".?.");
}

TEST_F(PlannerTest, ZerosFromReluAreNotNearZero) {
  const v1::Trial whole = Shard(R"((float[3] x) => (bool[3] y) <float zero = {0}> {
    t = Tanh(x)  r = Relu(t)  y = Greater(r, zero) })",
                                {-1, -2, 1});
  EXPECT_EQ(Undecided(whole.outputs(0)) + Undecided(CaseOf("Greater").outputs(0)), "");
}

TEST_F(PlannerTest, TiesLeaveIndicesUndecidedButNotValues) {
  const v1::Trial whole = Shard(R"((float[4] x) => (float[3] v, int64[3] i, int64[1] m, float[4] r)
    <int64[1] k = {3}> { v, i = TopK(x, k)  m = ArgMax(x)  r = Round(x) })",
                                {0.3, 2.5, 0.3, -1});
  EXPECT_EQ(Undecided(CaseOf("TopK").outputs(0)), "");
  EXPECT_EQ(Undecided(CaseOf("TopK").outputs(1)), ".??");
  EXPECT_EQ(Undecided(CaseOf("ArgMax").outputs(0)), "");
  EXPECT_EQ(Undecided(CaseOf("Round").outputs(0)), ".?..");
  EXPECT_EQ(Undecided(whole.outputs(1)), ".??");
}

TEST_F(PlannerTest, ASumThatCancelsHasNoise) {
  const std::string_view graph =
      "(float[3] x) => (float[1] y) { a = Sqrt(x) m = ReduceMean(a) "
      "d = Sub(a, m) y = ReduceSum(d) }";
  const v1::Trial whole = Shard(graph, {1e6, 2e6, 3e6});
  for (const double noise : {whole.outputs(0).noise(), CaseOf("ReduceSum").outputs(0).noise()}) {
    EXPECT_GT(noise, 1e-4);
    EXPECT_LT(noise, 1e-1);
  }
  EXPECT_EQ(CaseOf("ReduceMean").outputs(0).noise(), 0);
}

TEST_F(PlannerTest, QuantisedValuesGetOneStep) {
  const v1::Trial whole = Shard(R"((float[9] x) => (float[9] y) <float s = {0.25}> {
    q = QuantizeLinear(x, s)  y = DequantizeLinear(q, s) })");
  EXPECT_EQ(whole.precision(), v1::PRECISION_INT8);
  EXPECT_EQ(whole.outputs(0).step(), 0.25);
  EXPECT_EQ(CaseOf("QuantizeLinear").outputs(0).step(), 1);
  EXPECT_EQ(CaseOf("DequantizeLinear").outputs(0).step(), 0);
}

TEST_F(PlannerTest, HalfPrecisionInsideSetsTheWholeModelsPrecision) {
  const v1::Trial whole = Shard(R"((float[9] x) => (float[9] y) {
    h = Cast<to = 10>(x)  t = Tanh(h)  f = Cast<to = 1>(t)  y = Neg(f) })");
  EXPECT_EQ(whole.precision(), v1::PRECISION_FLOAT16);
  EXPECT_EQ(CaseOf("Tanh").precision(), v1::PRECISION_FLOAT16);
  EXPECT_EQ(CaseOf("Neg").precision(), v1::PRECISION_UNSPECIFIED);
}

}  // namespace
}  // namespace opgrid
