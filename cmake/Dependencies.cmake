# Everything comes from the distribution, at versions that JetPack 5 has.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(Boost 1.71 REQUIRED CONFIG COMPONENTS program_options)
find_package(spdlog 1.5 REQUIRED)
find_package(TIFF 4.1 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json 3.7 REQUIRED)

# yaml-cpp's CMake package changes its targets from version to version, and the others have none.
# Debian keeps HDF5 in folders of its own.
function(spectrad_import target library header)
  find_library(${target}_LIBRARY ${library} PATH_SUFFIXES hdf5/serial)
  find_path(${target}_HEADERS ${header} PATH_SUFFIXES hdf5/serial)
  if(NOT ${target}_LIBRARY OR NOT ${target}_HEADERS)
    message(FATAL_ERROR "lib${library} or ${header} is missing; ./dev build installs it")
  endif()
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${${target}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${target}_HEADERS})
endfunction()

spectrad_import(hdf5 hdf5 hdf5.h)
spectrad_import(matio matio matio.h)
spectrad_import(sndfile sndfile sndfile.h)
spectrad_import(yaml yaml-cpp yaml-cpp/yaml.h)
if(SPECTRAD_FFTW)
  spectrad_import(fftw fftw3f fftw3.h)
endif()

if(SPECTRAD_WHEEL) # Only the programs need the rest.
  return()
endif()

find_package(PNG 1.6 REQUIRED)
spectrad_import(systemd systemd systemd/sd-daemon.h)

find_path(stb_HEADERS stb/stb_easy_font.h)
if(NOT stb_HEADERS)
  message(FATAL_ERROR "stb/stb_easy_font.h is missing; ./dev build installs it")
endif()
add_library(stb INTERFACE IMPORTED)
set_target_properties(stb PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${stb_HEADERS})

set(SPECTRAD_HAS_ZMQ ${SPECTRAD_ZMQ})
if(SPECTRAD_ZMQ STREQUAL "AUTO")
  find_path(zeromq_HEADERS zmq.hpp)
  find_library(zeromq_LIBRARY zmq)
  if(NOT zeromq_HEADERS OR NOT zeromq_LIBRARY)
    set(SPECTRAD_HAS_ZMQ OFF)
  endif()
endif()
if(SPECTRAD_HAS_ZMQ)
  spectrad_import(zeromq zmq zmq.hpp)
endif()
