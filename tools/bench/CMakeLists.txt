spectrad_layer(bench
  SOURCES benchmarks.cpp child.cpp comparison.cpp daemon_process.cpp frame_checker.cpp report.cpp
          shm.cpp tcp.cpp traffic.cpp udp.cpp view.cpp workload.cpp
  USES base wire io pipeline client
  LIBRARIES nlohmann_json::nlohmann_json)

if(SPECTRAD_FFTW)
  target_sources(spectrad_bench PRIVATE cpu.cpp)
endif()

if(SPECTRAD_HAS_NVCC)
  target_sources(spectrad_bench PRIVATE
    cuda/bus.cpp cuda/confinement.cpp cuda/kernels.cpp cuda/rivals.cu)
endif()
