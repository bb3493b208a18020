spectrad_layer(pipeline_library
  SOURCES c_interface.cpp embedded_pipeline.cpp pipeline.cpp
  USES base pipeline files config
  LIBRARIES nlohmann_json::nlohmann_json)
