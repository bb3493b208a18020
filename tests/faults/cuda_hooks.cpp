#include <cuda_runtime_api.h>
#include <cufft.h>

#include <functional>
#include <vector>

#include "common/base/errors.hpp"
#include "tests/faults/faults.hpp"
#include "tests/faults/wrap.hpp"

namespace spectrad::test {
namespace {

struct Attachment {
  cudaStream_t stream;
  const void* slot;
  unsigned flags;
};

// Of the frame that this thread is processing.
thread_local std::vector<Attachment> attachments;

class Auditor final : public Wrapper {
 public:
  using Wrapper::Wrapper;

  EngineTimes process(int lane, const Job& job) override {
    attachments.clear();
    const EngineTimes times = Wrapper::process(lane, job);
    audit(job.spectra);
    for (const std::byte* result : job.results) audit(result);
    return times;
  }

 private:
  static void audit(const void* slot) {
    if (slot == nullptr) return;
    std::vector<unsigned> turns;
    for (const Attachment& attachment : attachments) {
      if (attachment.slot != slot) continue;
      turns.push_back(attachment.flags);
      if (cudaStreamQuery(attachment.stream) != cudaSuccess)
        throw fault("audit: its stream is busy");
    }
    if (turns != std::vector<unsigned>{cudaMemAttachSingle, cudaMemAttachHost}) {
      throw fault("audit: a slot did not go to one stream and back to the host");
    }
  }
};

cudaError_t unless_it_fails(const std::function<cudaError_t()>& allocate) {
  return resource_fails() ? cudaErrorMemoryAllocation : allocate();
}

}  // namespace

std::unique_ptr<Engine> audit_hand_overs(std::unique_ptr<Engine> engine) {
  return std::make_unique<Auditor>(std::move(engine));
}

SPECTRAD_WRAP(cudaError_t, cudaStreamAttachMemAsync, cudaStream_t stream, void* slot,
              std::size_t bytes, unsigned flags) {
  if (fault_named("audit")) attachments.push_back({stream, slot, flags});
  return __real_cudaStreamAttachMemAsync(stream, slot, bytes, flags);
}

SPECTRAD_WRAP(cudaError_t, cudaMallocManaged, void** memory, std::size_t bytes, unsigned flags) {
  if (flags != cudaMemAttachHost) return cudaErrorNotPermitted;  // any kernel would lock it
  return unless_it_fails([&] { return __real_cudaMallocManaged(memory, bytes, flags); });
}

SPECTRAD_WRAP(cudaError_t, cudaMalloc, void** memory, std::size_t bytes) {
  return unless_it_fails([&] { return __real_cudaMalloc(memory, bytes); });
}

SPECTRAD_WRAP(cudaError_t, cudaHostAlloc, void** memory, std::size_t bytes, unsigned flags) {
  return unless_it_fails([&] { return __real_cudaHostAlloc(memory, bytes, flags); });
}

SPECTRAD_WRAP(cudaError_t, cudaHostRegister, void* memory, std::size_t bytes, unsigned flags) {
  return unless_it_fails([&] { return __real_cudaHostRegister(memory, bytes, flags); });
}

SPECTRAD_WRAP(cudaError_t, cudaStreamCreateWithFlags, cudaStream_t* stream, unsigned flags) {
  return unless_it_fails([&] { return __real_cudaStreamCreateWithFlags(stream, flags); });
}

SPECTRAD_WRAP(cudaError_t, cudaEventCreateWithFlags, cudaEvent_t* event, unsigned flags) {
  return unless_it_fails([&] { return __real_cudaEventCreateWithFlags(event, flags); });
}

SPECTRAD_WRAP(cufftResult, cufftCreate, cufftHandle* plan) {
  return resource_fails() ? CUFFT_ALLOC_FAILED : __real_cufftCreate(plan);
}

}  // namespace spectrad::test
