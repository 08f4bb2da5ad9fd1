/* The table of metrics. A row yields a field, a database column and a JSON key.
 *
 *   X(name, unit, which way is better, whether `results` shows its interval, help)
 */
#ifndef PLAN_SIM_METRICS_H
#define PLAN_SIM_METRICS_H

#include "util/value.h"

/* clang-format off */
#define METRICS_TABLE(X) \
    X(tasks, COUNT, NEITHER, true, "tasks replayed") \
    X(hits, COUNT, HIGHER, true, "tasks that met their deadline") \
    X(hit_rate, FRACTION, HIGHER, true, "hits over tasks") \
    X(hit_running_rate, FRACTION, HIGHER, true, "one minus the share missed by the last arrival") \
    X(work_hit_rate, FRACTION, HIGHER, true, "hit rate with each task weighed by duration x cores") \
    X(small_hit_rate, FRACTION, HIGHER, true, "hit rate of small tasks") \
    X(large_hit_rate, FRACTION, HIGHER, true, "hit rate of large tasks") \
    X(small_tasks, COUNT, NEITHER, false, "tasks of the small class") \
    X(load_reached, NUMBER, NEITHER, false, "work replayed over the trace's own") \
    X(tasks_with_deadline, COUNT, NEITHER, false, "tasks that have a deadline") \
    \
    X(miss_too_big, COUNT, LOWER, true, "no node type has the memory or, on a cluster, the cores or GPUs") \
    X(miss_too_slow, COUNT, LOWER, true, "no node that fits it is fast enough, even when idle") \
    X(miss_outgrown, COUNT, LOWER, true, "fits only nodes that --nodes does not scale, which were busy") \
    X(miss_no_taker, COUNT, LOWER, true, "no capacity before the deadline, or too few nodes") \
    X(miss_lost, COUNT, LOWER, true, "its node went offline") \
    X(miss_failed, COUNT, LOWER, true, "its node failed it") \
    X(miss_undecided, COUNT, LOWER, true, "the vote on its result reached no decision") \
    X(miss_blocked, COUNT, LOWER, true, "a task that it depends on missed") \
    X(miss_late, COUNT, LOWER, true, "it ran, and finished after its deadline") \
    X(outgrown_memory, COUNT, LOWER, false, "outgrown tasks that lack memory rather than speed") \
    \
    X(requests, COUNT, LOWER, true, "times that another node was asked to take a task") \
    X(refused, COUNT, LOWER, true, "requests that did not place the task") \
    X(refused_rate, FRACTION, LOWER, true, "refused over requests") \
    X(requests_per_task, NUMBER, LOWER, true, "requests over tasks") \
    X(migrated, COUNT, NEITHER, true, "tasks that ran away from their origin") \
    \
    X(messages, COUNT, LOWER, true, "messages of all types; a refusal is silence") \
    X(messages_per_task, NUMBER, LOWER, true, "messages over tasks") \
    X(messages_request, COUNT, LOWER, false, "REQUESTs and offers, a flood's repeats too") \
    X(messages_accept, COUNT, LOWER, false, "ACCEPTs and agreements") \
    X(messages_assign, COUNT, LOWER, false, "ASSIGNs that follow an ACCEPT") \
    X(messages_revoke, COUNT, LOWER, false, "offers revoked") \
    X(messages_ant, COUNT, LOWER, false, "steps of ants") \
    X(messages_route, COUNT, LOWER, false, "requests forwarded to and between supernodes") \
    X(messages_status, COUNT, LOWER, false, "load reports, and status notifications to supernodes") \
    X(messages_inform, COUNT, LOWER, false, "steps of INFORMs") \
    X(supernode_load, COUNT, LOWER, true, "messages handled by the busiest supernode") \
    X(resizes, COUNT, NEITHER, false, "tasks for which a dedicated node scaled its VM up") \
    X(renegotiated, COUNT, NEITHER, false, "tasks accepted after a renegotiation") \
    X(cross_site_work, FRACTION, NEITHER, true, "share of the work done outside its origin's site") \
    X(tasks_moved, COUNT, NEITHER, true, "tasks that rescheduling moved") \
    X(moves, COUNT, NEITHER, false, "moves that it made") \
    X(profit, NUMBER, HIGHER, true, "profit of the hits: the trace's, else priority + 1") \
    \
    X(wait_mean, TIME, LOWER, true, "start less arrival, over hits") \
    X(wait_p50, TIME, LOWER, true, "median wait") \
    X(wait_p95, TIME, LOWER, true, "95th-percentile wait") \
    X(wait_p99, TIME, LOWER, true, "99th-percentile wait") \
    X(wait_max, TIME, LOWER, true, "longest wait") \
    X(queued_tasks, COUNT, LOWER, false, "tasks that the cluster scheduler could not start at once") \
    X(fragmented_tasks, COUNT, LOWER, false, "of those, tasks that the free capacity held only in sum") \
    X(user_limited_tasks, COUNT, LOWER, false, "of the queued tasks, those that a per-user limit held") \
    X(preemptions, COUNT, LOWER, true, "evictions of a running task by one of higher priority") \
    X(recorded_wait_mean, TIME, NEITHER, false, "mean wait that a batch log recorded") \
    X(recorded_wait_p50, TIME, NEITHER, false, "its median wait") \
    X(recorded_wait_p95, TIME, NEITHER, false, "its 95th-percentile wait") \
    X(sojourn_mean, TIME, LOWER, true, "finish less arrival, over hits") \
    X(slowdown_mean, NUMBER, LOWER, true, "max(1, sojourn / max(run time, 10 s)), over hits") \
    X(makespan, TIME, LOWER, true, "the last finish") \
    X(stretched_work, FRACTION, NEITHER, false, "share of the work done on a node with too few cores") \
    X(clock_speedup, NUMBER, NEITHER, false, "node clock over trace clock, weighed by work done") \
    \
    X(fleet_nodes, COUNT, NEITHER, false, "all nodes, fixed ones too") \
    X(fleet_cores, NUMBER, NEITHER, false, "cores of all nodes, with one VM each") \
    X(fleet_memory_gb, NUMBER, NEITHER, false, "memory of all nodes, likewise") \
    X(cpu_utilization, FRACTION, NEITHER, true, "cores held over cores on offer, within the span") \
    X(memory_utilization, FRACTION, NEITHER, true, "the same for memory") \
    X(gpu_utilization, FRACTION, NEITHER, true, "the same for GPUs") \
    X(node_utilization, FRACTION, NEITHER, true, "share of node time spent on a task, if exclusive") \
    X(fairness, FRACTION, HIGHER, true, "Jain's index of tasks executed per node") \
    X(cost, NUMBER, LOWER, true, "price of the hours online, until the span's end or the last finish") \
    X(purchase_cost, NUMBER, LOWER, false, "price of buying the nodes") \
    X(energy_kwh, NUMBER, LOWER, true, "energy used in the time that cost covers") \
    \
    X(unstable_nodes, COUNT, NEITHER, false, "nodes that leave and return") \
    X(online_share, FRACTION, HIGHER, false, "share of node time spent online, within the span") \
    X(departures, COUNT, LOWER, false, "times that a node left, within the span") \
    X(elections, COUNT, LOWER, true, "supernodes elected, within the span") \
    X(losses, COUNT, LOWER, true, "times that a task or a copy was lost with its node") \
    X(reputation_mean, FRACTION, HIGHER, false, "the nodes' mean Beta reputation at the end") \
    \
    X(error_rate, FRACTION, LOWER, true, "wrong results over accepted results") \
    X(wrong_results, COUNT, LOWER, false, "accepted results that are wrong") \
    X(saboteur_nodes, COUNT, NEITHER, false, "nodes that may return a wrong result") \
    X(replicas_per_task, NUMBER, LOWER, true, "copies sent per task that was put to a vote") \
    X(copy_core_hours, NUMBER, LOWER, false, "core-hours beyond one copy of each accepted result") \
    X(copy_share, FRACTION, LOWER, true, "those, over all core-hours used") \
    X(spot_checks_run, COUNT, NEITHER, false, "extra tasks with a known answer that a node took") \
    X(short_of_nodes, COUNT, LOWER, false, "misses that found a node for some first copies only") \
    X(undecided_late, COUNT, LOWER, false, "votes with no time left for a further copy") \
    X(undecided_no_taker, COUNT, LOWER, false, "votes whose further copy no node took") \
    \
    X(workflows, COUNT, NEITHER, false, "jobs whose tasks depend on one another") \
    X(job_hit_rate, FRACTION, HIGHER, true, "workflows whose every task hit") \
    X(job_planned_mean, TIME, LOWER, true, "mean length of a workflow as first planned") \
    X(job_makespan_mean, TIME, LOWER, true, "last finish less arrival, over workflows that hit") \
    X(faulty_nodes, COUNT, NEITHER, false, "nodes that fail some of their tasks") \
    X(failed_runs, COUNT, LOWER, true, "runs that a faulty node failed, retried or not") \
    \
    X(events, COUNT, NEITHER, false, "events simulated, besides arrivals") \
    X(read_seconds, TIME, NEITHER, false, "time taken from opening the files to sorted columns") \
    X(replay_seconds, TIME, NEITHER, false, "time taken from tasks and nodes to finished metrics")
/* clang-format on */

#define METRIC_ID(name, ...) METRIC_##name,
#define METRIC_FIELD(name, ...) double name;

enum metric_id { METRICS_TABLE(METRIC_ID) METRIC_COUNT };

/* NaN where a metric does not apply. Times are in seconds. */
union metrics {
    struct {
        METRICS_TABLE(METRIC_FIELD)
    };
    double values[METRIC_COUNT];
};

enum metric_unit { UNIT_COUNT, UNIT_FRACTION, UNIT_TIME, UNIT_NUMBER };
enum better { BETTER_NEITHER, BETTER_HIGHER, BETTER_LOWER };

struct metric {
    const char *name;
    enum metric_unit unit;
    enum better better;
    bool main;
    const char *help;
};

extern const struct metric metric_table[METRIC_COUNT];

/* Whether shedding tasks could make the metric look good. */
static inline bool metric_counts_only_hits(enum metric_id id) {
    return metric_table[id].unit == UNIT_TIME || id == METRIC_slowdown_mean;
}

/* Sets every metric to NaN. */
void metrics_init(union metrics *metrics);

/* METRIC_COUNT if there is none. */
enum metric_id metric_find(struct string_view name);

struct value metrics_get_value(const union metrics *metrics, enum metric_id id);

/* NaN where there is nothing to divide by. */
static inline double ratio(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

#endif
