#include "experiment/group_metrics.h"

#include "util/array.h"
#include "util/parallel.h"
#include "util/wait_accumulator.h"

struct group_sums {
    uint32_t task_count;
    uint32_t hit_count;
    uint32_t end; /* of the group's tasks in `order` */
    double work;
    double hit_work;
};

/* Scratch memory for one dimension. */
struct group_scanner {
    const struct tasks *tasks;
    const struct task_result *results;
    uint32_t *group_indices; /* by task */
    uint32_t *order;         /* the tasks, sorted by group */
    struct wait_accumulator waits;
};

/* Returns the recorded or replayed wait of `task`, or NO_TIME. */
static int64_t get_wait_ms(const struct group_scanner *scanner, uint32_t task, bool is_recorded) {
    if (is_recorded)
        return scanner->tasks->wait_ms[task];
    const struct task_result *result = &scanner->results[task];
    return result->outcome == OUTCOME_COMPLETED
               ? result->start_ms - scanner->tasks->arrival_ms[task]
               : NO_TIME;
}

static struct wait_summary summarize_waits(struct group_scanner *scanner,
                                           const struct group_sums *sums, bool is_recorded) {
    for (uint32_t i = sums->end - sums->task_count; i < sums->end; i++) {
        const int64_t wait_ms = get_wait_ms(scanner, scanner->order[i], is_recorded);
        if (wait_ms != NO_TIME)
            wait_accumulator_add(&scanner->waits, wait_ms);
    }
    return wait_accumulator_flush(&scanner->waits);
}

/* Fills `sums`, which has an element per group, and sorts scanner->order by group. */
static void sort_by_group(struct group_scanner *scanner, const struct task_groups *groups,
                          struct group_sums *sums) {
    const struct tasks *tasks = scanner->tasks;
    for (uint32_t task = 0; task < tasks->count; task++) {
        const uint32_t group = scanner->group_indices[task] = task_groups_get_index(groups, task);
        const double work = (double)tasks->duration_ms[task] * tasks->millicores[task];
        const bool is_hit = scanner->results[task].outcome == OUTCOME_COMPLETED;
        sums[group].task_count++;
        sums[group].hit_count += is_hit;
        sums[group].work += work;
        sums[group].hit_work += is_hit ? work : 0;
    }
    for (uint32_t group = 1; group < groups->count; group++)
        sums[group].end = sums[group - 1].end + sums[group - 1].task_count;
    for (uint32_t task = 0; task < tasks->count; task++)
        scanner->order[sums[scanner->group_indices[task]].end++] = task;
}

static bool add_dimension(struct group_results *results, struct group_scanner *scanner,
                          const struct task_groups *groups, struct error *error) {
    struct group_sums *sums;
    if (!ARRAY_NEW(sums, groups->count))
        return fail_memory(error);
    sort_by_group(scanner, groups, sums);
    for (uint32_t group = 0; group < groups->count; group++) {
        const struct group_sums *sum = &sums[group];
        const struct wait_summary replayed = summarize_waits(scanner, sum, false);
        const struct wait_summary recorded = scanner->tasks->wait_ms
                                                 ? summarize_waits(scanner, sum, true)
                                                 : (struct wait_summary){0, NAN, NAN, NAN};
        const struct group_result row = {.dimension = groups->dimension,
                                         .label = task_groups_get_label(groups, group),
                                         .tasks = sum->task_count,
                                         .hits = sum->hit_count,
                                         .hit_rate = ratio(sum->hit_count, sum->task_count),
                                         .work_hit_rate = ratio(sum->hit_work, sum->work),
                                         .wait_mean = replayed.mean,
                                         .wait_p50 = replayed.p50,
                                         .wait_p95 = replayed.p95,
                                         .wait_p99 = replayed.p99,
                                         .wait_max = replayed.max,
                                         .recorded_wait_mean = recorded.mean,
                                         .recorded_wait_p50 = recorded.p50,
                                         .recorded_wait_p95 = recorded.p95};
        group_results_add(results, &row);
    }
    free(sums);
    return buffer_check(&results->bytes, error);
}

struct grouping {
    const struct workload *workload;
    const struct task_result *results;
    uint32_t dimensions;
    struct group_results rows[TASK_DIMENSION_COUNT];
};

static bool compute_dimension(void *context, uint32_t dimension, struct error *error) {
    struct grouping *grouping = context;
    if (!(grouping->dimensions >> dimension & 1))
        return true;
    const struct tasks *tasks = &grouping->workload->tasks;
    struct group_scanner scanner = {tasks, grouping->results};
    struct task_groups groups;
    bool ok = task_groups_build(&groups, grouping->workload, dimension, error);
    if (ok && groups.count)
        ok = ARRAY_RESIZE(scanner.group_indices, tasks->count) &&
                     ARRAY_RESIZE(scanner.order, tasks->count) &&
                     wait_accumulator_reserve(&scanner.waits, tasks->count)
                 ? add_dimension(&grouping->rows[dimension], &scanner, &groups, error)
                 : fail_memory(error);
    task_groups_destroy(&groups);
    free(scanner.group_indices);
    free(scanner.order);
    wait_accumulator_destroy(&scanner.waits);
    return ok;
}

bool compute_group_results(struct group_results *groups, const struct workload *workload,
                           const struct task_result *results, uint32_t dimensions,
                           uint32_t thread_count, struct error *error) {
    struct grouping grouping = {workload, results, dimensions};
    const bool ok =
        run_parallel_steps(thread_count, TASK_DIMENSION_COUNT, compute_dimension, &grouping, error);
    for (enum task_dimension dimension = 0; dimension < TASK_DIMENSION_COUNT; dimension++) {
        buffer_add(&groups->bytes, buffer_text(&grouping.rows[dimension].bytes));
        group_results_destroy(&grouping.rows[dimension]);
    }
    return ok && buffer_check(&groups->bytes, error);
}
