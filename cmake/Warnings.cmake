include_guard(GLOBAL)

option(FLOPGATE_WERROR "Treat compiler warnings as errors" OFF)

function(flopgate_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    # Designated initialisers leave fields at their defaults on purpose.
    -Wno-missing-field-initializers
    $<$<BOOL:${FLOPGATE_WERROR}>:-Werror>)
  # GCC 12 reports overlaps that cannot happen in std::string's own operator+.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()
