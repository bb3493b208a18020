#pragma once

#include <string>
#include <vector>

namespace spectrad::doctor {

enum class Verdict {
  ok,
  warning,  ///< The daemon runs, but more slowly or less reliably than it could.
  failure,  ///< With these settings it will not run, or will give wrong results.
};

struct Finding {
  Verdict verdict;
  std::string topic;
  std::string text;
  std::string remedy;  ///< A shell command that fixes the problem.
};

class Findings {
 public:
  void ok(std::string topic, std::string text) {
    add(Verdict::ok, std::move(topic), std::move(text), "");
  }
  void add(Verdict verdict, std::string topic, std::string text, std::string remedy) {
    all_.push_back({verdict, std::move(topic), std::move(text), std::move(remedy)});
  }

  std::size_t count(Verdict verdict) const;
  std::string to_table() const;

 private:
  std::vector<Finding> all_;
};

/// Quotes untrusted text as one word of a shell command.
std::string shell_word(const std::string& text);

}  // namespace spectrad::doctor
