spectrad_layer(io SOURCES endpoint.cpp frame_writer.cpp USES spectrad_wire)
