spectrad_layer(doctor
  SOURCES board.cpp device_nodes.cpp engines.cpp finding.cpp resources.cpp network.cpp
  USES base host io pipeline config)
