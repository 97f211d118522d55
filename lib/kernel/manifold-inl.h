// SPDX-License-Identifier: GPL-3.0-or-later
// The array's response, with one direction per lane.
#if defined(SVRDOA_MANIFOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_MANIFOLD_INL_H
#undef SVRDOA_MANIFOLD_INL_H
#else
#define SVRDOA_MANIFOLD_INL_H
#endif

#include "frame-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

constexpr int max_basis_size = (2 * max_harmonics + 1) * max_degrees;

//! See pattern_basis().
HWY_INLINE void expand_direction(const array_frame& frame,
                                 const cosines& direction,
                                 int harmonics,
                                 int degrees,
                                 real* basis)
{
    constexpr float rounding = 0.15f;
    const real radius_squared = norm(direction.uv);
    const complex turn =
        frame.level || frame.solid()
            ? inverse_root(radius_squared + rounding * rounding) * direction.uv
            : phasor(0.25f * direction.uv.re);
    const real climb = frame.level                        ? 1.0f - radius_squared
                       : frame.solid()                    ? direction.w
                       : frame.shape == array_shape::flat ? direction.uv.im
                                                          : zero();
    complex power = turn;
    basis[0] = splat(1.0f);
    for (int m = 0; m < harmonics; ++m) {
        basis[2 * m + 1] = power.re;
        basis[2 * m + 2] = power.im;
        power = power * turn;
    }
    const int width = 2 * harmonics + 1;
    for (int b = width; b < width * degrees; ++b)
        basis[b] = climb * basis[b - width];
}

//! The phase of element \p n in the ideal array, in turns.
HWY_INLINE real path_turns(const manifold& array, int n, const cosines& direction)
{
    const real flat =
        hn::MulAdd(splat(array.x[n]), direction.uv.re, array.y[n] * direction.uv.im);
    return array.frame.solid() ? hn::MulAdd(splat(array.z[n]), direction.w, flat) : flat;
}

inline void
respond_learned(const manifold& array, const cosines& direction, complex* response)
{
    const int elements = array.elements, size = array.basis_size();
    complex ideal[max_elements];
    real basis[max_basis_size];
    for (int n = 0; n < elements; ++n)
        ideal[n] = phasor(path_turns(array, n, direction));
    if (size)
        expand_direction(array.frame, direction, array.harmonics, array.degrees, basis);
    for (int n = 0; n < elements; ++n) {
        complex pattern = complex_zero(), sum = complex_zero();
        for (int b = 0; b < size; ++b)
            add_product(pattern, basis[b], splat(array.pattern[n * size + b]));
        for (int m = 0; m < elements; ++m)
            add_product(sum, splat(array.coupling[n * elements + m]), ideal[m]);
        add_product(sum, pattern, ideal[n]);
        response[n] = sum;
    }
    if (array.whitening.empty())
        return;
    std::copy_n(response, elements, ideal);
    for (int n = 0; n < elements; ++n) {
        response[n] = complex_zero();
        for (int m = 0; m < elements; ++m)
            add_product(
                response[n], splat(array.whitening.matrix[n * elements + m]), ideal[m]);
    }
}

HWY_INLINE void
respond(const manifold& array, const cosines& direction, complex* response)
{
    if (array.learned())
        return respond_learned(array, direction, response);
    for (int n = 0; n < array.elements; ++n)
        response[n] = phasor(path_turns(array, n, direction));
}

HWY_INLINE real squared_length(const complex* vector, int elements)
{
    real sum = zero();
    for (int n = 0; n < elements; ++n)
        sum = sum + norm(vector[n]);
    return sum;
}

//! b^H a
HWY_INLINE complex inner_product(const complex* a, const complex* b, int elements)
{
    complex sum = complex_zero();
    for (int n = 0; n < elements; ++n)
        add_times_conj(sum, a[n], b[n]);
    return sum;
}

//! Takes the part along the unit vector \p axis out of \p vector, and returns its size.
HWY_INLINE complex remove_along(const complex* axis, complex* vector, int elements)
{
    const complex along = inner_product(vector, axis, elements);
    for (int n = 0; n < elements; ++n)
        vector[n] = vector[n] - along * axis[n];
    return along;
}

HWY_INLINE void normalise(complex* vector, int elements)
{
    const real scale = inverse_root(squared_length(vector, elements));
    for (int n = 0; n < elements; ++n)
        vector[n] = scale * vector[n];
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
