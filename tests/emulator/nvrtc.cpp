// Gives what NVRTC would compile to the host's compiler, which makes a shared library of it.
#include <nvrtc.h>

#include <algorithm>
#include <cstring>

#include "tests/emulator/scratch_folder.hpp"

struct EmulatedProgram {
  emulator::ScratchFolder folder;
  std::string log;
  std::string library;
};

namespace {

/// The driver passes a kernel's one argument as bytes, and this turns them back into their type.
constexpr const char* kCaller = R"(
#line 1 "emulator"
extern "C" __global__ const std::size_t emulated_argument_bytes = sizeof(spectrad::cuda::Arguments);
extern "C" __global__ void emulated_call(void* kernel, const void* bytes) {
  using spectrad::cuda::Arguments;
  reinterpret_cast<void (*)(Arguments)>(kernel)(*static_cast<const Arguments*>(bytes));
}
)";

/// A test can make it too old for the emulated GPU, which is sm_72.
int known_architecture() {
  const char* const named = std::getenv("SPECTRAD_EMULATED_NVRTC_ARCHITECTURE");
  return named ? std::stoi(named) : 72;
}

}  // namespace

const char* nvrtcGetErrorString(nvrtcResult result) {
  switch (result) {
    case NVRTC_SUCCESS: return "NVRTC_SUCCESS";
    case NVRTC_ERROR_INVALID_OPTION: return "NVRTC_ERROR_INVALID_OPTION";
    case NVRTC_ERROR_COMPILATION: return "NVRTC_ERROR_COMPILATION";
  }
  return "NVRTC_ERROR unknown";
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 11;
  *minor = 4;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  *architectures = known_architecture();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int headers, const char* const* texts, const char* const* names) {
  *program = new EmulatedProgram;
  (*program)->folder.write("job.cu", source + std::string(kCaller));
  for (int i = 0; i < headers; ++i) {
    // A header in no folder stands in for a standard one, and the host has the real one.
    if (std::strchr(names[i], '/') != nullptr) (*program)->folder.write(names[i], texts[i]);
  }
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  *program = nullptr;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  const std::string architecture = "-arch=sm_" + std::to_string(known_architecture());
  if (std::count(options, options + count, architecture) == 0) return NVRTC_ERROR_INVALID_OPTION;
  const std::string command = "cd '" + program->folder.path() +
                              "' && " EMULATOR_COMPILER
                              " -I. -xc++ job.cu"
                              " -lcuda_emulator -o library >log 2>&1";
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  program->log = program->folder.read("log");
  program->library = program->folder.read("library");
  return status == 0 ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* bytes) {
  *bytes = program->log.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  std::copy_n(program->log.c_str(), program->log.size() + 1, log);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* bytes) {
  *bytes = program->library.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  std::copy(program->library.begin(), program->library.end(), cubin);
  return NVRTC_SUCCESS;
}
