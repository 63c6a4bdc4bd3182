#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <string>

// For the fields of a report that a comparison can do without.
namespace opgrid {

/// Null if the field is absent.
inline const nlohmann::json& Field(const nlohmann::json& object, const char* key) {
  static const nlohmann::json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

inline std::string TextOf(const nlohmann::json& object, const char* key) {
  const nlohmann::json& field = Field(object, key);
  return field.is_string() ? field.get<std::string>() : "";
}

inline double NumberOf(const nlohmann::json& object, const char* key) {
  const nlohmann::json& field = Field(object, key);
  return field.is_number() ? field.get<double>() : 0;
}

inline uint64_t CountOf(const nlohmann::json& object, const char* key) {
  const nlohmann::json& field = Field(object, key);
  return field.is_number_unsigned() ? field.get<uint64_t>() : 0;
}

}  // namespace opgrid
