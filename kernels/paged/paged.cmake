target_sources(attention PRIVATE ${CMAKE_CURRENT_LIST_DIR}/decode.cpp)
target_sources(attention_bench PRIVATE
  ${CMAKE_CURRENT_LIST_DIR}/cache_bench.cpp ${CMAKE_CURRENT_LIST_DIR}/decode_bench.cpp)
