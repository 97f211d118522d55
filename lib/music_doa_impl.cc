// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/music_doa.h>
#include "kernel/require.h"
#include "stages/azimuth_circle.h"
#include "stages/estimator_base.h"
#include "stages/tuner.h"
#include <gnuradio/svrdoa/kernel/sources.h>

namespace gr::svrdoa
{
namespace
{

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
          tuner(array, frequency, snapshots, d_mutex, d_logger), d_circle(spectrum_points)
    {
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
    int most_sources() const override { return tuner::most_sources(); }
    double working_frequency() const override { return frequency(); }

    void estimate(const void* items,
                  size_t count,
                  kernel::estimate* found,
                  void* extra) override
    {
        const auto* matrices = static_cast<const gr_complex*>(items);
        if (follow(d_facts))
            kernel::estimate_all(nullptr,
                                 tuned(),
                                 window(),
                                 matrices,
                                 count,
                                 wanted_sources(),
                                 room(),
                                 found);
        else
            std::fill_n(found, count * room(), kernel::no_estimate);
        const size_t matrix_size = elements() * elements();
        for (size_t k = 0; extra && k < count; ++k)
            write_spectrum(matrices + k * matrix_size,
                           found[k * room()].elevation,
                           static_cast<float*>(extra) + k * d_circle.size());
    }

    void write_spectrum(const gr_complex* matrix, float elevation, float* decibels)
    {
        const size_t points = d_circle.size();
        if (std::isnan(elevation)) {
            std::fill_n(decibels, points, NAN);
            return;
        }
        kernel::spectrum(tuned().response(),
                         matrix,
                         d_kind,
                         d_sources,
                         d_circle.at(elevation),
                         decibels);
        kernel::to_decibels_below_peak(decibels, points);
    }

    kernel::spectrum_kind d_kind = kernel::spectrum_kind::music;
    int d_sources = 1;
    azimuth_circle d_circle;
};

} // namespace

music_doa::sptr music_doa::make(const kernel::array_model& array,
                                double frequency,
                                int spectrum_points,
                                double message_rate,
                                double snapshots,
                                bool records)
{
    return gnuradio::make_block_sptr<music_doa_impl>(
        array,
        frequency,
        azimuth_circle::checked(spectrum_points),
        message_rate,
        snapshots,
        records);
}

} // namespace gr::svrdoa
