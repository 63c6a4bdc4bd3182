#include "worker/leasing/blob_cache.h"

#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <string>

#include "shared/base/files.h"
#include "shared/blobs/blob_store.h"
#include "tests/support/expected.h"

namespace opgrid {
namespace {

TEST(BlobCache, LosesTheLeastRecentlyUsedFirst) {
  namespace fs = std::filesystem;
  const ScratchFolder folder = Must(ScratchFolder::CreateIn(fs::temp_directory_path()));
  const BlobStore blobs = Must(BlobStore::Open(folder.path()));
  const auto put = [&](const std::string& bytes, int hours_ago) {
    std::string digest = Must(blobs.Put(bytes));
    fs::last_write_time(Must(blobs.PathOf(digest)),
                        fs::file_time_type::clock::now() - std::chrono::hours(hours_ago));
    return digest;
  };
  const std::string oldest = put("aaaa", 9);
  const std::string older = put("bbbb", 5);
  const std::string in_use = put("cccc", 0);
  Must(TrimBlobCache(folder.path(), 8, std::chrono::system_clock::now(), {}));
  EXPECT_FALSE(blobs.Has(oldest));
  EXPECT_TRUE(blobs.Has(older));
  Must(TrimBlobCache(folder.path(), 1, std::chrono::system_clock::now(), {}));
  EXPECT_FALSE(blobs.Has(older));
  EXPECT_TRUE(blobs.Has(in_use));
}

}  // namespace
}  // namespace opgrid
