# Each source file in tests/c is one program, which passes by exiting with 0. The target c_tests
# builds them all.

add_custom_target(c_tests)
file(GLOB test_sources CONFIGURE_DEPENDS tests/c/*.c tests/c/*.cpp)
foreach(source IN LISTS test_sources)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL "${source}")
    add_dependencies(c_tests ${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
    target_compile_options(${name} PRIVATE -UNDEBUG)
    target_link_libraries(${name} PRIVATE ark_jsruntime Threads::Threads m ${CMAKE_DL_LIBS})
    add_test(NAME ${name} COMMAND ${name})
endforeach()
