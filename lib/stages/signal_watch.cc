// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal_watch.h"

#include <volk/volk.h>
#include <algorithm>

namespace gr::svrdoa
{

namespace
{
// In frames.
constexpr uint64_t longest_pause = 512, pause_when_weak = 4, pause_when_busy = 16;
constexpr size_t least_samples = 128;
} // namespace

size_t signal_watch::frame_for(double rate)
{
    size_t frame = 1024;
    while (frame > least_samples && frame > rate / 25)
        frame /= 2;
    return frame;
}

double signal_watch::in_steps(double share)
{
    return share > 0.97
               ? 1
               : std::exp2(std::floor(16 * std::log2(std::max(share, 1e-6)) + 1e-6) / 16);
}

signal_watch::signal_watch(int channels, size_t frame)
    : d_channels(channels), d_transform(frame), d_spectra(channels, frame),
      d_whitened(channels, frame), d_noise(channels, frame), d_finder(channels, frame),
      d_isolated_rows(channels)
{
}

void signal_watch::begin(const task& next, bool same_band)
{
    d_task = next;
    if (!same_band || !d_labels)
        d_labels.emplace(next.rate, frame());
    d_noise.clear();
    d_found = {};
    d_found.independence = next.most_independent;
    d_frames = d_looked = d_next_look = d_noise_measured = d_changed = d_looks = 0;
    d_noise_share = 1;
    d_packet_share = 0;
    d_reference = 0;
    d_idle = true;
    d_isolating = false;
}

void signal_watch::clear_background()
{
    d_whitener = {};
    d_spurs.clear();
}

double signal_watch::set_background(const gr_complex* const* channels,
                                    size_t count,
                                    const std::vector<gr_complex>& covariance)
{
    const int watched = d_spectra.channels();
    std::vector<gr_complex> corner;
    for (int k = 0; k < watched * watched; ++k)
        corner.push_back(covariance[k / watched * d_channels + k % watched]);
    d_whitener = kernel::whitener(corner, watched);

    const size_t frames = std::min<size_t>(count / frame(), 64);
    d_spurs.assign(frame(), 0);
    d_noise.clear();
    for (size_t index = 0; index < frames; ++index) {
        const gr_complex* rows[kernel::frame_spectra::most_channels];
        for (int n = 0; n < watched; ++n)
            rows[n] = channels[n] + index * frame();
        const kernel::frame_spectra& spectra = transform_frame(rows, frame());
        d_noise.measure(spectra, frame());
        for (size_t k = 0; k < watched * frame(); ++k)
            d_spurs[k % frame()] += 4 * std::norm(spectra.row(0)[k]) / frames;
    }
    std::vector<float> sorted = d_spurs;
    std::nth_element(sorted.begin(), sorted.begin() + frame() / 2, sorted.end());
    for (float& level : d_spurs)
        level = level > 2 * sorted[frame() / 2] ? level : 0;
    const double share = d_noise.independence();
    d_noise.clear();
    return share;
}

//! Writes the spectrum from the lowest frequency on.
void signal_watch::transform(const gr_complex* samples,
                             size_t count,
                             gr_complex* spectrum)
{
    gr_complex* in = d_transform.get_inbuf();
    std::fill(std::copy_n(samples, count, in), in + frame(), 0);
    d_transform.execute();
    const gr_complex* out = d_transform.get_outbuf();
    std::rotate_copy(out, out + frame() / 2, out + frame(), spectrum);
}

kernel::frame_spectra& signal_watch::transform_frame(const gr_complex* const* channels,
                                                     size_t count)
{
    for (int n = 0; n < d_spectra.channels(); ++n)
        transform(channels[n], count, d_spectra.row(n));
    if (d_whitener.empty())
        return d_spectra;
    d_whitened.mix(d_spectra, d_whitener.matrix.data());
    return d_whitened;
}

bool signal_watch::has_changed(const kernel::fingerprint& now) const
{
    bool same = now.power <= 2 * d_print.power && d_print.power <= 2 * now.power;
    for (int k : {0, 1}) {
        // Chance, and how far the signal's own modulation turns the correlation.
        const double lag = kernel::fingerprint::lags[k],
                     size = std::norm(now.correlations[k]);
        const double chance =
            5 * std::sqrt(std::max(1 - size, 0.0) / (d_noise_share * frame()));
        const double turn =
            d_wander > 0 ? 4 * 2 * M_PI * lag * d_wander / d_task.rate : 0;
        const double allowed =
            std::max(chance, 0.04 + 0.01 * lag) + turn * std::sqrt(size);
        same &=
            std::norm(now.correlations[k] - d_print.correlations[k]) <= allowed * allowed;
    }
    return !same;
}

const gr_complex* const* signal_watch::before(const gr_complex* const* channels,
                                              size_t count)
{
    ++d_frames;
    const auto print = kernel::fingerprint::of(channels[d_reference], count);
    const bool changed = has_changed(print);
    if (count >= least_samples && (changed || d_frames >= d_next_look))
        look(channels, count, changed);
    return d_isolating ? isolate(channels, count) : channels;
}

//! Whether the channels are more alike than chance makes them.
bool signal_watch::shows_signal(const gr_complex* matrices, size_t made) const
{
    const int watched = d_spectra.channels();
    gr_complex sums[kernel::frame_spectra::most_channels]
                   [kernel::frame_spectra::most_channels] = {};
    for (size_t k = 0; k < made; ++k, matrices += d_channels * d_channels)
        for (int i = 0; i < watched; ++i)
            for (int j = i; j < watched; ++j)
                sums[i][j] += matrices[i * d_channels + j];
    double coherence = 0;
    for (int i = 0; i < watched; ++i)
        for (int j = i + 1; j < watched; ++j)
            coherence += std::norm(std::complex<double>(sums[i][j])) /
                         (double(sums[i][i].real()) * sums[j][j].real() + 1e-300);
    const double pairs = watched * (watched - 1) / 2;
    const double samples = d_noise_share * (d_task.window + (made - 1) * d_task.hop);
    return coherence * samples > pairs + 3 * std::sqrt(pairs) + 3;
}

// A fingerprint misses the start of a signal that is well below the noise.
void signal_watch::after(const gr_complex* const* channels,
                         size_t count,
                         const gr_complex* matrices,
                         size_t made)
{
    if (d_task.finds_signal && d_idle && d_looked < d_frames && made &&
        count >= least_samples && shows_signal(matrices, made))
        look(channels, count, false);
}

void signal_watch::look(const gr_complex* const* channels, size_t count, bool changed)
{
    kernel::frame_spectra& spectra = transform_frame(channels, count);
    // The noise is steadier than the signals, so a restless band need not measure it each
    // time.
    const bool restless = changed && d_frames - d_changed < pause_when_busy / 4;
    const uint64_t pause =
        restless || !changed ? std::min(d_frames / 8, pause_when_busy) : 0;
    if (!d_noise.known() || (count == frame() && d_frames - d_noise_measured >= pause))
        measure_noise(channels, count, spectra);
    d_changed = changed ? d_frames : d_changed;
    d_looked = d_frames;
    ++d_looks;
    d_next_look = d_frames + std::min(d_looks * d_looks, longest_pause);

    d_print = {};
    for (int n = 0; n < spectra.channels(); ++n) {
        const auto print = kernel::fingerprint::of(channels[n], count);
        if (std::norm(print.correlations[0]) * print.power >=
            std::norm(d_print.correlations[0]) * d_print.power) {
            d_print = print;
            d_reference = n;
        }
    }
    if (d_task.finds_signal)
        find_signal(spectra);

    const double share = d_isolating ? d_isolated_share : d_noise_share;
    d_found.independence = in_steps(std::min(share, d_task.most_independent));
}

void signal_watch::measure_noise(const gr_complex* const* channels,
                                 size_t count,
                                 const kernel::frame_spectra& spectra)
{
    d_noise.measure(spectra, count);
    d_noise_measured = d_frames;
    d_noise_share = d_noise.independence();
    // Short packets that are stored end to end differ from each other as narrow noise
    // does.
    const size_t window = d_task.window;
    if (d_noise_share < 1 && d_task.hop == d_task.window && window >= 4 &&
        3 * window <= count) {
        const size_t first = (window - (d_frames - 1) * frame() % window) % window;
        // A few packets may join smoothly by chance, so what was seen before fades
        // slowly.
        d_packet_share =
            std::max(0.9 * d_packet_share,
                     kernel::independence_of_packets(
                         channels, spectra.channels(), first, count, window));
        d_noise_share = std::max(d_noise_share, d_packet_share);
    }
}

void signal_watch::find_signal(kernel::frame_spectra& spectra)
{
    for (size_t k = 0; k < d_spurs.size(); ++k) {
        float power = 0;
        for (int n = 0; d_spurs[k] > 0 && n < spectra.channels(); ++n)
            power += std::norm(spectra.row(n)[k]);
        if (power < d_spurs[k])
            spectra.clear(k, 1);
    }
    const auto signal = d_finder.find(spectra, d_noise.levels());
    d_idle = !signal;
    d_wander = 0;
    d_found.others = !d_finder.wanted_bins().empty();
    d_isolating = d_task.isolates && d_found.others;
    if (d_isolating) {
        d_isolated_share = d_noise.independence_within(d_finder.wanted_bins());
        // A short window needs most of its samples, or no signal could be told from
        // noise.
        d_isolating = d_task.window * d_isolated_share >= 8 ||
                      d_isolated_share > 0.5 * d_noise_share;
    }
    const auto hurry = [&](uint64_t pause) {
        d_next_look = std::min(d_next_look, d_frames + pause);
    };
    if (d_isolating)
        hurry(pause_when_busy);
    if (signal && signal->wide())
        d_found.offset = NAN;
    else if (signal) {
        const auto label = d_labels->label_of(*signal);
        d_found.offset = label.hertz;
        d_wander = label.wander;
        hurry(label.moving ? 1 : 1 + label.count * label.count / 32);
        if (std::abs(d_print.correlations[1]) < 0.15f &&
            std::abs(d_print.correlations[0]) < 0.15f)
            hurry(pause_when_weak);
    }
}

const gr_complex* const* signal_watch::isolate(const gr_complex* const* channels,
                                               size_t count)
{
    const size_t size = frame(), half = size / 2;
    const float* wanted = d_finder.wanted_bins().data();
    gr_complex *in = d_transform.get_inbuf(), *out = d_transform.get_outbuf();
    d_isolated.resize(d_channels * size);
    for (int n = 0; n < d_channels; ++n) {
        gr_complex* own = &d_isolated[n * size];
        const bool transformed = d_looked == d_frames && n < d_spectra.channels();
        if (!transformed)
            transform(channels[n], count, own);
        const gr_complex* spectrum = transformed ? d_spectra.row(n) : own;
        // A forward transform of the conjugate is the conjugate of the inverse one.
        volk_32fc_32f_multiply_32fc(in, spectrum + half, wanted + half, half);
        volk_32fc_32f_multiply_32fc(in + half, spectrum, wanted, half);
        volk_32fc_conjugate_32fc(in, in, size);
        d_transform.execute();
        volk_32fc_conjugate_32fc(out, out, size);
        volk_32f_s32f_multiply_32f(reinterpret_cast<float*>(own),
                                   reinterpret_cast<float*>(out),
                                   1.0f / size,
                                   2 * size);
        d_isolated_rows[n] = own;
    }
    return d_isolated_rows.data();
}

} // namespace gr::svrdoa
