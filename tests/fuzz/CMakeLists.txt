add_custom_target(fuzzers)
foreach(parser curve datagrams npy settings shm side_files stream stream_datagrams)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE spectrad_config)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${parser})
endforeach()
target_link_libraries(fuzz_side_files PRIVATE spectrad_recording)

# Only the parts of the daemon that UDP needs: all of it would take far longer to build.
function(fuzz_with_daemon_parts target)
  foreach(part sources/intake dataflow/slot_pool ${ARGN})
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/daemon/${part}.cpp)
  endforeach()
endfunction()
fuzz_with_daemon_parts(fuzz_datagrams sources/reassembler sources/sequence_window)
fuzz_with_daemon_parts(fuzz_stream_datagrams
  sources/short_counter sources/stream_assembler sources/stream_run)
