find_package(GTest REQUIRED)
add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC GTest::GTest)

file(GLOB unit_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  client/*.cpp common/*.cpp config/*.cpp daemon/*.cpp offline/*.cpp pipeline/*.cpp tools/*.cpp)
if(NOT SPECTRAD_HAS_CUDA)
  list(REMOVE_ITEM unit_sources client/enqueue_test.cpp pipeline/compile_test.cpp
    pipeline/device_test.cpp pipeline/kernel_test.cpp pipeline/named_jobs.cpp)
endif()
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE
  spectrad_bench spectrad_client spectrad_daemon spectrad::pipeline test_main)
add_executable(instrument ${PROJECT_SOURCE_DIR}/client/examples/instrument.cpp)
target_link_libraries(instrument PRIVATE spectrad::client Threads::Threads)
if(SPECTRAD_HAS_CUDA)
  add_executable(own_stream ${PROJECT_SOURCE_DIR}/client/examples/own_stream.cpp)
  target_link_libraries(own_stream PRIVATE spectrad::pipeline cuda_libraries Threads::Threads)
endif()
if(SPECTRAD_SANITIZE) # The reference is not under test, and would take most of the time.
  set_source_files_properties(pipeline/output_model.cpp pipeline/reference.cpp pipeline/scenario.cpp
    PROPERTIES
    COMPILE_OPTIONS "-O1;-fno-sanitize=all" SKIP_UNITY_BUILD_INCLUSION ON)
endif()
target_compile_options(unit_tests PRIVATE $<$<CONFIG:Release>:-O1>) # -O3 is slow to compile.
add_test(NAME unit COMMAND unit_tests)

if(SPECTRAD_CUDA_EMULATED)
  spectrad_compile_kernels_for_host()
  add_executable(emulator_tests emulator/kernels_test.cu emulator/runtime_test.cpp)
  target_link_libraries(emulator_tests PRIVATE cuda_emulator test_main)
  add_test(NAME emulator COMMAND emulator_tests)
  # Without SPECTRAD_EMULATE_GPU there is no GPU, so `unit` skips these tests.
  add_test(NAME emulated_gpu COMMAND unit_tests --gtest_filter=*Gpu*)
  set_tests_properties(emulator emulated_gpu PROPERTIES
    ENVIRONMENT "SPECTRAD_EMULATE_GPU=1;SPECTRAD_REQUIRE_GPU=1" FAIL_REGULAR_EXPRESSION " 0 tests")
  # The death tests' stack traces are slow to name, and nobody reads them.
  set_property(TEST emulator APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=symbolize=0)
endif()

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLAYERS=${SPECTRAD_LAYERS}
  -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake)

add_subdirectory(faults)

# The end-to-end tests run the real programs, and speak to them in Python: a second, independent
# implementation of the protocol and the arithmetic.
if(SPECTRAD_FFTW)
  set(SPECTRAD_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, numpy and scipy")
  set(pytest ${SPECTRAD_PYTHON} -B -m pytest -q -rsfE -p no:cacheprovider)
  execute_process(COMMAND ${SPECTRAD_PYTHON} -c "import xdist" RESULT_VARIABLE no_xdist ERROR_QUIET)
  if(NOT no_xdist)
    # Half of a test's time is waiting. The limit spares the memory of a Jetson with many cores.
    include(ProcessorCount)
    ProcessorCount(cores)
    math(EXPR workers "2 * ${cores}")
    list(APPEND pytest --numprocesses=${workers} --maxprocesses=8)
  endif()
  add_test(NAME end_to_end COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  set_tests_properties(end_to_end PROPERTIES ENVIRONMENT SPECTRAD_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
