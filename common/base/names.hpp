#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <string>
#include <string_view>

namespace spectrad {

/// The word that users write for one value of an enumeration.
template <class Value>
struct Name {
  const char* word;
  Value value;
};

template <class Value, std::size_t kCount>
using Names = std::array<Name<Value>, kCount>;

inline std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return text;
}

template <class Value, std::size_t kCount>
const char* name_of(const Names<Value, kCount>& names, const Value& value) {
  for (const auto& name : names) {
    if (name.value == value) return name.word;
  }
  return "unknown";
}

/// Words match in any letter case.
template <class Value, std::size_t kCount>
std::optional<Value> value_named(const Names<Value, kCount>& names, const std::string& word) {
  const std::string wanted = lower_case(word);
  for (const auto& name : names) {
    if (name.word == wanted) return name.value;
  }
  return std::nullopt;
}

template <class Value, std::size_t kCount>
std::string list_of(const Names<Value, kCount>& names) {
  std::string list;
  for (const auto& name : names) list += (list.empty() ? "" : ", ") + std::string(name.word);
  return list;
}

}  // namespace spectrad
