spectrad_layer(simulator
  SOURCES drifting_scene.cpp fringes.cpp simulator.cpp vessels.cpp volume_scene.cpp
  USES base io pipeline)
