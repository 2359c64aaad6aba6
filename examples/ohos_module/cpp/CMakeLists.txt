# As DevEco Studio writes it: nothing here knows about napi_py.
cmake_minimum_required(VERSION 3.10)
project(word_count)

add_definitions("-DLOG_TAG=\"words\"")
add_library(entry SHARED napi_init.cpp)
target_link_libraries(entry PUBLIC libace_napi.z.so libhilog_ndk.z.so)
