#include "shared/blobs/blob_store.h"

#include <gtest/gtest.h>

#include "tests/support/expected.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

// The first example of FIPS 180-2.
constexpr std::string_view kDigestOfAbc =
    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

class BlobStoreTest : public testing::Test {
 protected:
  void StoreAbcAs(std::string_view damage) {
    const fs::path path = Must(blobs.PathOf(Must(blobs.Put("abc"))));
    fs::remove(path);
    Must(WriteFile(path, damage));
  }

  ScratchFolder folder = TestFolder();
  BlobStore blobs = Must(BlobStore::Open(folder.path()));
};

TEST_F(BlobStoreTest, NamesABlobByItsSha256HoweverItArrives) {
  BlobWriter writer = Must(blobs.StartWriting());
  Must(writer.Append("a"));
  EXPECT_FALSE(blobs.Has(kDigestOfAbc));
  Must(writer.Append("bc"));

  EXPECT_EQ(Must(writer.Commit()), kDigestOfAbc);
  EXPECT_EQ(Must(blobs.Put("abc")), kDigestOfAbc);
  EXPECT_EQ(Must(blobs.Read(kDigestOfAbc)), "abc");
}

TEST_F(BlobStoreTest, KeepsNothingOfBytesThatMissTheirDigest) {
  {
    BlobWriter writer = Must(blobs.StartWriting());
    Must(writer.Append("abd"));
    EXPECT_FALSE(writer.Commit(kDigestOfAbc));
  }
  for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
    EXPECT_FALSE(entry.is_regular_file()) << entry;
  }
}

TEST_F(BlobStoreTest, PuttingABlobAgainMendsIt) {
  for (const std::string_view damage : {"", "ab", "abd", "abcd"}) {
    StoreAbcAs(damage);
    EXPECT_EQ(Must(blobs.Read(Must(blobs.Put("abc")))), "abc");
  }
}

TEST_F(BlobStoreTest, NoReaderGetsADamagedBlob) {
  const fs::path copy = folder.path() / "copy";
  StoreAbcAs("abd");
  EXPECT_EQ(blobs.Read(kDigestOfAbc).error().kind, Error::Kind::kNotFound);
  StoreAbcAs("abd");
  EXPECT_FALSE(blobs.PathOf(kDigestOfAbc));
  StoreAbcAs("abd");
  EXPECT_FALSE(blobs.CopyTo(kDigestOfAbc, copy));

  EXPECT_FALSE(fs::exists(copy));
  EXPECT_FALSE(blobs.Has(kDigestOfAbc));
}

TEST_F(BlobStoreTest, PuttingABlobAgainCountsAsUsingIt) {
  const fs::path path = Must(blobs.PathOf(Must(blobs.Put("abc"))));
  const auto long_ago = fs::last_write_time(path) - std::chrono::hours(48);
  fs::last_write_time(path, long_ago);
  Must(blobs.Put("abc"));
  EXPECT_GT(fs::last_write_time(path), long_ago);
}

TEST_F(BlobStoreTest, APathIsNoDigest) {
  EXPECT_EQ(blobs.Read("../partial").error().kind, Error::Kind::kInvalid);
}

}  // namespace
}  // namespace opgrid
