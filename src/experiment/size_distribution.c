#include "experiment/size_distribution.h"

/* Sizes are in 1/1024 of a core or GB, so that powers of two are bin edges. Bins 0 to 8 hold one
 * size each, and after them each octave has four bins. */
constexpr uint32_t SIZE_SCALE = 1024;

struct node_shape get_task_shape(const struct workload *workload, uint32_t task_index) {
    const struct tasks *tasks = &workload->tasks;
    struct node_shape shape = {tasks->millicores[task_index], tasks->memory_mib[task_index]};
    if (tasks->milligpus)
        shape.gpus = divide_rounding_up(tasks->milligpus[task_index], GPU_MILLI);
    uint32_t node_count = tasks->node_count ? tasks->node_count[task_index] : 0;
    if (!node_count && workload->is_batch_log)
        node_count = shape.millicores / CORE_MILLI;
    if (node_count <= 1)
        return shape;
    return (struct node_shape){divide_rounding_up(shape.millicores, node_count),
                               divide_rounding_up(shape.memory_mib, node_count),
                               divide_rounding_up(shape.gpus, node_count)};
}

/* The first bin whose upper edge is at least `size`. */
static size_t get_bin(uint64_t size) {
    if (size <= 8)
        return size;
    const size_t shift = (size_t)(61 - __builtin_clzll(size - 1));
    return 4 * shift + ((size - 1) >> shift) + 1;
}

static size_t get_core_bin(uint32_t millicores) {
    return get_bin(((uint64_t)millicores * SIZE_SCALE + CORE_MILLI - 1) / CORE_MILLI);
}

static double get_upper_edge(size_t bin) {
    return bin <= 8 ? (double)bin : ldexp((double)(4 + bin % 4), (int)(bin / 4) - 1);
}

static void list_histogram(struct table *rows, const char *resource, const uint32_t *task_counts,
                           const uint32_t *node_counts, uint32_t task_count, uint32_t node_count) {
    uint32_t task_sum = 0;
    uint32_t node_sum = 0;
    for (size_t bin = 0; task_count && node_count && bin < SIZE_BIN_COUNT; bin++) {
        if (!task_counts[bin] && !node_counts[bin])
            continue;
        task_sum += task_counts[bin];
        node_sum += node_counts[bin];
        table_add(rows, value_string(resource));
        table_add(rows, value_real(get_upper_edge(bin) / SIZE_SCALE));
        table_add(rows, value_real((double)task_sum / task_count));
        table_add(rows, value_real((double)node_sum / node_count));
    }
}

static void add_size(struct size_histogram *histogram, uint32_t millicores, uint32_t memory_mib) {
    histogram->core_counts[get_core_bin(millicores)]++;
    histogram->memory_counts[get_bin(memory_mib)]++;
}

void count_task_sizes(struct size_histogram *histogram, const struct workload *workload) {
    *histogram = (struct size_histogram){workload->tasks.count};
    for (uint32_t i = 0; i < workload->tasks.count; i++) {
        const struct node_shape task = get_task_shape(workload, i);
        add_size(histogram, task.millicores, task.memory_mib);
    }
}

void list_size_distribution(struct table *rows, const struct size_histogram *tasks,
                            const struct fleet *fleet) {
    struct size_histogram nodes = {};
    for (uint32_t i = 0; i < fleet->count; i++)
        add_size(&nodes, fleet->millicores[i], fleet->memory_mib[i]);
    table_add_column(rows, "resource");
    table_add_column(rows, "size");
    table_add_column(rows, "task_fraction");
    table_add_column(rows, "node_fraction");
    list_histogram(rows, "cores", tasks->core_counts, nodes.core_counts, tasks->count,
                   fleet->count);
    list_histogram(rows, "memory_gb", tasks->memory_counts, nodes.memory_counts, tasks->count,
                   fleet->count);
}
