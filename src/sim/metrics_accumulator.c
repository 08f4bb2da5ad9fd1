#include "sim/metrics_accumulator.h"

/* Arrivals are in order, so a bucket's are summed in registers. */
OUT_OF_LINE void accumulate_demand(struct metric_sums *sums, const struct tasks *tasks) {
    const struct buckets buckets = sums->buckets;
    double work = 0;
    for (uint32_t bucket = 0, task = 0; bucket < buckets.count; bucket++) {
        const int64_t end_ms =
            bucket + 1 < buckets.count ? get_bucket_end_ms(&buckets, bucket) : TIME_INFINITY_MS;
        const uint32_t first = task;
        struct bucket_delta starts = {{0}};
        for (; task < tasks->count && tasks->arrival_ms[task] < end_ms; task++) {
            const resource_pair requested = {tasks->millicores[task], tasks->memory_mib[task]};
            const int64_t finish_ms = tasks->arrival_ms[task] + tasks->duration_ms[task];
            work += (double)tasks->duration_ms[task] * requested[0];
            starts.level += requested;
            starts.late += requested * (double)tasks->arrival_ms[task];
            timeseries_add_step(sums->demanded, &buckets, MIN(finish_ms, buckets.span_ms),
                                -requested);
        }
        sums->bucket_counts[bucket].arrivals = task - first;
        sums->demanded[bucket].level += starts.level;
        sums->demanded[bucket].late += starts.late;
    }
    sums->work = work;
}

static void accumulate_hit(struct simulation *simulation, const struct task_attempt *attempt,
                           const struct placement *placement) {
    struct metric_sums *sums = &simulation->sums;
    const struct node *node = simulation_get_node(simulation, placement->node);
    const int64_t arrival_ms = simulation->workload->tasks.arrival_ms[attempt->task];
    const int64_t wait_ms = placement->start_ms - arrival_ms;
    const int64_t sojourn_ms = placement->finish_ms - arrival_ms;
    const int64_t run_ms = MAX(sojourn_ms - wait_ms, 10 * SECOND_MS);
    const double work = (double)attempt->duration_ms * attempt->millicores;
    sums->bucket_counts[get_bucket_index(&sums->buckets, arrival_ms)].hits++;
    sums->class_hits[attempt->is_large]++;
    sums->migrated_count += placement->node != attempt->submit_node;
    if (placement->finish_ms > sums->billing_end_ms &&
        !workload_is_outlier(simulation->workload, attempt->task))
        sums->billing_end_ms = placement->finish_ms;
    sums->makespan_ms = MAX(sums->makespan_ms, placement->finish_ms);
    sums->work_by_width[attempt->millicores > node->millicores] += work;
    sums->work_by_site[node->site != simulation_get_node(simulation, attempt->submit_node)->site] +=
        work;
    sums->profit_ppm += tasks_get_profit_ppm(&simulation->workload->tasks, attempt->task);
    sums->work_mhz += work * node->mhz;
    sums->sojourn_ms += (double)sojourn_ms;
    sums->slowdown += (double)MAX(sojourn_ms, run_ms) / (double)run_ms;
    wait_accumulator_add(&sums->waits, wait_ms);
}

void accumulate_outcome(struct simulation *simulation, const struct task_attempt *attempt,
                        const struct placement *placement, enum outcome outcome) {
    struct metric_sums *sums = &simulation->sums;
    sums->outcome_counts[outcome]++;
    sums->class_tasks[attempt->is_large]++;
    sums->tasks_with_deadline += attempt->deadline_ms != NO_DEADLINE;
    if (outcome == OUTCOME_COMPLETED) {
        accumulate_hit(simulation, attempt, placement);
        return;
    }
    /* A rejected task counts however long the search for a node lasted. */
    sums->missed_by_last_arrival +=
        (simulation->now_ms <= sums->last_arrival_ms) | (outcome <= OUTCOME_NO_CAPACITY);
    sums->bucket_counts[get_bucket_index(&sums->buckets, simulation->now_ms)].misses +=
        simulation->now_ms <= sums->buckets.span_ms;
    sums->outgrown_memory += (outcome == OUTCOME_EXCEEDS_SCALABLE_NODE) &
                             (attempt->memory_mib > sums->max_scalable_memory_mib);
}
