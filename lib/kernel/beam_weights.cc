// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/beam_weights.h>
#include "subspace.h"
#include <gnuradio/svrdoa/kernel/sources.h>
#include <Eigen/Cholesky>
#include <algorithm>

namespace gr::svrdoa::kernel
{
namespace
{

using column = Eigen::VectorXcd;
using matrix = Eigen::MatrixXcd;
using rows = Eigen::Matrix<cfloat, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// The limits below were chosen on simulated arrays of 2 to 5 elements, with 3 degrees of
// phase error in each channel and 3 degrees of error in the direction.

constexpr int most_nulls = 8;
//! Rounding hides what is less, as a share of the trace.
constexpr double least_value = 2e-6;
//! Responses that overlap by more than this are taken for the same source.
constexpr double same_source = 0.9;
constexpr double pointing_error = 6; //!< degrees
//! The misfit of a response with 2 to 3 degrees of phase error.
constexpr double usual_misfit = 0.0015;
//! With more of its response outside the signal subspace, the wanted source is silent.
constexpr double most_misfit = 0.65;
//! Cancelling a signal by its echo takes a change of 1 or more, as a share of the
//! weights.
constexpr double largest_change = 0.8;

column unit_response(const manifold& array, const point& direction)
{
    const std::vector<cfloat> response = response_to(array, direction);
    return Eigen::Map<const Eigen::VectorXcf>(response.data(), response.size())
        .cast<std::complex<double>>()
        .normalized();
}

column eigenvector(const subspace& parts, int rank, int size)
{
    return Eigen::Map<const Eigen::VectorXcf>(parts.vector(rank), size)
        .cast<std::complex<double>>();
}

std::vector<estimate> find_sources(const tuned_array& array,
                                   const window& window,
                                   const cfloat* covariance,
                                   int count)
{
    std::vector<estimate> found(std::min(array.most_sources(), most_nulls));
    const int room = found.size();
    estimate_all(
        nullptr, array, window, covariance, 1, std::min(count, room), room, found.data());
    const auto is_empty = [](const estimate& each) {
        return !each.valid || !std::isfinite(each.direction[0] + each.snr_db);
    };
    found.erase(std::remove_if(found.begin(), found.end(), is_empty), found.end());
    return found;
}

//! A covariance, in units of its mean power, split into signal and noise.
struct signal_space {
    signal_space(const subspace& parts, int size, double snapshots, int least_rank)
        : covariance(matrix::Zero(size, size))
    {
        const auto value = [&](int k) {
            return std::max<double>(parts.value(k), least_value * size);
        };
        // The spread of white noise's eigenvalues (Marchenko and Pastur, 1967), and 3 dB
        // for channels that differ.
        const double root = std::min(std::sqrt(size / snapshots), 0.9);
        const double limit = 2 * std::pow((1 + root) / (1 - root), 2) * value(size - 1);
        int rank = least_rank;
        while (value(rank) > limit)
            ++rank;
        basis.resize(size, rank);
        for (int k = 0; k < size; ++k) {
            const column vector = eigenvector(parts, k, size);
            covariance += value(k) * vector * vector.adjoint();
            if (k < rank)
                basis.col(k) = vector;
            else
                noise += value(k) / (size - rank);
        }
    }

    column project(const column& unit) const { return basis * (basis.adjoint() * unit); }
    double misfit(const column& unit) const
    {
        return (unit - project(unit)).squaredNorm();
    }
    double power(const column& weights) const
    {
        return weights.dot(covariance * weights).real();
    }

    matrix covariance, basis;
    double noise = 0;
};

struct wave {
    column response; //!< of length 1
    double snr;      //!< in a beam on it
    double misfit;   //!< the share of the response outside the signal subspace
};

double total_misfit(const std::vector<wave>& waves)
{
    double sum = 0;
    for (const wave& each : waves)
        sum += each.misfit;
    return sum;
}

double overlap(const column& first, const column& second)
{
    return std::norm(first.dot(second));
}

//! Removes the wave that is the wanted signal, if there is one.
std::optional<wave>
take_wanted(std::vector<wave>& waves, const column& aim, const signal_space& signals)
{
    if (waves.empty() || signals.misfit(aim) > most_misfit + total_misfit(waves) / 2)
        return {};
    matrix all(aim.size(), waves.size());
    for (size_t k = 0; k < waves.size(); ++k)
        all.col(k) = signals.project(waves[k].response);
    matrix gram = all.adjoint() * all;
    gram.diagonal().array() += 1e-6;
    Eigen::Index largest;
    gram.llt().solve(all.adjoint() * aim).cwiseAbs2().maxCoeff(&largest);
    // An echo moves the estimate of its source, and shows as a misfit. It is better to
    // hear a neighbour during a pause than to put a null on the wanted signal.
    const double slack = 2 * std::sqrt(std::max(total_misfit(waves) - usual_misfit, 0.0));
    auto wanted = waves.begin() + largest;
    if (overlap(wanted->response, aim) < same_source - slack) {
        // The search may have taken a side lobe, which then fits worse than the aim does.
        wanted = std::max_element(waves.begin(), waves.end(), [](auto& a, auto& b) {
            return a.misfit < b.misfit;
        });
        if (wanted->misfit < signals.misfit(aim))
            return {};
        wanted->response = aim;
    }
    const wave taken = *wanted;
    waves.erase(wanted);
    return taken;
}

//! The MVDR beam for a covariance that is rebuilt from the other waves alone.
column with_nulls(const column& aim,
                  const std::vector<wave>& others,
                  const signal_space& signals)
{
    matrix rebuilt = matrix::Identity(aim.size(), aim.size());
    for (const wave& each : others) {
        const column response = signals.project(each.response);
        rebuilt += each.snr * response * response.adjoint();
    }
    const column weights = rebuilt.llt().solve(aim);
    return weights / aim.dot(weights);
}

/*!
 * \brief A generalised sidelobe canceller (Griffiths and Jim, 1982), with limited steps.
 *
 * Each principal component of what the aim blocks has a step that minimises the output
 * power. A step that deepens a null is about as large as the error of the other waves'
 * responses. One that cancels the wanted signal is far larger, and is not taken.
 *
 * \param own_misfit, others_misfit of the wanted response, and of those with nulls
 */
column with_deeper_nulls(const column& weights,
                         const column& aim,
                         const signal_space& signals,
                         double own_misfit,
                         double others_misfit)
{
    const int size = aim.size();
    const matrix blocking =
        matrix::Identity(size, size) - aim * aim.adjoint() / aim.squaredNorm();
    const rows blocked = (blocking * signals.covariance * blocking).cast<cfloat>();
    subspace parts(size);
    if (!parts.decompose(blocked.data()))
        return weights;

    struct step {
        column change;
        double power;
    };
    std::vector<step> steps;
    const column correlation = signals.covariance * weights;
    const double length = weights.norm();
    const double limit = std::min(4 * std::sqrt(others_misfit) * length, largest_change);
    column whole = weights;
    for (int k = 0; k < size - 1; ++k) {
        const double power = parts.value(k) * parts.power();
        if (power < 1.5 * signals.noise)
            break;
        const column component = blocking * eigenvector(parts, k, size);
        const std::complex<double> amount = component.dot(correlation) / power;
        const double taken = 1 / (1 + std::pow(std::abs(amount) / (limit * length), 6));
        steps.push_back({taken * amount * component, power});
        whole -= steps.back().change;
    }
    // A correlation comes from the other's leak into the beam, or from the wanted
    // signal's leak past the blocking. Each is likely in proportion to its misfit and
    // power squared.
    const double own = own_misfit * std::pow(signals.power(whole) / (length * length), 2);
    column result = weights;
    for (const step& each : steps) {
        const double other = others_misfit * each.power * each.power;
        result -= other / (other + own) * each.change;
    }
    return result;
}

} // namespace

std::vector<cfloat> response_to(const manifold& array, const point& direction)
{
    const float x = direction[0], y = direction[1], z = direction[2];
    std::vector<cfloat> response(array.elements);
    array.respond({&x, &y, &z, 1}, response.data());
    return response;
}

double overlap(const manifold& array, const point& first, const point& second)
{
    return overlap(unit_response(array, first), unit_response(array, second));
}

std::vector<cfloat> delay_and_sum(const manifold& array, const point& direction)
{
    std::vector<cfloat> weights = response_to(array, direction);
    Eigen::Map<Eigen::VectorXcf> all(weights.data(), weights.size());
    all /= std::max(all.squaredNorm(), 1e-12f);
    return weights;
}

std::vector<estimate>
sources_in(const tuned_array& array, const window& window, const cfloat* covariance)
{
    return find_sources(array, window, covariance, 0);
}

point corrected(const manifold& array,
                const beam_aim& aim,
                const std::vector<estimate>& sources)
{
    const double least_cosine = std::cos(pointing_error * M_PI / 180);
    const auto cosine_to = [&](const point& to) {
        const point& from = aim.direction;
        const double level = from[0] * to[0] + from[1] * to[1];
        return aim.any_elevation ? level / std::hypot(to[0], to[1])
                                 : level + from[2] * to[2];
    };
    point best = aim.direction;
    double most = -1;
    for (const estimate& each : sources) {
        const double shared = overlap(array, direction_of(each), aim.direction);
        if (shared > same_source)
            return aim.direction;
        for (const point& answer :
             {direction_of(each), towards(each.mirror_azimuth, each.mirror_elevation)})
            if (cosine_to(answer) > least_cosine && shared > most) {
                best = answer;
                most = shared;
            }
    }
    return best;
}

std::vector<cfloat> robust_mvdr(const tuned_array& array,
                                const window& window,
                                const cfloat* covariance,
                                std::vector<estimate> sources,
                                const point& direction,
                                const cfloat* levelled)
{
    const manifold& model = array.response();
    const int size = model.elements;
    subspace parts(size);
    if (!parts.decompose(covariance))
        return delay_and_sum(model, direction);
    signal_space signals(parts, size, window.snapshots, sources.size());
    const int rank = signals.basis.cols();
    // Two sources that are very close count as one, and yet can be told apart.
    if (int(sources.size()) < std::min({rank, array.most_sources(), most_nulls}))
        sources = find_sources(array, window, covariance, rank);

    std::vector<wave> others;
    for (const estimate& each : sources) {
        const column response = unit_response(model, direction_of(each));
        const double snr = size * std::pow(10.0, std::min(each.snr_db, 70.0f) / 10);
        others.push_back({response, snr, signals.misfit(response)});
    }
    const int unexplained = std::max<int>(rank - others.size(), 0);
    const column nominal = unit_response(model, direction);
    column aim = nominal;
    double own_misfit = 0;
    if (const auto wanted = take_wanted(others, nominal, signals)) {
        // The measured response has the array's errors and the echoes in it. That of a
        // weak signal is noisy, by this variance.
        const double snr = wanted->snr;
        const double variance = (size - 1) * (1 + snr) / (window.snapshots * snr * snr);
        const double trust = 1 / (1 + variance / 0.01);
        if (!unexplained && overlap(wanted->response, nominal) > same_source)
            aim += trust * (wanted->response * wanted->response.dot(nominal) - nominal);
        own_misfit = signals.misfit(aim);
        aim += trust * (signals.project(aim) - aim);
        // A weaker wave that close is the source's own spread, and dear to null.
        const auto is_spread = [&](const wave& each) {
            return each.snr < snr / 2 &&
                   overlap(each.response, wanted->response) > same_source;
        };
        others.erase(std::remove_if(others.begin(), others.end(), is_spread),
                     others.end());
    }
    if (levelled)
        signals.covariance =
            Eigen::Map<const rows>(levelled, size, size).cast<std::complex<double>>() /
            parts.power();
    const column weights =
        with_deeper_nulls(with_nulls(aim, others, signals),
                          aim,
                          signals,
                          own_misfit + usual_misfit,
                          total_misfit(others) + usual_misfit + unexplained);

    std::vector<cfloat> result = delay_and_sum(model, direction);
    Eigen::Map<Eigen::VectorXcf> scaled(result.data(), size);
    if (weights.allFinite())
        scaled = (weights * double(scaled.norm()) * aim.norm()).cast<cfloat>();
    return result;
}

} // namespace gr::svrdoa::kernel
