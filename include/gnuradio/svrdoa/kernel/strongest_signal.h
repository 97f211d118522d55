// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/frame_spectra.h>
#include <optional>

namespace gr::svrdoa::kernel
{

//! Neighbouring bins that hold a signal from one direction.
struct spectral_signal {
    size_t first = 0, end = 0;
    double centre = 0; //!< its power's mean, in bins from the lowest
    double spread = 0; //!< the standard deviation of that power, in bins
    double error = 0;  //!< of the centre, in bins
    double power = 0;  //!< above the noise
    frame_spectra::vector direction = {};

    //! It fills so much of the band that it has no frequency of its own.
    bool wide() const { return first == end; }
};

//! Finds the strongest signal in a frame, and the bins that hold other ones.
class SVRDOA_API strongest_signal
{
public:
    strongest_signal(int channels, size_t bins);

    //! \param noise as noise_floor::levels()
    std::optional<spectral_signal> find(frame_spectra& spectra,
                                        const std::vector<float>& noise);

    //! After find(): 0 for each bin with a signal from elsewhere, or else 1. Empty if
    //! none has.
    const std::vector<float>& wanted_bins() const { return d_wanted; }

private:
    std::optional<spectral_signal> follow(const frame_spectra::vector& direction,
                                          const std::vector<float>& noise);
    float typical_level();
    size_t seed(const std::vector<float>& noise, float typical) const;
    void grow(spectral_signal& found,
              size_t seed,
              const std::vector<float>& noise,
              float typical) const;
    void mark_others(frame_spectra& spectra,
                     const spectral_signal& found,
                     const std::vector<float>& noise);

    frame_spectra d_work;
    std::vector<float> d_along, d_across, d_sorted, d_wanted;
};

} // namespace gr::svrdoa::kernel
