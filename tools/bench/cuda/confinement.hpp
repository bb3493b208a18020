#pragma once

#include <memory>

namespace spectrad::bench {

/// While the result lives, all CUDA work that this thread starts runs on `multiprocessors` of the
/// GPU's, in a green context. Throws an Error if the toolkit, driver or GPU cannot do that.
std::shared_ptr<void> confine_to(unsigned multiprocessors);

}  // namespace spectrad::bench
