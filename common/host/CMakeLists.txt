spectrad_layer(host
  SOURCES memory_at_hand.cpp sensors.cpp
  USES base)
