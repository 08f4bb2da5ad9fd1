#include "experiment/optimizer/single_type.h"

#include "experiment/optimizer/repair.h"
#include "util/array.h"

struct type_estimate {
    uint32_t type_index;
    double min_count; /* that satisfies the cuts */
    double max_count; /* beyond which more nodes cannot help */
    double peak_cost; /* of nodes for the peak of every class, which orders the types */
};

static struct type_estimate estimate_type(const struct mix_search *search, uint32_t type_index) {
    const struct packing_problem *problem = search->pool->problem;
    const struct machine_type *type = &problem->types[type_index];
    const struct cut_set *cuts = &search->relaxation->cuts;
    struct type_estimate estimate = {type_index, .min_count = 1};
    double peak_count = 0;
    double unserved_cost = 0;
    for (size_t i = 0; i < cuts->count; i++) {
        const double coefficient = cuts->cuts[i].coefficients[type_index];
        estimate.min_count =
            fmax(estimate.min_count,
                 coefficient > 0 ? ceil(cuts->cuts[i].demand / coefficient) : INFINITY);
    }
    for (uint32_t c = 0; c < problem->classification.class_count; c++) {
        const double item_count =
            fmax(1, count_fitting_items(&type->capacity, &problem->typical.sizes[c]));
        if (problem->relaxed.class_masks[type_index] >> c & 1) {
            peak_count += problem->peak_item_counts[c] / item_count;
            estimate.max_count += problem->peak_item_counts[c];
        } else {
            unserved_cost += 4 * problem->peak_item_counts[c] * problem->item_prices[c];
        }
    }
    estimate.peak_cost = peak_count * type->price + unserved_cost;
    estimate.max_count = fmin(
        type->max_count, fmin(2 * estimate.max_count, 4 * peak_count + estimate.min_count + 8));
    return estimate;
}

static int compare_estimates(const void *first, const void *second) {
    const struct type_estimate *a = first;
    const struct type_estimate *b = second;
    if (a->peak_cost != b->peak_cost)
        return a->peak_cost < b->peak_cost ? -1 : 1;
    return a->type_index < b->type_index ? -1 : 1;
}

/* The most nodes of the type of `estimate` that could beat `best`, which may be null. */
static double get_max_useful_count(const struct mix_search *search,
                                   const struct type_estimate *estimate, const struct mix *best) {
    const double price = search->pool->problem->types[estimate->type_index].price;
    const double affordable_count = search->budget > 0 ? floor(search->budget / price)
                                    : best             ? ceil(best->cost / price) - 1
                                                       : INFINITY;
    return fmin(estimate->max_count, affordable_count);
}

/* Finds the fewest nodes of one type that beat `*best`, if any do. `counts` is all 0. */
static bool size_type(struct mix_search *search, const struct type_estimate *estimate,
                      uint32_t *counts, const struct mix **best, struct error *error) {
    const uint32_t t = estimate->type_index;
    const bool has_budget = search->budget > 0;
    const double max_count = get_max_useful_count(search, estimate, *best);
    double failed_count = estimate->min_count - 1;
    double growth = 1.0 / 16;
    const struct mix *mix = nullptr;
    bool ok = true;
    while (ok && failed_count < max_count && !(mix && mix->meets_goal)) {
        counts[t] =
            (uint32_t)(has_budget || *best
                           ? max_count
                           : fmin(max_count, failed_count + 1 + floor(failed_count * growth)));
        growth = fmin(3, 4 * growth);
        ok = mix_search_evaluate(search, counts, PROBE_VERDICT, &mix, error);
        failed_count = ok && !mix->meets_goal ? counts[t] : failed_count;
    }
    if (ok && mix && mix->meets_goal) {
        counts[t] = (uint32_t)failed_count;
        ok = has_budget || search_line(search, counts, mix, &mix, error);
        *best = is_mix_better(search, mix, *best) ? mix : *best;
    }
    counts[t] = 0;
    return ok;
}

bool find_best_single_type(struct mix_search *search, const struct mix **best,
                           uint32_t *untried_count, struct error *error) {
    const struct packing_problem *problem = search->pool->problem;
    struct type_estimate *estimates = nullptr;
    uint32_t *counts = nullptr;
    bool ok =
        (ARRAY_NEW(estimates, problem->type_count) && ARRAY_NEW(counts, problem->type_count)) ||
        fail_memory(error);
    *best = nullptr;
    *untried_count = 0;
    for (uint32_t t = 0; ok && t < problem->type_count; t++)
        estimates[t] = estimate_type(search, t);
    if (ok)
        qsort(estimates, problem->type_count, sizeof *estimates, compare_estimates);
    for (uint32_t i = 0; ok && i < problem->type_count; i++) {
        if (mix_search_can_continue(search))
            ok = size_type(search, &estimates[i], counts, best, error);
        else
            *untried_count +=
                estimates[i].min_count <= get_max_useful_count(search, &estimates[i], *best);
    }
    free(estimates);
    free(counts);
    return ok;
}

bool repair_single_type(struct mix_search *search, const struct mix *mix,
                        const struct mix **repaired, struct error *error) {
    const struct packing_problem *problem = search->pool->problem;
    uint32_t t = 0;
    uint32_t *counts;
    while (!mix->counts[t])
        t++;
    if (!ARRAY_NEW(counts, problem->type_count))
        return fail_memory(error);
    struct type_estimate estimate = estimate_type(search, t);
    estimate.min_count = mix->counts[t];
    *repaired = nullptr;
    const bool ok = size_type(search, &estimate, counts, repaired, error);
    free(counts);
    return ok;
}
