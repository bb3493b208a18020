#include "common/wire/shm_message.hpp"

#include "common/base/errors.hpp"
#include "common/base/names.hpp"
#include "common/base/text.hpp"

namespace spectrad {

void check_message(const ShmMessage& message, std::size_t bytes, ShmKind expected) {
  constexpr ShmMessage kExpected;
  constexpr Names<ShmKind, 6> kKinds{{{"a source's greeting", ShmKind::to_sender},
                                      {"a publisher's greeting", ShmKind::to_client},
                                      {"a grant", ShmKind::grant},
                                      {"a commit", ShmKind::commit},
                                      {"a frame", ShmKind::frame},
                                      {"a release", ShmKind::release}}};
  if (bytes >= sizeof message.magic && message.magic != kExpected.magic) {
    throw fault(
        "expected the magic 'SPCM', got {}: is the other side using unix: rather than shm:?",
        in_quotes({message.magic.data(), message.magic.size()}));
  }
  if (bytes < offsetof(ShmMessage, slot)) return;
  if (message.version != kExpected.version) {
    throw fault("expected message version {}, got {}", kExpected.version, message.version);
  }
  if (message.kind != expected) {
    throw fault("expected {}, got {} (kind {})", name_of(kKinds, expected),
                name_of(kKinds, message.kind), static_cast<int>(message.kind));
  }
}

}  // namespace spectrad
