/* The cluster scheduler against the plain reference, start for start. */
#include "reference/cluster.h"
#include "sched/policies.h"
#include "support/simulation_fixture.h"
#include "util/array.h"

static const char *const rules[] = {"pack", "first-fit", "best-fit", "spread", "fgd"};
static const enum queue_order orders[] = {QUEUE_FCFS,      QUEUE_PRIORITY, QUEUE_SJF,
                                          QUEUE_FAIRSHARE, QUEUE_PROFIT,   QUEUE_RANDOM};
static const enum backfill backfill_rules[] = {BACKFILL_OFF, BACKFILL_EASY, BACKFILL_CONSERVATIVE,
                                               BACKFILL_SLURM, BACKFILL_GREEDY};
constexpr uint64_t COMBINATION_COUNT =
    COUNT_OF(rules) * COUNT_OF(orders) * COUNT_OF(backfill_rules);

struct case_features {
    bool has_gpus;
    bool has_partitions;
    bool has_node_counts;
    bool has_limits;
};

static bool has_chance(struct test_rng *rng, int64_t one_in) {
    return next_random_int(rng, 1, one_in) == 1;
}

static uint32_t choose_name(struct test_rng *rng, struct string_table *names,
                            const char *const choices[static 3]) {
    const int64_t index = next_random_int(rng, 0, 3);
    return index == 3 ? NO_INDEX : string_table_add(names, make_string_view(choices[index]));
}

static void generate_fleet(struct simulation_fixture *fixture, struct test_rng *rng,
                           struct case_features features, uint32_t max_nodes) {
    const bool has_several_clocks = has_chance(rng, 4);
    for (int64_t count = next_random_int(rng, 1, max_nodes); count > 0; count--) {
        struct node_type *type = fixture_add_node(
            fixture, 0, (uint32_t)RANDOM_CHOICE(rng, 4000, 4000, 8000),
            (uint32_t)RANDOM_CHOICE(rng, 4096, 8192, 16384),
            has_several_clocks ? (uint32_t)RANDOM_CHOICE(rng, 700, 1000, 2000) : 1000);
        struct string_table *names = &fixture->fleet_spec.names;
        if (features.has_gpus) {
            type->gpus = RANDOM_CHOICE(rng, 0, 1, 2, MAX_REFERENCE_GPUS);
            type->gpu_model = choose_name(rng, names, (const char *const[]){"T4", "T4", "A100"});
        }
        if (features.has_partitions)
            type->partition = choose_name(rng, names, (const char *const[]){"a", "b", "a b"});
    }
}

static struct task generate_task(struct simulation_fixture *fixture, struct test_rng *rng,
                                 struct case_features features, int64_t arrival_ms) {
    struct string_table *names = &fixture->workload.tasks.names;
    struct task task = make_empty_task();
    task.arrival_ms = arrival_ms;
    task.duration_ms = RANDOM_CHOICE(rng, 0, 10, 10, 20, 60, 60, 60) * MINUTE_MS;
    task.duration_ms += has_chance(rng, 2) ? next_random_int(rng, 0, HOUR_MS) : 0;
    task.millicores = (uint32_t)RANDOM_CHOICE(rng, 0, 1000, 1000, 2000, 4000, 6000,
                                              next_random_int(rng, 1, 9000));
    task.memory_mib = (uint32_t)RANDOM_CHOICE(rng, 0, 1024, 4096, next_random_int(rng, 1, 9000));
    task.priority = (int32_t)RANDOM_CHOICE(rng, NO_PRIORITY, -1, 1, 1, 9);
    task.user = choose_name(rng, names, (const char *const[]){"u1", "u2", "u3"});
    task.deadline_ms =
        arrival_ms + task.duration_ms + RANDOM_CHOICE(rng, 0, 10, 60, 600) * MINUTE_MS;
    if (features.has_limits && !has_chance(rng, 8))
        task.time_limit_ms = task.duration_ms * RANDOM_CHOICE(rng, 1, 2, 2, 4, 10) / 2;
    if (features.has_gpus) {
        task.milligpus = (uint32_t)RANDOM_CHOICE(rng, 0, 0, 300, 500, 700, 1000, 2000);
        task.gpu_model = choose_name(rng, names, (const char *const[]){"t4", "A100", "T4|A100"});
    }
    if (features.has_partitions)
        task.partition = choose_name(rng, names, (const char *const[]){"a", "b", "a,b"});
    if (features.has_node_counts)
        task.node_count = (uint32_t)RANDOM_CHOICE(rng, 0, 1, 1, 2, 3);
    return task;
}

static void generate_settings(struct settings *settings, struct test_rng *rng, uint64_t seed) {
    settings->policy = make_string_view(rules[seed % COUNT_OF(rules)]);
    settings->queue_order = orders[seed / COUNT_OF(rules) % COUNT_OF(orders)];
    settings->backfill =
        backfill_rules[seed / COUNT_OF(rules) / COUNT_OF(orders) % COUNT_OF(backfill_rules)];
    settings->execution = has_chance(rng, 8) ? EXECUTION_EXCLUSIVE : EXECUTION_SHARED;
    settings->cpu_overcommit_ppm = RANDOM_CHOICE(rng, PPM_SCALE, PPM_SCALE, 1500000);
    settings->memory_overcommit_ppm = RANDOM_CHOICE(rng, PPM_SCALE, PPM_SCALE, 1250000);
    settings->deadlines = has_chance(rng, 3);
    settings->preemption = has_chance(rng, 4);
    settings->runtime_estimate = has_chance(rng, 5) ? ESTIMATE_EXACT : ESTIMATE_LIMIT;
    settings->backfill_depth = RANDOM_CHOICE(rng, 2, 5, 500);
    settings->max_jobs_per_user = has_chance(rng, 6) ? 2 : SETTING_NONE;
    settings->max_cores_per_user_milli = has_chance(rng, 6) ? 5000 : SETTING_NONE;
    settings->fairshare_half_life_ms = RANDOM_CHOICE(rng, 5 * MINUTE_MS, DAY_MS);
    settings->max_age_ms = RANDOM_CHOICE(rng, HOUR_MS, DAY_MS);
    settings->age_weight = RANDOM_CHOICE(rng, 0, 1000, 20000);
}

static struct simulation_fixture *generate_case(uint64_t seed, uint32_t max_nodes,
                                                uint32_t task_count, bool is_simple) {
    struct test_rng rng = {seed};
    struct simulation_fixture *fixture = fixture_create();
    const struct case_features features = {has_chance(&rng, 3), !is_simple && has_chance(&rng, 3),
                                           has_chance(&rng, 3), !has_chance(&rng, 4)};
    generate_settings(&fixture->settings, &rng, seed);
    generate_fleet(fixture, &rng, features, max_nodes);
    fixture->workload.is_batch_log = has_chance(&rng, 3);
    const int64_t gap_ms = RANDOM_CHOICE(&rng, 1, 2, 6) * MINUTE_MS;
    int64_t arrival_ms = 0;
    struct task task = {};
    for (uint32_t i = 0; i < task_count; i++) {
        /* Like the tasks of one job, some repeat the last one. */
        if (i == 0 || !has_chance(&rng, 4)) {
            arrival_ms += next_random_int(&rng, 0, 2) * gap_ms;
            task = generate_task(fixture, &rng, features, arrival_ms);
        }
        fixture_add_task(fixture, &task);
    }
    return fixture;
}

static void assert_same_run(const struct simulation_fixture *fixture, uint32_t task,
                            const struct reference_run *expected, uint64_t seed) {
    const struct task_result *result = &fixture->details.tasks[task];
    const struct node_lists *lists = &fixture->details.node_lists;
    const bool has_started = result->outcome == OUTCOME_COMPLETED;
    bool is_same = has_started == expected->has_started &&
                   (!has_started || (result->start_ms == expected->start_ms &&
                                     result->finish_ms == expected->finish_ms));
    uint32_t nodes = 0;
    for (size_t i = lists->starts[task]; lists->nodes[i] != NO_INDEX; i++)
        nodes |= 1U << lists->nodes[i];
    for (uint32_t node = 0; has_started && node < MAX_REFERENCE_NODES; node++)
        is_same &= (nodes >> node & 1) == (expected->pieces[node] > 0);
    if (!is_same)
        fail_msg("seed %lu: task %u has outcome %d, start %ld and nodes %x; expected start %ld",
                 seed, task, result->outcome, result->start_ms, nodes,
                 expected->has_started ? expected->start_ms : -1);
}

struct coverage {
    double queued_count;
    double preemption_count;
};

static void compare_with_reference(struct simulation_fixture *fixture, uint64_t seed,
                                   struct coverage *coverage) {
    struct error error;
    struct reference_run *expected;
    assert_true(ARRAY_NEW(expected, fixture->workload.tasks.count));
    fixture_run(fixture, seed, MIN(seed % 3, get_simd_level()));
    const struct simulation_setup setup = {&fixture->workload,
                                           &fixture->fleet,
                                           &fixture->settings,
                                           policy_find(fixture->settings.policy, &error),
                                           {seed, 0}};
    const uint32_t preemption_count = reference_schedule_cluster(&setup, expected);
    for (uint32_t task = 0; task < fixture->workload.tasks.count; task++)
        assert_same_run(fixture, task, &expected[task], seed);
    assert_int_equal(fixture->result.metrics.preemptions, preemption_count);
    coverage->queued_count += fixture->result.metrics.queued_tasks;
    coverage->preemption_count += preemption_count;
    free(expected);
    fixture_destroy(fixture);
}

TEST(every_order_backfill_rule_and_placement_rule_equals_the_reference) {
    const char *round_count = getenv("PLAN_REFERENCE_ROUNDS");
    const uint64_t case_count =
        (round_count ? strtoull(round_count, nullptr, 10) : 6) * COMBINATION_COUNT;
    struct coverage coverage = {};
    for (uint64_t seed = 0; seed < case_count; seed++)
        compare_with_reference(generate_case(seed, seed % 7 ? 5 : 12, 32, false), seed, &coverage);
    assert_true(coverage.queued_count > 8 * (double)case_count);
    assert_true(coverage.preemption_count > (double)case_count / 2);
}

/* Enough jobs wait for the pending queue to split its leaves. */
TEST(long_queues_equal_the_reference) {
    struct coverage coverage = {};
    for (uint64_t seed = 0; seed < COMBINATION_COUNT; seed += 7) {
        struct simulation_fixture *fixture = generate_case(seed, 2, 130, true);
        fixture->settings.deadlines = false;
        compare_with_reference(fixture, seed, &coverage);
    }
    assert_true(coverage.queued_count > 1500);
}

/* With this many nodes, a job that spans nodes searches a short list of them first. */
TEST(reservations_on_many_nodes_equal_the_reference) {
    struct coverage coverage = {};
    for (uint64_t seed = 0; seed < 24; seed++) {
        struct simulation_fixture *fixture = generate_case(seed, MAX_REFERENCE_NODES, 64, true);
        struct tasks *tasks = &fixture->workload.tasks;
        fixture->settings.backfill = backfill_rules[1 + seed % 3];
        fixture->settings.queue_order = orders[seed / 3 % 2];
        fixture->settings.deadlines = false;
        fixture->workload.is_batch_log = true;
        for (uint32_t task = 0; task < tasks->count; task++) {
            const uint32_t node_count = 1 + task * task % 5;
            tasks->arrival_ms[task] /= 8;
            tasks->millicores[task] *= node_count;
            if (tasks->node_count)
                tasks->node_count[task] = node_count;
        }
        compare_with_reference(fixture, seed, &coverage);
    }
    assert_true(coverage.queued_count > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_backfill_rule_and_placement_rule_equals_the_reference),
        cmocka_unit_test(reservations_on_many_nodes_equal_the_reference),
        cmocka_unit_test(long_queues_equal_the_reference),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
