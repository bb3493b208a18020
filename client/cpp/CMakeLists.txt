spectrad_layer(client
  SOURCES connection.cpp receiver.cpp sender.cpp shm_flows.cpp socket_flows.cpp udp_outflow.cpp
  USES base wire io)
