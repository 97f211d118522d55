// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/simulator.h>
#include "require.h"
#include "scratch.h"
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/simulator.cc"
#include <hwy/foreach_target.h>

#include "manifold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

using word_tag = hn::RebindToUnsigned<float_tag>;
using word = hn::Vec<word_tag>;
constexpr word_tag words;

// Samples are made in blocks that start at multiples of this, whatever was asked for.
constexpr size_t block = 256;

HWY_INLINE word splat_word(uint32_t value) { return hn::Set(words, value); }

template <int Bits>
HWY_INLINE void mix(word& a, word& b)
{
    a = hn::Add(a, b);
    b = hn::Xor(hn::RotateRight<32 - Bits>(b), a);
}

template <int A, int B, int C, int D>
HWY_INLINE void four_rounds(word& a, word& b, const uint32_t* keys, uint32_t count)
{
    mix<A>(a, b);
    mix<B>(a, b);
    mix<C>(a, b);
    mix<D>(a, b);
    a = hn::Add(a, splat_word(keys[count % 3]));
    b = hn::Add(b, splat_word(keys[(count + 1) % 3] + count));
}

//! A word's top 24 bits as a fraction of 1.
HWY_INLINE real fraction(word bits)
{
    const auto top =
        hn::BitCast(hn::RebindToSigned<float_tag>(), hn::ShiftRight<8>(bits));
    return 0x1p-24f * hn::ConvertTo(d, top);
}

//! Complex Gaussian noise of power 1: the samples from \p first on of one of 256 streams.
HWY_INLINE complex gaussian(uint64_t seed, uint32_t stream, uint64_t first)
{
    const uint32_t low = seed, high = seed >> 32,
                   keys[] = {low, high, low ^ high ^ 0x1BD11BDA};
    word a = hn::Add(hn::Iota(words, 0), splat_word(uint32_t(first) + keys[0]));
    word b = splat_word((uint32_t(first >> 32) << 8 | stream) + keys[1]);
    four_rounds<13, 15, 26, 6>(a, b, keys, 1);
    four_rounds<17, 29, 16, 24>(a, b, keys, 2);
    four_rounds<13, 15, 26, 6>(a, b, keys, 3);
    mix<17>(a, b);
    return hn::Sqrt(hn::Abs(hn::Log(d, fraction(a) + 0x1p-24f))) * phasor(fraction(b));
}

//! The turns of a rotation in each lane, with the whole ones dropped in double precision.
HWY_INLINE real advancing(double start, double per_sample, double samples)
{
    const double turns = start + per_sample * samples;
    return hn::MulAdd(splat(float(per_sample)),
                      hn::Iota(d, 0),
                      splat(float(turns - std::floor(turns))));
}

//! The mixed response to \p source, times its amplitude, \p elapsed samples after the
//! epoch.
inline void steer(const simulator::scene& scene,
                  const emitter& source,
                  double elapsed,
                  complex* steering)
{
    const int elements = scene.response.elements;
    const complex around =
        phasor(advancing(source.azimuth / 360, source.azimuth_rate / 360, elapsed));
    const complex up =
        phasor(advancing(source.elevation / 360, source.elevation_rate / 360, elapsed));
    complex response[max_elements];
    const cosines world = {hn::Abs(up.re) * around, up.im};
    respond(scene.response,
            splat(float(source.frequency_ratio)) * to_own(scene.response.frame, world),
            response);
    const complex amplitude = splat(cfloat(
        std::polar(std::pow(10.0, source.snr_db / 20), source.phase * M_PI / 180)));
    for (int n = 0; n < elements; ++n) {
        complex sum = scene.mixing.empty() ? response[n] : complex_zero();
        for (int m = 0; m < elements && !scene.mixing.empty(); ++m)
            add_product(sum, splat(scene.mixing[n * elements + m]), response[m]);
        steering[n] = amplitude * sum;
    }
}

//! Fills \p samples, channel after channel, with the block that starts at \p start.
HWY_INLINE void
make_block(const simulator::scene& scene, uint64_t start, complex* samples)
{
    constexpr size_t vectors = block / lanes;
    const int elements = scene.response.elements;
    for (int n = 0; n < elements; ++n)
        for (size_t k = 0; k < vectors; ++k)
            samples[n * vectors + k] = gaussian(scene.seed, n, start + k * lanes);

    complex steering[max_elements];
    for (size_t index = 0; index < scene.emitters.size(); ++index) {
        const emitter& source = scene.emitters[index];
        const uint32_t stream =
            max_elements + (source.echo_of < 0 ? index : source.echo_of);
        const bool moving = source.azimuth_rate != 0 || source.elevation_rate != 0;
        for (size_t k = 0; k < vectors; ++k) {
            const uint64_t first = start + k * lanes;
            if (moving || k == 0)
                steer(scene, source, double(int64_t(first - scene.epoch)), steering);
            const complex wave = source.tone
                                     ? phasor(advancing(0, source.tone_offset, first))
                                     : gaussian(scene.seed, stream, first);
            for (int n = 0; n < elements; ++n)
                add_product(samples[n * vectors + k], steering[n], wave);
        }
    }
}

void run_generate(const simulator::scene& scene,
                  uint64_t first,
                  cfloat* const* channels,
                  size_t count)
{
    const int elements = scene.response.elements;
    float* memory = scratch(2 * block * elements);
    complex* samples = reinterpret_cast<complex*>(memory);
    for (size_t done = 0; done < count;) {
        const size_t skipped = (first + done) % block;
        const size_t some = std::min(block - skipped, count - done);
        make_block(scene, first + done - skipped, samples);
        for (int n = 0; n < elements; ++n) {
            float* own = memory + 2 * block * n;
            float* out = reinterpret_cast<float*>(channels[n] + done);
            for (size_t k = 0; k < block; k += lanes) {
                const complex sample = samples[(n * block + k) / lanes];
                hn::StoreInterleaved2(
                    sample.re, sample.im, d, (some == block ? out : own) + 2 * k);
            }
            if (some < block)
                std::memcpy(out, own + 2 * skipped, some * sizeof(cfloat));
        }
        done += some;
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_generate);

simulator::simulator(const manifold& response,
                     const std::vector<cfloat>& mixing,
                     uint64_t seed)
    : d_scene{response, {}, seed, {}, 0}
{
    set_response(response, mixing);
}

void simulator::set_response(const manifold& response, const std::vector<cfloat>& mixing)
{
    require(response.elements == elements(),
            "the simulator has ",
            elements(),
            " elements, not ",
            response.elements);
    require(mixing.empty() || mixing.size() == size_t(elements() * elements()),
            "the mixing matrix must be ",
            elements(),
            " x ",
            elements());
    d_scene.response = response;
    d_scene.mixing = mixing;
}

void simulator::set_emitters(const std::vector<emitter>& emitters)
{
    require(emitters.size() <= max_emitters,
            "there can be at most ",
            max_emitters,
            " sources, not ",
            emitters.size());
    for (const emitter& source : emitters) {
        require(std::isfinite(source.azimuth), "the azimuth cannot be ", source.azimuth);
        require(source.elevation >= lowest() && source.elevation <= 90,
                "the elevation must be from ",
                lowest(),
                " to 90 degrees, not ",
                source.elevation);
        require(std::isfinite(source.phase), "the phase cannot be ", source.phase);
        require(
            source.echo_of < int(emitters.size()), "there is no source ", source.echo_of);
        require(source.snr_db <= 150, "snr_db must be 150 or less, not ", source.snr_db);
        require(std::abs(source.tone_offset) <= 0.5,
                "a tone's offset must be within half the sample rate");
        require(std::abs(source.azimuth_rate) <= 180 &&
                    std::abs(source.elevation_rate) <= 180,
                "an angle's rate must be within 180 degrees per sample");
    }
    d_scene.emitters = emitters;
    d_scene.epoch = d_next;
}

std::vector<emitter> simulator::emitters() const
{
    const double elapsed = d_next - d_scene.epoch;
    std::vector<emitter> moved = d_scene.emitters;
    for (emitter& source : moved) {
        const double azimuth = source.azimuth + source.azimuth_rate * elapsed;
        source.azimuth = azimuth - 360 * std::floor(azimuth / 360);
        const double swing =
            std::remainder(source.elevation - lowest() + source.elevation_rate * elapsed,
                           2 * (90 - lowest()));
        source.elevation = lowest() + std::abs(swing);
        if (swing < 0)
            source.elevation_rate = -source.elevation_rate;
    }
    return moved;
}

void simulator::generate(cfloat* const* channels, size_t count)
{
    HWY_DYNAMIC_DISPATCH(run_generate)(d_scene, d_next, channels, count);
    d_next += count;
}

} // namespace gr::svrdoa::kernel
#endif
