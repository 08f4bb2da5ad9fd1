/* Job orchestration: Algorithm 1 worked by hand, and backfilling against a reference scheduler. */
#include "reference/easy.h"
#include "reference/reference.h"
#include "support/graphs.h"
#include "support/peer_fixture.h"
#include "util/array.h"

#include <inttypes.h>

/* Node 1 has no memory, so its tasks go to node 0, which is busy until 100. The profit rates of
 * the four that wait are 0.1, 0.2, 0.4 and 0.3. */
static const char *run_queue_order_case(const char *settings, double second_deadline,
                                        uint64_t seed) {
    struct simulation_fixture *fixture = fixture_create_uniform(1, settings);
    fixture_add_node(fixture, 0, 1000, 0, 1000);
    struct task tasks[] = {make_simple_task(0, 0, 100, 0),
                           make_simple_task(1, 1, 10, second_deadline),
                           make_simple_task(0, 2, 20, 0), make_simple_task(1, 3, 10, 0),
                           make_simple_task(0, 4, 10, 0)};
    tasks[2].profit_ppm = 4 * PPM_SCALE;
    tasks[2].priority = 100;
    tasks[3].priority = 3;
    tasks[4].profit_ppm = 3 * PPM_SCALE;
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        tasks[i].memory_mib = 1;
        fixture_add_task(fixture, &tasks[i]);
    }
    fixture_run_with_hooks(fixture, seed, &(struct test_hooks){0});
    const char *schedule = fixture_format_schedule(fixture);
    assert_near(fixture->result.metrics.profit, 13, 0);
    fixture_destroy(fixture);
    return schedule;
}

TEST(queue_orders_follow_algorithm_1) {
    static const char *const cases[][2] = {
        {"queue_order=fcfs", "0@0 0@100 0@110 0@130 0@140"},
        {"queue_order=local-first", "0@0 0@130 0@100 0@140 0@120"},
        {"queue_order=profit", "0@0 0@140 0@120 0@100 0@110"},
        {"queue_order=profit queue_window=1", "0@0 0@100 0@130 0@110 0@120"},
        {"queue_order=profit queue_window=2", "0@0 0@100 0@110 0@130 0@140"},
    };
    static const char *const modes[] = {"", " deadlines=off", " execution=shared"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t mode = 0; mode < COUNT_OF(modes); mode++)
            assert_string_equal(
                run_queue_order_case(format_text("%s%s", cases[i][0], modes[mode]), 0, 1),
                cases[i][1]);
}

TEST(an_order_that_misses_a_deadline_is_not_applied) {
    assert_string_equal(run_queue_order_case("queue_order=profit", 150, 1),
                        "0@0 0@140 0@120 0@100 0@110");
    /* The last task stays last until one finishes; even then the new order would miss the
     * deadline. */
    assert_string_equal(run_queue_order_case("queue_order=profit", 149, 1),
                        "0@0 0@130 0@110 0@100 0@140");
}

TEST(a_random_order_favours_no_task) {
    int first = 0;
    for (uint64_t seed = 1; seed <= 400; seed++)
        first += strncmp(run_queue_order_case("queue_order=random", 0, seed), "0@0 0@100", 9) == 0;
    assert_near(first, 100, 30);
}

TEST(a_fleet_row_has_its_own_orders) {
    write_file("tasks.csv", "arrival,duration,cores,memory_gb,origin,profit\n"
                            "0,100,1,0,0,1\n0,100,1,0,1,1\n1,10,1,0,0,-1\n1,10,1,0,1,-1\n"
                            "2,10,1,0,0,0\n2,10,1,0,1,0\n");
    write_file("fleet.csv", "cores,memory_gb,queue_order,resource_order\n1,1,Profit,fair\n1,1,,\n");
    assert_string_equal(run_ok("plan replay tasks.csv --fleet fleet.csv --deadlines off "
                               "--tasks-out out.csv >/dev/null && cut -d, -f9 out.csv | xargs"),
                        "start 0.000 0.000 110.000 100.000 100.000 110.000\n");
    write_file("fleet.csv", "cores,memory_gb,queue_order\n1,1,profits\n");
    run_fails(1, "fleet.csv:2: queue_order 'profits'", "plan replay tasks.csv --fleet fleet.csv");
}

/* On 8 cores, 4 are busy until 100, and the first waiting task needs 6. */
static const char *run_backfill_case(const char *settings, double third_deadline) {
    static const struct {
        double duration;
        uint32_t cores;
    } jobs[] = {{100, 4}, {50, 6}, {10, 8}, {500, 3}, {500, 2}, {95, 2}, {1, 1}};
    struct simulation_fixture *fixture = fixture_create_uniform(0, settings);
    fixture_apply_settings(fixture, "execution=shared");
    fixture_add_node(fixture, 0, 8000, 1024, 1000);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct task task = make_simple_task(0, i, jobs[i].duration, i == 2 ? third_deadline : 0);
        task.millicores = 1000 * jobs[i].cores;
        fixture_add_task(fixture, &task);
    }
    fixture_run_with_hooks(fixture, 1, &(struct test_hooks){0});
    const char *schedule = fixture_format_schedule(fixture);
    fixture_destroy(fixture);
    return schedule;
}

TEST(easy_never_delays_the_first_waiting_task_or_misses_a_deadline) {
    assert_string_equal(run_backfill_case("", 0), "0@0 0@100 0@150 0@160 0@160 0@160 0@160");
    /* The fifth fits beside the first waiting one, and the sixth ends just as that starts. */
    assert_string_equal(run_backfill_case("backfill=easy", 0),
                        "0@0 0@100 0@504 0@514 0@4 0@5 0@150");
    assert_string_equal(run_backfill_case("backfill=easy", 513),
                        "0@0 0@100 0@150 0@160 0@160 0@5 0@6");
}

TEST(an_exclusive_node_backfills_while_a_task_is_in_transit) {
    for (int deadlines = 0; deadlines < 2; deadlines++) {
        struct simulation_fixture *fixture = fixture_create_uniform(1, "backfill=easy");
        fixture->settings.deadlines = deadlines;
        fixture_add_node(fixture, 1, 1000, 0, 1000);
        struct task remote_task = make_simple_task(1, 0, 10, 0);
        remote_task.memory_mib = 1;
        fixture_add_task(fixture, &remote_task);
        fixture_add_simple_task(fixture, 0, 1, 14, 0);
        fixture_add_simple_task(fixture, 0, 2, 12.4, 0);
        fixture_run_with_hooks(fixture, 1, &(struct test_hooks){0});
        assert_string_equal(fixture_format_schedule(fixture), "0@14.4 0@24.4 0@2");
        fixture_destroy(fixture);
    }
}

static void check_starts(const struct simulation_fixture *fixture, const struct batch_job *jobs,
                         uint64_t seed) {
    for (uint32_t i = 0; i < fixture->workload.tasks.count; i++)
        if (fixture->details.tasks[i].start_ms != jobs[i].start_ms)
            fail_msg("seed %" PRIu64 ", job %u: starts at %" PRId64 ", not %" PRId64, seed, i,
                     fixture->details.tasks[i].start_ms, jobs[i].start_ms);
}

TEST(easy_equals_the_reference) {
    static struct batch_job jobs[2000];
    for (uint64_t seed = 1; seed <= 150; seed++) {
        struct test_rng test_rng = {seed};
        const size_t count = seed % 25 ? 150 : COUNT_OF(jobs);
        const int64_t cores = RANDOM_CHOICE(&test_rng, 4, 16, 100);
        const int64_t max_interarrival = RANDOM_CHOICE(&test_rng, 1, 5, 20);
        struct simulation_fixture *fixture =
            fixture_create_uniform(0, "backfill=easy execution=shared");
        fixture_add_node(fixture, 0, 1000 * cores, 0, 1000);
        int64_t arrival = 0;
        for (size_t i = 0; i < count; i++) {
            arrival += next_random_int(&test_rng, 0, max_interarrival);
            struct task task = make_simple_task(
                0, arrival, next_random_int(&test_rng, 0, 6) * next_random_int(&test_rng, 1, 10),
                1e9);
            task.millicores =
                1000 * next_random_int(&test_rng, 1, next_random_int(&test_rng, 1, cores));
            fixture_add_task(fixture, &task);
            jobs[i] = (struct batch_job){task.arrival_ms, task.duration_ms, task.millicores};
        }
        reference_easy(jobs, count, 1000 * cores);
        /* Rescheduling keeps the queue timed. */
        for (int is_timed = 0; is_timed < (count < 1000 ? 2 : 1); is_timed++) {
            fixture->settings.reschedule_ms = is_timed ? YEAR_MS : SETTING_NONE;
            fixture_run_with_hooks(fixture, seed, &(struct test_hooks){0});
            check_starts(fixture, jobs, seed);
        }
        fixture_destroy(fixture);
    }
}

static uint64_t untimed_count;

static void count_untimed_nodes(struct peer_scheduler *peer, uint32_t node) {
    untimed_count += (peer->nodes[node].flags & NODE_UNTIMED) != 0;
}

static void compare_with_timed_queues(struct simulation_fixture *fixture, uint64_t seed) {
    fixture_run_with_hooks(fixture, seed,
                           &(struct test_hooks){.on_node_changed = count_untimed_nodes});
    struct detailed_results untimed = fixture->details;
    fixture->details = (struct detailed_results){0};
    /* Rescheduling keeps every queue timed, and with this gain it moves nothing. */
    fixture->settings.reschedule_ms = fixture->settings.reschedule_gain_ms = 5000 * YEAR_MS;
    fixture_run_with_hooks(fixture, seed, &(struct test_hooks){0});
    for (uint32_t i = 0; i < fixture->workload.tasks.count; i++)
        if (!task_results_are_equal(&untimed.tasks[i], &fixture->details.tasks[i], false))
            fail_msg("seed %" PRIu64 ", task %u", seed, i);
    detailed_results_destroy(&untimed);
}

/* Tasks that fail at one timestamp are resubmitted in order of acceptance, not of start. */
TEST(untimed_queues_keep_the_order_of_simultaneous_finishes) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct test_rng test_rng = {seed};
        struct simulation_fixture *fixture = fixture_create_uniform(
            0, "execution=shared deadlines=off backfill=easy faulty=1 on-loss=resubmit");
        fixture_add_node(fixture, 0, 8000, 1024, 1000);
        for (int i = 0; i < 200; i++) {
            struct task task = make_simple_task(0, 0, next_random_int(&test_rng, 1, 3), 0);
            task.millicores = 1000 * next_random_int(&test_rng, 1, 5);
            fixture_add_task(fixture, &task);
        }
        compare_with_timed_queues(fixture, seed);
        fixture_destroy(fixture);
    }
}

TEST(untimed_queues_give_the_same_schedule) {
    static const char *const policy_settings[] = {"",
                                                  "",
                                                  "policy=friends",
                                                  "policy=casp",
                                                  "policy=reputation",
                                                  "verify=majority saboteurs=0.2 replicas=2",
                                                  "renegotiations=1"};
    for (uint64_t seed = 1; seed <= 700; seed++) {
        struct test_rng test_rng = {seed};
        struct simulation_fixture *fixture =
            fixture_create_uniform(0, policy_settings[seed % COUNT_OF(policy_settings)]);
        struct settings *settings = &fixture->settings;
        generate_random_case(fixture, &test_rng, seed % 30 ? 12 : 1, seed % 30 ? 250 : 1200);
        if (seed % 4 == 0)
            enable_random_features(fixture, &test_rng);
        settings->deadlines = next_random_int(&test_rng, 0, 1);
        settings->deadline_scale_ppm = RANDOM_CHOICE(&test_rng, 10, 100, 1000) * PPM_SCALE;
        settings->small_grace_ms = settings->large_grace_ms =
            RANDOM_CHOICE(&test_rng, 0, MINUTE_MS, HOUR_MS);
        settings->execution =
            next_random_int(&test_rng, 0, 2) ? EXECUTION_SHARED : EXECUTION_EXCLUSIVE;
        settings->queue_order = next_random_int(&test_rng, QUEUE_FCFS, QUEUE_RANDOM);
        settings->queue_window = RANDOM_CHOICE(&test_rng, 0, 0, 1, 5, 300);
        settings->backfill = next_random_int(&test_rng, 0, 2) ? BACKFILL_EASY : BACKFILL_OFF;
        compare_with_timed_queues(fixture, seed);
        fixture_destroy(fixture);
    }
    assert_true(untimed_count > 10000);
}

#define PEER_POOL " --policy cooperative --pool on"
#define NASA "$PLAN_TRACES/other/NASA-iPSC-1993-3.1-cln.swf.gz"

TEST(nasa_waits_less_with_easy_and_equals_the_reference) {
    static struct batch_job jobs[40000];
    static int64_t starts_ms[COUNT_OF(jobs)];
    require_real_traces();
    const char *fcfs = run_ok("plan replay " NASA PEER_POOL " --load 1.5 --json");
    const char *easy = run_ok("plan replay " NASA PEER_POOL " --load 1.5 --backfill easy --json "
                              "--tasks-out out.csv");
    assert_near(get_json_number(easy, "fleet_cores"), 128, 0);
    assert_true(get_json_number(easy, "wait_mean") < get_json_number(fcfs, "wait_mean") / 2);
    /* A repeat bears its original's number, which gives its cores in the log. */
    char *rows = (char *)run_ok("zcat " NASA " | awk 'NR == FNR { cores[$1] = $5; next } FNR > 1 "
                                "{ print $5, $9, $10, cores[$3 + 0] }' - FS=, out.csv");
    size_t count = 0;
    for (; *rows && count < COUNT_OF(jobs); count++, rows++) {
        jobs[count].arrival_ms = llround(strtod(rows, &rows) * 1000);
        starts_ms[count] = llround(strtod(rows, &rows) * 1000);
        jobs[count].run_ms = llround(strtod(rows, &rows) * 1000) - starts_ms[count];
        jobs[count].millicores = strtol(rows, &rows, 10) * 1000;
    }
    assert_int_equal(count, get_json_number(easy, "hits"));
    reference_easy(jobs, count, 128000);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(starts_ms[i], jobs[i].start_ms);
}

TEST(a_pool_takes_the_order_that_its_rows_agree_on) {
    const char *command =
        "plan replay t.csv --fleet f.csv --pool on --execution exclusive --deadlines off";
    write_file("t.csv", "arrival,duration,profit\n0,10,1\n1,20,1\n2,4,9\n");
    write_file("f.csv", "count,cores,memory_gb,queue_order\n0,1,1,random\n2,1,1,profit\n");
    run_ok("%s", command);
    assert_near(query_number("SELECT wait_mean FROM runs"), (0 + 13 + 8) / 3.0, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(queue_orders_follow_algorithm_1),
        IN_SCRATCH(an_order_that_misses_a_deadline_is_not_applied),
        IN_SCRATCH(a_random_order_favours_no_task),
        IN_SCRATCH(a_fleet_row_has_its_own_orders),
        IN_SCRATCH(easy_never_delays_the_first_waiting_task_or_misses_a_deadline),
        IN_SCRATCH(an_exclusive_node_backfills_while_a_task_is_in_transit),
        IN_SCRATCH(easy_equals_the_reference),
        IN_SCRATCH(untimed_queues_keep_the_order_of_simultaneous_finishes),
        IN_SCRATCH(untimed_queues_give_the_same_schedule),
        IN_SCRATCH(nasa_waits_less_with_easy_and_equals_the_reference),
        IN_SCRATCH(a_pool_takes_the_order_that_its_rows_agree_on),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
