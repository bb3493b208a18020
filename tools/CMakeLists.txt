spectrad_layer(bench FOLDER bench WITHOUT "/cpu.cpp|/cuda/" USES base transport pipeline config client)

if(SPECTRAD_FFTW)
  target_sources(spectrad_bench PRIVATE bench/cpu.cpp)
endif()

if(SPECTRAD_HAS_NVCC)
  spectrad_sources(bench bench/cuda WITHOUT cufftdx)

  set(SPECTRAD_MATHDX "" CACHE PATH "MathDx's folder, for cuFFTDx as a peer in the benchmark")
  if(SPECTRAD_MATHDX)
    # cuFFTDx takes the architecture as a template argument.
    if(NOT SPECTRAD_CUDA_ARCHITECTURES MATCHES "^[0-9]+$")
      message(FATAL_ERROR "SPECTRAD_MATHDX needs SPECTRAD_CUDA_ARCHITECTURES to be one architecture")
    endif()
    target_sources(spectrad_bench PRIVATE bench/cuda/cufftdx.cu)
    target_include_directories(spectrad_bench SYSTEM PRIVATE
      ${SPECTRAD_MATHDX}/include ${SPECTRAD_MATHDX}/external/cutlass/include)
    target_compile_definitions(spectrad_bench PRIVATE
      SPECTRAD_CUFFTDX_ARCHITECTURE=${SPECTRAD_CUDA_ARCHITECTURES})
  endif()
endif()

spectrad_layer(doctor FOLDER doctor USES base transport pipeline simulator config pipeline_library)
spectrad_layer(commands FOLDER spectractl WITHOUT /main.cpp
  USES base transport pipeline files recording simulator pictures calibration config client
    bench doctor)

add_executable(spectractl spectractl/main.cpp)
target_link_libraries(spectractl PRIVATE spectrad_commands)
