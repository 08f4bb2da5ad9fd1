/* Percentiles of waits, against those of a sorted array. */
#include "support/support.h"
#include "util/random.h"
#include "util/units.h"
#include "util/wait_accumulator.h"

constexpr uint32_t MAX_WAIT_COUNT = 3000;

static struct wait_accumulator exact;
static struct wait_accumulator binned;

static int compare_waits_ms(const void *left, const void *right) {
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

static void assert_percentile(const int64_t *sorted_ms, uint32_t count, uint32_t percent,
                              double exact_seconds, double binned_seconds) {
    uint32_t index = 0;
    while ((index + 1) * 100 < percent * count)
        index++;
    const double expected_seconds = ms_to_seconds(sorted_ms[index]);
    assert_true(exact_seconds == expected_seconds);
    assert_true(binned_seconds >= expected_seconds && binned_seconds <= expected_seconds * 1.008);
    assert_true(binned_seconds <= ms_to_seconds(sorted_ms[count - 1]));
}

TEST(percentiles_match_a_sorted_array) {
    static int64_t waits_ms[MAX_WAIT_COUNT];
    assert_true(wait_accumulator_reserve(&exact, MAX_WAIT_COUNT));
    for (uint32_t round = 0; round < 300; round++) {
        const uint64_t key = random_make_key((struct rng_seed){1, round}, "waits");
        const uint32_t count = 1 + random_index_below(key, 0, round % 2 ? MAX_WAIT_COUNT : 20);
        const uint32_t shift = round % 31;
        const int64_t offset_ms = round % 3 ? 0 : HOUR_MS;
        for (uint32_t i = 0; i < count; i++) {
            waits_ms[i] = offset_ms + ((int64_t)random_index_below(key, i + 1, 5000) << shift);
            wait_accumulator_add(&exact, waits_ms[i]);
            wait_accumulator_add(&binned, waits_ms[i]);
        }
        qsort(waits_ms, count, sizeof *waits_ms, compare_waits_ms);
        const struct wait_summary first = wait_accumulator_flush(&exact);
        const struct wait_summary second = wait_accumulator_flush(&binned);
        assert_int_equal(first.count, count);
        assert_percentile(waits_ms, count, 50, first.p50, second.p50);
        assert_percentile(waits_ms, count, 95, first.p95, second.p95);
        assert_percentile(waits_ms, count, 99, first.p99, second.p99);
        assert_percentile(waits_ms, count, 100, first.max, second.max);
    }
    wait_accumulator_destroy(&exact);
}

TEST(equal_waits_are_their_own_percentiles) {
    for (int i = 0; i < 10; i++)
        wait_accumulator_add(&binned, HOUR_MS);
    const struct wait_summary summary = wait_accumulator_flush(&binned);
    assert_true(summary.mean == 3600 && summary.p50 == 3600 && summary.p99 == 3600);
    assert_true(isnan(wait_accumulator_flush(&binned).p95));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_match_a_sorted_array),
        cmocka_unit_test(equal_waits_are_their_own_percentiles),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
