add_custom_target(fuzzers)
foreach(parser curve datagrams settings shm stream)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE spectrad_config spectrad_io)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${parser})
endforeach()

# Only the parts of the daemon that UDP needs: all of it would take far longer to build.
foreach(part ingest/intake ingest/reassembler ingest/sequence_window core/slot_pool)
  target_sources(fuzz_datagrams PRIVATE ${PROJECT_SOURCE_DIR}/daemon/${part}.cpp)
endforeach()
