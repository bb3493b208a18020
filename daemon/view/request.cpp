#include "daemon/view/request.hpp"

#include <algorithm>
#include <boost/asio/ip/host_name.hpp>
#include <cctype>
#include <charconv>
#include <sstream>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace spectrad {

namespace {

std::string without_port(const std::string& host) {
  const bool is_v6 = host.rfind('[', 0) == 0;
  return is_v6 ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
}

}  // namespace

OriginCheck::OriginCheck(const Settings& settings) : names_(settings.http_hosts) {
  const std::string own = lower_case(asio::ip::host_name());
  names_.insert(names_.end(), {"localhost", own, own + ".local", lower_case(settings.http->host)});
}

std::optional<std::string> OriginCheck::refusal_of(const HttpServer::Request& request) const {
  // This defends against DNS rebinding: anyone can point their own name at this address, and their
  // page is then of the same origin.
  const std::string host = lower_case(request.host);
  const std::string name = without_port(host);
  if (!parse_ip_address(name) && std::find(names_.begin(), names_.end(), name) == names_.end()) {
    return "the live view is not served under this name: use the address, or add the name to "
           "http_hosts in the settings";
  }
  const std::string origin = lower_case(request.origin);
  const std::string& site = request.fetch_site;
  if ((!origin.empty() && origin != "http://" + host && origin != "https://" + host) ||
      (!site.empty() && site != "same-origin" && site != "none")) {
    return "only the live view's own page may ask for this";
  }
  return std::nullopt;
}

namespace {

/// Returns a negative number unless all of `text` is a whole number from 0.
int parse_query_index(std::string_view text) {
  int number = -1;
  const char* const first = text.data();
  const char* const end = first + text.size();
  return std::from_chars(first, end, number).ptr == end ? number : -1;
}

}  // namespace

Query::Query(const std::string& text) {
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, '&');) {
    const std::size_t sign = part.find('=');
    if (sign != std::string::npos) values_[part.substr(0, sign)] = part.substr(sign + 1);
  }
}

const std::string& Query::value_of(const std::string& name) const {
  if (!has(name)) throw bad_call("the parameter {} is missing", name);
  return values_.at(name);
}

std::string Query::word(const std::string& name) const {
  constexpr std::size_t kMaxLength = 32;
  const std::string& value = value_of(name);
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  if (value.empty() || value.size() > kMaxLength ||
      !std::all_of(value.begin(), value.end(), is_plain)) {
    throw bad_call("{} must be 1 to {} letters and digits, not {}", name, kMaxLength,
                   in_quotes(value));
  }
  return value;
}

int Query::index(const std::string& name, int count) const {
  const std::string& value = value_of(name);
  const int number = parse_query_index(value);
  if (number < 0 || number >= count) {
    throw bad_call("{} must be a whole number from 0 to {}, not {}", name, count - 1,
                   in_quotes(value));
  }
  return number;
}

IndexRange Query::range(const std::string& name, int count) const {
  const std::string_view value = value_of(name);
  const std::size_t colon = value.find(':');
  const int first = parse_query_index(value.substr(0, colon));
  const int end = colon == std::string_view::npos ? -1 : parse_query_index(value.substr(colon + 1));
  if (first < 0 || first >= end || end > count) {
    throw bad_call("{} must be FIRST:END with 0 <= FIRST < END <= {}, not {}", name, count,
                   in_quotes(value));
  }
  return {first, end};
}

}  // namespace spectrad
