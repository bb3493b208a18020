spectrad_layer(wire
  SOURCES frame_parser.cpp header.cpp latencies.cpp npy.cpp url.cpp
  USES spectrad_base)
