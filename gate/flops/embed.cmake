# Compiles the table of families and the script for claims in Python into a target, as strings.
function(embed_model_files target)
  file(GLOB tables CONFIGURE_DEPENDS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/configs/families/*.toml")
  set(script_file "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/claims/python_claim.py")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables} "${script_file}")
  set(families "")
  foreach(table IN LISTS tables)
    file(READ "${table}" rows)
    string(APPEND families "${rows}")
  endforeach()
  file(READ "${script_file}" script)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/model_files.cpp")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/model_files.cpp.in" "${source}" @ONLY)
  # Apart from the rest, so that a new row compiles in a moment.
  set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                              COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(${target} PRIVATE "${source}")
endfunction()
