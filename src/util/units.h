/* The model's integer units, the documented limits, and saturating arithmetic. */
#ifndef PLAN_UTIL_UNITS_H
#define PLAN_UTIL_UNITS_H

#include <stdint.h>

__extension__ typedef unsigned __int128 uint128_t;

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)
#define YEAR_MS (365 * DAY_MS + 6 * HOUR_MS)
#define CORE_MILLI INT64_C(1000)
#define GPU_MILLI INT64_C(1000)
#define GB_MIB INT64_C(1024)
#define GHZ_MHZ INT64_C(1000)
#define PPM_SCALE INT64_C(1000000) /* 1.0 in parts per million */

#define LIMIT_LINE_BYTES (1 << 20)
#define LIMIT_TASKS INT64_C(2000000000)
#define LIMIT_NODES INT64_C(16000000)
#define LIMIT_SITES INT64_C(4096)
#define LIMIT_SPAN_MS (100 * YEAR_MS)
#define LIMIT_CLOCK_MS (10000 * YEAR_MS)
#define LIMIT_MILLICORES (2000000 * CORE_MILLI)
#define LIMIT_MEMORY_MIB (2 * GB_MIB * 1024 * 1024)
#define LIMIT_MHZ (100 * GHZ_MHZ)

/* Greater than any valid time; up to seven of these can be summed without overflow. */
#define TIME_INFINITY_MS (INT64_C(1) << 60)

/* The invalid index of a node, task or entry. */
#define NO_INDEX UINT32_MAX

/* These evaluate their arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* min(floor(`value` × `factor` / `divisor`), TIME_INFINITY_MS), for non-negative arguments. */
static inline int64_t multiply_divide(int64_t value, int64_t factor, int64_t divisor) {
    const uint128_t product = (uint128_t)(uint64_t)value * (uint64_t)factor;
    if (__builtin_expect(product < TIME_INFINITY_MS, 1))
        return (int64_t)((uint64_t)product / (uint64_t)divisor);
    const uint128_t result = product / (uint64_t)divisor;
    return result < TIME_INFINITY_MS ? (int64_t)result : TIME_INFINITY_MS;
}

static inline double ms_to_seconds(int64_t time_ms) {
    return (double)time_ms / SECOND_MS;
}

static inline uint32_t divide_rounding_up(uint32_t dividend, uint32_t divisor) {
    return dividend / divisor + (dividend % divisor != 0);
}

#endif
