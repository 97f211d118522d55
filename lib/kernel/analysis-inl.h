// SPDX-License-Identifier: GPL-3.0-or-later
// The steps from a batch of matrices to a direction, shared by both estimators.
#if defined(SVRDOA_ANALYSIS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_ANALYSIS_INL_H
#undef SVRDOA_ANALYSIS_INL_H
#else
#define SVRDOA_ANALYSIS_INL_H
#endif

#include "doubt-inl.h"
#include "echo-inl.h"
#include "likelihood-inl.h"
#include "scratch.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! Working memory and results for one vector of matrices.
struct analysis {
    //! \param spare vectors of working memory for the caller
    analysis(const tuned_array& array, const window& length, size_t spare = 0)
        : array(array), length(length)
    {
        const size_t triangle = upper_floats(array.elements()),
                     beams = array.beams().size();
        float* memory = scratch(triangle + (beams + spare) * lanes);
        matrix.elements = array.elements();
        matrix.upper = reinterpret_cast<complex*>(memory);
        scores = reinterpret_cast<real*>(memory + triangle);
        extra = scores + beams;
    }

    //! Reads \p count matrices, at most one per lane, and finds their signals.
    void load(const cfloat* matrices, size_t count)
    {
        const bool ideal = !array.response().learned();
        const int elements = matrix.elements;
        load_matrices(matrices, count, matrix);
        scale_matrix(matrix, ideal);
        find_signal(matrix, length.snapshots, source);
        received_shares(matrix, source, shares);
        heard.any_deaf = false;
        if (ideal)
            find_deaf(matrix, shares, source, nullptr, heard);
        if (heard.any_deaf) {
            silence_deaf(heard, source, matrix);
            find_signal(matrix, length.snapshots, source);
            received_shares(matrix, source, shares);
        }
        for (int n = 0; n < elements; ++n)
            trust[n] = heard.any_deaf ? heard.alive[n] : splat(1.0f);
        if (ideal)
            fade_faint_elements();
    }

    //! Equalising made the noise of an element that hears little as loud as the signal.
    void fade_faint_elements()
    {
        const int elements = matrix.elements;
        // Where the signal is weak on every element, noise alone makes some look weaker.
        const real by_chance =
            at_least((40.0f * elements) * source.variance - 0.5f, 0.0f);
        for (int n = 0; n < elements; ++n) {
            const real share = (2.0f * elements) * norm(source.vector[n]);
            const real fade = trust[n] * at_most(share + by_chance, 1.0f);
            source.vector[n] = (fade * fade) * source.vector[n];
            trust[n] = (fade * fade) * (fade * fade);
        }
        normalise(source.vector, elements);
    }

    //! Finds the lobes that best match the unit vector \p vector.
    void locate(const complex* vector)
    {
        found = search(
            array.response(), array.beams(), vector, limits_for(source, length), scores);
    }

    //! Finds the two likeliest lobes, by the shortest way that each lane allows.
    void locate_likeliest()
    {
        const mask weak = length.thorough ? is_weak(matrix, source) : hn::FirstN(d, 0);
        const bool some_strong = any(hn::Not(weak));
        if (some_strong) {
            locate(source.vector);
            prefer_likelier(array.response(), matrix, trust, found);
        }
        if (!any(weak))
            return;
        const lobes likeliest =
            likeliest_lobes(array, length, matrix, source, weak, scores);
        found = some_strong ? lobes{choose(weak, likeliest.best, found.best),
                                    choose(weak, likeliest.rival, found.rival)}
                            : likeliest;
        for (int n = 0; n < matrix.elements; ++n)
            trust[n] = hn::IfThenZeroElse(weak, trust[n]);
    }

    //! Judges the best lobe.
    void assess()
    {
        const manifold& response = array.response();
        compare(response, source.vector, found.best.direction, heard, fitted);
        if (response.learned()) {
            find_deaf(matrix, shares, source, fitted.response, heard);
            if (heard.any_deaf)
                climb_without_deaf();
        }
        // A vector that is mostly something else does not say which elements heard the
        // signal.
        if (const mask poor = fitted.match < 0.5f; !response.learned() && any(poor)) {
            const tangents axes = tangents_at(found.best.direction);
            found.best.curvature = choose(
                poor,
                ideal_curvature(
                    response, fitted.response, response.frame.solid() ? &axes : nullptr),
                found.best.curvature);
        }
        left = residual_of(matrix.elements, shares, heard, fitted);
        known = judge(response,
                      length,
                      matrix,
                      source,
                      shares,
                      heard,
                      found,
                      fitted,
                      left,
                      asymmetry);
    }

    //! Where two paths explain what one could not, takes the stronger. Returns those
    //! lanes.
    HWY_INLINE mask see_through_echo()
    {
        const mask suspected =
            hn::And(echo_search::suspected(matrix.elements, left, source),
                    known.level + known.symptoms > 0.0f);
        return matrix.elements > 3 && any(suspected) ? seek_echo(suspected)
                                                     : hn::FirstN(d, 0);
    }

    HWY_NOINLINE mask seek_echo(mask suspected)
    {
        const int elements = matrix.elements;
        complex received[max_elements];
        received_vector(elements, shares, source, received);
        real* memory = reinterpret_cast<real*>(
            scratch<scratch_use::paths>(path_fit::memory_for(array, 2) * lanes));
        // A further source lies along one of the paths, and is no noise to them.
        const real further = source.spread * (source.eigenvalue - source.noise) /
                             (float(elements - 1) * source.noise);
        const real noise = at_least(1.0f - further, 0.03f) * source.variance +
                           array.response().model_variance;
        echo = echo_search(array, received, heard, noise, memory)
                   .find(suspected, found.best.direction, left, asymmetry);
        const mask taken = take_stronger_path(array.beams(),
                                              array.response().frame,
                                              echo,
                                              source.spread,
                                              found.best.direction,
                                              known);
        if (!array.response().learned())
            known.snr_db =
                choose(taken, decibels(received_snr(matrix, source)), known.snr_db);
        for (int n = 0; n < elements; ++n)
            trust[n] = hn::IfThenZeroElse(taken, trust[n]);
        return hn::And(taken, echo.evidence > 0.0f);
    }

    //! On a learned array: deaf elements are given what the others imply, so that they do
    //! not pull.
    void climb_without_deaf()
    {
        const manifold& response = array.response();
        const int elements = matrix.elements;
        const mask some = heard.deaf_count > 0.0f;
        for (int pass = 0; pass < 6; ++pass) {
            complex whole[max_elements], filled[max_elements];
            respond(response, found.best.direction, whole);
            for (int n = 0; n < elements; ++n)
                filled[n] = heard.alive[n] * whole[n];
            const complex amplitude =
                (1.0f / at_least(squared_length(filled, elements), tiny)) *
                inner_product(source.vector, filled, elements);
            for (int n = 0; n < elements; ++n)
                filled[n] =
                    choose(heard.alive[n] > 0.0f, source.vector[n], amplitude * whole[n]);
            normalise(filled, elements);
            climb(response, filled, some, found.best);
        }
        compare(response, source.vector, found.best.direction, heard, fitted);
    }

    const tuned_array& array;
    const window& length;
    real* scores;
    real* extra;
    scaled_matrix matrix;
    signal source;
    real trust[max_elements]; //!< 1, or less where an element's phase tells little
    real shares[max_elements];
    hearing heard;
    lobes found;
    comparison fitted;
    residual left;
    real asymmetry;
    doubt known;
    path_pair echo;
};

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
