cmake_minimum_required(VERSION 3.18)
project(consumer C)

find_package(ark_jsruntime 0.1 REQUIRED)
add_executable(host host.c)
target_link_libraries(host PRIVATE ark_jsruntime::ark_jsruntime)
install(TARGETS host)
