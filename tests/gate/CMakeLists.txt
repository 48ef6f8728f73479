find_package(Boost 1.74 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
gate_tests(gate_tests ${sources})
target_link_libraries(gate_tests PRIVATE gate_history gate_setup Boost::headers)
target_compile_definitions(gate_tests PRIVATE PAGE_TESTS="${CMAKE_CURRENT_SOURCE_DIR}/render")
target_compile_definitions(gate_tests PRIVATE SOURCE_TREE="${PROJECT_SOURCE_DIR}")
