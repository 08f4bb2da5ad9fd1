/* EASY does not tie its reservation to hosts. It finds the shadow time, at which the head first
 * fits, and counts the head's pieces that would fit then. A job that runs past the shadow time may
 * lower that count as far as the head's own number. */
#include "sched/cluster/backfill/rules.h"

#include "util/array.h"

void backfill_reset(struct cluster *cluster) {
    cluster->pass_number++;
    cluster->blocked_count = 0;
    cluster->planned_count = cluster->blocked_job_count = 0;
    cluster->failed_job.pending.estimate_ms = TIME_INFINITY_MS;
    plan_reset(&cluster->plan);
}

void backfill_block_partition(struct cluster *cluster, uint128_t key) {
    const uint32_t job = (uint32_t)key;
    const uint32_t partition = get_job_class(cluster, &cluster->jobs[job])->partition;
    struct partition_head *head = &cluster->heads[partition];
    if (is_partition_blocked(cluster, partition))
        return;
    head->pass_number = cluster->pass_number;
    head->job = job;
    head->key = key;
    head->has_shadow = false;
    cluster->blocked_partitions[cluster->blocked_count++] = partition;
}

struct plan_query make_plan_query(const struct cluster *cluster, uint32_t index) {
    const struct job *job = &cluster->jobs[index];
    return (struct plan_query){&job->request, get_job_class(cluster, job),
                               job->has_host_filter ? &cluster->details[index].attempt : nullptr,
                               job->pending.estimate_ms};
}

bool backfill_can_reserve(struct cluster *cluster, const struct plan_query *query) {
    return plan_find_start(&cluster->plan, query, get_backfill_horizon_ms(cluster)) !=
           TIME_INFINITY_MS;
}

/* Slurm's reservations take whole nodes. On an aggregate node, that is a multiple of their size. */
static void round_up_to_nodes(const struct cluster *cluster, struct resources *held) {
    const int64_t node_millicores = cluster->simulation->setup->pooled_node_millicores;
    if (!cluster->settings->pool)
        held->millicores = LIMIT_MILLICORES * (MAX_FACTOR / PPM_SCALE + 1);
    else if (node_millicores)
        held->millicores +=
            (node_millicores - held->millicores % node_millicores) % node_millicores;
}

void backfill_reserve_chosen(struct cluster *cluster, const struct plan_query *query,
                             int64_t start_ms, bool is_transient) {
    struct backfill_plan *plan = &cluster->plan;
    cluster->planned_count++;
    for (uint32_t i = 0; start_ms != TIME_INFINITY_MS && i < plan->chosen_count; i++) {
        const struct planned_pieces pieces = plan->chosen[i];
        struct resources held =
            host_get_held(&cluster->hosts, pieces.host, query->request, pieces.piece_count);
        if (cluster->settings->backfill == BACKFILL_SLURM)
            round_up_to_nodes(cluster, &held);
        plan_reserve(plan, pieces.host, held, start_ms, start_ms + query->estimate_ms,
                     is_transient);
    }
}

void backfill_reserve(struct cluster *cluster, uint32_t job) {
    const struct plan_query query = make_plan_query(cluster, job);
    backfill_reserve_chosen(
        cluster, &query, plan_find_start(&cluster->plan, &query, get_backfill_horizon_ms(cluster)),
        true);
}

/* The pieces of `head` that `host` could run at the shadow time with `available`. */
static uint32_t count_head_pieces(const struct cluster *cluster, const struct partition_head *head,
                                  uint32_t host, struct resources available) {
    return count_fitting_pieces(
        min_resources(available, host_get_physical(&cluster->hosts.all[host])),
        &cluster->jobs[head->job].request);
}

static void update_limits(struct cluster *cluster, const struct partition_head *head) {
    if (cluster->hosts.count > 1 || cluster->classes.partition_count > 1)
        return;
    struct shape_limits *limits = &cluster->queue.limits;
    limits->max_millicores = limits->max_long_millicores = cluster->hosts.all[0].free.millicores;
    if (!head->has_shadow || head->shadow_ms == TIME_INFINITY_MS)
        return;
    const struct request *request = &cluster->jobs[head->job].request;
    limits->max_estimate_seconds = (head->shadow_ms - cluster->simulation->now_ms) / SECOND_MS;
    limits->max_long_millicores =
        MIN(limits->max_millicores, head->free_at_shadow[0].millicores -
                                        (int64_t)request->millicores * request->piece_count);
}

void backfill_update_limits(struct cluster *cluster) {
    if (cluster->settings->backfill == BACKFILL_EASY && cluster->blocked_count)
        update_limits(cluster, &cluster->heads[0]);
}

static void compute_shadow(struct cluster *cluster, struct partition_head *head) {
    const struct hosts *hosts = &cluster->hosts;
    /* Capacity only grows without reservations, so the head's length does not matter. */
    struct plan_query query = make_plan_query(cluster, head->job);
    query.estimate_ms = 1;
    head->has_shadow = true;
    head->shadow_ms = TIME_INFINITY_MS;
    if (!simulation_check_allocation(cluster->simulation,
                                     head->free_at_shadow ||
                                         ARRAY_NEW(head->free_at_shadow, hosts->count)))
        return;
    head->shadow_ms = plan_find_start(&cluster->plan, &query, TIME_INFINITY_MS);
    head->extra_count = -(int64_t)query.request->piece_count;
    for (uint32_t i = 0; i < query.class->host_count; i++) {
        const uint32_t host = query.class->hosts[i];
        const struct resources available =
            plan_get_available(&cluster->plan, &query, host, head->shadow_ms);
        head->free_at_shadow[host] = available;
        head->extra_count += count_head_pieces(cluster, head, host, available);
    }
    head->remaining_extra_count = head->extra_count;
    update_limits(cluster, head);
}

/* The head of the `index`th blocked partition, if a job on `host` until `end_ms` could delay it;
 * else nullptr. */
static struct partition_head *get_affected_head(struct cluster *cluster, uint32_t index,
                                                uint32_t host, int64_t end_ms) {
    struct partition_head *head = &cluster->heads[cluster->blocked_partitions[index]];
    if (!class_has_host(get_job_class(cluster, &cluster->jobs[head->job]), host))
        return nullptr;
    if (!head->has_shadow)
        compute_shadow(cluster, head);
    return end_ms > head->shadow_ms ? head : nullptr;
}

/* The pieces that `head` loses at its shadow time if `held` is taken from `host`. */
static uint32_t count_lost_pieces(const struct cluster *cluster, const struct partition_head *head,
                                  uint32_t host, struct resources held) {
    const struct resources available = head->free_at_shadow[host];
    return count_head_pieces(cluster, head, host, available) -
           count_head_pieces(cluster, head, host, subtract_resources(available, held));
}

void backfill_end_allocation(struct cluster *cluster) {
    for (uint32_t i = 0; i < cluster->blocked_count; i++) {
        struct partition_head *head = &cluster->heads[cluster->blocked_partitions[i]];
        head->remaining_extra_count = head->extra_count;
    }
}

uint32_t backfill_limit_pieces(struct cluster *cluster, uint32_t host,
                               const struct request *request, uint32_t piece_count,
                               int64_t end_ms) {
    if (cluster->uses_plan) {
        const uint32_t count = plan_count_pieces(&cluster->plan, host, request, end_ms);
        return MIN(piece_count, count);
    }
    for (uint32_t i = 0; i < cluster->blocked_count && piece_count; i++) {
        const struct partition_head *head = get_affected_head(cluster, i, host, end_ms);
        if (!head)
            continue;
        const struct resources available = head->free_at_shadow[host];
        const int64_t kept_count =
            count_head_pieces(cluster, head, host, available) - head->remaining_extra_count;
        if (kept_count <= 0)
            continue;
        if (cluster->hosts.is_exclusive)
            return 0;
        const struct resources kept =
            get_piece_resources(&cluster->jobs[head->job].request, kept_count);
        const uint32_t count = count_fitting_pieces(subtract_resources(available, kept), request);
        piece_count = MIN(piece_count, count);
    }
    return piece_count;
}

void backfill_add_pieces(struct cluster *cluster, uint32_t host, struct resources held,
                         int64_t end_ms) {
    for (uint32_t i = 0; !cluster->uses_plan && i < cluster->blocked_count; i++) {
        struct partition_head *head = get_affected_head(cluster, i, host, end_ms);
        if (head)
            head->remaining_extra_count -= count_lost_pieces(cluster, head, host, held);
    }
}

void backfill_add_running_job(struct cluster *cluster, uint32_t host, struct resources held,
                              int64_t end_ms) {
    if (cluster->uses_plan) {
        plan_add_running_job(&cluster->plan, host, held, end_ms);
        return;
    }
    plan_reset_host(&cluster->plan, host);
    for (uint32_t i = 0; i < cluster->blocked_count; i++) {
        struct partition_head *head = &cluster->heads[cluster->blocked_partitions[i]];
        /* A shadow that is computed later will count the job among the running ones. */
        if (!head->has_shadow || !get_affected_head(cluster, i, host, end_ms))
            continue;
        head->extra_count -= count_lost_pieces(cluster, head, host, held);
        head->remaining_extra_count = head->extra_count;
        head->free_at_shadow[host] = subtract_resources(head->free_at_shadow[host], held);
    }
}
