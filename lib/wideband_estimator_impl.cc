// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/wideband_estimator.h>
#include "stages/azimuth_circle.h"
#include "stages/estimator_base.h"
#include <gnuradio/svrdoa/kernel/bin_background.h>
#include <gnuradio/svrdoa/kernel/bin_covariance.h>
#include <gnuradio/svrdoa/kernel/wideband.h>

namespace gr::svrdoa
{
namespace
{

class wideband_estimator_impl : public wideband_estimator, public estimator_base
{
public:
    wideband_estimator_impl(const kernel::array_model& array,
                            double frequency,
                            int bins,
                            int spectrum_points,
                            double message_rate,
                            bool records)
        : gr::block("wideband_estimator",
                    matrices_of(array.elements(), bins),
                    outputs(records, sizeof(float) * spectrum_points)),
          estimator_base(message_rate, records), d_bins(bins), d_array(array),
          d_frequency(frequency), d_circle(spectrum_points)
    {
    }

    void set_array(const kernel::array_model& array, double frequency) override
    {
        const std::lock_guard lock(d_mutex);
        kernel::require_same_elements(d_array.elements(), array.elements());
        d_array = array;
        if (!std::isnan(frequency))
            d_frequency = frequency;
        d_tuning.reset();
    }

private:
    int most_sources() const override { return d_array.most_sources(); }

    double working_frequency() const override
    {
        const double tagged = d_facts.frequency.value();
        return std::isnan(tagged) ? d_frequency : tagged;
    }

    void estimate(const void* items,
                  size_t count,
                  kernel::estimate* found,
                  void* extra) override
    {
        tune();
        const size_t size = d_bins * d_array.elements() * d_array.elements();
        for (size_t k = 0; k < count; ++k, found += room()) {
            const gr_complex* matrices = static_cast<const gr_complex*>(items) + k * size;
            std::fill_n(found, room(), kernel::no_estimate);
            if (d_background)
                matrices = d_background->clean(matrices);
            if (d_estimator)
                d_estimator->estimate_all(matrices, wanted_sources(), room(), found);
            if (extra)
                write_spectrum(matrices,
                               found->elevation,
                               static_cast<float*>(extra) + k * d_circle.size());
        }
    }

    void write_spectrum(const gr_complex* matrices, float elevation, float* decibels)
    {
        const size_t points = d_circle.size();
        if (std::isnan(elevation))
            return void(std::fill_n(decibels, points, NAN));
        d_estimator->spectrum(matrices, d_circle.at(elevation), decibels);
        const float peak = *std::max_element(decibels, decibels + points);
        for (size_t k = 0; k < points; ++k)
            decibels[k] = 4.3429448f * (decibels[k] - peak);
    }

    void tune()
    {
        const double centre = working_frequency(), rate = std::fmax(d_facts.rate(), 0),
                     width =
                         d_facts.channel_bandwidth > 0 ? d_facts.channel_bandwidth : rate,
                     snapshots = std::fmax(d_facts.snapshots, 2);
        std::string obstacle =
            rate ? wrong_frequency(d_facts.calibrated_for, centre - d_facts.offset())
                 : "a wide signal needs the sample rate";
        const std::tuple tuning(
            centre, rate, width, snapshots, obstacle.empty(), d_facts.background);
        if (std::exchange(d_tuning, tuning) == tuning)
            return;
        d_estimator.reset();
        d_background.reset();
        const int elements = d_array.elements();
        if (const auto quiet = d_facts.quiet(d_bins * elements * elements);
            !quiet.covariance.empty())
            d_background.emplace(quiet, elements, snapshots);
        try {
            if (obstacle.empty())
                d_estimator.emplace(d_array,
                                    kernel::bin_frequencies(centre, rate, width, d_bins),
                                    snapshots);
        } catch (const std::invalid_argument& reason) {
            obstacle = reason.what();
        }
        if (!obstacle.empty())
            d_logger->warn("no bearings: {}", obstacle);
    }

    const size_t d_bins;
    kernel::array_model d_array;
    double d_frequency;
    azimuth_circle d_circle;
    std::optional<std::tuple<double, double, double, double, bool, pmt::pmt_t>> d_tuning;
    std::optional<kernel::wideband> d_estimator;
    std::optional<kernel::bin_background> d_background;
};

} // namespace

wideband_estimator::sptr wideband_estimator::make(const kernel::array_model& array,
                                                  double frequency,
                                                  int bins,
                                                  int spectrum_points,
                                                  double message_rate,
                                                  bool records)
{
    kernel::check_bins(array.elements(), bins);
    return gnuradio::make_block_sptr<wideband_estimator_impl>(
        array,
        frequency,
        bins,
        azimuth_circle::checked(spectrum_points),
        message_rate,
        records);
}

} // namespace gr::svrdoa
