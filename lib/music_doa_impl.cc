// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/music_doa.h>
#include "kernel/require.h"
#include "stages/estimator_base.h"
#include "stages/tuner.h"

namespace gr::svrdoa
{
namespace
{

constexpr int most_spectrum_points = 36000;

class music_doa_impl : public music_doa, public estimator_base, public tuner
{
public:
    music_doa_impl(const kernel::array_model& array,
                   double frequency,
                   int spectrum_points,
                   double message_rate,
                   double snapshots,
                   bool records)
        : gr::block("music_doa",
                    matrices_of(array.elements()),
                    outputs(records, sizeof(float) * spectrum_points)),
          estimator_base(message_rate, records),
          tuner(array, frequency, snapshots, d_mutex, d_logger), d_x(spectrum_points),
          d_y(spectrum_points), d_z(spectrum_points)
    {
        for (int k = 0; k < spectrum_points; ++k)
            d_azimuth_vectors.push_back(
                gr_complex(std::polar(1.0, 2 * M_PI * k / spectrum_points)));
    }

    void set_spectrum(kernel::spectrum_kind kind, int sources) override
    {
        const std::lock_guard lock(d_mutex);
        kernel::require(sources >= 1 && sources < elements(),
                        "the spectrum takes 1 to ",
                        elements() - 1,
                        " sources, not ",
                        sources);
        d_kind = kind;
        d_sources = sources;
    }

private:
    double working_frequency() const override { return frequency(); }

    void estimate(const void* items,
                  size_t count,
                  kernel::estimate* found,
                  void* extra) override
    {
        const auto* matrices = static_cast<const gr_complex*>(items);
        if (follow(d_facts))
            kernel::music(tuned(), window(), matrices, count, found);
        else
            std::fill_n(found, count, kernel::no_estimate);
        const size_t matrix_size = elements() * elements();
        for (size_t k = 0; extra && k < count; ++k)
            write_spectrum(matrices + k * matrix_size,
                           found[k].elevation,
                           static_cast<float*>(extra) + k * d_azimuth_vectors.size());
    }

    void write_spectrum(const gr_complex* matrix, float elevation, float* decibels)
    {
        const size_t points = d_azimuth_vectors.size();
        if (std::isnan(elevation)) {
            std::fill_n(decibels, points, NAN);
            return;
        }
        const float radius = std::cos(elevation * M_PI / 180);
        for (size_t k = 0; k < points; ++k) {
            d_x[k] = radius * d_azimuth_vectors[k].real();
            d_y[k] = radius * d_azimuth_vectors[k].imag();
        }
        std::fill(d_z.begin(), d_z.end(), std::sin(elevation * M_PI / 180));
        kernel::spectrum(tuned().response(),
                         matrix,
                         d_kind,
                         d_sources,
                         {d_x.data(), d_y.data(), d_z.data(), points},
                         decibels);
        kernel::to_decibels_below_peak(decibels, points);
    }

    kernel::spectrum_kind d_kind = kernel::spectrum_kind::music;
    int d_sources = 1;
    std::vector<gr_complex> d_azimuth_vectors;
    std::vector<float> d_x, d_y, d_z;
};

} // namespace

music_doa::sptr music_doa::make(const kernel::array_model& array,
                                double frequency,
                                int spectrum_points,
                                double message_rate,
                                double snapshots,
                                bool records)
{
    kernel::require(spectrum_points >= 1 && spectrum_points <= most_spectrum_points,
                    "the spectrum must have 1 to ",
                    most_spectrum_points,
                    " points, not ",
                    spectrum_points);
    return gnuradio::make_block_sptr<music_doa_impl>(
        array, frequency, spectrum_points, message_rate, snapshots, records);
}

} // namespace gr::svrdoa
