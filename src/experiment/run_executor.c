#include "experiment/run_executor.h"

#include "experiment/distributed_backend.h"
#include "util/array.h"

/* A commit costs as much as a short run, so runs that finish within this interval share one. */
constexpr double COMMIT_SECONDS = 0.1;

struct worker {
    const struct run_executor *executor;
    struct work_queue *queue;
    struct runner runner;
    pthread_t thread;
};

struct round {
    struct run_executor *executor;
    struct run_request *requests;
    size_t count;
    size_t capacity;
    uint32_t *dirty_sets; /* indices of the sets with is_dirty */
    size_t dirty_count;
    struct work_queue *queue;
    const struct run_response *unstored_responses; /* collected from `queue` */
    bool failed; /* a run failed; the results of the others are still stored */
    struct error failure;
};

bool executor_add_config(struct run_executor *executor, const struct run_config *config,
                         uint32_t replication_count, struct error *error) {
    if (!ARRAY_RESERVE(executor->sets, executor->set_capacity, executor->set_count + 1U))
        return fail_memory(error);
    executor->sets[executor->set_count] = (struct replication_set){config};
    return executor_extend_replications(executor, executor->set_count++, replication_count, error);
}

bool executor_extend_replications(struct run_executor *executor, uint32_t set_index,
                                  uint32_t replication_count, struct error *error) {
    struct replication_set *set = &executor->sets[set_index];
    if (set->config->is_deterministic)
        replication_count = 1;
    if (replication_count <= set->requested_count)
        return true;
    if (!ARRAY_RESIZE(set->runs, replication_count) ||
        (set->config->has_group_dimension &&
         !ARRAY_RESIZE(set->worst_group_runs, replication_count)))
        return fail_memory(error);
    for (; set->requested_count < replication_count; set->requested_count++) {
        metrics_init(&set->runs[set->requested_count]);
        if (set->worst_group_runs)
            metrics_init(&set->worst_group_runs[set->requested_count]);
        executor->progress.requested_count++;
    }
    return true;
}

static struct running_stats compute_stats(const union metrics *runs, enum metric_id metric,
                                          uint32_t first, uint32_t end) {
    struct running_stats stats = {};
    for (uint32_t i = first; i < end; i++)
        running_stats_add(&stats, runs[i].values[metric]);
    return stats;
}

struct running_stats get_replication_stats(const struct replication_set *set, enum metric_id metric,
                                           uint32_t first, uint32_t end) {
    return compute_stats(set->runs, metric, first, end);
}

struct running_stats get_goal_stats(const struct replication_set *set, enum metric_id metric,
                                    uint32_t first, uint32_t end) {
    return compute_stats(set->worst_group_runs ? set->worst_group_runs : set->runs, metric, first,
                         end);
}

static void record_metrics(struct replication_set *set, uint32_t replication_index,
                           const union metrics *metrics, const struct group_results *groups) {
    set->runs[replication_index] = *metrics;
    if (set->worst_group_runs) {
        set->worst_group_runs[replication_index] = *metrics;
        apply_worst_group(&set->worst_group_runs[replication_index], groups);
    }
}

static bool make_run_record(const struct run_executor *executor, struct run_request request,
                            struct run_record *run, struct error *error) {
    const bool ok =
        compute_cache_key(executor->context, request.config, request.replication_index, run, error);

    run->config_index = request.set_index;
    return ok;
}

static void mark_dirty(struct round *round, uint32_t set_index) {
    if (!round->executor->sets[set_index].is_dirty)
        round->dirty_sets[round->dirty_count++] = set_index;
    round->executor->sets[set_index].is_dirty = true;
}

static bool commit_round(struct round *round, struct error *error) {
    struct run_executor *executor = round->executor;
    for (size_t i = 0; i < round->dirty_count; i++) {
        struct replication_set *set = &executor->sets[round->dirty_sets[i]];
        set->is_dirty = false;
        /* A run that stopped early has no summary, so none is stored while it still may. */
        if (set->config->probe_options.stop_rule.is_enabled && isnan(set->runs[0].tasks))
            continue;
        if (!executor->cache.store_summary(executor->cache.state, round->dirty_sets[i],
                                           &set->config->settings, set->config->is_deterministic,
                                           set->runs, set->requested_count, error))
            return false;
    }
    round->dirty_count = 0;
    return executor->cache.commit(executor->cache.state, error);
}

/* Writes the probe key of `request`, whose run is `run`. Returns false if it is not a probe. */
static bool get_probe_key(struct run_request request, const struct run_record *run,
                          char key[static HASH_TEXT_SIZE]) {
    const struct run_config *config = request.config;
    if (request.replication_index || !is_probe(&config->probe_options))
        return false;
    compute_probe_key(run->cache_key, &config->probe_options, config->classification, key);
    return true;
}

static bool find_cached_run(struct run_executor *executor, struct run_request request,
                            bool *is_found, struct error *error) {
    const struct result_cache *cache = &executor->cache;
    struct replication_set *set = &executor->sets[request.set_index];
    struct run_record run;
    char probe_key[HASH_TEXT_SIZE];
    if (!make_run_record(executor, request, &run, error))
        return false;
    if (get_probe_key(request, &run, probe_key)) {
        if (!cache->find_probe(cache->state, probe_key, &set->probe, is_found, error))
            return false;
        if (*is_found ? set->probe.stopped_early : request.config->probe_options.records_overdue)
            return true;
    }
    union metrics metrics;
    struct group_results groups = {};
    const bool ok = cache->find_run(cache->state, &run, &metrics, &groups, is_found, error);
    if (ok && *is_found)
        record_metrics(set, request.replication_index, &metrics, &groups);
    group_results_destroy(&groups);
    return ok;
}

static bool find_or_enqueue(struct round *round, struct run_request request, struct error *error) {
    struct run_executor *executor = round->executor;
    bool found;
    if (!find_cached_run(executor, request, &found, error))
        return false;
    executor->progress.reused += found;
    if (found)
        return true;
    if (!ARRAY_RESERVE(round->requests, round->capacity, round->count + 1))
        return fail_memory(error);
    round->requests[round->count++] = request;
    return true;
}

/* Enqueues in order of replication index, so that a runner can reuse its workload, and an
 * interrupted sweep has covered the entire grid. */
static bool plan_round(struct round *round, struct error *error) {
    struct run_executor *executor = round->executor;
    uint32_t first = UINT32_MAX;
    uint32_t end = 0;
    for (uint32_t i = 0; i < executor->set_count; i++) {
        const struct replication_set *set = &executor->sets[i];
        if (set->submitted_count == set->requested_count)
            continue;
        mark_dirty(round, i);
        first = MIN(first, set->submitted_count);
        end = MAX(end, set->requested_count);
    }
    bool ok = executor->cache.begin(executor->cache.state, error);
    for (uint32_t replication_index = first; ok && replication_index < end; replication_index++) {
        for (size_t i = 0; ok && i < round->dirty_count; i++) {
            struct replication_set *set = &executor->sets[round->dirty_sets[i]];
            if (replication_index == set->submitted_count &&
                replication_index < set->requested_count)
                ok = find_or_enqueue(
                    round,
                    (struct run_request){round->dirty_sets[i], set->submitted_count++, set->config},
                    error);
        }
    }
    return ok && commit_round(round, error);
}

static void record_failure(struct round *round, const struct run_response *response) {
    struct replication_set *set = &round->executor->sets[response->request.set_index];
    set->exceeded_time_limit |= response->error.kind == ERROR_TIME_LIMIT;
    if (round->failed ||
        (response->error.kind == ERROR_TIME_LIMIT && round->executor->allows_time_limit_errors))
        return;
    const struct settings *settings = &set->config->settings;
    struct buffer flags = {0};
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (settings->source[id] == FROM_FLAG)
            settings_write_flag(&flags, settings, id);
    round->failed = true;
    round->failure = response->error;
    if (flags.size)
        error_prepend(&round->failure, "with%s: ", buffer_string(&flags));
    buffer_destroy(&flags);
}

static bool store_response(struct round *round, const struct result_cache *cache,
                           const struct run_response *response, struct error *error) {
    const struct run_request request = response->request;
    struct replication_set *set = &round->executor->sets[request.set_index];
    struct run_record run;
    char probe_key[HASH_TEXT_SIZE];
    if (response->failed) {
        record_failure(round, response);
        return true;
    }
    if (!make_run_record(round->executor, request, &run, error))
        return false;
    if (get_probe_key(request, &run, probe_key)) {
        set->probe = response->probe;
        if (!cache->store_probe(cache->state, probe_key, &set->probe, error))
            return false;
    }
    if (response->probe.stopped_early)
        return true;
    record_metrics(set, request.replication_index, &response->result.metrics, &response->groups);
    mark_dirty(round, request.set_index);
    return cache->store_run(cache->state, &run, &response->result, &response->groups, error);
}

static bool store_response_list(struct round *round, const struct result_cache *cache,
                                const struct run_response *list, struct error *error) {
    for (const struct run_response *response = list; response; response = response->next)
        if (!store_response(round, cache, response, error))
            return false;
    return true;
}

static void free_responses(struct run_response *list) {
    while (list) {
        struct run_response *next = list->next;
        group_results_destroy(&list->groups);
        free(list);
        list = next;
    }
}

/* Implements `store` of struct unstored_results. */
static bool store_finished_runs(void *context, const struct result_cache *destination,
                                struct error *error) {
    struct round *round = context;
    bool is_last;
    work_queue_close(round->queue);
    struct run_response *list = work_queue_collect(round->queue, 0, &is_last);
    const bool ok = store_response_list(round, destination, round->unstored_responses, error) &&
                    store_response_list(round, destination, list, error);
    free_responses(list);
    return ok;
}

static bool commit_responses(struct round *round, const struct run_response *list,
                             struct error *error) {
    struct run_executor *executor = round->executor;
    round->unstored_responses = list;
    work_queue_set_collector_blocked(round->queue, true);
    const bool has_begun = executor->cache.begin(executor->cache.state, error);
    work_queue_set_collector_blocked(round->queue, false);
    round->unstored_responses = nullptr;
    if (!has_begun || !store_response_list(round, &executor->cache, list, error) ||
        !commit_round(round, error))
        return false;
    for (const struct run_response *response = list; response; response = response->next)
        executor->progress.computed += !response->failed;
    return true;
}

static bool collect_responses(struct round *round, struct work_queue *queue, struct error *error) {
    const struct run_executor *executor = round->executor;
    bool ok = true;
    round->queue = queue;
    executor->cache.set_unstored_results(executor->cache.state,
                                         (struct unstored_results){store_finished_runs, round});
    for (bool is_last = false; !is_last;) {
        struct run_response *list = work_queue_collect(queue, COMMIT_SECONDS, &is_last);
        ok = ok && (list ? commit_responses(round, list, error)
                         : executor->cache.commit(executor->cache.state, error));
        if (!ok || round->failed)
            work_queue_close(queue);
        free_responses(list);
        if (executor->on_progress)
            executor->on_progress(executor->progress_state, &executor->progress);
    }
    executor->cache.set_unstored_results(executor->cache.state, (struct unstored_results){});
    if (ok && round->failed)
        *error = round->failure;
    return ok && !round->failed && (!queue->out_of_memory || fail_memory(error));
}

static void *run_local_worker(void *argument) {
    struct worker *worker = argument;
    const struct run_executor *executor = worker->executor;
    for (struct run_response *response; (response = work_queue_take(worker->queue));) {
        execute_request(response, &worker->runner, executor->context->seed);
        work_queue_put_response(worker->queue, response);
    }
    return nullptr;
}

static void *run_dispatcher(void *argument) {
    const struct worker *worker = argument;
    struct distributed_backend *backend = worker->executor->backend;
    backend->dispatch_requests(backend, worker->queue);
    return nullptr;
}

/* The calling thread only stores results, so that no replay waits for the disk. */
static bool compute_requests(struct round *round, struct error *error) {
    struct run_executor *executor = round->executor;
    struct work_queue queue = WORK_QUEUE_INITIALIZER(round->requests, round->count);
    const size_t local_count = MIN(executor->context->threads, round->count);
    if (!executor->workers && !ARRAY_NEW(executor->workers, executor->context->threads + 1U))
        return fail_memory(error);
    size_t started_count = 0;
    for (; started_count < local_count + (executor->backend != nullptr); started_count++) {
        struct worker *worker = &executor->workers[started_count];
        worker->executor = executor;
        worker->queue = &queue;
        if (pthread_create(&worker->thread, nullptr,
                           started_count < local_count ? run_local_worker : run_dispatcher,
                           worker) != 0)
            break;
    }
    const bool ok = started_count
                        ? collect_responses(round, &queue, error)
                        : fail(error, "cannot start a thread: out of memory or of processes");
    while (started_count > 0)
        pthread_join(executor->workers[--started_count].thread, nullptr);
    return ok;
}

bool executor_run(struct run_executor *executor, struct error *error) {
    struct round round = {executor};
    const bool ok = (ARRAY_NEW(round.dirty_sets, executor->set_count) || fail_memory(error)) &&
                    plan_round(&round, error) && (!round.count || compute_requests(&round, error));
    free(round.requests);
    free(round.dirty_sets);
    return ok;
}

void executor_destroy(struct run_executor *executor) {
    for (uint32_t i = 0; executor->workers && i < executor->context->threads; i++)
        runner_destroy(&executor->workers[i].runner);
    for (uint32_t i = 0; i < executor->set_count; i++) {
        free(executor->sets[i].runs);
        free(executor->sets[i].worst_group_runs);
    }
    free(executor->workers);
    free(executor->sets);
}
