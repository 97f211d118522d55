find_package(hwy CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)

add_library(svrdoa-kernels OBJECT
    ambiguity.cc
    array_frame.cc
    array_model.cc
    artefacts.cc
    association.cc
    band_estimator.cc
    beam_grid.cc
    beam_weights.cc
    beamformer.cc
    bin_background.cc
    bin_covariance.cc
    clip_detector.cc
    course.cc
    covariance.cc
    covariance_memory.cc
    dc_remover.cc
    delay_line.cc
    encounter.cc
    frame_spectra.cc
    health.cc
    hoppers.cc
    horizon.cc
    levelled_covariance.cc
    manifold.cc
    motion.cc
    music.cc
    noise_floor.cc
    product_sums.cc
    record.cc
    sightings.cc
    signal_labels.cc
    simulator.cc
    sources.cc
    strongest_signal.cc
    subspace.cc
    summary.cc
    svr_cfa.cc
    targets.cc
    track.cc
    tracker.cc
    tuned_array.cc
    whitener.cc
    wide_search.cc
    wide_window.cc
    wideband.cc
)
set_target_properties(svrdoa-kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(svrdoa-kernels PUBLIC hwy::hwy PRIVATE Eigen3::Eigen Boost::boost)

# Highway includes each source again by name, once per target. Of GNU Radio, only the
# header with its export macros is used.
target_include_directories(svrdoa-kernels PRIVATE .. ${PROJECT_SOURCE_DIR}/include
    $<TARGET_PROPERTY:gnuradio::gnuradio-runtime,INTERFACE_INCLUDE_DIRECTORIES>
)
target_compile_definitions(svrdoa-kernels PRIVATE gnuradio_svrdoa_EXPORTS)
target_compile_options(svrdoa-kernels PRIVATE
    $<$<NOT:$<BOOL:${SVRDOA_SANITIZE}>>:-O3>
    $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>
    -fno-math-errno -fno-strict-aliasing -include ${CMAKE_CURRENT_SOURCE_DIR}/target_choice.h
)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    # Highway 1.0 marks its NEON functions with this, and GCC will not inline them into others.
    # No instruction of that extension is used, so processors without it run the kernels too.
    target_compile_options(svrdoa-kernels PRIVATE -march=armv8-a+crypto)
endif()
