find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(jsoncpp REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_path(RAPIDJSON_HEADERS rapidjson/reader.h REQUIRED)
pkg_check_modules(capstone REQUIRED IMPORTED_TARGET capstone)
pkg_check_modules(libgit2 REQUIRED IMPORTED_TARGET libgit2)

# The gate spends its time waiting for other programs, so compile time matters more than -O3.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Each folder is one library, compiled as one unit: the headers of Boost, CLI11 and fmt would
# otherwise take most of the time of building and linting.
function(gate_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(gate_${name} STATIC ${sources})
  set_target_properties(gate_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(gate_${name} PUBLIC .)
  list(TRANSFORM arg_USES PREPEND gate_)
  target_link_libraries(gate_${name} PUBLIC fmt::fmt ${arg_USES} PRIVATE ${arg_PRIVATE})
  flopgate_warnings(gate_${name})
endfunction()

# Pure: no files, processes or clocks.
gate_folder(text PRIVATE Boost::headers tomlplusplus::tomlplusplus)
gate_folder(stats PRIVATE Boost::headers)
gate_folder(flops USES text PRIVATE Boost::headers)
gate_folder(config USES flops)
gate_folder(verdict USES config stats)
gate_folder(report USES verdict PRIVATE JsonCpp::JsonCpp)

gate_folder(system USES text)
gate_folder(github USES system PRIVATE JsonCpp::JsonCpp ${CMAKE_DL_LIBS})
# Only its headers: http.cpp loads the library when it is needed.
target_include_directories(gate_github SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
gate_folder(store USES system verdict)
gate_folder(repo USES config system PRIVATE PkgConfig::libgit2)
gate_folder(measure USES repo verdict PRIVATE PkgConfig::capstone)
target_include_directories(gate_measure SYSTEM PRIVATE ${RAPIDJSON_HEADERS})
gate_folder(setup USES measure PRIVATE JsonCpp::JsonCpp)
gate_folder(pipeline USES github setup store PRIVATE Threads::Threads)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(flopgate ${cli_sources})
set_target_properties(flopgate PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(flopgate PRIVATE FLOPGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(flopgate PRIVATE gate_pipeline gate_report CLI11::CLI11)
flopgate_warnings(flopgate)
include(../cmake/Install.cmake)
