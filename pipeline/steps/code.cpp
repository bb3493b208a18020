// The user's own sample() and bin(), and the parameters that they read.
#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "common/base/text.hpp"
#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

constexpr std::size_t kMaxCodeBytes = 256 << 10;
constexpr std::size_t kMaxParameters = 32;
constexpr std::size_t kMaxIdentifierLength = 63;
constexpr const char* kCodeForms = "{file: F} or {text: T}";

/// C's keywords, and the names that the code defines or is given.
constexpr const char* kTakenNames =
    " auto break case char const continue default do double else enum extern float for goto if"
    " inline int long register restrict return short signed sizeof static struct switch typedef"
    " union unsigned void volatile while sample bin At float2 ";

void check_parameter_name(const Setting& parameter) {
  const std::string& name = parameter.node().name;
  const auto is_digit = boost::is_from_range('0', '9');
  const auto is_letter =
      boost::is_from_range('a', 'z') || boost::is_from_range('A', 'Z') || boost::is_any_of("_");
  if (name.empty() || name.size() > kMaxIdentifierLength || is_digit(name[0]) ||
      !boost::all(name, is_letter || is_digit)) {
    parameter.refuse(fmt::format(
        "a name is a C identifier: a letter or _, then letters, digits or _, up to {} in all",
        kMaxIdentifierLength));
  }
  if (boost::contains(kTakenNames, " " + name + " ")) {
    parameter.refuse("this name has a meaning in the code already; choose another");
  }
}

CodeParameter read_parameter(const Setting& setting, const TuningInput& input) {
  check_parameter_name(setting);
  CodeParameter parameter{setting.node().name, setting.is_map(), {}};
  const int samples = input.layout.taps * input.layout.frame.kept_samples();
  const int bins = input.layout.fft_size;
  if (!parameter.is_curve) {
    parameter.values = {setting.number()};
  } else if (!input.take_known(setting, {samples, bins}, parameter.values)) {
    parameter.values = input.files.sample_or_bin_curve(setting["file"], samples, bins).values;
  }
  return parameter;
}

/// They are sorted, so that the order in which they are written compiles nothing anew.
std::vector<CodeParameter> read_parameters(const Setting& map, const TuningInput& input) {
  const std::vector<Setting> entries = map.named_entries();
  if (entries.size() > kMaxParameters) {
    map.refuse(fmt::format("there are {}; the limit is {}", entries.size(), kMaxParameters));
  }
  std::vector<CodeParameter> parameters;
  parameters.reserve(entries.size());
  for (const Setting& entry : entries) parameters.push_back(read_parameter(entry, input));
  std::sort(parameters.begin(), parameters.end(),
            [](const CodeParameter& a, const CodeParameter& b) { return a.name < b.name; });
  return parameters;
}

/// Checks the text that `source` gives, and ends each of its lines with LF alone.
std::string clean_text(const Setting& source, std::string text) {
  if (text.size() > kMaxCodeBytes) {
    source.refuse(fmt::format("the code has {} bytes; the limit is {}", text.size(),
                              format_bytes(kMaxCodeBytes)));
  }
  if (boost::all(text, boost::is_space())) {
    source.refuse("the code is empty; to run without any, set pipeline.code to none");
  }
  if (!boost::contains(text, "sample") && !boost::contains(text, "bin")) {
    source.refuse("the code has neither sample() nor bin()");
  }
  boost::replace_all(text, "\r\n", "\n");
  std::replace(text.begin(), text.end(), '\r', '\n');
  // The cache of kernels would not notice a change in an included file.
  if (boost::contains("\n" + boost::erase_all_copy(boost::erase_all_copy(text, " "), "\t"),
                      "\n#include")) {
    source.refuse("the code can include no file; copy that file's text into it");
  }
  return text;
}

void tune_code(const Setting& pipeline, const TuningInput& input, Tuning& tuning) {
  const Setting setting = pipeline["code"];
  if (setting.word()) return;
  const Setting file = setting["file"];
  const Setting text = setting["text"];
  if (file.given() == text.given()) {
    setting.refuse(fmt::format("expected exactly one of {}", kCodeForms));
  }
  OwnCode& code = tuning.code;
  if (file.given()) {
    const std::optional<std::string>& known = input.known.code;
    code.text = clean_text(file, known ? *known : input.files.text_of(file, kMaxCodeBytes));
    code.file = file.text();
  } else {
    code.text = clean_text(text, text.text());
    code.file = text.key();
  }
  code.parameters = read_parameters(setting["parameters"], input);
}

}  // namespace

Step code_step() {
  const Key curve{
      "file", a_curve_file(), kNoDefault, {}, "A value for each kept sample, or for each bin."};
  const std::vector<Key> keys{
      {"file",
       a_file("a file's path"),
       kNoDefault,
       {},
       "The code, of up to 256 KiB. Only the settings file or the command line can name it, and a "
       "reload reads it again."},
      {"text", a_text("the code"), kNoDefault, {}, "The code itself, instead of a `file`."},
      {"parameters",
       a_map("a map from names to numbers or {file: F}",
             a_number() | a_section({curve}, "{file: F}")),
       kNoDefault,
       {},
       "Up to 32 values that the code reads by name: a number as a `float`, and a curve as a "
       "`const float*`. It takes a restart to add one, or to change its kind."},
  };
  const Key key{"code",
                the_word("none") | a_section(keys, kCodeForms),
                "none",
                {},
                "[Your own](processing.md#your-own-code) `sample()` and `bin()`, compiled into the "
                "kernel. The first runs here, and the second after the FFT. It needs a GPU.",
                When::live};
  return {"code", Needs::line, "pipeline", {key}, nullptr, tune_code};
}

}  // namespace spectrad::config
