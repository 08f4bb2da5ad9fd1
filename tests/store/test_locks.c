/* Commands on a database that another process has locked, or that cannot be written. */
#include "support/support.h"

#include "cli/command.h"
#include "store/database.h"
#include "util/array.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define SMALL "--workload accp --length 1m"
/* More runs than the work queue holds, so that they finish only if storing goes on too. */
#define SWEEP "plan sweep --workload accp --length 2s --nodes 5,9 --reps 300 --threads 1"

/* Shell functions. `lock SQL` keeps a sqlite3 shell in the transaction that SQL opens, until
 * `unlock`. `start COMMAND` runs COMMAND in the background, until it reports that it waits. */
#define LOCK_FUNCTIONS                                                                             \
    "wait_until() { for _ in $(seq 3000); do eval \"$1\" && return; sleep 0.02; done; false; }\n"  \
    "lock() { exec 7> >(sqlite3 plan.db); echo \"$1; \n.system touch locked\" >&7; "               \
    "  wait_until 'rm locked 2>/dev/null'; }\n"                                                    \
    "unlock() { exec 7>&-; }\n"                                                                    \
    "start() { rm -f log; set -m; \"$@\" 7>&- 2>log & set +m; pid=$!; "                            \
    "  wait_until 'kill -0 $pid || exit 9; grep -qs waiting log'; }\n"                             \
    "trap 'kill -9 $pid 2>/dev/null || true' EXIT\n"

#define READER "'BEGIN; SELECT count(*) FROM runs'"

static void assert_database_is_intact(void) {
    assert_string_equal(run_ok("sqlite3 plan.db 'PRAGMA integrity_check'; ls plan.db*"),
                        "ok\nplan.db\n");
}

TEST(a_command_reports_a_lock_and_completes_after_it) {
    static const struct {
        const char *lock, *command, *message;
    } cases[] = {
        {READER, "plan replay " SMALL,
         "waiting to commit to plan.db, which another process is reading"},
        {READER, "plan size " SMALL " --target 0.3 --reps 2", "waiting to commit"},
        {"'BEGIN EXCLUSIVE'", "plan analyze " SMALL, "has locked for a write transaction"}};
    run_ok("plan replay " SMALL);
    for (int i = 0; i < 3; i++) {
        run_ok(LOCK_FUNCTIONS "lock %s; start %s; unlock; wait $pid", cases[i].lock,
               cases[i].command);
        assert_contains(read_file("log"), cases[i].message);
        assert_string_equal(run_ok("grep -c waiting log"), "1\n");
        assert_near(query_number("SELECT count(*) FROM experiments"), i + 2, 0);
    }
    assert_true(query_number("SELECT max(nodes) FROM sizings") > 0);
    assert_database_is_intact();
}

static const char *dump_last_experiment(const char *database) {
    return run_ok("plan query --db %s --print csv 'SELECT cell, rep, r.hits, r.makespan, "
                  "(SELECT sum(arrivals) FROM timeline t WHERE t.run = r.run), "
                  "(SELECT sum(executed) FROM node_groups g WHERE g.run = r.run) FROM runs r "
                  "WHERE experiment = (SELECT max(experiment) FROM experiments) "
                  "AND rep < 5 ORDER BY cell, rep'",
                  database);
}

TEST(a_sweep_computes_under_a_reader_and_loses_no_run_when_interrupted) {
    run_ok("plan replay " SMALL "; cp plan.db before");
    /* A sweep prints this warning after its last run. */
    run_with_status(128 + SIGINT,
                    LOCK_FUNCTIONS "lock " READER "; start " SWEEP
                                   " --metric makespan --precision 1ms --max-reps 300\n"
                                   "wait_until 'grep -q precision log'; kill -INT $pid; wait $pid");
    assert_contains(read_file("log"), "600 runs are saved in plan.db-pending");
    run_ok("cmp plan.db before");
    assert_contains(run(SWEEP).err, " 0 runs computed");
    run_ok(SWEEP " --reps 5 --db unlocked.db");
    const char *expected = dump_last_experiment("unlocked.db");
    assert_contains(expected, "\n1,4,");
    assert_string_equal(dump_last_experiment("plan.db"), expected);
    assert_database_is_intact();
}

/* Before the command's second transaction, takes the write lock on a connection of its own. */
static int lock_before_second_transaction(unsigned, void *, void *, void *sql) {
    static int transaction_count;
    sqlite3 *connection;
    if (strcmp(sql, "BEGIN IMMEDIATE") == 0 && ++transaction_count == 2 &&
        (sqlite3_open("plan.db", &connection) != SQLITE_OK ||
         sqlite3_exec(connection, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr) != SQLITE_OK))
        abort();
    return 0;
}

static int trace_statements(sqlite3 *connection, char **, const void *) {
    return sqlite3_trace_v2(connection, SQLITE_TRACE_STMT, lock_before_second_transaction, nullptr);
}

TEST(a_sweep_computes_under_a_writer_and_loses_no_run_when_interrupted) {
    char *arguments[] = {"plan", "sweep",  "--workload", "accp",      "--length", "2s",   "--nodes",
                         "5,9",  "--reps", "500",        "--threads", "1",        nullptr};
    int status;
    const pid_t pid = fork();
    if (pid == 0) {
        signal(SIGINT, SIG_DFL);
        alarm(100);
        sqlite3_auto_extension((void (*)(void))trace_statements);
        _exit(freopen("log", "w", stderr) && setvbuf(stderr, nullptr, _IONBF, 0) == 0
                  ? cli_main(COUNT_OF(arguments) - 1, arguments, nullptr)
                  : 1);
    }
    /* The worker thread exits after the last run. */
    run_ok(LOCK_FUNCTIONS "wait_until 'grep -qs \"write transaction\" log'\n"
                          "wait_until 'grep -q \"^Threads:.1$\" /proc/%d/status'; kill -INT %d",
           pid, pid);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    assert_contains(read_file("log"), "1,000 runs are saved in plan.db-pending");
    assert_contains(run(SWEEP " --reps 500").err, " 0 runs computed");
    run_ok(SWEEP " --reps 5 --db unlocked.db");
    assert_string_equal(dump_last_experiment("plan.db"), dump_last_experiment("unlocked.db"));
    assert_database_is_intact();
}

TEST(a_replay_saves_its_run_when_interrupted_under_a_writer) {
    run_ok("plan replay " SMALL);
    run_with_status(128 + SIGTERM, LOCK_FUNCTIONS "lock 'BEGIN EXCLUSIVE'; start plan replay " SMALL
                                                  " --nodes 9; kill $pid; wait $pid");
    assert_contains(run("plan sweep " SMALL " --nodes 9 --reps 1").err, " 0 runs computed");
    assert_database_is_intact();
}

TEST(an_interrupted_wait_leaves_no_output_file) {
    run_ok("plan replay " SMALL "; mkdir out");
    run_with_status(128 + SIGTERM,
                    LOCK_FUNCTIONS "lock " READER "; start plan replay " SMALL
                                   " --tasks-out out/tasks.csv; kill $pid; wait $pid");
    assert_string_equal(run_ok("ls -A out"), "");
}

TEST(closing_completes_a_deferred_commit_and_discards_later_changes) {
    struct error error;
    struct database reader = {};
    struct database writer = {};
    run_ok("plan replay " SMALL);
    assert_succeeds(database_open(&reader, "plan.db", ACCESS_READ, &error) &&
                    database_execute(&reader, "BEGIN; SELECT * FROM runs", &error));
    assert_succeeds(database_open(&writer, "plan.db", ACCESS_WRITE, &error) &&
                    database_begin(&writer, &error) &&
                    database_execute(&writer, "UPDATE stored_experiment SET seed = 7", &error) &&
                    database_try_commit(&writer, &error));
    assert_true(writer.is_commit_deferred);
    assert_succeeds(database_execute(&writer, "UPDATE stored_experiment SET seed = 8", &error));
    database_close(&reader);
    database_close(&writer);
    assert_near(query_number("SELECT seed FROM experiments"), 7, 0);
}

TEST(a_read_only_directory_is_named_as_the_cause) {
    /* Without its capabilities, root is subject to the permission bits too. */
    const char *plan = getuid() ? "plan" : "setpriv --bounding-set=-all --inh-caps=-all plan";
    const char *message = "in the directory results: Permission denied";
    run_ok("mkdir results; plan replay " SMALL " --db results/old.db; chmod a-w results");
    run_fails(1, message, "%s replay " SMALL " --db results/new.db", plan);
    run_fails(1, message, "%s sweep " SMALL " --db results/old.db", plan);
    run_fails(1, "results/t.csv: Permission denied", "%s convert " SMALL " -o results/t.csv", plan);
    assert_contains(run_ok("%s query experiments --db results/old.db", plan), "replay");
    run_fails(1, "absent: No such file", "plan replay " SMALL " --db absent/plan.db");
    run_ok("chmod u+w results");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_command_reports_a_lock_and_completes_after_it),
        IN_SCRATCH(a_sweep_computes_under_a_reader_and_loses_no_run_when_interrupted),
        IN_SCRATCH(a_sweep_computes_under_a_writer_and_loses_no_run_when_interrupted),
        IN_SCRATCH(a_replay_saves_its_run_when_interrupted_under_a_writer),
        IN_SCRATCH(an_interrupted_wait_leaves_no_output_file),
        IN_SCRATCH(closing_completes_a_deferred_commit_and_discards_later_changes),
        IN_SCRATCH(a_read_only_directory_is_named_as_the_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
