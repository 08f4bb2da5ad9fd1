#include "report/summary/replay/volunteers.h"

/* The arguments of a "%s noun%s". */
#define COUNT_ARGS(count) format_count(count).text, get_plural_suffix(count)

void write_churn_section(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    if (isnan(metrics->departures))
        return;
    document_add_label(document, "Churn");
    document_set_block_omission(document, OMIT_LAST, "churn");
    document_append(document,
                    "%s unstable node%s; the fleet was online %s of the time, with %s departure%s",
                    COUNT_ARGS(metrics->unstable_nodes), format_percent(metrics->online_share).text,
                    COUNT_ARGS(metrics->departures));
    if (document->verbose && metrics->elections > 0)
        document_add_sentence(document, "%s supernode election%s", COUNT_ARGS(metrics->elections));
    if (!(metrics->losses > 0))
        return;
    document_add_sentence(document, "%s run%s lost with a node", COUNT_ARGS(metrics->losses));
    if (summary->config->settings.on_loss == ON_LOSS_RESUBMIT && metrics->miss_lost > 0)
        document_append(document, "; some found no new node in time, or used up --retries");
}

static void write_undecided_votes(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    const double capped_count =
        metrics->miss_undecided - metrics->undecided_late - metrics->undecided_no_taker;
    if (summary->config->settings.verify == VERIFY_REPUTATION && metrics->miss_undecided > 0 &&
        metrics->hits == 0)
        document_add_sentence(document, "no vote was decided; a node with a vote_weight (see "
                                        "--nodes-out) below --vote-floor does not count");
    if (metrics->undecided_late > 0)
        document_add_sentence(
            document, "%s vote%s needed a further replica, for which the deadline was too tight",
            COUNT_ARGS(metrics->undecided_late));
    if (metrics->undecided_no_taker > 0)
        document_add_sentence(document,
                              "%s vote%s needed a further replica, which no other node accepted%s",
                              COUNT_ARGS(metrics->undecided_no_taker),
                              metrics->tasks_with_deadline > 0 ? " in time" : "");
    if (capped_count > 0)
        document_add_sentence(document, "%s vote%s reached --max-replicas without a decision",
                              COUNT_ARGS(capped_count));
}

void write_voting_section(struct document *document, const struct replay_summary *summary) {
    const struct settings *settings = &summary->config->settings;
    const union metrics *metrics = summary->metrics;
    if (isnan(metrics->saboteur_nodes))
        return;
    document_add_label(document, settings->verify == VERIFY_NONE ? "Sabotage" : "Voting");
    document_set_block_omission(document, OMIT_LAST, "voting");
    document_append(document, "%s saboteur%s", COUNT_ARGS(metrics->saboteur_nodes));
    if (metrics->hits > 0)
        document_append(document, "; %s of the accepted results (%s) were wrong",
                        format_count(metrics->wrong_results).text,
                        format_percent(metrics->error_rate).text);
    if (metrics->copy_share > 0)
        document_add_sentence(document,
                              "%s replicas per vote; extra replicas%s took %s core-hours, %s of "
                              "those used",
                              format_amount(metrics->replicas_per_task).text,
                              metrics->spot_checks_run > 0 ? " and spot checks" : "",
                              format_amount(metrics->copy_core_hours).text,
                              format_percent(metrics->copy_share).text);
    if (metrics->short_of_nodes > 0)
        document_add_sentence(
            document, "%s missed task%s found a node, but not one for each of %s replicas",
            COUNT_ARGS(metrics->short_of_nodes), format_count((double)settings->replicas).text);
    write_undecided_votes(document, summary);
}
