#include "daemon/slot_pool.hpp"

#include <cstring>

namespace spectrad {

SlotPool::SlotPool(const Engine& engine, std::size_t count, std::size_t bytes) {
  for (std::size_t i = 0; i < count; ++i) {
    Slot& slot = slots_.emplace_back(*this, engine.allocate(bytes));
    std::memset(slot.data(), 0, bytes);  // page faults now, not in the first frames
    free_.push_back(&slot);
  }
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
