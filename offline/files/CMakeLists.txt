spectrad_layer(files
  SOURCES file_feed.cpp new_file.cpp recording.cpp
  USES base wire io pipeline)
