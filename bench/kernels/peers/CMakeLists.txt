# attention_peers, which speed.sh builds against oneDNN, ggml and OpenBLAS from conda-forge.
cmake_minimum_required(VERSION 3.22)
project(attention_peers LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(PEERS_PREFIX "" CACHE PATH "Where oneDNN, ggml and OpenBLAS are installed")

include(../../../cmake/Warnings.cmake)
add_subdirectory(../../../kernels kernels EXCLUDE_FROM_ALL)

add_executable(attention_peers ggml.cpp main.cpp onednn.cpp openblas.cpp)
target_include_directories(attention_peers SYSTEM PRIVATE "${PEERS_PREFIX}/include")
target_link_directories(attention_peers PRIVATE "${PEERS_PREFIX}/lib")
target_link_libraries(attention_peers PRIVATE attention_cases dnnl ggml-cpu ggml-base openblas)
flopgate_warnings(attention_peers)
