# A project of its own, which uses the installed package.
cmake_minimum_required(VERSION 3.22)
project(attention_example LANGUAGES CXX)

find_package(flopgate_attention 0.1 REQUIRED)

add_executable(attention_example example.cpp)
target_link_libraries(attention_example PRIVATE flopgate::attention)
