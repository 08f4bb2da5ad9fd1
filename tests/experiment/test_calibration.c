/* --usable-capacity, `plan calibrate` and --calibration. */
#include "support/mpi.h"
#include "support/support.h"
#include "util/array.h"

#define RECORD_LOG "sh \"$SOURCE/tests/support/record_log.sh\" "
#define WAIT_GOAL " --metric wait_p95 --at-most 2h"
#define PWA "$PLAN_TRACES/pwa/"

/* Writes log.swf, whose header gives 100 nodes, of which `node_count` ran jobs. */
static void record_log(int node_count, const char *options) {
    run_ok(RECORD_LOG "4000 7 %d %s > log.swf", node_count, options);
}

static double get_replay_number(const char *arguments, const char *key) {
    return get_json_number(run_ok("plan replay %s --json", arguments), key);
}

static const char *get_starts(const char *arguments) {
    return run_ok("plan replay %s --tasks-out out.csv > /dev/null; sqlite3 :memory: '.import --csv "
                  "out.csv t' "
                  "'SELECT group_concat(CAST(start AS INTEGER)) FROM t'",
                  arguments);
}

TEST(usable_capacity_equals_a_smaller_fleet) {
    record_log(100, "");
    write_file("nodes.csv", "cores,memory_gb\n1,8\n");
    static const char *const options[] = {
        "",          "--backfill conservative", "--backfill off",
        "--pool on", "--preemption on",         "--execution exclusive --backfill slurm"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *command =
            format_text("log.swf --until 10d --calibration off --fleet nodes.csv %s", options[i]);
        assert_string_equal(
            get_starts(format_text("%s --nodes 100 --usable-capacity 0.8", command)),
            get_starts(format_text("%s --nodes 80", command)));
    }
}

TEST(job_wider_than_the_usable_capacity_runs_whole) {
    write_file("log.swf", "; MaxNodes: 10\n; MaxProcs: 10\n"
                          "1 0 0 100 6 -1 -1 6 100 -1 1 1 1 -1 1 -1 -1 -1\n"
                          "2 0 0 100 10 -1 -1 10 100 -1 1 1 1 -1 1 -1 -1 -1\n"
                          "3 0 0 200 1 -1 -1 1 200 -1 1 1 1 -1 1 -1 -1 -1\n"
                          "4 0 0 50 3 -1 -1 3 50 -1 1 1 1 -1 1 -1 -1 -1\n");
    /* Pre-emption selects real nodes instead of the aggregate node. */
    static const char *const options[] = {"", "--preemption on"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        assert_string_equal(get_starts(format_text("log.swf --usable-capacity 0.8 %s", options[i])),
                            "0,100,200,200\n");
        assert_string_equal(run_ok("sed -n 3p out.csv | cut -d, -f12 | xargs -n 1 | sort | xargs"),
                            "0 1 2 3 4 5 6 7 8 9\n");
    }
    assert_near(get_replay_number("log.swf --usable-capacity 0.8 --nodes 9", "hits"), 3, 0);
    write_file("one.swf", "; MaxProcs: 10\n1 0 0 100 10 -1 -1 10 100 -1 1 1 1 -1 1 -1 -1 -1\n");
    assert_near(get_replay_number("one.swf --usable-capacity 0.8", "cpu_utilization"), 1, 1e-9);
}

TEST(each_partition_loses_its_own_fraction) {
    write_file("nodes.csv", "count,cores,memory_gb,gpus,partition\n4,1,8,0,cpu\n2,1,8,1,gpu\n");
    write_file("jobs.csv",
               "arrival,duration,cores,gpus,partition\n0,10,1,0,cpu\n0,10,1,0,cpu\n0,10,1,0,cpu\n"
               "0,10,1,1,gpu\n0,10,1,1,gpu\n");
    assert_string_equal(
        get_starts("jobs.csv --fleet nodes.csv --deadlines off --usable-capacity 0.5"),
        "0,0,10,0,10\n");
}

TEST(aged_sjf_delays_long_and_wide_jobs_by_a_bounded_time) {
    write_file("node.csv", "cores,memory_gb\n4,8\n");
    /* After the first, the keys in hours are 10 + 24, 1 + 1 + 24, 2 + 1 + 18 and 20 + 1 + 18. */
    write_file(
        "jobs.csv",
        "arrival,duration,cores\n0,108000,4\n1,36000,4\n3600,3600,4\n7200,3600,3\n72000,3600,3\n");
    assert_string_equal(
        get_starts(
            "jobs.csv --fleet node.csv --deadlines off --backfill off --queue-order aged-sjf"),
        "0,115200,111600,108000,151200\n");
}

TEST(fit_recovers_a_known_loss_and_predicts_a_larger_fleet) {
    static const int node_counts[] = {76, 88};
    for (size_t i = 0; i < COUNT_OF(node_counts); i++) {
        record_log(node_counts[i], "");
        const char *fit = run_ok("plan calibrate log.swf --json");
        assert_near(get_json_number(fit, "usable_capacity"), node_counts[i] / 100.0, 0.02);
        assert_near(get_json_number(fit, "first_half_usable_capacity"), node_counts[i] / 100.0,
                    0.02);
        assert_contains(fit, "\"queue_order\": null");
        const double expected = get_replay_number(
            format_text("log.swf --calibration off --nodes %d", node_counts[i] * 5 / 4),
            "wait_p95");
        assert_near(get_replay_number("log.swf --nodes 125", "wait_p95") / expected, 1, 0.2);
    }
}

TEST(fit_recovers_the_queue_order) {
    record_log(100, "--usable-capacity 0.8 --queue-order aged-sjf");
    const char *fit = run_ok("plan calibrate log.swf --json");
    assert_near(get_json_number(fit, "usable_capacity"), 0.8, 0.02);
    assert_contains(fit, "\"queue_order\": \"aged-sjf\"");
    assert_contains(run_ok("plan replay log.swf --json"), "\"queue_order\": \"aged-sjf\"");
    assert_contains(run_ok("plan replay log.swf --json --queue-order fcfs"),
                    "\"queue_order\": \"fcfs\"");
}

TEST(log_without_a_loss_is_replayed_unchanged) {
    record_log(100, "");
    assert_string_equal(get_starts("log.swf"), get_starts("log.swf --calibration off"));
    assert_near(query_number("SELECT usable_capacity FROM calibrations"), 1, 0);
    assert_near(query_number("SELECT held_out_error FROM calibrations"), 1, 0);
}

TEST(held_out_waits_do_not_affect_the_first_half_fit) {
    record_log(80, "");
    run_ok("awk '!/^;/ && $1 > 2000 { $3 *= 5 } 1' log.swf > late.swf");
    const char *fit = run_ok("plan calibrate late.swf --json");
    assert_near(get_json_number(fit, "first_half_usable_capacity"), 0.8, 0.011);
    assert_near(get_json_number(fit, "held_out_mean_ratio"), 0.2, 0.04);
    assert_true(get_json_number(fit, "usable_capacity") < 0.78);
}

TEST(poor_fit_gives_a_range) {
    record_log(80, "");
    run_ok("awk '!/^;/ && $1 > 2000 { $3 *= 5 } 1' log.swf > late.swf");
    const double uncalibrated =
        get_json_number(run_ok("plan size late.swf --calibration off --json" WAIT_GOAL), "nodes");
    const char *sizing = run_ok("plan size late.swf --json" WAIT_GOAL);
    const double calibrated = get_json_number(sizing, "nodes");
    assert_true(calibrated > uncalibrated);
    assert_near(get_json_number(sizing, "uncalibrated_nodes"), uncalibrated, 0);
    assert_true(get_json_number(sizing, "held_out_error") > 2);
    const char *range = format_text("From %.0f to %.0f nodes", uncalibrated, calibrated);
    assert_contains(run_ok("plan size late.swf" WAIT_GOAL), range);
    assert_contains(run_ok("plan report -o size.md > /dev/null; cat size.md"), range);
    assert_contains(run_ok("plan replay late.swf | tr -s '\\n' ' '"),
                    "the range for the mean wait");
    assert_contains(run_ok("plan sweep late.swf | tr -s '\\n' ' '"),
                    "--calibration off gives the other");
    assert_true(
        get_json_number(run_ok("plan sweep late.swf --calibration off --json"), "wait_p95") <
        get_json_number(run_ok("plan sweep late.swf --json"), "wait_p95"));
    assert_true(
        isnan(get_json_number(run_ok("plan size log.swf --json" WAIT_GOAL), "uncalibrated_nodes")));
}

TEST(waits_that_no_loss_explains_give_only_a_bound) {
    run_ok("(echo '; MaxNodes: 100'; echo '; MaxProcs: 100'; seq 1000 | "
           "awk '{ print $1, $1 * 600, 7200, 60, 10, -1, -1, 10, 60, -1, 1, 1, 1, -1, 1, -1, -1, "
           "-1 }') > idle.swf");
    assert_contains(run_ok("plan size idle.swf" WAIT_GOAL), "At least 10 nodes");
    assert_near(query_number("SELECT usable_capacity FROM calibrations"), 1, 0);
}

TEST(reports_show_the_held_out_error_and_the_waits) {
    static const char *const commands[] = {"calibrate log.swf", "replay log.swf",
                                           "sweep log.swf --nodes 100,110",
                                           ("size log.swf" WAIT_GOAL)};
    record_log(80, "");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_contains(run_ok("plan %s | tr -s '\\n ' ' '", commands[i]), "held-out");
        run_ok("plan report -o r%zu.md && ls r%zu-*calibration-month.svg "
               "r%zu-*calibration-job-size.svg",
               i, i, i);
        assert_contains(read_file(format_text("r%zu.md", i)), "times the recorded mean wait");
    }
    assert_near(query_number("SELECT count(*) FROM (SELECT sum(jobs) AS jobs FROM "
                             "calibration_waits WHERE experiment = 1 "
                             "AND sample = 'held_out' GROUP BY dimension) WHERE jobs = 2000"),
                3, 0);
}

TEST(stored_fit_is_reused_and_is_part_of_the_cache_key) {
    record_log(80, "");
    run_ok("plan calibrate log.swf && plan sweep log.swf --nodes 100");
    run_ok("sqlite3 plan.db 'UPDATE stored_calibration SET usable_capacity = 0.9'");
    const struct command_result sweep = run("plan sweep log.swf --nodes 100 --json");
    assert_near(get_json_number(sweep.out, "usable_capacity"), 0.9, 0);
    assert_contains(sweep.err, " 0 reused");
    assert_near(get_replay_number("log.swf --backfill off --nodes 200 --seed 5", "usable_capacity"),
                0.9, 0);
    assert_near(get_replay_number("log.swf --until 40d", "usable_capacity"), 0.8, 0.02);
}

TEST(fit_is_independent_of_threads_and_ranks) {
    record_log(83, "");
    assert_string_equal(run_ok("plan calibrate log.swf --json --threads 1 --db a.db"),
                        run_ok("plan calibrate log.swf --json --threads 4 --db b.db"));
    require_mpi();
    run_ok("awk '!/^;/ && $1 > 2000 { $3 *= 5 } 1' log.swf > late.swf");
    assert_string_equal(run_ok(MPIRUN " -n 2 plan size late.swf --json --db c.db" WAIT_GOAL),
                        run_ok("plan size late.swf --json --db d.db" WAIT_GOAL));
}

TEST(file_applies_to_any_trace_and_flags_override_it) {
    record_log(80, "");
    run_ok("plan calibrate log.swf -o fit.json");
    assert_string_equal(read_file("fit.json"), run_ok("plan calibrate log.swf --json"));
    assert_string_equal(get_starts("log.swf --calibration fit.json --db new.db"),
                        get_starts("log.swf"));
    assert_string_equal(
        run_ok("plan query --db new.db 'SELECT * FROM calibration_waits'"),
        run_ok("plan query 'SELECT * FROM calibration_waits WHERE experiment = 1'"));
    assert_near(get_replay_number("log.swf --until 1d --calibration fit.json", "usable_capacity"),
                0.8, 0.02);
    assert_near(get_replay_number("log.swf --calibration fit.json --usable-capacity 0.95",
                                  "usable_capacity"),
                0.95, 0);
    write_file("edited.json", "\xef\xbb\xbf{\"usable_capacity\": 0.7}\r\n");
    assert_near(get_replay_number("log.swf --calibration edited.json", "usable_capacity"), 0.7, 0);
    run_ok("plan report");
    run_fails(2, "is an input", "plan replay log.swf --calibration fit.json --tasks-out fit.json");
}

TEST(log_without_a_machine_is_fitted_on_its_peak_allocation) {
    record_log(80, "");
    write_file("nodes.csv", "count,cores,memory_gb\n100,1,8\n");
    run_ok("grep -v '^;' log.swf > bare.swf");
    const char *peak = run_ok("plan calibrate bare.swf --json");
    assert_contains(peak, "\"machine\": \"peak\"");
    assert_near(get_json_number(peak, "cores"), 80, 0);
    assert_near(get_replay_number("bare.swf --fleet nodes.csv", "usable_capacity"), 1, 0);
    assert_near(get_json_number(run_ok("plan calibrate bare.swf --fleet nodes.csv --json"),
                                "usable_capacity"),
                0.8, 0.02);
    run_fails(2, "does not describe its machine", "plan replay bare.swf");
}

/* A fit on --fleet would count added nodes as lost. Of two added nodes, one may be withheld. */
TEST(default_fit_does_not_cancel_added_nodes) {
    double previous_wait = INFINITY;
    for (int node_count = 21; node_count <= 27; node_count += 2) {
        const char *json = run_ok(
            "cd $SOURCE/traces && plan replay synthetic-sacct.txt.gz --json --db $OLDPWD/plan.db "
            "--fleet <(sed s/-24/-%d/ synthetic-slurm.conf)",
            node_count);
        assert_true(get_json_number(json, "wait_mean") < previous_wait);
        previous_wait = get_json_number(json, "wait_mean");
    }
}

TEST(unsuitable_inputs_are_skipped_or_rejected) {
    record_log(80, "");
    assert_near(get_replay_number("log.swf --until 5d", "usable_capacity"), 1, 0);
    run_fails(1, "each half of the trace needs 500", "plan calibrate log.swf --until 5d");
    assert_contains(run("plan replay log.swf --filter account=1").err, "not calibrated");
    run_fails(2, "finds --usable-capacity", "plan calibrate log.swf --usable-capacity 0.9");
    run_fails(2, "needs the cluster scheduler", "plan calibrate log.swf --policy cooperative");
    run_fails(1, "takes auto, off or a file", "plan replay log.swf --calibration on");
    static const char *const files[][2] = {
        {"", "ends before"},
        {"[1]", "not a JSON object"},
        {"{}", "\"usable_capacity\" is missing"},
        {"{\"usable_capacity\": 85}", "is 85"},
        {"{\"usable_capacity\": 1, \"queue_order\": 3}", "\"queue_order\" must"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        write_file("bad.json", files[i][0]);
        run_fails(1, files[i][1], "plan replay log.swf --calibration bad.json");
    }
}

TEST(kth_is_predicted_within_1_5_times) {
    require_real_traces();
    run_ok("plan calibrate " PWA "KTH-SP2-1996-2.1-cln.swf.gz");
    assert_true(query_number("SELECT held_out_error FROM calibrations") <= 1.5);
    assert_true(query_number("SELECT uncalibrated_p95 / recorded_p95 FROM calibration_waits "
                             "WHERE sample = 'held_out' AND dimension = 'all'") < 0.6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(usable_capacity_equals_a_smaller_fleet),
        IN_SCRATCH(job_wider_than_the_usable_capacity_runs_whole),
        IN_SCRATCH(each_partition_loses_its_own_fraction),
        IN_SCRATCH(aged_sjf_delays_long_and_wide_jobs_by_a_bounded_time),
        IN_SCRATCH(fit_recovers_a_known_loss_and_predicts_a_larger_fleet),
        IN_SCRATCH(fit_recovers_the_queue_order),
        IN_SCRATCH(log_without_a_loss_is_replayed_unchanged),
        IN_SCRATCH(held_out_waits_do_not_affect_the_first_half_fit),
        IN_SCRATCH(poor_fit_gives_a_range),
        IN_SCRATCH(waits_that_no_loss_explains_give_only_a_bound),
        IN_SCRATCH(reports_show_the_held_out_error_and_the_waits),
        IN_SCRATCH(stored_fit_is_reused_and_is_part_of_the_cache_key),
        IN_SCRATCH(fit_is_independent_of_threads_and_ranks),
        IN_SCRATCH(file_applies_to_any_trace_and_flags_override_it),
        IN_SCRATCH(log_without_a_machine_is_fitted_on_its_peak_allocation),
        IN_SCRATCH(default_fit_does_not_cancel_added_nodes),
        IN_SCRATCH(unsuitable_inputs_are_skipped_or_rejected),
        IN_SCRATCH(kth_is_predicted_within_1_5_times),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
