/* plan size, mostly on workloads whose answer can be worked by hand. */
#include "support/mpi.h"
#include "support/support.h"

#include "util/array.h"

#define PACKED "--execution shared --policy pack --sites 1"

/* `count` one-core tasks of 100 s and 1 GB, all arriving at `arrival`. */
static void add_burst(int arrival, int count) {
    run_ok("[ -e t.csv ] || echo arrival,duration,cores,memory_gb >t.csv; "
           "for i in $(seq %d); do echo %d,100,1,1; done >>t.csv",
           count, arrival);
}

static void write_fleet(const char *name, const char *columns, const char *row) {
    write_file(name, format_text("count,cores,memory_gb%s\n%s\n", columns, row));
}

static const char *query_sizings(const char *columns) {
    return run_ok("sqlite3 plan.db 'SELECT %s FROM sizings WHERE experiment = (SELECT "
                  "max(experiment) FROM sizings) ORDER BY sizing'",
                  columns);
}

TEST(burst_needs_its_aggregate_capacity) {
    add_burst(0, 100);
    write_fleet("f.csv", "", "10,4,8");
    const char *out = run_ok("plan size t.csv --fleet f.csv " PACKED " --target 0.9");
    assert_contains(out, "23 nodes; the largest count that failed is 22");
    assert_string_equal(query_sizings("metric, nodes, largest_failed, peak_estimate, hit_rate, "
                                      "limiting_resource, stranded, ceiling"),
                        "hit_rate|23|22|25|0.92|cpu|0.0|\nwork_hit_rate|23|22|25|0.92|cpu|0.0|\n");
    assert_near(query_number("SELECT max(rep) FROM runs"), 0, 0);
    assert_near(query_number("SELECT hit_rate FROM results WHERE nodes = 22"), 0.88, 1e-12);
    run_ok("plan size t.csv --fleet f.csv " PACKED " --target 1 --metric hit_rate "
           "--cpu-overcommit 4 --nodes 900");
    assert_string_equal(query_sizings("nodes, peak_estimate, limiting_resource, stranded_cores, "
                                      "stranded_memory_gb"),
                        "13|13|memory|108.0|4.0\n");
}

TEST(count_and_work_are_sized_separately) {
    add_burst(0, 9);
    run_ok("echo 1,1000,1,1 >>t.csv");
    write_fleet("f.csv", "", "1,1,1");
    run_ok("plan size t.csv --fleet f.csv " PACKED " --target 0.9 --small-slack 0");
    assert_string_equal(query_sizings("metric, nodes"), "hit_rate|9\nwork_hit_rate|10\n");
}

/* Nodes of 3 cores hold one task of 2 each, so a third of them is stranded. */
TEST(headroom_is_capacity_idle_at_peak) {
    run_ok("echo arrival,duration,cores >t.csv; for i in $(seq 30); do echo 0,100,2; done >>t.csv");
    write_fleet("f.csv", "", "1,3,1");
    const char *json = run_ok("plan size t.csv --fleet f.csv " PACKED " --target 1 --json");
    assert_near(get_json_number(json, "nodes"), 30, 0);
    assert_near(get_json_number(json, "peak_estimate"), 20, 0);
    assert_near(get_json_number(json, "stranded"), 1.0 / 3, 1e-12);
}

/* 40 tasks on c cores run in waves, and the last waits (ceil(40 / c) - 1) x 100 s. */
TEST(pool_is_sized_for_wait_limit) {
    add_burst(0, 40);
    write_fleet("f.csv", "", "100,2,64");
    run_ok("plan size t.csv --fleet f.csv --pool --execution shared --deadlines off "
           "--metric wait_p99 --at-most 350s");
    assert_string_equal(query_sizings("nodes, largest_failed, target, at_most"), "5|4|350.0|1\n");
}

TEST(dropped_tasks_fail_wait_goal) {
    add_burst(0, 40);
    write_fleet("f.csv", "", "1,1,1");
    const char *command = "plan size t.csv --fleet f.csv " PACKED " --metric wait_p95 --at-most 1s";
    run_ok("%s", command);
    assert_string_equal(query_sizings("nodes"), "40\n");
    run_ok("%s --target 0.5", command);
    assert_string_equal(query_sizings("nodes"), "20\n");
    write_file("t.csv", "arrival,duration,memory_gb\n0,5,1\n10,5,7\n");
    run_ok("plan size t.csv --fleet f.csv --pool --deadlines off --metric wait_p95 --at-most 1h");
    assert_string_equal(query_sizings("nodes"), "7\n");
}

/* On one node b finds no taker. It is half a percent of the tasks, but 198 more depend on it. */
/* One task in 200 needs 8 GB, which is within what a 95th percentile ignores. */
TEST(wait_goal_requires_every_task_to_run) {
    const char *command = "plan size t.csv --fleet small.csv,large.csv " PACKED
                          " --deadlines off --metric wait_p95 --at-most 1h";
    add_burst(0, 199);
    run_ok("echo 0,1000,1,8 >>t.csv");
    write_fleet("small.csv", ",price_per_hour", "1,4,4,1");
    write_fleet("large.csv", ",price_per_hour", "1,4,8,2");
    run_ok("%s", command);
    assert_string_equal(query_sizings("fleet, nodes IS NULL"), "large.csv|0\nsmall.csv|1\n");
    run_ok("%s --target 0.99", command);
    assert_string_equal(query_sizings("fleet, nodes IS NULL"), "small.csv|0\nlarge.csv|0\n");
}

TEST(coarse_search_is_near_exact_search_with_fewer_runs) {
    const char *command =
        "plan size --workload accp --length 30m --metric small_hit_rate --target 0.99";
    run_ok("%s && %s --resolution 0", command, command);
    assert_near(query_number("SELECT 1.0 * min(nodes) / max(nodes) FROM sizings"), 1, 0.02);
    assert_true(query_number("SELECT min(reached_low) FROM sizings") >= 0.99);
    assert_true(query_number("SELECT sum(experiment = 1) < sum(experiment = 2) FROM runs"));
}

/* The bracket's first failure is far below the threshold, so that run stops early. */
TEST(stopped_runs_are_cached_but_have_no_result) {
    const char *command =
        "plan size t.csv --fleet f.csv --policy cooperative --execution shared --sites 1 "
        "--metric hit_rate --target 0.99 --nodes 4000";
    run_ok("(echo arrival,duration,cores,memory_gb; seq 3000 | sed 's/.*/0,100,1,1/') >t.csv");
    write_fleet("f.csv", "", "1,1,1");
    run_ok("%s", command);
    assert_near(query_number("SELECT nodes FROM sizings"), 2985, 15);
    assert_true(query_number("SELECT sum(stopped_early) FROM stored_probe") > 0);
    assert_true(query_number("SELECT min(hit_rate) FROM runs") >= 0.96);
    assert_near(query_number("SELECT count(*) FROM results WHERE reps < reps_wanted"), 0, 0);
    assert_contains(run("%s", command).err, " 0 runs computed");
}

TEST(result_is_independent_of_ranks) {
    const char *command =
        "plan size --workload accp --length 3m --target 0.3 --tolerance 0.5,1 --json";
    require_mpi();
    const struct command_result result = run(MPIRUN " -n 2 %s --db ranks.db", command);
    assert_contains(result.err, "2 ranks share the runs");
    assert_string_equal(result.out, run_ok("%s", command));
}

TEST(dropped_workflow_fails_makespan_goal) {
    write_file("t.csv", "id,job,arrival,duration,deadline,parents\na,1,0,100,100,\nb,2,0,100,100,\n"
                        "1,2,0,1,1000,b\n");
    run_ok("for i in $(seq 2 198); do echo $i,2,0,1,1000,$((i - 1)); done >>t.csv");
    write_fleet("f.csv", "", "1,1,1");
    run_ok("plan size t.csv --fleet f.csv --sites 1 --metric makespan --at-most 1h");
    assert_string_equal(query_sizings("nodes, hit_rate, reached"), "2|1.0|298.0\n");
}

/* 300 tasks of 90 years pass 10,000 years on two cores, and end in time on three. */
TEST(simulated_time_limit_fails_candidate) {
    run_ok("echo arrival,duration >t.csv; for i in $(seq 300); do echo 0,32872d; done >>t.csv");
    write_fleet("f.csv", "", "1,1,1");
    run_ok("plan size t.csv --fleet f.csv --pool --execution shared --deadlines off "
           "--metric wait_p50 --at-most 9999999d");
    assert_string_equal(query_sizings("nodes, largest_failed"), "3|2\n");
}

TEST(fleets_are_ranked_by_cost_at_each_load) {
    add_burst(0, 48);
    write_fleet("small.csv", ",price_per_hour,purchase_price", "1,2,64,36,100");
    write_fleet("large.csv", ",price_per_hour,purchase_price", "1,8,64,72,900");
    write_fleet("bought.csv", ",purchase_price", "1,4,64,300");
    write_fleet("tiny.csv", ",price_per_hour", "1,4,0.5,1");
    const char *command = "plan size t.csv " PACKED " --target 1 --metric hit_rate";
    const char *out = run_ok("%s --fleet tiny.csv,small.csv,large.csv --load 1,2", command);
    assert_contains(out, "infeasible with load 1, fleet tiny.csv");
    assert_string_equal(query_sizings("fleet, cost_rank, nodes IS NULL"),
                        "large.csv|1|0\nsmall.csv|2|0\ntiny.csv||1\n"
                        "large.csv|1|0\nsmall.csv|2|0\ntiny.csv||1\n");
    assert_true(query_number("SELECT max(nodes) FROM sizings WHERE load = 2") > 24);
    run_ok("%s --fleet large.csv,bought.csv,small.csv", command);
    assert_string_equal(query_sizings("fleet, nodes, cost_rank, purchase_cost"),
                        "small.csv|24|1|2400.0\nbought.csv|12|2|3600.0\nlarge.csv|6|3|5400.0\n");
}

TEST(by_window_equals_from_and_until) {
    add_burst(0, 3);
    add_burst(950, 8);
    add_burst(1020, 4);
    add_burst(3500, 5);
    write_fleet("f.csv", "", "1,1,1");
    const char *command = "plan size t.csv --fleet f.csv " PACKED " --target 1 --metric hit_rate";
    run_ok("%s --by-window 1000s", command);
    assert_string_equal(query_sizings("[from], until, nodes"),
                        "0.0|1000.0|8\n1000.0|2000.0|12\n3000.0||5\n");
    run_ok("%s --from 500s --by-window 500s --until 1500s", command);
    assert_string_equal(query_sizings("[from], until, nodes"),
                        "500.0|1000.0|8\n1000.0|1500.0|12\n");
    const char *sql =
        "'SELECT DISTINCT tasks, hits, makespan, cpu_utilization, sojourn_mean FROM "
        "runs WHERE [from] = 1000 AND until = 1500 AND nodes = 12 AND rep = 0' --json";
    run_ok("plan replay t.csv --fleet f.csv " PACKED " --from 1000s --until 1500s --nodes 12 "
           "--db alone.db");
    const char *expected = run_ok("plan query %s --db alone.db", sql);
    assert_true(get_json_number(expected, "hits") > 0);
    assert_string_equal(run_ok("plan query %s", sql), expected);
}

/* Google's clock starts at 600 s, so at 500 s of the trace a 4-core machine replaces a 1-core one.
 * Eight tasks arrive together at 1020 s. */
static void write_machine_replacement_case(void) {
    write_file("machines.csv", "0,1,0,p,0.03125,0.5\n1100000000,1,1,p,0.03125,0.5\n"
                               "1100000000,2,0,p,0.125,0.5\n");
    add_burst(0, 1);
    add_burst(1020, 8);
}

TEST(by_window_loads_the_machines_of_each_window) {
    const char *command =
        "plan size t.csv --target 1 --metric hit_rate --cpu-overcommit 1 --by-window 1000s";
    write_machine_replacement_case();
    run_ok("%s --fleet machines.csv", command);
    assert_string_equal(query_sizings("[from], nodes"), "0.0|1\n1000.0|2\n");
    run_fails(2, "must be a file", "%s --fleet - <machines.csv", command);
}

/* Release 0.1.0 replayed that window on the 1-core machines, and stored 7 hits on 7 nodes under
 * this key, which was also that of the true --from run. */
TEST(released_by_window_runs_are_not_reused) {
    const char *options = "t.csv --fleet machines.csv --cpu-overcommit 1 --memory-overcommit 1 "
                          "--from 1000s --nodes 7";
    write_machine_replacement_case();
    run_ok("plan replay %s && sqlite3 plan.db \"UPDATE stored_result SET hits = 7, "
           "reuse_key = 'e759b847e44ea7dc34da8483932f9e26'\"",
           options);
    run_ok("plan sweep %s --reps 1", options);
    assert_near(query_number("SELECT hits FROM runs WHERE experiment = 2"), 8, 0);
}

TEST(accp_small_tasks_need_about_4450_nodes) {
    const char *json =
        run_ok("plan size --workload accp --metric small_hit_rate --target 0.99 --json");
    assert_near(get_json_number(json, "nodes"), 4450, 50);
    assert_true(get_json_number(json, "reached_low") >= 0.99);
}

TEST(accp_large_tasks_exceed_volunteer_memory) {
    const struct command_result result =
        run_with_status(3, "plan size --workload accp --target 0.95 --json");
    assert_contains(result.err, "more memory");
    assert_contains(result.err, "--fleet desktop");
    assert_true(isnan(get_json_number(result.out, "nodes")));
    assert_near(get_json_number(result.out, "ceiling"), 0.835, 0.01);
    assert_true(query_number("SELECT count(*) FROM runs") <= 5);
}

TEST(each_cause_of_infeasibility_is_reported) {
    add_burst(0, 20);
    write_fleet("slow.csv", ",ghz", "1,1,1,0.5");
    write_fleet("f.csv", "", "1,1,1");
    run_fails(3, "faster clock", "plan size t.csv --fleet slow.csv --trace-ghz 1 --target 0.5");
    run_fails(3, "--max-nodes 200", "plan size t.csv --fleet f.csv --target 1 --max-nodes 12");
    run_fails(3, "does not apply", "plan size t.csv --target 0.5 --metric large_hit_rate");
    run_fails(3, "--tolerance",
              "plan size --workload accp --length 1m --tolerance 0 --metric small_hit_rate "
              "--target 0.97");
    assert_true(query_number("SELECT max(nodes) FROM runs") < 1000000);
    run_fails(3, "stopped improving",
              "plan size t.csv --fleet f.csv --deadlines off --metric sojourn_mean --at-most 50s");
    assert_near(query_number("SELECT ceiling FROM sizings WHERE at_most"), 100, 1);
}

TEST(max_error_rate_is_a_separate_constraint) {
    const char *command = "plan size --workload accp --length 2m --metric small_hit_rate --target "
                          "0.9 --saboteurs 0.2";
    run_ok("%s --max-error-rate 0.4", command);
    assert_string_equal(query_sizings("max_error_rate, nodes > 0"), "0.4|1\n");
    run_fails(3, "error_rate", "%s --max-error-rate 0.01", command);
}

TEST(raised_result_is_near_largest_failed_count) {
    run_ok("plan size --workload accp --length 3m --metric small_hit_rate --target 0.5 --reps 1");
    assert_string_equal(query_sizings("nodes - largest_failed BETWEEN 1 AND 1 + nodes / 50, "
                                      "reached_low >= target"),
                        "1|1\n");
    assert_near(query_number("SELECT s.nodes - r.nodes FROM sizings s JOIN results r USING (cell)"),
                0, 0);
}

TEST(task_origins_set_min_nodes) {
    write_file("t.csv", "arrival,duration,origin\n0,5,16\n");
    write_fleet("f.csv", "", "1,1,1");
    assert_contains(run_ok("plan size t.csv --fleet f.csv --target 1"),
                    "17 nodes; there can be no fewer");
}

TEST(result_is_independent_of_threads_and_cache) {
    const char *command =
        "plan size --workload accp --length 3m --target 0.3 --tolerance 0.5,1 --json";
    const char *first = run_ok("%s --threads 1", command);
    assert_string_equal(first, run_ok("%s --threads 3 --db other.db", command));
    const struct command_result again =
        run("%s | sed 's/\"experiment\": 2/\"experiment\": 1/'", command);
    assert_contains(again.err, " 0 runs computed");
    assert_string_equal(first, again.out);
}

/* At the peak estimate, 2 nodes of the mix, the task of 8 cores has no node. */
TEST(hit_rate_without_deadlines_is_rejected_despite_unplaceable_tasks) {
    write_file("t.csv", "arrival,duration,cores\n0,10,1\n100,10,8\n");
    write_fleet("f.csv", "", "99,4,4\n1,8,4");
    run_fails(2, "wait forever", "plan size t.csv --fleet f.csv --deadlines off --target 0.5");
}

/* One node runs one task, queues a second for 100 s, and rejects the other two. */
TEST(hit_rate_without_deadlines_reports_the_wait) {
    add_burst(0, 4);
    write_fleet("f.csv", "", "1,1,1");
    const char *summary = run_ok("plan size t.csv --fleet f.csv --deadlines off --queue-limit 2 "
                                 "--metric hit_rate --target 0.5");
    assert_contains(summary, "1 node is enough for hit rate at least 50%, but the "
                             "95th-percentile wait is 100 s.");
    assert_contains(summary, "a hit rate does not limit waits");
}

TEST(invalid_goals_are_rejected) {
    static const char *const cases[][2] = {{"", "give --target"},
                                           {"--target 99", "above the limit of 1"},
                                           {"--target 0.9 --deadlines off", "wait forever"},
                                           {"--at-most 4h", "--metric wait_p95"},
                                           {"--metric wait_p95 --target 0.9", "--at-most"},
                                           {"--metric cost --at-most 5", "do not improve"},
                                           {"--target 0.9 --nodes 1,2", "first guess"},
                                           {"--target 0.9 --by-window 1m", "needs a trace"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        run_fails(2, cases[i][1], "plan size --workload accp --length 1m %s", cases[i][0]);
    assert_false(file_exists("plan.db"));
    run_ok("plan size --workload accp --length 1m --deadlines off --queue-limit 1 --target 0.2");
}

TEST(excerpt_requires_backlog_drop) {
    write_file("part.csv", "90000000000,,1,0,,4,u,0,0,0.03,0.001,0,0\n"
                           "90000000000,,2,0,,0,u,0,0,0.03,0.001,0,0\n"
                           "90001000000,,2,0,,1,u,0,0,0.03,0.001,0,0\n"
                           "90100000000,,2,0,,4,u,0,0,0.03,0.001,0,0\n");
    run_fails(1, "--backlog drop", "plan size part.csv --target 0.9");
    assert_contains(run("plan size part.csv --target 0.9 --backlog drop").err, "excerpt");
    assert_near(query_number("SELECT count(nodes) FROM sizings"), 2, 0);
}

/* Twelve tasks of one GPU run at once, on a small part of the cores. */
TEST(gpus_are_a_resource) {
    run_ok("(echo arrival,duration,cores,gpus; seq 12 | sed 's/.*/0,100,1,1/') >t.csv");
    write_fleet("cpu.csv", ",price_per_hour", "1,64,256,1");
    write_fleet("gpu.csv", ",price_per_hour,gpus", "1,64,256,9,8");
    run_ok("plan size t.csv --fleet cpu.csv,gpu.csv --metric hit_rate --target 1");
    assert_string_equal(
        query_sizings("fleet, nodes, limiting_resource, stranded, instr(cause, \"GPUs\") > 0"),
        "gpu.csv|2|gpu|0.25|\ncpu.csv||||1\n");
    assert_near(query_number("SELECT peak_estimate FROM sizings WHERE nodes"), 2, 0);
}

TEST(price_list_is_rejected) {
    add_burst(0, 4);
    write_file("prices.csv", "cores,memory_gb,price_per_hour\n1,1,1\n2,2,3\n");
    run_fails(2, "'plan optimize --catalog'", "plan size t.csv --fleet prices.csv --target 1");
}

TEST(answer_with_random_draws_passes_fresh_replications) {
    add_burst(0, 40);
    write_fleet("f.csv", "", "1,1,1");
    run_ok("plan size t.csv --fleet f.csv " PACKED " --metric hit_rate --target 0.9 --load 1.3");
    assert_near(
        query_number(
            "SELECT count(*) FROM runs JOIN sizings USING (experiment, cell) WHERE rep >= 5"),
        10, 0);
}

TEST(capacity_includes_every_vm) {
    write_file("f.csv", "cores,memory_gb,vms,site\n1,1,4,0\n");
    run_ok("(echo arrival,duration; yes 0,3600 | head -6) > t.csv; "
           "plan size t.csv --fleet f.csv --metric hit_rate --target 1");
    assert_near(query_number("SELECT nodes FROM sizings"), 2, 0);
    assert_near(query_number("SELECT stranded_cores FROM sizings"), 8 - 6, 0);
    assert_near(query_number("SELECT fixed_nodes FROM sizings"), 0, 0);
}

TEST(fixed_nodes_are_reported) {
    write_file("f.csv", "cores,memory_gb,count,share,site\n1,1,2,,0\n1,1,,1,0\n");
    run_ok("(echo arrival,duration; yes 0,3600 | head -6) > t.csv; "
           "plan size t.csv --fleet f.csv --metric hit_rate --target 1");
    assert_contains(run_ok("plan report -o r.md && cat r.md"),
                    "4 nodes are enough beside the 2 that --nodes does not scale");
}

TEST(infeasible_fleet_is_not_ranked_first) {
    write_file("t.csv", "arrival,duration,memory_gb\n0,5,1\n10,5,7\n");
    write_file("small.csv", "cores,memory_gb,price_per_hour\n1,1,1\n");
    write_file("large.csv", "cores,memory_gb,price_per_hour\n1,8,2\n");
    const char *size = "plan size t.csv " PACKED " --deadlines off --metric wait_p95 --at-most 1h";
    assert_contains(run_ok("%s --fleet small.csv,large.csv | tr -s '\n ' ' '", size),
                    "(--target 0.49)");
    assert_string_equal(query_sizings("fleet, nodes"), "large.csv|1\nsmall.csv|\n");
    run_ok("%s --fleet small.csv --target 0.5", size);
    run_fails(3, "failed on a faulty node", "%s --fleet large.csv --faulty 1 --fault-rate 1", size);
}

TEST(noise_dominated_result_warns) {
    const char *command = "plan size --workload science-cloud --length 5m --saboteurs 0.1 "
                          "--metric error_rate --at-most 0.11 --json";
    uint32_t warned = 0;
    for (int seed = 1; seed <= 6 && !warned; seed++) {
        const struct command_result result = run("%s --seed %d", command, seed);
        if (!strstr(result.err, "owes more to noise"))
            continue;
        warned++;
        assert_contains(result.err, "Give more --reps");
        const struct command_result repeated = run("%s --seed %d --reps 20", command, seed);
        assert_not_contains(repeated.err, "noise");
        assert_true(get_json_number(repeated.out, "nodes") < get_json_number(result.out, "nodes"));
    }
    assert_true(warned > 0);
    add_burst(0, 40);
    write_fleet("f.csv", "", "1,1,1");
    assert_not_contains(run("plan size t.csv --fleet f.csv " PACKED " --target 1").err, "noise");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(burst_needs_its_aggregate_capacity),
        IN_SCRATCH(count_and_work_are_sized_separately),
        IN_SCRATCH(headroom_is_capacity_idle_at_peak),
        IN_SCRATCH(pool_is_sized_for_wait_limit),
        IN_SCRATCH(dropped_tasks_fail_wait_goal),
        IN_SCRATCH(wait_goal_requires_every_task_to_run),
        IN_SCRATCH(coarse_search_is_near_exact_search_with_fewer_runs),
        IN_SCRATCH(stopped_runs_are_cached_but_have_no_result),
        IN_SCRATCH(result_is_independent_of_ranks),
        IN_SCRATCH(dropped_workflow_fails_makespan_goal),
        IN_SCRATCH(simulated_time_limit_fails_candidate),
        IN_SCRATCH(fleets_are_ranked_by_cost_at_each_load),
        IN_SCRATCH(by_window_equals_from_and_until),
        IN_SCRATCH(by_window_loads_the_machines_of_each_window),
        IN_SCRATCH(released_by_window_runs_are_not_reused),
        IN_SCRATCH(accp_small_tasks_need_about_4450_nodes),
        IN_SCRATCH(accp_large_tasks_exceed_volunteer_memory),
        IN_SCRATCH(each_cause_of_infeasibility_is_reported),
        IN_SCRATCH(max_error_rate_is_a_separate_constraint),
        IN_SCRATCH(raised_result_is_near_largest_failed_count),
        IN_SCRATCH(task_origins_set_min_nodes),
        IN_SCRATCH(result_is_independent_of_threads_and_cache),
        IN_SCRATCH(hit_rate_without_deadlines_is_rejected_despite_unplaceable_tasks),
        IN_SCRATCH(hit_rate_without_deadlines_reports_the_wait),
        IN_SCRATCH(invalid_goals_are_rejected),
        IN_SCRATCH(excerpt_requires_backlog_drop),
        IN_SCRATCH(gpus_are_a_resource),
        IN_SCRATCH(price_list_is_rejected),
        IN_SCRATCH(answer_with_random_draws_passes_fresh_replications),
        IN_SCRATCH(capacity_includes_every_vm),
        IN_SCRATCH(fixed_nodes_are_reported),
        IN_SCRATCH(infeasible_fleet_is_not_ranked_first),
        IN_SCRATCH(noise_dominated_result_warns),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
