#pragma once

#include "pipeline/engine.hpp"

namespace spectrad {

/// The whole program, from its command line to its exit code, around any engine.
int run_daemon(int argc, char** argv, EngineMaker engine_maker);

}  // namespace spectrad
