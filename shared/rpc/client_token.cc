#include "shared/rpc/client_token.h"

#include "shared/base/credential_variables.h"
#include "shared/rpc/reloaded.h"
#include "shared/rpc/secrets.h"

namespace opgrid {
namespace {

namespace hooks = grpc::experimental;

Expected<std::string> ReadToken(const std::filesystem::path& file) {
  if (file.empty()) {
    std::string token = ReadVariable(kTokenVariable);
    TRY(WithContext(kTokenVariable, CheckToken(token)));
    return token;
  }
  const std::string text = TRY(ReadSecretFile(file));
  const std::vector<NumberedLine> lines = SignificantLines(text);
  if (lines.empty()) return Invalid("{} holds no token", file.native());
  if (lines.size() > 1) {
    return Invalid("{}:{}: the file must hold one token and nothing else", file.native(),
                   lines[1].number);
  }
  TRY(WithContext(std::format("{}:{}", file.native(), lines[0].number), CheckToken(lines[0].text)));
  return std::string(lines[0].text);
}

/// gRPC's own call credentials refuse to work without TLS, even on loopback.
class Bearer final : public hooks::Interceptor {
 public:
  explicit Bearer(const std::string& token) : header_("Bearer " + token) {}

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            hooks::InterceptionHookPoints::PRE_SEND_INITIAL_METADATA)) {
      batch->GetSendInitialMetadata()->emplace("authorization", header_);
    }
    batch->Proceed();
  }

 private:
  const std::string header_;
};

class BearerFactory final : public hooks::ClientInterceptorFactoryInterface {
 public:
  explicit BearerFactory(std::shared_ptr<Reloaded<std::string>> token) : token_(std::move(token)) {}

  hooks::Interceptor* CreateClientInterceptor(hooks::ClientRpcInfo* /*call*/) override {
    return new Bearer(*token_->Get());
  }

 private:
  const std::shared_ptr<Reloaded<std::string>> token_;
};

}  // namespace

Expected<Interceptors> TokenInterceptors(std::filesystem::path token_file) {
  Interceptors interceptors;
  if (token_file.empty()) {
    token_file = ReadVariable(kTokenFileVariable);
    const bool is_in_variable = !ReadVariable(kTokenVariable).empty();
    if (token_file.empty() && !is_in_variable) return interceptors;
    if (!token_file.empty() && is_in_variable) {
      return Invalid("both {} and {} are set; unset one", kTokenVariable, kTokenFileVariable);
    }
  }
  interceptors.push_back(std::make_unique<BearerFactory>(TRY(
      Reloaded<std::string>::From(token_file, [token_file] { return ReadToken(token_file); }))));
  return interceptors;
}

}  // namespace opgrid
