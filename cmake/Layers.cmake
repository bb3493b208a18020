# What all targets are compiled with, and the one way to declare a layer.
set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor)
if(SPECTRAD_WERROR)
  list(APPEND warnings -Werror)
  string(APPEND CMAKE_CUDA_FLAGS " -Werror=all-warnings")
endif()
# The two math flags change no result. They let square roots and comparisons vectorise.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings};-fno-math-errno;-fno-trapping-math>")

if(SPECTRAD_SANITIZE)
  string(APPEND CMAKE_CXX_FLAGS " -fsanitize=${SPECTRAD_SANITIZE} -fno-sanitize-recover=all")
  add_compile_definitions(BOOST_ASIO_DISABLE_FENCED_BLOCK) # ThreadSanitizer does not model fences
endif()

if(SPECTRAD_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

set(features)
if(SPECTRAD_HAS_CUDA)
  list(APPEND features "CUDA ${CMAKE_CUDA_COMPILER_VERSION} for ${SPECTRAD_BUILT_FOR}")
endif()
if(SPECTRAD_FFTW)
  list(APPEND features FFTW)
endif()
if(SPECTRAD_HAS_ZMQ)
  list(APPEND features ZeroMQ)
endif()
list(JOIN features " + " SPECTRAD_FEATURES)
configure_file(cmake/build.hpp.in generated/common/base/build.hpp)

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/generated)

# spectrad_layer(NAME SOURCES ... USES ...) makes the library spectrad_NAME. It can link only to what
# it names, so the linker keeps the layers in order.
function(spectrad_layer name)
  cmake_parse_arguments(layer "" "" "SOURCES;USES" ${ARGN})
  add_library(spectrad_${name} STATIC ${layer_SOURCES})
  target_link_libraries(spectrad_${name} PUBLIC ${layer_USES})
endfunction()
