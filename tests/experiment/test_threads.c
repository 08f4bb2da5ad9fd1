/* Every path that runs on several threads, each against its answer on one. CI also runs this under
 * ThreadSanitizer, whose finding fails the command. */
#include "support/support.h"

#include "sched/policies.h"

#define SAMPLE "$SOURCE/traces/synthetic-accp-sample.csv.gz"
#define NUMBERS                                                                                    \
    "'SELECT cell, rep, hits, requests, makespan, wait_mean FROM runs ORDER BY cell, rep'"

/* `command` reads $N for the threads. */
static void assert_same_on_threads(const char *command) {
    const char *expected = run_ok("N=1; %s", command);
    assert_true(*expected);
    assert_string_equal(run_ok("N=4; %s", command), expected);
}

static void assert_conversion_is_thread_independent(const char *source) {
    assert_same_on_threads(format_text("plan convert %s --threads $N -o - | cksum", source));
}

static void assert_runs_are_thread_independent(const char *command) {
    assert_same_on_threads(format_text("rm -f plan.db; plan %s --threads $N >/dev/null && "
                                       "plan query " NUMBERS,
                                       command));
}

TEST(reading_parts_pipes_and_unsorted_rows) {
    run_ok("gzip -dc " SAMPLE " | sed -n 1,30000p >t; mkdir parts; split -l 11000 t parts/; "
           "gzip parts/ab; tac t >backwards; sed '20000s/,/,x,/' t >bad");
    assert_conversion_is_thread_independent("parts");
    assert_conversion_is_thread_independent("- <backwards");
    assert_conversion_is_thread_independent("bad --skip-bad-rows");
    require_tool("type xz zstd bzip2");
    run_ok("mkdir packed; split -l 8000 t packed/; xz -0 packed/aa; zstd -q --rm packed/ab; bzip2 "
           "-1 packed/ac");
    assert_conversion_is_thread_independent("packed");
    run_fails(1, "bad:20000", "plan convert parts bad --threads 4 -o out.csv");
}

/* Each file holds several blocks. */
TEST(reading_the_other_formats) {
    static const char *const rows[][2] = {
        {"id,user,arrival,duration,parents",
         "\"t\" $1 \",u\" $1 % 9 \",\" ($1 % 28 + 1) "
         "\"/03/2024 10:00,5,\" ($1 > 28 ? \"t\" $1 - 28 : \"\")"},
        {"Time ParentID TaskID JobType NrmlTaskCores NrmlTaskMem",
         "int($1 / 1000) * 300, 7, $1 % 1000, 0, 0.125, 0.25"},
        {"", "\"{\\\"type\\\":3,\\\"instance_index\\\":0,\\\"collection_id\\\":\" $1 "
             "\",\\\"user\\\":\\\"u\" $1 % 9 \"\\\"}\""},
        {"; MaxProcs: 8", "$1, $1, \"0 600 4 -1 -1 4 -1 2048 1\", $1 % 9, \"1 -1 -1 -1 -1 -1\""},
        {"JobID|User|Submit|Start|Elapsed|NCPUS",
         "$1 \"|u\" $1 % 9 \"|2024-03-04T10:00:00|2024-03-04T10:00:09|00:10:00|2\""}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        run_ok("(echo '%s'; seq 25000 | awk '{ print %s }') >t", rows[i][0], rows[i][1]);
        assert_conversion_is_thread_independent("t");
    }
}

TEST(analyzing) {
    assert_same_on_threads("plan analyze " SAMPLE " --until 20m --json --threads $N");
}

TEST(sweeping_every_policy_over_one_trace) {
    const char *names = policies[0]->name;
    for (const struct policy *const *policy = policies + 1; *policy; policy++)
        names = format_text("%s,%s", names, (*policy)->name);
    run_ok(
        "plan generate dag --dag-jobs 10 -o dag.csv; printf 'node,trust,user\\n0,0.2,0\\n' >trust");
    assert_runs_are_thread_independent(
        format_text("sweep dag.csv --nodes 20 --policy %s --load 1,1.5 --faulty 0.2 "
                    "--unstable 0,0.5 --trust trust --reps 2",
                    names));
    assert_runs_are_thread_independent(
        "sweep --workload accp --length 1m --nodes 50 --saboteurs 0.2 --verify "
        "none,reputation --execution exclusive,shared --precision 0.01 --max-reps 8");
}

TEST(sweeping_the_cluster_scheduler_over_a_calibrated_log) {
    assert_runs_are_thread_independent(
        "sweep $SOURCE/traces/synthetic-sacct.txt.gz --fleet $SOURCE/traces/synthetic-slurm.conf "
        "--until 8d --backfill easy,conservative,slurm --queue-order fcfs,fairshare "
        "--max-jobs-per-user 8");
}

TEST(sizing) {
    assert_runs_are_thread_independent("size " SAMPLE
                                       " --until 2m --by-window 1m --target 0.3 --reps 3");
}

TEST(optimize_is_independent_of_threads) {
    write_file("prices.csv", "name,cores,memory_gb,price_per_hour\nsmall,4,16,1\nlarge,16,128,5\n");
    run_ok("seq 120 | awk 'BEGIN { print \"arrival,duration,cores,memory_gb\" } "
           "{ print $1 * 20 \",900,\" ($1 %% 10 ? \"4,6\" : \"2,60\") }' >jobs.csv");
    assert_same_on_threads(
        "rm -f plan.db; plan optimize jobs.csv --deadlines off --catalog prices.csv "
        "--metric wait_p95 --at-most 5m --threads $N -o fleet.csv >/dev/null; cat fleet.csv");
}

TEST(calibrate_is_independent_of_threads) {
    run_ok("sh \"$SOURCE/tests/support/record_log.sh\" 1000 7 80 >log.swf");
    assert_same_on_threads(
        "rm -f plan.db; plan calibrate log.swf --threads $N -o fit.json >/dev/null; cat fit.json");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(reading_parts_pipes_and_unsorted_rows),
        IN_SCRATCH(reading_the_other_formats),
        IN_SCRATCH(analyzing),
        IN_SCRATCH(sweeping_every_policy_over_one_trace),
        IN_SCRATCH(sweeping_the_cluster_scheduler_over_a_calibrated_log),
        IN_SCRATCH(sizing),
        IN_SCRATCH(optimize_is_independent_of_threads),
        IN_SCRATCH(calibrate_is_independent_of_threads),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
