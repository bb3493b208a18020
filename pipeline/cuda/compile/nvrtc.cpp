#include "pipeline/cuda/compile/nvrtc.hpp"

#include <dlfcn.h>
#include <nvrtc.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "pipeline/cuda/compile/embedded_headers.hpp"
#include "pipeline/cuda/compile/module.hpp"

namespace spectrad::cuda {
namespace {

/// NVRTC looks for an #include beside the source too, and the cache would know nothing of such a
/// file. No file can lie beside this one. NVRTC 11 lacks the option that says the same.
constexpr const char* kSourcePath = "/dev/null/job.cu";

std::string tidy_log(std::string log) {
  log.erase(log.find_last_not_of(std::string_view("\n\0", 2)) + 1);
  for (std::size_t at = 0; (at = log.find(kSourcePath, at)) != std::string::npos;) {
    log.replace(at, std::strlen(kSourcePath), "job.cu");
  }
  return log;
}

std::string nvrtc_file() {
  if (const char* const named = ::secure_getenv("SPECTRAD_NVRTC"); named && *named) return named;
  if (SPECTRAD_CUDA_EMULATED) return "libcuda_emulator.so";
  // Every NVRTC from 11.2 to 11.8 has the first name.
  return CUDART_VERSION < 12000 ? "libnvrtc.so.11.2"
                                : fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000);
}

/// The library's names stay local, so that they never meet those of another NVRTC in the process.
void* open_library(const std::string& file) {
  return ::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
}

Error cannot_load_nvrtc() {
  return unavailable("NVRTC, which compiles the kernels, cannot be loaded: {}", ::dlerror());
}

void* nvrtc_address(void* library, const char* name) {
  void* const address = ::dlsym(library, name);
  if (address == nullptr) throw cannot_load_nvrtc();
  return address;
}

#define SPECTRAD_NVRTC(name) reinterpret_cast<decltype(&(name))>(nvrtc_address(library_, #name))

/// The cache's key holds all that a cubin depends on. Each part is behind its length.
std::string cache_key(const std::string& compiler, const std::vector<std::string>& options,
                      const std::string& source) {
  std::string key;
  const auto add = [&](std::string_view part) {
    key.append(std::to_string(part.size())).append("\n").append(part);
  };
  add(compiler);
  for (const std::string& option : options) add(option);
  for (const EmbeddedHeader& header : embedded_headers()) {
    add(header.name);
    add(header.text);
  }
  add(source);
  return key;
}

}  // namespace

Nvrtc::Nvrtc() : library_(open_library(nvrtc_file())) {
  if (library_ == nullptr) throw cannot_load_nvrtc();
  auto* const get_version = SPECTRAD_NVRTC(nvrtcVersion);
  get_version(&major_, &minor_);

  Dl_info loaded{};
  struct stat file {};
  ::dladdr(reinterpret_cast<void*>(get_version), &loaded);
  ::stat(loaded.dli_fname, &file);
  build_ = fmt::format("{} {} {}", version(), file.st_size, file.st_mtime);
  // NVRTC opens its second half by name alone, which fails in a folder that the loader does not
  // search, unless that half is loaded already.
  open_library(std::filesystem::path(loaded.dli_fname)
                   .replace_filename("libnvrtc-builtins.so." + version()));
}

std::string Nvrtc::version() const {
  return fmt::format("{}.{}", major_, minor_);
}

bool Nvrtc::compiles_for(int architecture) const {
  int count = 0;
  SPECTRAD_NVRTC(nvrtcGetNumSupportedArchs)(&count);
  std::vector<int> known(count);
  SPECTRAD_NVRTC(nvrtcGetSupportedArchs)(known.data());
  return std::find(known.begin(), known.end(), architecture) != known.end();
}

std::string Nvrtc::compile(const std::string& source, int architecture,
                           const KernelCache& cache) const {
  const std::vector<std::string> options = options_for(architecture);
  const std::string key = cache_key(build_, options, source);
  if (auto kept = cache.find(key)) return std::move(*kept);
  std::string cubin = run(source, options);
  cache.store(key, cubin);
  return cubin;
}

std::vector<std::string> Nvrtc::options_for(int architecture) const {
  // Warnings would only bury the error in a log that the user reads.
  std::vector<std::string> options{"-std=c++17", "-default-device", "-lineinfo", "-w",
                                   fmt::format("-arch=sm_{}", architecture)};
  // NVRTC's own cache would start the driver, and keep a second copy of each cubin.
  if (major_ >= 13) options.emplace_back("-no-cache");
  return options;
}

std::string Nvrtc::run(const std::string& source, const std::vector<std::string>& options) const {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedHeader& header : embedded_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  std::vector<const char*> words(options.size());
  std::transform(options.begin(), options.end(), words.begin(),
                 [](const std::string& option) { return option.c_str(); });

  const auto require = [&](nvrtcResult status, const std::string& log = "") {
    if (status == NVRTC_SUCCESS) return;
    if (status == NVRTC_ERROR_COMPILATION) throw CompileError(log);
    throw unavailable("NVRTC {} fails with {}. {}", version(),
                      SPECTRAD_NVRTC(nvrtcGetErrorString)(status), log);
  };
  nvrtcProgram program = nullptr;
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(
      &program, SPECTRAD_NVRTC(nvrtcDestroyProgram));
  const auto fetch = [&](auto get_size, auto get_bytes) {
    std::size_t size = 0;
    require(get_size(program, &size));
    std::string bytes(size, '\0');
    require(get_bytes(program, bytes.data()));
    return bytes;
  };

  require(SPECTRAD_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), kSourcePath, names.size(),
                                             texts.data(), names.data()));
  const auto status = SPECTRAD_NVRTC(nvrtcCompileProgram)(program, words.size(), words.data());
  require(status, tidy_log(fetch(SPECTRAD_NVRTC(nvrtcGetProgramLogSize),
                                 SPECTRAD_NVRTC(nvrtcGetProgramLog))));
  return fetch(SPECTRAD_NVRTC(nvrtcGetCUBINSize), SPECTRAD_NVRTC(nvrtcGetCUBIN));
}

#undef SPECTRAD_NVRTC

}  // namespace spectrad::cuda
