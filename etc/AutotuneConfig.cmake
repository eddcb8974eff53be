# find_package(Autotune) provides:
#
#   autotune_source(<target> <source> TASK <file or name> [SHAPE <dim=value>...] [PREFIX <prefix>]
#                   [TARGET <tvm target>] [DEVICE <device>] [CACHE cold|warm|model]
#                   [WORKSPACE_LIMIT <size>] [REPRODUCIBLE] [NATIVE]
#                   [REQUIRE <level>] [LOCK <file>] [FROZEN])
#   autotune_header(<target> <header> ...)
#
# Each build asks again, and a file changes only if the answer has, so nothing is rebuilt in vain.
# The file is put in the current binary directory; a task of several sources gets a directory,
# <source>.sources. Other paths are relative to the source directory, and so is the autotune.lock
# that is used if it exists.
#
# An answer that was tuned with another compiler than the project's is stale. A CPU task's options
# apply to the generated sources, or with a header to all of the target's files in its languages.
#
# Generated sources get -O2, except in a Debug build. Kernels are timed with -march=native too, but
# a program that is built so may crash on another machine. NATIVE asks for that option, and the
# variable AUTOTUNE_NATIVE does for a whole build.

# Each build runs this file as a script too, which has no project's policies.
cmake_policy(VERSION 3.16...3.25)

find_program(AUTOTUNE_EXECUTABLE autotune HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin")
if(NOT AUTOTUNE_EXECUTABLE)
  set(Autotune_FOUND FALSE)
  set(Autotune_NOT_FOUND_MESSAGE "the autotune program was not found")
  return()
endif()
set_property(GLOBAL PROPERTY _autotune_module "${CMAKE_CURRENT_LIST_FILE}")

# In a scope of its own, since the script also sets a variable for each parameter.
function(_autotune_read _autotune_script)
  set(AUTOTUNE_LANGUAGE C)
  foreach(name IN ITEMS SOURCES LINK_OPTIONS OPTIONS OPTIONS_C OPTIONS_CXX OPTIONS_Fortran)
    set(AUTOTUNE_${name} "")
  endforeach()
  include("${_autotune_script}" OPTIONAL)
  set(AUTOTUNE_OPTIONS_${AUTOTUNE_LANGUAGE} "${AUTOTUNE_OPTIONS}")
  foreach(name IN ITEMS LANGUAGE SOURCES LINK_OPTIONS OPTIONS_C OPTIONS_CXX OPTIONS_Fortran)
    set(answer_${name} "${AUTOTUNE_${name}}" PARENT_SCOPE)
  endforeach()
endfunction()

function(_autotune_write path content)
  if(EXISTS "${path}")
    file(READ "${path}" old)
    if(old STREQUAL content)
      return()
    endif()
  endif()
  file(WRITE "${path}" "${content}")
endfunction()

# Options may be parameters, and so change between two builds. Compilers read them from @FILE.
function(_autotune_write_options path options)
  set(content "")
  foreach(option IN LISTS options)
    string(REGEX REPLACE "([\\\\\"])" "\\\\\\1" option "${option}")
    string(APPEND content "\"${option}\"\n")
  endforeach()
  _autotune_write("${path}" "${content}")
endfunction()

# What each build does, with the variables that _autotune_write_script() gave it.
function(_autotune_update)
  execute_process(COMMAND ${query} ${generating} RESULT_VARIABLE status OUTPUT_QUIET)
  if(status EQUAL 0)
    execute_process(COMMAND ${query} --format cmake --quiet -o "${stem}.cmake" RESULT_VARIABLE status)
  endif()
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "autotune could not make ${stem}")
  endif()
  _autotune_read("${stem}.cmake")
  foreach(language IN ITEMS C CXX Fortran)
    # A generated source has these headers in it.
    if(format STREQUAL "source")
      list(FILTER answer_OPTIONS_${language} EXCLUDE REGEX "^-include")
    endif()
    _autotune_write_options("${stem}.${language}.options" "${answer_OPTIONS_${language}}")
  endforeach()
  _autotune_write("${stem}.layout" "${answer_SOURCES}\n${answer_LINK_OPTIONS}\n")
  list(FILTER answer_LINK_OPTIONS INCLUDE REGEX "^-(f|pthread)")
  _autotune_write_options("${stem}.link.options" "${answer_LINK_OPTIONS}")
endfunction()

# As a shell would read it, since that is how autotune reads CC.
function(_autotune_compiler result language)
  string(REPLACE "'" "'\\''" program "${CMAKE_${language}_COMPILER}")
  string(STRIP "'${program}' ${CMAKE_${language}_COMPILER_ARG1}" command)
  set(${result} "${command}" PARENT_SCOPE)
endfunction()

function(_autotune_write_script path)
  get_property(module GLOBAL PROPERTY _autotune_module)
  set(script "")
  foreach(name IN ITEMS AUTOTUNE_EXECUTABLE query generating stem format)
    string(APPEND script "set(${name} [==[${${name}}]==])\n")
  endforeach()
  set(all_languages C CXX Fortran)
  set(variables CC CXX FC)
  foreach(language IN LISTS languages)
    list(FIND all_languages ${language} index)
    list(GET variables ${index} variable)
    if(CMAKE_${language}_COMPILER)
      _autotune_compiler(compiler ${language})
      string(APPEND script "set(ENV{${variable}} [==[${compiler}]==])\n")
    endif()
  endforeach()
  _autotune_write("${path}" "${script}include([==[${module}]==])\n_autotune_update()\n")
endfunction()

function(_autotune_language_of result file)
  if(file MATCHES "\\.f90$")
    set(${result} Fortran PARENT_SCOPE)
  elseif(file MATCHES "\\.c$")
    set(${result} C PARENT_SCOPE)
  else()
    set(${result} CXX PARENT_SCOPE)
  endif()
endfunction()

function(_autotune_project_flags result language)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(${result}
    " ${CMAKE_${language}_COMPILER_ARG1} ${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${type}}"
    PARENT_SCOPE)
endfunction()

# Empty unless the kernel is for this machine's CPU, and the project wants it built for that.
function(_autotune_native_option result target)
  set(option "")
  if(NOT CMAKE_CROSSCOMPILING)
    execute_process(COMMAND ${query} --format cmake --native OUTPUT_VARIABLE flags ERROR_QUIET
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    string(REGEX MATCH "-m[a-z]+=native" option "${flags}")
  endif()
  _autotune_project_flags(flags ${answer_LANGUAGE})
  get_property(own_options TARGET ${target} PROPERTY COMPILE_OPTIONS)
  if(arg_NATIVE OR AUTOTUNE_NATIVE)
    set(${result} "${option}" PARENT_SCOPE)
    return()
  elseif(option AND NOT "${flags} ${own_options} ${answer_OPTIONS_${answer_LANGUAGE}}" MATCHES "-m(arch|cpu)=")
    message(STATUS "${arg_TASK} is timed with ${option}, which ${target} does not get. "
      "Add NATIVE to autotune_${format}() if it runs only on machines like this one.")
  endif()
  set(${result} "" PARENT_SCOPE)
endfunction()

function(_autotune_add_source target path language)
  if(NOT CMAKE_${language}_COMPILER_LOADED AND answer_SOURCES)
    message(FATAL_ERROR "${arg_TASK} has a source in ${language}; add that language to project()")
  endif()
  foreach(option IN ITEMS "$<$<NOT:$<CONFIG:Debug>>:-O2>" ${native} "@${stem}.${language}.options")
    set_property(SOURCE "${path}" APPEND PROPERTY COMPILE_OPTIONS
      "$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:${option}>")
  endforeach()
  set_property(SOURCE "${path}" APPEND PROPERTY OBJECT_DEPENDS "${stem}.${language}.options")
  set_property(SOURCE "${path}" PROPERTY Fortran_PREPROCESS OFF)
  target_sources(${target} PRIVATE "${path}")
endfunction()

# The kernel is among the target's own files, so those are optimised unless the project has chosen.
function(_autotune_add_header target path)
  get_property(files TARGET ${target} PROPERTY SOURCES)
  list(FILTER files EXCLUDE REGEX "\\$<")
  foreach(language IN LISTS languages)
    _autotune_project_flags(flags ${language})
    if(NOT flags MATCHES " -O")
      target_compile_options(${target} BEFORE PRIVATE
        "$<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:${language}>>:-O2>")
    endif()
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${native}>"
      "$<$<COMPILE_LANGUAGE:${language}>:@${stem}.${language}.options>")
    set_property(SOURCE ${files} APPEND PROPERTY OBJECT_DEPENDS "${stem}.${language}.options")
  endforeach()
  target_sources(${target} PRIVATE "${path}")
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

function(_autotune_link target)
  # CMake quotes a library's path for the shell, but not a flag.
  set(libraries "")
  foreach(option IN LISTS answer_LINK_OPTIONS)
    if(option MATCHES "^-")
      string(REPLACE " " "\\ " option "${option}")
    endif()
    list(APPEND libraries "${option}")
  endforeach()
  list(APPEND libraries m)
  # As properties, since a target may use only one of target_link_libraries()'s two forms.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
  # If a build finds other link options, flags count at once, and libraries from the next build on.
  set(flags "$<BUILD_INTERFACE:@${stem}.link.options>")
  set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS "${flags}")
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_OPTIONS "${flags}")
  _autotune_write("${stem}.layout" "${answer_SOURCES}\n${answer_LINK_OPTIONS}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${stem}.layout")
endfunction()

function(_autotune_make_query result)
  set(query "${AUTOTUNE_EXECUTABLE}" get "${arg_TASK}" ${arg_SHAPE})
  foreach(option IN ITEMS target device cache workspace-limit lock)
    string(TOUPPER ${option} keyword)
    string(REPLACE - _ keyword ${keyword})
    if(DEFINED arg_${keyword})
      list(APPEND query --${option} "${arg_${keyword}}")
    endif()
  endforeach()
  if(arg_REPRODUCIBLE)
    list(APPEND query --reproducible)
  endif()
  set(${result} "${query}" PARENT_SCOPE)
endfunction()

# The functions above read this one's variables.
function(_autotune_generate target file format)
  cmake_parse_arguments(PARSE_ARGV 3 arg "FROZEN;REPRODUCIBLE;NATIVE"
    "TASK;TARGET;DEVICE;CACHE;WORKSPACE_LIMIT;REQUIRE;LOCK;PREFIX" "SHAPE")
  if(NOT arg_TASK OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "autotune_${format}() needs a TASK, and does not know: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(task_file "${arg_TASK}" ABSOLUTE)
  if(EXISTS "${task_file}" AND NOT IS_DIRECTORY "${task_file}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${task_file}")
  endif()

  # If this fails, so will the build, and it says why.
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${file}")
  get_filename_component(directory "${stem}" DIRECTORY)
  file(MAKE_DIRECTORY "${directory}")
  _autotune_make_query(query)
  execute_process(COMMAND ${query} --format cmake -o "${stem}.cmake" ERROR_QUIET
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  _autotune_read("${stem}.cmake")
  if(CMAKE_${answer_LANGUAGE}_COMPILER)
    _autotune_compiler(compiler ${answer_LANGUAGE})
    list(APPEND query --compiler "${compiler}")
  endif()
  _autotune_native_option(native ${target})

  set(languages ${answer_LANGUAGE})
  foreach(name IN LISTS answer_SOURCES)
    _autotune_language_of(language "${name}")
    list(APPEND languages ${language})
  endforeach()
  list(REMOVE_DUPLICATES languages)

  set(outputs "${stem}")
  set(generating --format ${format} -o "${stem}")
  list(LENGTH answer_SOURCES source_count)
  if(format STREQUAL "header")
    _autotune_add_header(${target} "${stem}")
  elseif(source_count LESS 2)
    _autotune_add_source(${target} "${stem}" ${answer_LANGUAGE})
  else()
    list(TRANSFORM answer_SOURCES PREPEND "${stem}.sources/${arg_PREFIX}" OUTPUT_VARIABLE outputs)
    set(generating --format ${format} -o "${stem}.sources/")
    foreach(path IN LISTS outputs)
      _autotune_language_of(language "${path}")
      _autotune_add_source(${target} "${path}" ${language})
    endforeach()
  endif()
  _autotune_link(${target})

  foreach(option IN ITEMS require prefix)
    string(TOUPPER ${option} keyword)
    if(DEFINED arg_${keyword})
      list(APPEND generating --${option} "${arg_${keyword}}")
    endif()
  endforeach()
  if(arg_FROZEN)
    list(APPEND generating --frozen)
  endif()
  foreach(kind IN ITEMS C CXX Fortran link)
    list(APPEND outputs "${stem}.${kind}.options")
  endforeach()

  string(MAKE_C_IDENTIFIER "autotune_${target}_${file}" asker)
  _autotune_write_script("${stem}.update.cmake")
  add_custom_target(${asker} COMMAND "${CMAKE_COMMAND}" -P "${stem}.update.cmake"
    BYPRODUCTS ${outputs} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  add_dependencies(${target} ${asker})
endfunction()

function(autotune_header target header)
  _autotune_generate(${target} "${header}" header ${ARGN})
endfunction()

function(autotune_source target source)
  _autotune_generate(${target} "${source}" source ${ARGN})
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/AutotuneModel.cmake")
