#include <algorithm>
#include <iostream>

#include "common/base/errors.hpp"
#include "common/base/progress.hpp"
#include "common/base/text.hpp"
#include "tools/bench/benchmarks.hpp"
#include "tools/bench/report.hpp"
#include "tools/spectractl/commands.hpp"

namespace spectrad::ctl {

void benchmark(const Arguments& arguments) {
  bench::Plan plan;
  FrameShape& frame = plan.frame;
  Arguments parts;
  std::string earlier;
  bool json = false;
  const auto& sizes = bench::kPowersOfTwo;
  const std::string allowed =
      fmt::format("a power of two from {} to {}", sizes.front(), sizes.back());
  CommandLine line(
      "spectractl bench [PART...] [options]\n\nTimes the engines and the real daemon beside what "
      "they should be held against, checks their results,\nand names the fastest settings. The "
      "parts are " +
      list_of(bench::kParts) + "; by default, all.");
  line.operands(parts, -1);
  line.option("lines", "N", frame.lines, "lines a frame, up to 10000 (1000)")
      .option("samples", "N", frame.samples, "samples a line: " + allowed + " (2048)")
      .option("compare", "FILE", earlier, "show what has changed since that --json output")
      .flag("quick", plan.quick, "send only a few frames, to see that it works")
      .flag("json", json, "print JSON instead of a table");
  if (!line.parse(arguments)) return;
  if (frame.lines < 1 || frame.lines > 10000) {
    throw bad_call("--lines: expected 1 to 10000, got {}", frame.lines);
  }
  if (std::count(sizes.begin(), sizes.end(), frame.samples) == 0) {
    throw bad_call("--samples: expected {}, got {}", allowed, frame.samples);
  }
  for (const std::string& word : parts) {
    const auto part = value_named(bench::kParts, word);
    if (!part) throw bad_call("{} is none of {}", in_quotes(word), list_of(bench::kParts));
    plan.parts.push_back(*part);
  }
  std::optional<bench::Comparison> comparison;
  if (!earlier.empty()) comparison.emplace(earlier);

  std::optional<ProgressLine> progress(std::in_place, "runs");
  plan.on_step = [&, steps = 0]() mutable { progress->show(steps++, std::nullopt); };
  const bench::Report report = bench::run(plan);
  progress.reset();
  std::cout << (json ? bench::to_json(report) : bench::to_table(report));
  if (comparison) (json ? std::cerr : std::cout) << comparison->changes_in(report);
}

}  // namespace spectrad::ctl
