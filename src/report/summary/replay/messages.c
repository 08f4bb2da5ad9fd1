#include "report/summary/replay/messages.h"

static void write_requests(struct document *document, const union metrics *metrics) {
    document_add_label(document, "Requests");
    document_append(document, "%s per task, %s of them refused; %s of the tasks left their origin",
                    format_amount(metrics->requests_per_task).text,
                    format_percent(metrics->refused_rate).text,
                    format_percent(metrics->migrated / metrics->tasks).text);
}

static void write_message_counts(struct document *document, const union metrics *metrics) {
    document_append(document, "%s per task", format_amount(metrics->messages_per_task).text);
    const char *separator = ": ";
    for (enum metric_id id = METRIC_messages_request; id <= METRIC_messages_inform; id++) {
        if (!(metrics->values[id] > 0))
            continue;
        document_append(document, "%s%s %s", separator, format_count(metrics->values[id]).text,
                        metric_table[id].name + strlen("messages_"));
        separator = ", ";
    }
    if (metrics->cross_site_work > 0)
        document_add_sentence(document, "%s of the completed work ran outside its origin's site",
                              format_percent(metrics->cross_site_work).text);
}

void write_message_section(struct document *document, const struct replay_summary *summary) {
    const struct settings *settings = &summary->config->settings;
    const union metrics *metrics = summary->metrics;
    if (document->verbose && metrics->requests > 0 && metric_is_relevant(METRIC_requests, settings))
        write_requests(document, metrics);
    document_add_label(document, "Messages");
    document_set_block_omission(document, OMIT_LAST, "messages");
    if (settings_is_applicable(settings, SETTING_degree) || metrics->messages_route > 0 ||
        metrics->messages_status > 0)
        write_message_counts(document, metrics);
    if (settings_is_applicable(settings, SETTING_casp_goal) && settings->casp_goal == GOAL_COST &&
        isnan(metrics->cost))
        document_add_sentence(document, "the fleet has no price_per_hour, so the earliest finish "
                                        "won instead of the lowest cost");
    if (!isnan(metrics->supernode_load))
        document_add_sentence(document, "the busiest supernode handled %s messages",
                              format_count(metrics->supernode_load).text);
    if (!isnan(metrics->renegotiated))
        document_add_sentence(document, "%s of the tasks were accepted after a renegotiation",
                              format_percent(metrics->renegotiated / metrics->tasks).text);
    if (!isnan(metrics->resizes))
        document_add_sentence(document, "%s of the tasks ran on a VM that was scaled up",
                              format_percent(metrics->resizes / metrics->tasks).text);
    if (!isnan(metrics->moves))
        document_add_sentence(document, "rescheduling moved %s task%s, in %s move%s",
                              format_count(metrics->tasks_moved).text,
                              get_plural_suffix(metrics->tasks_moved),
                              format_count(metrics->moves).text, get_plural_suffix(metrics->moves));
    document_add_label(document, "Profit");
    document_set_block_omission(document, OMIT_LAST, "profit");
    if (summary->workload->tasks.profit_ppm || settings->queue_order == QUEUE_PROFIT)
        document_append(document, "%s from the tasks that met their deadline",
                        format_amount(metrics->profit).text);
}
