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
#
# An answer that was tuned with another C compiler than the project's is stale. A CPU task's options
# apply to the generated source, or with a header to all of the target's C files. They are read when
# the project is configured.

find_program(AUTOTUNE_EXECUTABLE autotune HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin")
if(NOT AUTOTUNE_EXECUTABLE)
  set(Autotune_FOUND FALSE)
  set(Autotune_NOT_FOUND_MESSAGE "the autotune program was not found")
  return()
endif()

# As a shell would read it, since that is how autotune reads CC.
function(_autotune_compiler result)
  string(REPLACE "'" "'\\''" program "${CMAKE_C_COMPILER}")
  string(STRIP "'${program}' ${CMAKE_C_COMPILER_ARG1}" command)
  set(${result} "${command}" PARENT_SCOPE)
endfunction()

# In a scope of its own, since the script also sets a variable for each parameter.
function(_autotune_read_options script)
  set(AUTOTUNE_OPTIONS "")
  set(AUTOTUNE_LINK_OPTIONS "")
  include("${script}")
  set(compile_options "${AUTOTUNE_OPTIONS}" PARENT_SCOPE)
  set(link_options "${AUTOTUNE_LINK_OPTIONS}" PARENT_SCOPE)
endfunction()

# The remaining arguments are the query. If that fails, so will the build, and it says why.
function(_autotune_apply_options target output format task)
  get_filename_component(task_file "${task}" ABSOLUTE)
  if(EXISTS "${task_file}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${task_file}")
  endif()
  execute_process(COMMAND ${ARGN} --format cmake OUTPUT_VARIABLE script ERROR_QUIET
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  file(WRITE "${output}.cmake" "${script}")
  _autotune_read_options("${output}.cmake")

  if(format STREQUAL "source")
    set_property(SOURCE "${output}" APPEND PROPERTY COMPILE_OPTIONS "${compile_options}")
  else()
    string(REPLACE ">" "$<ANGLE-R>" compile_options "${compile_options}")
    set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS
      "$<$<COMPILE_LANGUAGE:C>:${compile_options}>")
  endif()
  # CMake quotes a library's path for the shell, but not a flag.
  set(libraries "")
  foreach(option IN LISTS link_options)
    if(option MATCHES "^-")
      string(REPLACE " " "\\ " option "${option}")
    endif()
    list(APPEND libraries "${option}")
  endforeach()
  # As properties, since a target may use only one of target_link_libraries()'s two forms.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
endfunction()

function(_autotune_generate target file format)
  cmake_parse_arguments(PARSE_ARGV 3 arg "FROZEN;REPRODUCIBLE"
    "TASK;TARGET;DEVICE;CACHE;WORKSPACE_LIMIT;REQUIRE;LOCK" "SHAPE")
  if(NOT arg_TASK OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "autotune_${format}() needs a TASK, and does not know: ${arg_UNPARSED_ARGUMENTS}")
  endif()

  set(output "${CMAKE_CURRENT_BINARY_DIR}/${file}")
  set(command "${AUTOTUNE_EXECUTABLE}" get "${arg_TASK}" ${arg_SHAPE})
  foreach(option IN ITEMS target device cache workspace-limit lock)
    string(TOUPPER ${option} keyword)
    string(REPLACE - _ keyword ${keyword})
    if(DEFINED arg_${keyword})
      list(APPEND command --${option} "${arg_${keyword}}")
    endif()
  endforeach()
  if(arg_REPRODUCIBLE)
    list(APPEND command --reproducible)
  endif()
  if(CMAKE_C_COMPILER)
    _autotune_compiler(compiler)
    list(APPEND command --compiler "${compiler}")
  endif()
  _autotune_apply_options(${target} "${output}" ${format} "${arg_TASK}" ${command})

  list(APPEND command --format ${format} -o "${output}")
  if(DEFINED arg_REQUIRE)
    list(APPEND command --require "${arg_REQUIRE}")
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
