#include <google/protobuf/text_format.h>
#include <google/protobuf/util/message_differencer.h>
#include <gtest/gtest.h>

#include "report/json/json_report.h"
#include "report/json/report_reader.h"
#include "shared/base/files.h"
#include "tests/support/expected.h"

namespace opgrid {
namespace {

constexpr const char* kCostlyReport = R"pb(
  run {
    id: "r"
    state: RUN_STATE_FINISHED
    toolchains { toolchain: "tool@1" }
    fail_on: FAIL_ON_SLOWER
    max_slowdown: 0.25
    optimise: true
  }
  plan { models { name: "m.onnx" } }
  columns {
    toolchain: "tool@1"
    models {
      key: "m.onnx"
      value {
        verdict: VERDICT_UNSUPPORTED
        checked: CHECKED_NOTHING
        converted {
          verdict: VERDICT_FALLBACK
          checked: CHECKED_VALUES
          measures { key: "measured_us" value: 12.5 }
          timed_on: "a processor"
          on_cpu { node: "sin" op: "Sin" reason: "no kernel" }
          fallbacks { op: "Sin" nodes: 1 cuts: 0 crossing_bytes: 5000000000 flops_share: 0.5 }
          fallbacks { op: "Cos" nodes: 2 }
          partitions { on_cpu: true nodes: 1 first_node: "a" last_node: "b" ops: "Sin" }
          partitions { nodes: 2 flops_share: 0 bytes_in: 64 }
          layers {
            node: "conv"
            op: "Conv"
            measures { key: "floor_cycles" value: 7 }
          }
          layers_left_out: 3
        }
      }
    }
  }
)pb";

TEST(JsonReportTest, CostsAreReadBack) {
  v1::Report written;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(kCostlyReport, &written));
  const ScratchFolder folder = TestFolder();
  ASSERT_TRUE(WriteFile(folder.path() / "report.json", RenderJson(Grid(written))));

  std::string differences;
  {
    google::protobuf::util::MessageDifferencer differencer;
    differencer.ReportDifferencesToString(&differences);
    differencer.Compare(written, Must(LoadReport(folder.path() / "report.json")));
  }
  EXPECT_EQ(differences, "");
}

}  // namespace
}  // namespace opgrid
