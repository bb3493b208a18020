#pragma once

#include "pipeline/engine.hpp"
#include "tests/pipeline/output_model.hpp"

namespace spectrad::test {

/// Some volumes of random frames, and what each output should make of them.
class Scenario {
 public:
  /// For each output, its results in order.
  using Results = std::vector<std::vector<Rows>>;

  /// It replaces each output's range, and the level of any mask, with ones that suit the frames.
  Scenario(Layout layout, Tuning tuning, int volumes, std::mt19937& random,
           const CodeModel& code = {});

  const Layout& layout() const { return layout_; }

  Results run_on(Engine& engine) const;

  /// `bound` is for results in floats.
  void expect_match(const Results& results, double bound = 1e-4) const;

 private:
  /// The magnitude that reads 1.
  double unit(int output) const;
  void add_frame(std::mt19937& random, const CodeModel& code);
  void model(int output);
  void choose_levels(int output, const std::vector<Pixels>& places);

  Layout layout_;
  Tuning tuning_;
  std::vector<Spectra> frames_;
  std::vector<std::vector<Transforms>> transforms_;  // By channel, then by frame.
  std::vector<std::vector<Pixels>> expected_;        // By output, then by result.
};

/// Runs the frames as the daemon does, on all lanes at once.
Scenario::Results run_frames(Engine& engine, const Layout& layout, const Tuning& tuning,
                             const std::vector<Spectra>& frames);

}  // namespace spectrad::test
