# Compiles text files, joined in their order, into a target as one string. For the constant
# kPageStyle, include "embedded/page_style.hpp". An edit to a file recompiles only that string.
function(flopgate_embed target constant)
  set(text "")
  foreach(file IN LISTS ARGN)
    file(READ "${file}" part)
    string(APPEND text "${part}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  string(REGEX REPLACE "([A-Z])" "_\\1" name "${constant}")
  string(SUBSTRING "${name}" 2 -1 name)
  string(TOLOWER "${name}" name)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/generated")
  set(stem "${folder}/embedded/${name}")
  file(CONFIGURE OUTPUT "${stem}.hpp" @ONLY CONTENT
    "#pragma once\nnamespace flopgate { extern const char* const @constant@; }\n")
  file(CONFIGURE OUTPUT "${stem}.cpp" @ONLY CONTENT
    "#include \"@name@.hpp\"\nconst char* const flopgate::@constant@ = R\"embedded(@text@)embedded\";\n")
  set_source_files_properties("${stem}.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                              COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(${target} PRIVATE "${stem}.cpp")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
