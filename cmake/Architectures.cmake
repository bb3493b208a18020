# This machine's GPUs; with none, what the toolkit's users are likeliest to have. JetPack 5 has no
# nvidia-smi, so a board is known by the chip that the device tree's file `compatible` names.
function(spectrad_default_architectures result compatible)
  set(chips)
  if(EXISTS ${compatible})
    file(STRINGS ${compatible} chips)
  endif()
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE listed RESULT_VARIABLE failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" found "${listed}")
  string(REPLACE "." "" found "${found}")
  if(chips MATCHES "nvidia,tegra194") # Xavier
    set(found 72)
  elseif(chips MATCHES "nvidia,tegra23[49]") # Orin
    set(found 87)
  elseif(NOT failed AND found)
    list(REMOVE_DUPLICATES found)
  elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
    set(found 72 87)
  else()
    set(found 75)
  endif()
  set(${result} ${found} PARENT_SCOPE)
endfunction()
