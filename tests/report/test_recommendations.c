/* Follows every recommendation that plan can print, and checks that it helps. */
#include "experiment/sizing/recommendation.h"
#include "support/support.h"
#include "util/array.h"

#define BURST "arrival,duration,origin\n0,100,0\n0,100,0\n0,100,0\n0,100,0\n"
#define SHORT_BURST "arrival,duration,origin\n0,10,0\n0,10,0\n"
#define VOLUNTEERS "count,cores,memory_gb,dedicated\n4,1,1,no\n"
#define USER_BURST "arrival,duration,user\n0,100,a\n0,100,a\n0,100,a\n"
#define CLUSTER "count,cores,memory_gb\n4,2,1\n"
#define REPLAY "plan replay t.csv --fleet f.csv --sites 1 "
#define SIZE "plan size t.csv --fleet f.csv --max-nodes 50000 "
#define STREAM "plan replay --workload accp --length 30s --fleet desktop --nodes 500 "
#define OVERLOAD "plan replay --workload accp --length 3m --fleet desktop --nodes 150 "
#define SIZE_STREAM "plan size --workload accp --length 30s --fleet desktop --reps 2 "
#define OPTIMIZE "plan optimize t.csv --catalog f.csv "
#define NO_WAIT "--deadlines off --metric wait_max --at-most 0s "
#define CATALOG "cores,memory_gb,price_per_hour\n1,1,1\n"
#define LARGE_TASK "arrival,duration,memory_gb\n0,9,1\n0,9,1\n0,91,6\n"
#define SAMPLE_LOG "\"$SOURCE\"/traces/synthetic-sacct.txt.gz "
#define SAMPLE_FLEET "--fleet \"$SOURCE\"/traces/synthetic-slurm.conf "

static const struct scenario {
    const char *command;
    const char *tasks; /* the content of t.csv, if any */
    const char *fleet; /* and of f.csv */
} scenarios[RECOMMENDATION_KIND_COUNT] = {
    [RECOMMEND_DESKTOP_FLEET] = {"plan replay --workload accp --length 1m"
                                 " --load 2 --nodes 300"},
    [RECOMMEND_LARGER_NODES] = {REPLAY, "arrival,duration,cores,memory_gb\n0,9,3,1\n0,9,1,6.5\n",
                                VOLUNTEERS},
    [RECOMMEND_LATER_DEADLINES] = {REPLAY "--deadline-scale 0.5", BURST, VOLUNTEERS},
    [RECOMMEND_NO_HOP_TIME] =
        {SIZE "--metric hit_rate --target 1", SHORT_BURST,
         "count,share,cores,memory_gb,site,dedicated\n1,,1,1,0,no\n,1,1,1,1,no\n"},
    [RECOMMEND_ONE_SITE] = {SIZE "--metric hit_rate --target 1 --sites 4096 --max-nodes 40",
                            SHORT_BURST, VOLUNTEERS},
    [RECOMMEND_FULL_TOLERANCE] = {REPLAY "--tolerance 0", BURST, VOLUNTEERS},
    [RECOMMEND_UNLIMITED_ATTEMPTS] = {REPLAY "--attempts 1", BURST, VOLUNTEERS},
    [RECOMMEND_UNLIMITED_QUEUES] =
        {REPLAY "--nodes 1 --deadlines off --policy cooperative --queue-limit 1", BURST,
         VOLUNTEERS},
    [RECOMMEND_NO_USER_JOB_LIMIT] = {REPLAY "--max-jobs-per-user 1", USER_BURST, CLUSTER},
    [RECOMMEND_NO_USER_CORE_LIMIT] =
        {SIZE "--deadlines off --max-cores-per-user 1 --metric wait_mean --at-most 1s", USER_BURST,
         CLUSTER},
    [RECOMMEND_BACKFILL] = {REPLAY "--nodes 1 --deadline-scale 3 --backfill off",
                            "arrival,duration,cores\n0,100,1\n1,100,2\n2,10,1\n", CLUSTER},
    [RECOMMEND_RESUBMISSION] = {STREAM "--faulty 0.5"},
    [RECOMMEND_MORE_RETRIES] = {STREAM "--deadlines off --faulty 1 --on-loss resubmit --retries 1"},
    [RECOMMEND_LOWER_DURATION_ERROR] = {OVERLOAD "--duration-error 0.5"},
    [RECOMMEND_NO_VOTE_FLOOR] = {STREAM "--deadlines off --verify reputation --vote-floor 1"},
    [RECOMMEND_HIGHER_MAX_REPLICAS] =
        {STREAM "--deadlines off --verify majority --replicas 2 --max-replicas 2 --saboteurs 0.3"},
    [RECOMMEND_VERIFICATION] = {STREAM "--deadlines off --saboteurs 0.2"},
    [RECOMMEND_MORE_REPLICAS] = {STREAM "--deadlines off --saboteurs 0.3 --verify majority"},
    [RECOMMEND_LOWER_TARGET] = {SIZE "--sites 1 --metric profit --target 100", BURST, VOLUNTEERS},
    [RECOMMEND_RUNNABLE_TASKS_ONLY] = {SIZE "--deadlines off --metric wait_p95 --at-most 1h",
                                       "arrival,duration,memory_gb\n0,9,1\n0,9,6\n", VOLUNTEERS},
    [RECOMMEND_HIGHER_LIMIT] = {SIZE "--sites 1 --metric sojourn_mean --at-most 50s", BURST,
                                VOLUNTEERS},
    [RECOMMEND_HIGHER_ERROR_LIMIT] =
        {SIZE "--sites 1 --metric hit_rate --target 1 --saboteurs 1 --max-error-rate 0.5", BURST,
         VOLUNTEERS},
    [RECOMMEND_NEAREST_GOAL] = {OPTIMIZE NO_WAIT, LARGE_TASK, CATALOG},
    [RECOMMEND_HIGHER_BUDGET] = {OPTIMIZE NO_WAIT "--budget 2", BURST, CATALOG},
    [RECOMMEND_HIGHER_MAX_NODES] = {SIZE "--sites 1 --metric hit_rate --target 1 --max-nodes 2",
                                    BURST, VOLUNTEERS},
    [RECOMMEND_MORE_REPLICATIONS] =
        {SIZE_STREAM "--faulty 1 --fault-rate 0.1 --metric hit_rate --target 0.88 --max-nodes 400"},
};

#define RECOMMENDATION_TEXT(name, option, text) text,
static const char *const texts[] = {RECOMMENDATION_TABLE(RECOMMENDATION_TEXT)};

/* The shell commands that follow the sentence `text` in the "Next" group of `summary`. */
static const char *get_suggested_script(const char *summary, const char *text) {
    assert_contains(summary, "\nNext ");
    const char *next_group = strstr(summary, "\nNext ");
    assert_contains(next_group, text);
    const char *start = strchr(strstr(next_group, text), '\n');
    const char *command = strstr(start, " plan ");
    assert_non_null(command);
    return format_text("%.*s", (int)(strchr(command, '\n') - start), start);
}

/* The fraction of the tasks that get a correct result in time. */
static double get_success_rate(const char *replay_command) {
    const char *json = run_ok("%s --json", replay_command);
    return get_json_number(json, "hit_rate") * (1 - fmax(0, get_json_number(json, "error_rate")));
}

static void write_inputs(const struct scenario *scenario) {
    if (!scenario->tasks)
        return;
    write_file("t.csv", scenario->tasks);
    write_file("f.csv", scenario->fleet);
}

/* A suggested replay must do better, and a suggested search must find an answer. */
static void follow_recommendation(const struct scenario *scenario, enum recommendation_kind kind) {
    assert_non_null(scenario->command);
    print_message("%s: %s\n", scenario->command, texts[kind]);
    write_inputs(scenario);
    const bool is_replay = strstr(scenario->command, "plan replay");
    const char *summary = run_with_status(is_replay ? 0 : 3, "%s", scenario->command).out;
    const char *script = get_suggested_script(summary, texts[kind]);
    if (strstr(script, "plan size"))
        assert_contains(run_ok("%s", script), " enough for ");
    else if (strstr(script, "plan optimize"))
        assert_near(get_json_number(run_ok("%s --json", script), "feasible"), 1, 0);
    else
        assert_true(get_success_rate(script) > get_success_rate(scenario->command));
}

TEST(every_recommendation_helps) {
    for (enum recommendation_kind kind = 0; kind < RECOMMENDATION_KIND_COUNT; kind++)
        follow_recommendation(&scenarios[kind], kind);
}

#define SLOW_CATALOG "cores,memory_gb,ghz,price_per_hour\n1,1,1,1\n"
#define LIMITED_CATALOG "cores,memory_gb,price_per_hour,max_count\n1,1,1,3\n"
#define SLOW_NODES OPTIMIZE "--deadlines on --trace-ghz 2 --target 1"

TEST(optimizer_options_make_the_request_feasible) {
    static const struct {
        enum recommendation_kind kind;
        struct scenario scenario;
    } cases[] = {
        {RECOMMEND_NEAREST_GOAL,
         {OPTIMIZE "--deadlines on --metric work_hit_rate --target 1", LARGE_TASK, CATALOG}},
        {RECOMMEND_NEAREST_GOAL, {OPTIMIZE NO_WAIT "--budget 1", LARGE_TASK, CATALOG}},
        {RECOMMEND_NEAREST_GOAL, {OPTIMIZE NO_WAIT "--budget 0.5", LARGE_TASK, CATALOG}},
        {RECOMMEND_NEAREST_GOAL, {OPTIMIZE NO_WAIT, BURST, LIMITED_CATALOG}},
        {RECOMMEND_NEAREST_GOAL,
         {OPTIMIZE "--deadlines off --metric sojourn_mean --at-most 50s", BURST, CATALOG}},
        {RECOMMEND_HIGHER_BUDGET,
         {OPTIMIZE "--deadlines off --metric wait_max --budget 0.5", BURST, CATALOG}},
        {RECOMMEND_LATER_DEADLINES, {SLOW_NODES, BURST, SLOW_CATALOG}},
        {RECOMMEND_NO_USER_JOB_LIMIT,
         {OPTIMIZE NO_WAIT "--max-jobs-per-user 1", USER_BURST, CATALOG}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        follow_recommendation(&cases[i].scenario, cases[i].kind);
}

TEST(catalog_changes_make_the_request_feasible) {
    static const struct {
        struct scenario scenario;
        const char *advice, *changed_catalog;
    } cases[] = {
        {{OPTIMIZE NO_WAIT, LARGE_TASK, CATALOG},
         "add a type that holds such tasks",
         CATALOG "1,6,2\n"},
        {{OPTIMIZE NO_WAIT, BURST, LIMITED_CATALOG},
         "raise max_count",
         "cores,memory_gb,price_per_hour,max_count\n1,1,1,4\n"},
        {{OPTIMIZE NO_WAIT, BURST, LIMITED_CATALOG}, "or add a type", LIMITED_CATALOG "1,1,2,\n"},
        {{SLOW_NODES, BURST, SLOW_CATALOG},
         "add a type with a faster clock",
         SLOW_CATALOG "1,1,2,3\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_inputs(&cases[i].scenario);
        assert_contains(run_with_status(3, "%s", cases[i].scenario.command).out, cases[i].advice);
        write_file("f.csv", cases[i].changed_catalog);
        run_ok("%s", cases[i].scenario.command);
    }
}

/* The one shared node of the first answer becomes one per partition. */
TEST(partition_column_restricts_added_nodes) {
    const char *command = OPTIMIZE NO_WAIT "--fleet own.csv";
    write_file("t.csv", "arrival,duration,memory_gb,partition\n0,9,4,a\n20,9,4,b\n");
    write_file("own.csv", "count,cores,memory_gb,partition\n1,1,1,a\n1,1,1,b\n");
    write_file("f.csv", "name,cores,memory_gb,price_per_hour\nlarge,1,4,1\n");
    const char *summary = run_ok("%s", command);
    assert_contains(summary, "a partition column");
    assert_contains(summary, "for 1 per hour");
    write_file("f.csv", "name,cores,memory_gb,price_per_hour,partition\nx,1,4,1,a\ny,1,4,1,b\n");
    summary = run_ok("%s", command);
    assert_not_contains(summary, "a partition column");
    assert_contains(summary, "for 2 per hour");
}

/* The tasks may wait, so the cheapest single type is the one with the worst price per core. */
static void write_long_catalog(void) {
    write_file("t.csv", "arrival,duration,cores\n0,100,1\n0,100,1\n0,100,1\n0,100,1\n");
    write_file(
        "f.csv",
        "name,cores,memory_gb,price_per_hour\nfour,4,4,4\nthree,3,3,3.3\ntwo,2,2,2.9\none,1,1,2\n");
}

#define MEAN_WAIT "--deadlines off --metric wait_mean --at-most 150s "

TEST(longer_searches_find_cheaper_answers) {
    write_long_catalog();
    const char *sql =
        "SELECT cost_per_hour FROM optimizations WHERE role = 'single_type' AND experiment = %d";
    const char *warning = run(OPTIMIZE MEAN_WAIT "--max-mixes 4").err;
    assert_contains(warning, "untried as the best single type");
    const char *option = strstr(warning, "--max-mixes ");
    assert_not_contains(
        run(OPTIMIZE MEAN_WAIT "--max-mixes %ld", strtol(strchr(option, ' '), nullptr, 10)).err,
        "untried");
    assert_true(query_number(sql, 1) > 2);
    assert_near(query_number(sql, 2), 2, 0);

    run_ok("rm plan.db");
    assert_contains(run_ok(OPTIMIZE MEAN_WAIT "--time-limit 0s"), "a longer one resumes it");
    const struct command_result resumed = run(OPTIMIZE MEAN_WAIT "--time-limit 1h");
    assert_not_contains(resumed.out, "--time-limit");
    assert_not_contains(resumed.err, " 0 reused");
    sql = "SELECT cost_per_hour FROM optimizations WHERE role = 'answer' AND experiment = %d";
    assert_true(query_number(sql, 2) <= query_number(sql, 1));
}

TEST(late_tasks_lead_to_a_sufficient_fleet_too) {
    static const char *const commands[] = {OVERLOAD "--duration-error 0.5",
                                           OVERLOAD "--renegotiations 2"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *summary = run_ok("%s", commands[i]);
        assert_contains(summary, " late: ");
        assert_contains(
            run_ok("%s --reps 2", get_suggested_script(summary, "find the fewest nodes")),
            " enough for ");
    }
}

/* No node of the first fleet has 2 GPUs, or the model with the quote. */
TEST(larger_nodes_have_the_requested_gpu_models) {
    write_file("t.csv", "arrival,duration,gpus,gpu_model\n0,10,1,T4|V100\n0,30,2,V100\n0,10,1,\"it'"
                        "s, 5%\"\n0,10,0,\n");
    write_file("f.csv", "count,cores,memory_gb,gpus,gpu_model\n2,4,4,1,T4\n");
    const char *script = get_suggested_script(
        run_ok("plan replay t.csv --fleet f.csv --deadlines off"), texts[RECOMMEND_LARGER_NODES]);
    const char *sizing = run_ok("%s", script);
    /* 70 of the 80 GPU-seconds can run on a V100. */
    assert_string_equal(run_ok("cat node-*.csv"), "cores,memory_gb,ghz,gpus,share,gpu_model\n4,4,1,"
                                                  "2,0.875,V100\n4,4,1,2,0.125,\"it's, 5%\"\n");
    assert_near(get_success_rate(get_suggested_script(sizing, "replay the answer:")), 1, 0);
}

/* One node runs 199 of the 200 tasks at once, and the last task needs 5 nodes. */
TEST(wait_goal_names_the_hit_rate_that_decides_it) {
    run_ok("(echo arrival,duration,cores,nodes; seq -f %%g,1,1,1 199; echo 300,1,5,5) >t.csv");
    write_file("f.csv", "count,cores,memory_gb\n9,1,1\n");
    const char *summary = run_ok(SIZE "--deadlines off --metric wait_p95 --at-most 1h");
    assert_contains(summary, "5 nodes are enough");
    assert_contains(summary, "decides this count: with 4 nodes it is 99.5%.");
    summary = run_ok("%s", get_suggested_script(summary, texts[RECOMMEND_RUNNABLE_TASKS_ONLY]));
    assert_contains(summary, "1 node is enough");
    assert_not_contains(summary, "decides this count");
}

/* Four tasks of 2 h arrive together, and a node runs one at a time. */
TEST(node_sweep_leads_to_the_fewest_sufficient_nodes) {
    static const char *const cases[][2] = {
        {"--nodes 2,6,9", "that reaches hit rate at least 99% is the one with nodes 6;"},
        {"--nodes 1,2", "no fleet tried reaches hit rate at least 99%;"},
        {"--nodes 9,2,5 --deadlines off", "nodes 5; find the exact count"},
        {"--nodes 2,3 --deadlines off", "no fleet tried reaches 95th-percentile wait at most 1 h"}};
    write_file("t.csv", "arrival,duration,count\n0,2h,4\n");
    write_file("f.csv", "count,cores,memory_gb\n1,1,1\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *summary = run_ok("plan sweep t.csv --fleet f.csv %s", cases[i][0]);
        assert_contains(summary, cases[i][1]);
        assert_contains(run_ok("plan report; sed '/^## Findings/q' report.md"),
                        "\nplan size t.csv");
        assert_contains(run_ok("%s", get_suggested_script(summary, ":")), "4 nodes are enough");
    }
    assert_not_contains(run_ok("plan sweep t.csv --fleet f.csv --load 1,2"), "\nNext ");
    assert_not_contains(
        run_ok("plan sweep --workload dag --dag-jobs 3 --nodes 2,4 --deadlines off"), "\nNext ");
}

/* Job 1 finishes without having started in this file, which is therefore an excerpt. */
TEST(suggested_sizing_accepts_an_excerpt) {
    static const char *const commands[] = {"plan replay part.csv",
                                           "plan sweep part.csv --nodes 1,2"};
    write_file("part.csv", "90000000000,,1,0,,4,u,0,0,0.03,0.001,0,0\n"
                           "90000000000,,2,0,,0,u,0,0,0.03,0.001,0,0\n"
                           "90001000000,,2,0,,1,u,0,0,0.03,0.001,0,0\n"
                           "90100000000,,2,0,,4,u,0,0,0.03,0.001,0,0\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_contains(run_ok("%s", get_suggested_script(run_ok("%s", commands[i]), ":")),
                        " enough for ");
}

TEST(column_map_is_dropped_with_its_fleet) {
    const struct scenario scenario = {
        "plan replay t.csv --fleet f.csv --fleet-columns memory_gb=size --deadlines off",
        LARGE_TASK, "count,cores,size\n4,1,1\n"};
    follow_recommendation(&scenario, RECOMMEND_LARGER_NODES);
}

TEST(next_steps_without_deadlines_work) {
    static const char *const tables[] = {
        BURST, "id,job,arrival,duration,parents\na,1,0,9,\nb,1,0,9,\nc,1,0,9,a b\n"};
    write_file("f.csv", CLUSTER);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        write_file("t.csv", tables[i]);
        const char *script =
            get_suggested_script(run_ok(REPLAY "--deadlines off"), "find the fewest");
        assert_contains(script, i ? "job_makespan_mean" : "wait_p95");
        assert_contains(run_ok("%s", script), " enough for ");
    }
    const char *summary =
        run_ok("plan replay --workload dag --dag-jobs 3 --nodes 2 --fleet desktop --deadlines off");
    assert_contains(run_ok("%s", get_suggested_script(summary, "compare the makespan")),
                    "with nodes 8, and highest");
}

static double get_wait_error(const char *replay_command) {
    const char *json = run_ok("%s --json", replay_command);
    return fabs(
        log(get_json_number(json, "wait_mean") / get_json_number(json, "recorded_wait_mean")));
}

TEST(calibration_advice_brings_waits_closer_to_the_log) {
    const char *summary = run_ok("plan calibrate " SAMPLE_LOG "-o pool.json");
    assert_contains(summary, "'plan calibrate --fleet TODAY'");
    const double pool_error = get_json_number(read_file("pool.json"), "held_out_error");
    assert_contains(run_ok("cp \"$SOURCE\"/traces/synthetic-slurm.conf FLEET; %s",
                           get_suggested_script(summary, "replay with this calibration")),
                    "Calibrated");
    assert_contains(run_ok("plan calibrate " SAMPLE_LOG SAMPLE_FLEET), "with -o FILE");
    summary = run_ok("plan calibrate " SAMPLE_LOG SAMPLE_FLEET "-o fit.json");
    assert_true(get_json_number(read_file("fit.json"), "held_out_error") < pool_error);
    const char *script = get_suggested_script(summary, "replay with this calibration");
    assert_not_contains(run_ok("%s", script), "TODAY");
    assert_true(get_wait_error(script) <
                0.1 * get_wait_error("plan replay " SAMPLE_LOG SAMPLE_FLEET "--calibration off"));
}

#define SWEEP_STREAM "plan sweep --workload accp --length 30s --nodes 100 "

TEST(sweep_advice_removes_its_warning) {
    assert_contains(run(SWEEP_STREAM "--precision 0.02 --max-reps 2").err, "a higher --max-reps");
    const char *notes = run(SWEEP_STREAM "--precision 0.02 --max-reps 200").err;
    assert_not_contains(notes, "--max-reps");
    assert_contains(notes, " 2 reused");

    const char *command = SWEEP_STREAM "--reps 1 --policy cooperative,random";
    assert_contains(run_ok("%s", command), "differ by configuration for --attempts;");
    assert_not_contains(run_ok("%s --attempts 3", command), "differ by configuration");
}

TEST(goals_that_usage_errors_suggest_are_accepted) {
    static const char *const commands[] = {"plan size t.csv --fleet own.csv ", OPTIMIZE};
    write_file("t.csv", BURST);
    write_file("f.csv", CATALOG);
    write_file("own.csv", CLUSTER);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        run_fails(2, "give --target 0.99, or --metric wait_p95 --at-most 4h", "%s", commands[i]);
        run_fails(2, "--metric wait_p95 --at-most 4h, or give --deadlines on",
                  "%s --deadlines off --target 0.99", commands[i]);
        run_ok("%s --deadlines on --target 0.99", commands[i]);
        run_ok("%s --deadlines off --metric wait_p95 --at-most 4h", commands[i]);
    }
}

TEST(suggested_report_is_written) {
    write_file("t.csv", BURST);
    write_file("f.csv", CATALOG);
    static const char *const commands[] = {
        "plan sweep t.csv --nodes 1,2", "plan size t.csv --sites 1 --target 0.9", OPTIMIZE NO_WAIT};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        run_ok("rm -f report.md; %s --db 'my results.db' | grep -o 'plan report.*' | sh",
               commands[i]);
        assert_contains(read_file("report.md"), format_text("%.10s", commands[i]));
    }
}

TEST(one_site_is_not_told_to_have_fewer) {
    write_file("t.csv", BURST);
    write_file("f.csv", VOLUNTEERS);
    const char *summary =
        run_with_status(3, SIZE "--sites 1 --metric sojourn_mean --at-most 50s").out;
    assert_not_contains(summary, texts[RECOMMEND_ONE_SITE]);
    assert_not_contains(summary, texts[RECOMMEND_NO_HOP_TIME]);
}

/* Follows the first suggestion of `command` and then that of the sizing, which is a replay. */
static void assert_two_steps_reach_target(const char *command) {
    const char *sizing = get_suggested_script(run_ok("%s", command), ":");
    const char *summary = run_ok("%s", sizing);
    assert_true(get_success_rate(get_suggested_script(summary, "replay the answer:")) >= 0.99);
}

TEST(shortage_leads_to_a_sufficient_fleet) {
    write_file("t.csv", BURST);
    write_file("f.csv", VOLUNTEERS);
    assert_two_steps_reach_target(REPLAY "--nodes 2 --db other.db");
    assert_false(file_exists("plan.db"));
}

TEST(google_trace_on_volunteers_leads_to_a_sufficient_fleet) {
    require_real_traces();
    const char *command = "plan replay \"$PLAN_TRACES\"/google-2011/task_events --nodes 7000";
    const char *summary = run_ok("%s", command);
    assert_contains(summary, "(2 GB at most)");
    assert_two_steps_reach_target(command);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_recommendation_helps),
        IN_SCRATCH(optimizer_options_make_the_request_feasible),
        IN_SCRATCH(catalog_changes_make_the_request_feasible),
        IN_SCRATCH(partition_column_restricts_added_nodes),
        IN_SCRATCH(longer_searches_find_cheaper_answers),
        IN_SCRATCH(late_tasks_lead_to_a_sufficient_fleet_too),
        IN_SCRATCH(larger_nodes_have_the_requested_gpu_models),
        IN_SCRATCH(wait_goal_names_the_hit_rate_that_decides_it),
        IN_SCRATCH(node_sweep_leads_to_the_fewest_sufficient_nodes),
        IN_SCRATCH(suggested_sizing_accepts_an_excerpt),
        IN_SCRATCH(column_map_is_dropped_with_its_fleet),
        IN_SCRATCH(next_steps_without_deadlines_work),
        IN_SCRATCH(calibration_advice_brings_waits_closer_to_the_log),
        IN_SCRATCH(sweep_advice_removes_its_warning),
        IN_SCRATCH(goals_that_usage_errors_suggest_are_accepted),
        IN_SCRATCH(suggested_report_is_written),
        IN_SCRATCH(one_site_is_not_told_to_have_fewer),
        IN_SCRATCH(shortage_leads_to_a_sufficient_fleet),
        IN_SCRATCH(google_trace_on_volunteers_leads_to_a_sufficient_fleet),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
