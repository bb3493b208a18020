spectrad_layer(daemon
  SOURCES control/control_server.cpp control/reloader.cpp
          ingest/dialer.cpp ingest/intake.cpp ingest/paced_source.cpp ingest/stream_source.cpp
          listener.cpp memory_at_hand.cpp monitor/http_server.cpp monitor/prometheus.cpp
          monitor/summary.cpp processor.cpp publish/file_publisher.cpp publish/outlet.cpp
          publish/publisher.cpp publish/socket_publisher.cpp resources.cpp service.cpp slot_pool.cpp
  USES spectrad_config spectrad_files spectrad_simulator)

add_executable(spectrad main.cpp)
target_link_libraries(spectrad PRIVATE spectrad_daemon)
