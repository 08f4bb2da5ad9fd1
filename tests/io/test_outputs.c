/* What is promised about output files, and about text that comes from users and traces. */
#include "support/support.h"

#include "util/array.h"

#define BUSY "--workload accp --length 10m"

/* Each writes more than 8 kB to the file named after it. */
static const char *const writers[] = {"plan replay " BUSY " --tasks-out",
                                      "plan convert " BUSY " -o",
                                      "plan generate accp --length 10m -o"};

#define NAME "=1+1 <b>&|*x*'; DROP VIEW runs; --"
#define WITHOUT_CODE_BLOCKS " | sed '/^ *```/,/^ *```/d'"
#define NAME_FOR_SHELL "\"" NAME "\""

TEST(failed_write_preserves_the_existing_file) {
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        run_fails(1, "cannot write new.csv.gz", "ulimit -f 8; %s new.csv.gz", writers[i]);
        write_file("old.csv", "precious");
        run_fails(1, "cannot write old.csv", "ulimit -f 8; %s old.csv", writers[i]);
        assert_string_equal(run_ok("ls -A; cat old.csv"), "old.csv\nprecious");
    }
}

TEST(failed_report_creates_no_file) {
    run_ok("plan replay " BUSY "; mkdir out");
    run_fails(1, "cannot write", "ulimit -f 2; plan report -o out/report.md");
    assert_string_equal(run_ok("ls -A out"), "");
}

TEST(killed_writer_creates_no_target_file) {
    run("plan generate accp --length 14d -o big.csv.gz & "
        "until ls -A | grep -q big; do kill -0 $! || exit; sleep 0.01; done; kill -9 $!; wait");
    assert_contains(run_ok("ls -A"), ".part");
    assert_false(file_exists("big.csv.gz"));
}

TEST(interrupted_writer_removes_its_temporary_file) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        run_with_status(
            128 + signals[i],
            "set -m; env --default-signal plan generate accp --length 14d -o big.csv.gz & set +m; "
            "until [ -e .big*.part ]; do kill -0 $!; sleep 0.01; done; kill -%d $!; wait $!",
            signals[i]);
        assert_string_equal(run_ok("ls -A"), "");
    }
    run_with_status(128 + SIGPIPE, "env --default-signal plan replay " BUSY
                                   " --nodes-out n.csv --tasks-out - | true");
    assert_string_equal(run_ok("ls -A"), "");
}

TEST(database_failure_creates_no_output_file) {
    run_fails(1, "nowhere", "plan replay " BUSY " --tasks-out tasks.csv --db nowhere/plan.db");
    assert_string_equal(run_ok("ls -A"), "");
}

TEST(output_never_replaces_an_input) {
    static const char *const names[] = {"in/t.csv", "./in/../in/t.csv", "soft.csv", "hard.csv"};
    run_ok("mkdir in; printf 'arrival,duration\\n0,5\\n' >in/t.csv; ln -s in/t.csv soft.csv; "
           "ln in/t.csv hard.csv; printf 'cores,memory_gb\\n1,1\\n' >f.csv; plan replay in/t.csv");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        run_fails(2, "is an input", "plan replay in --tasks-out %s", names[i]);
        run_fails(2, "is an input", "plan convert in/t.csv -o %s", names[i]);
    }
    run_fails(2, "is an input", "plan convert - -o in/t.csv <in/t.csv");
    run_fails(2, "is an input", "plan generate --like in/t.csv -o in/t.csv");
    run_fails(2, "is an input", "plan replay in --fleet f.csv --tasks-out f.csv");
    run_with_status(2, "plan report -o in/t.csv");
    assert_string_equal(run_ok("cat in/t.csv f.csv"),
                        "arrival,duration\n0,5\ncores,memory_gb\n1,1\n");
}

TEST(output_never_replaces_a_database) {
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        run_fails(2, "is a database", "%s ./plan.db", writers[i]);
    run_ok("plan replay " BUSY " --db other.db; cp other.db before");
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        run_fails(2, "is a database", "%s other.db", writers[i]);
    run_fails(2, "would be replaced", "plan report --db other.db -o other.db");
    run_ok("cmp other.db before");
}

TEST(full_standard_output_fails) {
    run_fails(1, "standard output", "plan sweep " BUSY " --reps 1 >/dev/full");
    run_fails(1, "standard output", "plan query experiments --json >/dev/full");
    run_fails(1, "standard output", "plan convert " BUSY " -o - >/dev/full");
}

TEST(names_are_escaped_in_sql_json_csv_and_markdown) {
    const char *query = "plan query 'SELECT name FROM experiments' --print";
    run_ok("plan sweep " BUSY " --reps 1 --name " NAME_FOR_SHELL);
    assert_string_equal(run_ok("sqlite3 plan.db 'SELECT name FROM experiments JOIN runs USING "
                               "(experiment)'"),
                        NAME "\n");
    assert_string_equal(run_ok("%s csv", query), "name\n\"'" NAME "\"\n");
    assert_string_equal(run_ok("%s json", query), "[{\"name\": \"" NAME "\"}]\n");
    assert_contains(run_ok("%s markdown", query), "=1+1 &#60;b&#62;&#38;\\|\\*x\\*");
    run_ok("plan report --experiment " NAME_FOR_SHELL);
}

TEST(invalid_bytes_yield_valid_json_without_control_codes) {
    run_ok("plan replay " BUSY " --name $'a\"\\\\\\n\\e[2J\\xff'");
    run_ok("plan query 'SELECT name FROM experiments' --json >out.json");
    assert_string_equal(read_file("out.json"),
                        "[{\"name\": \"a\\\"\\\\\\u000a\\u001b[2J\xef\xbf\xbd\"}]\n");
    assert_not_contains(run_ok("plan query experiments"), "\033");
}

TEST(fleet_name_is_escaped_in_tables_and_figures) {
    run_ok("printf 'name,count,cores,memory_gb\\n<b>&|x,9,2,4\\n' | tee '<b>&|.csv' >plain.csv");
    const char *options = BUSY " --fleet '<b>&|.csv,plain.csv' --print markdown";
    assert_not_contains(run_ok("plan size %s --metric hit_rate --target 0.1", options), "<b>");
    assert_not_contains(run_ok("plan sweep %s --nodes 5,9 --reps 2" WITHOUT_CODE_BLOCKS, options),
                        "<b>");
    assert_not_contains(
        run_ok("plan replay " BUSY " --fleet '<b>&|.csv' --print markdown" WITHOUT_CODE_BLOCKS),
        "<b>");
    run_ok("plan report --all -o report.md");
    const char *figures = run_ok("cat *.svg");
    assert_contains(figures, "&#60;b&#62;&#38;");
    assert_not_contains(figures, "<b>");
    /* Outside the fenced commands, where Markdown takes everything as it is. */
    assert_not_contains(run_ok("sed '/^```/,/^```/d' report.md"), "<b>");
}

TEST(csv_escaping_round_trips) {
    write_file("t.csv",
               "arrival,duration,id,job,user\n0,5,=A1,@job,+user=\n1,5,-2+3,\"a,\"\"b\",''=x\n");
    run_ok("plan convert t.csv -o once.csv; plan convert once.csv -o twice.csv; cmp once.csv "
           "twice.csv");
    run_ok("plan replay twice.csv --tasks-out tasks.csv");
    assert_contains(read_file("once.csv"), ",'+user=");
    assert_contains(read_file("tasks.csv"), "0,'=A1,'@job,");
    assert_contains(read_file("tasks.csv"), "1,'-2+3,\"a,\"\"b\",");
    assert_contains(run_ok("plan analyze twice.csv --json"), "\"+user=\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(failed_write_preserves_the_existing_file),
        IN_SCRATCH(failed_report_creates_no_file),
        IN_SCRATCH(killed_writer_creates_no_target_file),
        IN_SCRATCH(interrupted_writer_removes_its_temporary_file),
        IN_SCRATCH(database_failure_creates_no_output_file),
        IN_SCRATCH(output_never_replaces_an_input),
        IN_SCRATCH(output_never_replaces_a_database),
        IN_SCRATCH(full_standard_output_fails),
        IN_SCRATCH(names_are_escaped_in_sql_json_csv_and_markdown),
        IN_SCRATCH(invalid_bytes_yield_valid_json_without_control_codes),
        IN_SCRATCH(fleet_name_is_escaped_in_tables_and_figures),
        IN_SCRATCH(csv_escaping_round_trips),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
