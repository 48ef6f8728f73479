# Makes python_module.hpp, in which sitecustomize.py is a string constant.
function(embed_python_module target)
  set(path "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/sitecustomize.py")
  file(READ "${path}" python_module)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/embedded")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/python_module.hpp.in" "${folder}/python_module.hpp" @ONLY)
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
