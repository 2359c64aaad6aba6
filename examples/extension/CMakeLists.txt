cmake_minimum_required(VERSION 3.18)
project(squares C)

find_package(ark_jsruntime 0.2 REQUIRED)
napi_py_add_extension(_squares DESTINATION squares SOURCES squares.c)
