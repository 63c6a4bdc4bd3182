#include "coordinator/store/state.h"

#include <absl/strings/escaping.h>
#include <openssl/sha.h>

#include <array>

#include "coordinator/redis/durability.h"

namespace opgrid {
namespace {

constexpr std::string_view kFormat = "1";
constexpr std::string_view kScript =
#include "state_script.inc"
    ;

/// Redis knows a script by its SHA-1.
std::string Sha1(std::string_view text) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return absl::BytesToHexString(std::string(digest.begin(), digest.end()));
}

}  // namespace

State::State(RedisUrl url, bool sync)
    : redis_(std::move(url)), sync_(sync), script_sha1_(Sha1(kScript)) {}

Expected<> State::CheckFormat() {
  const std::string found = TRY(Apply("format", {std::string(kFormat)})).text;
  if (found == kFormat) return {};
  return Invalid("Redis holds opgrid state in format {}, and this version reads format {}; upgrade",
                 found, kFormat);
}

Expected<Reply> State::Apply(std::string_view operation, const Redis::Arguments& arguments) {
  if (arguments.size() > kMostArguments) return Invalid("too many items in one request");
  Redis::Arguments command = {"EVALSHA", script_sha1_, "0", std::string(operation)};
  command.append_range(arguments);
  Expected<Reply> reply = redis_.Call(command);
  if (reply || reply.error().kind != Error::Kind::kNotFound) return reply;
  // Redis forgets its scripts when it restarts.
  command[0] = "EVAL";
  command[1] = kScript;
  return redis_.Call(command);
}

Expected<> State::Change(std::string_view operation, const Redis::Arguments& arguments) {
  TRY(Apply(operation, arguments));
  return {};
}

Expected<> State::ChangeDurably(std::string_view operation, const Redis::Arguments& arguments) {
  if (!sync_) return Change(operation, arguments);
  Redis::Arguments command = {"EVAL", std::string(kScript), "0", std::string(operation)};
  command.append_range(arguments);
  return WriteDurably(redis_, command);
}

std::vector<std::string> Texts(Reply list) {
  std::vector<std::string> texts;
  texts.reserve(list.elements.size());
  for (Reply& element : list.elements) texts.push_back(std::move(element.text));
  return texts;
}

}  // namespace opgrid
