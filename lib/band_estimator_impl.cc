// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/band_estimator.h>
#include "kernel/require.h"
#include "stages/judge.h"
#include "stream/scheduler.h"
#include "stream/stream_facts.h"
#include <gnuradio/svrdoa/kernel/band_estimator.h>
#include <gnuradio/svrdoa/kernel/bin_covariance.h>
#include <mutex>

namespace gr::svrdoa
{
namespace
{

class band_estimator_impl : public band_estimator, public judge
{
public:
    band_estimator_impl(const kernel::array_model& array,
                        const kernel::svr& regression,
                        double frequency,
                        int bins)
        : gr::block(
              "band_estimator",
              gr::io_signature::make(
                  1, 1, sizeof(gr_complex) * bins * array.elements() * array.elements()),
              gr::io_signature::makev(
                  1, 4, {int(sizeof(kernel::record)), int(bins * sizeof(float))})),
          d_bins(bins), d_array(array), d_regression(regression), d_frequency(frequency)
    {
        set_tag_propagation_policy(TPP_DONT);
        size_output_buffers(*this);
    }

    void set_model(const kernel::array_model& array,
                   const kernel::svr& regression,
                   double frequency) override
    {
        const std::lock_guard lock(d_mutex);
        kernel::require_same_elements(d_array.elements(), array.elements());
        kernel::svr_cfa(array, regression);
        d_array = array;
        d_regression = regression;
        d_frequency = frequency;
        d_tuning.reset();
    }

    bool start() override
    {
        const std::lock_guard lock(d_mutex);
        if (d_runs.is_new_run(*this))
            forget_faults();
        if (nitems_read(0) == 0) {
            d_facts = {};
            d_records.clear();
        }
        return true;
    }

    void forecast(int, gr_vector_int& required) override
    {
        required[0] = d_records.empty();
    }

    // A call takes one window, whose records may need several calls to go out.
    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& output_items) override
    {
        const std::lock_guard lock(d_mutex);
        if (d_records.empty()) {
            const uint64_t item = nitems_read(0);
            for (const gr::tag_t& tag : tags_between(*this, item, item + 1)) {
                d_facts.read(tag);
                for (size_t port = 0; port < output_items.size(); ++port)
                    add_item_tag(
                        port, nitems_written(port), tag.key, tag.value, tag.srcid);
            }
            estimate(static_cast<const gr_complex*>(input_items[0]),
                     d_facts.window_at(item));
            write_bins(output_items);
            consume_each(1);
        }
        const size_t count = std::min<size_t>(d_records.size(), noutput_items);
        std::copy_n(
            d_records.begin(), count, static_cast<kernel::record*>(output_items[0]));
        d_records.erase(d_records.begin(), d_records.begin() + count);
        produce(0, count);
        return WORK_CALLED_PRODUCE;
    }

private:
    void estimate(const gr_complex* matrices, kernel::record window)
    {
        if (std::isnan(window.frequency))
            window.frequency = d_frequency;
        tune(window.frequency);
        if (!d_estimator)
            return d_records.push_back(window);
        if (std::exchange(d_background, d_facts.background) != d_facts.background)
            d_estimator->set_background(
                d_facts.quiet(d_bins * d_array.elements() * d_array.elements()));
        d_estimator->estimate_window(matrices, window, squelch(), d_records);
        watch_health(&d_records[0].found,
                     1,
                     std::fmax(d_facts.length, 1),
                     d_facts.notices,
                     *d_logger);
        for (kernel::record& each : d_records)
            mark(each);
    }

    void tune(double centre)
    {
        const double rate = std::fmax(d_facts.rate(), 0),
                     snapshots = std::fmax(d_facts.snapshots, 4);
        std::string obstacle =
            rate ? wrong_frequency(d_facts.calibrated_for, centre - d_facts.offset())
                 : "a scan needs the sample rate";
        const std::tuple tuning(centre, rate, snapshots, obstacle.empty());
        if (std::exchange(d_tuning, tuning) == tuning)
            return;
        d_estimator.reset();
        d_background = nullptr;
        if (!obstacle.empty())
            return d_logger->warn("no bearings: {}", obstacle);
        d_estimator.emplace(d_array, d_regression, centre, rate, d_bins, snapshots);
        if (!d_estimator->obstacle().empty())
            d_logger->warn("no bearings in some or all of the band: {}",
                           d_estimator->obstacle());
    }

    void write_bins(gr_vector_void_star& outputs)
    {
        for (size_t port = 1; port < outputs.size(); ++port) {
            float* out = static_cast<float*>(outputs[port]);
            for (size_t bin = 0; bin < d_bins; ++bin) {
                const kernel::estimate& found =
                    d_estimator ? d_estimator->bins()[bin] : kernel::no_estimate;
                out[bin] = port == 1   ? found.power_db
                           : port == 2 ? kernel::shown_azimuth(found)
                                       : kernel::shown_elevation(found);
            }
            produce(port, 1);
        }
    }

    const size_t d_bins;
    std::mutex d_mutex;
    kernel::array_model d_array;
    kernel::svr d_regression;
    double d_frequency;
    stream_facts d_facts;
    run_watch d_runs;
    pmt::pmt_t d_background; //!< the one that d_estimator has
    std::optional<std::tuple<double, double, double, bool>> d_tuning;
    std::optional<kernel::band_estimator> d_estimator;
    std::vector<kernel::record> d_records; //!< those that have yet to go out
};

} // namespace

band_estimator::sptr band_estimator::make(const kernel::array_model& array,
                                          const kernel::svr& regression,
                                          double frequency,
                                          int bins)
{
    kernel::check_bins(array.elements(), bins);
    kernel::svr_cfa(array, regression); // these throw if they cannot work
    kernel::tuned_array(array, frequency);
    return gnuradio::make_block_sptr<band_estimator_impl>(
        array, regression, frequency, bins);
}

} // namespace gr::svrdoa
