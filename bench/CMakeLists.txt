spectrad_layer(bench
  SOURCES benchmarks.cpp report.cpp workload.cpp
  USES spectrad_pipeline nlohmann_json::nlohmann_json)

if(SPECTRAD_FFTW)
  target_sources(spectrad_bench PRIVATE cpu.cpp)
endif()

if(SPECTRAD_HAS_CUDA)
  target_sources(spectrad_bench PRIVATE
    cuda/confinement.cpp cuda/kernels.cpp cuda/rivals.cu cuda/transfers.cpp)
endif()
