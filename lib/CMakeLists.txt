list(APPEND svrdoa_sources
    band_estimator_impl.cc
    beamformer_impl.cc
    bin_covariance_estimator_impl.cc
    channel_corrector_impl.cc
    channel_selector_impl.cc
    covariance_estimator_impl.cc
    music_doa_impl.cc
    phase_features_impl.cc
    stages/background_channel.cc
    stages/band_spectra.cc
    stages/channel_filter.cc
    stages/channel_pipeline.cc
    stages/estimator_base.cc
    stages/frame_history.cc
    stages/judge.cc
    stages/matrix_maker.cc
    stages/selecting_block.cc
    stages/selection.cc
    stages/signal_watch.cc
    stages/track_follower.cc
    stages/track_reporter.cc
    stages/tuner.cc
    stream/output_batch.cc
    stream/scheduler.cc
    stream/stream_facts.cc
    svr_cfa_doa_impl.cc
    svr_cfa_sink_impl.cc
    tracker_impl.cc
    uca_source_impl.cc
    wideband_estimator_impl.cc
)
set(svrdoa_sources "${svrdoa_sources}" PARENT_SCOPE)

add_subdirectory(kernel)

add_library(gnuradio-svrdoa SHARED ${svrdoa_sources})
target_link_libraries(gnuradio-svrdoa
    PUBLIC gnuradio::gnuradio-runtime
    PRIVATE gnuradio::gnuradio-fft gnuradio::gnuradio-filter $<BUILD_INTERFACE:svrdoa-kernels>
)
target_include_directories(gnuradio-svrdoa
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
    PRIVATE .
)
set_target_properties(gnuradio-svrdoa PROPERTIES DEFINE_SYMBOL gnuradio_svrdoa_EXPORTS)

if(SKBUILD)
    install(TARGETS gnuradio-svrdoa LIBRARY DESTINATION gnuradio/svrdoa)
    return()
endif()
include(GrMiscUtils)
GR_LIBRARY_FOO(gnuradio-svrdoa)

include(GrTest)
list(APPEND test_svrdoa_sources
    qa_kernels.cc
)
list(APPEND GR_TEST_TARGET_DEPS gnuradio-svrdoa)
foreach(qa_file ${test_svrdoa_sources})
    GR_ADD_CPP_TEST("svrdoa_${qa_file}" ${CMAKE_CURRENT_SOURCE_DIR}/${qa_file})
endforeach()
