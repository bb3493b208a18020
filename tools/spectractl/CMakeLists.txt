spectrad_layer(commands
  SOURCES bench.cpp calibrate.cpp control.cpp doctor.cpp flags.cpp record.cpp send.cpp snapshot.cpp
          watch.cpp
  USES spectrad_bench spectrad_client spectrad_config spectrad_doctor spectrad_files
       spectrad_imaging spectrad_simulator)

add_executable(spectractl main.cpp)
target_link_libraries(spectractl PRIVATE spectrad_commands)
