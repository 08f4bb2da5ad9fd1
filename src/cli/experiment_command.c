#include "cli/experiment_command.h"

#include "cli/launch.h"
#include "experiment/calibration/calibration.h"
#include "store/pending_results.h"
#include "util/clock.h"
#include "workload/generate/scale.h"

#include <inttypes.h>

bool parse_metric_option(const char *name, enum metric_id *metric, struct error *error) {
    return !name || parse_metric_name(make_string_view(name), metric, error);
}

bool parse_metric_value(const struct arguments *arguments, size_t option, enum metric_id metric,
                        double *value, struct error *error) {
    const enum metric_unit unit = metric_table[metric].unit;
    const enum quantity quantity = unit == UNIT_TIME ? QUANTITY_TIME : QUANTITY_FRACTION;
    int64_t units = 0;
    if (!parse_quantity_option(arguments, option, quantity, 0,
                               unit == UNIT_FRACTION ? PPM_SCALE : INT64_MAX, &units, error))
        return false;
    if (arguments->values[option])
        *value = (double)units / (double)quantity_get_unit(quantity);
    return true;
}

bool command_calibrate_grid(struct experiment_command *command, struct error *error) {
    return calibrate_configs(&command->context, command->grid.configs, command->grid.config_count,
                             command->arguments->database, error);
}

bool command_load_grid(struct experiment_command *command, struct error *error) {
    return load_context(&command->context, command->arguments, error) &&
           grid_resolve(&command->grid, &command->context, error) &&
           command_calibrate_grid(command, error);
}

bool command_set_group_dimension(struct experiment_command *command, size_t option,
                                 struct error *error) {
    const char *name = command->arguments->values[option];
    const char *choices = command->arguments->command->options[option].value;
    if (!name)
        return true;
    const int index = string_view_find_choice(make_string_view(name), choices);
    if (index < 0)
        return fail_usage(error, "--per: '%s' is not one of %s", name, choices);
    const enum task_dimension dimension = (enum task_dimension)index;
    for (uint32_t i = 0; i < command->grid.config_count; i++) {
        command->grid.configs[i].has_group_dimension = true;
        command->grid.configs[i].group_dimension = dimension;
    }
    struct runner runner = {};
    struct task_groups groups = {};
    const bool ok = runner_prepare(&runner, command->grid.configs,
                                   (struct rng_seed){command->context.seed}, error) &&
                    task_groups_build(&groups, runner.workload, dimension, error) &&
                    (groups.count || fail_usage(error, "--per %s: the workload has no %s column",
                                                name, task_dimension_names[dimension]));
    task_groups_destroy(&groups);
    runner_destroy(&runner);
    return ok;
}

const struct workload *command_get_trace(const struct experiment_command *command) {
    return command->grid.configs[0].trace ? &command->context.trace : nullptr;
}

static bool command_prints_summary(const struct experiment_command *command) {
    return command->arguments->style == STYLE_TABLE || command->arguments->style == STYLE_MARKDOWN;
}

static bool describe_workload(struct experiment_command *command, struct error *error) {
    return !command_get_trace(command) || command_prints_summary(command) ||
           print_import_statistics(command->arguments, &command->context.trace,
                                   &command->grid.configs[0].settings, error);
}

bool command_begin_experiment(struct experiment_command *command, enum metric_id metric,
                              const char *searched_axis, struct error *error) {
    const struct arguments *arguments = command->arguments;
    const struct run_config *first = &command->grid.configs[0];
    struct run_executor *executor = &command->executor;
    struct database *database = &command->database;
    struct runner runner = {.workload = &command->context.trace};
    struct buffer axes = {0};
    grid_write_axes(&axes, &command->grid);
    if (searched_axis)
        buffer_printf(&axes, "%s%s", axes.size ? "," : "", searched_axis);
    command->summary.verbose = arguments->verbose;
    command->invocation = make_invocation(arguments);
    executor->context = &command->context;
    executor->backend = arguments->backend;
    command->store.database = database;
    executor->cache = make_result_cache(&command->store);
    const bool ok =
        print_config_warnings(arguments, &command->context, command->grid.configs,
                              command->grid.config_count, error) &&
        describe_workload(command, error) && buffer_check(&axes, error) &&
        (first->trace ||
         runner_prepare(&runner, first, (struct rng_seed){arguments->seed}, error)) &&
        demand_measure(&command->demand, runner.workload, error) &&
        database_open(database, arguments->database, ACCESS_WRITE, error) &&
        restore_pending_results(database, error) && database_begin(database, error) &&
        store_command_experiment(database, arguments, &command->context, runner.workload,
                                 &command->demand, &command->store.experiment, error) &&
        store_axes(database, command->store.experiment, buffer_string(&axes), metric, error);
    if (ok)
        progress_reporter_start(&command->reporter, executor, arguments->quiet);
    buffer_destroy(&axes);
    runner_destroy(&runner);
    return ok;
}

bool command_store_warnings(struct experiment_command *command, const struct buffer *warnings,
                            struct error *error) {
    return console_warn(warnings, error) &&
           (!warnings->size || store_warnings(&command->database, command->store.experiment,
                                              buffer_text(warnings), error));
}

static bool warn_about_load_error(struct experiment_command *command, struct error *error) {
    const struct run_executor *executor = &command->executor;
    struct buffer warning = {0};
    for (uint32_t i = 0; !warning.size && i < executor->set_count; i++) {
        const struct replication_set *set = &executor->sets[i];
        const struct running_stats load_stats =
            get_replication_stats(set, METRIC_load_reached, 0, set->requested_count);
        if (load_is_missed(set->config->settings.load_ppm, running_stats_get_mean(&load_stats)))
            buffer_printf(&warning,
                          "Jobs are kept whole, so the runs at --load %g reached %.4g on average. "
                          "The view `runs` has each load_reached.\n",
                          (double)set->config->settings.load_ppm / PPM_SCALE,
                          running_stats_get_mean(&load_stats));
    }
    const bool ok = command_store_warnings(command, &warning, error);
    buffer_destroy(&warning);
    return ok;
}

bool command_finish_experiment(struct experiment_command *command, struct error *error) {
    const struct run_executor *executor = &command->executor;
    if (!warn_about_load_error(command, error) || !database_begin(&command->database, error) ||
        !store_summary(&command->database, command->store.experiment, &command->summary, error) ||
        !database_commit(&command->database, error))
        return false;
    console_note(command->arguments,
                 "Experiment %" PRId64 ": %s run%s computed in %s, %s reused.\n",
                 command->store.experiment, format_count((double)executor->progress.computed).text,
                 executor->progress.computed == 1 ? "" : "s",
                 format_seconds(get_monotonic_seconds() - command->reporter.start_seconds).text,
                 format_count((double)executor->progress.reused).text);
    return true;
}

bool command_print_results(struct experiment_command *command, const char *sql,
                           struct error *error) {
    if (command_prints_summary(command)) {
        document_add_label(&command->summary, "Report");
        document_add_command(&command->summary, "plan report --experiment %" PRId64,
                             command->store.experiment);
        write_database_option(document_get_text(&command->summary), command->arguments);
        return console_print_document(&command->summary, command->arguments->style, error);
    }
    struct table rows = {0};
    const bool ok =
        database_select(&command->database, sql, VALUES(value_integer(command->store.experiment)),
                        &rows, error) &&
        console_print_table(&rows, command->arguments->style, error);
    table_destroy(&rows);
    return ok;
}

static void command_destroy(struct experiment_command *command) {
    buffer_destroy(&command->invocation.operands);
    document_destroy(&command->summary);
    executor_destroy(&command->executor);
    database_close(&command->database);
    grid_destroy(&command->grid);
    context_destroy(&command->context);
}

bool run_experiment_command(const struct arguments *arguments, const struct experiment_steps *steps,
                            void *state, struct error *error) {
    struct distributed_backend *backend = arguments->backend;
    if (!backend && get_launcher_process_count() > 1)
        return exec_mpi_program(arguments, error);
    struct arguments rank_arguments = *arguments;
    struct experiment_command command = {&rank_arguments};
    bool ok = (!backend || configure_rank(&rank_arguments, error)) &&
              steps->prepare(&command, state, error);
    if (backend)
        ok = backend->handshake(backend, ok, &command.context, &command.grid, error);
    if (ok && backend && backend->rank > 0) {
        delay_termination_signals();
        backend->serve_requests(&command.context, &command.grid);
    } else if (ok) {
        if (backend)
            console_note(arguments, "%u ranks share the runs.\n", backend->size);
        ok = steps->execute(&command, state, error);
    }
    command_destroy(&command);
    return ok;
}
