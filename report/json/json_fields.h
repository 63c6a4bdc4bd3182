#pragma once

#include <nlohmann/json.hpp>

#include <ranges>
#include <string>

namespace opgrid {

inline void SetUnlessEmpty(nlohmann::ordered_json& object, const char* key,
                           const std::string& text) {
  if (!text.empty()) object[key] = text;
}

template <std::ranges::input_range Range>
nlohmann::ordered_json ListJson(Range&& items) {
  auto list = nlohmann::ordered_json::array();
  for (const auto& item : items) list.push_back(item);
  return list;
}

}  // namespace opgrid
