include(CMakePackageConfigHelpers)

# Plain lib/, which the loader and find_package() search under every prefix.
install(TARGETS spectrad spectractl DESTINATION bin)
install(TARGETS spectrad_shared_client spectrad_shared_pipeline EXPORT spectrad DESTINATION lib)
install(DIRECTORY include/spectrad DESTINATION include)
install(EXPORT spectrad NAMESPACE spectrad:: FILE spectradConfig.cmake DESTINATION lib/cmake/spectrad)
write_basic_package_version_file(spectradConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/spectradConfigVersion.cmake DESTINATION lib/cmake/spectrad)

# Under /usr, every Python 3 of Debian and Ubuntu searches this folder. The egg-info tells pip.
set(SPECTRAD_PYTHON_DIR lib/python3/dist-packages CACHE STRING "Where the Python package goes")
install(DIRECTORY client/python/spectrad DESTINATION ${SPECTRAD_PYTHON_DIR} PATTERN __pycache__ EXCLUDE)
set(egg_info ${PROJECT_BINARY_DIR}/spectrad-${PROJECT_VERSION}.egg-info)
file(WRITE ${egg_info} "Metadata-Version: 1.1\nName: spectrad\nVersion: ${PROJECT_VERSION}\n")
install(FILES ${egg_info} DESTINATION ${SPECTRAD_PYTHON_DIR})

install(FILES deploy/spectrad.socket DESTINATION lib/systemd/system)
install(FILES deploy/sysctl.conf DESTINATION lib/sysctl.d RENAME 30-spectrad.conf)
install(FILES deploy/sysusers.conf DESTINATION lib/sysusers.d RENAME spectrad.conf)
install(FILES deploy/alerts.yaml DESTINATION share/spectrad)

# The daemon prints the schema, which a cross build can have it do only under an emulator.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(schema ${PROJECT_BINARY_DIR}/settings.schema.json)
  install(CODE "
    execute_process(COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} \"$<TARGET_FILE:spectrad>\" --print-schema
      OUTPUT_FILE \"${schema}\" RESULT_VARIABLE failure)
    if(failure)
      message(FATAL_ERROR \"spectrad --print-schema failed: \${failure}\")
    endif()")
  install(FILES ${schema} DESTINATION share/spectrad)
endif()

install(DIRECTORY config/ DESTINATION share/spectrad/examples FILES_MATCHING PATTERN *.yaml PATTERN *.cuh
  PATTERN curves EXCLUDE PATTERN settings EXCLUDE)
install(FILES client/examples/instrument.cpp DESTINATION share/spectrad/examples)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/spectrad)
install(FILES LICENSE DESTINATION share/doc/spectrad RENAME copyright)
install(DIRECTORY docs DESTINATION share/doc/spectrad)

install(CODE "set(deploy \"${PROJECT_SOURCE_DIR}/deploy\")")
install(CODE "set(scratch \"${PROJECT_BINARY_DIR}/deploy\")")
install(SCRIPT cmake/InstallService.cmake)
