# The Debian package. Its dependencies are read off the binaries, so build it on the release that
# it is for.
set(SPECTRAD_MAINTAINER "The spectrad developers <root@localhost>" CACHE STRING "Of the package")

set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT ${SPECTRAD_MAINTAINER})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "FFT magnitudes of frames of spectra, on a GPU")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A daemon for OCT scanners, spectrometers and radars, with its tool spectractl\nand its pipeline and client libraries for C++ and Python.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd | systemd-standalone-sysusers")
if(SPECTRAD_HAS_NVCC) # NVRTC is not linked. Its package has NVIDIA's name, or else Debian's.
  string(REGEX REPLACE "^([0-9]+)\\.([0-9]+).*" "cuda-nvrtc-\\1-\\2 | libnvrtc\\1" nvrtc
    ${CMAKE_CUDA_COMPILER_VERSION})
  string(REPLACE libnvrtc11 libnvrtc11.2 nvrtc "${nvrtc}")
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${nvrtc}")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3 (>= 3.8), python3-numpy")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(file conffiles postinst prerm postrm triggers)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/${file})
endforeach()
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
