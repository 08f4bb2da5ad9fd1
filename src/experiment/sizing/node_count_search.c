#include "experiment/sizing/node_count_search.h"

constexpr uint32_t SCREENING_REPLICATIONS = 2;
constexpr int64_t MIN_COARSE_NODES = 1000;

static bool has_passed(const struct node_count_search *search) {
    return search->bracket.passed.size >= 0;
}

/* Whether the candidate's metrics must show if more nodes still help. */
static bool is_testing_plateau(const struct node_count_search *search) {
    return !has_passed(search) &&
           (search->step_count > 1 || search->candidate == search->max_nodes);
}

static bool is_coarse(const struct node_count_search *search) {
    return !search->is_deterministic && search->relative_resolution > 0 &&
           search->candidate >= MIN_COARSE_NODES;
}

static int64_t get_resolution(const struct node_count_search *search, int64_t nodes) {
    return is_coarse(search) ? MAX(1, (int64_t)(search->relative_resolution * (double)nodes)) : 1;
}

void search_start(struct node_count_search *search, int64_t first_nodes) {
    search->candidate = MAX(search->min_nodes, MIN(first_nodes, search->max_nodes));
    search->largest_failed = search->min_nodes - 1;
    search->bracket = make_bracket(search->largest_failed);
    search->smallest_confirmed = search->smallest_inconclusive = -1;
    search->best_value = NAN;
}

uint32_t search_get_replication_count(const struct node_count_search *search) {
    if (search->stage == STAGE_CONFIRM)
        return search->confirmation.end;
    if (search->is_deterministic || (is_coarse(search) && !is_testing_plateau(search)))
        return 1;
    return search->stage == STAGE_FULL ? search->replication_count
                                       : MIN(SCREENING_REPLICATIONS, search->replication_count);
}

struct stop_rule search_get_stop_rule(const struct node_count_search *search) {
    if (search->stage != STAGE_SCREEN || is_testing_plateau(search) ||
        !(search->is_deterministic || is_coarse(search)))
        return (struct stop_rule){};
    const struct constraint_set widened = widen_goal(&search->goal);
    return make_stop_rule(&widened);
}

static void record_failure(struct node_count_search *search, const struct evaluation *evaluation) {
    search->largest_failed = search->candidate;
    search->violated_index = evaluation->violated_index;
    if (evaluation->means_pass &&
        (search->smallest_inconclusive < 0 || search->candidate < search->smallest_inconclusive))
        search->smallest_inconclusive = search->candidate;
}

static void update_best_value(struct node_count_search *search, const struct replication_set *set,
                              uint32_t end) {
    const struct metric_constraint *primary = &search->goal.constraints[0];
    const struct running_stats stats = get_goal_stats(set, primary->metric, 0, end);
    search->best_value =
        (primary->at_most ? fmin : fmax)(search->best_value, running_stats_get_mean(&stats));
}

static void start_confirmation(struct node_count_search *search, int64_t nodes) {
    search->candidate = MIN(search->max_nodes, nodes);
    search->stage = STAGE_CONFIRM;
    search->confirmation =
        make_confirmation(is_coarse(search) ? search->screened_count : search->replication_count,
                          CONFIRMATION_FACTOR * search->replication_count, is_coarse(search));
}

/* A coarse bracket rests on replication 0. Corrects its failure by that replication's offset from
 * the mean of `set`, the confirmed runs, and returns whether the count might pass after all. */
static bool is_failure_within_noise(const struct node_count_search *search,
                                    const struct replication_set *set) {
    const struct observation *failed = &search->bracket.failed;
    if (!is_coarse(search) || failed->size != search->largest_failed || isnan(failed->values[0]))
        return false;
    for (uint32_t i = 0; i < search->goal.count; i++) {
        const struct metric_constraint *constraint = &search->goal.constraints[i];
        const struct running_stats stats =
            get_goal_stats(set, constraint->metric, 0, search->confirmation.end);
        const double offset = get_goal_stats(set, constraint->metric, 0, 1).mean - stats.mean;
        if (get_violation(constraint, failed->values[i] - offset) > 0)
            return false;
    }
    return true;
}

static void advance_confirmation(struct node_count_search *search,
                                 const struct replication_set *set) {
    const struct evaluation evaluation =
        confirmation_advance(&search->confirmation, &search->goal, set);
    if (evaluation.verdict == VERDICT_INCONCLUSIVE)
        return;
    const int64_t nodes = search->candidate;
    const int64_t resolution = get_resolution(search, nodes);
    /* A step is 0.2% at first, but at least the resolution, and doubles each time. */
    const int64_t step =
        MAX(resolution, MAX(1, nodes / 500) << MIN(30, search->confirmation_step_count));
    search->confirmation_step_count++;
    if (evaluation.verdict == VERDICT_FAIL) {
        record_failure(search, &evaluation);
        update_best_value(search, set, search->confirmation.end);
        search->is_failure_unverified = false;
    } else {
        search->is_failure_unverified |=
            search->smallest_confirmed < 0 && is_failure_within_noise(search, set);
        search->smallest_confirmed = nodes;
    }
    const int64_t confirmed = search->smallest_confirmed;
    if (search->is_failure_unverified) {
        search->largest_failed = search->min_nodes - 1;
        search->is_failure_unverified = confirmed > search->min_nodes;
    }
    if (search->is_failure_unverified)
        start_confirmation(search, MAX(search->min_nodes, confirmed - 2 * step));
    else if (confirmed < 0 && nodes == search->max_nodes)
        search->stage = STAGE_INFEASIBLE;
    else if (confirmed < 0)
        start_confirmation(search, nodes + step);
    else if (confirmed - search->largest_failed >
             1 + (is_coarse(search) ? 2 * resolution : confirmed / 50))
        start_confirmation(search, (search->largest_failed + confirmed) / 2);
    else {
        search->candidate = confirmed;
        search->stage = STAGE_FOUND;
    }
}

/* Returns whether the gain from each fourfold step has stopped growing, and is far too small. */
static bool has_plateaued(struct node_count_search *search, const struct replication_set *set,
                          uint32_t end) {
    double (*violations)[MAX_CONSTRAINTS] = search->expansion_violations;
    memmove(violations[0], violations[1], 2 * sizeof violations[0]);
    for (uint32_t i = 0; i < search->goal.count; i++) {
        const struct metric_constraint *constraint = &search->goal.constraints[i];
        const struct running_stats stats = get_goal_stats(set, constraint->metric, 0, end);
        violations[2][i] = get_violation(constraint, running_stats_get_mean(&stats));
    }
    if (++search->expansion_count < 3 || search->candidate < search->saturation_nodes)
        return false;
    const uint32_t index = search->violated_index;
    const struct running_stats stats =
        get_goal_stats(set, search->goal.constraints[index].metric, 0, end);
    const double noise = stats.count > 1 ? get_confidence_half_width(&stats, 0.95) : 0;
    const double violation = violations[2][index];
    const double gain = violations[1][index] - violation;
    const double earlier_gain = violations[0][index] - violations[1][index];
    return isnan(violation) ||
           (gain <= fmax(earlier_gain, noise) && violation > 3 * fmax(gain, 0) + noise);
}

/* The steps are 3% if the first count failed narrowly, else 25%; then 25% to twofold; then
 * fourfold. */
static void expand_upwards(struct node_count_search *search, const struct replication_set *set,
                           uint32_t end) {
    const int64_t nodes = search->candidate;
    const bool is_near = !isnan(search->bracket.failed.values[0]);
    bool is_infeasible = nodes == search->max_nodes;
    if (is_testing_plateau(search)) {
        update_best_value(search, set, end);
        is_infeasible |= nodes >= search->peak_estimate && has_plateaued(search, set, end);
    }
    const int64_t step = search->step_count == 0   ? nodes / (is_near ? 32 : 4)
                         : search->step_count == 1 ? nodes / (is_near ? 4 : 1)
                                                   : 3 * nodes;
    search->stage = is_infeasible ? STAGE_INFEASIBLE : STAGE_SCREEN;
    search->candidate = is_infeasible ? nodes : MIN(search->max_nodes, nodes + MAX(1, step));
}

/* The steps are 3%, 20%, and then a half, because runs on far too few nodes are slow. */
static void expand_downwards(struct node_count_search *search) {
    const int64_t nodes = search->candidate;
    const int64_t divisor = search->step_count == 0 ? 32 : search->step_count == 1 ? 5 : 2;
    search->stage = STAGE_SCREEN;
    search->candidate = MAX(search->min_nodes, nodes - MAX(1, nodes / divisor));
}

static void narrow_bracket(struct node_count_search *search) {
    struct bracket *bracket = &search->bracket;
    const int64_t passed = bracket->passed.size;
    const int64_t resolution = get_resolution(search, passed);
    if (bracket_get_width(bracket) > resolution && bracket->failed.size < search->min_nodes) {
        expand_downwards(search);
    } else if (bracket_get_width(bracket) > resolution) {
        search->stage = STAGE_SCREEN;
        search->candidate = bracket_select_size(bracket, &search->goal, resolution);
    } else if (search->is_deterministic) {
        search->stage = STAGE_FOUND;
        search->candidate = passed;
    } else if (resolution == 1 || bracket->failed.size < search->min_nodes) {
        start_confirmation(search, passed);
    } else {
        /* A count at the threshold itself would fail every second confirmation. */
        const int64_t threshold = (int64_t)bracket_estimate_threshold(bracket, &search->goal);
        start_confirmation(search, MAX(passed, threshold + resolution));
    }
}

/* Near the threshold, two replications can agree by chance. */
static bool is_near_threshold(const struct node_count_search *search,
                              const struct replication_set *set, uint32_t end) {
    const struct running_stats stats =
        get_goal_stats(set, search->goal.constraints[0].metric, 0, end);
    return stats.squared_deviation_sum > 0 && has_passed(search) &&
           bracket_get_width(&search->bracket) <= 2 + search->bracket.passed.size / 50;
}

uint32_t search_find_deciding_constraint(const struct node_count_search *search) {
    const struct observation *failed = &search->bracket.failed;
    const struct metric_constraint *constraints = search->goal.constraints;
    if (failed->size < search->min_nodes || failed->size != search->largest_failed ||
        !(get_violation(constraints, failed->values[0]) <= 0))
        return 0;
    for (uint32_t i = 1; i < search->goal.count; i++)
        if (get_violation(&constraints[i], failed->values[i]) > 0)
            return i;
    return 0;
}

bool search_advance(struct node_count_search *search, const struct replication_set *set) {
    if (search->stage == STAGE_CONFIRM) {
        advance_confirmation(search, set);
        return false;
    }
    const uint32_t end = search_get_replication_count(search);
    const struct evaluation evaluation = evaluate_goal(&search->goal, set, 0, end, 0.95);
    if (end > 1 && end < search->replication_count &&
        (evaluation.verdict == VERDICT_INCONCLUSIVE || is_near_threshold(search, set, end))) {
        search->stage = STAGE_FULL;
        return false;
    }
    const struct observation observation =
        make_observation(&search->goal, set, end, search->candidate);
    const bool is_saturated =
        is_testing_plateau(search) && search->candidate >= search->saturation_nodes;
    search->screened_count = MAX(search->screened_count, end);
    bracket_add_observation(&search->bracket, &observation, evaluation.verdict == VERDICT_PASS);
    if (evaluation.verdict != VERDICT_PASS)
        record_failure(search, &evaluation);
    if (has_passed(search))
        narrow_bracket(search);
    else
        expand_upwards(search, set, end);
    search->step_count++;
    return is_saturated && !has_passed(search);
}
