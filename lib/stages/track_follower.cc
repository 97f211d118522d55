// SPDX-License-Identifier: GPL-3.0-or-later
#include "track_follower.h"
#include "stream/stream_facts.h"

namespace gr::svrdoa
{
namespace
{

//! Another track takes the beam if it is this much stronger, in dB,
constexpr double hysteresis = 3;
//! or once a whole interval has passed without the one that has it.
constexpr int patience = 2;

} // namespace

void track_follower::read(const pmt::pmt_t& message, double frequency, double rate)
{
    const auto field = [&](const char* name) {
        return pmt::dict_ref(message, pmt::intern(name), pmt::PMT_NIL);
    };
    const auto number = [&](const char* name) { return number_in(field(name)); };
    report heard = {number("track"),
                    number("azimuth_deg"),
                    number("elevation_deg"),
                    number("heading_deg"),
                    number("snr_db")};
    if (!(number("source") > 0))
        d_missed = std::min(d_missed + 1, patience);
    const bool overhead = std::isnan(heard.azimuth) && std::abs(heard.elevation) > 45;
    if (overhead)
        heard.azimuth = 0, heard.elevation = std::copysign(90.0, heard.elevation);
    const double apart = std::abs(number("frequency_hz") - frequency);
    const double reach = std::isnan(rate) ? 0.01 * frequency : rate / 2;
    if (pmt::is_false(field("valid")) || !std::isfinite(heard.azimuth) ||
        std::abs(heard.elevation) > 90 || apart > reach)
        return;

    const bool same = d_followed && !(std::abs(heard.track - d_followed->track) > 0);
    const bool takes_over = !d_followed || d_missed >= patience ||
                            heard.snr_db > d_followed->snr_db + hysteresis;
    if (d_wanted ? heard.track == d_wanted : same || takes_over) {
        d_followed = heard;
        d_missed = 0;
    }
}

std::optional<kernel::beam_aim> track_follower::aim(double heading) const
{
    if (!d_followed)
        return {};
    const double turn = heading - d_followed->heading;
    return kernel::aim_at(d_followed->azimuth + (std::isfinite(turn) ? turn : 0),
                          d_followed->elevation);
}

} // namespace gr::svrdoa
