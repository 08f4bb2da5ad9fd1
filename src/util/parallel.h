/* Fork-join parallelism on POSIX threads. */
#ifndef PLAN_UTIL_PARALLEL_H
#define PLAN_UTIL_PARALLEL_H

#include "util/error.h"

#include <stdint.h>

/* The number of CPUs in this process's affinity mask. */
uint32_t get_cpu_count(void);

/* Calls `work(context)` on up to `thread_count` threads, including the caller's, and joins them.
 * Fewer threads run if pthread_create fails, so the calls must take work from a shared source. */
void run_in_parallel(uint32_t thread_count, void (*work)(void *context), void *context);

typedef bool parallel_step(void *context, uint32_t index, struct error *error);

/* Calls `step` once for each index below `step_count`, starting them in order on up to
 * `thread_count` threads. If any fails, `error` is that of the lowest index. */
[[nodiscard]] bool run_parallel_steps(uint32_t thread_count, uint32_t step_count,
                                      parallel_step *step, void *context, struct error *error);

#endif
