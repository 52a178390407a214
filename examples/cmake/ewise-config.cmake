# find_package(ewise) defines
#
#   ewise_add_kernels(TARGET FILE.ew [MODE nvcc|nvrtc|ptx|cpu] [OPTIONS ewise-gen-options...])
#
# which generates FILE.h and its source at build time, and adds them and their libraries to TARGET.
# The nvcc mode, which is the default, needs the CUDA language enabled; the others need C.

find_program(EWISE_EXECUTABLE ewise HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" REQUIRED)

function(ewise_add_kernels target program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" MODE OPTIONS)
  if(NOT arg_MODE)
    set(arg_MODE nvcc)
  endif()
  get_filename_component(program "${program}" ABSOLUTE)
  get_filename_component(name "${program}" NAME_WLE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_ewise")

  set(language C)
  set(source "${folder}/${name}.c")
  set(libraries m)
  if(arg_MODE STREQUAL "nvcc")
    set(language CUDA)
    set(source "${folder}/${name}.cu")
  elseif(arg_MODE STREQUAL "nvrtc")
    find_package(CUDAToolkit 12 REQUIRED)
    list(APPEND libraries CUDA::nvrtc CUDA::cuda_driver pthread)
  elseif(arg_MODE STREQUAL "ptx")
    list(APPEND libraries ${CMAKE_DL_LIBS} pthread)
  elseif(NOT arg_MODE STREQUAL "cpu")
    message(FATAL_ERROR "ewise_add_kernels: MODE is nvcc, nvrtc, ptx or cpu, not ${arg_MODE}")
  endif()
  if(NOT CMAKE_${language}_COMPILER_LOADED)
    message(FATAL_ERROR "ewise_add_kernels: MODE ${arg_MODE} needs enable_language(${language})")
  endif()

  add_custom_command(
    OUTPUT "${folder}/${name}.h" "${source}"
    COMMAND "${EWISE_EXECUTABLE}" gen "${program}" -o "${folder}" --mode ${arg_MODE} ${arg_OPTIONS}
    COMMAND "${CMAKE_COMMAND}" -E touch "${folder}/${name}.h" "${source}"
    DEPENDS "${program}" "${EWISE_EXECUTABLE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${name}.h" "${source}")
  target_include_directories(${target} PUBLIC "${folder}")
  # As properties, so that the project may use either form of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
endfunction()
