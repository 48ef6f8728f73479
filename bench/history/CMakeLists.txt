# The change points on real series: cmake --build build --target history_accuracy
add_executable(history_accuracy accuracy.cpp)
target_link_libraries(history_accuracy PRIVATE gate_history)
flopgate_warnings(history_accuracy)
