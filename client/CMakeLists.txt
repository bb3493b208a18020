spectrad_layer(client
  SOURCES connection.cpp receiver.cpp sender.cpp shm_flows.cpp stream_flows.cpp udp_outflow.cpp
  USES spectrad_io)

add_executable(spectractl
  spectractl/bench.cpp spectractl/calibrate.cpp spectractl/control.cpp spectractl/doctor.cpp
  spectractl/flags.cpp spectractl/main.cpp spectractl/record.cpp spectractl/send.cpp
  spectractl/snapshot.cpp spectractl/watch.cpp)
target_link_libraries(spectractl PRIVATE
  spectrad_bench spectrad_client spectrad_config spectrad_doctor spectrad_files spectrad_imaging
  spectrad_simulator)
