// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/covariance.h>
#include "product_sums.h"
#include "require.h"
#include <algorithm>

namespace gr::svrdoa::kernel
{
namespace
{

constexpr double most_overlap_bytes = 512e6;

//! Expands the packing of product_sums into a Hermitian matrix.
template <class T>
void unpack(const T* sums, T scale, int channels, cfloat* matrix)
{
    for (int i = 0; i < channels; ++i) {
        matrix[i * channels + i] = float(scale * sums[i * channels + i]);
        for (int j = i + 1; j < channels; ++j) {
            const float re = scale * sums[i * channels + j],
                        im = scale * sums[j * channels + i];
            matrix[i * channels + j] = {re, im};
            matrix[j * channels + i] = {re, -im};
        }
    }
}

template <class T>
void add_to(double* total, const T* part, size_t size)
{
    for (size_t k = 0; k < size; ++k)
        total[k] += part[k];
}

/*!
 * \brief The sum of the last \p length rows, at a constant cost per row.
 *
 * Nothing is ever subtracted, so a huge or NaN sample leaves no trace once it has passed.
 * The rows of the last full lap are held as suffix sums, and the newer ones as a total.
 */
class sliding_sum
{
public:
    sliding_sum(size_t length, size_t width)
        : d_length(length), d_width(width), d_rows(length * width), d_newer(width)
    {
    }

    void push(const double* row)
    {
        std::copy_n(row, d_width, &d_rows[d_next * d_width]);
        add_to(d_newer.data(), row, d_width);
        if (++d_next < d_length)
            return;
        for (size_t k = d_length - 1; k > 0; --k)
            add_to(&d_rows[(k - 1) * d_width], &d_rows[k * d_width], d_width);
        std::fill(d_newer.begin(), d_newer.end(), 0.0);
        d_next = 0;
        d_full = true;
    }

    //! Adds the sum to \p total. Only once full().
    void add_into(double* total) const
    {
        add_to(total, &d_rows[d_next * d_width], d_width);
        add_to(total, d_newer.data(), d_width);
    }

    bool full() const { return d_full; }

private:
    size_t d_length, d_width, d_next = 0;
    bool d_full = false;
    std::vector<double> d_rows, d_newer;
};

} // namespace

// A window is some whole hops and then the head of the next hop.
struct sliding_covariance::state {
    state(int channels, int64_t snapshots, int64_t hop)
        : channels(channels), size(channels * channels), snapshots(snapshots), hop(hop),
          head((snapshots - 1) % hop + 1), run(channels), hop_sum(size),
          window_sum(overlaps() ? size : 0),
          earlier((snapshots - head) / hop, overlaps() ? size : 0)
    {
    }

    bool overlaps() const { return hop < snapshots; }

    //! Takes in the run that ends at `position`. True if it completed a window.
    bool finish_run(const float* sums, cfloat* matrix)
    {
        if (!overlaps() && snapshots <= int64_t(product_sums::capacity)) {
            write(sums, matrix);
            position = 0;
            return true;
        }
        add_to(hop_sum.data(), sums, size);
        const bool complete = position == head && (!overlaps() || earlier.full());
        if (complete && overlaps()) {
            window_sum = hop_sum;
            earlier.add_into(window_sum.data());
        }
        if (complete)
            write((overlaps() ? window_sum : hop_sum).data(), matrix);
        if (position == hop) {
            if (overlaps())
                earlier.push(hop_sum.data());
            start_hop();
        }
        return complete;
    }

    template <class T>
    void write(const T* sums, cfloat* matrix) const
    {
        unpack(sums, T(1) / snapshots, channels, matrix);
    }

    void start_hop()
    {
        std::fill(hop_sum.begin(), hop_sum.end(), 0.0);
        position = 0;
    }

    const int channels;
    const size_t size;
    const int64_t snapshots, hop, head;
    int64_t position = 0; //!< samples into this hop
    product_sums run;
    std::vector<double> hop_sum, window_sum;
    sliding_sum earlier;
};

sliding_covariance::sliding_covariance(int channels, int64_t snapshots, int64_t overlap)
{
    require(channels >= 2 && channels <= max_elements,
            "there must be 2 to ",
            max_elements,
            " channels, not ",
            channels);
    require(snapshots >= 1 && snapshots <= max_snapshots,
            "snapshots must be from 1 to ",
            max_snapshots,
            ", not ",
            snapshots);
    require(overlap >= 0 && overlap < snapshots,
            "the overlap must be from 0 to ",
            snapshots - 1,
            " samples, one less than the snapshots, not ",
            overlap);
    const int64_t hop = snapshots - overlap;
    const double bytes = double(snapshots / hop) * channels * channels * sizeof(double);
    require(bytes <= most_overlap_bytes,
            "an overlap of ",
            overlap,
            " in ",
            snapshots,
            " snapshots needs ",
            int64_t(bytes / 1e6),
            " MB, past the limit of ",
            most_overlap_bytes / 1e6,
            " MB; overlap less");
    d_state = std::make_unique<state>(channels, snapshots, hop);
}

sliding_covariance::sliding_covariance(sliding_covariance&&) noexcept = default;
sliding_covariance&
sliding_covariance::operator=(sliding_covariance&&) noexcept = default;
sliding_covariance::~sliding_covariance() = default;

int64_t sliding_covariance::snapshots() const { return d_state->snapshots; }
int64_t sliding_covariance::hop() const { return d_state->hop; }

sliding_covariance::progress sliding_covariance::process(const cfloat* const* channels,
                                                         size_t available,
                                                         cfloat* matrices,
                                                         size_t room)
{
    state& s = *d_state;
    progress done = {0, 0};
    while (done.consumed < available && done.produced < room) {
        // Runs end at places fixed by the window, never by the caller's slices.
        const size_t to_boundary = (s.position < s.head ? s.head : s.hop) - s.position;
        const size_t wanted =
            std::min(to_boundary, product_sums::capacity - s.run.size());
        const size_t count = std::min(wanted, available - done.consumed);
        s.position += count;
        if (count == wanted)
            done.produced += s.finish_run(s.run.take(channels, done.consumed, count),
                                          matrices + done.produced * s.size);
        else
            s.run.append(channels, done.consumed, count);
        done.consumed += count;
    }
    return done;
}

void covariance(const cfloat* samples,
                size_t count,
                int channels,
                int64_t snapshots,
                cfloat* matrices)
{
    sliding_covariance windows(channels, snapshots);
    const cfloat* rows[max_elements];
    for (size_t window = 0; window < count; ++window) {
        for (int n = 0; n < channels; ++n)
            rows[n] = samples + (window * channels + n) * snapshots;
        windows.process(rows, snapshots, matrices + window * channels * channels, 1);
    }
}

} // namespace gr::svrdoa::kernel
