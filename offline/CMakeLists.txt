spectrad_layer(files FOLDER files WITHOUT ^files/recording/ USES base transport pipeline
  LIBRARIES hdf5 matio sndfile TIFF::TIFF ZLIB::ZLIB)
spectrad_layer(recording FOLDER files/recording USES base transport pipeline files)
spectrad_layer(simulator FOLDER simulator USES base transport pipeline)

if(SPECTRAD_WHEEL) # Only the programs need the rest.
  return()
endif()

spectrad_layer(pictures FOLDER pictures USES base transport pipeline files LIBRARIES PNG::PNG stb)
spectrad_layer(calibration FOLDER calibration USES base pipeline pictures)
