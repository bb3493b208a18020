spectrad_layer(doctor
  SOURCES board.cpp device_nodes.cpp engines.cpp finding.cpp needs.cpp network.cpp
  USES spectrad_config spectrad_host spectrad_io)
