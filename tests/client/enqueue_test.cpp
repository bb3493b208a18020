// Pipeline::enqueue() on the test's own streams and GPU memory, against Pipeline::process().
#include <algorithm>
#include <cstring>
#include <future>
#include <random>

#include "common/base/build.hpp"
#include "pipeline/cuda/graph.hpp"
#include "spectrad/pipeline.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/support.hpp"

namespace spectrad::test {
namespace {

using Bytes = std::vector<std::byte>;
constexpr std::size_t kLines = 3;
constexpr std::byte kUntouched{0xa5};

/// Rows in GPU memory that start `offset` bytes in and lie `gap` bytes apart. The memory ends with
/// the last row, so that a sanitizer sees any access past it.
class GpuRows {
 public:
  GpuRows(const Bytes& rows, std::size_t offset = 0, std::size_t gap = 0)
      : row_bytes_(rows.size() / kLines), offset_(offset), pitch_(row_bytes_ + gap) {
    Bytes image(size(), kUntouched);
    for (std::size_t row = 0; row < kLines; ++row) {
      std::copy_n(&rows[row * row_bytes_], row_bytes_, &image[offset_ + row * pitch_]);
    }
    memory_ = cuda::copy_to_device(image);
  }

  std::byte* data() const { return memory_.get() + offset_; }
  std::size_t pitch() const { return pitch_; }

  /// Waits for the GPU, and checks that nothing outside the rows was written.
  Bytes rows() const {
    SPECTRAD_CHECK(cudaDeviceSynchronize());
    Bytes image(size());
    SPECTRAD_CHECK(cudaMemcpy(image.data(), memory_.get(), size(), cudaMemcpyDeviceToHost));
    Bytes rows;
    for (std::size_t at = 0; at < image.size(); ++at) {
      if (at >= offset_ && (at - offset_) % pitch_ < row_bytes_) {
        rows.push_back(image[at]);
      } else {
        EXPECT_EQ(image[at], kUntouched) << "at byte " << at;
      }
    }
    return rows;
  }

 private:
  std::size_t size() const { return offset_ + (kLines - 1) * pitch_ + row_bytes_; }

  std::size_t row_bytes_;
  std::size_t offset_;
  std::size_t pitch_;
  Buffer memory_{nullptr, nullptr};
};

/// No byte reaches 0x40, which keeps f32le samples finite.
Bytes random_frame(const Pipeline& pipeline, unsigned seed) {
  Bytes frame(pipeline.spectra_bytes());
  std::minstd_rand random(seed + 1);
  std::generate(frame.begin(), frame.end(), [&] { return static_cast<std::byte>(random() % 64); });
  return frame;
}

Bytes blank_result(const Pipeline& pipeline) {
  return Bytes(pipeline.result_shape().rows * pipeline.result_shape().row_bytes, kUntouched);
}

Bytes processed(Pipeline& pipeline, const Bytes& frame) {
  std::copy(frame.begin(), frame.end(), pipeline.spectra());
  const std::size_t bytes = pipeline.process().payload_bytes;
  return {pipeline.results(), pipeline.results() + bytes};
}

/// Another alignment may take another path, whose rounding differs.
void expect_close(const Bytes& result, const Bytes& expected) {
  ASSERT_EQ(result.size(), expected.size());
  double difference = 0;
  double size = 0;
  for (std::size_t at = 0; at < result.size(); at += sizeof(float)) {
    std::array<float, 2> values{};
    std::memcpy(&values[0], &result[at], sizeof(float));
    std::memcpy(&values[1], &expected[at], sizeof(float));
    difference += std::pow(values[0] - values[1], 2);
    size += std::pow(values[1], 2);
  }
  EXPECT_LT(difference, 1e-12 * size);
}

class Enqueue : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override { require_gpu(); }

  static std::string settings(const std::string& steps = "", const std::string& format = "u16le",
                              const std::string& output = "") {
    return "frame: {lines: 3, samples: 512, format: " + format +
           "}\npipeline: {backend: cuda, engine: " + GetParam() + ", " + steps + "}\noutput: {" +
           output + "}";
  }

  static void enqueue(Pipeline& pipeline, const GpuRows& from, const GpuRows& to,
                      cudaStream_t stream) {
    pipeline.enqueue(from.data(), from.pitch(), to.data(), to.pitch(), stream);
  }
};

TEST_P(Enqueue, ReadsEveryFormatAtAnyAddressAndPitch) {
  const cuda::Stream stream = cuda::make_stream();
  for (const char* format : {"u16le", "u8", "i16be", "f32le", "mono12p", "ci16le", "cu8"}) {
    for (const char* steps : {"", "background: frame_mean", "background: line_mean"}) {
      // The means read all formats alike, and each job is a compile.
      if (*steps != '\0' && format != std::string("u16le")) continue;
      Pipeline pipeline(settings(steps, format));
      const Bytes frame = random_frame(pipeline, 0);
      const Bytes expected = processed(pipeline, frame);
      for (const auto& [offset, gap] : {std::pair(0, 16), {1, 0}, {2, 0}, {0, 1}, {4, 4}}) {
        SCOPED_TRACE(testing::Message() << format << " " << steps << " " << offset << " " << gap);
        const GpuRows input(frame, offset, gap);
        const GpuRows output(blank_result(pipeline));
        enqueue(pipeline, input, output, stream.get());
        expect_close(output.rows(), expected);
      }
    }
  }
}

TEST_P(Enqueue, ContinuesSegmentsFromAnyStreamAddressAndPitch) {
  Pipeline pipeline(settings("taps: 2"));
  Pipeline other(settings("taps: 2"));
  std::vector<cuda::Stream> streams;
  std::vector<GpuRows> inputs;
  std::vector<GpuRows> outputs;
  std::vector<Bytes> expected;
  for (const auto& [offset, gap] : {std::pair(0, 16), {1, 0}, {4, 4}, {0, 0}}) {
    const Bytes frame = random_frame(pipeline, expected.size());
    expected.push_back(processed(other, frame));
    inputs.emplace_back(frame, offset, gap);
    outputs.emplace_back(blank_result(pipeline));
    streams.push_back(cuda::make_stream());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    enqueue(pipeline, inputs[i], outputs[i], streams[i].get());
  }
  // The first frame's first segment is not there.
  for (std::size_t i = 1; i < inputs.size(); ++i) expect_close(outputs[i].rows(), expected[i]);
}

TEST_P(Enqueue, FindsTheKeptSamplesOfALayoutAtAnyAddressAndPitch) {
  const cuda::Stream stream = cuda::make_stream();
  for (const std::string layout : {"u16le, line_header: 3, line_footer: 2",
                                   "u16le, channels: 2, interleave: lines, channel: 1",
                                   "mono10p, line_header: 1, channels: 3, channel: 1"}) {
    Pipeline pipeline(settings("", layout));
    const Bytes frame = random_frame(pipeline, 0);
    const Bytes expected = processed(pipeline, frame);
    for (const auto& [offset, gap] : {std::pair(0, 16), {1, 0}, {2, 1}}) {
      SCOPED_TRACE(testing::Message() << layout << " " << offset << " " << gap);
      const GpuRows input(frame, offset, gap);
      const GpuRows output(blank_result(pipeline));
      enqueue(pipeline, input, output, stream.get());
      expect_close(output.rows(), expected);
    }
  }
}

TEST_P(Enqueue, WritesEveryTypeAtAnyAddressAndPitchOfItsValues) {
  for (const auto& [type, size] : {std::pair("f32", 4), {"u16", 2}, {"u8", 1}}) {
    for (const std::string bins : {"full", "half"}) {
      Pipeline pipeline(settings("", "u16le", "scale: db, bins: " + bins + ", type: " + type));
      const Bytes frame = random_frame(pipeline, 0);
      const GpuRows input(frame);
      for (const auto& [offset, gap] : {std::pair(0, 4), {1, 0}, {0, 1}, {2, 2}}) {
        SCOPED_TRACE(testing::Message() << type << " " << bins << " " << offset << " " << gap);
        const GpuRows output(blank_result(pipeline), offset * size, gap * size);
        enqueue(pipeline, input, output, nullptr);
        EXPECT_EQ(output.rows(), processed(pipeline, frame));
      }
    }
  }
}

TEST_P(Enqueue, IsCapturedInAGraphThatKeepsItsSettings) {
  for (const std::string steps :
       {"", "background: frame_mean, ", "fixed_pattern: {segments: 1}, "}) {
    Pipeline pipeline(settings(steps));
    const Bytes frame = random_frame(pipeline, 0);
    const Bytes before = processed(pipeline, frame);
    const GpuRows input(frame);
    const GpuRows output(blank_result(pipeline));
    const cuda::Stream stream = cuda::make_stream();
    const cuda::Graph graph =
        cuda::capture(stream.get(), [&] { enqueue(pipeline, input, output, stream.get()); });
    EXPECT_EQ(output.rows(), blank_result(pipeline));

    pipeline.retune(settings(steps + "window: hamming"));
    pipeline.retune(settings(steps + "window: none", "u16le", "scale: db"));
    SPECTRAD_CHECK(cudaGraphLaunch(graph.get(), stream.get()));
    EXPECT_EQ(output.rows(), before);
    enqueue(pipeline, input, output, stream.get());
    EXPECT_EQ(output.rows(), processed(pipeline, frame));
    EXPECT_NE(output.rows(), before);
  }
}

TEST_P(Enqueue, CombinesFramesFromAlternatingStreamsAndRefusesToCaptureThat) {
  const std::string scan =
      settings() + "\nscan: {repeats: 2}\noutputs: {flow: {repeats: decorrelation}}";
  Pipeline on_gpu(scan);
  Pipeline on_host(scan);
  const std::array streams{cuda::make_stream(), cuda::make_stream()};
  const GpuRows structure(blank_result(on_gpu));
  const GpuRows flow(blank_result(on_gpu), 4, 8);
  std::vector<Destination> destinations{{"flow", flow.data(), flow.pitch()},
                                        {"default", structure.data()}};
  const std::array inputs{GpuRows(random_frame(on_gpu, 0)), GpuRows(random_frame(on_gpu, 1))};

  const auto capture = [&] {
    cuda::capture(streams[0].get(),
                  [&] { enqueue(on_gpu, inputs[0], structure, streams[0].get()); });
  };
  EXPECT_TRUE(mentions(error_of(capture), {"graph", "frame's number"}));
  for (int number = 0; number < 2; ++number) {
    on_gpu.enqueue(inputs[number].data(), 0, destinations, streams[number].get());
    EXPECT_EQ(std::pair(destinations[0].written, destinations[1].written),
              std::pair(number == 1, true));
  }
  for (int number = 0; number < 2; ++number) processed(on_host, random_frame(on_host, number));
  const std::byte* const expected = on_host.results_of("flow");
  EXPECT_EQ(flow.rows(), Bytes(expected, expected + blank_result(on_host).size()));
}

// The frame mean goes through the pipeline's one workspace, so a race would mix the frames.
TEST_P(Enqueue, TakesSeveralThreadsAndStreamsAtOnce) {
  constexpr int kThreads = 3;
  constexpr int kCalls = SPECTRAD_CUDA_EMULATED ? 2 : 20;
  Pipeline pipeline(settings("background: frame_mean"));
  std::vector<GpuRows> inputs;
  std::vector<GpuRows> outputs;
  std::vector<cuda::Stream> streams;
  for (int thread = 0; thread < kThreads; ++thread) {
    inputs.emplace_back(random_frame(pipeline, thread));
    streams.push_back(cuda::make_stream());
    for (int call = 0; call < kCalls; ++call) outputs.emplace_back(blank_result(pipeline));
  }
  std::promise<void> go;
  const auto drive = [&, started = go.get_future().share()](int thread) {
    started.wait();
    for (int call = 0; call < kCalls; ++call) {
      enqueue(pipeline, inputs[thread], outputs[thread * kCalls + call], streams[thread].get());
    }
  };
  std::array<std::future<void>, kThreads> threads;
  for (int i = 0; i < kThreads; ++i) threads[i] = std::async(std::launch::async, drive, i);
  go.set_value();
  for (int thread = 0; thread < kThreads; ++thread) {
    threads[thread].get();
    const Bytes expected = processed(pipeline, random_frame(pipeline, thread));
    for (int call = 0; call < kCalls; ++call) {
      EXPECT_EQ(outputs[thread * kCalls + call].rows(), expected);
    }
  }
}

TEST_P(Enqueue, LeavesTheCallersGpuCurrentAndRefusesItsMemory) {
  int count = 0;
  SPECTRAD_CHECK(cudaGetDeviceCount(&count));
  if (count < 2) GTEST_SKIP() << "second-gpu: there is only one";
  Pipeline pipeline(settings("device: 1"));
  EXPECT_EQ(pipeline.device(), 1);
  const Bytes frame = random_frame(pipeline, 0);
  const Bytes expected = processed(pipeline, frame);
  const GpuRows input(frame);
  const GpuRows output(blank_result(pipeline));
  const cuda::Stream stream = cuda::make_stream();

  SPECTRAD_CHECK(cudaSetDevice(0));
  enqueue(pipeline, input, output, stream.get());
  pipeline.retune(settings("device: 1, window: none"));
  EXPECT_TRUE(mentions(error_of([&] { enqueue(pipeline, GpuRows(frame), output, stream.get()); }),
                       {"spectra is on GPU 0", "pipeline.device is 1"}));
  int current = -1;
  SPECTRAD_CHECK(cudaGetDevice(&current));
  EXPECT_EQ(current, 0);
  EXPECT_EQ(output.rows(), expected);
}

TEST_P(Enqueue, NamesAWrongArgument) {
  Pipeline pipeline(settings());
  const Bytes frame = random_frame(pipeline, 0);
  const GpuRows input(frame);
  const GpuRows output(blank_result(pipeline), 0, 4);
  const auto refusal = [&](const void* from, std::size_t pitch, void* to) {
    return error_of([&] { pipeline.enqueue(from, pitch, to, 0, nullptr); });
  };
  EXPECT_TRUE(mentions(refusal(nullptr, 0, output.data()), {"spectra is null"}));
  EXPECT_TRUE(mentions(refusal(frame.data(), 0, output.data()), {"spectra", "host memory"}));
  EXPECT_TRUE(mentions(refusal(input.data(), 512, output.data()), {"pitch", "512", "1024"}));
  EXPECT_TRUE(mentions(refusal(input.data(), 0, output.data() + 2), {"results", "multiples of 4"}));
  EXPECT_EQ(output.rows(), blank_result(pipeline));
}

INSTANTIATE_TEST_SUITE_P(Gpu, Enqueue, testing::Values("fused", "cufft"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace spectrad::test
