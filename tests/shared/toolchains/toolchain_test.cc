#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "shared/toolchains/catalog.h"
#include "tests/support/expected.h"
#include "worker/fingerprint/fingerprint.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class ToolchainTest : public testing::Test {
 protected:
  std::string Write(const std::string& name, std::string_view text) const {
    Must(CreateFolders((folder.path() / name).parent_path()));
    Must(WriteFile(folder.path() / name, text));
    return folder.path() / name;
  }

  std::string MistakeIn(std::string_view text) const {
    return ErrorOf(LoadRecipe(Write("tool.yaml", text)));
  }

  static std::string FingerprintOf(const std::string& argument) {
    const Toolchain toolchain = Must(ResolveToolchain(argument));
    Ingredients ingredients = Must(ListIngredients(toolchain));
    AddDigests(ingredients);
    return Fingerprint(toolchain, ingredients, "");
  }

  ScratchFolder folder = TestFolder();
};

TEST_F(ToolchainTest, ReadsARecipeAsPeopleSaveIt) {
  const Recipe recipe = Must(LoadRecipe(
      Write("tool.yaml",
            "\xEF\xBB\xBFname: mytool\r\nversion: 4.10\r\ncommand: [mytool, -n, 010, {model}]\r\n"
            "timeout: 90\r\nrules:\r\n")));
  EXPECT_EQ(recipe.name, "mytool");
  EXPECT_EQ(recipe.version, "4.10");
  EXPECT_THAT(recipe.command, ElementsAre("mytool", "-n", "010", "{model}"));
  EXPECT_EQ(recipe.timeout, 90s);
}

TEST_F(ToolchainTest, AMistakeGetsItsLineAndCause) {
  const std::string start = "name: a\nversion: 1\n";
  EXPECT_THAT(MistakeIn(start + "comand: [x]"), HasSubstr("tool.yaml:3: comand: unknown key"));
  EXPECT_THAT(MistakeIn(start + "command: x {model}"), HasSubstr(":3: command: expected a list"));
  EXPECT_THAT(MistakeIn(start + "version: 2"), HasSubstr(":3: version: given twice"));
  EXPECT_THAT(MistakeIn(start + "timeout: soon"), HasSubstr(":3: timeout: 'soon' is not a"));
  EXPECT_THAT(MistakeIn(start + "rules:\n- {match: '(', verdict: crash}"),
              HasSubstr(":4: match: not an RE2 pattern"));
  EXPECT_THAT(MistakeIn(start + "rules:\n- {match: x, verdict: bad}"),
              HasSubstr(":4: verdict: 'bad' is not one of pass,"));
  EXPECT_THAT(MistakeIn(start + "command: [x"), HasSubstr("not valid YAML"));
  EXPECT_THAT(MistakeIn(start), HasSubstr("give either 'command' or 'adapter'"));
  EXPECT_THAT(MistakeIn(start + "command: [x, '{modle}']"),
              HasSubstr("'{modle}' but no '{model}'"));
  EXPECT_THAT(MistakeIn(start + "command: [x]\n---\nrules: []"), HasSubstr("several documents"));
  EXPECT_THAT(MistakeIn(""), HasSubstr("'name' is missing"));
}

TEST_F(ToolchainTest, AChipMayHaveItsCommonName) {
  EXPECT_EQ(Must(CompleteId("X5+int16")), "horizon@1.24.3:bayes-e+int16");
  EXPECT_EQ(Must(CompleteId("horizon:x3")), "horizon@1.24.3:bernoulli2");
  EXPECT_EQ(Must(CompleteId("qnn@2.5.0:8gen2")), "qnn@2.5.0:sm8550");
  EXPECT_EQ(Must(CompleteId("k230")), "nncase@2.11.0:k230");
  EXPECT_EQ(Must(CompleteId("rk3588+int8")), "rknn@2.5.0:rk3588+int8");
  // Only a worker knows what its own recipes call their chips.
  EXPECT_EQ(Must(CompleteId("mytool@1:x5")), "mytool@1:x5");
  EXPECT_THAT(ErrorOf(CompleteId("x5:bayes")), HasSubstr("unknown toolchain"));

  const std::string file =
      Write("npu.yaml",
            "{name: npu, version: 1, command: [x, '{model}'], targets: [v2], chips: {Kit: v2}}");
  EXPECT_EQ(Must(ResolveToolchain(file + ":kit")).id().Text(), "npu@1:v2");
}

TEST_F(ToolchainTest, AVariantOverridesItsRecipe) {
  const std::string file = Write("npu.yaml", R"(
name: npu
version: "2"
adapter: [./drive, "{target}"]
precision: float16
options: {level: 1, mode: "1"}
targets: [small, large]
variants: {int8: {precision: int8, options: {level: 3}}})");

  const Toolchain toolchain = Must(ResolveToolchain(file + ":large+int8"));
  EXPECT_EQ(toolchain.id().Text(), "npu@2:large+int8");
  EXPECT_EQ(toolchain.Abilities().precision(), v1::PRECISION_INT8);
  EXPECT_EQ(toolchain.OptionsJson(), R"({"level":3,"mode":"1"})");
  EXPECT_THAT(toolchain.MakeCommand().arguments, ElementsAre(folder.path() / "drive", "large"));
  EXPECT_THAT(ErrorOf(ResolveToolchain(file)), HasSubstr("its targets are small, large"));
  EXPECT_THAT(ErrorOf(ResolveToolchain(file + ":small+int4")), HasSubstr("variants are int8"));
}

TEST_F(ToolchainTest, AnUnknownToolchainListsTheNearOnesInVersionOrder) {
  for (const char* typed : {"opnecv", "opencv@4.7", "OpenCV@4.6.0", "opnecv@4.6.0"}) {
    const std::string error = ErrorOf(ResolveToolchain(typed));
    EXPECT_THAT(error, HasSubstr("did you mean opencv@4.6.0, opencv@4.10.0, opencv@4.13.0"));
    EXPECT_THAT(error, testing::Not(HasSubstr("onnxruntime")));
  }
}

TEST_F(ToolchainTest, ANameAloneMeansTheNewestVersion) {
  EXPECT_EQ(Must(ResolveToolchain("opencv")).id().Text(), "opencv@5.0.0");
  EXPECT_EQ(Must(ResolveToolchain("rknn:rk3588+int8")).id().Text(), "rknn@2.5.0:rk3588+int8");
}

TEST_F(ToolchainTest, TwoRecipesCannotShareAnId) {
  const std::string first = Write("a.yaml", "{name: t, version: 1, command: [a]}");
  const std::string second = Write("b.yaml", "{name: t, version: 1, command: [b]}");
  EXPECT_EQ(Must(ResolveToolchains({first, first})).size(), 1);
  EXPECT_THAT(ErrorOf(ResolveToolchains({first, second})), HasSubstr("are both t@1"));
}

TEST_F(ToolchainTest, AFingerprintFollowsTheScriptAndNotItsPlace) {
  constexpr std::string_view kRecipe = "{name: t, version: 1, command: [sh, '{here}/tool.sh']}";
  const std::string here = Write("here/tool.yaml", kRecipe);
  const std::string there = Write("there/tool.yaml", kRecipe);
  Write("here/tool.sh", "exit 0");
  Write("there/tool.sh", "exit 0");
  EXPECT_EQ(FingerprintOf(here), FingerprintOf(there));

  Write("there/tool.sh", "exit 1");
  EXPECT_NE(FingerprintOf(here), FingerprintOf(there));
}

TEST_F(ToolchainTest, AFingerprintFollowsModulesAndWatchedFilesButNotLogs) {
  const std::string recipe = Write("tool.yaml", R"(
name: t
version: 1
command: [sh, -c, "", "{here}/tool.log"]
environment: {PYTHONPATH: "{here}/lib"}
watch: [tables])");
  std::set<std::string> seen = {FingerprintOf(recipe)};
  for (const char* file :
       {"lib/tool/main.py", "tables/ops.bin", "tool.log", "tables/__pycache__/a.pyc"}) {
    Write(file, file);
    seen.insert(FingerprintOf(recipe));
  }
  EXPECT_EQ(seen.size(), 3);
}

TEST_F(ToolchainTest, AFingerprintFollowsTheInterpretersPackages) {
  const std::string recipe = Write("tool.yaml", "{name: t, version: 1, command: [./linked]}");
  std::filesystem::create_symlink("env/bin/python", folder.path() / "linked");
  std::filesystem::permissions(Write("env/bin/python", ""), std::filesystem::perms::owner_all);
  Write("env/lib/python3.11/site-packages/tool-1.0.dist-info/RECORD", "");
  const std::string before = FingerprintOf(recipe);

  Write("env/lib/python3.11/site-packages/plugin-2.0.dist-info/RECORD", "");
  EXPECT_NE(FingerprintOf(recipe), before);
}

}  // namespace
}  // namespace opgrid
