// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/manifold.h>
#include <cstdint>

namespace gr::svrdoa::kernel
{

constexpr int max_emitters = 64;

//! One simulated source, in the far field.
struct emitter {
    double azimuth = 0;         //!< degrees
    double elevation = 0;       //!< degrees
    double snr_db = 20;         //!< per element; minus infinity silences it
    bool tone = false;          //!< a tone, or else white Gaussian noise
    double tone_offset = 0;     //!< cycles per sample
    double frequency_ratio = 1; //!< its frequency over the one that the response is for
    double azimuth_rate = 0;    //!< degrees per sample
    double elevation_rate = 0;  //!< degrees per sample; it turns back at its limits
    int echo_of =
        -1; //!< the source whose signal it carries, or -1 for a signal of its own
    double phase = 0; //!< degrees by which its signal leads, at the array's origin
};

/*!
 * \brief Narrowband sources on an array, in white noise of power 1 per element.
 *
 * x = mixing (sum over sources of response(direction) signal) + noise
 *
 * Sample n depends on n and the seed alone (Threefry-2x32 with 13 rounds, then
 * Box-Muller), so it is the same however the stream is cut into calls.
 */
class SVRDOA_API simulator
{
public:
    //! \param mixing N x N gains and coupling, or empty for none
    simulator(const manifold& response, const std::vector<cfloat>& mixing, uint64_t seed);

    //! Their angles are those at the next sample.
    void set_emitters(const std::vector<emitter>& emitters);

    //! The emitters, at the angles that they have moved to by the next sample.
    std::vector<emitter> emitters() const;

    void set_response(const manifold& response, const std::vector<cfloat>& mixing);

    //! Writes the next \p count samples of each channel.
    void generate(cfloat* const* channels, size_t count);

    int elements() const { return d_scene.response.elements; }

    struct scene {
        manifold response;
        std::vector<cfloat> mixing;
        uint64_t seed;
        std::vector<emitter> emitters;
        uint64_t epoch; //!< the sample at which the emitters' angles held
    };

private:
    //! Of the elevation, in degrees. A level array that looks upwards has the ground
    //! below it.
    double lowest() const
    {
        const array_frame& frame = d_scene.response.frame;
        return frame.level && frame.elevation[0] >= 0 ? 0 : -90;
    }

    scene d_scene;
    uint64_t d_next = 0;
};

} // namespace gr::svrdoa::kernel
