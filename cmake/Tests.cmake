# The C tests are programs that pass by exiting with 0. The target c_tests builds them all.

add_custom_target(c_tests)

function(ark_add_test name)
    add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
    add_dependencies(c_tests ${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
    target_compile_options(${name} PRIVATE -UNDEBUG)
    target_link_libraries(${name} PRIVATE ark_jsruntime Threads::Threads m ${CMAKE_DL_LIBS})
    foreach(source IN LISTS ARGN)
        file(STRINGS "${source}" private_includes REGEX "#include \"binding/")
        if(private_includes)
            target_link_libraries(${name} PRIVATE ark_private)
        endif()
    endforeach()
    add_test(NAME ${name} COMMAND ${name})
endfunction()

file(GLOB test_sources CONFIGURE_DEPENDS tests/c/*.c tests/c/*.cpp)
foreach(source IN LISTS test_sources)
    get_filename_component(name "${source}" NAME_WE)
    ark_add_test(${name} "${source}")
endforeach()

target_compile_options(typed_no_exceptions PRIVATE -fno-exceptions -fno-rtti)
if(ARK_SANITIZE)
    # Optimizing their instrumented templates would take three times as long.
    target_compile_options(typed PRIVATE -O0)
    target_compile_options(typed_no_exceptions PRIVATE -O0)
endif()

# The fuzzer's calls are generated from the headers, by a Python that has pycparser.
file(GLOB fuzzer_sources CONFIGURE_DEPENDS tests/c/api_fuzzer/*.c)
if(fuzzer_sources AND Python_EXECUTABLE)
    set(generator "${PROJECT_SOURCE_DIR}/tools/fuzz_calls.py")
    file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS include/*.h csrc/binding/*.h
         napi_py/_cheader/*.py)
    add_custom_command(
        OUTPUT api_calls.inc
        COMMAND "${CMAKE_COMMAND}" -E env "CC=${CMAKE_C_COMPILER} ${CMAKE_C_COMPILER_ARG1}"
                "${Python_EXECUTABLE}" -B "${generator}" api_calls.inc
        DEPENDS "${generator}" ${generator_inputs}
        VERBATIM)
    ark_add_test(api_fuzzer ${fuzzer_sources})
    target_sources(api_fuzzer PRIVATE api_calls.inc)
    target_link_libraries(api_fuzzer PRIVATE ark_private)
    target_include_directories(api_fuzzer PRIVATE tests/c "${PROJECT_BINARY_DIR}")
endif()
