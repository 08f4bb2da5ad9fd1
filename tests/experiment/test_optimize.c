/* plan optimize, on cases whose answer can be worked by hand. */
#include "support/mpi.h"
#include "support/support.h"

#include "util/array.h"

#define OPTIMIZE "plan optimize t.csv --catalog prices.csv --deadlines off "
#define NO_WAIT "--metric wait_max --at-most 0s "

/* Eight tasks of 4 cores and two of 100 GB run at once. Two `cpu` nodes hold the first, and a
 * `memory` node the others, for 2 x 1 + 3. One type alone needs 9 `memory` nodes. */
static void write_mixed_case(void) {
    run_ok("(echo id,arrival,duration,cores,memory_gb; seq 8 | sed 's/$/,0,100,4,4/'; "
           "echo big1,0,100,1,100; echo big2,0,100,1,100) >t.csv");
    write_file("prices.csv", "name,cores,memory_gb,price_per_hour,arch\ncpu,16,16,1,arm\n"
                             "costly,16,16,1.5,x86\nmemory,4,256,3,x86\n");
}

static const char *query_mix(const char *role) {
    return run_ok(
        "sqlite3 plan.db \"SELECT name, count FROM optimization_mixes WHERE role = '%s' AND "
        "experiment = (SELECT max(experiment) FROM optimizations) ORDER BY name\"",
        role);
}

TEST(mix_beats_single_type_and_replays_equally) {
    write_mixed_case();
    const char *json = run_ok(OPTIMIZE NO_WAIT "-o fleet.csv --json");
    assert_near(get_json_number(json, "cost_per_hour"), 5, 0);
    assert_near(get_json_number(json, "lower_bound"), 5, 0);
    assert_contains(json, "\"mix\": [{\"name\": \"memory\", \"count\": 1,");
    assert_string_equal(query_mix("answer"), "cpu|2\nmemory|1\n");
    assert_string_equal(query_mix("single_type"), "memory|9\n");
    run_ok("plan replay t.csv --fleet fleet.csv --deadlines off");
    assert_near(query_number("SELECT count(*) FROM optimizations JOIN runs b USING (experiment, "
                             "cell), runs a WHERE role = 'answer' "
                             "AND a.experiment = 2 AND (a.wait_max, a.cost, a.fleet_hash) = "
                             "(b.wait_max, b.cost, b.fleet_hash)"),
                1, 0);
}

/* With 100 s of waiting the tasks run in two waves, on half of the `cpu` nodes. */
TEST(tighter_and_looser_goals_are_priced_and_reported) {
    write_mixed_case();
    const char *summary = run_ok(OPTIMIZE "--metric wait_max --at-most 30s");
    assert_contains(summary, "1 x memory and 2 x cpu");
    assert_string_equal(run_ok("sqlite3 plan.db \"SELECT target, cost_per_hour FROM optimizations "
                               "WHERE role != 'single_type' ORDER BY target\""),
                        "7.5|5.0\n30.0|5.0\n120.0|4.0\n");
    assert_contains(run_ok("plan report -o r.md && cat r.md"), "| at most 2 min ");
}

TEST(filter_and_max_count_restrict_the_catalog) {
    write_mixed_case();
    run_ok(OPTIMIZE NO_WAIT "--catalog-filter arch=x86");
    assert_string_equal(query_mix("answer"), "costly|2\nmemory|1\n");
    write_file("prices.csv", "name,cores,memory_gb,purchase_price,max_count\ncpu,16,16,1000,"
                             "1\ncostly,16,16,1500,\nmemory,4,256,3000,\n");
    assert_near(get_json_number(run_ok(OPTIMIZE NO_WAIT "--json"), "purchase_cost"), 5500, 0);
    assert_string_equal(query_mix("answer"), "costly|1\ncpu|1\nmemory|1\n");
}

TEST(only_unfiltered_columns_are_reported_as_unknown) {
    write_mixed_case();
    assert_not_contains(run(OPTIMIZE NO_WAIT "--catalog-filter Arch=x86,arm").err, "warning");
    write_file("prices.csv", "cores,memory_gb,price_per_hour,arch,x86\n16,256,1,x86,1\n");
    assert_contains(run(OPTIMIZE NO_WAIT "--catalog-filter arch=arm,x86").err,
                    "unknown column 'x86'.");
}

TEST(partitions_that_no_job_uses_are_reported) {
    write_file("t.csv", "arrival,duration,partition\n0,9,CPU\n0,9,\"gpu,cpu\"\n");
    write_file("prices.csv", "cores,memory_gb,price_per_hour,partition\n1,1,1,cpu\n2,2,3,gpu\n");
    assert_not_contains(run(OPTIMIZE NO_WAIT).err, "warning");
    write_file("prices.csv", "cores,memory_gb,price_per_hour,partition\n1,1,1,cpu\n2,2,3,gpus\n");
    assert_contains(run(OPTIMIZE NO_WAIT).err,
                    "No job uses the catalog's partition 'gpus'; the jobs use 'CPU', 'gpu'");
    assert_contains(run_ok("plan report -o r.md && cat r.md"), "No job uses");
    write_file("t.csv", "arrival,duration\n0,9\n");
    assert_contains(run(OPTIMIZE NO_WAIT).err, "partition column has no effect");
}

/* At 1 GHz a task of 100 s takes 200 s, which only the later deadline allows. */
TEST(tight_deadlines_select_a_faster_type) {
    write_file("t.csv", "arrival,duration,deadline\n0,100,120\n0,100,250\n0,100,250\n");
    write_file("prices.csv",
               "name,cores,memory_gb,ghz,price_per_hour\nslow,1,1,1,1\nfast,1,1,2,3\n");
    run_ok("plan optimize t.csv --catalog prices.csv --trace-ghz 2 --target 1");
    assert_string_equal(query_mix("answer"), "fast|1\nslow|1\n");
}

TEST(existing_fleet_is_extended_and_costs_nothing) {
    write_mixed_case();
    write_file("own.csv", "count,name,cores,memory_gb\n1,\"old, big\",2,200\n");
    assert_near(get_json_number(run_ok(OPTIMIZE NO_WAIT "--fleet own.csv -o fleet.csv --json"),
                                "cost_per_hour"),
                2, 0);
    assert_string_equal(read_file("fleet.csv"),
                        "count,name,cores,memory_gb,price_per_hour,dedicated\n"
                        "1,\"old, big\",2,200,0,yes\n2,cpu,16,16,1,yes\n");
    assert_contains(run_ok(OPTIMIZE NO_WAIT "--fleet fleet.csv"), "Add no nodes");
}

/* One task in 200 is within what a 95th percentile ignores. */
TEST(cheap_answer_does_not_drop_work) {
    run_ok("(echo arrival,duration,cores,memory_gb; seq 199 | sed 's/$/0,5,1,1/'; echo 0,5,1,100) "
           ">t.csv");
    write_file("prices.csv", "name,cores,memory_gb,price_per_hour\nsmall,1,1,1\nlarge,1,100,9\n");
    run_ok(OPTIMIZE "--metric wait_p95 --at-most 1h");
    assert_string_equal(query_mix("answer"), "large|1\n");
    run_ok(OPTIMIZE "--metric wait_p95 --at-most 1h --target 0.99");
    assert_string_equal(query_mix("answer"), "small|1\n");
}

TEST(budget_buys_the_best_value) {
    write_mixed_case();
    const char *json = run_ok(OPTIMIZE "--metric wait_max --budget 4.9 --json");
    assert_near(get_json_number(json, "reached"), 100, 0);
    assert_near(get_json_number(json, "cost_per_hour"), 4, 0);
    json = run_ok(OPTIMIZE "--metric wait_max --budget 50 --json");
    assert_near(get_json_number(json, "reached"), 0, 0);
    assert_near(get_json_number(json, "cost_per_hour"), 5, 0);
}

TEST(infeasible_requests_name_the_cause_and_the_nearest_answer) {
    static const struct {
        const char *catalog_rows, *flags, *cause;
        double nearest_cost;
    } cases[] = {
        {"cpu,16,16,1,", NO_WAIT, "task big1 (1 core, 100 GB): none has enough memory", 2},
        {"cpu,16,16,1,\nmemory,2,100,3,1", NO_WAIT,
         "no further node may be added that can run task big1", 4},
        {"cpu,16,16,1,\nmemory,4,256,3,", "--metric wait_max --budget 2",
         "1 x memory, for tasks like", 3},
        {"cpu,16,16,1,\nmemory,4,256,3,", NO_WAIT "--budget 4", "raise the budget (--budget 5)", 5},
        {"cpu,16,16,1,\nmemory,4,256,3,", "--metric sojourn_mean --at-most 50s",
         "stopped improving", 5}};
    write_mixed_case();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("prices.csv", format_text("name,cores,memory_gb,price_per_hour,max_count\n%s\n",
                                             cases[i].catalog_rows));
        const struct command_result result =
            run_with_status(3, OPTIMIZE "--json %s", cases[i].flags);
        assert_contains(result.err, cases[i].cause);
        assert_near(get_json_number(result.out, "feasible"), 0, 0);
        assert_near(get_json_number(result.out, "cost_per_hour"), cases[i].nearest_cost, 0);
    }
}

/* Four nodes are busy for all 100 hours, and eight more for one of them. */
TEST(committed_price_splits_base_load_from_peak) {
    run_ok("(echo arrival,duration,cores; seq 4 | sed 's/.*/0,360000,1/'; seq 8 | sed "
           "'s/.*/180000,3600,1/') >t.csv");
    write_file("prices.csv",
               "name,cores,memory_gb,price_per_hour,committed_price_per_hour\nvm,1,1,10,6\n");
    const char *json = run_ok(OPTIMIZE "--metric wait_max --at-most 5m -o fleet.csv --json");
    const double cost = get_json_number(json, "cost_per_hour");
    const double bound = get_json_number(json, "lower_bound");
    /* The first VM of a group always runs, and takes a part of the base load. */
    assert_near(get_json_number(json, "count"), 3, 0);
    assert_near(get_json_number(json, "autoscaled"), 9, 0);
    assert_near(cost, 3 * 6 + 10 + 8 * 10 * 0.012, 0.2);
    assert_true(bound > 24 && bound <= cost);
    assert_near(get_json_number(
                    run_ok("plan replay t.csv --fleet fleet.csv --deadlines off --json"), "cost"),
                100 * cost, 5);
    /* A VM takes 60 s to start. */
    assert_near(get_json_number(run_ok(OPTIMIZE NO_WAIT "--json"), "cost_per_hour"), 12 * 6, 0);
}

#define SLURM                                                                                      \
    "plan optimize $CASES/slurm/sacct.txt --fleet $CASES/slurm/slurm.conf --catalog prices.csv "   \
    "--metric wait_p95 --per partition --max-mixes 8 --reps 2 "

static void write_slurm_catalog(void) {
    write_file("prices.csv",
               "name,cores,memory_gb,gpus,partition,purchase_price\ncpu,32,128,0,cpu,8000\n"
               "bigmem,32,512,0,cpu,15000\ngpu,32,256,4,gpu,45000\n");
}

TEST(goal_holds_in_every_partition_with_random_draws) {
    write_slurm_catalog();
    const char *summary = run_ok(SLURM "--at-most 60s --load 1.3 -o fleet.csv");
    assert_true(query_number("SELECT reached_high FROM optimizations WHERE role = 'answer'") <= 60);
    assert_near(query_number("SELECT count(*) FROM runs JOIN optimizations USING (experiment, "
                             "cell) WHERE role = 'answer'"),
                6, 0);
    write_file("summary.txt", summary);
    run_ok("grep -o 'plan replay.*' summary.txt | sh");
    assert_true(query_number("SELECT max(wait_p95) FROM group_results WHERE experiment = 2 AND "
                             "dimension = 'partition'") <= 60);
}

TEST(answer_is_independent_of_threads_cache_and_ranks) {
    const char *command = SLURM "--budget 100000 --json";
    write_slurm_catalog();
    const char *expected = run_ok("%s --threads 1", command);
    assert_true(get_json_number(expected, "purchase_cost") <= 100000);
    assert_string_equal(run_ok("%s --threads 3 --db other.db", command), expected);
    const struct command_result resumed =
        run("%s | sed 's/\"experiment\": 2/\"experiment\": 1/g'", command);
    assert_contains(resumed.err, " 0 runs computed");
    assert_string_equal(resumed.out, expected);
    require_mpi();
    assert_string_equal(run_ok(MPIRUN " -n 2 %s --threads 1 --db ranks.db", command), expected);
}

TEST(time_limit_still_gives_a_mix_that_meets_the_goal) {
    write_slurm_catalog();
    const char *json = run_ok(SLURM "--at-most 20s --time-limit 0s --json");
    assert_near(get_json_number(json, "timed_out"), 1, 0);
    assert_true(get_json_number(json, "reached") <= 20);
    assert_contains(json, "\"tradeoffs\": []");
}

TEST(invalid_requests_are_rejected) {
    static const struct {
        const char *catalog, *flags, *message;
        int status;
    } cases[] = {
        {"cores,memory_gb\n16,256", NO_WAIT, "needs a column price_per_hour or purchase_price", 1},
        {"count,cores,memory_gb,price_per_hour\n2,16,256,1", NO_WAIT, "no count or share column",
         1},
        {"cores,memory_gb,price_per_hour\n16,256,0", NO_WAIT, "node type 1 needs a price above 0",
         1},
        {"cores,memory_gb,price_per_hour\n4..16,256,1", NO_WAIT, "has a range", 1},
        {nullptr, NO_WAIT "--catalog-filter arch=mips", "no row of prices.csv has arch=mips", 2},
        {nullptr, NO_WAIT "--catalog-filter vendor=a", "vendor", 1},
        {nullptr, NO_WAIT "--policy cooperative", "needs the cluster scheduler", 2},
        {nullptr, NO_WAIT "--fleet accp", "volunteer fleet", 2},
        {nullptr, NO_WAIT "-o prices.csv", "is an input", 2},
        {nullptr, "--metric wait_p95", "--at-most", 2},
        {nullptr, "--target 0.9", "without deadlines", 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_mixed_case();
        if (cases[i].catalog)
            write_file("prices.csv", cases[i].catalog);
        run_fails(cases[i].status, cases[i].message, OPTIMIZE "%s", cases[i].flags);
    }
    assert_false(file_exists("plan.db"));
}

/* The bound was computed independently, by column generation at the busiest moment. */
TEST(alibaba_2025_bound_is_the_known_one) {
    require_real_traces();
    const char *json =
        run_ok("plan optimize $PLAN_TRACES/alibaba/disaggregated_DLRM_trace.csv.gz --catalog "
               "$PLAN_TRACES/prices/aws_us_east_1.csv --metric wait_max --at-most 1m --time-limit "
               "0s --json");
    assert_near(get_json_number(json, "lower_bound"), 23523, 1);
    assert_true(get_json_number(json, "reached") <= 60);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(mix_beats_single_type_and_replays_equally),
        IN_SCRATCH(tighter_and_looser_goals_are_priced_and_reported),
        IN_SCRATCH(filter_and_max_count_restrict_the_catalog),
        IN_SCRATCH(only_unfiltered_columns_are_reported_as_unknown),
        IN_SCRATCH(partitions_that_no_job_uses_are_reported),
        IN_SCRATCH(tight_deadlines_select_a_faster_type),
        IN_SCRATCH(existing_fleet_is_extended_and_costs_nothing),
        IN_SCRATCH(cheap_answer_does_not_drop_work),
        IN_SCRATCH(budget_buys_the_best_value),
        IN_SCRATCH(infeasible_requests_name_the_cause_and_the_nearest_answer),
        IN_SCRATCH(committed_price_splits_base_load_from_peak),
        IN_SCRATCH(goal_holds_in_every_partition_with_random_draws),
        IN_SCRATCH(answer_is_independent_of_threads_cache_and_ranks),
        IN_SCRATCH(time_limit_still_gives_a_mix_that_meets_the_goal),
        IN_SCRATCH(invalid_requests_are_rejected),
        IN_SCRATCH(alibaba_2025_bound_is_the_known_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
