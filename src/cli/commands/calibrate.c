#include "cli/command_common.h"
#include "experiment/calibration/calibration.h"
#include "io/escape.h"
#include "report/summary/calibration.h"
#include "report/summary/inputs.h"
#include "report/summary/terms.h"

enum { OUTPUT };

struct calibrate_command {
    const struct arguments *arguments;
    struct experiment_context context;
    struct run_config config;
    struct demand demand;
    struct output output;
    struct document summary;
};

static bool check_flags(const struct arguments *arguments, struct error *error) {
    const enum setting_id id = arguments->setting_texts[SETTING_calibration]
                                   ? SETTING_calibration
                                   : SETTING_usable_capacity;
    return (arguments->operand_count ||
            fail_usage(error, "give a batch log with recorded waits")) &&
           (!arguments->setting_texts[id] ||
            fail_usage(error, "'plan calibrate' finds --%s, and does not take it",
                       setting_get_flag(id).text));
}

static bool fit_trace(struct calibrate_command *state, struct error *error) {
    const struct arguments *arguments = state->arguments;
    struct experiment_context *context = &state->context;
    const char *path = arguments->values[OUTPUT];
    return check_flags(arguments, error) && load_context(context, arguments, error) &&
           calibrate_with_flags(context, &state->config, arguments->database, error) &&
           print_context_warnings(arguments, context, &state->config, 1, error) &&
           demand_measure(&state->demand, &context->trace, error) &&
           (!path || open_output_file(&state->output, path, arguments, context, error));
}

static void write_next_step(struct calibrate_command *state) {
    const char *path = state->arguments->values[OUTPUT];
    const bool needs_fleet = is_fitted_to_peak(&state->context.calibration);
    struct document *document = &state->summary;
    struct invocation invocation = make_invocation(state->arguments);
    document_add_label(document, LABEL_NEXT);
    if (!path) {
        document_add_sentence(
            document, "repeat the command with -o FILE to save the fit, for --calibration FILE");
    } else if (strcmp(path, "-") != 0) {
        document_add_sentence(document, "replay with this calibration%s:",
                              needs_fleet ? ", on the nodes that FLEET describes" : "");
        write_suggested_command(
            document, (struct suggested_command){"replay", &invocation, &state->config.settings});
        document_append(document, " --calibration ");
        escape_shell(document_get_text(document), make_string_view(path));
        document_append(document, "%s", needs_fleet ? " --fleet FLEET" : "");
    }
    buffer_destroy(&invocation.operands);
}

static void summarize(struct calibrate_command *state) {
    struct document *document = &state->summary;
    write_calibration_summary(document, &state->context.calibration);
    write_workload_summary(document, &state->context.trace, &state->config.settings);
    struct settings fitted = state->config.settings;
    if (table_find(&state->context.calibration.fit, 0, "queue_order").type == VALUE_TEXT)
        fitted.queue_order = QUEUE_AGED_SJF;
    document_add_label(document, "Assumed");
    write_assumptions(document, &fitted);
    document_add_label(document, LABEL_CAVEATS);
    write_workload_caveats(document, &state->context.trace);
    write_calibration_caveats(document, &state->context.calibration);
    write_next_step(state);
}

static bool store_results(struct calibrate_command *state, struct error *error) {
    const bool has_output = state->arguments->values[OUTPUT];
    struct database database = {};
    int64_t experiment;
    summarize(state);
    if (has_output)
        write_calibration_json(&state->output.pending, &state->context.calibration);
    const bool ok =
        (!has_output || output_finish(&state->output, error)) &&
        database_open(&database, state->arguments->database, ACCESS_WRITE, error) &&
        database_begin(&database, error) &&
        store_command_experiment(&database, state->arguments, &state->context,
                                 &state->context.trace, &state->demand, &experiment, error) &&
        store_summary(&database, experiment, &state->summary, error) &&
        database_commit(&database, error);
    database_close(&database);
    return ok && output_commit(&state->output, error);
}

static bool print_results(const struct calibrate_command *state, struct error *error) {
    const struct arguments *arguments = state->arguments;
    const char *path = arguments->values[OUTPUT];
    if (path && strcmp(path, "-") == 0)
        return true;
    if (arguments->style != STYLE_JSON && arguments->style != STYLE_CSV)
        return console_print_document(&state->summary, arguments->style, error);
    if (!print_import_statistics(arguments, &state->context.trace, &state->config.settings, error))
        return false;
    if (arguments->style == STYLE_CSV)
        return console_print_table(&state->context.calibration.waits, STYLE_CSV, error);
    struct buffer out = {};
    write_calibration_json(&out, &state->context.calibration);
    const bool ok = console_print(&out, error);
    buffer_destroy(&out);
    return ok;
}

static bool run_calibrate(const struct arguments *arguments, struct error *error) {
    struct calibrate_command state = {.arguments = arguments,
                                      .summary.verbose = arguments->verbose};
    const bool ok =
        fit_trace(&state, error) && store_results(&state, error) && print_results(&state, error);
    document_destroy(&state.summary);
    output_destroy(&state.output);
    context_destroy(&state.context);
    return ok;
}

const struct command command_calibrate = {
    .name = "calibrate",
    .operands = "TRACE...",
    .summary = "how closely can a replay match a batch log's waits?",
    .details =
        "Fits --usable-capacity and the queue order to the recorded waits, on the log's machine "
        "or\n"
        "on --fleet, and tests a fit to the first half on the second. --json prints the content\n"
        "of the file, and --print csv the rows of `calibration_waits`.\n"
        "\n"
        "  plan calibrate sacct.txt --fleet slurm.conf -o calibration.json\n",
    .options = {[OUTPUT] = {"output", "FILE", "write the fit, for --calibration FILE", 'o'}},
    .groups = 1 << GROUP_TRACE | 1 << GROUP_FLEET | 1 << GROUP_POLICY | 1 << GROUP_CLUSTER |
              1 << GROUP_TASKS,
    .run = run_calibrate,
};
