#include "experiment/optimizer/optimization_store.h"

#include "experiment/optimizer/fleet_text.h"

static const char *const role_names[ROLE_COUNT] = {"answer", "single_type", "tighter", "looser",
                                                   "within_budget"};

static struct value make_finite_value(double number) {
    return isfinite(number) ? value_real(number) : value_null();
}

static struct value make_text_value(const struct buffer *text, bool is_included) {
    return is_included && text->size ? value_text(buffer_text(text)) : value_null();
}

static bool store_mix(const struct optimizer *optimizer, enum optimization_role role,
                      const struct database_cache *store, struct error *error) {
    const struct packing_problem *problem = &optimizer->problem;
    const struct mix *mix = optimizer->results[role].mix;
    struct buffer name = {};
    bool ok = true;
    for (uint32_t t = 0; ok && t < problem->type_count; t++) {
        const struct machine_type *type = &problem->types[t];
        if (!mix->counts[t] && !mix->autoscaled_counts[t])
            continue;
        name.size = 0;
        write_row_name(&name, &optimizer->catalog, &optimizer->catalog.spec.types[type->row_index]);
        ok = buffer_check(&name, error) &&
             database_insert(store->database, TABLE_OPTIMIZATION_MIX,
                             VALUES(value_integer(store->experiment),
                                    value_string(role_names[role]), value_integer(t),
                                    value_text(buffer_text(&name)), value_integer(mix->counts[t]),
                                    value_integer(mix->autoscaled_counts[t]),
                                    value_real((double)type->physical.millicores / CORE_MILLI),
                                    value_real((double)type->physical.memory_mib / GB_MIB),
                                    value_integer(type->physical.milligpus / GPU_MILLI),
                                    value_real(type->price)),
                             nullptr, error);
    }
    buffer_destroy(&name);
    return ok;
}

static bool store_result(const struct optimizer *optimizer, enum optimization_role role,
                         const struct database_cache *store, struct error *error) {
    const struct optimization_result *result = &optimizer->results[role];
    const struct metric_constraint *primary = &result->goal.constraints[0];
    const struct mix *mix = result->mix;
    const struct replication_set *set = get_mix_runs(&optimizer->pool, mix);
    const struct running_stats stats =
        get_goal_stats(set, primary->metric, 0, set->requested_count);
    const struct running_stats hit_rates =
        get_replication_stats(set, METRIC_hit_rate, 0, set->requested_count);
    const double margin = get_confidence_half_width(&stats, 0.95);
    const bool is_hourly = optimizer->catalog.is_hourly;
    const bool is_answer = role == ROLE_ANSWER;
    int64_t node_count = 0;
    for (uint32_t t = 0; t < optimizer->problem.type_count; t++)
        node_count += (int64_t)mix->counts[t] + mix->autoscaled_counts[t];
    return database_insert(
               store->database, TABLE_OPTIMIZATION,
               VALUES(value_integer(store->experiment), value_string(role_names[role]),
                      value_integer(mix->set_index),
                      value_integer(!is_answer || !optimizer->infeasibility.cause.size),
                      value_real(is_hourly ? mix->cost : NAN),
                      value_real(is_hourly ? NAN : mix->cost), value_real(result->lower_bound),
                      value_integer(node_count),
                      value_integer(optimizer->catalog.existing_node_count),
                      value_string(metric_table[primary->metric].name),
                      make_finite_value(primary->bound), value_integer(primary->at_most),
                      value_string(get_group_dimension_name(set->config)),
                      value_real(result->budget > 0 ? result->budget : NAN), value_real(mix->value),
                      value_real(mix->value - margin), value_real(mix->value + margin),
                      value_real(running_stats_get_mean(&hit_rates)),
                      value_integer(optimizer->pool.has_timed_out),
                      make_text_value(&optimizer->infeasibility.cause, is_answer),
                      make_text_value(&optimizer->recommendation, is_answer)),
               nullptr, error) &&
           store_mix(optimizer, role, store, error);
}

bool store_optimization(const struct optimizer *optimizer, const struct database_cache *store,
                        struct error *error) {
    bool ok = true;
    for (enum optimization_role role = 0; ok && role < ROLE_COUNT; role++)
        ok = !optimizer->results[role].mix || store_result(optimizer, role, store, error);
    return ok;
}
