#include "wire/frame_parser.hpp"

#include <algorithm>

namespace spectrad {

FrameParser::FrameParser(Framing framing, std::optional<Extents> expected)
    : framing_(framing), expected_(expected) {
  if (framing == Framing::raw) set_extents(header_, expected.value());
}

std::size_t FrameParser::payload_start() const {
  if (framing_ == Framing::raw) return 0;
  return position_ < sizeof header_ ? sizeof header_ : header_.header_bytes;
}

FrameParser::Space FrameParser::space(std::byte* payload) {
  if (in_payload()) {
    const std::size_t filled = position_ - payload_start();
    return {payload + filled, header_.payload_bytes - filled};
  }
  if (position_ < sizeof header_) {
    return {reinterpret_cast<std::byte*>(&header_) + position_, sizeof header_ - position_};
  }
  return {skipped_.data(), std::min(skipped_.size(), payload_start() - position_)};
}

bool FrameParser::advance(std::size_t bytes) {
  const bool was_in_payload = in_payload();
  position_ += bytes;
  if (!was_in_payload) {
    check_header(header_, position_, expected_);
    return false;
  }
  if (position_ < payload_start() + header_.payload_bytes) return false;
  position_ = 0;
  return true;
}

}  // namespace spectrad
