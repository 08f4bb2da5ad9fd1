/* Fleet files and presets, elastic nodes, cost, pools, packing and load. */
#include "sched/policies.h"
#include "support/simulation_fixture.h"

#define REAL "$PLAN_TRACES/google-2011/task_events"
#define OVERCOMMIT "--cpu-overcommit 1.5 --memory-overcommit 1.25"

/* The `columns` of each node of the fleet that `flags` selects, one line per node. */
static const char *query_nodes(const char *flags, const char *columns) {
    write_file("one.csv", "arrival,duration\n0,1000\n");
    return run_ok("plan replay one.csv %s --nodes-out nodes.csv >/dev/null && sqlite3 -separator "
                  "' ' :memory: '.import --csv nodes.csv nodes' 'SELECT %s FROM nodes'",
                  flags, columns);
}

TEST(fixed_rows_come_first_and_shares_interleave) {
    write_file("f.csv", "cores,memory_gb,share,count,site\n1,1,75%,,\n8,1,,2,3\n2,1,25%,,\n");
    assert_string_equal(query_nodes("--fleet f.csv --nodes 6 --sites 2", "cores, site"),
                        "8 3\n8 3\n1 0\n1 1\n2 0\n1 0\n1 1\n1 0\n");
}

TEST(ranges_draw_whole_cores_and_a_larger_fleet_extends_a_smaller) {
    write_file("f.csv", "cores,memory_gb,ghz,share\n1..3,1..2,1.5..2,1\n");
    assert_string_equal(query_nodes("--fleet f.csv --nodes 300 --trace-ghz 1",
                                    "count(DISTINCT cores), min(cores), max(cores), count(DISTINCT "
                                    "ghz) > 100, min(ghz + 0) >= 1.5, max(memory_gb + 0) <= 2"),
                        "3 1 3 1 1 1\n");
    const char *smaller = query_nodes("--nodes 40", "cores, ghz, memory_gb, site");
    assert_memory_equal(smaller, query_nodes("--nodes 90", "cores, ghz, memory_gb, site"),
                        strlen(smaller));
}

TEST(a_listed_fleet_shrinks_and_grows_in_its_mix) {
    write_file("f.csv", "count,cores,memory_gb\n30,1,1\n10,4,1\n");
    assert_string_equal(query_nodes("--fleet f.csv", "count(*), sum(cores)"), "40 70\n");
    assert_string_equal(query_nodes("--fleet f.csv --nodes 8", "count(*), sum(cores)"), "8 14\n");
    assert_string_equal(query_nodes("--fleet f.csv --nodes 100", "count(*), sum(cores)"),
                        "100 175\n");
    /* A row per machine, sorted by size, must not give only the small ones. */
    run_ok("(echo cores,memory_gb; yes 1,1 | head -500; yes 3,1 | head -500) >g.csv; true");
    assert_string_equal(query_nodes("--fleet g.csv --nodes 100", "sum(cores)"), "200\n");
    /* Each 40 nodes have one large node, wherever the 25 are listed. */
    run_ok("awk 'BEGIN { print \"cores,memory_gb\"; for (i = 0; i < 1000; i++) print (i %% 34 || i "
           ">= 850 ? 1 : 9) \",1\" }' >h.csv");
    for (int count = 40; count <= 200; count += 40)
        assert_string_equal(
            query_nodes(format_text("--fleet h.csv --nodes %d", count), "sum(cores + 0 = 9)"),
            format_text("%d\n", count / 40));
}

TEST(invalid_fleet_files_are_rejected_with_their_location) {
    static const char *const files[][2] = {
        {"cores,memory_gb\n2,4\n0,4\n", "f.csv:3: cores '0' is below the limit"},
        {"cores,memory_gb\n6..2,4\n", "f.csv:2: cores '6..2' runs backwards"},
        {"cores,memory_gb,count,share\n2,4,3,0.5\n", "both a count and a share"},
        {"cores,memory_gb,idle_watts\n2,4,50\n", "needs both idle_watts and busy_watts"},
        {"cores,memory_gb,ghz\n2,4,2400\n", "ghz '2400' is above the limit of 100"},
        {"cores,memory\n2,4\n", "memory '4' has no unit"},
        {"cores,memory_gb\n4-8,4\n", "f.csv:2: cores '4-8' is not a number; write a range as 4..8"},
        {"cores,memory_gb\n4,2..\n", "memory_gb '2..' is not a number; write a range"},
        {"cores;memory_gb;count\n2;4;2.000\n", "f.csv:2: count '2.000' is ambiguous"},
        {"cores\tmemory_gb\tpurchase_price\n2\t4\t1,200\n", "purchase_price '1,200' is ambiguous"},
        {"name,count,cores,memory_gb\na,9,2,4\nTotal,9,18,36\n",
         "f.csv:3: name 'Total' looks like a sum"},
        {"nodes,cores,memory_gb\n120,2,4\n", "rename the column 'nodes' to 'count'"},
        {"cores,memory_gb\n", "the fleet has no nodes"}};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        write_file("f.csv", files[i][0]);
        run_fails(1, files[i][1], "plan replay --workload accp --length 1s --fleet f.csv");
    }
}

TEST(machine_events_give_the_machines_present_at_the_start) {
    /* 7 learns its capacity later, 8 has left again, and 9 joins too late. */
    write_file("2011.csv", "0,5,0,platform-one,0.5,0.25\n0,7,0,platform-one,,\n"
                           "0,8,0,platform-one,1,1\n600000000,8,1,platform-one,1,1\n"
                           "700000000,7,2,platform-one,0.25,0.5\n900000000,9,0,platform-one,1,1\n");
    write_file("2019.json",
               "{\"time\":\"900000000\",\"machine_id\":\"9\",\"type\":\"1\",\"capacity\":{\"cpus\":"
               "1,\"memory\":1}}\n"
               "{\"time\":\"700000000\",\"machine_id\":\"7\",\"type\":\"3\",\"capacity\":{\"cpus\":"
               "0.25,\"memory\":0.5}}\n"
               "{\"machine_id\":\"5\",\"type\":\"1\",\"capacity\":{\"cpus\":0.5,\"memory\":0.25}}\n"
               "{\"time\":\"0\",\"machine_id\":\"7\",\"type\":\"1\"}\n");
    assert_string_equal(query_nodes("--fleet 2011.csv", "cores, memory_gb"), "16 16\n8 32\n");
    assert_string_equal(query_nodes("--fleet 2019.json", "cores, memory_gb"), "16 16\n8 32\n");
    assert_string_equal(query_nodes("--fleet 2011.csv --from 400s --machine-cores 64", "cores"),
                        "32\n16\n64\n");
    assert_near(query_number("SELECT count(*) FROM runs WHERE policy = 'pack' AND execution = "
                             "'shared' AND sites = 1"),
                3, 0);
}

TEST(the_real_cells_have_their_machines_and_the_preset_their_mix) {
    require_real_traces();
    const char *totals = "count(*), sum(cores), round(sum(memory_gb))";
    assert_string_equal(query_nodes("--fleet $PLAN_TRACES/google-2011/machine_events", totals),
                        query_nodes("--fleet google-2011", totals));
    assert_string_equal(query_nodes("--fleet google-2011", "count(*)"), "12477\n");
    assert_string_equal(
        query_nodes("--fleet $PLAN_TRACES/google-2019/machine_events-*", "count(*)"), "9526\n");
}

TEST(the_real_cell_holds_its_workload_only_with_overcommit) {
    require_real_traces();
    const char *fleet = "--fleet $PLAN_TRACES/google-2011/machine_events";
    assert_true(get_json_number(run_ok("plan replay " REAL " %s " OVERCOMMIT " --json", fleet),
                                "hit_rate") >= 0.999);
    assert_true(get_json_number(
                    run_ok("plan replay " REAL " %s " OVERCOMMIT " --nodes 10500 --json", fleet),
                    "hit_rate") >= 0.999);
    assert_contains(run_ok("plan replay " REAL " %s | tr -s '\\n ' ' '", fleet),
                    "Demand 248,624 cores at the peak");
}

/* b starts a second VM, which is ready at 60 s; c finds the third too slow to start; d reuses the
 * second, which stops 100 s after it; e must start it again. */
TEST(elastic_nodes_start_and_stop_vms_and_pay_for_them) {
    write_file("f.csv", "cores,memory_gb,vms,price_per_hour,purchase_price,idle_watts,busy_watts\n"
                        "2,4,3,3.6,500,100,300\n");
    write_file("t.csv", "arrival,duration,deadline\n0,1000,1000\n0,40,100\n10,20,80\n150,50,200\n"
                        "400,40,600\n");
    const char *row = run_ok("plan replay t.csv --fleet f.csv --policy cooperative --execution "
                             "exclusive --vm-idle 100s --json --tasks-out o");
    assert_string_equal(run_ok("tail -n +2 o | cut -d, -f9"),
                        "0.000\n60.000\n\n150.000\n460.000\n");
    /* VMs are up for 1000, 300 and 200 s, and one of their two cores is busy for 1130 s. */
    assert_near(get_json_number(row, "cost"), 1.5, 1e-12);
    assert_near(get_json_number(row, "purchase_cost"), 500, 0);
    assert_near(get_json_number(row, "energy_kwh"), (1500 * 100 + 1130 * 100) / 3.6e6, 1e-12);
    assert_near(get_json_number(row, "cpu_utilization"), 1130.0 / 3000, 1e-12);
}

TEST(a_pool_is_one_node_that_costs_as_much_as_its_nodes) {
    write_file("f.csv", "count,cores,memory_gb,ghz,price_per_hour\n3,2,4,2,36\n1,2,4,2,72\n");
    write_file("t.csv", "arrival,duration,cores,memory_gb,wait\n0,200,8,16,0\n0,100,1,1,900\n");
    const char *flags = "--fleet f.csv --pool on --deadlines off --trace-ghz 1";
    const char *row = run_ok("plan replay t.csv %s --json --tasks-out o", flags);
    assert_string_equal(run_ok("tail -n +2 o | cut -d, -f9,10"),
                        "0.000,100.000\n100.000,150.000\n");
    assert_near(get_json_number(row, "nodes"), 4, 0);
    assert_near(get_json_number(row, "cost"), 50, 1e-9);
    assert_near(get_json_number(row, "recorded_wait_mean"), 450, 0);
    assert_near(query_number("SELECT sum(nodes * 10 + executed) FROM node_groups"), 42, 0);
    assert_contains(run_ok("plan replay t.csv %s", flags), "differ more than twofold");
    assert_not_contains(run_ok("plan replay t.csv %s --trace-ghz 9", flags), "twofold");
}

/* The summary of t.csv on f.csv, as one line. */
static const char *get_summary(const char *flags) {
    return run_ok("plan replay t.csv --fleet f.csv %s | tr -s '\\n ' ' '", flags);
}

TEST(the_summary_counts_the_vms_that_can_start) {
    write_file("f.csv", "cores,memory_gb,vms\n2,4,5\n");
    write_file("t.csv", "arrival,duration,cores\n0,10,2\n0,10,2\n");
    const char *summary = get_summary("--execution shared");
    assert_contains(summary, "4 on average; capacity 10 ");
    assert_not_contains(summary, "Peak demand is");
    assert_contains(get_summary("--execution shared --pool on"), "capacity 2 (");
    assert_contains(get_summary("--policy cooperative --deadlines off"),
                    "only a deadline starts another");
}

TEST(the_summary_knows_that_a_pool_grows_with_its_nodes) {
    write_file("f.csv", "count,cores,memory_gb\n3,2,1\n");
    write_file("t.csv", "arrival,duration,memory_gb\n0,10,1\n0,10,1\n20,10,5\n");
    const char *summary = get_summary("--pool on --execution exclusive");
    assert_contains(summary, "3 nodes in one pool");
    assert_contains(summary, "on average; capacity 1 (");
    assert_not_contains(summary, "cannot lift");
    assert_contains(summary, "--target 0.99");
    assert_not_contains(summary, "per hop");
    assert_contains(get_summary("--pool on --execution exclusive --deadlines off --queue-limit 1"),
                    "--queue-limit none");
}

TEST(a_pool_is_sized_without_regard_to_origins) {
    write_file("f.csv", "cores,memory_gb\n1,1\n");
    write_file("t.csv", "arrival,duration,origin\n0,100,50\n0,100,3\n");
    assert_contains(run_ok("plan size t.csv --fleet f.csv --pool on --execution shared --metric "
                           "hit_rate --target 1"),
                    " 2 nodes;");
}

TEST(the_summary_says_when_whole_jobs_miss_the_load) {
    write_file("f.csv", "cores,memory_gb\n1,1\n");
    write_file("t.csv", "arrival,duration\n0,10\n5,10\n");
    assert_contains(get_summary("--load 1.4"), "1.5 times the trace's work, and not 1.4");
    assert_not_contains(get_summary("--load 1.5"), "and not");
}

/* Node 0 is rich in memory and node 1 in cores; the last task fits neither until 50 s. */
TEST(pack_balances_what_is_spare_and_else_finishes_first) {
    write_file("f.csv", "cores,memory_gb\n4,12\n12,4\n");
    write_file("t.csv", "arrival,duration,cores,memory_gb,origin\n0,90,4,1,0\n0,50,1,4,1\n"
                        "0,70,1,3,1\n1,10,4,4,1\n");
    assert_string_equal(
        run_ok("plan replay t.csv --fleet f.csv --policy pack --execution shared "
               "--sites 1 --deadlines off --tasks-out - | tail -n +2 | cut -d, -f8,9"),
        "1,0.000\n0,0.000\n0,0.000\n0,70.000\n");
}

static void check_capacity(const struct simulation_fixture *fixture) {
    const struct tasks *tasks = &fixture->workload.tasks;
    const struct task_result *results = fixture->details.tasks;
    for (uint32_t i = 0; i < tasks->count; i++) {
        const uint32_t node = results[i].node;
        if (results[i].outcome != OUTCOME_COMPLETED)
            continue;
        int64_t millicores = 0;
        int64_t memory_mib = 0;
        for (uint32_t j = 0; j < tasks->count; j++) {
            if (results[j].node == node && results[j].start_ms <= results[i].start_ms &&
                results[i].start_ms < results[j].finish_ms) {
                millicores += MIN(tasks->millicores[j], fixture->fleet.millicores[node]);
                memory_mib += tasks->memory_mib[j];
            }
        }
        assert_true(2 * millicores <= 3 * (int64_t)fixture->fleet.millicores[node]);
        assert_true(4 * memory_mib <= 5 * (int64_t)fixture->fleet.memory_mib[node]);
    }
}

TEST(no_node_exceeds_its_capacity_under_any_policy) {
    for (const struct policy *const *policy = policies; *policy; policy++) {
        for (uint64_t seed = 0; seed < 25; seed++) {
            struct test_rng test_rng = {seed};
            struct simulation_fixture *fixture = fixture_create();
            generate_random_case(fixture, &test_rng, 30, 300);
            fixture_apply_settings(fixture,
                                   "execution=shared cpu-overcommit=1.5 memory-overcommit=1.25");
            fixture->settings.policy = make_string_view((*policy)->name);
            fixture_run(fixture, seed, get_simd_level());
            check_capacity(fixture);
            fixture_destroy(fixture);
        }
    }
}

TEST(load_keeps_whole_jobs_and_every_task_of_a_lower_load) {
    run_ok(
        "awk 'BEGIN { print \"id,job,arrival,duration,backlog\"; for (i = 0; i < 3000; i++) "
        "print i \",\" int(i / 3) \",\" (i < 300 ? 0 : i) \",\" 1 + i * 7 %% 50 \",\" (i < 300) }' "
        ">t.csv");
    static const double loads[] = {0.3, 0.75, 1, 1.2, 1.5, 3.1};
    for (size_t i = 0; i < sizeof loads / sizeof *loads; i++) {
        const char *row = run_ok("plan replay t.csv --nodes 9 --load %g --json --tasks-out o && "
                                 "tail -n +2 o | cut -d, -f2,3,5 | sort >%zu",
                                 loads[i], i);
        assert_near(get_json_number(row, "load_reached"), loads[i], 0.01 * loads[i]);
        assert_string_equal(run_ok("cut -d, -f2 %zu | sort | uniq -c | awk '$1 != 3'", i), "");
        assert_string_equal(run_ok("awk -F, '($1 < 300 && $3 > 0) || $3 > 3049' %zu", i), "");
        if (i > 0)
            assert_string_equal(run_ok("comm -23 %zu %zu", i - 1, i), "");
    }
    assert_near(
        get_json_number(run_ok("plan replay --workload accp --length 1h --load 2 --json"), "tasks"),
        48000, 900);
}

TEST(round_loads_are_met_although_some_jobs_are_large) {
    run_ok("awk 'BEGIN { print \"arrival,duration\"; for (i = 0; i < 2000; i++) "
           "print i \",\" (i %% 200 ? 7 : 800) }' >t.csv && "
           "plan sweep t.csv --nodes 5 --load 0.1,0.25,0.5,0.8,1.2 --reps 6");
    assert_near(query_number("SELECT max(abs(load_reached / load - 1)) FROM runs"), 0, 0.01);
}

TEST(machine_capacity_may_appear_late_in_the_file) {
    run_ok("(seq 9000 | sed 's/.*/{\"machine_id\":\"&\",\"type\":\"1\",\"platform_id\":\"p\"}/'; "
           "echo '{\"machine_id\":\"7\",\"type\":\"3\",\"capacity\":{\"cpus\":1,\"memory\":1}}') "
           "> m.json; plan replay --workload accp --length 1s --fleet m.json");
    assert_near(query_number("SELECT fleet_cores FROM runs"), 32, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(fixed_rows_come_first_and_shares_interleave),
        IN_SCRATCH(ranges_draw_whole_cores_and_a_larger_fleet_extends_a_smaller),
        IN_SCRATCH(a_listed_fleet_shrinks_and_grows_in_its_mix),
        IN_SCRATCH(invalid_fleet_files_are_rejected_with_their_location),
        IN_SCRATCH(machine_events_give_the_machines_present_at_the_start),
        IN_SCRATCH(the_real_cells_have_their_machines_and_the_preset_their_mix),
        IN_SCRATCH(the_real_cell_holds_its_workload_only_with_overcommit),
        IN_SCRATCH(elastic_nodes_start_and_stop_vms_and_pay_for_them),
        IN_SCRATCH(a_pool_is_one_node_that_costs_as_much_as_its_nodes),
        IN_SCRATCH(the_summary_counts_the_vms_that_can_start),
        IN_SCRATCH(the_summary_knows_that_a_pool_grows_with_its_nodes),
        IN_SCRATCH(a_pool_is_sized_without_regard_to_origins),
        IN_SCRATCH(the_summary_says_when_whole_jobs_miss_the_load),
        IN_SCRATCH(pack_balances_what_is_spare_and_else_finishes_first),
        IN_SCRATCH(no_node_exceeds_its_capacity_under_any_policy),
        IN_SCRATCH(load_keeps_whole_jobs_and_every_task_of_a_lower_load),
        IN_SCRATCH(round_loads_are_met_although_some_jobs_are_large),
        IN_SCRATCH(machine_capacity_may_appear_late_in_the_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
