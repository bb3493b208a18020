// The settings as a tree of strings, before they are checked or interpreted.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace spectrad::config {

struct Node {
  enum class Kind { empty, scalar, list, map };

  Node* find(const std::string& key) {
    const auto found = std::find_if(children.begin(), children.end(),
                                    [&](const Node& child) { return child.name == key; });
    return found == children.end() ? nullptr : &*found;
  }

  /// Returns an empty node if there is no such child.
  const Node& operator[](const std::string& key) const {
    static const Node none;
    const auto found = std::find_if(children.begin(), children.end(),
                                    [&](const Node& child) { return child.name == key; });
    return found == children.end() ? none : *found;
  }

  /// Follows a path of names such as "code.parameters.flat". Each of them must be there.
  Node& at(const std::string& path) {
    const std::size_t dot = path.find('.');
    Node& child = *find(path.substr(0, dot));
    return dot == std::string::npos ? child : child.at(path.substr(dot + 1));
  }

  /// Follows such a path, and returns an empty node if it leads nowhere.
  const Node& along(const std::string& path) const {
    const std::size_t dot = path.find('.');
    const Node& child = (*this)[path.substr(0, dot)];
    return dot == std::string::npos ? child : child.along(path.substr(dot + 1));
  }

  Kind kind = Kind::empty;
  std::string name;    ///< The node's key in the map that holds it.
  std::string origin;  ///< Where it was written: "oct.yaml:12" or "--set".
  std::string text;
  std::vector<Node> children;
  /// Whether the key was left out, and its default depends on other keys.
  bool is_derived = false;
  /// Where a relative path in `text` starts, if not at the document's own folder.
  std::string folder{};
};

/// Joins "frame" and "lines" into "frame.lines".
inline std::string join_key(const std::string& parent, const std::string& name) {
  return parent.empty() ? name : parent + "." + name;
}

inline std::string join_key(const std::string& parent, std::size_t index) {
  return parent + "[" + std::to_string(index) + "]";
}

}  // namespace spectrad::config
