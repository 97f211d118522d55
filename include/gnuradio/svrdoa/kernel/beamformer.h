// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/beam_weights.h>
#include <gnuradio/svrdoa/kernel/covariance_memory.h>

namespace gr::svrdoa::kernel
{

enum class beam_method { delay_and_sum, mvdr };

//! Throws unless a window can have so many samples.
SVRDOA_API void require_beam_window(long snapshots);

//! The power of two nearest to 20 ms, from 512 to 32,768 samples; 4,096 if the rate is
//! NaN.
SVRDOA_API size_t usual_beam_window(double sample_rate);

/*!
 * \brief Turns N channels into one beam, a window at a time.
 *
 * A window's weights come from its own covariance and those before it, so
 * they are right from the first sample on. They fade in over its first quarter, in phase
 * with the last ones.
 */
class SVRDOA_API beamformer
{
public:
    beam_method method = beam_method::mvdr;
    //! Without one it follows the strongest source.
    std::optional<beam_aim> aim;

    //! Forgets the samples and the weights, as after a gap or a retune.
    void restart();

    /*!
     * \brief Reads \p count samples of each channel, and writes \p count.
     *
     * Without an aim it passes element 0 on, until it has heard a source. What is
     * not finite comes out as 0.
     *
     * \param independent the share of the samples that are
     */
    void process(const tuned_array& array,
                 const cfloat* const* channels,
                 size_t count,
                 double independent,
                 cfloat* beam);

    //! Those of the last window; empty before the first.
    const std::vector<cfloat>& weights() const { return d_weights; }
    //! Where the last window's beam pointed.
    const std::optional<point>& direction() const { return d_direction; }

private:
    std::vector<cfloat>
    next_weights(const tuned_array& array, const cfloat* const* channels, size_t count);
    std::vector<cfloat> mvdr_weights(const tuned_array& array,
                                     const std::vector<estimate>& sources,
                                     const cfloat* const* channels,
                                     size_t count);
    void follow_strongest(const manifold& array, const std::vector<estimate>& sources);
    void keep_phase(std::vector<cfloat>& weights) const;

    covariance_memory d_memory;
    std::vector<cfloat> d_weights;
    //! The mean levelled covariance since the beam last jumped, and its windows.
    std::vector<cfloat> d_levelled;
    size_t d_levelled_windows = 0;
    std::optional<point> d_direction;
    std::optional<window> d_window;
};

} // namespace gr::svrdoa::kernel
