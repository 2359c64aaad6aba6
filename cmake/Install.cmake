# The library, its headers, the CMake package and the pkg-config file. The tree can be moved.

if(ARK_PYTHON)
    set(CMAKE_INSTALL_LIBDIR lib)
    set(CMAKE_INSTALL_INCLUDEDIR include)
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(ARK_PYTHON)
    # A wheel turns a symlink into a second copy, and loading that would make a second heap. So the
    # name that `-lark_jsruntime` finds is a linker script, as glibc's libc.so is.
    set(namelink NAMELINK_SKIP)
    set(link_script "${PROJECT_BINARY_DIR}/link-script/libark_jsruntime.so")
    file(GENERATE OUTPUT "${link_script}" CONTENT
         "/* GNU ld script */\nINPUT($<TARGET_SONAME_FILE_NAME:ark_jsruntime>)\n")
    install(FILES "${link_script}" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
install(TARGETS ark_jsruntime EXPORT ark_jsruntime
        LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}" ${namelink}
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
# gdb looks for a library's script under this name.
install(FILES tools/gdb_printers.py DESTINATION "${CMAKE_INSTALL_LIBDIR}"
        RENAME "libark_jsruntime.so.${PROJECT_VERSION_MAJOR}-gdb.py")

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/ark_jsruntime")
install(EXPORT ark_jsruntime NAMESPACE ark_jsruntime:: FILE ark_jsruntimeTargets.cmake
        DESTINATION "${package_dir}")
install(FILES cmake/ark_jsruntimeConfig.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(ark_jsruntimeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/ark_jsruntimeConfigVersion.cmake" DESTINATION "${package_dir}")

file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/ark_jsruntime.pc.in ark_jsruntime.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ark_jsruntime.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

configure_file(cmake/ohos.toolchain.cmake.in ohos.toolchain.cmake @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ohos.toolchain.cmake" DESTINATION "${package_dir}")
