// SPDX-License-Identifier: GPL-3.0-or-later
// Checks that need no Python, so that they run under an emulator too. tests/ has the full
// ones.
#include <gnuradio/svrdoa/kernel/bin_covariance.h>
#include <gnuradio/svrdoa/kernel/delay_line.h>
#include <gnuradio/svrdoa/kernel/svr_cfa.h>
#include <gnuradio/svrdoa/kernel/covariance.h>
#include <gnuradio/svrdoa/kernel/music.h>
#include <gnuradio/svrdoa/kernel/simulator.h>
#include <gnuradio/svrdoa/kernel/sources.h>
#include <gnuradio/svrdoa/kernel/targets.h>
#include <boost/test/unit_test.hpp>
#include <random>

using namespace gr::svrdoa::kernel;

namespace
{

constexpr int elements = 5, snapshots = 1001;
constexpr double frequency = 299792458.0; // a wavelength of 1 m

array_model clockwise_ring()
{
    std::vector<point> positions;
    for (int n = 0; n < elements; ++n)
        positions.push_back({0.25 * std::cos(2 * M_PI * n / elements),
                             -0.25 * std::sin(2 * M_PI * n / elements)});
    return array_model(positions);
}

estimate music_on(const std::vector<cfloat>& samples, int length)
{
    cfloat matrix[elements * elements];
    covariance(samples.data(), 1, elements, length, matrix);
    const tuned_array array(clockwise_ring(), frequency);
    estimate found;
    music(array, window(array, length), matrix, 1, &found);
    return found;
}

std::vector<cfloat> random_samples(size_t count)
{
    std::mt19937 generator(count);
    std::normal_distribution<float> normal;
    std::vector<cfloat> samples(count);
    for (cfloat& sample : samples)
        sample = {normal(generator), normal(generator)};
    return samples;
}

//! The worst error of a matrix, where sample k of channel n is samples[n across + k
//! along].
double covariance_error(const cfloat* matrix,
                        const cfloat* samples,
                        int channels,
                        int length,
                        size_t across,
                        size_t along)
{
    double worst = 0;
    for (int i = 0; i < channels; ++i) {
        for (int j = 0; j < channels; ++j) {
            std::complex<double> sum;
            for (int k = 0; k < length; ++k)
                sum += samples[i * across + k * along] *
                       std::conj(samples[j * across + k * along]);
            const double error =
                std::abs(cfloat(sum / double(length)) - matrix[i * channels + j]);
            worst = error <= worst ? worst : error; // keeps a NaN
        }
    }
    return worst;
}

double phase_of(const array_model& array, int n, double azimuth, double elevation)
{
    const double x = array.centred_positions()[n][0], y = array.centred_positions()[n][1];
    const double around = azimuth * M_PI / 180;
    return 2 * M_PI * std::cos(elevation * M_PI / 180) *
           (x * std::cos(around) + y * std::sin(around));
}

//! On a ring, symmetry gives the weights without training: each support vector's own
//! heading.
svr ring_regression(const array_model& ring)
{
    std::vector<float> support, weights;
    const double length = 2 * M_PI * 0.25 * elements / std::sqrt(2.0);
    for (int azimuth = 0; azimuth < 360; azimuth += 30) {
        for (int i = 0; i < elements; ++i)
            for (int j = i + 1; j < elements; ++j)
                support.push_back(
                    (phase_of(ring, i, azimuth, 0) - phase_of(ring, j, azimuth, 0)) /
                    length);
        weights.push_back(std::cos(azimuth * M_PI / 180));
        weights.push_back(std::sin(azimuth * M_PI / 180));
    }
    return svr(pair_count(elements), support, weights, {0, 0}, 0.5f);
}

} // namespace

BOOST_AUTO_TEST_CASE(covariances_match_plain_sums_at_odd_lengths)
{
    for (const auto& target : vector_targets()) {
        BOOST_TEST_MESSAGE("target " << target);
        set_vector_target(target);
        for (int channels : {3, 5, 8, 13}) {
            for (int length : {1, 7, 33, 1031}) {
                const auto samples = random_samples(channels * length);
                std::vector<cfloat> matrix(channels * channels);
                covariance(samples.data(), 1, channels, length, matrix.data());
                BOOST_TEST(
                    covariance_error(
                        matrix.data(), samples.data(), channels, length, length, 1) <
                        5e-6,
                    target);
            }
            constexpr int bins = 32, frames = 11;
            const auto spectra = random_samples(frames * channels * bins);
            bin_covariance per_bin(channels, bins);
            for (int k = 0; k < frames * channels; ++k)
                per_bin.add(k % channels, &spectra[k * bins]);
            std::vector<cfloat> matrices(bins * channels * channels);
            per_bin.take(matrices.data());
            for (int bin = 0; bin < bins; ++bin)
                BOOST_TEST(covariance_error(&matrices[bin * channels * channels],
                                            &spectra[bin],
                                            channels,
                                            frames,
                                            bins,
                                            channels * bins) < 5e-6,
                           target);
        }
    }
}

BOOST_AUTO_TEST_CASE(both_estimators_find_exact_directions_and_refuse_bad_matrices)
{
    constexpr int count = 21, size = elements * elements;
    const array_model ring = clockwise_ring();
    std::vector<cfloat> matrices;
    for (int k = 0; k < count; ++k)
        for (int i = 0; i < elements; ++i)
            for (int j = 0; j < elements; ++j)
                matrices.push_back(
                    cfloat(std::polar(10.0,
                                      phase_of(ring, i, 17 * k + 1, 35) -
                                          phase_of(ring, j, 17 * k + 1, 35))) +
                    float(i == j));
    std::fill_n(&matrices[3 * size], size, cfloat());
    matrices[6 * size + 1] = NAN;
    matrices[9 * size] = INFINITY;
    for (const auto& target : vector_targets()) {
        set_vector_target(target);
        const tuned_array array(ring, frequency);
        estimate found[2][count];
        svr_cfa(ring, ring_regression(ring))
            .from_matrices(array, window(array, 100), matrices.data(), count, found[0]);
        music(array, window(array, 100), matrices.data(), count, found[1]);
        for (const auto& own : found) {
            for (int k = 0; k < count; ++k) {
                const bool good = k != 3 && k != 6 && k != 9;
                BOOST_TEST(own[k].valid == good, target << " " << k);
                const float error =
                    std::hypot(own[k].azimuth - (17 * k + 1), own[k].elevation - 35);
                BOOST_TEST((good ? error < 5e-3 && std::abs(own[k].snr_db - 10) < 0.1
                                 : std::isnan(error)),
                           target << " " << k);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(a_second_source_and_an_echo_are_both_found)
{
    const array_model ring = clockwise_ring();
    const auto wave = [&](int n, double amplitude, double azimuth) {
        return std::polar(amplitude, phase_of(ring, n, azimuth, 0));
    };
    for (const auto& target : vector_targets()) {
        set_vector_target(target);
        const tuned_array array(ring, frequency);
        const svr_cfa model(ring, ring_regression(ring));
        for (const double coherence : {0, 1}) {
            std::vector<cfloat> matrix;
            for (int k = 0; k < elements * elements; ++k) {
                const int i = k / elements, j = k % elements;
                const auto first = wave(j, 10, 70), second = wave(j, 5, 190);
                matrix.emplace_back(
                    wave(i, 10, 70) * std::conj(first + coherence * second) +
                    wave(i, 5, 190) * std::conj(second + coherence * first) +
                    double(i == j));
            }
            estimate found[2];
            estimate_all(
                &model, array, window(array, 1000), matrix.data(), 1, 2, 2, found);
            BOOST_TEST((found[0].valid && found[1].valid), target << " " << coherence);
            BOOST_TEST(std::hypot(found[0].azimuth - 70, found[1].azimuth - 190) < 0.5,
                       target << " " << coherence);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_delay_line_delays_a_tone_by_a_fraction_of_a_sample)
{
    constexpr double cycles = 0.42, delay = 18.37;
    std::vector<cfloat> tone, delayed(101);
    for (int k = 0; k < 101; ++k)
        tone.push_back(cfloat(std::polar(1.0, 2 * M_PI * cycles * k)));
    for (const auto& target : vector_targets()) {
        set_vector_target(target);
        delay_line line({0, 2}, delay);
        line.process(tone.data(), 50, delayed.data());
        line.process(&tone[50], 51, &delayed[50]);
        for (int k = 40; k < 101; ++k) {
            const cfloat expected(
                std::polar(2.0, 2 * M_PI * cycles * (k - delay) + M_PI / 2));
            BOOST_TEST(std::abs(delayed[k] - expected) < 3e-3, target);
        }
    }
}

BOOST_AUTO_TEST_CASE(music_reads_phases_worked_out_by_hand)
{
    std::vector<cfloat> samples;
    for (double degrees : {77.94, -18.71, -89.51, -36.61, 66.88})
        samples.push_back(cfloat(std::polar(1.0, degrees * M_PI / 180)));
    for (const auto& target : vector_targets()) {
        set_vector_target(target);
        BOOST_TEST(std::abs(music_on(samples, 1).azimuth - 30) < 0.01, target);
    }
}

BOOST_AUTO_TEST_CASE(music_finds_a_simulated_source)
{
    for (const auto& target : vector_targets()) {
        set_vector_target(target);
        simulator source(manifold(clockwise_ring(), frequency), {}, 1);
        source.set_emitters({{247, 35, 20}});
        std::vector<cfloat> samples(elements * snapshots);
        cfloat* channels[elements];
        for (int n = 0; n < elements; ++n)
            channels[n] = &samples[n * snapshots];
        source.generate(channels, snapshots);
        const estimate found = music_on(samples, snapshots);
        BOOST_TEST(found.valid, target);
        BOOST_TEST(std::abs(found.azimuth - 247) < 0.3, target);
        BOOST_TEST(std::abs(found.elevation - 35) < 0.5, target);
    }
}
