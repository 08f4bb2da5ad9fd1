#include "experiment/calibration/peak_machine.h"

#include "io/quantity.h"
#include "util/array.h"

#include <inttypes.h>

struct allocation_level {
    int64_t millicores;
    int64_t milligpus;
};

/* The lowest bit of a key is 1 for a start, so that finishes at the same time come first. */
static bool measure_peak(struct allocation_level *peak, const struct tasks *tasks) {
    struct sort_entry *changes = nullptr;
    struct allocation_level level = {};
    size_t count = 0;
    if (!ARRAY_RESIZE(changes, 2 * (size_t)tasks->count))
        return false;
    for (uint32_t task = 0; task < tasks->count; task++) {
        const int64_t start_ms = tasks->arrival_ms[task] + MAX(tasks->wait_ms[task], 0);
        changes[count++] = (struct sort_entry){(uint64_t)start_ms * 2 + 1, task};
        changes[count++] =
            (struct sort_entry){(uint64_t)(start_ms + MAX(tasks->duration_ms[task], 1)) * 2, task};
    }
    const bool ok = sort_entries(changes, count);
    for (size_t i = 0; ok && i < count; i++) {
        const int64_t sign = changes[i].key % 2 ? 1 : -1;
        level.millicores += sign * tasks->millicores[changes[i].index];
        level.milligpus += tasks->milligpus ? sign * tasks->milligpus[changes[i].index] : 0;
        peak->millicores = MAX(peak->millicores, level.millicores);
        peak->milligpus = MAX(peak->milligpus, level.milligpus);
    }
    free(changes);
    return ok;
}

/* The nodes have one core each, because `backfill slurm` rounds a reservation up to whole nodes. */
bool write_peak_machine(struct buffer *out, const struct tasks *tasks, struct error *error) {
    struct allocation_level peak = {CORE_MILLI};
    if (!measure_peak(&peak, tasks))
        return fail_memory(error);
    if (peak.millicores > LIMIT_MILLICORES)
        return fail(
            error,
            "the log's peak allocation of %s cores is above the limit of 2 million for a "
            "pool; use 'plan calibrate --fleet' with the cluster's nodes, or --calibration off",
            format_count((double)peak.millicores / CORE_MILLI).text);
    const int64_t core_count = (peak.millicores + CORE_MILLI - 1) / CORE_MILLI;
    const int64_t memory_mib = LIMIT_MEMORY_MIB / core_count;
    buffer_printf(out,
                  "name,count,cores,memory_gb,gpus,dedicated,nominal_size\n"
                  "peak,1,1,%" PRId64 "MB,%" PRId64 ",1,1\n",
                  memory_mib, (peak.milligpus + GPU_MILLI - 1) / GPU_MILLI);
    if (core_count > 1)
        buffer_printf(out, "peak,%" PRId64 ",1,%" PRId64 "MB,0,1,1\n", core_count - 1, memory_mib);
    return buffer_check(out, error);
}
