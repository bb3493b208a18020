# What other projects link: spectrad::client and spectrad::pipeline. They are shared, so that those
# projects need none of this one's dependencies to build.
function(spectrad_library name)
  cmake_parse_arguments(library "" "" "SOURCES;USES" ${ARGN})
  set(target spectrad_shared_${name})
  add_library(${target} SHARED ${library_SOURCES})
  add_library(spectrad::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME spectrad-${name} EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION 0
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_libraries(${target} PRIVATE ${library_USES})
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_compile_features(${target} INTERFACE cxx_std_17)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
endfunction()

spectrad_library(client SOURCES $<TARGET_OBJECTS:spectrad_client> USES spectrad_io)
spectrad_library(pipeline SOURCES pipeline.cpp USES spectrad_config)
