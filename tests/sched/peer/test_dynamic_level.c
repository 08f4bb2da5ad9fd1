/* dls, tdl and tstm against known schedules and trust values, and against reference models. */
#include "formats/table/trust_file.h"
#include "reference/levels.h"
#include "sched/peer/node.h"
#include "sched/peer/policies/dynamic_level/dynamic_level.h"
#include "sched/peer/policies/dynamic_level/static_schedule.h"
#include "sim/modules/workflows.h"
#include "support/graphs.h"
#include "support/peer_fixture.h"
#include "util/array.h"

#include <inttypes.h>

#define CASE "$CASES/workflow/tasks.csv --fleet $CASES/workflow/fleet.csv --deadlines off"
#define MATCHES                                                                                    \
    " --tasks-out out.csv && cut -d, -f2,8-10 out.csv | sed 's/\\.000//g' | "                      \
    "diff - $CASES/workflow/expected-dls.csv"

TEST(the_ten_task_graph_matches) {
    run_ok("plan replay " CASE " --policy dls" MATCHES);
    assert_near(query_number("SELECT planned_length FROM jobs"), 91, 0);
    assert_near(query_number("SELECT makespan FROM jobs"), 91, 0);
    assert_near(query_number("SELECT count(*) FROM schedule"), 10, 0);
}

TEST(with_full_trust_tstm_equals_dls) {
    write_file("trust.csv", "user,node,trust\n,0,1\n,1,100%\n,2,1.0\n");
    run_ok("plan replay " CASE " --policy tstm --trust trust.csv" MATCHES);
    run_ok("(echo user,node,trust; seq 0 39 | sed 's/.*/0,&,1/') > trust.csv; "
           "for policy in dls 'tstm --trust trust.csv'; do plan replay --workload dag --dag-jobs 1 "
           "--dag-tasks 500 --dag-width 60 --nodes 33 --deadlines off --policy $policy "
           "--tasks-out ${policy%%%% *}.csv; done; cmp dls.csv tstm.csv");
}

static void start_trust(struct trust *trust, struct tasks *tasks, uint32_t users, uint32_t nodes) {
    struct error error;
    *trust = (struct trust){.model = {0.9, 2, true}};
    for (uint32_t user = 0; user < users; user++) {
        struct task task = make_empty_task();
        task.user = string_table_add(&tasks->names, make_string_view(format_text("%u", user)));
        assert_succeeds(tasks_add(tasks, &task, &error));
    }
    assert_succeeds(trust_start(trust, tasks, nodes, nullptr, &error));
}

TEST(direct_trust_has_its_known_values) {
    const char *const histories[] = {"S", "F", "SSSF", "FSSS", ""};
    const double expected[] = {0.666667, 0.25, 0.534089, 0.601492, 0.5};
    struct tasks tasks = {0};
    struct trust trust;
    start_trust(&trust, &tasks, 1, COUNT_OF(histories));
    for (uint32_t node = 0; node < COUNT_OF(histories); node++) {
        for (const char *outcome = histories[node]; *outcome; outcome++)
            assert_true(trust_record_outcome(&trust, 0, node, *outcome == 'S', 0));
        assert_near(trust_get_total(&trust, 0, node, 0), expected[node], 5e-7);
    }
    trust_destroy(&trust);
    tasks_destroy(&tasks);
}

/* Two half-lives after one failure F is 1 / 4, so the trust is 1 / 2.5. A success then leaves F =
 * 0.9 / 4. */
TEST(trust_decays_with_elapsed_time) {
    write_file("fleet.csv", "cores,memory_gb,fault_rate\n1,1,1\n");
    write_file("tasks.csv", "arrival,duration,memory_gb\n0,100,1\n7300,1,2\n");
    run_ok(
        "plan replay tasks.csv --fleet fleet.csv --policy tstm --retries 0 --trust-half-life 1h");
    assert_near(query_number("SELECT direct FROM trust"), 0.4, 1e-12);
    struct tasks tasks = {};
    struct trust trust;
    start_trust(&trust, &tasks, 1, 1);
    trust.model.half_life_ms = HOUR_MS;
    assert_true(trust_record_outcome(&trust, 0, 0, false, 0));
    assert_near(trust_get_total(&trust, 0, 0, 0), 0.25, 0);
    assert_true(trust_record_outcome(&trust, 0, 0, true, 2 * HOUR_MS));
    assert_near(trust_get_total(&trust, 0, 0, 2 * HOUR_MS), 2 / (3 + 2 * 0.9 / 4), 1e-12);
    assert_near(trust_get_total(&trust, 0, 0, YEAR_MS), 0.5, 1e-12);
    trust_destroy(&trust);
    tasks_destroy(&tasks);
}

TEST(recommendations_equal_the_reference) {
    struct settings settings;
    settings_init(&settings);
    for (uint64_t seed = 1; seed <= 40; seed++) {
        struct test_rng test_rng = {seed};
        struct reference_trust reference_model = {&settings, true, next_random_int(&test_rng, 1, 7),
                                                  next_random_int(&test_rng, 6, 16)};
        struct tasks tasks = {0};
        struct trust trust;
        /* With 300 users, most of them idle, similarities are computed on demand. */
        start_trust(&trust, &tasks, seed % 2 ? 300 : reference_model.user_count,
                    reference_model.node_count);
        for (int outcome = 0; outcome < 60; outcome++) {
            const uint32_t user = next_random_int(&test_rng, 0, reference_model.user_count - 1);
            const uint32_t node =
                next_random_int(&test_rng, 0, 2) + user * reference_model.node_count / 10;
            const bool success = next_random_int(&test_rng, 0, 2);
            assert_true(trust_record_outcome(&trust, user, node, success, 0));
            reference_trust_record_outcome(&reference_model, user, node, success);
            const uint32_t trustor = next_random_int(&test_rng, 0, reference_model.user_count - 1);
            for (uint32_t other = 0; other < reference_model.node_count; other++) {
                const double value = trust_get_total(&trust, trustor, other, 0);
                assert_near(value, reference_trust_get_total(&reference_model, trustor, other),
                            1e-10);
                assert_true(value <= trust_get_upper_bound(&trust, other));
            }
        }
        free(reference_model.records);
        trust_destroy(&trust);
        tasks_destroy(&tasks);
    }
}

/* ann and bob share node 0, a link of 0.8; bob and cy share node 1, a link of 0.7. So cy's 0.95 for
 * node 2 reaches ann as 0.7, and dee's 1 for node 3, three links away, does not. */
TEST(recommendations_use_min_max_composition) {
    write_file("fleet.csv", "count,site,cores,memory_gb\n4,0,1,1\n");
    write_file("tasks.csv", "arrival,duration,user\n0,10,ann\n");
    write_file("trust.csv", "user,node,trust\nann,0,0.1\nbob,0,0.3\nbob,1,0.2\ncy,1,0.5\n"
                            "cy,2,0.95\ndee,2,0.95\ndee,3,1\n");
    run_ok("plan replay tasks.csv --fleet fleet.csv --policy tstm --trust trust.csv");
    assert_near(query_number("SELECT node FROM schedule"), 2, 0);
    assert_near(query_number("SELECT direct FROM trust WHERE user = 'ann' AND node = 2"), 2.0 / 3,
                1e-9);
    assert_near(query_number("SELECT trust FROM trust WHERE user = 'ann' AND node = 0"),
                0.7 * 0.1 + 0.3 * 0.3, 1e-9);
}

TEST(invalid_trust_files_are_rejected) {
    const char *const cases[][2] = {
        {"user,node,trust\nann,0,1.5\n", "trust.csv:2: trust '1.5' is above the limit of 1"},
        {"user,node,trust\nann,3,1\n", "trust.csv:2: node '3' is not in the fleet"},
        {"user,node,trust\nann,0,1\nann,0,0\n", "trust.csv:3: an earlier row"},
        {"user,node,trust\nanne,0,1\n", "none of the workload's users, such as 'ann'"},
        {"user,node,trust\nann,0,1\nAnn,1,1\n", "'Ann', where the workload has 'ann'"},
        {"usr,node,trust\nann,0,1\n", "no column 'user', but has 'usr'"},
        {"user,node\nann,0\n", "trust"},
        {"user,node,trust\n", "has no rows"}};
    write_file("tasks.csv", "arrival,duration,user\n0,10,ann\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("trust.csv", cases[i][0]);
        run_fails(1, cases[i][1],
                  "plan replay tasks.csv --fleet $CASES/workflow/fleet.csv --policy tstm "
                  "--trust trust.csv");
    }
}

TEST(a_sweep_sees_that_the_trust_file_changed) {
    write_file("tasks.csv", "arrival,duration,origin\n0,10,0\n");
    for (int node = 0; node < 2; node++) {
        write_file("trust.csv", format_text("node,trust\n%d,1\n", node));
        run_ok("plan sweep tasks.csv --fleet $CASES/workflow/fleet.csv --policy tdl,tstm "
               "--trust trust.csv --reps 1");
        assert_near(query_number("SELECT sum(migrated) FROM runs WHERE experiment = %d", node + 1),
                    2 * node, 0);
    }
    run_fails(2, "is an input",
              "plan replay tasks.csv --policy tstm --trust trust.csv --tasks-out trust.csv");
}

/* One task, late enough that its level is often negative, and a node whose trust decreases. */
TEST(lower_trust_never_makes_a_node_more_attractive) {
    uint32_t deselection_count = 0;
    for (uint64_t seed = 1; seed <= 400; seed++) {
        struct test_rng test_rng = {seed};
        struct simulation_fixture *fixture = fixture_create();
        struct task task = make_empty_task();
        const uint32_t count = next_random_int(&test_rng, 2, 5);
        const uint32_t node = next_random_int(&test_rng, 0, count - 1);
        struct buffer others = {0};
        for (uint32_t i = 0; i < count; i++) {
            fixture_add_node(fixture, next_random_int(&test_rng, 0, 2), 1000, 1024,
                             next_random_int(&test_rng, 500, 3000));
            if (i != node)
                buffer_printf(&others, "%u,%d%%\n", i, (int)next_random_int(&test_rng, 0, 100));
        }
        task.arrival_ms = RANDOM_CHOICE(&test_rng, 0, MINUTE_MS, HOUR_MS);
        task.duration_ms = next_random_int(&test_rng, 1, 2 * MINUTE_MS);
        fixture_add_task(fixture, &task);
        fixture_apply_settings(fixture, seed % 2 ? "policy=tstm" : "policy=tdl");
        fixture_apply_settings(fixture, "deadlines=off");
        bool was_selected = true;
        for (int percent = 100; percent >= 0; percent -= 20) {
            struct error error;
            struct inputs inputs = {};
            struct trust_file trust_file = {};
            const char *table =
                format_text("node,trust\n%s%u,%d%%\n", buffer_string(&others), node, percent);
            assert_succeeds(inputs_add_builtin(&inputs, "trust.csv", table, &error) &&
                            trust_file_read(&trust_file, &inputs, &error));
            fixture->trust_file = &trust_file;
            fixture_run(fixture, seed, SIMD_PORTABLE);
            trust_file_destroy(&trust_file);
            inputs_destroy(&inputs);
            const bool is_selected = fixture->details.tasks[0].node == node;
            assert_true(was_selected || !is_selected);
            deselection_count += was_selected && !is_selected && percent < 100;
            was_selected = is_selected;
        }
        buffer_destroy(&others);
        fixture_destroy(fixture);
    }
    assert_in_range(deselection_count, 100, 400);
}

static void assert_same_results(const struct simulation_fixture *fixture,
                                const struct task_result *others, uint64_t seed) {
    for (uint32_t i = 0; i < fixture->workload.tasks.count; i++) {
        const struct task_result *actual = &fixture->details.tasks[i];
        if (!task_results_are_equal(actual, &others[i], false))
            fail_msg(
                "seed %" PRIu64 ", task %u: %s on node %d at %" PRId64 ", not %s on %d at %" PRId64,
                seed, i, get_outcome_name(actual->outcome), (int)actual->node, actual->start_ms,
                get_outcome_name(others[i].outcome), (int)others[i].node, others[i].start_ms);
    }
}

static const char *const planners[] = {"policy=dls", "policy=tdl", "policy=tstm"};

/* Adds workflows to the random case in `fixture`, and makes `faulty_tenths` of its nodes fail every
 * task. */
static void prepare_faulty_case(struct simulation_fixture *fixture, struct test_rng *test_rng,
                                int64_t faulty_tenths) {
    fixture_add_node(fixture, 0, 1000, 9000, 1000);
    generate_random_graphs(fixture, test_rng, true);
    fixture_apply_settings(fixture, "deadlines=off tolerance=1");
    fixture->settings.retries = RANDOM_CHOICE(test_rng, 0, 2, 20);
    fixture->settings.execution = RANDOM_CHOICE(test_rng, EXECUTION_EXCLUSIVE, EXECUTION_SHARED);
    for (uint32_t node = 0; node < fixture->fleet_spec.type_count; node++) {
        fixture->fleet_spec.types[node].tolerance_ppm = UNSET;
        fixture->fleet_spec.types[node].fault_rate_ppm =
            next_random_int(test_rng, 0, 9) < faulty_tenths ? PPM_SCALE : 0;
    }
}

/* Compares the last run of `fixture` with the reference model. Returns the failed runs. */
static uint64_t compare_with_reference(const struct simulation_fixture *fixture, uint64_t seed) {
    struct reference reference = {&fixture->workload.tasks, &fixture->fleet, &fixture->settings};
    assert_true(ARRAY_NEW(reference.results, reference.tasks->count));
    for (uint32_t i = 0; i < reference.tasks->count; i++)
        reference.results[i].origin = fixture->details.tasks[i].origin;
    const uint64_t failed_runs = reference_run_dls(&reference, &fixture->workload.graph);
    assert_same_results(fixture, reference.results, seed);
    assert_near(fmax(0, fixture->result.metrics.failed_runs), (double)failed_runs, 0);
    assert_near(fixture->result.metrics.requests, (double)reference.requests, 0);
    free(reference.results);
    return failed_runs;
}

TEST(failures_and_replanning_equal_the_reference) {
    uint64_t failed_runs = 0;
    for (uint64_t seed = 1; seed <= 450; seed++) {
        struct test_rng test_rng = {seed};
        struct simulation_fixture *fixture = fixture_create();
        generate_random_case(fixture, &test_rng, seed % 3 == 2 ? 12 : 70, 150);
        prepare_faulty_case(fixture, &test_rng, RANDOM_CHOICE(&test_rng, 0, 1, 4));
        fixture_apply_settings(fixture, planners[seed % 3]);
        fixture_run(fixture, seed, MIN(seed / 3 % 3, get_simd_level()));
        failed_runs += compare_with_reference(fixture, seed);
        fixture_destroy(fixture);
    }
    assert_true(failed_runs > 5000);
}

static uint32_t shifted_run_counts[2]; /* by is_shared */

static void count_shifted_run(struct peer_scheduler *peer) {
    const struct dls_state *dls = peer->policy_state;
    shifted_run_counts[peer->is_shared] += dls->schedule.compactor.offset_ms > 0;
}

TEST(shifted_backlogs_equal_the_reference) {
    for (uint64_t seed = 1; seed <= 150; seed++) {
        struct test_rng test_rng = {seed};
        struct simulation_fixture *fixture = fixture_create();
        generate_random_case(fixture, &test_rng, 4, 800);
        prepare_faulty_case(fixture, &test_rng, 4);
        fixture_apply_settings(fixture, planners[seed % 3]);
        fixture_run_with_hooks(fixture, seed, &(struct test_hooks){.finish = count_shifted_run});
        compare_with_reference(fixture, seed);
        fixture_destroy(fixture);
    }
    assert_true(MIN(shifted_run_counts[0], shifted_run_counts[1]) >= 30);
}

/* The earliest start of `reservation`, on an extra VM under exclusive execution. */
static int64_t compute_earliest_start_ms(const struct peer_scheduler *peer,
                                         const struct reservation *reservation) {
    const struct static_schedule *schedule = &((struct dls_state *)peer->policy_state)->schedule;
    const struct placement *placement = &reservation->placement;
    struct task_attempt attempt;
    compactor_refresh_parents(&schedule->compactor, reservation->attempt.task);
    workflows_make_attempt(schedule->workflows, reservation->attempt.task, &attempt);
    attempt.earliest_ms = reservation->attempt.earliest_ms;
    attempt.source_node = reservation->attempt.source_node;
    const int64_t vm_ready_ms =
        peer->node_states[placement->node].extras[placement->vm - 1].started_ms +
        peer->settings->vm_startup_ms;
    int64_t start_ms = MAX(node_get_ready_ms(peer, placement->node, &attempt), vm_ready_ms);
    for (uint32_t i = reservation->previous; i != NO_INDEX; i = peer->reservations[i].previous)
        if (peer->reservations[i].placement.vm == placement->vm)
            return MAX(start_ms, peer->reservations[i].placement.finish_ms);
    return start_ms;
}

static uint64_t checked_start_count;

static void check_extra_vm_starts(struct peer_scheduler *peer, const struct reservation *ended,
                                  enum attempt_status) {
    const struct dls_state *dls = peer->policy_state;
    if (dls->schedule.compactor.stale_count)
        return;
    /* The workflows module sets this only after the hook. */
    dls->schedule.workflows->tasks[ended->attempt.task].finish_ms = peer->simulation->now_ms;
    for (uint32_t i = peer->node_states[ended->placement.node].first; i != NO_INDEX;
         i = peer->reservations[i].next) {
        const struct reservation *reservation = &peer->reservations[i];
        if (!reservation->placement.vm ||
            reservation->placement.start_ms <= peer->simulation->now_ms)
            continue;
        assert_int_equal(reservation->placement.start_ms,
                         compute_earliest_start_ms(peer, reservation));
        checked_start_count++;
    }
}

/* The reference model has no elastic nodes. */
TEST(compaction_leaves_no_gap_on_extra_vms) {
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        struct test_rng test_rng = {seed};
        struct simulation_fixture *fixture = fixture_create();
        generate_random_case(fixture, &test_rng, 4, 400);
        generate_random_graphs(fixture, &test_rng, true);
        for (uint32_t node = 0; node < fixture->fleet_spec.type_count; node++)
            fixture->fleet_spec.types[node].vms = next_random_int(&test_rng, 1, 4);
        fixture->fleet_spec.elastic = true;
        fixture_apply_settings(fixture, "policy=dls deadlines=on deadline-scale=5 tolerance=1 "
                                        "faulty=1 fault-rate=0.1 on-loss=resubmit");
        fixture_run_with_hooks(fixture, seed,
                               &(struct test_hooks){.on_attempt_ended = check_extra_vm_starts});
        fixture_destroy(fixture);
    }
    assert_true(checked_start_count > 10000);
}

/* The highest score of `attempt`, by evaluating every node. */
static double score_all_nodes(struct peer_scheduler *peer, const struct task_attempt *attempt,
                              double rank_ms, uint32_t user_task, struct placement *best) {
    struct dls_state *dls = peer->policy_state;
    double best_score = -INFINITY;
    for (uint32_t node = 0; node < peer->fleet->count; node++) {
        struct placement placement;
        if (!node_request_placement(peer, node, attempt, &placement))
            continue;
        const double trust =
            dls->score_tree.trust
                ? trust_get_total(&dls->trust,
                                  trust_get_user(&dls->trust, &peer->workload->tasks, user_task),
                                  node, peer->simulation->now_ms)
                : 1;
        const struct scoring *scoring = &dls->score_tree.scoring;
        double score = rank_ms - (double)placement.finish_ms;
        if (scoring->weight)
            score = score < 0 ? score / scoring->weight(trust) : score * scoring->weight(trust);
        if (scoring->risk)
            score -=
                (double)(placement.finish_ms - peer->simulation->now_ms) * scoring->risk(trust);
        if (score > best_score) {
            best_score = score;
            *best = placement;
        }
    }
    return best_score;
}

static void plan_exhaustively(struct peer_scheduler *peer, uint32_t workflow_index) {
    struct dls_state *dls = peer->policy_state;
    const struct graph *graph = &peer->workload->graph;
    static struct task_attempt candidates[200];
    assert_true(dls_rank_tasks(peer, workflow_index));
    for (uint32_t count = 0;;) {
        while (static_schedule_take_candidate(&dls->schedule, workflow_index, &candidates[count]))
            count++;
        if (!count)
            return;
        struct task_attempt *best = nullptr;
        struct placement best_placement = {0};
        double best_score = -INFINITY;
        for (struct task_attempt *attempt = candidates; attempt < candidates + count; attempt++) {
            struct placement placement = {0};
            const double score =
                score_all_nodes(peer, attempt, dls->rank_ms[attempt->task],
                                graph->members[graph->workflows[workflow_index].first], &placement);
            if (!best || score > best_score ||
                (score == best_score && attempt->task < best->task)) {
                best = attempt;
                best_placement = placement;
                best_score = score;
            }
        }
        static_schedule_resolve_candidate(&dls->schedule, best,
                                          best_score > -INFINITY ? &best_placement : nullptr);
        *best = candidates[--count];
    }
}

static enum placement_status place_exhaustively(struct peer_scheduler *peer,
                                                const struct task_attempt *attempt,
                                                struct placement *placement) {
    struct dls_state *dls = peer->policy_state;
    const struct graph *graph = &peer->workload->graph;
    assert_null(graph_get_workflow(graph, attempt->task));
    const double rank_ms = 2 * medians_get_run_ms(&dls->medians, peer, attempt);
    if (score_all_nodes(peer, attempt, rank_ms, attempt->task, placement) == -INFINITY)
        return PLACEMENT_REJECTED;
    compactor_add_task(&dls->schedule.compactor, attempt, placement);
    return PLACEMENT_FOUND;
}

static bool start_with_reference_planner(struct peer_scheduler *peer, struct error *error) {
    struct dls_state *state = peer->policy_state;
    const bool ok = find_peer_policy(peer->settings->policy)->start(peer, error);
    state->schedule.plan_workflow = plan_exhaustively;
    return ok;
}

/* Covers what the reference model omits: deadlines, tolerance, VMs, queue limits and churn. */
TEST(branch_and_bound_equals_exhaustive_search) {
    for (uint64_t seed = 1; seed <= 600; seed++) {
        struct error error;
        struct test_rng test_rng = {seed};
        struct simulation_fixture *fixture = fixture_create();
        generate_random_case(fixture, &test_rng, seed % 20 ? 40 : 600, 150);
        generate_random_graphs(fixture, &test_rng, next_random_int(&test_rng, 0, 1));
        enable_random_features(fixture, &test_rng);
        fixture->settings.trust_half_life_ms =
            RANDOM_CHOICE(&test_rng, SETTING_NONE, MINUTE_MS, DAY_MS);
        fixture->settings.serial_fraction_ppm = RANDOM_CHOICE(&test_rng, 0, 0, 300000);
        fixture_apply_settings(fixture, planners[seed % 3]);
        fixture_run(fixture, seed, MIN(seed / 3 % 3, get_simd_level()));
        struct peer_policy reference_model = *find_peer_policy(fixture->settings.policy);
        struct detailed_results details = {.records_tasks = true};
        reference_model.start = start_with_reference_planner;
        reference_model.place_attempt = place_exhaustively;
        const struct simulation_setup setup = {&fixture->workload,
                                               &fixture->fleet,
                                               &fixture->settings,
                                               &reference_model.base,
                                               {seed, 0},
                                               SIMD_PORTABLE,
                                               &details};
        assert_succeeds(replay_run(&setup, &fixture->result, &error));
        assert_same_results(fixture, details.tasks, seed);
        detailed_results_destroy(&details);
        fixture_destroy(fixture);
    }
}

TEST(learned_trust_beats_dls_at_every_load) {
    write_file("fleet.csv", "count,site,cores,memory_gb\n30,0,1,1\n");
    run_ok("plan sweep --workload dag --dag-gap 0,30,60,90,120,300 --fleet fleet.csv --faulty 0.4 "
           "--fault-rate 0.6 --deadlines off --retries 20 --policy dls,tstm --reps 3");
    const char *pairs = "FROM results a JOIN results b USING (dag_gap) WHERE a.policy = 'tstm' AND "
                        "b.policy = 'dls'";
    assert_near(query_number("SELECT sum(a.sojourn_mean < b.sojourn_mean) %s", pairs), 6, 0);
    assert_true(query_number("SELECT a.failed_runs / b.failed_runs %s AND dag_gap = 300", pairs) <=
                0.25);
}

TEST(planners_reject_settings_that_move_tasks) {
    const char *const flags[] = {"--verify majority", "--reschedule 60s", "--queue-order profit",
                                 "--backfill easy", "--fleet fleet.csv"};
    write_file("fleet.csv", "cores,memory_gb,queue_order\n1,1,random\n");
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        run_fails(2, "cannot work with", "plan replay --workload dag --%s %s", planners[i % 3],
                  flags[i]);
}

TEST(trust_must_be_a_regular_file) {
    const char *const sources[] = {"<(yes 0,1)", "/dev/zero", "-", "."};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        run_fails(1, "--trust must be a regular file",
                  "timeout 20 plan replay " CASE " --policy tstm --trust %s", sources[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_ten_task_graph_matches),
        IN_SCRATCH(with_full_trust_tstm_equals_dls),
        IN_SCRATCH(direct_trust_has_its_known_values),
        IN_SCRATCH(trust_decays_with_elapsed_time),
        IN_SCRATCH(recommendations_equal_the_reference),
        IN_SCRATCH(recommendations_use_min_max_composition),
        IN_SCRATCH(invalid_trust_files_are_rejected),
        IN_SCRATCH(a_sweep_sees_that_the_trust_file_changed),
        IN_SCRATCH(lower_trust_never_makes_a_node_more_attractive),
        IN_SCRATCH(failures_and_replanning_equal_the_reference),
        IN_SCRATCH(shifted_backlogs_equal_the_reference),
        IN_SCRATCH(compaction_leaves_no_gap_on_extra_vms),
        IN_SCRATCH(branch_and_bound_equals_exhaustive_search),
        IN_SCRATCH(learned_trust_beats_dls_at_every_load),
        IN_SCRATCH(planners_reject_settings_that_move_tasks),
        IN_SCRATCH(trust_must_be_a_regular_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
