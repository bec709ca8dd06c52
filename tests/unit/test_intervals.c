/* What must not depend on how often the counters are read. */
#include "support.h"

#include "stats/rate.h"

TEST(a_histogram_has_every_sample_at_its_true_rate_at_any_interval)
{
    enum { RATE = 1000, SAMPLES = 20 };
    static const int64_t intervals[] = {100 * MILLISECOND, SECOND, 2 * SECOND, 10 * SECOND};
    for (size_t i = 0; i < COUNT_OF(intervals); i++) {
        struct rig rig = rig_start(NAMES("rx_packets"));
        rig.context.period = intervals[i];
        rig_frame(&rig, VALUES(0), "start");
        for (int64_t sample = 1; sample <= SAMPLES; sample++)
            rig_frame(&rig, VALUES((uint64_t)(RATE * sample * intervals[i] / SECOND)), NULL);
        struct histogram rates = track_rates(rig_row(&rig, "start", "rx_packets").track, 0, 0);
        assert_int_equal(rates.total, SAMPLES);
        assert_near(rate_percentile(&rates, 50, RATE), RATE, 0.02);
        rig_stop(&rig);
    }
}

RUN_TESTS(CASE(a_histogram_has_every_sample_at_its_true_rate_at_any_interval))
