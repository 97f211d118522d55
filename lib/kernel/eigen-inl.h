// SPDX-License-Identifier: GPL-3.0-or-later
// Eigenvalues and eigenvectors, with a Hermitian matrix in each lane.
#if defined(SVRDOA_EIGEN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_EIGEN_INL_H
#undef SVRDOA_EIGEN_INL_H
#else
#define SVRDOA_EIGEN_INL_H
#endif

#include "signal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

/*!
 * \brief Householder reduction and shifted QR steps (Golub and Van Loan, section 8.3).
 *
 * Eigenvalues are within about 1e-6 of the trace. Only the vectors that are asked for are
 * turned back into the elements' basis.
 */
class eigensystem
{
public:
    //! In vectors.
    static size_t memory_for(int elements) { return 3 * elements * elements; }

    eigensystem(const scaled_matrix& matrix, real* memory)
        : d_size(matrix.elements), d_reflectors(reinterpret_cast<complex*>(memory)),
          d_rotations(memory + 2 * d_size * d_size)
    {
        real beside[max_elements];
        reduce(matrix, beside);
        diagonalise(beside);
        for (int k = 0; k < d_size; ++k) {
            d_columns[k] = splat(float(k));
            for (int j = k; j > 0; --j) {
                const mask larger = values[j] > values[j - 1];
                exchange(larger, values[j], values[j - 1]);
                exchange(larger, d_columns[j], d_columns[j - 1]);
            }
        }
    }

    //! Writes the unit eigenvector of values[rank].
    void vector(int rank, complex* result) const
    {
        const int size = d_size;
        for (int n = 0; n < size; ++n) {
            real entry = zero();
            for (int k = 0; k < size; ++k)
                entry = choose(
                    d_columns[rank] == splat(float(k)), d_rotations[k * size + n], entry);
            result[n] = entry * d_phases[n];
        }
        for (int k = size - 2; k >= 0; --k)
            remove_along(d_reflectors + k * size + k + 1, result + k + 1, size - k - 1);
    }

    real values[max_elements]; //!< the largest first

private:
    //! Leaves a real tridiagonal matrix in values and \p beside. Row k keeps its
    //! reflector v, of length sqrt(2), so that I - v v^H reflects.
    void reduce(const scaled_matrix& matrix, real* beside)
    {
        const int size = d_size;
        const complex* entry = matrix.upper;
        for (int i = 0; i < size; ++i) {
            values[i] = matrix.diagonal[i];
            for (int j = i + 1; j < size; ++j)
                d_reflectors[i * size + j] = *entry++;
        }
        d_phases[0] = {splat(1.0f), zero()};
        for (int k = 0; k + 1 < size; ++k) {
            complex* v = d_reflectors + k * size;
            const real energy = squared_length(v + k + 1, size - k - 1),
                       length = hn::Sqrt(energy);
            const mask some = energy > 1e-20f;
            const complex turn = heading_of(v[k + 1]);
            const real scale = hn::IfThenElseZero(
                some, inverse_root(length * (length + dot(v[k + 1], turn))));
            v[k + 1] = v[k + 1] + length * turn;
            beside[k] = hn::IfThenElseZero(some, length);
            d_phases[k + 1] = d_phases[k] * complex{hn::Neg(turn.re), turn.im};

            complex w[max_elements];
            for (int i = k + 1; i < size; ++i) {
                v[i] = scale * conj(v[i]);
                w[i] = values[i] * v[i];
            }
            for (int i = k + 1; i < size; ++i) {
                for (int j = i + 1; j < size; ++j) {
                    add_product(w[i], d_reflectors[i * size + j], v[j]);
                    add_times_conj(w[j], v[i], d_reflectors[i * size + j]);
                }
            }
            const real half =
                -0.5f * inner_product(w + k + 1, v + k + 1, size - k - 1).re;
            for (int i = k + 1; i < size; ++i)
                add_product(w[i], half, v[i]);
            for (int i = k + 1; i < size; ++i) {
                values[i] = values[i] - 2.0f * dot(v[i], w[i]);
                for (int j = i + 1; j < size; ++j) {
                    complex change = times_conj(v[i], w[j]);
                    add_times_conj(change, w[i], v[j]);
                    d_reflectors[i * size + j] = d_reflectors[i * size + j] - change;
                }
            }
        }
    }

    void diagonalise(real* beside)
    {
        constexpr int most_steps = 12;
        const int size = d_size;
        for (int k = 0; k < size * size; ++k)
            d_rotations[k] = splat(float(k % (size + 1) == 0));
        for (int last = size - 1; last > 0; --last) {
            for (int step = 0; step < most_steps; ++step) {
                const mask open = hn::Abs(beside[last - 1]) > 3e-7f * size;
                if (!any(open))
                    break;
                qr_step(last, open, beside);
            }
        }
    }

    //! On the rows up to \p last, with Wilkinson's shift.
    HWY_INLINE void qr_step(int last, mask open, real* beside)
    {
        const real half = 0.5f * (values[last - 1] - values[last]),
                   square = beside[last - 1] * beside[last - 1];
        const real shift =
            values[last] -
            square / hn::CopySign(hn::Abs(half) +
                                      hn::Sqrt(hn::MulAdd(half, half, square)) + tiny,
                                  half);
        const complex still = {splat(1.0f), zero()};
        complex turn = still;
        real pivot = values[0] - shift;
        for (int i = 0; i < last; ++i) {
            const complex before = turn, column = {pivot, beside[i]};
            turn = choose(open, heading_of(column), still);
            const real length = dot(column, turn);
            const complex next =
                times_conj({before.re * beside[i], values[i + 1] - shift}, turn);
            if (i > 0)
                beside[i - 1] = choose(open, before.im * length, beside[i - 1]);
            values[i] =
                choose(open, dot(turn, {before.re * length, next.re}) + shift, values[i]);
            pivot = next.im;
            real *left = d_rotations + i * d_size, *right = left + d_size;
            for (int n = 0; n < d_size; ++n) {
                const complex turned = times_conj({left[n], right[n]}, turn);
                left[n] = turned.re;
                right[n] = turned.im;
            }
        }
        beside[last - 1] = choose(open, turn.im * pivot, beside[last - 1]);
        values[last] = choose(open, hn::MulAdd(turn.re, pivot, shift), values[last]);
    }

    const int d_size;
    complex* const d_reflectors;
    real* const d_rotations; //!< the tridiagonal matrix's eigenvectors, one after another
    complex d_phases[max_elements];
    real d_columns[max_elements]; //!< which of them each value has
};

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
