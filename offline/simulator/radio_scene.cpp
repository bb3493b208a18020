#include <cmath>
#include <complex>
#include <random>

#include "offline/simulator/scene.hpp"

namespace spectrad {
namespace {

/// A carrier whose phase runs on from sample to sample, whatever its frequency does.
class Oscillator {
 public:
  /// `frequency` is a fraction of the sample rate.
  void tune(double frequency) { turn_ = std::polar(1.0, 2 * kPi * frequency); }
  std::complex<double> next() { return value_ *= turn_; }

 private:
  std::complex<double> value_ = 1;
  std::complex<double> turn_ = 1;
};

class RadioScene final : public Scene {
 public:
  explicit RadioScene(const FrameShape& frame)
      : is_complex_(components_of(frame.format) == 2), line_(frame.kept_values()) {
    steady_.tune(0.125);
    data_.tune(0.35);
  }

  void start_frame(std::uint64_t /*number*/) override {}

  const std::int16_t* line(int /*index*/) override {
    for (auto value = line_.begin(); value != line_.end();) {
      const std::complex<double> sample = next_sample();
      *value++ = with_noise(sample.real() + (is_complex_ ? 0 : kMiddleCounts));
      if (is_complex_) *value++ = with_noise(sample.imag());
    }
    return line_.data();
  }

 private:
  std::complex<double> next_sample() {
    constexpr std::uint64_t kSymbolSamples = 64;
    constexpr std::uint64_t kPeriodSamples = 1 << 25;
    constexpr std::uint64_t kBurstSamples = kPeriodSamples / 16;
    if (samples_made_ % kSymbolSamples == 0) {
      const double turns = static_cast<double>(samples_made_ % kPeriodSamples) / kPeriodSamples;
      wandering_.tune(-0.25 + 0.06 * std::sin(2 * kPi * turns));
      const bool is_sending = samples_made_ / kBurstSamples % 3 == 0;
      symbol_ = is_sending ? (random_() % 2 == 0 ? 1 : -1) : 0;
    }
    ++samples_made_;
    // A symbol fades into the next, which keeps the bursts narrow.
    level_ += (symbol_ - level_) / 16;
    return 400.0 * steady_.next() + 150.0 * wandering_.next() + 120 * level_ * data_.next();
  }

  /// A receiver's own noise is far stronger than its converter's, and outlasts 8 bits.
  std::int16_t with_noise(double counts) {
    constexpr int kMostNoise = 50;
    const int noise = static_cast<int>(random_() % (2 * kMostNoise + 1)) - kMostNoise;
    return static_cast<std::int16_t>(std::lround(counts) + noise);
  }

  const bool is_complex_;
  std::vector<std::int16_t> line_;
  Oscillator steady_;
  Oscillator wandering_;
  Oscillator data_;
  double symbol_ = 0;
  double level_ = 0;
  std::uint64_t samples_made_ = 0;
  std::minstd_rand random_;
};

}  // namespace

std::unique_ptr<Scene> make_radio_scene(const FrameShape& frame) {
  return std::make_unique<RadioScene>(frame);
}

}  // namespace spectrad
