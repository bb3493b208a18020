#include "config/settings/controls.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <set>

#include "common/base/text.hpp"
#include "config/settings/changes.hpp"
#include "config/settings/code_rules.hpp"
#include "config/settings/sections.hpp"

namespace spectrad::config {
namespace {

using Json = nlohmann::json;
using FormKind = KeyForm::Kind;

/// Limits that are further apart than this say nothing about which values are useful.
constexpr double kWidestLimits = 1000;

bool takes_text(const Key& row) {
  return form_of(row, FormKind::text) != nullptr || form_of(row, FormKind::file) != nullptr;
}

const KeyForm* number_form(const Key& row) {
  const KeyForm* whole = form_of(row, FormKind::whole_number);
  return whole != nullptr ? whole : form_of(row, FormKind::number);
}

/// Returns null for a child that has no row.
const Key* row_of_child(const Key& row, const Node& parent, std::size_t index) {
  if (parent.kind == Node::Kind::map) return row_inside(row, parent.children[index].name);
  const KeyForm* pair = form_of(row, FormKind::pair);
  return pair != nullptr && index < 2 ? &pair->keys[index] : row_inside(row, "0");
}

bool has_only_numbers_and_words(const Key& row, const Node& value) {
  if (takes_text(row)) return false;
  for (std::size_t i = 0; i < value.children.size(); ++i) {
    const Key* inner = row_of_child(row, value, i);
    if (inner == nullptr || !has_only_numbers_and_words(*inner, value.children[i])) return false;
  }
  return true;
}

/// Leaves out the other spellings.
std::vector<std::string> standard_words(const Key& row) {
  std::vector<std::string> words;
  std::set<int> values;
  for (const KeyForm& form : row.type) {
    for (const auto& name : form.words) {
      if (values.insert(name.value).second) words.emplace_back(name.word);
    }
  }
  return words;
}

/// Splits "[first, end]" into the names that it gives its parts.
std::vector<std::string> names_in(const KeyForm& pair) {
  const auto is_sign = boost::is_any_of("[], ");
  std::vector<std::string> names;
  boost::split(names, boost::trim_copy_if(pair.shown, is_sign), is_sign, boost::token_compress_on);
  return names;
}

/// A row of the table, with its value and the hint that holds for it.
struct PlacedRow {
  PlacedRow inner(const Key& inner_row, const Node& inner_node) const {
    return {inner_row, inner_node, job, inner_row.hint != nullptr ? inner_row.hint(job) : hint};
  }

  const Key& row;
  const Node& node;
  const HintInput& job;
  ControlHint hint;
};

/// One way to write a key, as describe_controls() gives it.
struct ControlWay {
  /// Adds a slider, and returns the node's number. If it has none, the slider starts at this share
  /// of its span.
  double add_number(const PlacedRow& at, Json path, const std::string& label, double share = 0.5) {
    const KeyForm& form = *number_form(at.row);
    const bool is_whole = form.kind == FormKind::whole_number;
    const bool is_hinted = at.hint.low < at.hint.high;
    const double low = is_hinted ? at.hint.low : form.lowest;
    const double high = is_hinted ? at.hint.high : form.highest;
    Json& number = numbers.emplace_back(Json{{"path", std::move(path)},
                                             {"label", label},
                                             {"unit", at.hint.unit},
                                             {"isWhole", is_whole},
                                             {"limits", {form.lowest, form.highest}}});
    double start = std::clamp(1.0, form.lowest, form.highest);
    if (is_hinted || high - low <= kWidestLimits) {
      number["span"] = {low, high};
      start = low + share * (high - low);
    }
    const bool has_default = at.node.kind == Node::Kind::empty && at.row.fallback != kNoDefault;
    return parse_number(has_default ? at.row.fallback : at.node.text)
        .value_or(is_whole || start > 10 ? std::round(start) : start);
  }

  /// Adds a slider for each entry of a list or a pair of numbers, and returns that.
  Json add_numbers(const PlacedRow& at, const Json& path) {
    const KeyForm* pair = form_of(at.row, FormKind::pair);
    Node list = at.node;
    if (list.kind != Node::Kind::list) list = {Node::Kind::list, "", "", "", std::vector<Node>(2)};
    Json values = Json::array();
    for (std::size_t i = 0; i < list.children.size(); ++i) {
      Json inner_path = path;
      inner_path.push_back(i);
      values.push_back(add_number(at.inner(*row_of_child(at.row, list, i), list.children[i]),
                                  inner_path,
                                  pair != nullptr ? names_in(*pair).at(i) : fmt::format("[{}]", i),
                                  static_cast<double>(i)));
    }
    return values;
  }

  std::string name;
  bool is_chosen = false;
  Json value{};  ///< It is null for a way that the page cannot select, such as a file.
  std::vector<Json> numbers{};
};

/// A pair such as [tukey, alpha] is a way for each of its words.
void add_ways_of_pair(const PlacedRow& at, const KeyForm& pair, std::vector<ControlWay>& ways) {
  const bool is_pair = at.node.kind == Node::Kind::list;
  if (number_form(pair.keys[0]) != nullptr) {
    ControlWay& way = ways.emplace_back(ControlWay{pair.shown, is_pair});
    way.value = way.add_numbers(at, Json::array());
    return;
  }
  const std::vector<std::string> names = names_in(pair);
  for (const std::string& word : standard_words(pair.keys[0])) {
    ControlWay& way =
        ways.emplace_back(ControlWay{word, is_pair && at.node.children[0].text == word});
    HintInput job = at.job;
    job.word = word;
    const Node none;
    const PlacedRow number{pair.keys[1], way.is_chosen ? at.node.children[1] : none, job,
                           at.row.hint != nullptr ? at.row.hint(job) : at.hint};
    const auto label = std::adjacent_find(
        names.begin(), names.end(), [&](const auto& name, const auto&) { return name == word; });
    way.value = Json::array(
        {word, way.add_number(number, Json::array({1}), label == names.end() ? "" : label[1])});
  }
}

/// Makes a way of these keys of a section, which can be selected if they are all numbers.
ControlWay way_of_keys(const PlacedRow& at, const std::vector<std::string>& names) {
  ControlWay way{boost::join(names, ", ")};
  for (const std::string& name : names) {
    const Key* row = row_inside(at.row, name);
    const Node& node = at.node[name];
    if (row == nullptr || takes_text(*row) || row->when == When::reconfigure) return {names[0]};
    if (node.kind == Node::Kind::list) {
      way.value[name] = way.add_numbers(at.inner(*row, node), Json::array({name}));
    } else if (number_form(*row) != nullptr) {
      way.value[name] = way.add_number(at.inner(*row, node), Json::array({name}), name);
    } else {
      return {names[0]};
    }
  }
  return way;
}

/// A section has the way in which it is written, and the way of its numbers that have defaults.
void add_ways_of_section(const PlacedRow& at, const KeyForm& section,
                         std::vector<ControlWay>& ways) {
  std::vector<std::string> written;
  for (const Node& child : at.node.children) {
    if (at.node.kind == Node::Kind::map && child.kind != Node::Kind::empty)
      written.push_back(child.name);
  }
  std::vector<std::string> usual;
  for (const Key& key : section.keys) {
    if (number_form(key) != nullptr && key.fallback != kNoDefault) usual.push_back(key.name);
  }
  if (!usual.empty() && usual != written) ways.push_back(way_of_keys(at, usual));
  if (!written.empty()) ways.emplace_back(way_of_keys(at, written)).is_chosen = true;
}

std::vector<ControlWay> ways_of(const PlacedRow& at) {
  std::vector<ControlWay> ways;
  for (const std::string& word : standard_words(at.row)) {
    ways.push_back({word, at.node.text == word, word});
  }
  for (const KeyForm& form : at.row.type) {
    if (&form == number_form(at.row)) {
      ControlWay& way =
          ways.emplace_back(ControlWay{"a number", parse_number(at.node.text).has_value()});
      way.value = way.add_number(at, Json::array(), "");
    } else if (form.kind == FormKind::list && at.node.kind == Node::Kind::list) {
      ControlWay& way = ways.emplace_back(ControlWay{"a list", true});
      way.value = way.add_numbers(at, Json::array());
    } else if (form.kind == FormKind::pair) {
      add_ways_of_pair(at, form, ways);
    } else if (form.kind == FormKind::section) {
      add_ways_of_section(at, form, ways);
    }
  }
  return ways;
}

/// Collects the controls, section by section.
class ControlList {
 public:
  explicit ControlList(const LiveSettings& live) : live_(live) {}

  /// Adds the live keys of a section. `output` is empty unless that is an output's.
  void add_section(const std::string& section, int index = 0, const std::string& output = "") {
    const Settings& settings = live_.settings();
    const HintInput job{settings.layout, settings.layout.outputs[index],
                        settings.tuning.outputs[index]};
    const PlacedRow at{section.empty() ? settings_table() : *rows_along(section).back().second,
                       section.empty() ? settings.document : settings.document.along(section),
                       job,
                       {}};
    where_ = {{"section", section}, {"output", output}};
    for (const Key& row : form_of(at.row, FormKind::section)->keys) {
      if (row.when == When::live)
        add(join_key(section, row.name), at.inner(row, at.node[row.name]));
    }
  }

  const Json& json() const { return json_; }

 private:
  /// Where a map holds more than numbers, each of its keys has a control of its own.
  void add(const std::string& key, const PlacedRow& at) {
    if (!at.hint.applies || takes_text(at.row) || at.row.when == When::reconfigure) return;
    const std::vector<ControlWay> ways = ways_of(at);
    const auto chosen = std::find_if(ways.begin(), ways.end(), std::mem_fn(&ControlWay::is_chosen));
    const bool has_numbers = chosen != ways.end() && !chosen->numbers.empty();
    if ((ways.size() > 1 || has_numbers || is_changed(key)) && !ways.empty() && !holds_code(key)) {
      Json& control = json_.emplace_back(where_);
      control.update({{"key", key},
                      {"help", at.row.help},
                      {"chosen", chosen - ways.begin()},
                      {"isChanged", is_changed(key)}});
      for (const ControlWay& way : ways) {
        control["ways"].push_back(
            {{"name", way.name}, {"value", way.value}, {"numbers", way.numbers}});
      }
    }
    if (has_numbers || at.node.kind != Node::Kind::map) return;
    for (const Node& child : at.node.children) add_inner(key, at, child);
  }

  void add_inner(const std::string& key, const PlacedRow& at, const Node& child) {
    const Key* row = row_inside(at.row, child.name);
    if (row == nullptr || child.kind == Node::Kind::empty) return;
    // A parameter that is a curve must stay one.
    if (row->name.empty() && child.kind == Node::Kind::map) return;
    add(join_key(key, child.name), at.inner(*row, child));
  }

  bool is_changed(const std::string& key) const {
    const std::vector<std::string>& overrides = live_.values().overrides;
    return std::any_of(overrides.begin(), overrides.end(), [&](const std::string& assignment) {
      return is_within(parse_assignment(assignment).key, key);
    });
  }

  const LiveSettings& live_;
  Json where_;
  Json json_ = Json::array();
};

}  // namespace

nlohmann::json describe_controls(const LiveSettings& live) {
  ControlList controls(live);
  controls.add_section("pipeline");
  const Layout& layout = live.settings().layout;
  for (int i = 0; i < layout.output_count(); ++i) {
    controls.add_section(key_of_output(layout.outputs[i].name), i, layout.outputs[i].name);
  }
  controls.add_section("scan");
  controls.add_section("");
  return controls.json();
}

void check_control_key(const std::string& key) {
  const auto rows = rows_along(key);
  if (!live_setting_of(key) || rows.back().first != key) {
    throw bad_call("{} is not a live setting", in_quotes(key));
  }
  const auto names_text = [](const auto& row) { return takes_text(*row.second); };
  if (holds_code(key) || std::any_of(rows.begin(), rows.end(), names_text)) {
    throw bad_call("{}: a page can name no file and no code", key);
  }
}

void check_control_value(const std::string& assignment) {
  const auto [key, parts, yaml] = parse_assignment(assignment);
  check_control_key(key);
  if (!has_only_numbers_and_words(*rows_along(key).back().second, parse_value(key, yaml))) {
    throw bad_call("{}: a page can set only its numbers and words, and name no file", key);
  }
}

}  // namespace spectrad::config
