// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/sources.h>
#include "require.h"
#include <gnuradio/svrdoa/kernel/music.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/sources.cc"
#include <hwy/foreach_target.h>

#include "regression-inl.h"
#include "sources-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! The places of one vector of matrices in the output.
class source_writer
{
public:
    source_writer(
        const svr_cfa* model, analysis& batch, size_t count, int room, estimate* found)
        : d_model(model), d_batch(batch), d_count(count), d_room(room), d_found(found)
    {
        std::fill_n(found, count * room, no_estimate);
    }

    void write(mask which, int place, const source_found& source) const
    {
        const manifold& array = d_batch.array.response();
        estimate own[lanes];
        if (d_model) {
            real phases[max_elements];
            for (int n = 0; n < array.elements; ++n)
                phases[n] = two_pi * path_turns(array, n, {source.direction.uv, zero()});
            write_features(array, phases, source.direction, source.known, d_batch.extra);
            estimate_from(*d_model, d_batch.extra, d_count, own);
        } else {
            report(d_batch.array.reports(), source.direction, source.known, d_count, own);
        }
        copy(which, place, own);
    }

    //! The usual estimate and, if wanted, its echo.
    void write_single(mask which, bool with_echo) const
    {
        analysis& batch = d_batch;
        const mask echoes = hn::And(which, features_of(batch, batch.extra));
        estimate own[lanes];
        if (d_model)
            estimate_from(*d_model, batch.extra, d_count, own);
        else
            report(batch.array.reports(),
                   batch.found.best.direction,
                   batch.known,
                   d_count,
                   own);
        copy(which, 0, own);
        for (int k = 0; with_echo && k < 2 && any(echoes); ++k) {
            source_found each = {batch.echo.paths[k].direction, batch.known};
            each.known.covariance = batch.echo.variance * batch.echo.paths[k].spread;
            each.known.snr_db =
                each.known.snr_db + decibels(at_least(batch.echo.powers[k], 1e-6f));
            each.known.fit = 1.0f - batch.echo.left;
            if (k == 1)
                each.known.rival_probability = zero();
            write(echoes, k, each);
        }
    }

private:
    void copy(mask which, int place, const estimate* own) const
    {
        const real chosen = hn::IfThenElseZero(which, splat(1.0f));
        for (size_t lane = 0; lane < d_count; ++lane)
            if (reinterpret_cast<const float*>(&chosen)[lane])
                d_found[lane * d_room + place] = own[lane];
    }

    const svr_cfa* const d_model;
    analysis& d_batch;
    const size_t d_count;
    const int d_room;
    estimate* const d_found;
};

//! Writes the lanes that hold several sources, and returns them.
inline mask
find_several(const analysis& batch, int sources, int room, const source_writer& writer)
{
    mask open = sources ? batch.matrix.usable
                        : hn::And(batch.matrix.usable, batch.source.spread > 0.0f);
    mask done = hn::FirstN(d, 0);
    if (!any(open))
        return done;
    const size_t own = signal_subspace::memory_for(batch.matrix.elements);
    real* memory = reinterpret_cast<real*>(scratch<scratch_use::paths>(
        (own + source_search::memory_for(batch.array, room)) * lanes));
    signal_subspace parts(batch.matrix, batch.length.snapshots, memory);
    const real most = parts.count(room, open, sources);
    source_found found[max_elements];
    for (int count = room; count > 1; --count) {
        const mask wanted = hn::AndNot(done, hn::And(open, most > count - 0.5f));
        // A place that was asked for keeps its best guess, though not as valid.
        const mask tried = count == sources ? open : wanted;
        if (!any(tried))
            continue;
        const mask held = hn::And(wanted,
                                  source_search(batch, parts, count, memory + own)
                                      .find(tried, !sources, found));
        const mask written = count == sources ? open : held;
        for (int k = 0; k < count && any(written); ++k) {
            found[k].known.level = hn::IfThenElseZero(held, found[k].known.level);
            writer.write(written, k, found[k]);
        }
        done = hn::Or(done, held);
    }
    return done;
}

void run_estimate_all(const svr_cfa* model,
                      const tuned_array& array,
                      const window& window,
                      const cfloat* matrices,
                      size_t count,
                      int sources,
                      int room,
                      estimate* found)
{
    const size_t matrix_size = array.elements() * array.elements();
    analysis batch(array, window, feature_size(array.elements()));
    for (size_t first = 0; first < count; first += lanes) {
        const size_t some = std::min(lanes, count - first);
        const source_writer writer(model, batch, some, room, found + first * room);
        batch.load(array.response().whitened(matrices + first * matrix_size, some), some);
        const mask single =
            hn::Not(find_several(batch, sources, sources ? sources : room, writer));
        if (any(single) && (model || sources))
            writer.write_single(single, sources > 1);
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_estimate_all);

void estimate_all(const svr_cfa* model,
                  const tuned_array& array,
                  const window& window,
                  const cfloat* matrices,
                  size_t count,
                  int sources,
                  int room,
                  estimate* found)
{
    const int elements = array.elements();
    require_sources(sources, room, array);
    require_same_elements(model ? model->elements : elements, elements);
    if (room == 1)
        return model ? model->from_matrices(array, window, matrices, count, found)
                     : music(array, window, matrices, count, found);
    HWY_DYNAMIC_DISPATCH(run_estimate_all)(
        model, array, window, matrices, count, sources, room, found);

    // MUSIC has a way of its own with one source.
    std::vector<estimate> singles;
    for (size_t first = 0; !model && first < count; first += singles.size() + 1) {
        size_t end = first;
        while (end < count && !found[end * room + 1].valid)
            ++end;
        singles.resize(end - first);
        if (end > first)
            music(array,
                  window,
                  matrices + first * elements * elements,
                  end - first,
                  singles.data());
        for (size_t k = first; k < end; ++k)
            found[k * room] = singles[k - first];
    }
}

} // namespace gr::svrdoa::kernel
#endif
