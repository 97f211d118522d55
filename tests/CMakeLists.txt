# GNU Radio's CMake files fix their interpreter, which need not have pytest or scikit-learn.
find_program(SVRDOA_TEST_PYTHON python3
    HINTS $ENV{VIRTUAL_ENV}/bin $ENV{CONDA_PREFIX}/bin ${PROJECT_SOURCE_DIR}/.venv/bin
    NO_DEFAULT_PATH
    DOC "The interpreter that runs the Python tests"
)
if(NOT SVRDOA_TEST_PYTHON)
    set(SVRDOA_TEST_PYTHON ${PYTHON_EXECUTABLE})
endif()
execute_process(
    COMMAND ${SVRDOA_TEST_PYTHON} -c "import gnuradio.gr, pytest, hypothesis, sklearn, cvxpy"
    RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET
)
if(missing)
    message(STATUS "ctest runs the C++ tests only: ${SVRDOA_TEST_PYTHON} lacks the Python "
        "tests' packages. Run ./dev setup, or set SVRDOA_TEST_PYTHON.")
    return()
endif()

foreach(folder kernels library blocks)
    add_test(NAME python_${folder}
        COMMAND ${SVRDOA_TEST_PYTHON} -m pytest -q -m smoke -p no:cacheprovider
                --build-tree ${PROJECT_BINARY_DIR} tests/${folder}
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    )
endforeach()
