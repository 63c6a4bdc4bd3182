// --opset, --ir-version and --inline-functions

#include <absl/strings/numbers.h>

#include "graph/changes/tidy.h"
#include "graph/core/loaded_model.h"
#include "graph/core/validity.h"
#include "graph/editing/edits/edit.h"
#include "graph/versions/opset.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

constexpr int64_t kFirstIrWithFunctions = 8;

Expected<int64_t> ReadVersion(const std::string& text) {
  int64_t version = 0;
  if (!absl::SimpleAtoi(text, &version)) return Invalid("that is not a whole number");
  return version;
}

}  // namespace

Expected<std::string> ChangeOpsetTo(EditedModel& work, EditArguments arguments) {
  const int64_t from = ReadDialect(work.model).opsets[""];
  const int64_t to = TRY(ReadVersion(arguments[0]));
  std::vector<std::string> notes = TRY(ConvertOpset(work.model, to));
  if (from == to) return "the model has that opset already";
  notes.insert(notes.begin(), std::format("converted from opset {}", from));
  return Join(notes, "; ");
}

Expected<std::string> ChangeIrVersion(EditedModel& work, EditArguments arguments) {
  const int64_t from = work.model.ir_version();
  const int64_t to = TRY(ReadVersion(arguments[0]));
  if (to != from && (to < 4 || to > onnx::IR_VERSION)) {
    return Invalid("choose one from 4 to {}", static_cast<int>(onnx::IR_VERSION));
  }
  if (to < kFirstIrWithFunctions && !work.model.functions().empty()) {
    return Invalid("local functions need IR {}; put --inline-functions first",
                   kFirstIrWithFunctions);
  }
  SetIrVersion(work.model, to);
  return std::format("it was {}", from);
}

Expected<std::string> InlineLocalFunctions(EditedModel& work, EditArguments /*arguments*/) {
  const int functions = work.model.functions_size();
  if (functions == 0) return "the model has none";
  SortNodes(work.graph());
  TRY(InlineFunctions(work.model));
  return "inlined " + Count(functions, "local function");
}

}  // namespace opgrid
