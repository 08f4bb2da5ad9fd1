/* Builds and updates the index; index_search.h searches it. */
#include "sched/peer/index/capacity_index.h"

#include "sched/peer/index/index_steps.h"
#include "util/array.h"

#include <assert.h>

/* The upper bounds of up to MAX_CLASSES bins of one attribute. */
struct quantization_bins {
    uint32_t upper_bounds[MAX_CLASSES + 1];
    uint32_t count;
};

/* Adds a bin for `value`. If there are too many distinct values, `count` stops at MAX_CLASSES +
 * 1. */
static void bins_add_value(struct quantization_bins *bins, uint32_t value) {
    uint32_t offset = 0;
    for (uint32_t i = 0; i < bins->count; i++)
        offset += bins->upper_bounds[i] < value;
    if (offset < bins->count && bins->upper_bounds[offset] == value)
        return;
    if (bins->count > MAX_CLASSES) {
        bins->upper_bounds[0] = MIN(bins->upper_bounds[0], value);
        bins->upper_bounds[MAX_CLASSES] = MAX(bins->upper_bounds[MAX_CLASSES], value);
        return;
    }
    memmove(&bins->upper_bounds[offset + 1], &bins->upper_bounds[offset],
            (bins->count++ - offset) * sizeof value);
    bins->upper_bounds[offset] = value;
}

/* Reduces `bins` to at most `count`, spaced geometrically because run times scale by ratios. */
static void bins_reduce(struct quantization_bins *bins, uint32_t count) {
    if (bins->count <= count)
        return;
    const double low = bins->upper_bounds[0];
    const double high = bins->upper_bounds[bins->count - 1];
    for (uint32_t i = 0; i < count; i++)
        bins->upper_bounds[i] = (uint32_t)(low * pow(high / low, (i + 1.0) / count));
    bins->count = count;
}

static uint32_t bins_find(const struct quantization_bins *bins, uint32_t value) {
    uint32_t bin = 0;
    for (uint32_t i = 0; i + 1 < bins->count; i++)
        bin += bins->upper_bounds[i] < value;
    return bin;
}

/* Selects the shortest tick for which all deadlines precede LAST_TICK. Returns the largest
 * millicores of any task. */
static uint32_t select_tick_length(struct capacity_index *index,
                                   const struct peer_scheduler *peer) {
    const struct tasks *tasks = &peer->workload->tasks;
    const struct settings *settings = peer->settings;
    uint32_t millicores = 1;
    int64_t duration_ms = 0;
    double work = 0;
    for (uint32_t i = 0; i < tasks->count; i++) {
        millicores = MAX(millicores, tasks->millicores[i]);
        duration_ms = MAX(duration_ms, tasks->duration_ms[i]);
    }
    for (uint32_t i = 0; !settings->deadlines && i < tasks->count; i++)
        work += (double)tasks->duration_ms[i] * MAX(CORE_MILLI, tasks->millicores[i]);
    const double base_ms =
        (double)duration_ms *
        (settings->deadline_basis == BASIS_SERIAL ? fmax(1, (double)millicores / CORE_MILLI) : 1);
    double allowed_ms =
        base_ms *
            (1 + (double)MAX(settings->small_slack_ppm, settings->large_slack_ppm) / PPM_SCALE) +
        (double)MAX(settings->small_grace_ms, settings->large_grace_ms);
    for (uint32_t i = 0; tasks->deadline_ms && i < tasks->count; i++)
        allowed_ms = fmax(allowed_ms, (double)tasks->deadline_ms[i] - (double)tasks->arrival_ms[i]);
    /* Without deadlines, queues may grow to hold all the work. */
    allowed_ms += 4 * work / CORE_MILLI / peer->fleet->count;
    const double horizon_ms = (double)peer->simulation->sums.last_arrival_ms +
                              allowed_ms * (double)settings->deadline_scale_ppm / PPM_SCALE;
    while (index->shift < 20 && ldexp(LAST_TICK, (int)index->shift) <= horizon_ms)
        index->shift++;
    /* The margin covers the rounding of the few float operations that follow. */
    index->work_per_ms = (float)ldexp((double)peer->trace_mhz * (1 - 0x1p-20), -(int)index->shift);
    return millicores;
}

static int32_t get_available_tick(const struct capacity_index *index,
                                  const struct peer_node *node) {
    return node->flags & (NODE_OFFLINE | NODE_UNWILLING | NODE_FULL)
               ? CLOSED_TICK
               : index_to_ticks(index, node->available_at_ms);
}

static bool tree_init(struct index_tree *tree, struct capacity_index *index,
                      const uint32_t *node_at) {
    tree->node_at = node_at;
    if (!ARRAY_NEW(tree->leaves, index->leaf_count) || !ARRAY_NEW(tree->stale, index->leaf_count))
        return false;
    for (uint32_t i = 0; i < LEAF_NODES; i++)
        tree->leaves[index->leaf_count - 1].available[i] = CLOSED_TICK;
    uint32_t count = index->leaf_count;
    for (index->level_count = 0; index->level_count == 0 || count > 1; index->level_count++) {
        /* One extra branch lets a search step past the end. */
        count = (count + BRANCH_WAYS - 1) / BRANCH_WAYS;
        if (!ARRAY_NEW(tree->levels[index->level_count], count + 1))
            return false;
        for (uint32_t i = 0; i <= count; i++)
            for (uint32_t class = 0; class < MAX_CLASSES; class++)
                for (uint32_t way = 0; way < BRANCH_WAYS; way++)
                    tree->levels[index->level_count][i].available[class][way] = CLOSED_TICK;
    }
    return true;
}

/* Sets the availability time of `entry`. It only stores to the leaf, so a cache miss does not
 * stall. */
static inline void tree_set_available(struct index_tree *tree, uint32_t levels, uint32_t entry,
                                      uint32_t class, int32_t tick, bool is_earlier) {
    uint32_t child = entry / LEAF_NODES;
    tree->leaves[child].available[entry % LEAF_NODES] = tick;
    tree->stale[child] |= (uint16_t)((unsigned)!is_earlier << class);
    if (!is_earlier)
        return;
    tree->available[class] = MIN(tree->available[class], tick);
    for (uint32_t level = 0; level < levels; level++, child /= BRANCH_WAYS) {
        int32_t *bound =
            &tree->levels[level][child / BRANCH_WAYS].available[class][child % BRANCH_WAYS];
        *bound = MIN(*bound, tick);
    }
}

static void tree_add(struct index_tree *tree, const struct capacity_index *index, uint32_t entry,
                     const struct peer_node *node, uint32_t class) {
    struct index_leaf *leaf = &tree->leaves[entry / LEAF_NODES];
    const uint32_t offset = entry % LEAF_NODES;
    const int32_t memory = (int32_t)MIN(node->base.memory_mib, INT32_MAX);
    leaf->memory[offset] = memory;
    leaf->per_clock[offset] = 1 / (float)node->base.mhz;
    leaf->per_power[offset] = 1 / (float)((int64_t)node->base.mhz * node->base.millicores);
    if (tree->steps)
        tree->steps[entry / LEAF_NODES].node_millicores[offset] = (int32_t)node->base.millicores;
    leaf->class[offset] = (uint8_t)class;
    uint32_t child = entry / LEAF_NODES;
    for (uint32_t level = 0; level < index->level_count; level++, child /= BRANCH_WAYS) {
        int32_t *bound = &tree->levels[level][child / BRANCH_WAYS].memory[child % BRANCH_WAYS];
        *bound = MAX(*bound, memory);
    }
    tree_set_available(tree, index->level_count, entry, class, get_available_tick(index, node),
                       true);
}

/* Cores beyond `max_millicores` make no node faster, so they do not distinguish classes. */
static void add_nodes(struct capacity_index *index, const struct peer_scheduler *peer,
                      uint32_t max_millicores) {
    struct quantization_bins clocks = {0};
    struct quantization_bins cores = {0};
    for (uint32_t i = 0; i < peer->fleet->count; i++) {
        bins_add_value(&clocks, peer->nodes[i].base.mhz);
        bins_add_value(&cores, MIN(peer->nodes[i].base.millicores, max_millicores));
    }
    assert(cores.count > 0);
    bins_reduce(&clocks, MAX_CLASSES / MIN(cores.count, 4));
    bins_reduce(&cores, MAX_CLASSES / clocks.count);
    uint8_t class_by_bins[MAX_CLASSES] = {0}; /* plus one */
    for (uint32_t class = 0; class < MAX_CLASSES; class++)
        index->per_clock[class] = index->per_power[class] = 1;
    for (uint32_t i = 0; i < peer->fleet->count; i++) {
        const struct peer_node *node = &peer->nodes[i];
        uint8_t *class_number = &class_by_bins[bins_find(&clocks, node->base.mhz) * cores.count +
                                               bins_find(&cores, node->base.millicores)];
        if (!*class_number)
            *class_number = (uint8_t)++index->class_count;
        const uint32_t class = *class_number - 1U;
        tree_add(&index->by_ring, index, node->ring_index, node, class);
        tree_add(&index->by_memory, index, node->memory_rank, node, class);
        if (index->by_ring.steps)
            index_record_current_step(index, peer, i);
        index->has_no_faster_node &= node->base.mhz <= peer->trace_mhz;
        const struct index_leaf *leaf = &index->by_ring.leaves[node->ring_index / LEAF_NODES];
        index->per_clock[class] =
            MIN(index->per_clock[class], leaf->per_clock[node->ring_index % LEAF_NODES]);
        index->per_power[class] =
            MIN(index->per_power[class], leaf->per_power[node->ring_index % LEAF_NODES]);
    }
}

static bool allocate_steps(struct capacity_index *index) {
    index->padded_leaf_count = (index->leaf_count / BRANCH_WAYS + 2) * BRANCH_WAYS;
    index->epoch = 1;
    if (!ARRAY_NEW(index->by_ring.steps, index->leaf_count) ||
        !ARRAY_NEW(index->by_memory.steps, index->leaf_count) ||
        !ARRAY_NEW(index->cached_starts, 2 * (size_t)index->padded_leaf_count * CACHED_REQUESTS))
        return false;
    for (uint32_t i = 0; i < LEAF_NODES; i++)
        index->by_ring.steps[index->leaf_count - 1].until[i] = CLOSED_TICK;
    return true;
}

struct capacity_index *index_create(const struct peer_scheduler *peer) {
    struct capacity_index *index;
    if (!ARRAY_NEW(index, 1))
        return nullptr;
    index->leaf_count = (peer->fleet->count + LEAF_NODES - 1) / LEAF_NODES;
    index->common_memory_mib =
        peer->nodes[peer->by_memory[MIN(LEAF_NODES, peer->fleet->count / 16)]].base.memory_mib;
    index->has_no_faster_node = true;
    index->searches = SIMD_SELECT(index_searches, peer->simulation->setup->simd_level);
    if (!tree_init(&index->by_ring, index, peer->ring.node_at) ||
        !tree_init(&index->by_memory, index, peer->by_memory) ||
        (peer->is_shared && !allocate_steps(index))) {
        index_destroy(index);
        return nullptr;
    }
    add_nodes(index, peer, select_tick_length(index, peer));
    return index;
}

static void tree_destroy(struct index_tree *tree) {
    free(tree->leaves);
    free(tree->steps);
    free(tree->stale);
    for (size_t level = 0; level < MAX_LEVELS; level++)
        free(tree->levels[level]);
}

void index_destroy(struct capacity_index *index) {
    if (!index)
        return;
    tree_destroy(&index->by_ring);
    tree_destroy(&index->by_memory);
    free(index->cached_starts);
    free(index);
}

void index_update(struct capacity_index *index, const struct peer_scheduler *peer, uint32_t node) {
    const struct peer_node *state = &peer->nodes[node];
    const int32_t tick = get_available_tick(index, state);
    const struct index_leaf *leaf = &index->by_ring.leaves[state->ring_index / LEAF_NODES];
    const uint32_t class = leaf->class[state->ring_index % LEAF_NODES];
    const bool is_earlier = tick < leaf->available[state->ring_index % LEAF_NODES];
    index->epoch += is_earlier;
    tree_set_available(&index->by_ring, index->level_count, state->ring_index, class, tick,
                       is_earlier);
    tree_set_available(&index->by_memory, index->level_count, state->memory_rank, class, tick,
                       is_earlier);
    if (index->by_ring.steps)
        index_record_current_step(index, peer, node);
}

OUT_OF_LINE void index_prefetch(const struct capacity_index *index,
                                const struct peer_scheduler *peer, uint32_t later_node,
                                uint32_t sooner_node) {
    enum { CACHE_LINE = 64, NEIGHBOURS = 4 };
    const uint32_t ring_index = peer->nodes[later_node].ring_index;
    const char *leaf = (const char *)&index->by_ring.leaves[ring_index / LEAF_NODES];
    for (size_t offset = 0; offset < sizeof(struct index_leaf); offset += CACHE_LINE)
        __builtin_prefetch(leaf + offset);
    __builtin_prefetch(&index->by_ring.node_at[ring_index]);
    __builtin_prefetch(&index->by_memory.leaves[peer->nodes[later_node].memory_rank / LEAF_NODES]
                            .available[peer->nodes[later_node].memory_rank % LEAF_NODES]);
    const uint32_t next = peer->nodes[sooner_node].ring_index + 1;
    for (uint32_t offset = next; offset < MIN(next + NEIGHBOURS, peer->fleet->count); offset++)
        __builtin_prefetch(&peer->nodes[index->by_ring.node_at[offset]]);
}
