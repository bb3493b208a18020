spectrad_layer(pipeline WITHOUT "^(cpu|cuda)/" USES base transport)

if(SPECTRAD_FFTW)
  spectrad_sources(pipeline cpu)
  target_link_libraries(spectrad_pipeline PUBLIC fftw)
endif()

if(SPECTRAD_HAS_CUDA)
  spectrad_sources(pipeline cuda)
  target_link_libraries(spectrad_pipeline PUBLIC cuda_libraries)

  # The kernel's text goes into the library, for NVRTC to compile at run time. So do the headers that
  # the kernel shares with the host. NVRTC has no standard library, so kernel/std stands in for one.
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} cuda/kernel/*)
  list(APPEND headers
    common/base/host_device.hpp
    include/spectrad/values.hpp
    pipeline/complex.hpp
    pipeline/output.hpp
    pipeline/steps/average.hpp
    pipeline/steps/interpolation.hpp
    pipeline/steps/levels.hpp
    pipeline/steps/projection.hpp
    pipeline/steps/repeats.hpp
    pipeline/view.hpp)
  foreach(header ${headers})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
    file(READ ${PROJECT_SOURCE_DIR}/${header} text)
    string(REGEX REPLACE "^(include|pipeline/cuda/kernel/std)/" "" name ${header})
    string(APPEND SPECTRAD_EMBEDDED_HEADERS "{\"${name}\", R\"header(${text})header\"},\n")
  endforeach()
  set(embedded ${PROJECT_BINARY_DIR}/generated/embedded_headers.cpp)
  configure_file(cuda/compile/embedded_headers.cpp.in ${embedded} @ONLY)
  target_sources(spectrad_pipeline PRIVATE ${embedded})
  set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
