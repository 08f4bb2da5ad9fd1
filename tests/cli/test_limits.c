/* Each stated limit, at it and just past it, under a cap on memory and processor time. */
#include "support/support.h"

/* ASan reserves more addresses than any cap allows. */
#ifdef __SANITIZE_ADDRESS__
#define CAP "ulimit -t 60; export ASAN_OPTIONS=$ASAN_OPTIONS:max_allocation_size_mb=200; "
#else
#define CAP "ulimit -t 10 -v 400000; "
#endif

#define CENTURY "3155760000"
#define CENTURY_SECONDS 3155760000.0
#define ONE_TASK "<(printf 'arrival,duration\\n0,10\\n')"

static const char *replayed(const char *words) {
    return run_ok(CAP "plan replay --json --threads 2 %s", words);
}

static void assert_refused(int status, const char *limit, const char *words) {
    run_fails(status, limit, CAP "plan %s --threads 2", words);
}

static void write_line_of(int bytes, const char *line_end) {
    run_ok("(printf 'arrival,duration,user%s0,1,'; head -c %d /dev/zero | tr '\\0' a; "
           "printf '%s0,1,b%s') >t",
           line_end, bytes - 4, line_end, line_end);
}

TEST(a_line_of_one_mib) {
    static const char *const line_ends[] = {"\\n", "\\r\\n"};
    for (size_t i = 0; i < 2; i++) {
        write_line_of(1 << 20, line_ends[i]);
        assert_near(get_json_number(replayed("t"), "tasks"), 2, 0);
        write_line_of((1 << 20) + 1, line_ends[i]);
        assert_refused(1, "t:2: this line is longer than the limit of 1 MiB", "replay t");
    }
    assert_refused(1, "1 MiB", "replay <(yes | tr -d '\\n')");
    assert_refused(1, "1 MiB", "replay <(printf 'arrival,duration\\n\"'; yes)");
    assert_refused(1, "1 MiB", "replay " ONE_TASK " --fleet <(yes | tr -d '\\n')");
}

TEST(a_thousand_columns) {
    for (int columns = 1000; columns <= 1001; columns++)
        run_ok("(echo arrival,$(seq -s, -f c%%g 3 %d),duration; seq -s, %d) >%d", columns, columns,
               columns);
    assert_near(get_json_number(run_ok("plan analyze 1000 --json"), "core_hours"), 1000.0 / 3600,
                1e-9);
    assert_refused(1, "limit of 1,000 columns", "replay 1001");
}

/* tests/test_formats.c has the same for JSON lines. */
TEST(json_64_levels_deep) {
    for (int depth = 64; depth <= 65; depth++)
        run_ok("sed \"1s/^{/{\\\"x\\\":$(printf '[%%.0s' {2..%d}; printf ']%%.0s' {2..%d}),/\" "
               "$SOURCE/tests/fuzz/seeds/wfformat/diamond >%d",
               depth, depth, depth);
    assert_near(get_json_number(replayed("64"), "tasks"), 4, 0);
    assert_refused(1, "limit of 64 levels", "replay 65");
}

/* At the limit there is no refusal, but no memory either. */
TEST(two_billion_tasks) {
    assert_refused(1, "out of memory", "replay --workload dag --dag-jobs 1000000 --dag-tasks 2000");
    assert_refused(1, "2 billion", "replay --workload dag --dag-jobs 1000001 --dag-tasks 2000");
    assert_refused(1, "2 billion", "replay --workload accp --load 12000");
    assert_refused(1, "2 billion", "replay --workload science-cloud --length 36525d");
    assert_refused(1, "2 billion",
                   "replay $SOURCE/traces/synthetic-accp-sample.csv.gz --load 100000");
}

TEST(sixteen_million_nodes) {
    write_file("f.csv", "count,cores,memory_gb\n16000000,1,1\n1,1,1\n");
    assert_refused(1, "f.csv:3: the fleet has more nodes than the limit of 16 million",
                   "replay " ONE_TASK " --fleet f.csv");
    assert_refused(2, "limit of 16000000", "replay " ONE_TASK " --nodes 16000001");
    assert_refused(2, "limit of 16000000", "size " ONE_TASK " --target 1 --max-nodes 16000001");
}

TEST(sites_up_to_4096) {
    write_file("t", "arrival,duration,memory_gb,origin\n0,10,2,0\n");
    write_file("f.csv", "site,cores,memory_gb\n0,1,1\n4095,1,2\n");
    assert_near(get_json_number(replayed("t --fleet f.csv --deadlines off --policy cooperative"),
                                "migrated"),
                1, 0);
    assert_near(get_json_number(replayed("t --sites 4096"), "sites"), 4096, 0);
    write_file("f.csv", "site,cores,memory_gb\n4096,1,1\n");
    assert_refused(1, "limit of 4,095", "replay t --fleet f.csv");
    assert_refused(2, "limit of 4096", "replay t --sites 4097");
}

TEST(a_span_of_100_years) {
    write_file("t", "arrival,duration\n0,1\n3155759999,1\n");
    assert_near(get_json_number(replayed("t"), "hits"), 2, 0);
    run_ok(CAP "plan analyze t --threads 2 && plan report --all");
    assert_contains(run(CAP "plan generate --like t -o like --threads 2").err,
                    "arriving over 36,525 days");
    replayed("like");
    write_file("t", "arrival,duration\n0,1\n3155759999.001,1\n");
    assert_refused(1, "the limit is 100", "replay t");
    assert_refused(2, "limit of 36525d", "replay --workload accp --length 36526d");
}

TEST(ten_thousand_simulated_years) {
    static const char *const options[] = {"",
                                          "--execution shared",
                                          "--pool",
                                          "--policy dls",
                                          "--policy pack",
                                          "--queue-order profit"};
    write_file("f.csv", "cores,memory_gb\n1,1\n");
    run_ok("(echo arrival,duration; seq 100 | sed 's/.*/0," CENTURY
           "/') >at; (cat at; echo 0,0.001) >past");
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        const char *flags = format_text("--fleet f.csv --deadlines off %s", options[i]);
        assert_near(get_json_number(replayed(format_text("at %s", flags)), "makespan"),
                    100 * CENTURY_SECONDS, 0);
        assert_refused(1, "limit of 10,000 years", format_text("replay past %s", flags));
    }
}

/* The largest tasks fill the largest nodes, which run them in a hundredth of the span. */
TEST(the_largest_task_and_node) {
    write_file("f.csv", "cores,memory_gb,ghz\n2000000,2097152,100\n");
    run_ok("(echo arrival,duration,cores,memory_gb; seq 1000 | sed 's/.*/0," CENTURY
           ",2000000,2097152/') >t");
    const char *json = replayed("t --fleet f.csv --nodes 1000 --trace-ghz 1");
    assert_near(get_json_number(json, "work_hit_rate"), 1, 0);
    assert_near(get_json_number(json, "cpu_utilization"), 0.01, 1e-12);
    assert_near(get_json_number(json, "memory_utilization"), 0.01, 1e-12);
    json = replayed("t --fleet f.csv --trace-ghz 1 --cpu-overcommit 1000 --memory-overcommit 1000");
    assert_near(get_json_number(json, "makespan"), CENTURY_SECONDS / 100, 0);
    json = run_ok(CAP "plan analyze t --json --threads 2");
    assert_near(get_json_number(json, "core_hours") / (1000 * 2e6 * CENTURY_SECONDS / 3600), 1,
                1e-12);
    assert_near(get_json_number(json, "peak_memory_gb"), 1000 * 2097152.0, 0);
    assert_refused(1, "is 2 million", "replay t --fleet f.csv --nodes 2 --pool");
}

TEST(a_larger_task_or_node) {
    static const char *const rows[][2] = {{"2000000.001,1,1", "limit of 2,000,000"},
                                          {"1,2097152.001,1", "limit of 2,097,152"},
                                          {"1,1,100.001", "limit of 100"}};
    for (size_t i = 0; i < 3; i++) {
        write_file("t", format_text("cores,memory_gb,ghz,arrival,duration\n%s,0,1\n", rows[i][0]));
        assert_refused(1, rows[i][1], "replay " ONE_TASK " --fleet ./t");
        assert_refused(i < 2 ? 1 : 2, rows[i][1],
                       i < 2 ? "replay t" : "replay t --trace-ghz 100.001");
    }
}

TEST(a_span_of_nothing) {
    write_file("t", "arrival,duration\n0,0\n");
    assert_not_contains(run_ok("plan replay t --nodes 3 --unstable 1"), "nan%");
}

/* The refusal comes before the trace is opened, and a grid at the limit gets that far. */
TEST(a_million_runs) {
    assert_refused(1, "absent", "sweep absent --nodes 1:1000:1 --reps 1000");
    assert_refused(2, "1 million runs", "sweep absent --nodes 1:1000:1 --reps 1001");
    assert_refused(1, "absent", "sweep absent --nodes 1:1000:1 --hop-time 1:1000:1 --reps 1");
    assert_refused(2, "1 million runs",
                   "sweep absent --nodes 1:1000:1 --hop-time 0:1000:1 --reps 1");
    assert_refused(2, "1 million runs", "sweep absent --hop-time 0:36525d:1ms");
    assert_refused(2, "1 million runs",
                   "size absent --target 1 --sites 1:1000:1 --hop-time 1:1000:1");
}

#define PRICE_HEADER "name,cores,memory_gb,price_per_hour"
#define OPTIMIZE "optimize --deadlines off --metric wait_max --at-most 1s --catalog prices.csv "

static double get_optimal_cost(const char *words) {
    return get_json_number(run_ok(CAP "plan " OPTIMIZE "--json --threads 2 %s", words),
                           "cost_per_hour");
}

TEST(optimize_options_and_existing_nodes) {
    write_file("prices.csv", PRICE_HEADER "\na,1,1,3\n");
    assert_near(get_optimal_cost(ONE_TASK " --max-mixes 100000 --reps 1000"), 3, 0);
    assert_refused(2, "limit of 100000", OPTIMIZE ONE_TASK " --max-mixes 100001");
    assert_refused(2, "limit of 1000", OPTIMIZE ONE_TASK " --reps 1001");
    assert_refused(2, "limit of 36525d", OPTIMIZE ONE_TASK " --time-limit 36526d");
    assert_near(get_optimal_cost(ONE_TASK " --catalog-filter name=a,$(seq -s, 62)"), 3, 0);
    assert_refused(2, "at most 63", OPTIMIZE ONE_TASK " --catalog-filter name=a,$(seq -s, 63)");
    assert_refused(1, "2 billion", OPTIMIZE "--workload accp --load 12000");
    write_file("f.csv", "count,cores,memory_gb\n16000000,1,1\n");
    assert_refused(1, "--fleet and one node of each catalog row exceed the limit of 16 million",
                   OPTIMIZE ONE_TASK " --fleet f.csv");
}

TEST(optimize_the_largest_tasks_and_nodes) {
    run_ok("(echo arrival,duration,cores,memory_gb; seq 1000 | sed 's/.*/0," CENTURY
           ",2000000,2097152/') >t");
    write_file("prices.csv", PRICE_HEADER "\na,2000000,2097152,1\n");
    assert_near(get_optimal_cost("t"), 1000, 0);
    write_file("prices.csv", PRICE_HEADER "\na,2000001,1,1\n");
    assert_refused(1, "prices.csv:2: cores '2000001' is above the limit", OPTIMIZE "t");
    write_file("prices.csv", PRICE_HEADER ",max_count\na,1,1,1,16000001\n");
    assert_refused(1, "limit of 16,000,000", OPTIMIZE "t");
}

/* A type with more cores has less memory, so none dominates another. At the limit, the command gets
 * as far as its output file. */
TEST(two_thousand_undominated_node_types) {
    static const int type_counts[] = {2000, 2001, 20000};
    for (size_t i = 0; i < 3; i++) {
        run_ok("(echo " PRICE_HEADER
               "; seq %d | awk '{ print $1 \",\" $1 \",\" 30000 - $1 \",1\" }')"
               " >prices.csv",
               type_counts[i]);
        assert_refused(1, i ? "limit of 2,000" : "absent/out.csv",
                       OPTIMIZE ONE_TASK " -o absent/out.csv");
    }
    run_ok("(echo " PRICE_HEADER "; seq 20000 | sed 's/.*/&,1,1,&/') >prices.csv");
    assert_near(get_optimal_cost(ONE_TASK), 1, 0);
}

/* Writes log.swf: `job_count` jobs that arrive `interval` seconds apart and wait for 500 s. */
static void write_log(int job_count, const char *interval, const char *duration, int core_count) {
    run_ok("seq %d | awk '{ printf \"%%d %%.0f 500 %s %d -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1\\n\", "
           "$1, $1 * %s }' >log.swf",
           job_count, duration, core_count, interval);
}

static double get_fitted_cores(void) {
    return get_json_number(run_ok(CAP "plan calibrate log.swf --json --threads 2"), "cores");
}

TEST(calibrate_the_shortest_longest_and_widest_logs) {
    write_log(999, "10", "5", 1);
    assert_refused(1, "needs 500", "calibrate log.swf");
    write_log(1000, "3158000", "5", 1);
    assert_near(get_fitted_cores(), 1, 0);
    write_log(1000, "3159000", "5", 1);
    assert_refused(1, "the limit is 100", "calibrate log.swf");
    write_log(1000, "10", "100", 200000);
    assert_near(get_fitted_cores(), 2000000, 0);
    write_log(1000, "10", "100", 200001);
    assert_refused(1, "2,000,010 cores is above the limit of 2 million", "calibrate log.swf");
    write_log(1000, "1", "3000000000", 1);
    write_file("f.csv", "cores,memory_gb\n1,1\n");
    assert_refused(1, "limit of 10,000 years", "calibrate log.swf --fleet f.csv");
}

TEST(a_calibration_file_of_16_mib) {
    const char *replay = "replay " ONE_TASK " --fleet f.csv --calibration";
    write_file("f.csv", "cores,memory_gb\n2,1\n");
    run_ok("printf '%%-16777216s' '{\"usable_capacity\": 0.5}' >at; (cat at; echo) >past");
    assert_near(get_json_number(run_ok(CAP "plan %s at --json", replay), "usable_capacity"), 0.5,
                0);
    assert_refused(1, "limit of 16 MiB", format_text("%s past", replay));
    assert_refused(1, "limit of 16 MiB", format_text("%s <(yes ' ')", replay));
    assert_refused(1, "limit of 64 levels", format_text("%s <(printf '[%%.0s' {1..65})", replay));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_line_of_one_mib),
        IN_SCRATCH(a_thousand_columns),
        IN_SCRATCH(json_64_levels_deep),
        IN_SCRATCH(two_billion_tasks),
        IN_SCRATCH(sixteen_million_nodes),
        IN_SCRATCH(sites_up_to_4096),
        IN_SCRATCH(a_span_of_100_years),
        IN_SCRATCH(ten_thousand_simulated_years),
        IN_SCRATCH(the_largest_task_and_node),
        IN_SCRATCH(a_larger_task_or_node),
        IN_SCRATCH(a_span_of_nothing),
        IN_SCRATCH(a_million_runs),
        IN_SCRATCH(optimize_options_and_existing_nodes),
        IN_SCRATCH(optimize_the_largest_tasks_and_nodes),
        IN_SCRATCH(two_thousand_undominated_node_types),
        IN_SCRATCH(calibrate_the_shortest_longest_and_widest_logs),
        IN_SCRATCH(a_calibration_file_of_16_mib),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
