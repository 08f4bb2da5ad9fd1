#include "report/summary/replay/replay.h"
#include "cli/command_common.h"
#include "cli/process/interrupt.h"
#include "experiment/calibration/calibration.h"
#include "experiment/calibration/parameters.h"
#include "experiment/group_metrics.h"
#include "report/export/node_results.h"
#include "report/export/task_results.h"
#include "sched/cluster/policy.h"
#include "util/parallel.h"

enum { TASKS_OUT, NODES_OUT };

struct replay_command {
    const struct arguments *arguments;
    struct experiment_context context;
    struct run_config config;
    struct runner runner;
    struct detailed_results details;
    struct run_record run;
    struct result result;
    struct result uncalibrated_result;
    bool has_range; /* uncalibrated_result is set */
    struct group_results groups;
    struct demand demand;
    struct output tasks_out;
    struct output nodes_out;
    struct table row; /* of `runs` */
    struct size_histogram task_sizes;
    struct table size_distribution;
    struct document summary;
};

/* A peer replay skips them, because they would cost half as much again as the replay itself. */
static bool records_groups(const struct replay_command *state) {
    return is_cluster_policy(state->config.policy);
}

static bool open_files(struct replay_command *state, struct error *error) {
    const struct arguments *arguments = state->arguments;
    const char *tasks_out = arguments->values[TASKS_OUT];
    const char *nodes_out = arguments->values[NODES_OUT];
    state->details.records_rows = true;
    state->details.records_tasks = tasks_out || records_groups(state);
    state->details.records_node_lists = tasks_out != nullptr;
    state->details.records_nodes = nodes_out != nullptr;
    if (tasks_out && nodes_out && path_is_same_file(tasks_out, nodes_out))
        return fail_usage(error, "--tasks-out and --nodes-out both name %s; choose another name",
                          nodes_out);
    if (nodes_out && state->config.settings.pool)
        return fail_usage(error, "--nodes-out has no rows to write under --pool on, where the "
                                 "fleet acts as one node; give --pool off, or query node_groups");
    return (!tasks_out ||
            open_output_file(&state->tasks_out, tasks_out, arguments, &state->context, error)) &&
           (!nodes_out ||
            open_output_file(&state->nodes_out, nodes_out, arguments, &state->context, error));
}

/* A poor fit gives a range, whose other end is the uncalibrated replay. */
static bool run_uncalibrated(struct replay_command *state, struct error *error) {
    struct run_config config = state->config;
    state->has_range =
        calibration_is_poor(config.calibration) && remove_calibration(&config.settings);
    return !state->has_range ||
           runner_run(&state->runner, &config, (struct rng_seed){state->arguments->seed, 0},
                      nullptr, &state->uncalibrated_result, error);
}

enum replay_step : uint32_t { STEP_REPLAY, STEP_DESCRIBE_WORKLOAD, STEP_COUNT };

/* The runner's workload has been prepared, and both steps only read it. */
static bool run_step(void *context, uint32_t step, struct error *error) {
    struct replay_command *state = context;
    if (step == STEP_REPLAY)
        return run_uncalibrated(state, error) &&
               runner_run(&state->runner, &state->config,
                          (struct rng_seed){state->arguments->seed, 0}, &state->details,
                          &state->result, error);
    count_task_sizes(&state->task_sizes, state->runner.workload);
    return demand_measure(&state->demand, state->runner.workload, error);
}

static bool run_simulation(struct replay_command *state, struct error *error) {
    const struct arguments *arguments = state->arguments;
    if (!load_context(&state->context, arguments, error) ||
        !resolve_run_config(&state->context, &state->context.flags, &state->config, error) ||
        !calibrate_configs(&state->context, &state->config, 1, arguments->database, error))
        return false;
    return print_config_warnings(arguments, &state->context, &state->config, 1, error) &&
           open_files(state, error) &&
           runner_prepare(&state->runner, &state->config, (struct rng_seed){arguments->seed, 0},
                          error) &&
           run_parallel_steps(arguments->threads, STEP_COUNT, run_step, state, error) &&
           (!records_groups(state) ||
            compute_group_results(&state->groups, state->runner.workload, state->details.tasks,
                                  ALL_TASK_DIMENSIONS, arguments->threads, error));
}

static bool summarize(struct replay_command *state, struct error *error) {
    const struct workload *workload = state->runner.workload;
    struct diagnosis diagnosis;
    if (!diagnose_metrics(&diagnosis, &state->config, workload, &state->result.metrics, error))
        return false;
    struct invocation invocation = make_invocation(state->arguments);
    state->summary.verbose = state->arguments->verbose;
    write_replay_summary(&state->summary,
                         &(struct replay_summary){
                             &state->config, workload, &state->demand, &state->runner.fleet,
                             &state->result.metrics, &diagnosis, &invocation, &state->groups,
                             .uncalibrated_metrics =
                                 state->has_range ? &state->uncalibrated_result.metrics : nullptr});
    list_size_distribution(&state->size_distribution, &state->task_sizes, &state->runner.fleet);
    buffer_destroy(&invocation.operands);
    return true;
}

static bool write_files(struct replay_command *state, struct error *error) {
    return (!state->arguments->values[TASKS_OUT] ||
            (write_task_results(&state->tasks_out, &state->runner.workload->tasks, &state->details,
                                error) &&
             output_finish(&state->tasks_out, error))) &&
           (!state->details.nodes || (write_node_results(&state->nodes_out, &state->runner.fleet,
                                                         state->details.nodes, error) &&
                                      output_finish(&state->nodes_out, error)));
}

/* Implements `store` of struct unstored_results. */
static bool store_finished_run(void *context, const struct result_cache *destination,
                               struct error *error) {
    const struct replay_command *state = context;
    return destination->store_run(destination->state, &state->run, &state->result, &state->groups,
                                  error);
}

/* A signal during the wait for another process's write transaction saves the run first. */
static bool begin_transaction(struct replay_command *state, struct database *database,
                              struct error *error) {
    database->unstored_results = (struct unstored_results){store_finished_run, state};
    interrupt_defer();
    const bool ok = database_open(database, state->arguments->database, ACCESS_WRITE, error) &&
                    database_begin(database, error);
    interrupt_resume();
    database->unstored_results = (struct unstored_results){};
    return ok;
}

static bool store_results(struct replay_command *state, struct error *error) {
    struct database database = {0};
    const struct run_record *run = &state->run;
    int64_t experiment;
    int64_t id;
    const bool ok =
        compute_cache_key(&state->context, &state->config, 0, &state->run, error) &&
        begin_transaction(state, &database, error) &&
        store_command_experiment(&database, state->arguments, &state->context,
                                 state->runner.workload, &state->demand, &experiment, error) &&
        store_run(&database, experiment, run, &state->result, &state->groups, &id, error) &&
        store_detail_rows(&database, experiment, id, &state->details, error) &&
        store_summary(&database, experiment, &state->summary, error) &&
        store_experiment_rows(&database, TABLE_SIZE_DISTRIBUTION, experiment,
                              &state->size_distribution, error) &&
        store_config_summary(&database, experiment, run->config_index, run->settings,
                             state->config.is_deterministic, &state->result.metrics, 1, error) &&
        database_select(&database, "SELECT * FROM runs WHERE run = ?", VALUES(value_integer(id)),
                        &state->row, error) &&
        database_commit(&database, error);
    database_close(&database);
    return ok;
}

static bool is_standard_output(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static bool print_results(const struct replay_command *state, struct error *error) {
    const struct arguments *arguments = state->arguments;
    const bool is_stdout_used = is_standard_output(arguments->values[TASKS_OUT]) ||
                                is_standard_output(arguments->values[NODES_OUT]);
    if (!is_stdout_used && arguments->style != STYLE_JSON && arguments->style != STYLE_CSV)
        return console_print_document(&state->summary, arguments->style, error);
    if (!print_import_statistics(arguments, state->runner.workload, &state->config.settings, error))
        return false;
    if (is_stdout_used)
        return true;
    if (arguments->style == STYLE_CSV)
        return console_print_table(&state->row, STYLE_CSV, error);
    struct buffer out = {};
    render_json_row(&out, &state->row, 0);
    buffer_add_byte(&out, '\n');
    const bool ok = console_print(&out, error);
    buffer_destroy(&out);
    return ok;
}

/* The output files are renamed only after the run is stored, so that a failure leaves none. */
static bool run_replay(const struct arguments *arguments, struct error *error) {
    struct replay_command state = {.arguments = arguments};
    const bool ok = run_simulation(&state, error) && summarize(&state, error) &&
                    write_files(&state, error) && store_results(&state, error) &&
                    output_commit(&state.tasks_out, error) &&
                    output_commit(&state.nodes_out, error) && print_results(&state, error);
    table_destroy(&state.row);
    group_results_destroy(&state.groups);
    table_destroy(&state.size_distribution);
    document_destroy(&state.summary);
    output_destroy(&state.tasks_out);
    output_destroy(&state.nodes_out);
    detailed_results_destroy(&state.details);
    runner_destroy(&state.runner);
    context_destroy(&state.context);
    return ok;
}

const struct command command_replay = {
    .name = "replay",
    .operands = "TRACE...",
    .summary = "how does this workload fare on this fleet, and why?",
    .details =
        "A TRACE is a file, a folder or -, plain or gzip'd; --workload NAME stands in for it.\n"
        "The run is stored in the database, and --json prints its row of `runs`.\n"
        "\n"
        "  plan replay google-trace.csv.gz --nodes 7000\n",
    .options = {[TASKS_OUT] = {"tasks-out", "FILE", "write a CSV row for each task"},
                [NODES_OUT] = {"nodes-out", "FILE", "write a CSV row for each node"}},
    .groups = ALL_GROUPS,
    .run = run_replay,
};
