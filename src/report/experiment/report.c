#include "report/experiment/report.h"

#include "report/experiment/calibration_section.h"
#include "report/experiment/intro.h"
#include "report/experiment/report_context.h"
#include "report/experiment/writers.h"
#include "report/summary/notes.h"
#include "util/array.h"

/* Appends the question that the experiment answers, starting in upper case. `run` is its first row
 * of `results`, and may have no rows. */
typedef void question_writer(const struct report_context *report, const struct table *run);

static struct string_view get_base_name(struct string_view path) {
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    const char *slash = memrchr(path.data, '/', path.size);
    return slash ? string_view_skip(path, (size_t)(slash - path.data) + 1) : path;
}

/* Names one input by its file, and several by the first one's directory. */
static void write_workload_name(const struct report_context *report, const struct table *run) {
    struct string_view rest = get_text_value(report->experiment, 0, "inputs");
    struct string_view path = string_view_next_token(&rest, '\n');
    const struct string_view built_in = get_text_value(run, 0, "workload");
    if (rest.size)
        path.size -= get_base_name(path).size;
    const struct string_view name = get_base_name(path);
    if (built_in.size)
        document_append(report->document, "the %.*s workload", STRING_VIEW_ARGS(built_in));
    else if (name.size > 1)
        document_append(report->document, "%.*s", STRING_VIEW_ARGS(name));
    else
        document_append(report->document, "this workload");
}

static void write_replay_question(const struct report_context *report, const struct table *run) {
    const struct string_view fleet = get_base_name(get_text_value(run, 0, "fleet"));
    const double node_count = table_get_number(run, 0, "nodes");
    document_append(report->document, "How does ");
    write_workload_name(report, run);
    document_append(report->document, " fare on %s node%s of the fleet %.*s?",
                    format_count(node_count).text, get_plural_suffix(node_count),
                    STRING_VIEW_ARGS(fleet));
}

static void write_analyze_question(const struct report_context *report, const struct table *run) {
    document_append(report->document, "What does ");
    write_workload_name(report, run);
    document_append(report->document, " demand of a fleet?");
}

static void write_sweep_question(const struct report_context *report, const struct table *run) {
    const enum metric_id metric =
        report->metric_count ? report->metrics[0]
                             : metric_find(get_text_value(report->experiment, 0, "metric"));
    struct string_view axes = get_text_value(report->experiment, 0, "axes");
    document_append(report->document, axes.size ? "How does the %s of " : "What is the %s of ",
                    get_metric_title(metric < METRIC_COUNT ? metric : METRIC_hit_rate).text);
    write_workload_name(report, run);
    for (bool is_first = true; axes.size; is_first = false) {
        const enum setting_id id = setting_find(string_view_next_token(&axes, ','));
        document_append(report->document, "%s the %s",
                        is_first    ? " depend on"
                        : axes.size ? ","
                                    : " and",
                        id < SETTING_COUNT ? get_setting_title(id).text : "settings");
    }
    document_append(report->document, "?");
}

static void write_size_question(const struct report_context *report, const struct table *run) {
    document_append(report->document, "How many nodes does ");
    write_workload_name(report, run);
    document_append(report->document, " need?");
}

static void write_optimize_question(const struct report_context *report, const struct table *run) {
    document_append(report->document, "What is the cheapest fleet for ");
    write_workload_name(report, run);
    document_append(report->document, "?");
}

static void write_calibrate_question(const struct report_context *report, const struct table *run) {
    document_append(report->document, "How closely does a replay of ");
    write_workload_name(report, run);
    document_append(report->document, " match its recorded waits?");
}

static void write_general_question(const struct report_context *report, const struct table *run) {
    document_append(report->document, "What capacity does ");
    write_workload_name(report, run);
    document_append(report->document, " need?");
}

/* Repeats the stored sentences of the command's summary under their labels. */
static bool write_notes_report(const struct report_context *report, struct error *error) {
    const struct table *notes = report->notes;
    if (!table_get_row_count(notes))
        return fail(error, "experiment %lld is from 'plan %.*s', and has no stored answer",
                    (long long)report->id,
                    STRING_VIEW_ARGS(get_text_value(report->experiment, 0, "kind")));
    write_stored_verdict(report);
    write_advice_sections(report);
    for (size_t row = 0; row < table_get_row_count(notes); row++) {
        const struct string_view section = get_text_value(notes, row, "section");
        const struct string_view text = get_text_value(notes, row, "text");
        if (string_view_find_choice(section, SECTION_VERDICT "|" LABEL_CAVEATS "|" LABEL_NEXT) >= 0)
            continue;
        if (!row || !string_view_equals(section, get_text_value(notes, row - 1, "section"))) {
            struct short_string label = {};
            memcpy(label.text, section.data, MIN(section.size, sizeof label.text - 1));
            document_add_label(report->document, label.text);
        }
        document_add_sentence(report->document, "%.*s", FULL_TEXT_ARGS(text));
    }
    return true;
}

static const struct experiment_kind {
    const char *name; /* of the command that stores such experiments */
    question_writer *write_question;
    report_writer *write_sections;
} kinds[] = {
    {"replay", write_replay_question, write_replay_report},
    {"analyze", write_analyze_question, write_analyze_report},
    {"sweep", write_sweep_question, write_sweep_report},
    {"size", write_size_question, write_size_report},
    {"optimize", write_optimize_question, write_optimize_report},
    {"calibrate", write_calibrate_question, write_notes_report},
    {nullptr, write_general_question, write_notes_report},
};

static const struct experiment_kind *find_kind(const struct report_context *report) {
    const struct experiment_kind *kind = kinds;
    while (kind->name &&
           !string_view_matches_name(get_text_value(report->experiment, 0, "kind"), kind->name))
        kind++;
    return kind;
}

static bool is_workload_setting(enum setting_id id) {
    return id < SETTING_COUNT && setting_table[id].group <= GROUP_WORKLOAD;
}

static bool is_machine_scale_setting(enum setting_id id) {
    return id == SETTING_machine_cores || id == SETTING_machine_memory;
}

static bool varies_setting(const struct report_context *report,
                           bool (*is_selected)(enum setting_id id)) {
    for (struct string_view rest = get_text_value(report->experiment, 0, "axes"); rest.size;)
        if (is_selected(setting_find(string_view_next_token(&rest, ','))))
            return true;
    return false;
}

static void write_input_section(const struct report_context *report) {
    const struct table *row = report->experiment;
    struct document *document = report->document;
    const double row_count = table_get_number(row, 0, "rows_read");
    const struct string_view skipped = get_text_value(row, 0, "left_out");
    add_section_heading(report, "Input");
    document_add_item(document, "Tasks: %s over %s, ",
                      format_count(table_get_number(row, 0, "tasks_read")).text,
                      format_seconds(table_get_number(row, 0, "span")).text);
    if (isnan(row_count))
        document_append(document, "synthetic, in the first replication%s.",
                        varies_setting(report, is_workload_setting) ? " of the first configuration"
                                                                    : "");
    else
        document_append(document, "from %s rows.", format_count(row_count).text);
    const bool has_memory = table_get_number(row, 0, "gb_hours") > 0;
    document_add_item(document, "Demand: %s core-hours",
                      format_amount(table_get_number(row, 0, "core_hours")).text);
    if (has_memory)
        document_append(document, " and %s GB-hours",
                        format_amount(table_get_number(row, 0, "gb_hours")).text);
    document_append(document, ", with a peak of %s cores",
                    format_amount(table_get_number(row, 0, "peak_cores")).text);
    if (has_memory)
        document_append(document, " and %s GB",
                        format_amount(table_get_number(row, 0, "peak_memory_gb")).text);
    document_append(
        document, " if every task starts on arrival%s.",
        varies_setting(report, is_machine_scale_setting) ? ", at the first machine scale" : "");
    if (skipped.size)
        document_add_item(document, "Left out: %.*s.", FULL_TEXT_ARGS(skipped));

    struct string_view names = get_text_value(row, 0, "inputs");
    struct string_view hashes = get_text_value(row, 0, "input_hashes");
    struct table *table = document_add_table(document);
    table_add_column(table, "File");
    table_add_column(table, "Content hash (XXH3-128)");
    while (names.size && hashes.size) {
        table_add(table, value_text(string_view_next_token(&names, '\n')));
        table_add(table, value_text(string_view_next_token(&hashes, '\n')));
    }
}

static void write_command_section(const struct report_context *report) {
    const struct string_view version = get_text_value(report->experiment, 0, "version");
    const struct string_view command = get_text_value(report->experiment, 0, "command");
    add_section_heading(report, "Command");
    document_add_paragraph(report->document, "With plan %.*s, this gives the same numbers again:",
                           STRING_VIEW_ARGS(version));
    document_add_command(report->document, "%.*s", FULL_TEXT_ARGS(command));
}

static void write_experiment_title(const struct report_context *report, const struct table *run,
                                   int level) {
    const struct string_view name = get_text_value(report->experiment, 0, "name");
    document_add_heading(report->document, level, "%.*s%s", FULL_TEXT_ARGS(name),
                         name.size ? ": " : "");
    find_kind(report)->write_question(report, run);
}

/* Adds the document's title and the intro, which depend on the first experiment. */
static bool write_opening(const struct report_context *report, const struct table *run,
                          const struct report_request *request, struct error *error) {
    if (request->title) {
        document_add_heading(report->document, 1, "%s", request->title);
    } else if (request->experiment_count == 1) {
        write_experiment_title(report, run, 1);
    } else {
        document_add_heading(report->document, 1, "%s", "");
        write_general_question(report, run);
    }
    return !request->intro_path ||
           write_intro(report->document, request->intro_path, report->database, error);
}

static bool write_experiment(struct document *document, struct database *database,
                             const struct report_request *request, size_t index,
                             struct error *error) {
    const bool has_several = request->experiment_count > 1;
    struct table experiment = {};
    struct table notes = {};
    struct table run = {};
    const struct report_context report = {database,
                                          document,
                                          request->metrics,
                                          request->metric_count,
                                          has_several ? 3 : 2,
                                          request->experiment_ids[index],
                                          &experiment,
                                          &notes};
    bool ok = report_select(&report, "SELECT * FROM experiments WHERE experiment = ?1", &experiment,
                            error) &&
              report_select(&report, "SELECT * FROM notes WHERE experiment = ?1 ORDER BY position",
                            &notes, error) &&
              report_select(&report,
                            "SELECT workload, fleet, nodes FROM results WHERE experiment = ?1 "
                            "ORDER BY cell LIMIT 1",
                            &run, error) &&
              (index > 0 || write_opening(&report, &run, request, error));
    if (ok) {
        if (has_several)
            write_experiment_title(&report, &run, 2);
        add_section_heading(&report, "Recommendation");
        ok = find_kind(&report)->write_sections(&report, error) &&
             write_calibration_section(&report, error);
        write_input_section(&report);
        write_command_section(&report);
    }
    table_destroy(&experiment);
    table_destroy(&notes);
    table_destroy(&run);
    return ok;
}

bool write_report(struct document *document, struct database *database,
                  const struct report_request *request, struct error *error) {
    document->verbose = true;
    for (size_t i = 0; i < request->experiment_count; i++)
        if (!write_experiment(document, database, request, i, error))
            return false;
    document_add_paragraph(document, "This report was written by:");
    document_add_command(document, "%s", request->command);
    return document_check(document, error);
}
