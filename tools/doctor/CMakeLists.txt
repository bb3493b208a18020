spectrad_layer(doctor
  SOURCES board.cpp device_nodes.cpp engines.cpp finding.cpp network.cpp resources.cpp
  USES base host io pipeline config)
