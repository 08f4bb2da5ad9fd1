#include "report/summary/inputs.h"

#include "report/summary/terms.h"

static void write_import_counts(struct document *document, const struct workload *workload,
                                enum import_counter_kind kind, const char *prefix) {
    document_add_sentence(document, "%s", prefix);
    struct buffer *text = document_get_text(document);
    const size_t prefix_size = text->size;
    import_list_counts(text, &workload->imported, kind);
    if (text->size == prefix_size)
        text->size = 0;
}

void write_workload_summary(struct document *document, const struct workload *workload,
                            const struct settings *settings) {
    const double row_count = (double)workload->imported.rows;
    document_add_label(document, "Workload");
    document_set_block_omission(document, OMIT_LAST, "the workload");
    document_append(document, "%s task%s over %s, ", format_count(workload->tasks.count).text,
                    get_plural_suffix(workload->tasks.count),
                    format_seconds(ms_to_seconds(workload_get_active_length_ms(workload))).text);
    if (settings->workload.size)
        document_append(document, "synthetic (%.*s)", STRING_VIEW_ARGS(settings->workload));
    else
        document_append(document, "from %s row%s (format %.*s)", format_count(row_count).text,
                        get_plural_suffix(row_count), STRING_VIEW_ARGS(settings->format));
    write_import_counts(document, workload, IMPORT_SKIPPED, "left out: ");
}

void write_workload_caveats(struct document *document, const struct workload *workload) {
    write_import_counts(document, workload, IMPORT_NOTED, "not modelled: ");
}

void write_google_scale(struct document *document, double cores, double memory_gb) {
    document_add_sentence(document,
                          "sizes rest on a guess: Google's largest machine has %s cores and %s GB "
                          "(--machine-memory)",
                          format_amount(cores).text, format_amount(memory_gb).text);
}

void write_scale_caveat(struct document *document, const struct settings *settings) {
    if (settings_is_google_format(settings))
        write_google_scale(document, (double)settings->machine_cores_milli / CORE_MILLI,
                           (double)settings->machine_memory_mib / GB_MIB);
}

void write_censoring_caveat(struct document *document, const struct demand *demand) {
    constexpr double MIN_WORK_FRACTION = 0.01;
    const bool has_initial_work = demand->backlog_work >= MIN_WORK_FRACTION;
    if (has_initial_work)
        document_add_sentence(document, "%s of the work was running at trace start",
                              format_percent(demand->backlog_work).text);
    if (!(demand->cut_short_work >= MIN_WORK_FRACTION))
        return;
    if (has_initial_work)
        document_append(document, ", and %s still at trace end",
                        format_percent(demand->cut_short_work).text);
    else
        document_add_sentence(document, "%s of the work was still running at trace end",
                              format_percent(demand->cut_short_work).text);
    document_append(document, " (right-censored)");
}

static void write_slack(struct document *document, int64_t slack_ppm, int64_t grace_ms) {
    document_append(document, "%s%%", format_amount((double)slack_ppm * 100 / PPM_SCALE).text);
    if (grace_ms)
        document_append(document, " + %s", format_seconds(ms_to_seconds(grace_ms)).text);
}

static void write_deadline_rule(struct document *document, const struct settings *settings) {
    document_add_sentence(document, "default deadline: arrival + %s + ",
                          settings->deadline_basis == BASIS_SERIAL ? "duration x cores"
                                                                   : "duration");
    write_slack(document, settings->small_slack_ppm, settings->small_grace_ms);
    document_append(document, " (");
    write_slack(document, settings->large_slack_ppm, settings->large_grace_ms);
    document_append(document, " for tasks of %s or more)",
                    format_seconds(ms_to_seconds(settings->large_from_ms)).text);
}

static void write_scheduler(struct document *document, const struct settings *settings) {
    document_add_sentence(document, "policy %.*s", STRING_VIEW_ARGS(settings->policy));
    if (uses_cluster_scheduler(settings)) {
        document_append(document, ", on a central queue in ");
        settings_write(document_get_text(document), settings, SETTING_queue_order);
        document_append(document, " order with backfill ");
        settings_write(document_get_text(document), settings, SETTING_backfill);
    }
    if (settings->execution == EXECUTION_EXCLUSIVE)
        document_append(document, "; one task per node at a time");
    else if (document->verbose || !uses_cluster_scheduler(settings))
        document_append(document, "; tasks share nodes");
    if (!settings->pool && settings_is_applicable(settings, SETTING_tolerance) &&
        (document->verbose || settings->tolerance_ppm != PPM_SCALE))
        document_append(document, "; miss-rate tolerance %g",
                        (double)settings->tolerance_ppm / PPM_SCALE);
    if (settings_is_applicable(settings, SETTING_hop_time) && settings->sites > 1)
        document_append(document, "; %s per hop",
                        format_seconds(ms_to_seconds(settings->hop_time_ms)).text);
    document_append(document, "; reference clock: %g GHz",
                    (double)settings->trace_ghz_mhz / GHZ_MHZ);
    if (!settings->deadlines)
        document_append(document, "; no deadlines");
}

static void write_other_settings(struct document *document, const struct settings *settings) {
    static const bool is_written_elsewhere[SETTING_COUNT] = {
        [SETTING_format] = true,        [SETTING_workload] = true,
        [SETTING_machine_cores] = true, [SETTING_machine_memory] = true,
        [SETTING_deadlines] = true,     [SETTING_deadline_basis] = true,
        [SETTING_large_from] = true,    [SETTING_small_slack] = true,
        [SETTING_large_slack] = true,   [SETTING_small_grace] = true,
        [SETTING_large_grace] = true,   [SETTING_trace_ghz] = true,
        [SETTING_fleet] = true,         [SETTING_nodes] = true,
        [SETTING_execution] = true,     [SETTING_policy] = true,
        [SETTING_tolerance] = true,     [SETTING_hop_time] = true};
    struct settings defaults;
    settings_init(&defaults);
    document_begin_sentence(document);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const bool is_queue_rule = id == SETTING_queue_order || id == SETTING_backfill;
        if (is_written_elsewhere[id] || (is_queue_rule && uses_cluster_scheduler(settings)) ||
            settings_equal(settings, &defaults, id) || !settings_is_applicable(settings, id))
            continue;
        document_append_clause(document, ", ", "%s ", setting_get_flag(id).text);
        settings_write(document_get_text(document), settings, id);
    }
}

void write_assumptions(struct document *document, const struct settings *settings) {
    if (settings->deadlines)
        write_deadline_rule(document, settings);
    write_scheduler(document, settings);
    write_other_settings(document, settings);
}
