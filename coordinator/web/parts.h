#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/http/message.h"
#include "coordinator/web/html.h"
#include "opgrid/v1/run.pb.h"

// What several pages are made of.
namespace opgrid {

using HtmlRow = std::vector<Html>;

/// A whole page, without any script. It loads again after `refresh`, unless that is zero.
HttpResponse Document(std::string_view title, const Html& body, std::chrono::seconds refresh = {});

/// The links at the top of every page. A `run` adds the links about that run.
Html Navigation(const v1::Run* run = nullptr);

/// Shows `if_empty` in place of a table without rows.
Html HtmlTable(const HtmlRow& titles, const std::vector<HtmlRow>& rows, std::string_view if_empty);

Html Link(std::string_view address, const Html& content);
Html RunLink(const v1::Run& run);
Html SuiteLink(const std::string& suite);

/// A coloured word with a symbol. `tone` is a class of base.css.
Html Mark(std::string_view tone, std::string_view text);

/// A line of small print. Empty for empty text.
Html Aside(std::string_view text);

Html Time(const google::protobuf::Timestamp& time);
/// In whole seconds: "45 s", "3 min 20 s" or "2 h 5 min".
std::string Elapsed(int64_t seconds);
/// Since it was submitted, until now or until it ended.
std::string Elapsed(const v1::Run& run);

/// "a.onnx, b.onnx and 3 more", or "survey".
std::string DescribeModels(const v1::Run& run);

Html ProgressBar(uint64_t done, uint64_t jobs);

}  // namespace opgrid
