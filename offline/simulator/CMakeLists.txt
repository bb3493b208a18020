spectrad_layer(simulator
  SOURCES scan.cpp simulator.cpp
  USES base io pipeline)
