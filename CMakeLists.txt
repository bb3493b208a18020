cmake_minimum_required(VERSION 3.16)
project(spectrad VERSION 0.2.0 LANGUAGES CXX)

set(SPECTRAD_CUDA AUTO CACHE STRING
  "Build the GPU engines: ON, OFF, AUTO for wherever nvcc is, or EMULATED for tests on the host")
set(SPECTRAD_CUDA_ARCHITECTURES "" CACHE STRING "Such as 72;87. Empty for this machine's GPU")
option(SPECTRAD_FFTW "Build the CPU engine. Binaries linked with FFTW fall under the GPL" ON)
set(SPECTRAD_ZMQ AUTO CACHE STRING "Speak ZeroMQ: ON, OFF, or AUTO for wherever libzmq is")
string(COMPARE EQUAL ${PROJECT_SOURCE_DIR} ${CMAKE_SOURCE_DIR} top_level)
option(SPECTRAD_TESTS "Build the tests" ${top_level})
option(SPECTRAD_WHEEL "Build only the pipeline library, for the Python package. pip sets it" OFF)
option(SPECTRAD_WERROR "Treat warnings as errors" OFF)
option(SPECTRAD_UNITY "Compile each layer in a few large pieces: quicker from scratch" ON)
option(SPECTRAD_FUZZ "Build the libFuzzer targets instead of the tests. It needs Clang" OFF)
set(SPECTRAD_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")
# For CI: it optimises only the CPU's arithmetic fully. It is not cached, so that no later build is
# slow by accident.
set(SPECTRAD_QUICK_BUILD "$ENV{SPECTRAD_QUICK_BUILD}")

if(top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # the loader often does not know where cuFFT is
set(CMAKE_UNITY_BUILD ${SPECTRAD_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Cuda.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

foreach(folder common pipeline offline config client)
  add_subdirectory(${folder})
endforeach()

if(SPECTRAD_WHEEL)
  # A wheel holds no links, so the file itself has the name that the package loads.
  set_target_properties(spectrad_shared_pipeline PROPERTIES VERSION 0)
  install(TARGETS spectrad_shared_pipeline LIBRARY DESTINATION spectrad NAMELINK_SKIP)
  return()
endif()

add_subdirectory(daemon)
add_subdirectory(tools)

if(SPECTRAD_CUDA_EMULATED) # It is for tests alone, so there is nothing to install.
  add_subdirectory(tests/emulator)
elseif(top_level)
  include(cmake/Install.cmake)
  include(cmake/Package.cmake)
endif()

if(SPECTRAD_FUZZ)
  add_subdirectory(tests/fuzz)
elseif(SPECTRAD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
