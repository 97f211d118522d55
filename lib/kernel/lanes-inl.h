// SPDX-License-Identifier: GPL-3.0-or-later
// Real and complex arithmetic on vectors. A lane holds one estimate or one sample.
#if defined(SVRDOA_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_LANES_INL_H
#undef SVRDOA_LANES_INL_H
#else
#define SVRDOA_LANES_INL_H
#endif

#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

namespace hn = hwy::HWY_NAMESPACE;

using float_tag = hn::ScalableTag<float>;
using real = hn::Vec<float_tag>;
using mask = hn::Mask<float_tag>;
constexpr float_tag d;
constexpr size_t lanes = hn::MaxLanes(float_tag());

constexpr float pi = 3.14159265358979f;
constexpr float two_pi = 2 * pi;
constexpr float degrees_per_radian = 180 / pi;
constexpr float tiny = 1e-30f;
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

HWY_INLINE real splat(float value) { return hn::Set(d, value); }
HWY_INLINE real zero() { return hn::Zero(d); }
HWY_INLINE real operator+(real a, float b) { return hn::Add(a, splat(b)); }
HWY_INLINE real operator-(real a, float b) { return hn::Sub(a, splat(b)); }
HWY_INLINE real operator-(float a, real b) { return hn::Sub(splat(a), b); }
HWY_INLINE real operator*(float a, real b) { return hn::Mul(splat(a), b); }
HWY_INLINE real operator/(float a, real b) { return hn::Div(splat(a), b); }
HWY_INLINE mask operator>(real a, float b) { return hn::Gt(a, splat(b)); }
HWY_INLINE mask operator<(real a, float b) { return hn::Lt(a, splat(b)); }
HWY_INLINE real at_least(real a, float bound) { return hn::Max(a, splat(bound)); }
HWY_INLINE real at_most(real a, float bound) { return hn::Min(a, splat(bound)); }
HWY_INLINE real clamp(real a, float low, float high)
{
    return at_most(at_least(a, low), high);
}
HWY_INLINE real choose(mask which, real yes, real no)
{
    return hn::IfThenElse(which, yes, no);
}
HWY_INLINE bool any(mask which) { return !hn::AllFalse(d, which); }
HWY_INLINE real inverse_root(real a) { return 1.0f / hn::Sqrt(at_least(a, tiny)); }
HWY_INLINE real decibels(real power) { return 4.34294482f * hn::Log(d, power); }

//! choose() for a struct that holds nothing but vectors.
template <class Vectors>
HWY_INLINE Vectors choose_all(mask which, const Vectors& yes, Vectors no)
{
    real* chosen = reinterpret_cast<real*>(&no);
    for (size_t k = 0; k < sizeof(Vectors) / sizeof(real); ++k)
        chosen[k] = choose(which, reinterpret_cast<const real*>(&yes)[k], chosen[k]);
    return no;
}

//! Swaps two structs of vectors in some lanes.
template <class Vectors>
HWY_INLINE void exchange(mask which, Vectors& a, Vectors& b)
{
    const Vectors first = choose_all(which, b, a);
    b = choose_all(which, a, b);
    a = first;
}

struct complex {
    real re, im;
};

HWY_INLINE complex splat(std::complex<float> value)
{
    return {splat(value.real()), splat(value.imag())};
}
HWY_INLINE complex complex_zero() { return {zero(), zero()}; }
HWY_INLINE complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE complex operator*(real a, complex b) { return {a * b.re, a * b.im}; }
HWY_INLINE complex conj(complex a) { return {a.re, hn::Neg(a.im)}; }
HWY_INLINE complex choose(mask which, complex yes, complex no)
{
    return {choose(which, yes.re, no.re), choose(which, yes.im, no.im)};
}

HWY_INLINE complex operator*(complex a, complex b)
{
    return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.im, b.re, a.re * b.im)};
}

//! Re(a conj(b))
HWY_INLINE real dot(complex a, complex b) { return hn::MulAdd(a.im, b.im, a.re * b.re); }

//! Im(a conj(b))
HWY_INLINE real cross(complex a, complex b)
{
    return hn::NegMulAdd(a.re, b.im, a.im * b.re);
}

HWY_INLINE real norm(complex a) { return dot(a, a); }
HWY_INLINE complex times_conj(complex a, complex b) { return {dot(a, b), cross(a, b)}; }

//! sum += a b
HWY_INLINE void add_product(complex& sum, real a, complex b)
{
    sum = {hn::MulAdd(a, b.re, sum.re), hn::MulAdd(a, b.im, sum.im)};
}

//! sum += a b
HWY_INLINE void add_product(complex& sum, complex a, complex b)
{
    sum.re = hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re));
    sum.im = hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, sum.im));
}

//! sum += a conj(b)
HWY_INLINE void add_times_conj(complex& sum, complex a, complex b)
{
    sum.re = hn::MulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re));
    sum.im = hn::NegMulAdd(a.re, b.im, hn::MulAdd(a.im, b.re, sum.im));
}

//! exp(j 2 pi turns), within 1e-6. Half the work of Highway's Sin and Cos together.
HWY_INLINE complex phasor(real turns)
{
    // Least-squares polynomials on half a turn either way, highest power first.
    constexpr float sine[] = {3.19931986f,
                              -14.8683085f,
                              42.0160717f,
                              -76.7015371f,
                              81.6050236f,
                              -41.341697f,
                              6.28318527f};
    constexpr float cosine[] = {-1.4551529f,
                                7.8020455f,
                                -26.4053863f,
                                60.2422686f,
                                -85.4566724f,
                                64.9393898f,
                                -19.7392088f};
    const real x = turns - hn::Round(turns), square = x * x;
    real s = splat(sine[0]), c = splat(cosine[0]);
    for (int k = 1; k < 7; ++k) {
        s = hn::MulAdd(s, square, splat(sine[k]));
        c = hn::MulAdd(c, square, splat(cosine[k]));
    }
    return {hn::MulAdd(c, square, splat(1.0f)), s * x};
}

//! The argument in radians, within 4e-7; 0 for 0.
HWY_INLINE real angle(complex a)
{
    const real x = hn::Abs(a.re), y = hn::Abs(a.im);
    real result = hn::Atan(d, hn::Min(x, y) / at_least(hn::Max(x, y), tiny));
    result = choose(y > x, pi / 2 - result, result);
    return hn::CopySign(choose(a.re < 0.0f, pi - result, result), a.im);
}

//! A symmetric 2 x 2 matrix on the direction cosines, held as re = u and im = v.
struct symmetric {
    real uu, uv, vv;
};

HWY_INLINE complex operator*(const symmetric& m, complex x)
{
    return {hn::MulAdd(m.uu, x.re, m.uv * x.im), hn::MulAdd(m.uv, x.re, m.vv * x.im)};
}

HWY_INLINE symmetric operator*(real scale, const symmetric& m)
{
    return {scale * m.uu, scale * m.uv, scale * m.vv};
}

HWY_INLINE symmetric operator+(const symmetric& a, const symmetric& b)
{
    return {a.uu + b.uu, a.uv + b.uv, a.vv + b.vv};
}

//! x x^T
HWY_INLINE symmetric outer(complex x) { return {x.re * x.re, x.re * x.im, x.im * x.im}; }

HWY_INLINE symmetric choose(mask which, const symmetric& yes, const symmetric& no)
{
    return {choose(which, yes.uu, no.uu),
            choose(which, yes.uv, no.uv),
            choose(which, yes.vv, no.vv)};
}

//! x^T m x
HWY_INLINE real quadratic(const symmetric& m, complex x) { return dot(m * x, x); }

//! Large, and still finite, for a singular matrix.
HWY_INLINE symmetric inverse(const symmetric& m)
{
    const real ridge = hn::MulAdd(splat(1e-6f), m.uu + m.vv, splat(1e-9f));
    const real uu = m.uu + ridge, vv = m.vv + ridge;
    const real limit = hn::Sqrt(m.uu * m.vv); // rounding can take uv past it
    const real uv = hn::Max(hn::Min(m.uv, limit), hn::Neg(limit));
    return (1.0f / hn::NegMulAdd(uv, uv, uu * vv)) * symmetric{vv, hn::Neg(uv), uu};
}

//! Inverts a positive definite matrix of size x size in place, by Gauss-Jordan
//! elimination.
inline void invert(real* matrix, int size)
{
    for (int k = 0; k < size; ++k) {
        real* row = matrix + k * size;
        const real scale = 1.0f / at_least(row[k], 1e-12f);
        row[k] = splat(1.0f);
        for (int j = 0; j < size; ++j)
            row[j] = scale * row[j];
        for (real* other = matrix; other < matrix + size * size; other += size) {
            if (other == row)
                continue;
            const real factor = other[k];
            other[k] = zero();
            for (int j = 0; j < size; ++j)
                other[j] = hn::NegMulAdd(factor, row[j], other[j]);
        }
    }
}

/*!
 * \brief Turns \p count rows of \p width floats into \p width vectors, a row to a lane.
 *
 * Spare lanes repeat the last row, so that they cost no extra iterations.
 */
HWY_INLINE void load_rows(const float* rows, size_t count, size_t width, real* columns)
{
    float* out = reinterpret_cast<float*>(columns);
    for (size_t lane = 0; lane < lanes; ++lane) {
        const float* row = rows + std::min(lane, count - 1) * width;
        for (size_t k = 0; k < width; ++k)
            out[k * lanes + lane] = row[k];
    }
}

//! The inverse of load_rows().
HWY_INLINE void store_rows(const real* columns, size_t count, size_t width, float* rows)
{
    const float* in = reinterpret_cast<const float*>(columns);
    for (size_t lane = 0; lane < count; ++lane)
        for (size_t k = 0; k < width; ++k)
            rows[lane * width + k] = in[k * lanes + lane];
}

HWY_INLINE complex load_samples(const std::complex<float>* samples)
{
    complex values;
    hn::LoadInterleaved2(
        d, reinterpret_cast<const float*>(samples), values.re, values.im);
    return values;
}

HWY_INLINE void store_samples(complex values, std::complex<float>* samples)
{
    hn::StoreInterleaved2(values.re, values.im, d, reinterpret_cast<float*>(samples));
}

HWY_INLINE float total(real values) { return hn::GetLane(hn::SumOfLanes(d, values)); }

HWY_INLINE real load_some(const float* values, size_t count)
{
    if (count == lanes)
        return hn::LoadU(d, values);
    real result;
    load_rows(values, count, 1, &result);
    return result;
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
