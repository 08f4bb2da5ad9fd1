#include "util/wait_accumulator.h"

#include "util/array.h"
#include "util/units.h"

#include <math.h>
#include <string.h>

bool wait_accumulator_reserve(struct wait_accumulator *accumulator, uint32_t max_count) {
    return ARRAY_RESIZE(accumulator->waits_ms, max_count + (size_t)1);
}

static int64_t get_bin_start_ms(uint32_t bin) {
    const uint32_t shift = bin < WAIT_BINS_PER_OCTAVE ? 0 : bin / WAIT_BINS_PER_OCTAVE - 1;
    return (int64_t)(bin - shift * WAIT_BINS_PER_OCTAVE) << shift;
}

/* Returns the `rank`th smallest, from 1, of the waits from `low_ms` to `high_ms`. It moves those to
 * the front of the array, and bisects their range. */
static int64_t select_wait_ms(struct wait_accumulator *accumulator, int64_t low_ms, int64_t high_ms,
                              uint32_t rank) {
    int64_t *waits_ms = accumulator->waits_ms;
    uint32_t candidate_count = 0;
    for (uint32_t i = 0, count = accumulator->count; i < count; i++) {
        const int64_t wait_ms = waits_ms[i];
        if ((uint64_t)(wait_ms - low_ms) > (uint64_t)(high_ms - low_ms))
            continue;
        waits_ms[i] = waits_ms[candidate_count];
        waits_ms[candidate_count++] = wait_ms;
    }
    while (low_ms < high_ms) {
        const int64_t middle_ms = low_ms + (high_ms - low_ms) / 2;
        uint32_t lower_count = 0;
        for (uint32_t i = 0; i < candidate_count; i++)
            lower_count += waits_ms[i] <= middle_ms;
        if (lower_count >= rank)
            high_ms = middle_ms;
        else
            low_ms = middle_ms + 1;
    }
    return low_ms;
}

/* A position in the histogram, which only advances. */
struct bin_cursor {
    uint32_t bin;
    uint32_t preceding_count; /* of the waits in earlier bins */
};

static double find_percentile(struct wait_accumulator *accumulator, struct bin_cursor *cursor,
                              uint64_t percent) {
    const uint32_t rank = (uint32_t)((percent * accumulator->count + 99) / 100);
    while (cursor->preceding_count + accumulator->bins[cursor->bin].count < rank)
        cursor->preceding_count += accumulator->bins[cursor->bin++].count;
    const struct wait_bin bin = accumulator->bins[cursor->bin];
    const int64_t start_ms = get_bin_start_ms(cursor->bin);
    const uint32_t rank_in_bin = rank - cursor->preceding_count;
    return ms_to_seconds(accumulator->waits_ms && rank_in_bin < bin.count && start_ms < bin.max_ms
                             ? select_wait_ms(accumulator, start_ms, bin.max_ms, rank_in_bin)
                             : bin.max_ms);
}

struct wait_summary wait_accumulator_flush(struct wait_accumulator *accumulator) {
    if (!accumulator->count)
        return (struct wait_summary){0, NAN, NAN, NAN, NAN, NAN};
    struct wait_summary summary = {accumulator->count,
                                   accumulator->total_ms / accumulator->count / SECOND_MS};
    struct bin_cursor cursor = {};
    summary.p50 = find_percentile(accumulator, &cursor, 50);
    summary.p95 = find_percentile(accumulator, &cursor, 95);
    summary.p99 = find_percentile(accumulator, &cursor, 99);
    summary.max = find_percentile(accumulator, &cursor, 100);
    memset(accumulator->bins, 0, (cursor.bin + 1) * sizeof *accumulator->bins);
    accumulator->count = 0;
    accumulator->total_ms = 0;
    return summary;
}

void wait_accumulator_destroy(struct wait_accumulator *accumulator) {
    free(accumulator->waits_ms);
}
