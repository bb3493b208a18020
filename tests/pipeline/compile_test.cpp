// Compiling kernels at run time: the cache, the compiler, and launching what it makes.
#include <sys/stat.h>

#include <thread>

#include "common/base/build.hpp"
#include "common/base/small_file.hpp"
#include "pipeline/cuda/compile/module.hpp"
#include "pipeline/cuda/compile/nvrtc.hpp"
#include "pipeline/cuda/device.hpp"
#include "pipeline/cuda/graph.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/support.hpp"

namespace spectrad::cuda {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

class KernelCacheTest : public testing::Test {
 protected:
  const test::Folder scratch;
  const fs::path folder = scratch.path() / "spectrad/kernels";
};

TEST_F(KernelCacheTest, KeepsAKernelForItsKeyAndItsUserAlone) {
  const std::string cubin("a\0cubin", 7);
  KernelCache(folder).store("key", cubin);
  EXPECT_EQ(KernelCache(folder).find("key"), cubin);
  EXPECT_EQ(KernelCache(folder).find("another key"), std::nullopt);
  ASSERT_EQ(files_in(folder).size(), 1U);
  for (const fs::path& path : {folder.parent_path(), folder, files_in(folder)[0]}) {
    EXPECT_EQ(fs::status(path).permissions() & ~fs::perms::owner_all, fs::perms::none) << path;
  }
}

TEST_F(KernelCacheTest, FindsNoDamagedKernelAndReplacesIt) {
  const KernelCache cache(folder);
  cache.store("key", "cubin");
  const fs::path file = files_in(folder).at(0);
  const std::string whole = read_small_file(file, 100);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, i), whole + whole[i]}) {
      scratch.write(file, damaged);
      EXPECT_EQ(cache.find("key"), std::nullopt) << damaged;
    }
  }
  fs::remove(file);
  ASSERT_EQ(::mkfifo(file.c_str(), S_IRWXU), 0);
  EXPECT_EQ(cache.find("key"), std::nullopt);
  cache.store("key", "cubin");
  EXPECT_EQ(cache.find("key"), "cubin");
}

TEST_F(KernelCacheTest, UsesNoFolderThatAnotherUserCanReach) {
  KernelCache(folder).store("key", "cubin");
  const auto expect_unused = [&](const fs::path& path) {
    EXPECT_EQ(KernelCache(path).find("key"), std::nullopt);
    KernelCache(path).store("another key", "cubin");
    EXPECT_EQ(files_in(folder).size(), 1U);
  };
  for (const fs::perms more : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(folder, fs::perms::owner_all | more);
    expect_unused(folder);
  }
  fs::permissions(folder, fs::perms::owner_all);
  fs::create_directory_symlink(folder, scratch.path() / "link");
  expect_unused(scratch.path() / "link");
  EXPECT_EQ(KernelCache(folder).find("key"), "cubin");
  // Only root may give a folder away.
  if (::chown(folder.c_str(), ::geteuid() + 1, ::getegid()) == 0) expect_unused(folder);
}

TEST_F(KernelCacheTest, DoesWithoutAFolderThatCannotBeMade) {
  for (const fs::path& path : {fs::path(), fs::path(scratch.write("file", "")) / "kernels"}) {
    const KernelCache cache(path);
    cache.store("key", "cubin");
    EXPECT_EQ(cache.find("key"), std::nullopt);
  }
}

TEST_F(KernelCacheTest, DeletesWhatWasUsedLongestAgoAndNothingElse) {
  const KernelCache cache(folder, 2500);
  const std::string cubin(1000, 'x');
  const std::string foreign = scratch.write(folder / "notes", std::string(5000, 'x'));
  for (const char* key : {"first", "second"}) {
    cache.store(key, cubin);
    for (const fs::path& file : files_in(folder)) {
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    }
  }
  EXPECT_TRUE(cache.find("first"));
  cache.store("third", cubin);
  EXPECT_TRUE(cache.find("first"));
  EXPECT_FALSE(cache.find("second"));
  EXPECT_TRUE(cache.find("third"));
  EXPECT_TRUE(fs::exists(foreign));
}

TEST_F(KernelCacheTest, ShowsOnlyWholeKernelsWhileOthersWrite) {
  const std::string cubins[]{std::string(50000, 'a'), std::string(90000, 'b')};
  const auto write = [&](const std::string& cubin) {
    for (int i = 0; i < 50; ++i) {
      KernelCache(folder).store("key", cubin);
      const auto found = KernelCache(folder).find("key");
      EXPECT_TRUE(found == cubins[0] || found == cubins[1]);
    }
  };
  std::thread other(write, cubins[0]);
  write(cubins[1]);
  other.join();
  EXPECT_EQ(files_in(folder).size(), 1U);
}

TEST(KernelCacheFolder, IsTheServicesOrElseTheUsers) {
  const auto folder_with = [](const char* service, const char* cache, const char* home) {
    const test::Variable variables[]{
        {"CACHE_DIRECTORY", service}, {"XDG_CACHE_HOME", cache}, {"HOME", home}};
    return kernel_cache_folder().string();
  };
  EXPECT_EQ(folder_with("/a:/b", "/c", "/d"), "/a/kernels");
  EXPECT_EQ(folder_with(nullptr, "/c", "/d"), "/c/spectrad/kernels");
  EXPECT_EQ(folder_with("", "relative", "/d"), "/d/.cache/spectrad/kernels");
  EXPECT_EQ(folder_with(nullptr, nullptr, nullptr), "");
}

struct Reversal {
  int* values;
  int last_word;
};

/// Its kernel reverses each block's values through the end of the shared memory, and adds `added`.
std::string reversing_source(int added) {
  return "constexpr int kAdded = " + std::to_string(added) + R"(;
#include "common/base/host_device.hpp"
namespace spectrad::cuda {
struct Arguments { int* values; int last_word; };
SPECTRAD_HOST_DEVICE int changed(int value) { return value + kAdded; }
extern "C" __global__ void reverse(Arguments arguments) {
#ifdef __CUDACC__
  extern __shared__ int shared[];
#else
  int* const shared = static_cast<int*>(emulator::dynamic_shared_memory());
#endif
  int& value = arguments.values[blockIdx.x * blockDim.x + threadIdx.x];
  shared[arguments.last_word - threadIdx.x] = value;
  __syncthreads();
  value = changed(shared[arguments.last_word - (blockDim.x - 1 - threadIdx.x)]);
}
})";
}

class NvrtcTest : public KernelCacheTest {
 protected:
  std::string compile(const std::string& source) const {
    return nvrtc.compile(source, architecture, KernelCache(folder));
  }

  std::string log_of(const std::string& source) const {
    try {
      compile(source);
    } catch (const CompileError& error) {
      EXPECT_EQ(error.cause(), Cause::unavailable);
      EXPECT_TRUE(test::mentions(error.what(), {error.log().c_str()}));
      return error.log();
    }
    return "";
  }

  const Nvrtc nvrtc;
  const int architecture = nvrtc.compiles_for(72) ? 72 : 87;
};

TEST_F(NvrtcTest, CompilesEachSourceOnce) {
  const std::string cubin = compile(reversing_source(1));
  EXPECT_EQ(cubin.substr(1, 3), "ELF");
  const fs::path file = files_in(folder).at(0);
  const fs::path first = scratch.path() / "first";
  fs::create_hard_link(file, first);
  EXPECT_EQ(compile(reversing_source(1)), cubin);
  EXPECT_TRUE(fs::equivalent(file, first));
  // The key is in the file.
  const std::string option = "sm_" + std::to_string(architecture);
  EXPECT_TRUE(test::mentions(read_small_file(file, 1 << 24),
                             {nvrtc.version().c_str(), option.c_str(), "struct Quantiser"}));
  EXPECT_NE(compile(reversing_source(2)), cubin);
}

TEST_F(NvrtcTest, GivesTheCompilersMessageAndKeepsNothing) {
  EXPECT_TRUE(test::mentions(log_of("#line 41 \"mine.cuh\"\nint f() { return misspelt; }"),
                             {"mine.cuh", "41", "misspelt"}));
  EXPECT_TRUE(files_in(folder).empty());
}

TEST_F(NvrtcTest, IncludesNoFileOfTheCurrentFolder) {
  scratch.write("stray.cuh", "");
  const fs::path before = fs::current_path();
  fs::current_path(scratch.path());
  const std::string log = log_of("#include \"stray.cuh\"\n" + reversing_source(1));
  fs::current_path(before);
  EXPECT_TRUE(test::mentions(log, {"stray.cuh"}));
}

TEST_F(NvrtcTest, DoesNotBlameTheSourceForAnUnknownGpu) {
  EXPECT_FALSE(nvrtc.compiles_for(11));
  EXPECT_TRUE(test::mentions(
      test::error_of([&] { nvrtc.compile(reversing_source(1), 11, KernelCache(folder)); }),
      {"NVRTC_ERROR_INVALID_OPTION"}));
}

TEST_F(NvrtcTest, SaysWhyItCannotBeLoaded) {
  for (const char* library : {"/nowhere/libnvrtc.so", "libm.so.6"}) {
    const test::Variable named("SPECTRAD_NVRTC", library);
    EXPECT_TRUE(test::mentions(test::error_of([] { Nvrtc(); }), {"NVRTC", library}));
  }
}

class GpuModule : public testing::Test {
 protected:
  void SetUp() override { test::require_gpu(); }

  static Module load(int added) { return {reversing_source(added), query_device().architecture}; }

  /// What `enqueue` makes of the numbers from 0 to 3.
  template <class Enqueue>
  static std::vector<int> result_of(int shared_bytes, Enqueue enqueue) {
    std::vector<int> values{0, 1, 2, 3};
    const Buffer memory = copy_to_device(values);
    const Stream stream = make_stream();
    enqueue(Reversal{reinterpret_cast<int*>(memory.get()), shared_bytes / 4 - 1}, stream.get());
    SPECTRAD_CHECK(cudaStreamSynchronize(stream.get()));
    SPECTRAD_CHECK(cudaMemcpy(values.data(), memory.get(), 16, cudaMemcpyDeviceToHost));
    return values;
  }
};

TEST_F(GpuModule, KeepsTwoSourcesKernelsApartOnAnyThread) {
  const Module modules[]{load(10), load(20)};
  const auto run = [](const Reversal& reversal, cudaStream_t stream, const Kernel& kernel) {
    std::thread([&] { kernel.launch(2, 2, reversal, stream); }).join();
  };
  EXPECT_EQ(result_of(8,
                      [&](const Reversal& reversal, cudaStream_t stream) {
                        run(reversal, stream, modules[0].kernel("reverse", 8));
                        run(reversal, stream, modules[1].kernel("reverse", 8));
                      }),
            (std::vector{30, 31, 32, 33}));
}

TEST_F(GpuModule, GivesAKernelAllTheSharedMemoryAlsoInAGraph) {
  const int most = query_device().shared_bytes;
  const Module module = load(10);
  const Kernel kernel = module.kernel("reverse", most);
  module.kernel("reverse", 16);
  EXPECT_EQ(result_of(most,
                      [&](const Reversal& reversal, cudaStream_t stream) {
                        const Graph graph =
                            capture(stream, [&] { kernel.launch(1, 4, reversal, stream); });
                        SPECTRAD_CHECK(cudaGraphLaunch(graph.get(), stream));
                      }),
            (std::vector{13, 12, 11, 10}));
  EXPECT_TRUE(test::mentions(test::error_of([&] { module.kernel("reverse", most + 4); }),
                             {"reverse", "shared memory"}));
}

TEST_F(GpuModule, ReportsAWrongNameOrLaunch) {
  const Module module = load(10);
  EXPECT_TRUE(test::mentions(test::error_of([&] { module.kernel("missing"); }), {"missing"}));
  EXPECT_TRUE(test::mentions(
      test::error_of([&] { module.kernel("reverse").launch(1, 2048, Reversal{}, nullptr); }),
      {"launching"}));
}

TEST_F(GpuModule, WithoutNvrtcThereIsNoGpu) {
  const test::Variable named("SPECTRAD_NVRTC", "/nowhere/libnvrtc.so");
  const Obstacle found = gpu_obstacle().value_or(Obstacle{});
  EXPECT_TRUE(test::mentions(found.why, {"NVRTC", "/nowhere/libnvrtc.so"}));
  EXPECT_TRUE(test::mentions(found.remedy, {"cuda-nvrtc"}));
  const Layout layout = Layout::plain({4, 256});
  EXPECT_TRUE(
      test::mentions(test::error_of([&] { make_engine(layout, {Backend::cuda}); }), {"NVRTC"}));
  if (SPECTRAD_FFTW) {
    EXPECT_EQ(make_engine(layout, {Backend::automatic})->kind(), EngineKind::cpu);
  }
}

#if SPECTRAD_CUDA_EMULATED
TEST_F(GpuModule, AGpuThatNvrtcDoesNotKnowCannotBeUsed) {
  const test::Variable known("SPECTRAD_EMULATED_NVRTC_ARCHITECTURE", "70");
  EXPECT_TRUE(test::mentions(gpu_obstacle().value_or(Obstacle{}).why, {"NVRTC 11.4", "sm_72"}));
}
#endif

}  // namespace
}  // namespace spectrad::cuda
