#include "daemon/program.hpp"

int main(int argc, char** argv) {
  return spectrad::run_daemon(argc, argv, spectrad::make_engine);
}
