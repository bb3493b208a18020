#pragma once

#include "config/command_line.hpp"

namespace spectrad::ctl {

void send(const Arguments& arguments);
void watch(const Arguments& arguments);
void record(const Arguments& arguments);
void benchmark(const Arguments& arguments);

}  // namespace spectrad::ctl
