// The table of settings is a tree of rows, one for each key. The reader, the printed settings, the
// rules for live changes, the page's controls, the JSON Schema and docs/reference.md come from it.
#pragma once

#include <any>
#include <functional>
#include <string>
#include <vector>

#include "common/base/names.hpp"
#include "pipeline/keys/setting.hpp"

namespace spectrad::config {

/// The largest number in a setting, so that sums of such numbers still fit a float.
inline constexpr double kLargestNumber = 1e30;
/// The largest whole number that a double holds exactly.
inline constexpr std::int64_t kLargestCount = std::int64_t{1} << 53;

/// One way to write a key's value.
struct KeyForm {
  enum class Kind { flag, word, whole_number, number, text, file, list, pair, section, named };

  Kind kind;
  std::string shown;  ///< How messages and the manual describe it.
  double lowest = 0;
  double highest = 0;
  std::vector<Name<int>> words{};  ///< Of words with one value, the first is the standard spelling.
  std::vector<Key> keys{};         ///< The keys of a section, or the entries of the other kinds.
};

/// All the ways to write a key's value, which are joined with `|`.
using KeyType = std::vector<KeyForm>;

/// The member of a struct that a row fills, when Setting::fill() is given such a struct.
struct KeyMember {
  KeyMember() = default;
  template <class Struct, class Value>
  KeyMember(Value Struct::*member)
      : fill([member](const Setting& setting, const std::any& target) {
          if (const auto* object = std::any_cast<Struct*>(&target)) {
            read_into(setting, (*object)->*member);
          }
        }) {}

  std::function<void(const Setting&, const std::any&)> fill;
};

/// When a key may change in a running daemon.
enum class When { as_its_section, live, reconfigure, restart };

inline constexpr const char* kNoDefault = nullptr;

struct ControlHint;
struct HintInput;

/// One row of the table.
struct Key {
  std::string name;
  KeyType type;
  const char* fallback = kNoDefault;  ///< The default, as a user would write it.
  KeyMember member{};                 ///< It is `{}` where a rule beside the rows reads the key.
  std::string help{};                 ///< In Markdown.
  When when = When::as_its_section;
  ControlHint (*hint)(const HintInput&) = nullptr;  ///< See control_hint.hpp.
};

KeyType operator|(KeyType first, const KeyType& second);

KeyType a_flag();
KeyType a_whole_number(std::int64_t lowest, std::int64_t highest = kLargestCount);
KeyType a_number(double lowest = -kLargestNumber, double highest = kLargestNumber);
/// A time in seconds.
KeyType a_time();
KeyType a_text(std::string shown);
/// The path of a file that a step reads. Commands make such paths absolute before they send them.
KeyType a_file(std::string shown);
KeyType a_list(std::string shown, KeyType entry);
KeyType a_pair(std::string shown, KeyType first, KeyType second);
KeyType a_section(std::vector<Key> keys, std::string shown = "");
/// A map from names that the user chooses to values of one type.
KeyType a_map(std::string shown, KeyType entry);

/// A word that stands for a number, or for an empty optional.
KeyType the_word(const char* word, int value = 0);
KeyType one_of(std::vector<Name<int>> words, std::string shown = "");

template <class Value, std::size_t kCount>
KeyType one_of(const Names<Value, kCount>& names) {
  std::vector<Name<int>> words;
  words.reserve(kCount);
  for (const auto& name : names) words.push_back({name.word, static_cast<int>(name.value)});
  return one_of(std::move(words));
}

/// Returns null if the key's value cannot be written in this form.
const KeyForm* form_of(const Key& key, KeyForm::Kind kind);

/// Says what a key accepts, such as "none, or a number from 0 to 1".
std::string describe_type(const KeyType& type);

/// Returns the row of what `name` reaches inside a key's value, or null. It may be a list's index.
const Key* row_inside(const Key& key, const std::string& name);

/// Lists what may be meant by a `name` that has no row in `section`: the section's nearest key,
/// and the outermost keys of that very name elsewhere in the `table`.
std::vector<std::string> likely_keys(const std::string& name, const Key& section, const Key& table);

}  // namespace spectrad::config
