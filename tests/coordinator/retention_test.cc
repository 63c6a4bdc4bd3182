#include <gmock/gmock.h>

#include <chrono>
#include <filesystem>
#include <string>

#include "coordinator/retention/marker.h"
#include "coordinator/retention/policy.h"
#include "opgrid/v1/run.pb.h"
#include "shared/blobs/blob_store.h"
#include "shared/blobs/stored_files.h"
#include "shared/flags/retention_flags.h"
#include "tests/support/expected.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::ElementsAre;

TEST(ExpiredRuns, SparesLiveRunsAndWhatKeptRunsNeed) {
  const std::vector<RunFacts> runs = {
      {.id = "live", .needs = {"its baseline"}},
      {.id = "new", .has_ended = true, .age = 1h},
      {.id = "too old", .has_ended = true, .age = 48h, .needs = {"one too many"}},
      {.id = "one too many", .has_ended = true, .age = 2h},
      {.id = "last night", .has_ended = true, .is_next_baseline = true, .needs = {"night 2"}},
      {.id = "night 2", .has_ended = true, .needs = {"night 1"}},
      {.id = "night 1", .has_ended = true},
      {.id = "its baseline", .has_ended = true}};
  EXPECT_THAT(ExpiredRuns(runs, {.keep_runs = 24h, .max_runs = 2}),
              ElementsAre("night 1", "one too many", "too old"));
}

TEST(ParseAge, NeedsAUnit) {
  EXPECT_EQ(Must(ParseAge(" 30 Days")), 720h);
  EXPECT_EQ(Must(ParseAge("90m")), 90min);
  EXPECT_EQ(Must(ParseAge("0")), 0s);
  EXPECT_EQ(Must(ParseAge("999999d")), kForever);
  for (const auto* text : {"30", "-1d", "", "d"}) EXPECT_FALSE(ParseAge(text)) << text;
}

class StoredBlobs : public testing::Test {
 protected:
  std::string Put(const std::string& bytes, std::chrono::hours age = 0h) {
    std::string digest = Must(blobs.Put(bytes));
    fs::last_write_time(Must(blobs.PathOf(digest)), fs::file_time_type::clock::now() - age);
    return digest;
  }

  std::string PutTrialOf(const std::string& model) {
    v1::Trial trial;
    trial.set_model(model);
    // Its tag is the character '8', so the digest's run of hex digits goes on.
    trial.set_second_opinion(true);
    return Put(trial.SerializeAsString());
  }

  ScratchFolder folder = TestFolder();
  BlobStore blobs = Must(BlobStore::Open(folder.path()));
  Marker marker{folder.path(), {}};
};

TEST_F(StoredBlobs, MarkingFollowsRecordsAndReadsNoModel) {
  const std::string mentioned = Put("garbage");
  const std::string model = Put("a model that mentions " + mentioned);
  v1::Report report;
  report.mutable_plan()->add_cases()->set_trial(PutTrialOf(model));
  report.mutable_plan()->add_cases()->set_trial(DigestOf("missing"));
  const std::string log = Put("a log");
  (*report.add_columns()->mutable_cases())["id"].mutable_as_written()->set_log(log);

  Must(marker.MarkBlob(Put(report.SerializeAsString()), v1::Report::descriptor()));
  EXPECT_TRUE(marker.IsMarked(model));
  EXPECT_TRUE(marker.IsMarked(log));
  EXPECT_FALSE(marker.IsMarked(mentioned));
}

TEST_F(StoredBlobs, MarkingFollowsFieldsThatItHasNeverHeardOf) {
  const std::string first = Put("one model");
  const std::string second = Put("another");
  v1::Result result;
  result.set_same_as_case(PutTrialOf(first));
  result.GetReflection()->MutableUnknownFields(&result)->AddLengthDelimited(999,
                                                                            PutTrialOf(second));

  Must(marker.MarkFrom(result.SerializeAsString(), v1::Result::descriptor()));
  EXPECT_TRUE(marker.IsMarked(first));
  EXPECT_TRUE(marker.IsMarked(second));
}

TEST_F(StoredBlobs, MarkingSearchesARecordThatDoesNotParse) {
  const std::string model = Put("a model");
  Must(marker.MarkBlob(Put("\x0f " + PutTrialOf(model)), v1::Plan::descriptor()));
  EXPECT_TRUE(marker.IsMarked(model));
}

TEST_F(StoredBlobs, ABlobThatIsUsedAfterItWasListedStays) {
  const std::string digest = Put("wanted again", 5h);
  Must(ForEachBlob(folder.path(), [&](const StoredFile& file) -> Expected<> {
    EXPECT_TRUE(blobs.Touch(digest));
    EXPECT_FALSE(Must(RemoveUnused(file, folder.path())));
    return {};
  }));
  EXPECT_TRUE(blobs.Has(digest));
}

}  // namespace
}  // namespace opgrid
