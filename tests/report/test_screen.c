/* Every command's output opens with a short verdict, and fits on one screen. */
#include "support/support.h"

#include "util/array.h"

#define LOG "traces/synthetic-sacct.txt.gz "
#define CLUSTER LOG "--fleet traces/synthetic-slurm.conf "
#define SAMPLE "traces/synthetic-accp-sample.csv.gz "
#define GOOGLE "\"$PLAN_TRACES\"/google-2011/task_events "
#define KTH "\"$PLAN_TRACES\"/pwa/KTH-SP2-1996-2.1-cln.swf.gz "
#define PHILLIPS "\"$PLAN_TRACES\"/slurm/phillips.sacct.gz "
#define PODS "\"$PLAN_TRACES\"/alibaba/openb_pod_list_default.csv "
#define WAIT_GOAL "--metric wait_p95 --at-most 1h "

constexpr size_t SCREEN_LINE_COUNT = 24;

static size_t count_occurrences(const char *text, const char *substring) {
    size_t count = 0;
    for (; (text = strstr(text, substring)); text++)
        count++;
    return count;
}

static const char *assert_fits_screen(const char *arguments) {
    struct command_result result;
    const int status = try_run(&result, "plan %s", arguments);
    const char *verdict_end = strstr(result.out, ".\n\n");
    if ((status != 0 && status != 3) || !verdict_end ||
        count_occurrences(result.out, "\n") > SCREEN_LINE_COUNT)
        fail_msg("plan %s\n%s%s", arguments, result.err, result.out);
    const char *verdict = format_text("%.*s", (int)(verdict_end - result.out), result.out);
    assert_not_contains(verdict, "\n\n");
    if (count_occurrences(verdict, ". ") + count_occurrences(verdict, ".\n") > 1)
        fail_msg("plan %s has a verdict of over two sentences:\n%s", arguments, verdict);
    return result.out;
}

/* The link keeps the length of the source path out of the line counts. */
static void write_inputs(void) {
    run_ok("ln -s \"$SOURCE\"/traces traces");
    write_file("prices.csv", "cores,memory_gb,gpus,price_per_hour\n4,16,0,0.2\n32,128,0,1.5\n"
                             "32,512,0,3\n32,256,4,9\n128,1024,8,30\n");
}

TEST(omitted_details_are_in_verbose_and_json_output) {
    static const struct {
        const char *arguments, *verbose_text, *json_text;
    } cases[] = {
        {"analyze " LOG, "65 to 256 cores", "65 to 256 cores"},
        {"analyze " LOG, "time_limit_use", "time_limit_use"},
        {"calibrate " CLUSTER, "65 to 256 cores", "65 to 256 cores"},
        {"replay " CLUSTER "--backfill off", "In use", "cpu_utilization"},
        {"sweep " CLUSTER "--nodes 30:52:2", "\n   32 ", "\"nodes\": 32"},
        {"size " CLUSTER WAIT_GOAL "--usable-capacity 0.6:1:0.025 --calibration off --until 7d",
         "\n0.8 ", "\"usable_capacity\": 0.8,"},
        {"optimize " LOG WAIT_GOAL "--catalog prices.csv --max-mixes 8", "at most 4 h",
         "\"target\": 14400"},
    };
    write_inputs();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *summary = assert_fits_screen(cases[i].arguments);
        assert_contains(summary, "--verbose");
        assert_not_contains(summary, cases[i].verbose_text);
        assert_contains(run_ok("plan %s --verbose", cases[i].arguments), cases[i].verbose_text);
        assert_contains(run_ok("plan %s --json", cases[i].arguments), cases[i].json_text);
    }
}

TEST(bundled_traces_fit) {
    static const char *const commands[] = {
        "analyze " SAMPLE,
        "replay " SAMPLE,
        "replay " SAMPLE "--nodes 500 --until 1h --unstable 0.5 --faulty 0.2 --saboteurs 0.2 "
        "--verify majority --policy friends --tolerance 0.5",
        "replay --workload dag --dag-jobs 20 --nodes 30 --faulty 0.4 --unstable 0.5",
        "sweep " SAMPLE "--until 1h --nodes 10:400:10 --tolerance 0,1 --reps 2",
        "sweep " CLUSTER "--nodes 30,40 --backfill off,easy --queue-order fcfs,sjf",
        "size " SAMPLE "--until 1h --target 0.99 --reps 2",
        "size " SAMPLE "--until 1h --target 0.99 --reps 2 --tolerance 0,1 --deadline-scale 1,2",
        "size " CLUSTER WAIT_GOAL "--per partition",
        "optimize " LOG WAIT_GOAL "--catalog prices.csv --max-mixes 8 --budget 20 --until 2d",
    };
    write_inputs();
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_fits_screen(commands[i]);
}

TEST(real_traces_fit) {
    static const char *const commands[] = {
        "analyze " GOOGLE,
        "analyze " KTH,
        "analyze " PHILLIPS,
        "analyze " PODS,
        "replay " GOOGLE "--nodes 7000",
        "replay " KTH,
        "replay " PHILLIPS "--fleet nodes.csv",
        "sweep " KTH "--nodes 100:200:25",
        "size " KTH WAIT_GOAL,
        "size " PHILLIPS WAIT_GOAL "--fleet nodes.csv",
        "calibrate " KTH,
        "calibrate " PHILLIPS,
        "optimize " PODS WAIT_GOAL
        "--catalog \"$PLAN_TRACES\"/prices/aws_us_east_1.csv --max-mixes 8",
    };
    require_real_traces();
    write_file("nodes.csv", "count,cores,memory_gb,gpus\n5,64,256,2\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_fits_screen(commands[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(omitted_details_are_in_verbose_and_json_output),
        IN_SCRATCH(bundled_traces_fit),
        IN_SCRATCH(real_traces_fit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
