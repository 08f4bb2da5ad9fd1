#include "sim/metrics_report.h"

#include "sim/nodes.h"

#define WATT_MS_PER_KWH (1000.0 * HOUR_MS)

static void report_tasks(const struct simulation *simulation, union metrics *metrics) {
    const struct metric_sums *sums = &simulation->sums;
    const double hits = sums->outcome_counts[OUTCOME_COMPLETED];
    const double hit_work = sums->work_by_width[0] + sums->work_by_width[1];
    metrics->tasks = simulation->workload->tasks.count;
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        metrics->values[get_outcome_metric(outcome)] = sums->outcome_counts[outcome];
    metrics->outgrown_memory = sums->outgrown_memory;
    metrics->small_tasks = sums->class_tasks[0];
    metrics->tasks_with_deadline = sums->tasks_with_deadline;
    metrics->hit_rate = ratio(hits, metrics->tasks);
    metrics->hit_running_rate =
        ratio(metrics->tasks - sums->missed_by_last_arrival, metrics->tasks);
    /* The two sums add in different orders where outcomes are recorded late. */
    metrics->work_hit_rate =
        ratio(hits == metrics->tasks ? sums->work : MIN(hit_work, sums->work), sums->work);
    metrics->small_hit_rate = ratio(sums->class_hits[0], sums->class_tasks[0]);
    metrics->large_hit_rate = ratio(sums->class_hits[1], sums->class_tasks[1]);
    metrics->migrated = sums->migrated_count;
    metrics->sojourn_mean = ratio(sums->sojourn_ms, hits) / SECOND_MS;
    metrics->slowdown_mean = ratio(sums->slowdown, hits);
    metrics->makespan = hits > 0 ? ms_to_seconds(sums->makespan_ms) : NAN;
    metrics->stretched_work = ratio(sums->work_by_width[1], hit_work);
    metrics->clock_speedup =
        ratio(sums->work_mhz, hit_work) / (double)simulation->settings->trace_ghz_mhz;
    metrics->events = (double)sums->event_count;
    metrics->cross_site_work =
        ratio(sums->work_by_site[1], sums->work_by_site[0] + sums->work_by_site[1]);
    metrics->profit = sums->profit_ppm / PPM_SCALE;
}

static void report_waits(struct wait_summary waits, union metrics *metrics) {
    metrics->wait_mean = waits.mean;
    metrics->wait_p50 = waits.p50;
    metrics->wait_p95 = waits.p95;
    metrics->wait_p99 = waits.p99;
    metrics->wait_max = waits.max;
}

/* Adds `value` to `sum`, which is NaN until the first addition. */
static void add_to_optional_sum(double *sum, double value) {
    if (!isnan(value))
        *sum = isnan(*sum) ? value : *sum + value;
}

void result_add_node(struct result *result, const struct fleet *fleet, uint32_t node, double vm_ms,
                     double busy_ms) {
    const struct node_type *type = fleet_get_node_type(fleet, node);
    struct node_group *group = &result->groups[type->group];
    group->nodes++;
    group->cores += (double)fleet->millicores[node] / CORE_MILLI;
    group->memory_gb += (double)fleet->memory_mib[node] / GB_MIB;
    if (type->price_per_hour_ppm != UNSET)
        add_to_optional_sum(&group->cost,
                            (double)type->price_per_hour_ppm / PPM_SCALE * vm_ms / HOUR_MS);
    if (type->purchase_price_ppm != UNSET)
        add_to_optional_sum(&result->metrics.purchase_cost,
                            (double)type->purchase_price_ppm / PPM_SCALE);
    if (type->busy_watts_ppm != UNSET)
        add_to_optional_sum(&group->energy_kwh, ((double)type->idle_watts_ppm * (vm_ms - busy_ms) +
                                                 (double)type->busy_watts_ppm * busy_ms) /
                                                    PPM_SCALE / WATT_MS_PER_KWH);
}

void result_sum_groups(struct result *result) {
    union metrics *metrics = &result->metrics;
    metrics->fleet_nodes = metrics->fleet_cores = metrics->fleet_memory_gb = 0;
    for (uint32_t i = 0; i < result->group_count; i++) {
        const struct node_group *group = &result->groups[i];
        metrics->fleet_nodes += group->nodes;
        metrics->fleet_cores += group->cores;
        metrics->fleet_memory_gb += group->memory_gb;
        add_to_optional_sum(&metrics->cost, group->cost);
        add_to_optional_sum(&metrics->energy_kwh, group->energy_kwh);
    }
}

/* Cores and memory, each integrated over time. */
struct usage {
    resource_pair held;
    resource_pair available;
};

static void report_nodes(const struct simulation *simulation, struct result *result) {
    const struct fleet *fleet = simulation->fleet;
    union metrics *metrics = &result->metrics;
    struct usage usage[MAX_GROUPS] = {{{0}}};
    struct usage total = {{0}};
    double late_busy_ms[MAX_GROUPS];
    memcpy(late_busy_ms, simulation->sums.late_busy_ms, sizeof late_busy_ms);
    double total_vm_ms = 0;
    double executed = 0;
    double squares = 0;
    result->group_count = fleet->spec->group_count;
    for (uint32_t i = 0; i < result->group_count; i++)
        result->groups[i] = (struct node_group){.cost = NAN, .energy_kwh = NAN};
    for (uint32_t i = 0; i < fleet->count; i++) {
        const struct node *node = simulation_get_node(simulation, i);
        const uint32_t group = fleet_get_node_type(fleet, i)->group;
        const double vm_ms = node_get_vm_ms(simulation, i);
        const double billed_ms = node_get_billed_ms(simulation, i);
        const resource_pair capacity = {(double)node_get_capacity_millicores(simulation, node),
                                        (double)node_get_capacity_memory_mib(simulation, node)};
        /* Energy is linear in the busy time, so a group's late usage may go to any of its nodes. */
        double busy_ms = node->millicore_ms / capacity[0];
        if (late_busy_ms[group] > 0) {
            const double added_ms = MIN(late_busy_ms[group], billed_ms - vm_ms);
            late_busy_ms[group] -= added_ms;
            busy_ms += added_ms;
        }
        result_add_node(result, fleet, i, billed_ms, busy_ms);
        result->billed_ms = billed_ms;
        result->busy_ms = busy_ms;
        result->groups[group].originated += node->submitted_count;
        result->groups[group].missed += node->missed_count;
        result->groups[group].executed += node->executed_count;
        usage[group].held += (resource_pair){node->millicore_ms, node->memory_mib_ms};
        usage[group].available += capacity * vm_ms;
        total_vm_ms += vm_ms;
        executed += node->executed_count;
        squares += (double)node->executed_count * node->executed_count;
    }
    for (uint32_t i = 0; i < result->group_count; i++) {
        result->groups[i].cpu_utilization = ratio(usage[i].held[0], usage[i].available[0]);
        result->groups[i].memory_utilization = ratio(usage[i].held[1], usage[i].available[1]);
        total.held += usage[i].held;
        total.available += usage[i].available;
    }
    result_sum_groups(result);
    metrics->fairness = ratio(executed * executed, squares * fleet->count);
    metrics->cpu_utilization = ratio(total.held[0], total.available[0]);
    metrics->memory_utilization = ratio(total.held[1], total.available[1]);
    metrics->node_utilization =
        simulation->is_shared ? NAN : ratio(simulation->sums.busy_ms, total_vm_ms);
}

static void report_timeline(const struct metric_sums *sums, struct result *result) {
    const struct buckets *buckets = &sums->buckets;
    const resource_pair units = {CORE_MILLI, GB_MIB};
    resource_pair levels[4] = {{0}};
    double arrived = 0;
    double missed = 0;
    result->bucket_count = buckets->count;
    for (uint32_t i = 0; i < buckets->count; i++) {
        const resource_pair demanded =
            timeseries_get_mean(sums->demanded, buckets, i, &levels[0]) / units;
        const resource_pair in_use =
            timeseries_get_mean(sums->in_use, buckets, i, &levels[1]) / units;
        const resource_pair online =
            timeseries_get_mean(sums->online, buckets, i, &levels[2]) / units;
        arrived += sums->bucket_counts[i].arrivals;
        missed += sums->bucket_counts[i].misses;
        result->timeline[i] = (struct bucket){
            .start = ms_to_seconds(i * buckets->width_ms),
            .finish = ms_to_seconds(get_bucket_end_ms(buckets, i)),
            .arrivals = sums->bucket_counts[i].arrivals,
            .hits = sums->bucket_counts[i].hits,
            .misses = sums->bucket_counts[i].arrivals - sums->bucket_counts[i].hits,
            .hit_running_rate = ratio(arrived - missed, arrived),
            .cores_demanded = demanded[0],
            .memory_gb_demanded = demanded[1],
            .cores_in_use = in_use[0],
            .memory_gb_in_use = in_use[1],
            .cores_online = online[0],
            .memory_gb_online = online[1],
            .nodes_online = timeseries_get_mean(sums->nodes_online, buckets, i, &levels[3])[0]};
    }
}

void report_common_metrics(struct simulation *simulation, struct result *result) {
    report_tasks(simulation, &result->metrics);
    report_waits(wait_accumulator_flush(&simulation->sums.waits), &result->metrics);
    report_nodes(simulation, result);
    report_timeline(&simulation->sums, result);
}
