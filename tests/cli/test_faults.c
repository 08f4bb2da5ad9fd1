/* Fails the Nth allocation or write of a small run. The command must then name the cause and exit
 * with status 1, or produce the same output as without the fault. In both cases the database must
 * be intact, and each output file complete or absent.
 *
 * Where a command makes more calls than the *_TRIALS limits, an evenly spaced sample of them fails.
 * PLAN_EVERY_FAULT=1 fails every call, and takes many minutes. */
#include "support/support.h"

#include "faults/directory_snapshot.h"
#include "faults/inject.h"
#include "sched/policies.h"
#include "store/pending_results.h"
#include "util/array.h"
#include "util/string_table.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#define SEEDS PLAN_SOURCE "/tests/fuzz/seeds/"
#define TINY_WORKLOAD "--workload accp --length 3s --nodes 6"
/* It spans 12 ms, so that a run stores few rows of `timeline`. */
#define SHORT_TRACE "brief.csv --fleet fleet.csv --sites 1"
#define COPY_SHORT_TRACE "cp $CASES/database/tasks.csv brief.csv && cp $CASES/database/fleet.csv ."

#ifdef PLAN_SANITIZED
enum { MODEL_TRIALS = 200, COMMAND_TRIALS = 60, WRITE_TRIALS = 10, SQLITE_TRIALS = 10 };
#else
enum { MODEL_TRIALS = 1000, COMMAND_TRIALS = 300, WRITE_TRIALS = 40, SQLITE_TRIALS = 30 };
#endif

constexpr size_t PENDING_TRIALS = WRITE_TRIALS / 3;

/* A command, and its results without a fault. */
struct fault_case {
    const char *command;
    bool stores_incrementally;
    struct injection_result expected;
    struct directory_snapshot before;
    struct directory_snapshot after;
    struct string_table rows_before;
    struct string_table rows_after;
};

static int add_row(void *rows, int count, char **values, char **columns) {
    struct buffer row = {0};
    /* These identifiers depend on the order in which runs finish. */
    for (int i = 0; i < count; i++)
        if (strcmp(columns[i], "run") != 0 && strcmp(columns[i], "result") != 0)
            buffer_printf(&row, "%s|", values[i] ? values[i] : "NULL");
    string_table_add(rows, buffer_text(&row));
    buffer_destroy(&row);
    return 0;
}

/* Each row of each table, as text. Opening the file rolls back what a failed writer left. */
static struct string_table read_database_rows(void) {
    struct string_table rows = {0};
    sqlite3 *connection;
    char sql[200];
    if (sqlite3_open_v2("plan.db", &connection, SQLITE_OPEN_READWRITE, nullptr) == SQLITE_OK)
        assert_int_equal(sqlite3_exec(connection,
                                      "SELECT 'damaged', * FROM pragma_integrity_check WHERE "
                                      "integrity_check != 'ok'",
                                      add_row, &rows, nullptr),
                         SQLITE_OK);
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        const char *table = table_schemas[i].name;
        snprintf(sql, sizeof sql, "SELECT '%s', * FROM %s", table, table);
        sqlite3_exec(connection, sql, add_row, &rows, nullptr);
    }
    sqlite3_exec(connection, "SELECT * FROM runs", add_row, &rows, nullptr);
    sqlite3_close(connection);
    return rows;
}

static bool has_row(const struct string_table *rows, struct string_view row) {
    for (uint32_t i = 0; i < rows->count; i++)
        if (string_view_equals(string_table_get(rows, i), row))
            return true;
    return false;
}

/* Whether each row of `subset` is in `superset`. `ignores_configurations` exempts the rows of
 * configurations, which change as their runs are stored. */
static bool is_subset(const struct string_table *subset, const struct string_table *superset,
                      bool ignores_configurations) {
    for (uint32_t i = 0; i < subset->count; i++) {
        struct string_view row = string_table_get(subset, i);
        if (!has_row(superset, row) &&
            !(ignores_configurations && string_view_matches_name(string_view_next_token(&row, '|'),
                                                                 table_schemas[TABLE_CONFIG].name)))
            return false;
    }
    return true;
}

static const char *find_database_defect(const struct fault_case *fault_case, bool succeeded) {
    struct string_table rows = read_database_rows();
    const bool is_complete = is_subset(&fault_case->rows_after, &rows, false);
    const bool may_be_partial = !succeeded && (fault_case->stores_incrementally ||
                                               rows.count == fault_case->rows_before.count);
    const char *fault =
        !is_subset(&fault_case->rows_before, &rows, false)       ? "earlier results are lost"
        : !is_subset(&rows, &fault_case->rows_after, !succeeded) ? "a stored row is wrong"
        : !is_complete && !may_be_partial                        ? "results are stored partially"
                                                                 : nullptr;
    string_table_destroy(&rows);
    return fault;
}

static const char *find_file_defect(const struct fault_case *fault_case,
                                    const struct directory_snapshot *current, bool succeeded) {
    bool database_differs = false;
    for (size_t i = 0; i < current->count; i++) {
        const struct snapshot_file *file = &current->files[i];
        if (snapshot_contains_file(&fault_case->after, file) ||
            (!succeeded && snapshot_contains_file(&fault_case->before, file)))
            continue;
        if (strncmp(file->name, "plan.db", strlen("plan.db")) != 0)
            return format_text("%s is wrong or partial", file->name);
        database_differs = true;
    }
    const struct directory_snapshot *required =
        succeeded ? &fault_case->after : &fault_case->before;
    for (size_t i = 0; i < required->count; i++)
        if (!snapshot_find_file(current, required->files[i].name))
            return format_text("%s is missing", required->files[i].name);
    return database_differs ? find_database_defect(fault_case, succeeded) : nullptr;
}

static bool names_cause(const char *message, enum fault fault) {
    return fault < FAULT_WRITE ? strstr(message, "memory") != nullptr
                               : strstr(message, "No space left") || strstr(message, "disk ");
}

static size_t get_stride(size_t call_count, size_t max_trials) {
    return getenv("PLAN_EVERY_FAULT") ? 1 : (call_count - 1) / max_trials + 1;
}

static const char *find_defect(const struct fault_case *fault_case, enum fault fault,
                               const struct injection_result *result,
                               const struct directory_snapshot *current) {
    const bool succeeded = result->status == fault_case->expected.status;
    if (succeeded && strcmp(result->out, fault_case->expected.out) != 0)
        return "its output is wrong";
    if (succeeded && strcmp(result->err, fault_case->expected.err) != 0)
        return "its notes or warnings are wrong";
    if (!succeeded && result->status != STATUS_FAILED)
        return "the status is not 1";
    if (!succeeded && !names_cause(result->err, fault))
        return "the message does not name the cause";
    return find_file_defect(fault_case, current, succeeded);
}

static void check_fault(const char *command, enum fault fault, size_t max_trials) {
    struct fault_case fault_case = {format_text("%s --threads 1", command),
                                    strstr(command, "sweep") || strstr(command, "size") ||
                                        strstr(command, "optimize")};
    struct directory_snapshot current = {0};
    size_t defect_count = 0;
    snapshot_capture(&fault_case.before);
    fault_case.rows_before = read_database_rows();
    fault_case.expected = run_with_fault(fault_case.command, fault, 0);
    snapshot_capture(&fault_case.after);
    fault_case.rows_after = read_database_rows();
    snapshot_restore(&fault_case.before, &fault_case.after);
    const size_t call_count = fault_case.expected.call_count;
    if (fault_case.expected.status == STATUS_FAILED || fault_case.expected.status == STATUS_USAGE ||
        !call_count)
        fail_msg("plan %s\nmade %zu such calls, and printed: %s", command, call_count,
                 fault_case.expected.err);
    const size_t stride = get_stride(call_count, max_trials);
    for (size_t call_number = call_count % stride + 1; call_number <= call_count;
         call_number += stride) {
        struct injection_result result = run_with_fault(fault_case.command, fault, call_number);
        snapshot_capture(&current);
        const char *defect = find_defect(&fault_case, fault, &result, &current);
        if (defect && defect_count++ < 3)
            print_error("plan %s\nwith fault %d at call %zu of %zu, %s; status %d: %s\n", command,
                        fault, call_number, call_count, defect, result.status, result.err);
        snapshot_restore(&fault_case.before, &current);
        injection_result_destroy(&result);
    }
    injection_result_destroy(&fault_case.expected);
    string_table_destroy(&fault_case.rows_before);
    string_table_destroy(&fault_case.rows_after);
    snapshot_destroy(&fault_case.before);
    snapshot_destroy(&fault_case.after);
    snapshot_destroy(&current);
    assert_int_equal(defect_count, 0);
}

/* Excludes storing, which does not depend on the model and would take most of the time. */
static void check_model_allocations(const char *command) {
    check_fault(command, FAULT_MODEL_ALLOCATION, MODEL_TRIALS);
}

static void check_all_faults(const char *command) {
    check_fault(command, FAULT_ALLOCATION, COMMAND_TRIALS);
    check_fault(command, FAULT_SQLITE_ALLOCATION, SQLITE_TRIALS);
    check_fault(command, FAULT_WRITE, WRITE_TRIALS);
    check_fault(command, FAULT_DISK_FULL, WRITE_TRIALS);
}

TEST(database_creation_handles_faults) {
    run_ok(COPY_SHORT_TRACE);
    check_all_faults("replay " SHORT_TRACE " --nodes 2 --json");
}

TEST(storing_commands_handle_faults) {
    run_ok(COPY_SHORT_TRACE " && plan replay " SHORT_TRACE " --nodes 2 && echo old >tasks.csv");
    check_all_faults("replay " SHORT_TRACE
                     " --nodes 3 --uptime 1h --tasks-out tasks.csv --nodes-out nodes.csv.gz");
    check_all_faults("sweep " SHORT_TRACE " --nodes 1,2 --reps 2");
    check_all_faults("size " SHORT_TRACE " --target 0.7 --metric hit_rate --reps 2");
    check_all_faults("analyze brief.csv");
    write_file("prices.csv", "name,cores,memory_gb,price_per_hour,committed_price_per_hour\none,1,"
                             "1,1,0.6\ntwo,2,2,1.5,\n");
    const char *optimize = "optimize brief.csv --catalog prices.csv --catalog-filter name=one,two "
                           "--target 0.7 --max-mixes 4 -o out.csv";
    check_all_faults(optimize);
    check_fault(optimize, FAULT_GLPK_ALLOCATION, SQLITE_TRIALS);
    run_ok("plan %s", optimize);
    check_fault("report", FAULT_ALLOCATION, WRITE_TRIALS);
}

/* Treats every result of source.db as uncommitted. */
static bool save_source_results(struct error *error) {
    struct database source = {};
    size_t result_count;
    bool ok = database_open(&source, "source.db", ACCESS_WRITE, error);
    source.path = "plan.db";
    source.first_uncommitted_result = 1;
    ok = ok && save_pending_results(&source, &result_count, error);
    database_close(&source);
    return ok;
}

static bool restore_results(struct error *error) {
    struct database database = {};
    const bool ok = database_open(&database, "plan.db", ACCESS_WRITE, error) &&
                    restore_pending_results(&database, error);
    database_close(&database);
    return ok;
}

/* Restores the pending file without a fault, and returns the rows of plan.db. */
static struct string_table read_restored_rows(void) {
    struct error error;
    assert_succeeds(restore_results(&error));
    assert_int_not_equal(access("plan.db" PENDING_SUFFIX, F_OK), 0);
    return read_database_rows();
}

/* Whatever call of `step` fails, the next experiment finds all results or the earlier ones. */
static void check_pending_step(bool (*step)(struct error *error), enum fault fault) {
    struct error error;
    struct directory_snapshot before = {};
    struct directory_snapshot current = {};
    snapshot_capture(&before);
    struct string_table rows_without_step = read_restored_rows();
    size_t call_count = 0;
    struct string_table expected_rows = {};
    for (size_t call_number = 0; call_number <= call_count;
         call_number += get_stride(call_count, PENDING_TRIALS)) {
        snapshot_capture(&current);
        snapshot_restore(&before, &current);
        injection_start(fault, call_number);
        const bool succeeded = step(&error);
        const size_t count = injection_stop();
        struct string_table rows = read_restored_rows();
        if (!succeeded && !(call_number && names_cause(error.message, fault)))
            fail_msg("fault %d at call %zu: %s", fault, call_number, error.message);
        if (!call_number) {
            assert_true((call_count = count) > 0);
            expected_rows = rows;
            continue;
        }
        assert_true(is_subset(&rows, &expected_rows, false));
        assert_true(is_subset(&rows_without_step, &rows, false));
        assert_true(rows.count == expected_rows.count ||
                    (!succeeded && rows.count == rows_without_step.count));
        string_table_destroy(&rows);
    }
    snapshot_capture(&current);
    snapshot_restore(&before, &current);
    string_table_destroy(&expected_rows);
    string_table_destroy(&rows_without_step);
    snapshot_destroy(&before);
    snapshot_destroy(&current);
}

TEST(the_pending_file_handles_faults) {
    static const enum fault faults[] = {FAULT_ALLOCATION, FAULT_SQLITE_ALLOCATION, FAULT_DISK_FULL};
    struct error error;
    run_ok(COPY_SHORT_TRACE " && plan replay " SHORT_TRACE " --nodes 9 && plan size " SHORT_TRACE
                            " --target 0.7 --reps 2 --db source.db");
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        check_pending_step(save_source_results, faults[i]);
    assert_succeeds(save_source_results(&error));
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        check_pending_step(restore_results, faults[i]);
    assert_contains(run("plan size " SHORT_TRACE " --target 0.7 --reps 2").err, " 0 runs computed");
}

TEST(calibration_handles_faults) {
    run_ok("sh \"$SOURCE/tests/support/record_log.sh\" 1000 7 80 | awk '!/^;/ && $1 > 500 { $3 *= "
           "5 } 1' >log.swf &&"
           "grep -v '^;' log.swf >bare.swf && plan calibrate log.swf -o fit.json");
    check_model_allocations("calibrate bare.swf -o out.json");
    check_model_allocations("size log.swf --calibration fit.json --metric wait_p95 --at-most 2h");
    check_fault("calibrate log.swf -o out.json", FAULT_WRITE, WRITE_TRIALS);
    /* These reuse the stored fit, and so reach the calls that store it. */
    check_fault("calibrate log.swf --json", FAULT_ALLOCATION, WRITE_TRIALS);
    check_fault("calibrate log.swf --json", FAULT_SQLITE_ALLOCATION, SQLITE_TRIALS);
    check_fault("report", FAULT_ALLOCATION, WRITE_TRIALS);
}

TEST(reading_commands_handle_faults) {
    write_file("intro.md", "There are {{SELECT count(*) FROM runs}} runs.\n");
    run_ok(COPY_SHORT_TRACE " && plan replay " SHORT_TRACE " --nodes 2 && plan sweep " SHORT_TRACE
                            " --nodes 1,2 --tolerance 0,1 --reps 2 && "
                            "plan size " SHORT_TRACE " --target 0.7 --reps 2 && plan analyze " SEEDS
                            "tasks/plain");
    check_all_faults("query experiments");

    for (int experiment = 1; experiment <= 4; experiment++)
        check_all_faults(format_text("report %d --intro intro.md", experiment));
    check_fault("report 2 --intro intro.md -o report.html", FAULT_ALLOCATION, WRITE_TRIALS);
    check_fault("report 2 --intro intro.md -o report.html", FAULT_WRITE, WRITE_TRIALS);
}

TEST(trace_writers_handle_faults) {
    static const char *const commands[] = {
        "convert " SEEDS "tasks/graph -o out.csv.gz",
        "generate accp --length 3s --output-format google-2011 -o out.csv",
        "generate --like " SEEDS "tasks/plain --length 10s -o out.csv", "help replay"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        check_model_allocations(commands[i]);
        check_fault(commands[i], FAULT_WRITE, WRITE_TRIALS);
    }
}

static void check_seeds(const char *command, const char *pattern) {
    glob_t seeds;
    assert_int_equal(glob(format_text(SEEDS "%s", pattern), GLOB_BRACE, nullptr, &seeds), 0);
    for (size_t i = 0; i < seeds.gl_pathc; i++)
        check_model_allocations(format_text("%s %s", command, seeds.gl_pathv[i]));
    globfree(&seeds);
}

TEST(trace_readers_handle_allocation_failures) {
    run_ok("mkdir parts && (cat " SEEDS "google-2011/plain; echo bad) | gzip >parts/a.gz");
    check_model_allocations("convert parts --skip-bad-rows --from 1s --load 2 -o out.csv");
    require_tool("type xz");
    run_ok("xz < " SEEDS "tasks/synonyms > t.xz");
    check_model_allocations(
        "convert t.xz --columns cores=cpu --filter qos=,state=COMPLETED -o out.csv");
    check_seeds("convert -o out.csv", "{tasks,alibaba-*,azure-vm,google-*,swf,sacct,wfformat}/*");
}

TEST(fleet_readers_handle_allocation_failures) {
    run_ok("plan replay " TINY_WORKLOAD);
    check_seeds("replay " TINY_WORKLOAD " --json --fleet", "fleet/*");
    write_file("slurm.conf", "ClusterName=c\nInclude %c.conf\nPartitionName=p Nodes=ALL\n");
    write_file("c.conf", "NodeName=n[1-2] CPUs=4\n");
    check_model_allocations("replay " TINY_WORKLOAD " --json --fleet slurm.conf");
}

TEST(policies_handle_allocation_failures) {
    run_ok("plan replay " TINY_WORKLOAD);
    for (const struct policy *const *policy = policies; *policy; policy++)
        check_model_allocations(
            format_text("replay --workload dag --dag-jobs 2 --dag-tasks 4 --nodes 6 "
                        "--fleet desktop --policy %s",
                        (*policy)->name));
}

TEST(the_cluster_scheduler_handles_allocation_failures) {
    static const char *const options[] = {
        "--backfill slurm --queue-order fairshare --max-jobs-per-user 1 --policy fgd",
        "--backfill conservative --usable-capacity 0.5", "--preemption on --fleet autoscaled.csv"};
    write_file("jobs.csv", "arrival,duration,cores,gpus,nodes,time_limit,user,account,priority\n"
                           "0,9,4,1,1,20,a,x,1\n0,5,8,0,2,10,b,y,1\n1,3,2,0.5,1,5,a,x,9\n"
                           "2,3,4,0,1,5,b,y,5\n2,1,1,0,1,2,c,x,0\n");
    write_file("nodes.csv", "count,cores,memory_gb,gpus\n2,4,8,1\n");
    write_file("autoscaled.csv", "count,cores,memory_gb,gpus,vms\n1,4,8,1,3\n");
    run_ok("plan replay " TINY_WORKLOAD);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        check_model_allocations(
            format_text("replay jobs.csv --fleet nodes.csv --deadlines off --json %s", options[i]));
}

TEST(modules_handle_allocation_failures) {
    static const char *const options[] = {
        "--execution shared --policy pack",
        "--execution shared --queue-limit 2 --tolerance 0.5",
        "--fleet uniform.csv --pool --execution shared --backfill easy --deadlines off",
        "--queue-order profit --queue-window 1 --deadlines off",
        "--execution shared --queue-order random --backfill easy --deadlines off",
        "--unstable 1 --uptime 1m --downtime 1m --on-loss resubmit --policy reputation",
        "--faulty 0.5 --on-loss resubmit --policy probabilistic",
        "--verify majority --saboteurs 0.3 --deadlines off",
        "--verify reputation --saboteurs 0.3 --spot-checks 0.5 --deadlines off",
        "--policy friends --sites 1 --candidates 2 --resource-order fair",
        "--policy casp --reschedule 20m --deadlines off",
        "--policy mixed --renegotiations 1 --duration-error 0.5",
        "--policy cooperative --routing supernodes",
        "--policy cooperative --known-peers 3 --load-reports 1m",
        "--policy pack --machine-events replay --fleet machine-events-2011",
        "--workload science-cloud --print markdown",
        "--workload dag --dag-jobs 3 --dag-tasks 3 --policy tstm --faulty 0.5 --trust plain"};
    write_file("uniform.csv", "count,cores,memory_gb\n6,4,8\n");
    run_ok("cp " SEEDS "{fleet/machine-events-2011,trust/plain} . && plan replay " TINY_WORKLOAD);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        check_model_allocations(format_text("replay " TINY_WORKLOAD " %s", options[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(database_creation_handles_faults),
        IN_SCRATCH(storing_commands_handle_faults),
        IN_SCRATCH(the_pending_file_handles_faults),
        IN_SCRATCH(calibration_handles_faults),
        IN_SCRATCH(reading_commands_handle_faults),
        IN_SCRATCH(trace_writers_handle_faults),
        IN_SCRATCH(trace_readers_handle_allocation_failures),
        IN_SCRATCH(fleet_readers_handle_allocation_failures),
        IN_SCRATCH(policies_handle_allocation_failures),
        IN_SCRATCH(the_cluster_scheduler_handles_allocation_failures),
        IN_SCRATCH(modules_handle_allocation_failures),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
