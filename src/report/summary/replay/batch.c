#include "report/summary/replay/batch.h"

#include "report/summary/calibration.h"

constexpr size_t MAX_PARTITION_ROWS = 4;

/* Waits of under a minute count as equal, whatever their ratio. */
static bool differ_twofold(double a_seconds, double b_seconds) {
    const double longer = fmax(a_seconds, b_seconds);
    return longer > 2 * fmin(a_seconds, b_seconds) && longer > 60;
}

void write_recorded_waits(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    if (isnan(metrics->recorded_wait_mean))
        return;
    document_add_label(document, "Recorded");
    document_append(document, "mean %s, median %s, 95th percentile %s, as the log has them",
                    format_seconds(metrics->recorded_wait_mean).text,
                    format_seconds(metrics->recorded_wait_p50).text,
                    format_seconds(metrics->recorded_wait_p95).text);
}

void write_queue_section(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    document_add_label(document, "Queue");
    document_set_block_omission(document, OMIT_LAST, "the queue");
    const double limited_count = fmax(metrics->user_limited_tasks, 0);
    if (metrics->queued_tasks > 0)
        document_append(
            document,
            "%s task%s could not start at once: %s for a shortage of capacity, %s for "
            "fragmentation",
            format_count(metrics->queued_tasks).text, get_plural_suffix(metrics->queued_tasks),
            format_count(metrics->queued_tasks - metrics->fragmented_tasks - limited_count).text,
            format_count(metrics->fragmented_tasks).text);
    if (limited_count > 0)
        document_append(document, ", %s for a per-user limit", format_count(limited_count).text);
    if (metrics->preemptions > 0)
        document_add_sentence(document, "%s preemption%s", format_count(metrics->preemptions).text,
                              get_plural_suffix(metrics->preemptions));
}

static void add_wait(struct table *table, double seconds) {
    table_add(table, isnan(seconds) ? value_null() : value_string(format_seconds(seconds).text));
}

static void add_partition_row(struct table *table, const struct group_result *group,
                              const union metrics *metrics) {
    const bool has_recorded = !isnan(metrics->recorded_wait_mean);
    table_add(table, group->label.size ? value_text(group->label) : value_string("(not given)"));
    table_add(table, value_string(format_count(group->tasks).text));
    if (metrics->hit_rate < 1)
        table_add(table, value_string(format_percent(group->hit_rate).text));
    add_wait(table, group->wait_mean);
    if (has_recorded)
        add_wait(table, group->recorded_wait_mean);
    add_wait(table, group->wait_p95);
    if (has_recorded)
        add_wait(table, group->recorded_wait_p95);
}

/* The task count of the MAX_PARTITION_ROWS-th largest partition, or 0 if there are fewer.
 * `partition_count` receives their number. */
static double get_min_partition_size(const struct group_results *groups, size_t *partition_count) {
    double largest[MAX_PARTITION_ROWS] = {}; /* in descending order */
    struct group_result group;
    *partition_count = 0;
    for (size_t offset = 0; group_results_next(groups, &offset, &group);) {
        if (group.dimension != TASK_DIMENSION_PARTITION)
            continue;
        ++*partition_count;
        double count = group.tasks;
        for (size_t i = 0; i < MAX_PARTITION_ROWS; i++) {
            const double smaller = fmin(count, largest[i]);
            largest[i] = fmax(count, largest[i]);
            count = smaller;
        }
    }
    return largest[MAX_PARTITION_ROWS - 1];
}

void write_partition_table(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    const bool has_recorded = !isnan(metrics->recorded_wait_mean);
    size_t partition_count;
    const double min_size = get_min_partition_size(summary->groups, &partition_count);
    if (partition_count < 2)
        return;
    struct table *table = document_add_table(document);
    document_set_block_omission(document, OMIT_LAST, "partitions");
    table_add_column(table, "partition");
    table_add_column(table, "tasks");
    if (metrics->hit_rate < 1)
        table_add_column(table, "hit rate");
    table_add_column(table, "mean wait");
    if (has_recorded)
        table_add_column(table, "recorded");
    table_add_column(table, "p95 wait");
    if (has_recorded)
        table_add_column(table, "recorded");
    struct group_result group;
    size_t row_count = 0;
    for (size_t offset = 0; group_results_next(summary->groups, &offset, &group);) {
        if (group.dimension != TASK_DIMENSION_PARTITION ||
            (!document->verbose && (group.tasks < min_size || row_count == MAX_PARTITION_ROWS)))
            continue;
        add_partition_row(table, &group, metrics);
        row_count++;
    }
    if (row_count == partition_count)
        return;
    document_add_paragraph(document, "--verbose lists %zu smaller partition%s.",
                           partition_count - row_count,
                           get_plural_suffix((double)(partition_count - row_count)));
    document_set_block_omission(document, OMIT_FIRST, "partitions");
}

void write_replay_calibration(struct document *document, const struct replay_summary *summary) {
    const union metrics *uncalibrated = summary->uncalibrated_metrics;
    append_held_out_error(document, summary->config->calibration, uncalibrated);
    if (uncalibrated && !document->failed) {
        struct buffer *verdict = document_get_text(document);
        verdict->size -= !verdict->failed; /* the full stop */
        document_append(
            document,
            ", so the range for the mean wait is %s to %s, and for the 95th percentile %s "
            "to %s, without and with calibration.",
            format_seconds(uncalibrated->wait_mean).text,
            format_seconds(summary->metrics->wait_mean).text,
            format_seconds(uncalibrated->wait_p95).text,
            format_seconds(summary->metrics->wait_p95).text);
    }
    write_calibration_note(document, summary->config->calibration);
}

void write_recorded_wait_caveat(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    write_calibration_caveats(document, summary->config->calibration);
    if (metrics->hits > 0 && !calibration_exists(summary->config->calibration) &&
        !isnan(metrics->recorded_wait_mean) &&
        (differ_twofold(metrics->wait_mean, metrics->recorded_wait_mean) ||
         differ_twofold(metrics->wait_p95, metrics->recorded_wait_p95)))
        document_add_sentence(document,
                              "the replayed waits differ more than twofold from the recorded ones, "
                              "so compare a fleet with the replay of today's fleet, not with the "
                              "log");
}
