// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "track.h"

namespace gr::svrdoa::kernel
{

/*!
 * \brief Two tracks that are heard together and are near each other.
 *
 * It follows the angles between them. When the two get too close to resolve, the records
 * still tell where the centre of their power is, and each is put beside that centre by
 * the predicted angle. So they come out on the right sides, however they swing together.
 */
class encounter
{
public:
    //! Degrees. Further apart than this, two sources are taken to be resolved.
    static constexpr float widest = 45;

    //! A record, and its answer that lies on a track's course.
    struct sight {
        sight(const record& own, bool is_crossed, const moment& now);

        const record& each;
        bool crossed;
        measurement seen;
    };

    encounter(const track& one, const track& two, const moment& now);

    //! The two were resolved.
    void learn(const sight& one, const sight& two, const moment& now);

    //! Whether two records are too close, for their errors, to say which is whose. If so,
    //! both tracks have taken them.
    bool share(track& one, track& two, const sight& a, const sight& b, const moment& now);

    //! The same for one record, which may be of both at once.
    bool share(track& one, track& two, const record& each, const moment& now);

    //! Tells it of each window with a signal, and whether that held both.
    void count_window(bool together)
    {
        d_company = std::clamp(d_company + (together ? 2 : -1), 0, 30);
    }

    uint32_t numbers[2];
    uint64_t last_together = 0; //!< counted among the windows with a signal

private:
    //! Azimuth and elevation as real and imaginary parts, in degrees.
    using angles = std::complex<float>;

    angles apart(const moment& now) const;
    bool is_passing(const measurement& seen) const;
    void place(track& one,
               track& two,
               const sight& by,
               angles centre,
               float variance,
               const moment& now) const;

    motion d_azimuth, d_elevation; //!< of the second, less those of the first
    double d_resolved_at, d_stepped;
    int d_company = 0; //!< two that take turns share only a window now and then
};

} // namespace gr::svrdoa::kernel
