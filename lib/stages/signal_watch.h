// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/fft/fft.h>
#include <gnuradio/svrdoa/kernel/noise_floor.h>
#include <gnuradio/svrdoa/kernel/signal_labels.h>
#include <gnuradio/svrdoa/kernel/whitener.h>

namespace gr::svrdoa
{

/*!
 * \brief Watches the spectrum of the samples on their way into covariances, frame by
 * frame.
 *
 * It measures how many of them are independent. On a whole band it also finds the
 * strongest signal's frequency, and can filter the other signals out.
 *
 * A look at the spectrum costs twenty times as much as the covariance. So it looks only
 * when a cheap sign says that something changed, and otherwise ever more rarely.
 */
class signal_watch
{
public:
    struct task {
        double rate;             //!< hertz, or NaN
        double most_independent; //!< the share that a channel filter can have left
        int64_t window, hop;
        bool finds_signal, isolates;
    };

    struct findings {
        double independence = 1;
        double offset = NAN; //!< of the strongest signal from the centre, in hertz
        bool others = false; //!< there are other signals too
    };

    //! A power of two: 1,024 samples, or about 20 ms of a slow stream.
    static size_t frame_for(double rate);

    //! A share, rounded down so that the estimator need seldom work out new thresholds.
    static double in_steps(double share);

    signal_watch(int channels, size_t frame);
    size_t frame() const { return d_spectra.bins(); }

    //! A new series begins. \param same_band the labels of the last one still hold
    void begin(const task& next, bool same_band);

    //! Learns what is there without the signal. Returns the independent share of its
    //! samples.
    double set_background(const gr_complex* const* channels,
                          size_t count,
                          const std::vector<gr_complex>& covariance);
    void clear_background();

    //! Takes a frame, or the last part of one. Returns the samples to make covariances
    //! of.
    const gr_complex* const* before(const gr_complex* const* channels, size_t count);

    //! Takes the matrices that were completed by that frame.
    void after(const gr_complex* const* channels,
               size_t count,
               const gr_complex* matrices,
               size_t made);

    //! A channel that hears the strongest signal well.
    int reference() const { return d_reference; }

    const findings& found() const { return d_found; }

private:
    bool has_changed(const kernel::fingerprint& now) const;
    bool shows_signal(const gr_complex* matrices, size_t made) const;
    void transform(const gr_complex* samples, size_t count, gr_complex* spectrum);
    kernel::frame_spectra& transform_frame(const gr_complex* const* channels,
                                           size_t count);
    void look(const gr_complex* const* channels, size_t count, bool changed);
    void measure_noise(const gr_complex* const* channels,
                       size_t count,
                       const kernel::frame_spectra& spectra);
    void find_signal(kernel::frame_spectra& spectra);
    const gr_complex* const* isolate(const gr_complex* const* channels, size_t count);

    const int d_channels;
    task d_task = {};
    findings d_found;

    gr::fft::fft_complex_fwd d_transform;
    kernel::frame_spectra d_spectra, d_whitened;
    kernel::noise_floor d_noise;
    kernel::strongest_signal d_finder;
    std::optional<kernel::signal_labels> d_labels;
    kernel::whitener d_whitener;
    std::vector<float> d_spurs; //!< in each bin, the power up to which it is only a spur

    uint64_t d_frames = 0, d_looked = 0, d_next_look = 0, d_noise_measured = 0,
             d_changed = 0, d_looks = 0;
    int d_reference = 0; //!< the channel whose fingerprint is taken
    kernel::fingerprint d_print;
    double d_noise_share = 1, d_packet_share = 0, d_isolated_share = 1, d_wander = 0;
    bool d_idle = true, d_isolating = false;

    std::vector<gr_complex> d_isolated;
    std::vector<const gr_complex*> d_isolated_rows;
};

} // namespace gr::svrdoa
