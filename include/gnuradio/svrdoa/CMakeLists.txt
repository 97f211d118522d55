install(FILES
    api.h
    background.h
    band_estimator.h
    bin_covariance_estimator.h
    channel_corrector.h
    channel_selector.h
    covariance_estimator.h
    estimator.h
    music_doa.h
    phase_features.h
    svr_cfa_doa.h
    svr_cfa_sink.h
    tracker.h
    uca_source.h
    wideband_estimator.h
    DESTINATION include/gnuradio/svrdoa
)
