#include "config/settings/changes.hpp"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <functional>
#include <set>

#include "common/base/errors.hpp"
#include "config/settings/code_rules.hpp"
#include "config/settings/draft.hpp"
#include "config/settings/sections.hpp"

namespace spectrad::config {
namespace {

struct Change {
  std::string key;
  std::string text;  ///< "KEY (OLD to NEW)"
};

bool is_list_of_maps(const Node& node) {
  return node.kind == Node::Kind::list && !node.children.empty() &&
         node.children.front().kind == Node::Kind::map;
}

/// A list of plain values counts as one value, and so does a map that takes the place of a word.
void compare(const Node& before, const Node& now, const std::string& key,
             std::vector<Change>& changes) {
  const auto can_be_map = [](const Node& node) {
    return node.kind == Node::Kind::map || node.kind == Node::Kind::empty;
  };
  if (can_be_map(before) && can_be_map(now)) {
    std::set<std::string> names;
    for (const Node* side : {&before, &now}) {
      for (const Node& child : side->children) names.insert(child.name);
    }
    for (const std::string& name : names)
      compare(before[name], now[name], join_key(key, name), changes);
  } else if (is_list_of_maps(before) && is_list_of_maps(now)) {
    for (std::size_t i = 0; i < std::max(before.children.size(), now.children.size()); ++i) {
      const auto entry = [i](const Node& list) {
        return i < list.children.size() ? list.children[i] : Node();
      };
      compare(entry(before), entry(now), join_key(key, i), changes);
    }
  } else if (to_flow_yaml(before) != to_flow_yaml(now)) {
    changes.push_back(
        {key, fmt::format("{} ({} to {})", key, to_flow_yaml(before), to_flow_yaml(now))});
  }
}

template <class Predicate>
std::vector<std::string> changes_where(const Settings& running, const Settings& next,
                                       Predicate is_wanted) {
  std::vector<Change> changes;
  compare(running.document, next.document, "", changes);
  std::vector<std::string> texts;
  for (const Change& change : changes) {
    if (is_wanted(change.key)) texts.push_back(change.text);
  }
  return texts;
}

bool is_reconfigurable(const std::string& key) {
  When when = When::restart;
  for (const auto& [outer, row] : rows_along(key)) {
    // A key that needs a restart makes all the keys inside it need one.
    if (row->when == When::restart) return false;
    if (row->when != When::as_its_section) when = row->when;
  }
  return when != When::restart;
}

/// Returns the list or the live setting that a key lies in. Code stays apart from its parameters.
std::string whole_setting_of(const std::string& key) {
  std::string whole;
  for (const auto& [outer, row] : rows_along(key)) {
    whole = outer;
    const bool is_list = form_of(*row, KeyForm::Kind::list) != nullptr;
    if (is_list || (row->when == When::live && !holds_code(outer))) break;
  }
  return whole;
}

std::vector<std::string> output_keys(const Settings& settings) {
  std::vector<std::string> keys;
  keys.reserve(settings.layout.outputs.size());
  for (const OutputShape& shape : settings.layout.outputs)
    keys.push_back(key_of_output(shape.name));
  return keys;
}

}  // namespace

bool is_within(const std::string& key, const std::string& outer) {
  return key == outer || boost::starts_with(key, outer + ".") ||
         boost::starts_with(key, outer + "[");
}

std::optional<std::string> live_setting_of(const std::string& key) {
  for (const auto& [outer, row] : rows_along(key)) {
    if (row->when == When::live) return outer;
  }
  return std::nullopt;
}

std::string describe_changes(const Settings& running, const Settings& next) {
  std::vector<std::string> changes = changes_where(
      running, next, [](const std::string& key) { return key != "pipeline.code.text"; });
  Curves before = curves_of(running.tuning);
  for (const auto& [step, curve] : curves_of(next.tuning)) {
    const Node& setting = next.document["pipeline"].along(step);
    if (setting.kind == Node::Kind::map && before[step] != curve &&
        to_flow_yaml(running.document["pipeline"].along(step)) == to_flow_yaml(setting)) {
      changes.push_back(fmt::format("pipeline.{} (new values)", step));
    }
  }
  if (!next.tuning.code.text.empty() && running.tuning.code.text != next.tuning.code.text) {
    changes.emplace_back("pipeline.code (new text)");
  }
  return boost::join(changes, ", ");
}

std::string changes_as_yaml(const Settings& settings, const std::vector<std::string>& overrides) {
  Node changed;
  std::string notes;
  for (const std::string& assignment : overrides) {
    const std::string key = whole_setting_of(parse_assignment(assignment).key);
    const Node& value = settings.document.along(key);
    if (value["captured"].kind != Node::Kind::empty) {
      notes = fmt::format("# {} was captured, and only the state file can keep its values.\n", key);
    } else if (value.kind != Node::Kind::empty) {
      apply_override(changed, key + "=" + to_flow_yaml(value));
    }
  }
  return notes + (changed.children.empty() ? "" : to_yaml(changed));
}

void check_reconfiguration(const Settings& running, const Settings& next) {
  const auto changes = changes_where(running, next, std::not_fn(is_reconfigurable));
  if (!changes.empty())
    throw bad_settings("a restart is needed to change {}", boost::join(changes, ", "));
}

void check_live_change(const Settings& running, const Settings& next) {
  const bool can_reconfigure = changes_where(running, next, std::not_fn(is_reconfigurable)).empty();
  const auto refuse = [&](const std::string& what) {
    throw bad_settings("a restart is needed to {}{}", what,
                       can_reconfigure ? "; or use spectractl reconfigure" : "");
  };
  if (output_keys(running) != output_keys(next)) {
    refuse(fmt::format("add or remove an output: there are {}, and there would be {}",
                       boost::join(output_keys(running), ", "),
                       boost::join(output_keys(next), ", ")));
  }
  const auto changes = changes_where(running, next, std::not_fn(live_setting_of));
  if (!changes.empty()) refuse("change " + boost::join(changes, ", "));
  check_adds_no_parameter(running.document, next.document,
                          "a restart is needed to add one, or to change its kind");
  if (next.layout.resampled_samples() != running.layout.resampled_samples()) {
    refuse(fmt::format("change pipeline.resample.samples ({} to {})",
                       running.layout.resampled_samples(), next.layout.resampled_samples()));
  }
  if (next.tuning.pattern_segments > 0 && !running.layout.allows_fixed_pattern) {
    refuse(
        "switch pipeline.fixed_pattern on: for frames this large, "
        "its memory is set aside only if it is on at the start");
  }
}

void add_override(std::vector<std::string>& overrides, const std::string& assignment) {
  const std::vector<std::string> key = parse_assignment(assignment).parts;
  const auto is_inside = [&](const std::string& earlier) {
    const std::vector<std::string> parts = parse_assignment(earlier).parts;
    return parts.size() > key.size() && boost::starts_with(parts, key);
  };
  overrides.erase(std::remove_if(overrides.begin(), overrides.end(), is_inside), overrides.end());

  // The value is replaced in place, because the entries of a list must be created in order.
  const auto same = std::find_if(
      overrides.begin(), overrides.end(),
      [&](const std::string& earlier) { return parse_assignment(earlier).parts == key; });
  if (same == overrides.end()) {
    overrides.push_back(assignment);
  } else {
    *same = assignment;
  }
}

}  // namespace spectrad::config
