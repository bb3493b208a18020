# The host compiler builds the GPU engines against the stand-ins in tests/emulator.
set(SPECTRAD_HAS_CUDA ON)
set(SPECTRAD_CUDA_EMULATED ON)
set(SPECTRAD_BUILT_FOR "the emulator")
add_library(cuda_libraries INTERFACE)
target_link_libraries(cuda_libraries INTERFACE ${CMAKE_DL_LIBS})

# Makes C++ of every .cu file in or below the current folder, for that folder's targets.
function(spectrad_compile_kernels_for_host)
  file(GLOB_RECURSE kernels *.cu)
  # At -O0 every access that the source makes is there for the sanitizers to check.
  set(options -xc++ -O0 -includekernel_language.h -Wno-unknown-pragmas)
  set_source_files_properties(${kernels} PROPERTIES
    LANGUAGE CXX COMPILE_OPTIONS "${options}" SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
