spectrad_layer(host
  SOURCES available_memory.cpp sensors.cpp
  USES base)
