include(GrPybind)

list(APPEND svrdoa_python_files
    beams_python.cc
    blocks_python.cc
    estimators_python.cc
    kernels_python.cc
    records_python.cc
    storage_python.cc
    python_bindings.cc)

# Link-time optimisation would double the build's time, for nothing that runs often.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
GR_PYBIND_MAKE_OOT(svrdoa ../../.. gr::svrdoa "${svrdoa_python_files}")

if(NOT SKBUILD)
    # So that a prefix of the user's own works without LD_LIBRARY_PATH.
    set_target_properties(svrdoa_python PROPERTIES
        INSTALL_RPATH ${CMAKE_INSTALL_PREFIX}/${GR_LIBRARY_DIR})
endif()

# -I escapes pip's build isolation, which hides GNU Radio.
if(NOT CMAKE_CROSSCOMPILING AND NOT SVRDOA_SANITIZE)
    add_custom_command(TARGET svrdoa_python POST_BUILD
        COMMAND ${PYTHON_EXECUTABLE} -I ${CMAKE_CURRENT_SOURCE_DIR}/check_abi.py
                $<TARGET_FILE:svrdoa_python>
        VERBATIM)
endif()
add_custom_command(TARGET svrdoa_python POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/test_modules/gnuradio/svrdoa
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:svrdoa_python>
            ${PROJECT_BINARY_DIR}/test_modules/gnuradio/svrdoa/)

install(TARGETS svrdoa_python DESTINATION ${GR_PYTHON_DIR}/gnuradio/svrdoa COMPONENT pythonapi)
