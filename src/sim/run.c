/* The event loop, which merges the tasks, in order of arrival, with the event queue. */
#include "sim/run.h"

#include "sim/lifecycle.h"
#include "sim/metrics_accumulator.h"
#include "sim/metrics_report.h"
#include "sim/nodes.h"
#include "util/array.h"
#include "util/clock.h"

#include <assert.h>

static void init_simulation(struct simulation *simulation, const struct simulation_setup *setup,
                            struct error *error) {
    const struct settings *settings = setup->settings;
    const struct tasks *tasks = &setup->workload->tasks;
    const bool is_shared = settings->execution == EXECUTION_SHARED;
    simulation->setup = setup;
    simulation->workload = setup->workload;
    simulation->fleet = setup->fleet;
    simulation->settings = settings;
    simulation->details = setup->details;
    simulation->error = error;
    simulation->scheduler = *setup->policy->scheduler;
    simulation->is_shared = is_shared;
    simulation->cpu_overcommit_ppm = is_shared ? settings->cpu_overcommit_ppm : PPM_SCALE;
    simulation->memory_overcommit_ppm = is_shared ? settings->memory_overcommit_ppm : PPM_SCALE;
    simulation->sums.buckets = make_buckets(setup->workload->span_ms, MAX_BUCKETS);
    simulation->sums.active_start_ms = workload_get_active_start_ms(setup->workload);
    simulation->sums.active_end_ms = workload_get_active_end_ms(setup->workload);
    simulation->sums.billing_end_ms = simulation->sums.active_end_ms;
    simulation->sums.last_arrival_ms = tasks->count ? tasks->arrival_ms[tasks->count - 1] : 0;
}

/* Puts `module` at the front of the list of each hook that it has. */
static void link_hooks(struct hook_links *first, struct module_instance *module) {
    module->next = *first;
#define LINK_HOOK(hook) first->hook = module->ops->hook ? module : first->hook;
    MODULE_HOOKS(LINK_HOOK)
}

/* Allocates the states of the enabled ones of `modules`. False if memory ran out. */
static bool create_modules(struct simulation *simulation,
                           const struct simulation_module *const *modules) {
    size_t count = 0;
    while (modules[count])
        count++;
    if (!ARRAY_NEW(simulation->modules, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!modules[i]->is_enabled(simulation))
            continue;
        struct module_instance *module = &simulation->modules[simulation->module_count];
        *module = (struct module_instance){modules[i], array_new(1, modules[i]->state_size)};
        if (!module->state)
            return false;
        simulation->module_count++;
    }
    for (uint32_t i = simulation->module_count; i-- > 0;)
        link_hooks(&simulation->first_module, &simulation->modules[i]);
    return true;
}

static bool start_simulation(struct simulation *simulation,
                             const struct simulation_module *const *modules, struct error *error) {
    struct detailed_results *details = simulation->details;
    simulation->scheduler_state = array_new(1, simulation->scheduler.state_size);
    if (!simulation->scheduler_state || !create_modules(simulation, modules) ||
        !nodes_init(simulation) ||
        (simulation->scheduler.has_exact_wait_percentiles &&
         !wait_accumulator_reserve(&simulation->sums.waits, simulation->workload->tasks.count)) ||
        (details && details->records_tasks &&
         !ARRAY_NEW(details->tasks, simulation->workload->tasks.count)) ||
        (details && details->records_node_lists &&
         !node_lists_init(&details->node_lists, simulation->workload->tasks.count)) ||
        (details && details->records_nodes && !ARRAY_NEW(details->nodes, simulation->fleet->count)))
        return fail_memory(error);
    bool ok = simulation->scheduler.start(simulation->scheduler_state, simulation, error);
    for (uint32_t i = 0; ok && i < simulation->module_count; i++) {
        const struct module_instance *module = &simulation->modules[i];
        ok = !module->ops->start || module->ops->start(module->state, simulation, error);
    }
    return ok && !simulation->is_aborted;
}

OUT_OF_LINE static void run_next_event(struct simulation *simulation) {
    const struct event event = event_queue_pop(&simulation->events, &simulation->now_ms);
    simulation->sums.event_count++;
    event.handler(event.context, event.argument);
}

/* Runs the scheduling pass, and returns true, if one is requested and its timestamp is over. */
static bool run_pass_if_due(struct simulation *simulation) {
    if (!simulation->is_pass_requested ||
        event_queue_has_event_before(&simulation->events, simulation->now_ms + 1, EVENT_FINISH))
        return false;
    simulation->is_pass_requested = false;
    simulation->scheduler.run_scheduling_pass(simulation->scheduler_state);
    return true;
}

/* Runs the events and passes that precede the arrivals of `time_ms`. */
static void advance_to_arrival(struct simulation *simulation, int64_t time_ms) {
    while (!simulation->is_aborted) {
        if (simulation->is_pass_requested && simulation->now_ms < time_ms &&
            run_pass_if_due(simulation))
            continue;
        if (!event_queue_has_event_before(&simulation->events, time_ms, EVENT_ARRIVAL))
            break;
        run_next_event(simulation);
    }
    simulation->now_ms = time_ms;
}

constexpr uint32_t ORIGIN_BLOCK = 256;

/* Fills `origins` for a block of tasks from `first_task`, and for the lookahead past its end. */
OUT_OF_LINE static void sample_origins(const struct simulation *simulation, uint32_t first_task,
                                       uint32_t *origins) {
    const struct tasks *tasks = &simulation->workload->tasks;
    const uint64_t key = random_make_key(simulation->setup->rng_seed, "origin");
    const uint32_t node_count = simulation->fleet->count;
    for (uint32_t i = 0; i < ORIGIN_BLOCK + ORIGIN_LOOKAHEAD; i++)
        origins[i] = random_index_below(key, first_task + i, node_count);
    if (!tasks->origin)
        return;
    for (uint32_t i = 0; i < MIN(ORIGIN_BLOCK + ORIGIN_LOOKAHEAD, tasks->count - first_task); i++)
        if (tasks->origin[first_task + i] < node_count)
            origins[i] = tasks->origin[first_task + i];
}

/* Flattened, because call overhead would be a fifth of the instructions of a simple run. */
[[gnu::flatten]] static void admit_tasks(struct simulation *simulation, uint32_t first_task,
                                         uint32_t count, const uint32_t *origins) {
    const int64_t *arrivals_ms = simulation->workload->tasks.arrival_ms;
    for (uint32_t task = first_task; task < first_task + count && !simulation->is_aborted;
         task++, origins++) {
        __builtin_prefetch(simulation_get_node(simulation, origins[ORIGIN_LOOKAHEAD]));
        if (simulation->scheduler.prefetch_origins)
            simulation->scheduler.prefetch_origins(simulation->scheduler_state,
                                                   origins[ORIGIN_LOOKAHEAD / 2],
                                                   origins[ORIGIN_LOOKAHEAD / 4]);
        advance_to_arrival(simulation, arrivals_ms[task]);
        struct task_attempt attempt;
        attempt_init(&attempt, simulation, task, *origins);
        simulation_admit_task(simulation, &attempt);
    }
}

static void run_arrivals(struct simulation *simulation) {
    const struct tasks *tasks = &simulation->workload->tasks;
    uint32_t origins[ORIGIN_BLOCK + ORIGIN_LOOKAHEAD];
    accumulate_demand(&simulation->sums, tasks);
    for (uint32_t first = 0; first < tasks->count && !simulation->is_aborted;
         first += ORIGIN_BLOCK) {
        const uint32_t count = MIN(ORIGIN_BLOCK, tasks->count - first);
        sample_origins(simulation, first, origins);
        if (simulation->scheduler.admit_tasks)
            simulation->scheduler.admit_tasks(simulation->scheduler_state, first, count, origins);
        else
            admit_tasks(simulation, first, count, origins);
    }
}

static void run_remaining_events(struct simulation *simulation) {
    const int64_t end_ms = simulation->workload->span_ms + 1;
    while (!simulation->is_aborted) {
        if (run_pass_if_due(simulation))
            continue;
        if (!simulation->outstanding_count &&
            !event_queue_has_event_before(&simulation->events, end_ms, EVENT_FINISH))
            break;
        if (simulation->events.count)
            run_next_event(simulation);
        else
            simulation->scheduler.on_events_exhausted(simulation->scheduler_state);
    }
}

static void init_node_results(const struct simulation *simulation) {
    struct node_result *results = simulation_get_node_results(simulation);
    for (uint32_t i = 0; results && i < simulation->fleet->count; i++) {
        const struct node *node = simulation_get_node(simulation, i);
        results[i] =
            (struct node_result){.online_ms = simulation->uptimes ? simulation->uptimes[i].online_ms
                                                                  : simulation->workload->span_ms,
                                 .originated = node->submitted_count,
                                 .missed = node->missed_count,
                                 .executed = node->executed_count,
                                 .reputation = NAN,
                                 .credibility = NAN,
                                 .availability = NAN,
                                 .security = NAN,
                                 .vote_weight = NAN};
    }
}

static void finish_simulation(struct simulation *simulation, struct result *result) {
    assert(simulation->outstanding_count == 0);
    nodes_close(simulation);
    report_common_metrics(simulation, result);
    init_node_results(simulation);
    simulation->scheduler.finish(simulation->scheduler_state, result);
    for (uint32_t i = 0; i < simulation->module_count; i++) {
        const struct module_instance *module = &simulation->modules[i];
        if (module->ops->finish)
            module->ops->finish(module->state, simulation, &result->metrics);
    }
}

static void destroy_simulation(struct simulation *simulation) {
    for (uint32_t i = 0; i < simulation->module_count; i++) {
        const struct module_instance *module = &simulation->modules[i];
        if (module->ops->destroy)
            module->ops->destroy(module->state);
        free(module->state);
    }
    if (simulation->scheduler_state)
        simulation->scheduler.destroy(simulation->scheduler_state);
    free(simulation->scheduler_state);
    free(simulation->modules);
    free(simulation->nodes);
    free(simulation->uptimes);
    free(simulation->delayed_attempts.attempts);
    event_queue_destroy(&simulation->events);
    wait_accumulator_destroy(&simulation->sums.waits);
    free(simulation);
}

bool simulation_run(const struct simulation_setup *setup,
                    const struct simulation_module *const *modules, struct result *result,
                    struct error *error) {
    struct simulation *simulation;
    if (!ARRAY_NEW(simulation, 1))
        return fail_memory(error);
    init_simulation(simulation, setup, error);
    simulation->is_aborted = !start_simulation(simulation, modules, error);
    if (!simulation->is_aborted)
        run_arrivals(simulation);
    run_remaining_events(simulation);
    metrics_init(&result->metrics);
    result->bucket_count = result->group_count = 0;
    result->stopped_early = simulation->stopped_early;
    if (!simulation->is_aborted)
        finish_simulation(simulation, result);
    const bool ok = !simulation->is_aborted || simulation->stopped_early;
    destroy_simulation(simulation);
    return ok;
}
