# Fails if a source file includes a header of a layer that its own layer does not declare.
# Usage: cmake -DROOT=SOURCE_FOLDER -DLAYERS=BUILD_FOLDER/layers.cmake -P CheckLayers.cmake
cmake_minimum_required(VERSION 3.16)

macro(layer name folder)
  set(layer_in_${folder} ${name})
  set(allowed_in_${name} ${name} ${ARGN})
  list(APPEND folders ${folder})
endmacro()
include(${LAYERS})

# A file belongs to the innermost layer around it, or to none.
function(layer_of path result)
  while(NOT path STREQUAL "" AND NOT DEFINED layer_in_${path})
    get_filename_component(path "${path}" DIRECTORY)
  endwhile()
  set(${result} "${layer_in_${path}}" PARENT_SCOPE)
endfunction()

set(files)
foreach(folder ${folders})
  file(GLOB_RECURSE found RELATIVE ${ROOT} ${ROOT}/${folder}/*.[ch]pp ${ROOT}/${folder}/*.cu*)
  if(NOT found)
    message(SEND_ERROR "${folder} has no source file")
  endif()
  list(APPEND files ${found})
endforeach()
list(REMOVE_DUPLICATES files)

foreach(file ${files})
  layer_of(${file} own)
  file(STRINGS ${ROOT}/${file} lines REGEX "^ *# *include")
  foreach(line ${lines})
    string(REGEX REPLACE "^[^\"<]*[\"<]([^\">]*).*" "\\1" header "${line}")
    layer_of(${header} used)
    # Any layer may include the public headers and other projects' <headers>.
    if(NOT header MATCHES "\\.\\./" AND (used IN_LIST allowed_in_${own} OR header MATCHES "^spectrad/"
                                         OR (used STREQUAL "" AND line MATCHES "include *<")))
      continue()
    endif()
    message(SEND_ERROR "${file} includes ${header}, which is in no layer that ${own} declares")
  endforeach()
endforeach()
