#include "daemon/core/scheduling.hpp"

#include <sched.h>

#include "common/base/errors.hpp"

namespace spectrad {

void apply_scheduling(const Settings& settings) {
  if (!settings.cpus.empty()) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (const int cpu : settings.cpus) CPU_SET(cpu, &cores);
    // Linux quietly leaves out a core that is offline, as some are in a Jetson's low power modes.
    const bool refused = ::sched_setaffinity(0, sizeof cores, &cores) != 0 ||
                         ::sched_getaffinity(0, sizeof cores, &cores) != 0;
    for (const int cpu : settings.cpus) {
      if (refused || !CPU_ISSET(cpu, &cores)) {
        throw unavailable("scheduling.cpus: core {} is offline, or not allowed to this process",
                          cpu);
      }
    }
  }
  const sched_param priority{settings.priority};
  if (settings.priority > 0 && ::sched_setscheduler(0, SCHED_FIFO, &priority) != 0) {
    throw unavailable(
        "scheduling.priority: {0}. Allow it with ulimit -r {1}, or LimitRTPRIO={1} under systemd",
        errno_text(), settings.priority);
  }
}

}  // namespace spectrad
