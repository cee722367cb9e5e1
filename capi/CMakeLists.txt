# Builds the libraries with cargo, and installs them with the header and the files that find them.
# It also serves add_subdirectory and FetchContent.
cmake_minimum_required(VERSION 3.20)

find_program(CARGO cargo REQUIRED HINTS "$ENV{HOME}/.cargo/bin")
execute_process(
    COMMAND "${CARGO}" metadata --no-deps --format-version 1
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    OUTPUT_VARIABLE metadata
    COMMAND_ERROR_IS_FATAL ANY)
# All the workspace's crates have one version.
string(JSON version GET "${metadata}" packages 0 version)
string(JSON built GET "${metadata}" target_directory)
project(wavelift VERSION ${version} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(WAVELIFT_PROFILE release CACHE STRING "Cargo's profile")
set(WAVELIFT_CARGO_FLAGS "" CACHE STRING "More flags for cargo build")
separate_arguments(cargo_flags NATIVE_COMMAND "${WAVELIFT_CARGO_FLAGS}")
string(REGEX REPLACE "^dev$" debug folder "${WAVELIFT_PROFILE}")
set(built "${built}/${folder}")

set(static "${CMAKE_STATIC_LIBRARY_PREFIX}wavelift${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(linked "${CMAKE_SHARED_LIBRARY_PREFIX}wavelift${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(shared "${linked}")
set(shared_folder "${CMAKE_INSTALL_LIBDIR}")
# What Rust's standard library needs.
set(system_libraries pthread ${CMAKE_DL_LIBS} m)
if(WIN32)
    set(import wavelift.dll${CMAKE_STATIC_LIBRARY_SUFFIX})
    set(shared_folder "${CMAKE_INSTALL_BINDIR}")
    set(system_libraries ntdll userenv ws2_32)
elseif(NOT APPLE)
    string(APPEND shared ".0")
endif()

set(here "${CMAKE_CURRENT_BINARY_DIR}")
add_custom_target(wavelift_cargo ALL
    COMMAND "${CARGO}" build --locked --package wavelift-c --profile ${WAVELIFT_PROFILE} ${cargo_flags}
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${static}" "${here}/${static}"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${linked}" "${here}/${shared}"
    BYPRODUCTS "${here}/${static}" "${here}/${shared}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)

include(cmake/targets.cmake)
wavelift_import("${CMAKE_CURRENT_SOURCE_DIR}/include" "${here}/${static}" "${here}/${shared}"
    "${built}/${import}" "${system_libraries}" GLOBAL)
add_dependencies(wavelift::static wavelift_cargo)
add_dependencies(wavelift::shared wavelift_cargo)

install(FILES include/wavelift.h TYPE INCLUDE)
install(FILES "${here}/${static}" TYPE LIB)
install(FILES "${here}/${shared}" DESTINATION "${shared_folder}")
if(WIN32)
    install(FILES "${built}/${import}" TYPE LIB)
elseif(NOT APPLE)
    file(CREATE_LINK "${shared}" "${here}/${linked}" SYMBOLIC)
    install(FILES "${here}/${linked}" TYPE LIB)
endif()

# Both kinds of file find the rest from where they are, so the whole may be moved.
set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/wavelift")
configure_package_config_file(cmake/wavelift-config.cmake.in wavelift-config.cmake
    INSTALL_DESTINATION "${config_folder}"
    PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR shared_folder)
write_basic_package_version_file(wavelift-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${here}/wavelift-config.cmake" "${here}/wavelift-config-version.cmake" cmake/targets.cmake
    DESTINATION "${config_folder}")

file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN system_libraries " -l" private_flags)
configure_file(cmake/wavelift.pc.in wavelift.pc @ONLY)
install(FILES "${here}/wavelift.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
