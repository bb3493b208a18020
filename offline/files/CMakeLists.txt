spectrad_layer(files SOURCES file_feed.cpp new_file.cpp recording.cpp USES spectrad_io)
