#include "coordinator/followups/shrinking.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>

#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Each node reads the one before it and, at random, an earlier one or a constant.
v1::Outline RandomOutline(uint32_t size, std::mt19937& random) {
  v1::Outline outline;
  for (uint32_t position = 0; position < size; ++position) {
    v1::OutlineNode& node = *outline.add_nodes();
    node.set_constant(random() % 4 == 0);
    if (position > 0 && !node.constant()) {
      node.add_sources(position - 1);
      node.add_sources(position - 1 - (random() % std::min(position, 6U)));
    }
  }
  return outline;
}

struct Shrunk {
  std::optional<Candidate> culprit;
  size_t jobs = 0;
};

Shrunk ShrinkWith(const v1::Outline& outline, const Hints& hints,
                  const std::function<bool(const Candidate&)>& fails) {
  std::set<Candidate> asked;
  const Prober probe = [&](std::span<const Candidate> candidates) {
    for (size_t index = 0; index < candidates.size(); ++index) {
      EXPECT_FALSE(candidates[index].nodes.empty());
      EXPECT_TRUE(std::ranges::is_sorted(candidates[index].nodes));
      asked.insert(candidates[index]);
      if (fails(candidates[index])) return std::optional(index);
    }
    return std::optional<size_t>();
  };
  std::optional<Candidate> culprit = Shrink(outline, hints, probe).value();
  return {std::move(culprit), asked.size()};
}

auto Holds(const Positions& guilty) {
  return [guilty](const Candidate& each) { return std::ranges::includes(each.nodes, guilty); };
}

TEST(ShrinkingTest, FindsExactlyTheGuiltyNodesWhereverTheyAreAndWhateverTheHints) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const uint32_t size = 1 + (random() % 120);
    v1::Outline outline = RandomOutline(size, random);
    outline.set_dynamic(random() % 2 == 0);
    const auto any_node = [&] { return static_cast<uint32_t>(random() % size); };
    const std::set<uint32_t> some = {any_node(), any_node(), any_node()};
    const Positions guilty(some.begin(), some.end());
    const bool needs_dynamic = outline.dynamic() && random() % 2 == 0;
    const Shrunk shrunk = ShrinkWith(outline, {{any_node()}, any_node()}, [&](const auto& each) {
      return Holds(guilty)(each) && (each.dynamic || !needs_dynamic);
    });
    EXPECT_EQ(shrunk.culprit, (Candidate{guilty, needs_dynamic})) << "round " << round;
  }
}

TEST(ShrinkingTest, EndsMinimalEvenIfFewerNodesCanFailWhereMorePass) {
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    const v1::Outline outline = RandomOutline(30, random);
    const auto fails = [&](const Candidate& each) {
      std::seed_seq seed(each.nodes.begin(), each.nodes.end());
      return each.nodes.size() == 30 || (std::minstd_rand(seed)() + round) % 3 == 0;
    };
    const Candidate culprit = ShrinkWith(outline, {}, fails).culprit.value();
    EXPECT_TRUE(fails(culprit));
    for (const uint32_t node : culprit.nodes) {
      Candidate fewer = culprit;
      std::erase(fewer.nodes, node);
      EXPECT_TRUE(fewer.nodes.empty() || !fails(fewer)) << "round " << round;
    }
  }
}

TEST(ShrinkingTest, APairAmongThousandsTakesFewJobsAndFewerWithAHint) {
  std::mt19937 random(3);
  const v1::Outline outline = RandomOutline(3000, random);
  for (uint32_t last = 1; last < 3000; last += 271) {
    if (outline.nodes(static_cast<int>(last)).constant()) continue;
    EXPECT_LE(ShrinkWith(outline, {}, Holds({last - 1, last})).jobs, 64);
    EXPECT_LE(ShrinkWith(outline, {{last}}, Holds({last - 1, last})).jobs, 12);
  }
}

TEST(ShrinkingTest, GivesUpSoonIfNotEvenAllNodesFail) {
  std::mt19937 random(4);
  const Shrunk shrunk =
      ShrinkWith(RandomOutline(500, random), {}, [](const Candidate&) { return false; });
  EXPECT_EQ(shrunk.culprit, std::nullopt);
  EXPECT_LE(shrunk.jobs, 15);
}

bool SayTheSame(std::string_view a, std::string_view b) {
  return FailAlike(MakeResult(v1::VERDICT_CRASH, a), MakeResult(v1::VERDICT_CRASH, b));
}

TEST(LikenessTest, NamesNumbersAndAddressesDoNotMatter) {
  EXPECT_TRUE(SayTheSame("node '/enc/Conv' (a+b) fails", "node 'node_0' (a+b) fails"));
  EXPECT_TRUE(SayTheSame("(onnx_node!node_0) fails", "(onnx_node!größe.1) fails"));
  EXPECT_TRUE(SayTheSame("[1, 3, -1] in layer_7 at 0x7fa0", "[4] in layer_12 at 0x55d0"));
  EXPECT_TRUE(SayTheSame("1x3x8 in /tmp/a1b/m.bin", "2x2 in /tmp/zz/m.bin"));
}

TEST(LikenessTest, ItDoesNotMatterOfHowManyLayersAToolComplains) {
  EXPECT_TRUE(SayTheSame("too wide: 9000", "too wide: 8200\ntoo wide: 9000"));
  EXPECT_TRUE(SayTheSame("too wide: 9000", "too wide: 8200\ntoo wide: 9000\ntoo w…"));
  EXPECT_FALSE(SayTheSame("too wide: 9000", "too wide: 9000\ntoo deep: 9000"));
}

TEST(LikenessTest, CausesDo) {
  EXPECT_FALSE(SayTheSame("it was killed by SIGSEGV", "it was killed by SIGABRT"));
  EXPECT_FALSE(SayTheSame("it exited with status 3", "it exited with status 4"));
  EXPECT_FALSE(SayTheSame("node_0: no 'Where'", "mask: no 'Gather'"));
  EXPECT_FALSE(SayTheSame("no float16", "no float64"));
  EXPECT_FALSE(SayTheSame("node_0 fails", "the second pass fails"));

  const v1::Result crash = MakeResult(v1::VERDICT_CRASH, "no");
  v1::Result later = crash;
  later.set_stage(v1::STAGE_RUN);
  EXPECT_FALSE(FailAlike(crash, later));
  EXPECT_FALSE(FailAlike(crash, MakeResult(v1::VERDICT_UNSUPPORTED, "no")));
  EXPECT_FALSE(FailAlike(MakeResult(v1::VERDICT_PASS, ""), MakeResult(v1::VERDICT_PASS, "")));
}

}  // namespace
}  // namespace opgrid
