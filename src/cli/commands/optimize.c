#include "cli/goal_options.h"
#include "experiment/optimizer/optimization_store.h"
#include "io/escape.h"
#include "report/summary/calibration.h"
#include "report/summary/comparison.h"
#include "report/summary/optimization.h"
#include "report/summary/terms.h"
#include "util/clock.h"

enum {
    CATALOG = GOAL_OPTION_COUNT,
    CATALOG_FILTER,
    BUDGET,
    COST,
    OUTPUT,
    TIME_LIMIT,
    MAX_MIXES,
    REPS
};

constexpr uint32_t MAX_MIX_COUNT = 100000;

struct optimize_command {
    struct optimizer optimizer;
    struct optimization_rows rows;
    struct output output;
};

static bool parse_limits(struct optimizer *optimizer, const struct arguments *arguments,
                         struct error *error) {
    int64_t budget_ppm = 0;
    int64_t time_limit_ms = TIME_INFINITY_MS;
    int64_t max_mix_count = 0;
    int64_t replication_count = 5;
    if (!parse_quantity_option(arguments, BUDGET, QUANTITY_FRACTION, 1, INT64_MAX, &budget_ppm,
                               error) ||
        !parse_quantity_option(arguments, TIME_LIMIT, QUANTITY_TIME, 0, LIMIT_SPAN_MS,
                               &time_limit_ms, error) ||
        !parse_quantity_option(arguments, MAX_MIXES, QUANTITY_COUNT, 1, MAX_MIX_COUNT,
                               &max_mix_count, error) ||
        !parse_quantity_option(arguments, REPS, QUANTITY_COUNT, 1, 1000, &replication_count, error))
        return false;
    optimizer->budget = (double)budget_ppm / PPM_SCALE;
    optimizer->deadline_seconds = get_monotonic_seconds() + ms_to_seconds(time_limit_ms);
    optimizer->max_mix_count = (uint32_t)max_mix_count;
    optimizer->replication_count = (uint32_t)replication_count;
    return true;
}

static bool parse_request(struct optimizer *optimizer, struct catalog_request *request,
                          const struct arguments *arguments, struct error *error) {
    const char *basis = arguments->values[COST];
    const int basis_index =
        basis ? string_view_find_choice(make_string_view(basis), COST_BASIS_NAMES) : COST_DEFAULT;
    struct constraint_set *goal = &optimizer->goal;
    bool requires_completion;
    if (!arguments->values[CATALOG])
        return fail_usage(error, "give --catalog a price list, such as:\n  "
                                 "name,cores,memory_gb,price_per_hour\n  small,4,16,0.20");
    if (basis_index < 0)
        return fail_usage(error, "--cost: '%s' is not one of " COST_BASIS_NAMES, basis);
    *request =
        (struct catalog_request){arguments->values[CATALOG], arguments->values[CATALOG_FILTER],
                                 (enum cost_basis)basis_index};
    if (!parse_goal_options(arguments, arguments->values[BUDGET], goal, &requires_completion,
                            error))
        return false;
    if (requires_completion)
        goal->constraints[goal->count++] =
            (struct metric_constraint){METRIC_hit_rate, false, DEFAULT_MIN_HIT_RATE};
    return parse_limits(optimizer, arguments, error);
}

static bool prepare_optimization(struct experiment_command *command, void *state,
                                 struct error *error) {
    struct optimizer *optimizer = &((struct optimize_command *)state)->optimizer;
    struct catalog_request request;
    if (!parse_request(optimizer, &request, command->arguments, error) ||
        !load_context(&command->context, command->arguments, error) ||
        !check_trace_is_complete(&command->context, error) ||
        !optimizer_prepare(optimizer, &command->context, &request, &command->grid, error) ||
        !command_calibrate_grid(command, error))
        return false;
    const struct run_config *config = command->grid.configs;
    if (!optimizer->goal.constraints[0].at_most &&
        metric_is_hit_rate(optimizer->goal.constraints[0].metric) && !config->settings.deadlines &&
        config->settings.queue_limit == SETTING_NONE)
        return fail_usage(
            error,
            "without deadlines a task can wait forever, so a hit rate would call any fleet enough; "
            "set a goal on waits, such as --metric wait_p95 --at-most 4h, or give --deadlines on");
    return command_set_group_dimension(command, OPTION_GROUP_DIMENSION, error);
}

static bool has_row_without_partition(const struct optimizer *optimizer) {
    const struct packing_problem *problem = &optimizer->problem;
    const struct mix *mix = optimizer->results[ROLE_ANSWER].mix;
    for (uint32_t t = 0; t < problem->type_count; t++)
        if (mix->counts[t] &&
            optimizer->catalog.spec.types[problem->types[t].row_index].partition == NO_INDEX)
            return make_constraint_matcher(&problem->workload->tasks, &optimizer->catalog.spec)
                .uses_partitions;
    return false;
}

/* The search for the best single type gets a quarter of --max-mixes. */
static bool warn_about_untried_types(struct experiment_command *command,
                                     const struct optimizer *optimizer, struct error *error) {
    constexpr uint32_t MIXES_PER_TYPE = 2;
    const uint32_t mix_count = optimizer_get_mix_count(optimizer);
    const uint32_t type_count = optimizer->untried_type_count;
    struct buffer warning = {};
    if (type_count && !optimizer->pool.has_timed_out && !optimizer->infeasibility.cause.size &&
        optimizer->results[ROLE_ANSWER].mix->cost > 0 && mix_count < MAX_MIX_COUNT)
        buffer_printf(&warning,
                      "The limit of %u mixes left %u type%s untried as the best single type; "
                      "--max-mixes %u tries more.\n",
                      mix_count, type_count, get_plural_suffix(type_count),
                      MIN(MAX_MIX_COUNT, MAX(64, 2 * mix_count) + 4 * MIXES_PER_TYPE * type_count));
    const bool ok = command_store_warnings(command, &warning, error);
    buffer_destroy(&warning);
    return ok;
}

static void write_next_steps(struct experiment_command *command,
                             const struct optimizer *optimizer) {
    const struct infeasibility *infeasibility = &optimizer->infeasibility;
    const char *path = command->arguments->values[OUTPUT];
    struct document *document = &command->summary;
    document_add_label(document, LABEL_NEXT);
    if (infeasibility->catalog_advice)
        document_add_sentence(document, "%s", infeasibility->catalog_advice);
    for (size_t i = 0; i < infeasibility->recommendations.count; i++)
        write_suggested_command(
            document, (struct suggested_command){
                          "optimize", &command->invocation, &command->arguments->settings,
                          &infeasibility->recommendations.items[i], .repeats_options = true});
    if (infeasibility->cause.size)
        return;
    if (!path) {
        document_add_sentence(document, "repeat the command with -o FILE to write the fleet");
        return;
    }
    document_add_command(document, "plan replay%s%s --fleet ",
                         buffer_string(&command->invocation.operands),
                         buffer_string(&optimizer->replay_flags));
    escape_shell(document_get_text(document), make_string_view(path));
    document_get_text(document)->failed |= command->invocation.operands.failed;
}

static void write_summary(struct experiment_command *command,
                          const struct optimize_command *state) {
    const struct optimizer *optimizer = &state->optimizer;
    const struct varied_settings varied = find_varied_settings(&command->grid, SETTING_nodes);
    struct document *document = &command->summary;
    write_optimization_verdict(document, &state->rows);
    write_optimization_evidence(document, &state->rows);
    write_tradeoff_table(document, &state->rows);
    append_held_out_error(document, &command->context.calibration, false);
    write_grid_inputs(document, &varied, command_get_trace(command), &command->demand);
    if (optimizer->pool.has_timed_out)
        document_add_sentence(
            document,
            "--time-limit ended the search; the same command with a longer one resumes it");
    if (has_row_without_partition(optimizer))
        document_add_sentence(document, "the added nodes serve every partition; a partition column "
                                        "in the catalog restricts them");
    write_next_steps(command, optimizer);
}

static bool print_json(const struct optimization_rows *rows, struct error *error) {
    struct buffer out = {};
    write_optimization_json(&out, rows);
    const bool ok = console_print(&out, error);
    buffer_destroy(&out);
    return ok;
}

static bool execute_optimization(struct experiment_command *command, void *context,
                                 struct error *error) {
    struct optimize_command *state = context;
    struct optimizer *optimizer = &state->optimizer;
    const struct arguments *arguments = command->arguments;
    const char *path = arguments->values[OUTPUT];
    command->reporter.is_total_unknown = true;
    if ((path && !open_output_file(&state->output, path, arguments, &command->context, error)) ||
        !command_begin_experiment(command, optimizer->goal.constraints[0].metric, "nodes", error))
        return false;
    const bool ok = optimizer_run(optimizer, command->grid.configs, &command->executor, error);
    progress_reporter_stop(&command->reporter);
    if (!ok || !warn_about_untried_types(command, optimizer, error) ||
        !database_begin(&command->database, error) ||
        !store_optimization(optimizer, &command->store, error) ||
        !load_optimization_rows(&state->rows, &command->database, command->store.experiment, error))
        return false;
    write_summary(command, state);
    if (path)
        buffer_add_string(&state->output.pending,
                          optimizer->results[ROLE_ANSWER].mix->candidate.fleet_text);
    if ((path && !output_finish(&state->output, error)) ||
        !command_finish_experiment(command, error) ||
        (path && !output_commit(&state->output, error)))
        return false;
    const bool is_stdout_used = path && strcmp(path, "-") == 0;
    if (!is_stdout_used &&
        !(arguments->style == STYLE_JSON
              ? print_json(&state->rows, error)
              : command_print_results(command,
                                      "SELECT * FROM optimization_mixes WHERE experiment = ? AND "
                                      "role = 'answer' ORDER BY position",
                                      error)))
        return false;
    if (optimizer->infeasibility.cause.size)
        error_record(error, STATUS_INFEASIBLE, "the request is infeasible: %s%s%s",
                     buffer_string(&optimizer->infeasibility.cause),
                     optimizer->recommendation.size ? "; " : "",
                     buffer_string(&optimizer->recommendation));
    return !optimizer->infeasibility.cause.size;
}

static bool run_optimize(const struct arguments *arguments, struct error *error) {
    struct optimize_command state = {};
    const bool ok = run_experiment_command(
        arguments, &(struct experiment_steps){prepare_optimization, execute_optimization}, &state,
        error);
    output_destroy(&state.output);
    optimization_rows_destroy(&state.rows);
    optimizer_destroy(&state.optimizer);
    return ok;
}

const struct command command_optimize = {
    .name = "optimize",
    .operands = "TRACE... --catalog FILE",
    .summary = "which node types, and how many of each?",
    .details =
        "Finds the cheapest mix from a price list that meets the goal in a replay, with a lower\n"
        "bound on the cost. With --fleet it adds to those nodes, and with --budget it finds the "
        "best\n"
        "value of the metric for that money. An infeasible goal or budget has the status 3.\n"
        "\n"
        "  plan optimize pods.csv --catalog prices.csv --metric wait_max --at-most 1m -o "
        "fleet.csv\n"
        "  plan optimize sacct.txt --fleet slurm.conf --catalog prices.csv --budget 50000 \\\n"
        "      --metric wait_p95 --per partition --load 1.3\n",
    .options =
        {GOAL_OPTIONS("hit_rate"),
         [CATALOG] = {"catalog", "FILE", "a fleet file with prices and no counts"},
         [CATALOG_FILTER] = {"catalog-filter", "COLUMN=VALUE,...",
                             "use only these rows of the catalog"},
         [BUDGET] = {"budget", "X", "the maximum cost of the nodes added"},
         [COST] = {"cost", COST_BASIS_NAMES,
                   "the price to minimize [hourly, if the catalog has it]"},
         [OUTPUT] = {"output", "FILE", "write the resulting fleet file", 'o'},
         [TIME_LIMIT] = {"time-limit", "TIME", "stop improving the answer after this long"},
         [MAX_MIXES] = {"max-mixes", "N",
                        "mixes that the main search may replay [160 to 2000, by trace size]"},
         [REPS] = {"reps", "N", "replications of a mix, if there are random draws [5]"}},
    .groups = ALL_GROUPS,
    .is_distributed = true,
    .run = run_optimize,
};
