/* The rules that turn Google's 2011 task events into runs. */
#include "support/tables.h"

#define REAL "$PLAN_TRACES/google-2011/task_events"
#define SAMPLE "$SOURCE/traces/synthetic-accp-sample.csv.gz"

/* Each of the ";"-separated events is "seconds job code", with any of "cpu memory index". */
static void write_events(const char *path, const char *events) {
    run_ok("echo '%s' | tr ';' '\\n' | awk '{ printf \"%%.0f,,%%s,%%d,,%%s,u,0,2,%%s,%%s,0,0\\n\", "
           "$1 * 1e6, $2, $6, $3, $4, $5 }' > %s",
           events, path);
}

TEST(example_yields_expected_tasks) {
    const char *source = "$CASES/google-2011/task_events.csv";
    assert_tasks(source, "job arrival duration cores memory_gb",
                 run_ok("awk -F, 'NR > 1 { printf \"%%s,%%g,%%g,%%g,%%.10g;\", $1, $2, $3, $4, "
                        "$5 / 1024 }' $CASES/google-2011/expected-tasks.csv"));
    assert_tasks(source, "backlog cut_short ending wait",
                 "1,0,evict,50;1,0,finish,0;0,0,finish,2;0,0,fail,80;0,1,running,0;");
    const char *summary = read_import_summary(source);
    assert_contains(summary, "5 tasks over 5 min, from 20 rows");
    assert_contains(summary, "2 never ran; 1 ended without a start");
    assert_contains(summary, "1 row dated after the trace");
    assert_contains(summary, "1 changed its request while running");
}

TEST(every_terminal_event_ends_a_run) {
    write_events("t", "600 1 1;601 1 2;602 1 1;604 1 3;605 1 1;608 1 4;609 1 1;613 1 5;614 1 1;"
                      "619 1 6");
    assert_tasks("t", "duration ending", "1,evict;2,fail;3,finish;4,kill;5,lost;");
}

TEST(arrival_is_the_first_row_of_the_wait) {
    write_events("t", "600 1 0;610 1 0;620 2 7;630 3 1;640 1 1;640 2 1;650 1 4");
    assert_tasks("t", "job arrival wait", "1,0,40;2,20,20;3,30,0;");
}

TEST(last_known_request_is_scaled) {
    write_events("t", "600 1 0 0.5 0.25;601 1 7 0.25;602 1 1;603 1 4 0.125;604 1 0;605 1 1;"
                      "606 1 4;607 2 1;608 2 4");
    assert_tasks("t", "cores memory_gb", "8,16;4,16;0,0;");
    assert_tasks("t --machine-cores 4 --machine-memory 8GB", "cores memory_gb", "1,2;0.5,2;0,0;");
}

TEST(time_zero_marks_backlog) {
    write_events("t", "0 1 0;0 1 1;0 2 0;600 3 0;600 3 1;605 2 1;610 1 4");
    assert_tasks("t", "job arrival duration backlog cut_short", "1,0,10,1,0;2,0,5,1,1;3,0,10,0,1;");
    assert_tasks("t --backlog drop", "job", "3;");
    assert_contains(read_import_summary("t --backlog drop"), "2 running at trace start");
}

TEST(time_below_600_seconds_means_a_clock_from_zero) {
    write_events("t", "0 1 0;0 1 1;0 2 0;20 2 1;200 1 4;900 2 4");
    assert_tasks("t", "job arrival wait duration backlog", "1,0,0,200,;2,0,20,880,;");
    run_ok("tac t | sort -s -t, -k6,6n > unsorted");
    assert_tasks("unsorted", "job arrival wait duration", "1,0,0,200;2,0,20,880;");
}

TEST(restart_ends_the_run) {
    write_events("t", "600 1 1;610 1 0;615 1 1;635 1 1;665 1 4");
    assert_tasks("t", "arrival duration ending", "0,10,restart;10,20,restart;35,30,finish;");
}

TEST(each_wait_without_a_run_counts_once) {
    write_events("t", "600 1 0;601 1 0;602 1 7;603 1 5;604 1 0;605 2 1;606 2 4");
    assert_contains(read_import_summary("t"), "left out: 2 never ran ");
    write_events("t", "600 1 0;700 2 2");
    assert_trace_rejected("t",
                          "no run to replay in 2 rows; left out: 1 never ran; 1 ended without");
}

TEST(equal_arrivals_sort_by_job_index_and_start) {
    write_events("t", "600.0001 10 1 1 1 0;600.0002 9 1 1 1 10;600.0003 9 1 0.5 1 2;"
                      "600.0004 9 1 0.25 1 2;601 9 4 1 1 2");
    assert_tasks("t", "job id cores", "9,2,16;9,2,8;9,10,32;10,0,32;");
}

TEST(unmodelled_requests_are_counted) {
    write_file("t", "600000000,,1,0,,1,u,0,2,1,1,0.001,1\n600000000,,2,0,,1,u,0,2,1,1,0,1\n"
                    "700000000,,2,0,,4,u,0,2,1,1,0,1\n");
    assert_contains(read_import_summary("t"), "2 have placement constraints; 1 asks for disk");
    write_file("t", "0,,1,0,,1,u,0,2,1,1,0.001,1\n600000000,,2,0,,1,u,0,2,1,1,0.001,0\n"
                    "650000000,,1,0,,8,u,0,2,1,1,0.001,1\n700000000,,2,0,,4,u,0,2,1,1,0,1\n");
    assert_contains(read_import_summary("t"), "2 ask for disk; 1 changed its request");
    assert_contains(read_import_summary("t --backlog drop"), "not modelled: 1 asks for disk ");
}

TEST(parts_are_joined_and_must_be_contiguous) {
    write_events("part-00000-of-00500.csv", "600 1 1");
    write_events("part-00001-of-00500.csv", "700 1 4;710 2 1;720 2 4");
    write_events("part-00002-of-00500.csv", "800 3 1;810 3 4");
    assert_tasks("part-*", "duration", "100;10;10;");
    assert_tasks("$(ls -r part-*)", "duration", "100;10;10;");
    assert_not_contains(read_import_summary("part-*"), "excerpt");
    assert_contains(read_import_summary("part-00001* part-00002*"),
                    "Read from part 0 with --from 100s");
    assert_trace_rejected("part-00000* part-00002*", "part 1 is missing between");
    assert_trace_rejected("part-00000* part-00000*", "given twice");
}

TEST(window_clips_runs) {
    write_events("t", "600 1 1;600 2 1;610 2 4;615 3 0;625 3 1;630 4 1;635 4 4;638 5 0;645 5 1;"
                      "650 6 1;700 1 4");
    assert_tasks("t --from 20s --until 40s", "job arrival duration wait backlog cut_short",
                 "1,0,20,0,1,1;3,0,15,5,1,1;4,10,5,0,0,0;");
    assert_contains(read_import_summary("t --from 20s --until 40s"),
                    "3 outside --from and --until");
    assert_tasks("t --from 20s --until 40s --backlog drop", "job", "4;");
    assert_tasks("t --from 10s --until 11s", "job", "1;");
    assert_trace_rejected("t --from 1h", "past the end of the trace");
    run_fails(2, "--until must be later", "plan convert t --from 20s --until 10s -o out");
}

/* Rows of one time must keep their order, so whole seconds are shuffled. */
TEST(result_is_independent_of_row_order_and_threads) {
    run_ok("plan convert " SAMPLE " --threads 1 -o one.csv && gzip -dc " SAMPLE " |"
           "awk -F, '{ print int($1 / 1e6) * 7919 %% 1009 \"\\t\" $0 }' | sort -s -n -k1,1 |"
           "cut -f2 > shuffled && ! sort -c -s -n -t, -k1,1 shuffled");
    for (int threads = 2; threads <= 8; threads *= 4)
        run_ok("plan convert " SAMPLE " --threads %d -o - | cmp - one.csv &&"
               "plan convert shuffled --threads %d -o - | cmp - one.csv",
               threads, threads);
    run_ok("PLAN_VECTOR=portable plan convert " SAMPLE " -o - | cmp - one.csv");
    run_ok("cat shuffled | plan convert - -o - | cmp - one.csv");
}

/* A row that ends as an earlier one of its job does takes a shortcut, unless an index column
 * precedes its fields. */
TEST(repeated_suffixes_equal_the_general_parser) {
    run_ok("awk 'BEGIN { srand(7); for (i = 0; i < 20000; i++) {"
           "job = int(rand() * 40); variant = job + (rand() < 0.03);"
           "printf \"%%.0f,%%s,%%.0f,%%d,%%s,%%d,%%s,0,%%d,%%s,0.%%d,0,%%d%%s\\n\","
           "6e8 + i ^ 3, rand() < 0.1 ? 2 : \"\", job ^ 10, int(rand() * 12) ^ (job %% 10),"
           "rand() < 0.5 ? i : \"\", rand() * 9, job == 3 ? \"\\\"a,b\\\"\" : \"u\" variant,"
           "variant %% 12, job %% 7 ? \"0.0\" variant : \"\", variant, job %% 2, job %% 5 ? \"\" : "
           "\"\\r\" } }' > plain");
    run_ok("{ echo ,time,missing,job,task_idx,machine,event,user,scheduling class,priority,cpu,"
           "memory,disk,constraint; awk '{ print NR - 1 \",\" $0 }' plain; } > indexed &&"
           "plan convert plain -o a.csv && plan convert indexed -o - | cmp - a.csv &&"
           "test $(wc -l < a.csv) -gt 2000");
    run_ok("sed '15000s/^[0-9]*/9999999999999999999999/' plain > bad");
    assert_trace_rejected("bad", "bad:15000: time");
}

TEST(real_trace_has_expected_totals) {
    require_real_traces();
    const char *json = run_ok("plan analyze " REAL " --json");
    assert_near(get_json_number(json, "rows"), 1086990, 0);
    assert_near(get_json_number(json, "tasks"), 402195, 0);
    assert_near(get_json_number(json, "never_ran"), 18890, 0);
    assert_near(get_json_number(json, "core_hours"), 2006508, 0.5);
    assert_near(get_json_number(json, "gb_hours"), 2973663, 0.5);
    assert_near(get_json_number(json, "peak_cores"), 248624, 0.5);
    assert_near(get_json_number(json, "peak_memory_gb"), 376744, 0.5);
    run_ok("plan convert " REAL " -o folder.csv && cat " REAL "/* > one.gz &&"
           "plan convert " REAL "/* -o - | cmp - folder.csv &&"
           "plan convert one.gz -o - | cmp - folder.csv &&"
           "cat one.gz | plan convert - -o - | cmp - folder.csv");
    assert_string_equal(run_ok("grep -c ,running, folder.csv"), "144793\n");
    assert_contains(read_import_summary(REAL "/part-0000[345]*"), "This is an excerpt");
}

/* These rows hold no run, so each is followed by a SCHEDULE of its own. */
TEST(real_resaved_rows_equal_the_original) {
    require_real_traces();
    const char *resaved = "$PLAN_TRACES/resaved/header_task_events_sample.csv";
    assert_trace_rejected(resaved, "no run to replay in 20,000 rows; left out: 20,000 never ran");
    assert_trace_rejected("$PLAN_TRACES/resaved/pandas_index_evictedtasks.csv",
                          "130 ended without");
    run_ok("head -20000 <(gzip -dc " REAL "/part-00000*) > original &&"
           "awk -F, '{ print \"700000000,,\" $3 \",\" $4 \",,1,,,,,,,\" }' original > starts &&"
           "plan convert original starts -o a.csv && plan convert %s starts -o - | cmp - a.csv",
           resaved);
    assert_trace_rejected("$PLAN_TRACES/google-2011/job_events", "Google's job_events table");
    assert_trace_rejected("$PLAN_TRACES/google-2011/machine_events", "which --fleet takes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(example_yields_expected_tasks),
        IN_SCRATCH(every_terminal_event_ends_a_run),
        IN_SCRATCH(arrival_is_the_first_row_of_the_wait),
        IN_SCRATCH(last_known_request_is_scaled),
        IN_SCRATCH(time_zero_marks_backlog),
        IN_SCRATCH(time_below_600_seconds_means_a_clock_from_zero),
        IN_SCRATCH(restart_ends_the_run),
        IN_SCRATCH(each_wait_without_a_run_counts_once),
        IN_SCRATCH(equal_arrivals_sort_by_job_index_and_start),
        IN_SCRATCH(unmodelled_requests_are_counted),
        IN_SCRATCH(parts_are_joined_and_must_be_contiguous),
        IN_SCRATCH(window_clips_runs),
        IN_SCRATCH(result_is_independent_of_row_order_and_threads),
        IN_SCRATCH(repeated_suffixes_equal_the_general_parser),
        IN_SCRATCH(real_trace_has_expected_totals),
        IN_SCRATCH(real_resaved_rows_equal_the_original),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
