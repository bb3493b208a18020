#pragma once

#include "pipeline/engine.hpp"

namespace spectrad {

/// Runs the whole daemon, from command line to exit code. Tests pass an engine of their own.
int run_daemon(int argc, char** argv, EngineMaker engine_maker);

}  // namespace spectrad
