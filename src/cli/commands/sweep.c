#include "report/summary/sweep.h"
#include "cli/experiment_command.h"

enum { REPS, PRECISION, MAX_REPS, METRIC, PER };

static bool parse_counts(const struct experiment_command *command, struct replication_plan *plan,
                         struct error *error) {
    const struct arguments *arguments = command->arguments;
    const bool adaptive = arguments->values[PRECISION];
    int64_t max_replications = 200;
    if (!parse_quantity_option(arguments, MAX_REPS, QUANTITY_COUNT, 2, LIMIT_RUNS,
                               &max_replications, error))
        return false;
    int64_t reps = adaptive ? MIN(5, max_replications) : 5;
    if (!parse_quantity_option(arguments, REPS, QUANTITY_COUNT, 1, LIMIT_RUNS, &reps, error))
        return false;
    if (!adaptive && arguments->values[MAX_REPS])
        return fail_usage(error, "--max-reps limits --precision; for a fixed number give --reps");
    if (adaptive && reps > max_replications)
        return fail_usage(error, "--reps is above --max-reps, which is %d", (int)max_replications);
    /* A confidence interval needs two replications. */
    plan->reps = (uint32_t)MAX(reps, 1 + adaptive);
    plan->max_reps = (uint32_t)max_replications;
    return (int64_t)plan->reps * command->grid.config_count <= LIMIT_RUNS ||
           fail_usage(error,
                      "%s configurations of %u replications are past the limit of 1 million runs",
                      format_count(command->grid.config_count).text, plan->reps);
}

/* Without deadlines every task is a hit, and only the waits differ. */
static enum metric_id get_default_metric(const struct grid *grid) {
    for (uint32_t i = 0; i < grid->config_count; i++)
        if (grid->configs[i].settings.deadlines)
            return METRIC_hit_rate;
    return METRIC_wait_p95;
}

static bool parse_precision(const struct experiment_command *command, struct replication_plan *plan,
                            struct error *error) {
    const char *text = command->arguments->values[PRECISION];
    if (!command->arguments->values[METRIC])
        plan->metric = get_default_metric(&command->grid);
    plan->precision = INFINITY;
    plan->relative = text && strchr(text, '%') && metric_table[plan->metric].unit != UNIT_FRACTION;
    if (text && (plan->metric == METRIC_read_seconds || plan->metric == METRIC_replay_seconds))
        return fail_usage(error, "--precision needs a metric of the model, and not a timing");
    return parse_metric_value(command->arguments, PRECISION,
                              plan->relative ? METRIC_hit_rate : plan->metric, &plan->precision,
                              error) &&
           (plan->precision > 0 || fail_usage(error, "--precision must be above 0"));
}

static bool warn_about_precision(struct experiment_command *command,
                                 const struct replication_plan *plan, struct error *error) {
    const struct run_executor *executor = &command->executor;
    struct buffer warning = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < executor->set_count; i++)
        count += !sweep_is_precise(&executor->sets[i], plan);
    if (count)
        buffer_printf(&warning,
                      "%u of %u configurations missed --precision at %u replications; a higher "
                      "--max-reps resumes from there.\n",
                      count, executor->set_count, plan->max_reps);
    const bool ok = command_store_warnings(command, &warning, error);
    buffer_destroy(&warning);
    return ok;
}

static bool execute_sweep(struct experiment_command *command, void *state, struct error *error) {
    const struct replication_plan *plan = state;
    command->reporter.is_total_unknown = isfinite(plan->precision);
    if (!command_begin_experiment(command, plan->metric, nullptr, error))
        return false;
    const bool ok = sweep_run(&command->executor, &command->grid, plan, error);
    progress_reporter_stop(&command->reporter);
    if (!ok || !warn_about_precision(command, plan, error))
        return false;
    write_sweep_summary(&command->summary,
                        &(struct sweep_summary){&command->grid, &command->executor, plan->metric,
                                                command_get_trace(command), &command->demand,
                                                &command->invocation});
    return command_finish_experiment(command, error) &&
           command_print_results(command,
                                 "SELECT * FROM results WHERE experiment = ? ORDER BY cell", error);
}

static bool prepare_sweep(struct experiment_command *command, void *state, struct error *error) {
    struct replication_plan *plan = state;
    const struct arguments *arguments = command->arguments;
    return grid_parse(&command->grid, arguments->setting_texts, error) &&
           parse_counts(command, plan, error) &&
           parse_metric_option(arguments->values[METRIC], &plan->metric, error) &&
           command_load_grid(command, error) && command_set_group_dimension(command, PER, error) &&
           parse_precision(command, plan, error);
}

static bool run_sweep(const struct arguments *arguments, struct error *error) {
    struct replication_plan plan = {};
    return run_experiment_command(
        arguments, &(struct experiment_steps){prepare_sweep, execute_sweep}, &plan, error);
}

const struct command command_sweep = {
    .name = "sweep",
    .operands = "TRACE...",
    .summary = "how does that change over a grid of settings?",
    .details =
        "A setting may be a list (a,b) or a range (FIRST:LAST:STEP). Of the reader's options,\n"
        "only --machine-cores and --machine-memory may.\n"
        "Runs are stored as they finish, and the same command computes only the rest.\n"
        "--json and --print csv give the rows of `results`. Under mpirun or srun, the ranks\n"
        "share the runs.\n"
        "\n"
        "  plan sweep --workload accp --nodes 1000:10000:1000 --tolerance 0:1:0.1\n",
    .options = {[REPS] = {"reps", "N", "replications of each configuration [5]"},
                [PRECISION] = {"precision", "X",
                               "replicate until the metric's 95% interval is at most this wide"},
                [MAX_REPS] = {"max-reps", "N", "where --precision gives up [200]"},
                [METRIC] = {"metric", "NAME",
                            "the measure to show [hit_rate; without deadlines, wait_p95]"},
                [PER] = OPTION_PER("store group_results for these groups of tasks")},
    .groups = ALL_GROUPS,
    .takes_lists = true,
    .is_distributed = true,
    .run = run_sweep,
};
