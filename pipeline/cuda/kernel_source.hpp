#pragma once

#include <string>
#include <vector>

#include "pipeline/cuda/kernel_plan.hpp"

namespace spectrad::cuda {

/// The text that NVRTC compiles: the plan as constants, the user's code, and the files of kernel/
/// that read those. It holds no parameter's value.
std::string source_of(const KernelPlan& plan, const OwnCode& code);

/// The values of the code's parameters, where that text expects them.
std::vector<float> parameter_values(const KernelPlan& plan, const OwnCode& code);

/// The floats from one channel's background to the next.
int background_pitch(const FrameShape& frame);

}  // namespace spectrad::cuda
