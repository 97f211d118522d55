cmake_minimum_required(VERSION 3.19)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
project(gr-svrdoa CXX C)
enable_testing()

option(SVRDOA_WERROR "Treat compiler warnings as errors" OFF)
option(SVRDOA_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

# With relative paths, builds of one source in different folders share the cache.
find_program(SVRDOA_CCACHE ccache DOC "The compiler cache, or OFF")
if(SVRDOA_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER
        ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${SVRDOA_CCACHE})
endif()

# GNU Radio's own CMake files still use the modules that these policies remove.
foreach(policy CMP0148 CMP0167)
    set(CMAKE_POLICY_DEFAULT_${policy} OLD)
endforeach()
find_package(Gnuradio "3.10" REQUIRED COMPONENTS blocks fft filter)

set(VERSION_MAJOR 0)
set(VERSION_API 1)
set(VERSION_ABI 0)
set(VERSION_PATCH 0)

include(GrMinReq)
include(GrCompilerSettings)
include(GrVersion)
include(GrPlatform)

add_compile_options(-Wall -Wextra -Wno-unused-parameter $<$<BOOL:${SVRDOA_WERROR}>:-Werror>)
if(SVRDOA_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
    add_compile_options(-fsanitize=float-cast-overflow)
    add_compile_definitions(EIGEN_DONT_VECTORIZE) # it loads a complex float as a double
    add_link_options(-fsanitize=address,undefined)
endif()

set(GR_CMAKE_DIR ${GR_LIBRARY_DIR}/cmake/gnuradio-svrdoa)
set(GR_PKG_DATA_DIR ${GR_DATA_DIR}/${PROJECT_NAME})
set(GR_PKG_DOC_DIR ${GR_DOC_DIR}/${PROJECT_NAME})
set(GRC_BLOCKS_DIR share/gnuradio/grc/blocks)
set(ENABLE_DOXYGEN OFF)
if(SKBUILD)
    # A wheel's root is site-packages, and the library lies beside the bindings.
    set(GR_PYTHON_DIR .)
    set(GRC_BLOCKS_DIR ${SKBUILD_DATA_DIR}/${GRC_BLOCKS_DIR})
    set(GR_PKG_DATA_DIR ${SKBUILD_DATA_DIR}/${GR_PKG_DATA_DIR})
    set(CMAKE_INSTALL_RPATH $ORIGIN)
endif()

add_subdirectory(lib)
if(NOT SKBUILD)
    add_subdirectory(include/gnuradio/svrdoa)
    install(DIRECTORY include/gnuradio/svrdoa/kernel DESTINATION include/gnuradio/svrdoa)
    add_subdirectory(docs)
endif()
if(ENABLE_PYTHON)
    add_subdirectory(python/svrdoa)
    add_subdirectory(grc)
    add_subdirectory(examples)
    if(NOT SKBUILD)
        add_subdirectory(apps)
        add_subdirectory(tests)
    endif()
endif()
