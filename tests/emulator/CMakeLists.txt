# What -DSPECTRAD_CUDA=EMULATED links in place of the CUDA toolkit. It is shared, so that a test and
# libspectrad-pipeline see the same GPU.
if(NOT SPECTRAD_FFTW)
  message(FATAL_ERROR "SPECTRAD_CUDA=EMULATED needs SPECTRAD_FFTW, which stands in for cuFFT")
endif()

add_library(cuda_emulator SHARED
  block.cpp copies.cpp cufft.cpp devices.cpp driver.cpp fiber.cpp half.cpp launch.cpp memory.cpp
  nvrtc.cpp streams.cpp)
target_include_directories(cuda_emulator SYSTEM PUBLIC include)
target_link_libraries(cuda_emulator PRIVATE fftw Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(cuda_libraries INTERFACE cuda_emulator)

# These run millions of times, and a sanitizer must not act in the middle of a change of stacks.
set_source_files_properties(block.cpp fiber.cpp half.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-fno-sanitize=all" SKIP_UNITY_BUILD_INCLUSION ON)

# The host compiler stands in for NVRTC. At -O0 every access that the source makes is there for the
# sanitizers to check. Hidden names keep two jobs' functions apart.
set(compile ${CMAKE_CXX_COMPILER} -std=c++17 -O0 -w -fPIC -fvisibility=hidden
  -isystem ${CMAKE_CURRENT_SOURCE_DIR}/include)
if(SPECTRAD_SANITIZE)
  list(APPEND compile -g1 -fsanitize=${SPECTRAD_SANITIZE} -fno-sanitize-recover=all)
endif()

# The tests compile many jobs, so what all of them include is precompiled.
set(prelude ${CMAKE_CURRENT_BINARY_DIR}/prelude.h)
configure_file(prelude.h ${prelude} COPYONLY)
file(GLOB stand_ins include/*.h)
add_custom_command(OUTPUT ${prelude}.gch DEPENDS ${prelude} ${stand_ins}
  COMMAND ${compile} -xc++-header ${prelude} -o ${prelude}.gch VERBATIM)

string(REGEX MATCH "-fuse-ld=[a-z]+" linker "${CMAKE_EXE_LINKER_FLAGS}")
list(APPEND compile -include ${prelude} -shared ${linker} -L${CMAKE_CURRENT_BINARY_DIR})
list(JOIN compile "' '" command)
set_source_files_properties(nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS "EMULATOR_COMPILER=\"'${command}'\""
  OBJECT_DEPENDS ${prelude}.gch SKIP_UNITY_BUILD_INCLUSION ON)
