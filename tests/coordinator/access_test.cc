#include <gmock/gmock.h>

#include <chrono>
#include <string>

#include "coordinator/access/gate.h"
#include "coordinator/access/limits.h"
#include "shared/rpc/connection.h"
#include "tests/support/expected.h"

namespace opgrid {
namespace {

using namespace std::literals;
using testing::HasSubstr;
using testing::Not;

const std::string kSecret = "0123456789abcdef-secret";

TEST(Tokens, MistakesGiveTheLineAndNeverTheSecret) {
  for (const std::string& line : {kSecret, kSecret + " admin", "boss " + kSecret,
                                  "admin " + kSecret + " for CI", "admin \"" + kSecret + "\"",
                                  "admin secret"s, std::format("read {0}, admin {0}", kSecret)}) {
    const std::string error = ErrorOf(Tokens::Parse("# the farm\n\n" + line, "tokens"));
    EXPECT_THAT(error, HasSubstr("tokens:3: ")) << line;
    EXPECT_THAT(error, Not(HasSubstr("secret")));
  }
  EXPECT_EQ(ErrorOf(Tokens::Parse("# admin " + kSecret, "tokens")), "tokens holds no token");
}

TEST(IsLoopback, KnowsNoNameThatCouldLeadElsewhere) {
  for (const auto* address :
       {"127.0.0.1:1", "127.255.0.10:1", "localhost:1", "[::1]:1", "unix:a"}) {
    EXPECT_TRUE(IsLoopback(address)) << address;
  }
  for (const auto* address : {"0.0.0.0:1", "[::]:1", "127.0.0.1.example:1", "127.0.0.256:1",
                              "localhost.example:1", "128.0.0.1:1"}) {
    EXPECT_FALSE(IsLoopback(address)) << address;
  }
}

/// How many of `calls` evenly spaced calls in a minute get through.
int CountAdmitted(const std::string& role, int calls) {
  Gate gate(
      std::make_shared<Reloaded<Tokens>>(Must(Tokens::Parse(role + " " + kSecret, "")), nullptr),
      /*calls_per_second=*/2);
  const std::string header = "Bearer " + kSecret;
  int admitted = 0;
  for (int call = 0; call < calls; ++call) {
    const auto now = RateLimiter::Clock::time_point(1h) + 60'000'000us * call / calls;
    admitted += gate.Admit({"/opgrid.v1.BlobService/Download", header}, now).ok() ? 1 : 0;
  }
  return admitted;
}

TEST(Gate, AdmitsTheRateAndOneBurst) {
  EXPECT_EQ(CountAdmitted("read", 120), 120);
  EXPECT_NEAR(CountAdmitted("read", 600), 120 + 10, 1);
  EXPECT_EQ(CountAdmitted("worker", 120 * limits::kWorkerCallsFactor), 12'000);
}

}  // namespace
}  // namespace opgrid
