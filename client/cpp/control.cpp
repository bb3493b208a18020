#include "spectrad/control.hpp"

#include <sys/socket.h>

#include <nlohmann/json.hpp>

#include "client/cpp/connection.hpp"
#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "common/transport/control.hpp"
#include "common/transport/frame_writer.hpp"

namespace spectrad {
namespace {

constexpr std::size_t kMaxAnswerBytes = 64 << 20;

template <class Read>
auto read_member(const std::string& json, const std::string& pointer, Read read) try {
  return read(nlohmann::json::parse(json).at(nlohmann::json::json_pointer(pointer)));
} catch (const nlohmann::json::exception& error) {
  throw bad_call("the answer has no such value at {}: {}", in_quotes(pointer), error.what());
}

std::string read_answer(int socket, const std::string& path, std::chrono::milliseconds timeout) {
  const Deadline deadline = deadline_after(timeout);
  std::string line;
  std::array<char, 4096> piece{};
  while (line.find('\n') == std::string::npos && line.size() < kMaxAnswerBytes) {
    if (wait_for(socket, POLLIN, nullptr, deadline).timed_out()) {
      throw fault("{} did not answer in {:g} s", path, Seconds(timeout).count());
    }
    const ssize_t count = ::recv(socket, piece.data(), piece.size(), 0);
    if (count <= 0) throw fault("{} closed without an answer", path);
    line.append(piece.data(), count);
  }
  return line.substr(0, line.find('\n'));
}

Answer ask(const std::string& path, std::chrono::milliseconds wait,
           std::chrono::milliseconds timeout, const ControlRequest& request) {
  const std::string line = encode(request);
  if (line.size() > kMaxControlBytes)
    throw bad_call("a request may have {} bytes", kMaxControlBytes);
  const FrameWriter socket(connect_to(parse_socket_path(path), deadline_after(wait)),
                           FrameWriter::Medium::socket, Framing::raw);
  socket.write_bytes(line);
  Answer answer(read_answer(socket.fd(), path, timeout));
  const std::string error = parse_control_reply(answer.json()).error;
  if (error.empty()) return answer;
  if (request.command == ControlCommand::record) throw bad_settings("{}", error);
  throw bad_settings("refused, and nothing changed: {}", error);
}

}  // namespace

std::uint32_t Answer::generation() const {
  return parse_control_reply(json_).generation;
}

std::string Answer::path() const {
  return parse_control_reply(json_).path;
}

std::vector<std::string> Answer::warnings() const {
  return parse_control_reply(json_).warnings;
}

bool Answer::has(const std::string& pointer) const try {
  return read_member(json_, pointer, [](const auto&) { return true; });
} catch (const Error&) {
  return false;
}

double Answer::number(const std::string& pointer) const {
  return read_member(json_, pointer,
                     [](const nlohmann::json& value) { return value.get<double>(); });
}

std::string Answer::text(const std::string& pointer) const {
  return read_member(json_, pointer, [](const nlohmann::json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  });
}

std::size_t Answer::size(const std::string& pointer) const {
  return read_member(json_, pointer, [](const nlohmann::json& value) { return value.size(); });
}

Control::Control(std::string path, std::chrono::milliseconds wait,
                 std::chrono::milliseconds timeout)
    : path_(std::move(path)), wait_(wait), timeout_(timeout) {
  parse_socket_path(path_);
}

Answer Control::status() const {
  return ask(path_, wait_, timeout_, {ControlCommand::status});
}

Answer Control::set(const Assignments& assignments) const {
  return ask(path_, wait_, timeout_, {ControlCommand::set, assignments});
}

Answer Control::reload(const Assignments& assignments, bool forget) const {
  return ask(path_, wait_, timeout_, {ControlCommand::reload, assignments, forget});
}

Answer Control::capture_background(int frames) const {
  ControlRequest request{ControlCommand::capture_background};
  request.frames = frames;
  return ask(path_, wait_, timeout_, request);
}

Answer Control::start_recording(const std::string& publisher) const {
  return start_recording(publisher, 0);
}

Answer Control::start_recording(const std::string& publisher, int volumes) const {
  return ask(path_, wait_, timeout_, ControlRequest::record(publisher, true, volumes));
}

Answer Control::stop_recording(const std::string& publisher) const {
  return ask(path_, wait_, timeout_, ControlRequest::record(publisher, false));
}

Answer Control::reconfigure(const Assignments& assignments) const {
  return ask(path_, wait_, timeout_, {ControlCommand::reconfigure, assignments});
}

}  // namespace spectrad
