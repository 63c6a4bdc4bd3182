#include "cli/commands/node_tests.h"

#include <absl/strings/match.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/terminal/terminal.h"
#include "shared/toolchains/catalog.h"
#include "shared/toolchains/installer.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// In the environment of kSecondOpinionToolchain, whose recipe names this Python.
constexpr std::string_view kNodeTestFolder =
    "lib/python3.11/site-packages/onnx/backend/test/data/node";

Expected<> AddNodeTest(const fs::path& folder, Order& order) {
  v1::SurveyRequest& survey = *order.submission.mutable_survey();
  onnx::ModelProto model;
  if (!model.ParseFromString(TRY(ReadFile(folder / "model.onnx"))))
    return Failed("{} is damaged", folder.native());
  if (model.graph().node_size() != 1) return {};
  const std::string& op = model.graph().node(0).op_type();
  const auto is_named = [&](const std::string& name) { return absl::EqualsIgnoreCase(name, op); };
  if (!survey.ops().empty() && std::ranges::none_of(survey.ops(), is_named)) return {};

  const auto add_file = [&](const fs::path& file) -> Expected<std::string> {
    std::string digest = TRY(DigestOfFile(file));
    order.models.sources.files_by_digest[digest] = file;
    return digest;
  };
  v1::NodeTest& test = *survey.add_node_tests();
  test.set_name(ValidUtf8(folder.filename().native()));
  test.set_op(ValidUtf8(op));
  test.set_model(TRY(add_file(folder / "model.onnx")));
  for (int index = 0; index < model.graph().input_size(); ++index)
    test.add_inputs(TRY(add_file(folder / std::format("test_data_set_0/input_{}.pb", index))));
  return {};
}

}  // namespace

Expected<> AddNodeTests(Order& order, const std::stop_token& stop) {
  if (order.submission.survey().depth() != v1::SurveyRequest::DEPTH_FULL) return {};
  const Recipe recipe = TRY(ResolveToolchain(kSecondOpinionToolchain)).recipe();
  TRY(WithContext("a full survey needs ONNX's own tests", EnsureInstalled(recipe, stop, Say)));
  const fs::path tests = InstallFolder(recipe) / kNodeTestFolder;
  std::error_code error;
  const std::set<fs::path> folders(fs::directory_iterator(tests, error), fs::directory_iterator());
  if (error)
    return Failed("cannot read ONNX's own tests in {}: {}", tests.native(), error.message());
  for (const fs::path& folder : folders) TRY(AddNodeTest(folder, order));
  return {};
}

}  // namespace opgrid
