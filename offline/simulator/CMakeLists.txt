spectrad_layer(simulator SOURCES scan.cpp simulator.cpp USES spectrad_pipeline)
