/* The running sums from which a run's metrics are computed. */
#ifndef PLAN_SIM_SUMS_H
#define PLAN_SIM_SUMS_H

#include "model/timeseries.h"
#include "sim/result.h"
#include "util/wait_accumulator.h"

/* Starts as {}, with the fields above the first gap set. */
struct metric_sums {
    struct buckets buckets;
    int64_t last_arrival_ms;
    int64_t active_start_ms; /* the span without its outliers */
    int64_t active_end_ms;
    int64_t max_scalable_memory_mib; /* of the nodes that --nodes scales; -1 if there are none */

    uint64_t event_count;
    uint32_t outcome_counts[OUTCOME_COUNT];
    uint32_t class_tasks[2]; /* small, large */
    uint32_t class_hits[2];
    uint32_t tasks_with_deadline;
    uint32_t outgrown_memory;
    uint32_t missed_by_last_arrival;
    uint32_t migrated_count;
    double missed_work;
    uint32_t miss_count; /* these three are counted only under a stop condition */
    uint32_t long_wait_count;
    int64_t makespan_ms;
    int64_t billing_end_ms;  /* the later of active_end_ms and the last finish but for outliers */
    double work;             /* duration × millicores */
    double work_by_width[2]; /* of hits: on a node with enough cores, and with too few */
    double work_by_site[2];  /* of hits: in the origin's site, and in another */
    double profit_ppm;
    double work_mhz;
    double sojourn_ms;
    double slowdown;
    double busy_ms;
    /* By node group: time after the active span, weighted by the fraction of cores in use. */
    double late_busy_ms[MAX_GROUPS];

    struct {
        uint32_t arrivals;
        uint32_t hits;   /* of those arrivals */
        uint32_t misses; /* within the bucket, whenever they arrived */
    } bucket_counts[MAX_BUCKETS];
    struct bucket_delta demanded[MAX_BUCKETS];
    struct bucket_delta in_use[MAX_BUCKETS];
    struct bucket_delta online[MAX_BUCKETS];
    struct bucket_delta nodes_online[MAX_BUCKETS];
    struct wait_accumulator waits;
};

#endif
