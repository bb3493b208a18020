#include "offline/files/arrays/array_frames.hpp"

#include <algorithm>
#include <map>

#include "common/base/errors.hpp"
#include "offline/files/npy_frames.hpp"

namespace spectrad {
namespace {

std::optional<SampleFormat> format_of_type(const NpyType& type, bool is_complex) {
  for (const auto& format : kSampleFormats) {
    const FormatTraits traits = traits_of(format.value);
    if (traits.group == 1 && (traits.components == 2) == is_complex &&
        type_of_values(format.value).part() == type.part()) {
      return format.value;
    }
  }
  return std::nullopt;
}

/// An array of a rare type becomes floats, which are the engines' own, unless the settings name it.
bool becomes_floats(const ArrayInfo& info) {
  const NpyType part = info.type.part();
  const bool is_rare = part.bytes > 4 || (part.bytes == 4 && part.big_endian);
  return !format_of_type(part, false) ||
         (is_rare && info.convention != ArrayInfo::Convention::stream);
}

NpyType type_as_read(const ArrayInfo& info, SampleFormat format) {
  if (!becomes_floats(info) || type_of_values(format).part() == info.type.part()) return info.type;
  return info.type.is_complex() ? NpyType{'c', 8} : NpyType{'f', 4};
}

SampleFormat format_of_array(const ArrayInfo& info, bool has_pairs) {
  const bool is_complex = has_pairs || info.type.is_complex();
  const auto own = format_of_type(info.type, is_complex);
  // Floats would lose the centre of unsigned I/Q.
  if (own && (!becomes_floats(info) || (has_pairs && info.type.kind == 'u'))) return *own;
  return is_complex ? SampleFormat::cf32le : SampleFormat::f32le;
}

/// Returns nothing unless `items` make a line with whole samples for every channel.
std::optional<std::uint64_t> samples_in_row(std::uint64_t items, const NpyType& type,
                                            const FrameShape& frame) {
  const std::uint64_t bytes = items * type.bytes * (has_axis_of_pairs(frame, type) ? 2 : 1);
  const std::uint64_t padding = frame.line_bytes() - frame.sample_bytes();
  const std::uint64_t bits = std::uint64_t{1} * bits_of(frame.format) * components_of(frame.format);
  if (bytes < padding || (bytes - padding) * 8 % (bits * frame.channels) != 0) return std::nullopt;
  return (bytes - padding) * 8 / (bits * frame.channels);
}

std::string keys_of_row(const FrameShape& frame) {
  return fmt::format(
      "{}frame.samples ({}){}{}",
      is_one_row(frame) ? fmt::format("frame.lines ({}) and ", frame.lines) : "", frame.samples,
      frame.channels > 1 ? fmt::format(" x frame.channels ({})", frame.channels) : "",
      is_one_row(frame)  ? " with frame.header and frame.footer"
      : !frame.is_bare() ? " with frame.line_header and frame.line_footer"
                         : "");
}

}  // namespace

ArrayFrames::ArrayFrames(ArrayInfo info, ArrayChoice choice, const FrameShape& frame)
    : info_(std::move(info)),
      choice_(std::move(choice)),
      frame_(frame),
      type_(type_as_read(info_, frame.format)),
      axes_(NamedAxes::of(info_, choice_, components_of(frame.format) == 2)),
      order_(conventional_order(info_)) {
  for (const std::size_t axis : order_) shape_.push_back(info_.shape[axis]);
  // MATLAB gives even a vector two axes.
  if (info_.convention == ArrayInfo::Convention::matlab && shape_.size() == 2 && shape_[0] == 1) {
    shape_.erase(shape_.begin());
    order_.erase(order_.begin());
  }
  if (may_have_axis_of_channels() && rows().back() == static_cast<std::uint64_t>(frame.samples)) {
    name_axis_of_channels();
  }
  if (!axes_.list.empty()) arrange_named_axes();
}

bool ArrayFrames::may_have_axis_of_channels() const {
  const Shape lengths = rows();
  return axes_.list.empty() && frame_.channels > 1 && !is_one_row(frame_) && lengths.size() > 1 &&
         lengths[lengths.size() - 2] == static_cast<std::uint64_t>(frame_.channels);
}

void ArrayFrames::name_axis_of_channels() {
  const int samples_at = static_cast<int>(rows().size()) - 1;
  const int last = samples_at + (has_axis_of_pairs(frame_, type_) ? 1 : 0);
  for (int at = 0; at <= last; ++at) {
    const int role = std::max(static_cast<int>(AxisRole::samples) + at - samples_at, 0);
    axes_.list.push_back({order_[at], shape_[at], static_cast<AxisRole>(role)});
  }
}

void ArrayFrames::arrange_named_axes() {
  const auto rank = [&](const NamedAxis& axis) {
    const bool is_after_samples =
        axis.role == AxisRole::channels && frame_.interleave == Interleave::samples;
    return 2 * static_cast<int>(axis.role) + (is_after_samples ? 3 : 0);
  };
  std::multimap<int, std::size_t> by_rank;  // It keeps the axes of frames in their order.
  for (const NamedAxis& axis : axes_.list) by_rank.emplace(rank(axis), axis.index);
  order_.clear();
  for (const auto& ranked : by_rank) order_.push_back(ranked.second);

  const auto length = [&](AxisRole role) { return axes_.length_of(role).value_or(1); };
  shape_.clear();
  if (axes_.length_of(AxisRole::frames)) shape_.push_back(length(AxisRole::frames));
  if (axes_.length_of(AxisRole::lines) || !shape_.empty())
    shape_.push_back(length(AxisRole::lines));
  shape_.push_back(length(AxisRole::samples) * length(AxisRole::channels));
  if (axes_.length_of(AxisRole::iq)) shape_.push_back(2);
}

/// The shape up to the axis of a line's samples. It is empty if I/Q has no pairs.
Shape ArrayFrames::rows() const {
  Shape lengths = shape_;
  while (axes_.list.empty() && lengths.size() > 1 && lengths.back() == 1) lengths.pop_back();
  if (!has_axis_of_pairs(frame_, type_)) return lengths;
  if (lengths.empty() || lengths.back() != 2) return {};
  lengths.pop_back();
  return lengths;
}

bool ArrayFrames::has_lines() const {
  return !is_one_row(frame_) && rows().size() > 1;
}

bool ArrayFrames::is_recording_of_frame() const {
  const NpyArray wanted = spectra_array(frame_);
  return axes_.list.empty() && info_.type.dtype() == wanted.dtype && !shape_.empty() &&
         Shape(shape_.begin() + 1, shape_.end()) == wanted.shape;
}

bool ArrayFrames::type_suits() const {
  if (!frame_.is_bare() && type_ == kByteType) return true;
  const NpyType wanted = type_of_values(frame_.format);
  return (type_ == wanted || type_ == wanted.part()) && pads_with_whole_items(frame_, type_);
}

void ArrayFrames::refuse(const std::string& why) const {
  throw bad_settings("it holds {}, but {}", info_.describe(), why);
}

ArrayFrame ArrayFrames::fill_in(const LeftOut& left_out, std::uint64_t most_lines) const {
  if (is_recording_of_frame()) return fill_in_size({false, false, false}, most_lines);
  FrameShape frame = frame_;
  if (left_out.format)
    frame.format = format_of_array(info_, axes_.length_of(AxisRole::iq).has_value());
  // The default number of samples must not settle what the axes are.
  if (left_out.samples) frame.samples = 0;
  ArrayFrames with_format(info_, choice_, frame);
  if (left_out.samples && with_format.may_have_axis_of_channels()) {
    refuse(
        fmt::format("the axis next to its samples could be lines or frame.channels ({}). Say "
                    "which in {}axes, such as [lines, channels, samples], or give frame.samples",
                    frame.channels, choice_.key_prefix));
  }
  with_format.frame_.samples = frame_.samples;
  return with_format.fill_in_size(left_out, most_lines);
}

ArrayFrame ArrayFrames::fill_in_size(const LeftOut& left_out, std::uint64_t most_lines) const {
  constexpr std::uint64_t kMostBytes = 64 << 20;
  ArrayFrame found{frame_.extents().rows, static_cast<std::uint64_t>(frame_.samples),
                   frame_.format};
  const Shape lengths = rows();
  if (lengths.empty() || is_one_row(frame_) || !type_suits()) return found;

  const bool takes_row = left_out.samples && info_.convention != ArrayInfo::Convention::stream;
  if (takes_row)
    found.samples = samples_in_row(lengths.back(), type_, frame_).value_or(found.samples);
  if (!left_out.lines) return found;
  if (lengths.size() > 2) {
    found.lines = lengths[lengths.size() - 2];
    return found;
  }
  const std::uint64_t row = lengths.size() == 2 || takes_row
                                ? lengths.back()
                                : std::max<std::uint64_t>(axes_of_frame(frame_, type_)[1], 1);
  const std::uint64_t lines = lengths.size() == 2 ? lengths[0] : takes_row ? 1 : lengths[0] / row;
  const std::uint64_t bytes =
      lines * row * type_.bytes * (has_axis_of_pairs(frame_, type_) ? 2 : 1);
  if (bytes <= kMostBytes && lines <= most_lines) found.lines = std::max<std::uint64_t>(lines, 1);
  return found;
}

void ArrayFrames::check() const {
  if (!frame_.is_bare() && (!(type_ == info_.type) || !pads_with_whole_items(frame_, type_))) {
    refuse(
        "frame.header, frame.footer, frame.line_header and frame.line_footer need a type that is "
        "read as it is stored, and must be whole values of it");
  }
  const bool has_pairs = axes_.length_of(AxisRole::iq).has_value();
  if (!type_suits() || (has_pairs && components_of(frame_.format) == 1)) {
    refuse(fmt::format("frame.format is {}; that type is read as {}",
                       name_of(kSampleFormats, frame_.format),
                       name_of(kSampleFormats, format_of_array(info_, has_pairs))));
  }
  if (shape_.empty()) refuse("a line needs an axis");
  if (!axes_.list.empty()) check_named_axes();
  check_rows();
}

void ArrayFrames::check_named_axes() const {
  const char* const format = name_of(kSampleFormats, frame_.format);
  const auto channels = axes_.length_of(AxisRole::channels);
  const bool has_pairs = axes_.length_of(AxisRole::iq).has_value();
  const bool is_stream = info_.convention == ArrayInfo::Convention::stream;
  if ((channels || is_stream) &&
      channels.value_or(1) != static_cast<std::uint64_t>(frame_.channels)) {
    refuse(fmt::format("frame.channels is {}, not {}", frame_.channels, channels.value_or(1)));
  }
  if (has_axis_of_pairs(frame_, type_) && !has_pairs) {
    refuse(fmt::format("frame.format {} needs {}", format,
                       is_stream ? "I/Q samples, or two channels"
                                 : "the word iq in " + choice_.key_prefix + "axes"));
  }
  if ((has_pairs || channels.value_or(1) > 1) &&
      (!frame_.is_bare() || traits_of(frame_.format).group > 1)) {
    refuse(fmt::format("an axis of channels or of I and Q goes with no {}",
                       frame_.is_bare() ? std::string("frame.format ") + format
                                        : "frame.header, footer, line_header or line_footer"));
  }
  if (channels.value_or(1) > 1 && !has_lines() && frame_.interleave == Interleave::lines) {
    refuse("frame.interleave is lines, and it has no axis of lines");
  }
}

void ArrayFrames::check_rows() const {
  const Shape lengths = rows();
  const Shape wanted = axes_of_frame(frame_, type_);
  const auto advice_if = [&](bool is_likely) {
    return is_likely ? fmt::format(". If its axes are in another order, name them in {}axes",
                                   choice_.key_prefix)
                     : "";
  };
  const auto has_axis_of = [&](std::uint64_t length) {
    return std::count(info_.shape.begin(), info_.shape.end(), length) > 0;
  };
  if (lengths.empty()) {
    refuse(fmt::format(
        "frame.format {} has a last axis for I and Q, so it asks for frames of '{}' {}{}",
        name_of(kSampleFormats, frame_.format), type_.dtype(), format_shape(wanted),
        advice_if(has_axis_of(2))));
  }
  if (lengths.size() == 1) return;  // One axis is a stream of samples, as in a raw file.

  if (const std::uint64_t row = wanted[is_one_row(frame_) ? 0 : 1]; lengths.back() != row) {
    const bool may_be_iq = lengths.back() == 2 && components_of(frame_.format) == 1;
    refuse(fmt::format("{} asks for rows of {}{}{}", keys_of_row(frame_), row,
                       may_be_iq ? ". If the last axis is I and Q, say so in frame.format" : "",
                       advice_if(has_axis_of(row) || has_axis_of(frame_.samples))));
  }
  // With no leading axis, the lines may be cut into frames of any size.
  if (has_lines() && lengths.size() > 2 && lengths[lengths.size() - 2] != wanted.front()) {
    refuse(fmt::format("frame.lines is {}, not {}{}", frame_.lines, lengths[lengths.size() - 2],
                       advice_if(has_axis_of(frame_.lines))));
  }
}

}  // namespace spectrad
