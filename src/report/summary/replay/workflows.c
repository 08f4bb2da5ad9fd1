#include "report/summary/replay/workflows.h"

static void write_workflow_lengths(struct document *document,
                                   const struct replay_summary *summary) {
    const struct graph *graph = &summary->workload->graph;
    const union metrics *metrics = summary->metrics;
    double path_sum_ms = 0;
    for (uint32_t i = 0; i < graph->workflow_count; i++)
        path_sum_ms += (double)graph->workflows[i].critical_path_ms;
    document_append(document, "%scritical path %s as recorded",
                    graph->workflow_count > 1 ? "mean " : "",
                    format_seconds(path_sum_ms / graph->workflow_count / SECOND_MS).text);
    if (!isnan(metrics->job_planned_mean))
        document_append(document, ", planned length %s",
                        format_seconds(metrics->job_planned_mean).text);
    if (!isnan(metrics->job_makespan_mean))
        document_append(document, ", makespan %s%s",
                        format_seconds(metrics->job_makespan_mean).text,
                        metrics->job_hit_rate < 1 ? " of those that finished" : "");
}

void write_workflow_section(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    if (metrics->workflows > 0) {
        document_add_label(document, "Workflows");
        document_set_block_omission(document, OMIT_LAST, "workflows");
        document_append(document, "%s of %s finished%s; ",
                        format_count(metrics->job_hit_rate * metrics->workflows).text,
                        format_count(metrics->workflows).text,
                        summary->config->settings.deadlines ? " by their deadline" : "");
        write_workflow_lengths(document, summary);
    }
    if (!isnan(metrics->failed_runs)) {
        document_add_label(document, "Faults");
        document_set_block_omission(document, OMIT_LAST, "faults");
        document_append(
            document, "%s faulty node%s failed %s run%s", format_count(metrics->faulty_nodes).text,
            get_plural_suffix(metrics->faulty_nodes), format_count(metrics->failed_runs).text,
            get_plural_suffix(metrics->failed_runs));
    }
}
