#include <array>
#include <cmath>

#include "offline/simulator/scene.hpp"

namespace spectrad {
namespace {

/// Something that swings to and fro. Its range is a Reflector's depth.
struct RadarTarget {
  double range;
  double swing;
  double top_speed;  ///< In turns of phase from one chirp to the next.
  int period;        ///< In frames.
  double amplitude;
};

constexpr std::array<RadarTarget, 3> kRadarTargets{
    {{0.875, 0, 0, 1, 900}, {0.25, 0.15, 0.125, 120, 120}, {0.625, -0.2, -0.25, 190, 40}}};

/// A target's beat is a fringe like a reflector's, whose phase turns with its speed.
class RadarScene final : public Scene {
 public:
  explicit RadarScene(const FrameShape& frame)
      : components_(components_of(frame.format)),
        beats_(frame.samples, {}),
        line_(frame.kept_values()) {}

  void start_frame(std::uint64_t number) override { number_ = number; }

  const std::int16_t* line(int index) override {
    std::vector<Reflector> echoes;
    echoes.reserve(kRadarTargets.size());
    for (const RadarTarget& target : kRadarTargets) {
      const double angle = 2 * kPi * static_cast<double>(number_ % target.period) / target.period;
      echoes.push_back({target.range + target.swing * std::sin(angle), target.amplitude,
                        index * target.top_speed * std::cos(angle)});
    }
    const int middle = components_ == 1 ? kMiddleCounts : 0;
    for (int part = 0; part < components_; ++part) {
      const std::vector<float> beat = beats_.of(echoes, 0.25 * part);
      for (std::size_t m = 0; m < beat.size(); ++m) {
        line_[m * components_ + part] = static_cast<std::int16_t>(std::lround(beat[m]) + middle);
      }
    }
    return line_.data();
  }

 private:
  const int components_;
  const Interferometer beats_;
  std::vector<std::int16_t> line_;
  std::uint64_t number_ = 0;
};

}  // namespace

std::unique_ptr<Scene> make_radar_scene(const FrameShape& frame) {
  return std::make_unique<RadarScene>(frame);
}

}  // namespace spectrad
