/* Accumulates waits, and computes their mean, percentiles and maximum. */
#ifndef PLAN_UTIL_WAIT_ACCUMULATOR_H
#define PLAN_UTIL_WAIT_ACCUMULATOR_H

#include <stdint.h>

enum { WAIT_BINS_PER_OCTAVE = 128, WAIT_BIN_COUNT = 57 * WAIT_BINS_PER_OCTAVE };

struct wait_bin {
    int64_t max_ms;
    uint32_t count;
};

/* Initialize with {}. Holds fewer than 2^32 waits. */
struct wait_accumulator {
    int64_t *waits_ms; /* null, or every wait; see wait_accumulator_reserve */
    uint32_t count;
    double total_ms;
    struct wait_bin bins[WAIT_BIN_COUNT]; /* a log-linear histogram */
};

/* In seconds; NaN if `count` is 0. A percentile is the smallest wait that is at least that fraction
 * of all waits. */
struct wait_summary {
    uint32_t count;
    double mean, p50, p95, p99, max;
};

/* Allocates storage for `max_count` waits, which makes the percentiles exact. Without it, each is
 * the longest wait of its bin: never below the exact value, and less than 0.8% above it. Returns
 * false if memory ran out. */
[[nodiscard]] bool wait_accumulator_reserve(struct wait_accumulator *accumulator,
                                            uint32_t max_count);

/* `wait_ms` must not be negative. */
static inline void wait_accumulator_add(struct wait_accumulator *accumulator, int64_t wait_ms) {
    const uint64_t value = (uint64_t)wait_ms;
    const unsigned shift = 56 - (unsigned)__builtin_clzll(value | WAIT_BINS_PER_OCTAVE);
    struct wait_bin *bin =
        &accumulator->bins[(uint64_t)shift * WAIT_BINS_PER_OCTAVE + (value >> shift)];
    bin->count++;
    bin->max_ms = wait_ms > bin->max_ms ? wait_ms : bin->max_ms;
    if (accumulator->waits_ms)
        accumulator->waits_ms[accumulator->count] = wait_ms;
    accumulator->count++;
    accumulator->total_ms += (double)wait_ms;
}

/* Returns the summary of the waits, and empties `accumulator` for reuse. */
struct wait_summary wait_accumulator_flush(struct wait_accumulator *accumulator);

void wait_accumulator_destroy(struct wait_accumulator *accumulator);

#endif
