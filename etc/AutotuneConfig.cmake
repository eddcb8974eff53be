# find_package(Autotune) provides:
#
#   autotune_header(<target> <header> TASK <file or name> [SHAPE <dim=value>...]
#                   [TARGET <tvm target>] [DEVICE <device>] [CACHE cold|warm]
#                   [WORKSPACE_LIMIT <size>] [REPRODUCIBLE]
#                   [REQUIRE <level>] [LOCK <file>] [FROZEN])
#   autotune_source(<target> <source> ...)
#
# Each build asks again, and the file changes only if the answer has, so nothing is rebuilt in vain.
# The file is put in the current binary directory. Other paths are relative to the source directory,
# and so is the autotune.lock that is used if it exists.

find_program(AUTOTUNE_EXECUTABLE autotune HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin")
if(NOT AUTOTUNE_EXECUTABLE)
  set(Autotune_FOUND FALSE)
  set(Autotune_NOT_FOUND_MESSAGE "the autotune program was not found")
  return()
endif()

function(_autotune_generate target file format)
  cmake_parse_arguments(PARSE_ARGV 3 arg "FROZEN;REPRODUCIBLE"
    "TASK;TARGET;DEVICE;CACHE;WORKSPACE_LIMIT;REQUIRE;LOCK" "SHAPE")
  if(NOT arg_TASK OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "autotune_${format}() needs a TASK, and does not know: ${arg_UNPARSED_ARGUMENTS}")
  endif()

  set(output "${CMAKE_CURRENT_BINARY_DIR}/${file}")
  set(command "${AUTOTUNE_EXECUTABLE}" get "${arg_TASK}" ${arg_SHAPE} --format ${format} -o "${output}")
  foreach(option IN ITEMS target device cache workspace-limit require lock)
    string(TOUPPER ${option} keyword)
    string(REPLACE - _ keyword ${keyword})
    if(DEFINED arg_${keyword})
      list(APPEND command --${option} "${arg_${keyword}}")
    endif()
  endforeach()
  if(arg_REPRODUCIBLE)
    list(APPEND command --reproducible)
  endif()
  if(arg_FROZEN)
    list(APPEND command --frozen)
  endif()

  string(MAKE_C_IDENTIFIER "autotune_${target}_${file}" asker)
  add_custom_target(${asker} COMMAND ${command} BYPRODUCTS "${output}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  add_dependencies(${target} ${asker})
  target_sources(${target} PRIVATE "${output}")
endfunction()

function(autotune_header target header)
  _autotune_generate(${target} "${header}" header ${ARGN})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

function(autotune_source target source)
  _autotune_generate(${target} "${source}" source ${ARGN})
endfunction()
