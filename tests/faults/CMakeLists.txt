# The daemon's own code around engines and allocators that misbehave. It is never installed.
add_executable(faulty_spectrad allocations.cpp compiling_engine.cpp disk.cpp main.cpp tegra_engine.cpp)
target_link_libraries(faulty_spectrad PRIVATE spectrad_daemon ${CMAKE_DL_LIBS})
set_source_files_properties(allocations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set(wrapped eventfd fsync memfd_create mmap posix_memalign pread writev)

if(SPECTRAD_HAS_NVCC)
  target_sources(faulty_spectrad PRIVATE cuda_hooks.cpp wild_kernel.cu)
  list(APPEND wrapped cudaEventCreateWithFlags cudaHostAlloc cudaHostRegister cudaMalloc
    cudaMallocManaged cudaStreamAttachMemAsync cudaStreamCreateWithFlags cufftCreate)
endif()

list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(faulty_spectrad PRIVATE ${wrapped})
