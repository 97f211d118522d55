// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>
#include <memory>

namespace gr::svrdoa::kernel
{

class product_sums;

//! The spectra of one frame on a few channels, and the arithmetic that looks at them.
class SVRDOA_API frame_spectra
{
public:
    //! More channels would cost more, and tell little more about a spectrum.
    static constexpr int most_channels = 8;
    using vector = std::array<cfloat, most_channels>;

    //! \param bins a multiple of 32, from the lowest frequency on
    frame_spectra(int channels, size_t bins);
    ~frame_spectra();

    int channels() const { return d_channels; }
    size_t bins() const { return d_bins; }
    cfloat* row(int channel) { return &d_values[channel * d_bins]; }
    const cfloat* row(int channel) const { return &d_values[channel * d_bins]; }

    void copy(const frame_spectra& other, size_t first, size_t count);
    void clear(size_t first, size_t count);

    //! Takes \p other, with each bin multiplied by a row-major matrix.
    void mix(const frame_spectra& other, const cfloat* matrix);

    struct component {
        vector direction; //!< of length 1, or 0
        float power;      //!< along it, summed over the bins
        float rest;       //!< the same for each of the other dimensions
    };

    //! The principal component of some bins, after this many steps of power iteration.
    component principal(size_t first, size_t count, int steps) const;

    /*!
     * \brief Writes each bin's power along a unit vector, and across it, at the bin's
     * index.
     * \param first, count multiples of 32
     * \param remove leave only the part across it in the spectra
     */
    void split(size_t first,
               size_t count,
               const vector& direction,
               bool remove,
               float* along,
               float* across);

private:
    int d_channels;
    size_t d_bins;
    std::vector<cfloat> d_values;
    std::unique_ptr<product_sums> d_sums;
};

//! A channel's power and its correlation at two lags: a cheap sign that its spectrum
//! changed.
struct SVRDOA_API fingerprint {
    static constexpr size_t lags[] = {1, 16};

    static fingerprint of(const cfloat* samples, size_t count);

    float power = 0;
    cfloat correlations[2] = {}; //!< as shares of the power
};

} // namespace gr::svrdoa::kernel
