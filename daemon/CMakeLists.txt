spectrad_layer(daemon
  SOURCES control/control_server.cpp control/reloader.cpp
          ingest/connected_source.cpp ingest/dialer.cpp ingest/intake.cpp ingest/numbering.cpp
          ingest/paced_source.cpp ingest/reassembler.cpp ingest/shm_session.cpp
          ingest/stream_session.cpp ingest/udp_source.cpp
          monitor/http_server.cpp monitor/monitor.cpp monitor/prometheus.cpp monitor/summary.cpp
          publish/file_publisher.cpp publish/mailbox.cpp publish/publisher.cpp publish/shm_outlet.cpp
          publish/socket_publisher.cpp publish/stream_outlet.cpp
          systemd/inherited_sockets.cpp systemd/notify.cpp
          gate.cpp listener.cpp processor.cpp program.cpp resources.cpp scheduling.cpp service.cpp
          slot_pool.cpp
  USES spectrad_config spectrad_host spectrad_simulator systemd)

add_executable(spectrad main.cpp)
target_link_libraries(spectrad PRIVATE spectrad_daemon)
