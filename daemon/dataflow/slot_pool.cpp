#include "daemon/dataflow/slot_pool.hpp"

#include <spdlog/spdlog.h>

#include <cstring>

#include "common/base/rounding.hpp"
#include "spectrad/error.hpp"

namespace spectrad {

namespace {

std::size_t in_whole_pages(std::size_t bytes) {
  const std::size_t page = ::sysconf(_SC_PAGESIZE);
  return round_up(bytes, page);
}

}  // namespace

SlotPool::SlotPool(const Engine& engine, std::size_t count, std::size_t bytes, bool shared)
    : engine_(engine), stride_(in_whole_pages(bytes)) {
  if (shared) {
    shared_.emplace(count * stride_);
    adopt(count * stride_);
  }
  for (std::size_t i = 0; i < count; ++i) {
    Slot& slot = slots_.emplace_back(
        *this, i,
        shared ? Buffer(shared_->data() + i * stride_, [](void*) {}) : engine.allocate(bytes));
    // Touching the pages now spares the first frames their page faults.
    std::memset(slot.data(), 0, bytes);
    free_.push_back(&slot);
  }
}

void SlotPool::adopt(std::size_t bytes) try {
  adoption_ = engine_.adopt(shared().data(), bytes);
} catch (const Error& refusal) {
  spdlog::warn(
      "CUDA cannot use the shared memory directly, so frames are staged, which is slower: {}",
      refusal.what());
}

void SlotPool::renew_memory() {
  adoption_.reset();
  shared().renew();
  ++memory_number_;
  adopt(size() * stride_);
}

Lease SlotPool::try_acquire() {
  const std::lock_guard lock(mutex_);
  wanted_ = free_.empty();
  if (wanted_) return nullptr;
  Slot* const slot = free_.back();
  free_.pop_back();
  return slot;
}

void intrusive_ptr_release(Slot* slot) {
  if (--slot->leases_ > 0) return;
  SlotPool& pool = slot->pool_;
  const std::lock_guard lock(pool.mutex_);
  pool.free_.push_back(slot);
  if (std::exchange(pool.wanted_, false)) pool.freed_.raise();
}

}  // namespace spectrad
