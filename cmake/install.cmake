# Every installed file finds the others by relative paths, so the prefix can be moved.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gramian)

install(TARGETS gramian EXPORT gramian-targets)
install(DIRECTORY cpp/include/gramian TYPE INCLUDE)
install(EXPORT gramian-targets NAMESPACE gramian:: DESTINATION ${package_folder})
write_basic_package_version_file(gramian-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/gramian-config.cmake ${PROJECT_BINARY_DIR}/gramian-config-version.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH libdir_to_includedir
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM cxx_runtime PREPEND -l OUTPUT_VARIABLE static_flags)
list(JOIN static_flags " " static_flags)
set(static_flags "${static_flags} -pthread")
if(BUILD_SHARED_LIBS)
  set(link_flags "")
else()
  # With no shared library to choose, a user should not have to say --static.
  set(link_flags " ${static_flags}")
endif()
configure_file(cmake/gramian.pc.in gramian.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gramian.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
