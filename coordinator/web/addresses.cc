#include "coordinator/web/addresses.h"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <format>

namespace opgrid {
namespace {

std::string Encoded(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

}  // namespace

std::string RunPath(std::string_view run) { return "/runs/" + Encoded(run); }

std::string ModelCellPath(std::string_view run, std::string_view model,
                          std::string_view toolchain) {
  return std::format("{}#model={}&toolchain={}", RunPath(run), Encoded(model), Encoded(toolchain));
}

std::string SuitePath(std::string_view suite) { return "/suites/" + Encoded(suite); }

std::string ComparisonPath(std::string_view old_run, std::string_view new_run) {
  return std::format("/compare?old={}&new={}", Encoded(old_run), Encoded(new_run));
}

void AddPage(std::string_view pages_url, v1::Run& run) {
  if (!pages_url.empty()) run.set_page(std::format("{}{}", pages_url, RunPath(run.id())));
}

}  // namespace opgrid
