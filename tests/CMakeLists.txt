find_package(GTest REQUIRED)

add_executable(unit_tests
  client/client_test.cpp
  client/pipeline_test.cpp
  common/base_test.cpp
  common/memory_at_hand_test.cpp
  common/network_test.cpp
  common/sensors_test.cpp
  common/wire_test.cpp
  config/changes_test.cpp
  config/curve_text_test.cpp
  config/settings_test.cpp
  daemon/processor_test.cpp
  daemon/summary_test.cpp
  pipeline/engine_test.cpp
  pipeline/reference.cpp
  tools/traffic_test.cpp)
target_link_libraries(unit_tests PRIVATE
  spectrad_bench spectrad_client spectrad_daemon spectrad::pipeline GTest::GTest GTest::Main)
if(SPECTRAD_HAS_CUDA)
  target_sources(unit_tests PRIVATE pipeline/device_test.cpp)
endif()
add_test(NAME unit COMMAND unit_tests)

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLAYERS=${SPECTRAD_LAYERS}
  -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake)

add_subdirectory(faults)

# The end-to-end tests run the real programs, and speak to them in Python: a second, independent
# implementation of the protocol and the arithmetic.
if(SPECTRAD_FFTW)
  set(SPECTRAD_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, numpy and scipy")
  add_test(NAME end_to_end
    COMMAND ${SPECTRAD_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  set_tests_properties(end_to_end PROPERTIES ENVIRONMENT SPECTRAD_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
