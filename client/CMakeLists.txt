spectrad_layer(client
  SOURCES connection.cpp receiver.cpp sender.cpp shm_flows.cpp stream_flows.cpp udp_outflow.cpp
  USES spectrad_io)

# What another project links. It is apart because CMake 3.16 would pass cxx_std_17 on to CUDA, and fail.
add_library(spectrad_client_for_users INTERFACE)
target_link_libraries(spectrad_client_for_users INTERFACE spectrad_client)
target_include_directories(spectrad_client_for_users INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(spectrad_client_for_users INTERFACE cxx_std_17)
add_library(spectrad::client ALIAS spectrad_client_for_users)

add_executable(spectractl
  spectractl/bench.cpp spectractl/calibrate.cpp spectractl/control.cpp spectractl/flags.cpp
  spectractl/main.cpp spectractl/record.cpp spectractl/send.cpp spectractl/snapshot.cpp
  spectractl/watch.cpp)
target_link_libraries(spectractl PRIVATE
  spectrad_bench spectrad_client spectrad_config spectrad_files spectrad_imaging spectrad_simulator)
