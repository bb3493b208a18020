#pragma once

#include "config/settings/command_line.hpp"

namespace spectrad::ctl {

void process(const Arguments& arguments);
void send(const Arguments& arguments);
void watch(const Arguments& arguments);
void record(const Arguments& arguments);
void replay(const Arguments& arguments);
void snapshot(const Arguments& arguments);
void calibrate(const Arguments& arguments);
void reload(const Arguments& arguments);
void set(const Arguments& arguments);
void reconfigure(const Arguments& arguments);
void capture_background(const Arguments& arguments);
void recording(const Arguments& arguments);
void status(const Arguments& arguments);
void run_doctor(const Arguments& arguments);
void benchmark(const Arguments& arguments);

}  // namespace spectrad::ctl
