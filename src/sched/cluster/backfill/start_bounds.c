#include "sched/cluster/backfill/start_bounds.h"

#include "util/array.h"
#include "util/random.h"

#include <string.h>

constexpr uint32_t MAX_ROWS = 512;
constexpr uint64_t MAX_BOUNDS = 1 << 20; /* rows × hosts, unless one row has more */

bool start_bounds_init(struct start_bounds *bounds, uint32_t host_count) {
    bounds->host_count = host_count;
    bounds->row_count = MAX_ROWS;
    while (bounds->row_count > 1 && (uint64_t)bounds->row_count * host_count > MAX_BOUNDS)
        bounds->row_count /= 2;
    bounds->log_mask = UINT64_MAX >> __builtin_clzll(host_count | 1);
    if (!ARRAY_NEW(bounds->rows, bounds->row_count) ||
        !ARRAY_RESIZE(bounds->storage, 2 * (size_t)bounds->row_count * host_count) ||
        !ARRAY_RESIZE(bounds->freed_hosts, bounds->log_mask + 1))
        return false;
    for (size_t i = 0; i < bounds->row_count; i++) {
        bounds->rows[i].current_ms = bounds->storage + 2 * i * host_count;
        bounds->rows[i].persistent_ms = bounds->rows[i].current_ms + host_count;
    }
    return true;
}

void start_bounds_destroy(struct start_bounds *bounds) {
    free(bounds->rows);
    free(bounds->storage);
    free(bounds->freed_hosts);
}

struct bound_row *start_bounds_get_row(struct start_bounds *bounds, struct resources piece,
                                       int64_t length_ms, uint64_t generation) {
    const uint64_t key =
        ((uint64_t)piece.millicores << 32 | (uint64_t)piece.memory_mib) * RANDOM_STEP +
        ((uint64_t)piece.milligpus << 40) + (uint64_t)length_ms;
    struct bound_row *row = &bounds->rows[random_mix(key) & (bounds->row_count - 1)];
    const size_t row_size = bounds->host_count * sizeof *row->current_ms;
    if (row->length_ms != length_ms || memcmp(&row->piece, &piece, sizeof piece) != 0 ||
        bounds->freed_count - row->freed_count >= bounds->host_count) {
        memset(row->current_ms, 0, 2 * row_size);
        row->piece = piece;
        row->length_ms = length_ms;
    } else {
        for (uint64_t i = row->freed_count; i < bounds->freed_count; i++) {
            const uint32_t host = bounds->freed_hosts[i & bounds->log_mask];
            row->current_ms[host] = row->persistent_ms[host] = 0;
        }
        if (row->generation != generation)
            memcpy(row->current_ms, row->persistent_ms, row_size);
    }
    row->generation = generation;
    row->freed_count = bounds->freed_count;
    return row;
}
