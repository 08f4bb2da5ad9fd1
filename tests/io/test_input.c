/* Files as people save them, and files that are damaged or wrong. */
#include "support/tables.h"
#include "util/array.h"
#include "util/buffer.h"

#define EVENTS "$CASES/google-2011/task_events.csv"
#define SAMPLE "$SOURCE/traces/synthetic-accp-sample.csv.gz"

/* Filters that save a comma-separated table again. */
static const char *const resave_filters[] = {
    "sed '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/'",
    "tr '\\n' '\\r'",
    "tr , '\\t'",
    "sed 's/,/;/g; s/\\([0-9]\\)\\.\\([0-9]\\)/\\1,\\2/g'",
    "sed 's/[^,]*/\"&\"/g'",
    "sed 's/,/, /g'",
    "sed '1s/.*/\\U&/'",
    "sed -E '1s/([a-z])([A-Z])/\\1 \\2/g; 1s/_//g'",
    "sed '1s/^/,/; 1!s/^/7,/'",
    "sed '1s/.*/\"\",&/; 1!s/^/\"7\",/'",
    "sed -E '1!{s/(^|,)([0-9]{1,10})(,|$)/\\1\\2.0\\3/g}; s/,,/,NA,/g'",
    "sed '1s/^/My \"trace\", exported today\\n\\n/; 2s/$/\\n# checked\\n,,,\\n/'",
    "sed 's/$/,,/'",
    "awk 'NR == 1 { header = $0 } NR == 3 { print header } 1'",
    "head -c -1",
    "gzip",
    "(read -r line; echo \"$line\" | gzip; gzip; head -c 100 /dev/zero)",
};

static void check_resaved_variants(const char *original, const char *command) {
    write_file("t", original);
    const char *expected = run_ok("%s", command);
    write_file("original", original);
    for (size_t i = 0; i < sizeof resave_filters / sizeof *resave_filters; i++) {
        const char *result = run_ok("cat original | %s > t; %s", resave_filters[i], command);
        if (strcmp(result, expected) != 0)
            fail_msg("after %s:\n%s\nnot:\n%s", resave_filters[i], result, expected);
    }
}

TEST(resaved_traces_yield_identical_tasks) {
    const char *const tables[] = {
        run_ok("echo time,missing,job_id,task_index,machine,event_type,user,class,priority,"
               "cpu_request,memory_request,disk,constraint | cat - " EVENTS),
        "arrival,duration,cores,memory_gb,job,user\n5,1.5,2,,12,ann\n6,3,0.5,0.25,13,bob\n",
        "Time,ParentID,TaskID,JobType,NrmlTaskCores,NrmlTaskMem\n300,1,2,0,0.5,0.25\n"
        "600,1,2,0,0.25,0.5\n",
        "time,type,collection_id,instance_index,resource_request.cpus,resource_request.memory\n"
        "700000000,6,1,2,,0.5\n0,3,1,2,0.5,0.25\n",
        "JobID,Submit,Start,Elapsed,AllocCPUS,ReqMem\n"
        "7,2024-03-04T10:00:00,2024-03-04T10:00:09,00:01:00,2,1.5G\n"
        "8,2024-03-04T10:00:01,2024-03-04T10:00:09,00:02:00,4,\n",
        "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r\n1,0,5,60,4,1.5,-1,4,-1,2048,1,1,1,-1,-1,-1,-1,-1\n"
        "2,9,5,70,-1,1.5,-1,2,-1,-1,1,1,1,-1,-1,-1,-1,-1\n"};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        check_resaved_variants(tables[i], "plan convert t -o -");
    run_ok("(echo sep=,; cat " EVENTS ") | plan convert - -o - | cmp - <(plan convert " EVENTS
           " -o -)");
    run_ok("plan convert " EVENTS " -o a.csv && sed 's/^600000000,/6e+08,/; s/^700000000,/7e+08,/; "
           "s/^9223372036854775807/9.223372e+18/; s/^/0,/' " EVENTS
           " | plan convert - -o - | cmp - a.csv");
}

TEST(resaved_fleets_yield_identical_replay) {
    check_resaved_variants(
        "cores,memory_gb,ghz,count,site\n8,16.5,2.5,,1\n2,4,1,23,0\n",
        "plan replay $CASES/cooperation/tasks.csv --fleet ./t --tasks-out out.csv "
        "> /dev/null && cat out.csv");
}

static void check_arrival_interval(const char *first, const char *second, const char *interval) {
    write_file("t", format_text("arrival;duration\n%s;1\n%s;1\n", first, second));
    assert_tasks("t", "arrival", format_text("0;%s;", interval));
}

TEST(compact_dates_are_read_or_rejected) {
    check_arrival_interval("202403040930", "202403041005.0", "2100");
    check_arrival_interval("20240229235959", "20240301T000001Z", "2");
    assert_text_rejected("arrival,duration\n2.02403E+11,1\n",
                         "t:2: arrival '2.02403E+11' was round");
    assert_text_rejected("arrival,duration\n2024030409,1\n", "seconds or a date");
    assert_text_rejected("arrival,duration\n20240331,1\n20240401,1\n", "seconds or a date");
    assert_tasks("t --columns 'arrival=arrival*1'", "arrival", "0;70;");
    check_arrival_interval("20240331", "20240332", "1");
}

TEST(date_order_is_detected_or_rejected) {
    check_arrival_interval("03/04/2024", "13/04/2024", "864000");
    check_arrival_interval("03/04/2024", "03/14/2024", "864000");
    check_arrival_interval("03.04.2024", "04.04.2024 00:01", "86460");
    check_arrival_interval("3/3/24 11:59 PM", "4 Mar 2024 12:01:30 am", "150");
    assert_text_rejected("arrival,duration\n03/03/2024,1\n03/04/2024,1\n",
                         "t:3: arrival '03/04/2024' is ambiguous");
    assert_trace_rejected("t --skip-bad-rows", "is ambiguous");
    assert_text_rejected("arrival,duration\n13/03/2024,1\n03/14/2024,1\n",
                         "t:3: arrival '03/14/2024' has the month first");
    assert_text_rejected("arrival,duration\n45355.3958333333,1\n45355.5,1\n", "count of days");
    check_arrival_interval("45355.395", "45355.5", "0.105");
    /* The date that shows the order is several chunks into a pipe. */
    assert_contains(run_ok("(echo arrival,duration; yes 01/02/2024,1 | head -100000; "
                           "echo 01/13/2024,1) | plan convert - -o - | tail -1"),
                    "950400.000,");
}

TEST(corrupt_values_are_reported) {
    run_ok("sed 's/6000000001/6.25E+09/' " EVENTS " > t");
    assert_trace_rejected("t", "t:1: job ID '6.25E+09' was rounded");
    assert_text_rejected("arrival,duration\n0,\"1,200\"\n", "is ambiguous: its comma");
    assert_text_rejected("arrival;duration\n0;1.200,5\n", "has thousands separators");
    assert_text_rejected("arrival,duration\n0,1\n#DIV/0!,1\n", "t:3: arrival '#DIV/0!'");
    assert_text_rejected("arrival,duration,Arrival\n0,1,2\n", "two columns for 'arrival'");
}

TEST(malformed_rows_fail_or_are_skipped) {
    run_ok("gzip -dc " SAMPLE " | sed '30000s/,/,x,/; 40000s/^/y/' > t");
    assert_trace_rejected("t", "t:30000: ");
    const char *summary = read_import_summary("t --skip-bad-rows");
    assert_contains(summary, "2 malformed rows");
    assert_contains(summary, "the first was t:30000");
    run_ok("sed '1s/,0,dX/,9,dX/' " EVENTS " > t; sed '5s/,0,0$//' " EVENTS " > short");
    assert_trace_rejected("t", "t:1: event type '9' is above the limit of 8");
    assert_trace_rejected("short", "short:5: the row has 11 fields, where 13 are expected");
    assert_text_rejected("arrival,duration,user\n0,1,\"a\nb\"\n0,x,c\n", "t:4: duration 'x'");
    assert_text_rejected("arrival,duration,user\n0,1,\"a\n0,1,c\n", "t:2: a quote is never closed");
    assert_trace_rejected("t --skip-bad-rows", "a quote is never closed");
    run_ok("(echo arrival,duration,user; printf 0,1,; head -c 1100000 /dev/zero | tr '\\0' a) > t");
    assert_trace_rejected("t", "t:2: this line is longer than the limit of 1 MiB");
    run_ok("(echo arrival,duration,user; seq -f %%g,1,a 200; printf '0,1,a\\0\\0b\\n') > t");
    assert_trace_rejected("t", "t:202: the row holds a zero byte");
}

/* Files of several chunks, with irregular lines among the regular ones. */
TEST(vectorized_split_matches_portable_split) {
    static const char *const irregular_lines[] = {"",
                                                  "# note",
                                                  "#7,1,2,u",
                                                  ",,,",
                                                  "id,arrival,duration,user",
                                                  ("\xef\xbb\xbf"
                                                   "8,1,2,u"),
                                                  "9,1,2,u,,",
                                                  "9,1,2",
                                                  "9,1,2,u,x",
                                                  " 9, 1, 2, u",
                                                  "9,x,2,u",
                                                  "9,1,2,",
                                                  "\r"};
    struct test_rng rng = {1};
    for (int variant = 0; variant < 4; variant++) {
        struct buffer text = {};
        const char *line_end = (const char *[]){"\n", "\r\n", "\r", "\n"}[variant];
        buffer_printf(&text, "id,arrival,duration,user%s", line_end);
        for (int i = 0; i < 20000; i++) {
            if (next_random_int(&rng, 0, 30))
                buffer_printf(&text, "%d,%d,%d,%0*d", i, i, i % 7,
                              (int)next_random_int(&rng, 1, i % 999 ? 20 : 9000), i % 5);
            else if (variant == 3 && i > 15000)
                buffer_add_string(&text, "9,1,2,\"a,\nb\"");
            else
                buffer_add_string(
                    &text,
                    irregular_lines[next_random_int(&rng, 0, COUNT_OF(irregular_lines) - 1)]);
            buffer_add_string(&text, line_end);
        }
        write_file("t", buffer_string(&text));
        buffer_destroy(&text);
        run_ok("plan convert t --skip-bad-rows -o - > fast 2>&1; test $(wc -l < fast) -gt 19000;"
               "PLAN_VECTOR=portable plan convert t --skip-bad-rows -o - 2>&1 | cmp - fast");
    }
}

TEST(corrupt_gzip_is_rejected) {
    run_ok("head -c 300000 " SAMPLE " > cut; head -c -4 " SAMPLE " > tail; gzip < " EVENTS " > ok;"
           "(head -c -8 ok; printf 1234; tail -c 4 ok) > sum; (cat ok; echo junk) > junk");
    assert_trace_rejected("cut --skip-bad-rows", "cut: the gzip data is truncated");
    assert_trace_rejected("tail", "tail: the gzip data is truncated");
    assert_trace_rejected("- < cut", "standard input: the gzip data is truncated");
    assert_trace_rejected("sum --skip-bad-rows", "sum: the gzip data is corrupt");
    assert_trace_rejected("junk", "junk: the gzip data is corrupt");
}

TEST(unsupported_tables_are_identified) {
    const char *const cases[][2] = {
        {"0,,33,0,dXNlcg==,2,am9iIG5hbWU=,bG9naWNhbA==\n", "job_events table"},
        {"0,5,0,cGxhdGZvcm0gbmFtZQ==,0.5,0.25\n", "machine_events table, which --fleet"},
        {"600,900,33,0,41,0,0.06,0.07,0,0,0.06,0,0,0.03,0,2.4,0.007,0,1,0\n", "task_usage table"},
        {"600,900,33,0,41,0,0.06,0.07,0,0,0.06,0,0,0.03,0,2.4,0.007,0,1\n", "task_usage table"},
        {"0,33,0,3,YXR0cmlidXRlIG5hbWU=,1\n", "task_constraints table"},
        {"0,5,YXR0cmlidXRlIG5hbWU=,2,0\n", "machine_attributes table"},
        {"{\"start_time\":\"0\",\"end_time\":\"9\",\"collection_id\":\"1\"}\n", "instance_usage"},
        {"{\"time\":\"0\",\"type\":\"0\",\"collection_id\":\"1\",\"user\":\"u\"}\n",
         "collection_events table"},
        {"{\"time\":\"0\",\"machine_id\":\"1\",\"type\":\"1\",\"platform_id\":\"p\"}\n",
         "machine_events table"},
        {",time,instance_events_type,collection_id,event\n", "Kaggle"},
        {"cores,memory_gb,count\n4,8,2\n", "this is a fleet file"},
        {"PK\x03\x04", "a zip archive or a workbook"},
        {"\xff\xfe"
         "a",
         "UTF-16"},
        {"[{\"time\":0}]\n", "a JSON array"},
        {"Time ParentID TaskID NrmlTaskCores\n",
         "as 'google-2010', the header lacks a column named 'NrmlTaskMem'"},
        {"Dear reader,\n", "fit no known format"},
        {"", "t is empty"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_text_rejected(cases[i][0], cases[i][1]);
    assert_trace_rejected("missing.csv", "cannot read missing.csv");
    assert_trace_rejected(EVENTS " --format swf", "in the format google-2011, not swf");
    assert_trace_rejected(EVENTS " $CASES/cooperation/tasks.csv", "as the first one is");
    run_fails(2, "google-2011", "plan convert " EVENTS " --format gogle-2011 -o out");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(resaved_traces_yield_identical_tasks),
        IN_SCRATCH(resaved_fleets_yield_identical_replay),
        IN_SCRATCH(compact_dates_are_read_or_rejected),
        IN_SCRATCH(date_order_is_detected_or_rejected),
        IN_SCRATCH(corrupt_values_are_reported),
        IN_SCRATCH(malformed_rows_fail_or_are_skipped),
        IN_SCRATCH(vectorized_split_matches_portable_split),
        IN_SCRATCH(corrupt_gzip_is_rejected),
        IN_SCRATCH(unsupported_tables_are_identified),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
