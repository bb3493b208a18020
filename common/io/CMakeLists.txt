spectrad_layer(io
  SOURCES datagram_socket.cpp endpoint.cpp frame_writer.cpp shared_memory.cpp shm_channel.cpp
  USES base wire)
