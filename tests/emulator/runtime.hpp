// What the parts of the emulated runtime ask of each other.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <mutex>

namespace emulator {

/// What a block may have on a Xavier, if it opts in.
constexpr int kMostSharedBytes = 96 * 1024;

/// What a block may have without opting in.
constexpr int kUsualSharedBytes = 48 * 1024;

/// The dynamic shared memory that a kernel may ask for on the current device.
int shared_bytes_allowed(const void* kernel);

/// One lock guards all of the emulator's state, and is held while work runs.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_gpu();

/// Keeps `error` for this thread's cudaGetLastError(), and returns it.
cudaError_t fail(cudaError_t error);

int current_device();
int device_of(cudaStream_t stream);

/// How often the host has waited for the default stream.
unsigned default_stream_waits();

/// Runs `work` at once, or adds it to the graph that `stream` is capturing.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

/// Whether the caller may allocate, free or wait. If a capture forbids that, it is now invalid.
cudaError_t check_not_capturing();

/// What cudaPointerGetAttributes() says.
cudaPointerAttributes attributes_of(const void* pointer);

/// Whether work on the current device may use `pointer`.
bool is_reachable(const void* pointer);

}  // namespace emulator
