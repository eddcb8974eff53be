# find_package(Autotune) also provides:
#
#   autotune_model(<target> <model.onnx> [NAME <name>] [SHAPE <size=value or size=least..most>...]
#                  [TARGET <tvm target>] [THREADS <count>] [LOCK <file>])
#
# It compiles the model when that or the lock file changes, links it into the target statically, and
# lets the target include <name>.h. The name is by default that of the model's file. The variable
# <name>_WEIGHTS is set to the path of the weights, which the program opens and you install.

function(autotune_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "NAME;TARGET;THREADS;LOCK" "SHAPE")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "autotune_model() does not know: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(model "${model}" ABSOLUTE)
  if(NOT arg_NAME)
    get_filename_component(arg_NAME "${model}" NAME_WE)
    string(MAKE_C_IDENTIFIER "${arg_NAME}" arg_NAME)
  endif()

  list(TRANSFORM arg_SHAPE PREPEND "--shape=" OUTPUT_VARIABLE options)
  if(arg_TARGET)
    list(APPEND options "--target=${arg_TARGET}")
  endif()
  if(arg_THREADS)
    list(APPEND options "--multithread=${arg_THREADS}")
  endif()
  if(arg_LOCK)
    get_filename_component(arg_LOCK "${arg_LOCK}" ABSOLUTE)
    list(APPEND options "--fast-run-algo-policy=${arg_LOCK}")
  endif()

  set(directory "${CMAKE_CURRENT_BINARY_DIR}/${target}.${arg_NAME}")
  set(weights "${directory}/${arg_NAME}.weights")
  set(archive "${directory}/lib${arg_NAME}.a")
  # Not every generator runs a command again when only its words have changed.
  _autotune_write("${directory}/options" "${model} ${options}")
  add_custom_command(OUTPUT "${weights}" BYPRODUCTS "${archive}" "${directory}/${arg_NAME}.h"
    COMMAND "${AUTOTUNE_EXECUTABLE}" compile "${model}" --name ${arg_NAME} -o "${directory}" ${options}
    DEPENDS "${model}" "${directory}/options" ${arg_LOCK} VERBATIM)
  add_custom_target(autotune_${target}_${arg_NAME} DEPENDS "${weights}")
  add_dependencies(${target} autotune_${target}_${arg_NAME})
  target_include_directories(${target} PRIVATE "${directory}")
  foreach(property IN ITEMS LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
    set_property(TARGET ${target} APPEND PROPERTY ${property} "${archive}" m)
  endforeach()
  set(${arg_NAME}_WEIGHTS "${weights}" PARENT_SCOPE)
endfunction()
