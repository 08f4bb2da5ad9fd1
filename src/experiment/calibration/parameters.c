#include "experiment/calibration/parameters.h"

#include "sched/cluster/policy.h"

#include <math.h>

bool is_calibration_applicable(const struct settings *settings, const struct policy *policy) {
    return is_cluster_policy(policy) && settings->source[SETTING_usable_capacity] != FROM_FLAG;
}

bool apply_calibration(struct settings *settings, const struct policy *policy,
                       const struct calibration *calibration, struct error *error) {
    if (!calibration_exists(calibration) || !is_calibration_applicable(settings, policy))
        return true;
    const struct value order = table_find(&calibration->fit, 0, "queue_order");
    return settings_set_number(
               settings, SETTING_usable_capacity,
               llround(calibration_get_number(calibration, "usable_capacity") * PPM_SCALE),
               FROM_POLICY, error) &&
           (order.type != VALUE_TEXT || settings->queue_order != QUEUE_FCFS ||
            settings_set(settings, SETTING_queue_order, order.text, FROM_POLICY, error));
}

bool remove_calibration(struct settings *settings) {
    if (settings->source[SETTING_usable_capacity] != FROM_POLICY)
        return false;
    const bool has_fitted_order = settings->queue_order == QUEUE_AGED_SJF &&
                                  settings->source[SETTING_queue_order] == FROM_POLICY;
    const bool has_changed = has_fitted_order || settings->usable_capacity_ppm < PPM_SCALE;
    settings->usable_capacity_ppm = PPM_SCALE;
    if (has_fitted_order)
        settings->queue_order = QUEUE_FCFS;
    return has_changed;
}
