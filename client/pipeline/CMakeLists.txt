spectrad_layer(pipeline_library SOURCES pipeline.cpp USES config)
