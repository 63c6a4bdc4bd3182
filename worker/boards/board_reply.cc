#include "worker/boards/board_reply.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <csignal>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/cost.h"
#include "shared/results/verdict.h"
#include "shared/tensors/layout.h"
#include "worker/judging/control.h"
#include "worker/runners/costs.h"
#include "worker/runners/output_watcher.h"

namespace opgrid {
namespace {

constexpr size_t kLongestSoftware = 2000;
constexpr int kCannotExecute = 126;
constexpr int kNoSuchCommand = 127;

std::pair<std::string, std::string> SplitOffWord(std::string_view line) {
  return absl::StrSplit(absl::StripAsciiWhitespace(line), absl::MaxSplits(' ', 1));
}

/// A link could lead anywhere on this machine.
Expected<std::filesystem::path> PlainFile(const std::filesystem::path& folder,
                                          const std::string& name) {
  std::error_code error;
  if (name.contains('/') || !is_regular_file(symlink_status(folder / name, error))) {
    return Failed("its {} is missing", Printable(name));
  }
  return folder / name;
}

Expected<v1::Result> JudgeStatus(const Toolchain& toolchain, const BoardReply& reply,
                                 const OutputWatcher& output) {
  if (reply.status == "timeout") {
    return MakeResult(v1::VERDICT_TIMEOUT, "no answer from the board within " +
                                               FormatDuration(toolchain.recipe().board->timeout));
  }
  if (reply.status == "down") {
    v1::Result result = MakeResult(v1::VERDICT_CRASH, "it took a healthy board down twice");
    // Only a coincidence speaks against the case, so the next run asks again.
    result.set_transient(true);
    return result;
  }
  Exit exit;
  if (!absl::SimpleAtoi(reply.status, &exit.code)) return Failed("its receipt is damaged");
  const std::string last_words = output.log().LastLine();
  const int signal = exit.code - kSignalBase;
  if (exit.code == kCannotExecute || exit.code == kNoSuchCommand) {
    return Failed("the recipe's 'run' could not be started: {}", last_words);
  }
  if (signal == SIGHUP || signal == SIGINT || signal == SIGTERM) {
    return Failed("the case was ended from outside");
  }
  if (signal > 0 && signal <= SIGSYS) {
    return ResultOfAbnormalExit({Exit::Cause::kSignal, signal}, toolchain, last_words);
  }
  v1::Result result = output.Judge(exit);
  // A rule knows better: a model may be too large for the NPU.
  if (output.RanShort(exit) && !output.HasMatch()) {
    return Failed("the board ran short of space: {}", last_words);
  }
  result.set_transient(output.RanShort(exit));
  return result;
}

/// `description` is an element type, then the sizes.
Expected<v1::Tensor> ParseDescription(const std::string& description) {
  const auto [name, sizes] = SplitOffWord(description);
  const ElementType* type = FindElementType(name);
  if (type == nullptr || type->bits == 0) return Failed("'{}' is no numeric type", name);
  v1::Tensor tensor;
  tensor.set_element_type(type->code);
  for (const std::string_view text : absl::StrSplit(sizes, ' ', absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(text, tensor.mutable_shape()->Add())) {
      return Failed("'{}' is no size", text);
    }
  }
  return tensor;
}

/// Returns why the outputs cannot be compared, or nothing.
Expected<std::string> CollectOutputs(const Task& task, const BoardReply& reply, Answer& answer) {
  for (const v1::ExpectedOutput& expected : task.trial.outputs()) {
    const std::string file = std::format("output_{}.bin", answer.outputs.size());
    const auto described = reply.outputs.find(file);
    if (described == reply.outputs.end()) return "it ran without an error, but wrote no " + file;

    v1::NamedValue& output = answer.outputs.emplace_back();
    output.set_name(expected.name());
    v1::Tensor& tensor = *output.mutable_value()->mutable_tensor();
    if (!described->second.empty()) {
      tensor = TRY(WithContext("the type of " + file, ParseDescription(described->second)));
    } else if (expected.has_value()) {
      tensor = expected.value().tensor();
      std::error_code error;
      const uint64_t size = file_size(reply.folder / file, error);
      const uint64_t wanted =
          CountBytes(*FindElementType(tensor.element_type()), *CountElements(tensor.shape()));
      // Padding and another element type are as likely as a wrong shape.
      if (size != wanted) {
        return std::format("{} has {} bytes, not the {} of {} {}, and no .type file explains them",
                           file, size, wanted, ElementTypeName(tensor.element_type()),
                           FormatShape(tensor.shape()));
      }
    }
    tensor.set_data(reply.folder / file);
  }
  return "";
}

/// From the last line of the form "opgrid: times_us 812 805.5 799".
std::vector<double> FindTimes(std::string_view log) {
  constexpr std::string_view kMarker = "opgrid: times_us ";
  const size_t start = log.rfind(kMarker);
  if (start == std::string_view::npos) return {};
  const std::string_view rest = log.substr(start + kMarker.size());
  std::vector<double> times;
  for (const std::string_view word :
       absl::StrSplit(rest.substr(0, rest.find('\n')), ' ', absl::SkipWhitespace())) {
    if (!absl::SimpleAtod(word, &times.emplace_back())) return {};
  }
  return times;
}

void NoteCosts(const v1::Result& compiled, v1::Result& result) {
  *result.mutable_measures() = compiled.measures();
  // The host's time is not the board's.
  for (const char* name : {kTimeMeasure, kSpreadMeasure, kRunsMeasure})
    result.mutable_measures()->erase(name);
  *result.mutable_layers() = compiled.layers();
  result.set_layers_left_out(compiled.layers_left_out());
}

void NoteSimulator(const v1::Compilation& compilation, v1::Result& result) {
  const v1::Verdict simulated = compilation.simulator().verdict();
  const bool agree = simulated == result.verdict() || (Works(simulated) && Works(result.verdict()));
  if (IsJudged(simulated) && IsJudged(result.verdict()) && !agree) {
    *result.mutable_simulator() = compilation.simulator();
  }
}

}  // namespace

Expected<BoardReply> ReadBoardReply(const std::filesystem::path& folder, std::string_view payload) {
  const std::string text = TRY(ReadFile(TRY(PlainFile(folder, "receipt"))));
  BoardReply reply{.folder = absolute(folder)};
  std::map<std::string, std::vector<std::string>> lines;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    auto [key, value] = SplitOffWord(line);
    lines[key].push_back(std::move(value));
  }
  if (!lines.contains("end")) return Failed("its receipt is cut short");
  if (Join(lines["parcel"]) != payload) return Failed("it is the result of another case or export");

  reply.device = Shorten(Printable(Join(lines["device"])), 64);
  reply.boot = Join(lines["boot"]);
  reply.status = Join(lines["status"]);
  reply.software = Printable(Join(lines["software"], "; "));
  if (reply.software.size() > kLongestSoftware) {
    return Failed("the recipe's 'versions' printed more than {} bytes", kLongestSoftware);
  }
  for (const std::string& line : lines["output"]) {
    const auto [digest, file] = SplitOffWord(line);
    if (TRY(DigestOfFile(TRY(PlainFile(folder, file)))) != digest) {
      return Failed("its {} was damaged on its way, perhaps by a copy in text mode", file);
    }
    reply.outputs[file] = "";
  }
  for (const std::string& line : lines["type"]) {
    const auto [file, description] = SplitOffWord(line);
    if (reply.outputs.contains(file)) reply.outputs[file] = description;
  }
  return reply;
}

Expected<Answer> AnswerOfBoard(const JudgeContext& context, const Task& task,
                               const v1::Compilation& compilation, const BoardReply& reply) {
  OutputWatcher output(context.toolchain.recipe().board->rules);
  const std::string log =
      reply.status == "down" ? "" : TRY(ReadFile(TRY(PlainFile(reply.folder, "log"))));
  for (const std::string_view line : absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    output.AddLine(line);
  }
  Answer answer{.result = TRY(JudgeStatus(context.toolchain, reply, output)),
                .doubt = compilation.doubt(),
                .log = std::format("{}-- on {}, with {}\n{}", compilation.log(), reply.device,
                                   reply.software, output.log().Text())};
  v1::Result& result = answer.result;
  result.set_stage(v1::STAGE_RUN);
  result.set_evidence(v1::EVIDENCE_ON_BOARD);
  result.set_board(reply.device);
  *result.mutable_on_cpu() = compilation.result().on_cpu();
  *result.mutable_warnings() = compilation.result().warnings();
  NoteCosts(compilation.result(), result);
  if (task.trial.whole_model() && Works(result.verdict())) NoteTimes(FindTimes(log), result);

  // A rule's `fallback` says nothing of the numbers, so they are compared first.
  const v1::Result told = result.verdict() == v1::VERDICT_PASS ? compilation.result() : result;
  if (Works(result.verdict())) {
    const std::string obstacle = TRY(CollectOutputs(task, reply, answer));
    result.set_verdict(obstacle.empty() ? v1::VERDICT_PASS : v1::VERDICT_INCONCLUSIVE);
    result.set_message(obstacle);
  } else if (result.verdict() == v1::VERDICT_UNSUPPORTED && !answer.doubt.empty()) {
    result.set_verdict(v1::VERDICT_INCONCLUSIVE);
    result.set_message(std::format("{}; {}", answer.doubt, result.message()));
  }
  TRY(JudgeAnswer(context, task, answer));
  if (result.verdict() == v1::VERDICT_PASS && told.verdict() == v1::VERDICT_FALLBACK) {
    result.set_verdict(v1::VERDICT_FALLBACK);
    result.set_message(told.message());
  }
  NoteSimulator(compilation, result);
  return answer;
}

Expected<> CheckControlReply(const JudgeContext& context, const BoardReply& reply) {
  const v1::Trial control = TRY(MakeControl(context.toolchain.Abilities(), context.blobs));
  const v1::Result result =
      TRY(AnswerOfBoard(context, {.folder = reply.folder, .trial = control}, {}, reply)).result;
  if (Works(result.verdict())) return {};
  return Failed("its verdict on a small Conv is {}: {}", WordFor(result.verdict()),
                result.message());
}

}  // namespace opgrid
