#include "experiment/calibration/calibration.h"

#include "experiment/calibration/calibration_file.h"
#include "experiment/calibration/fit.h"
#include "experiment/calibration/parameters.h"
#include "experiment/calibration/peak_machine.h"
#include "sched/cluster/policy.h"

/* A missing or unusable database has no fit. The command reports that when it stores its results.
 */
static bool find_stored_fit(struct calibration *calibration, const char *database_path,
                            const char *cache_key, struct error *error) {
    struct database database = {};
    struct error ignored = {};
    const bool ok = !is_database_file(database_path) ||
                    !database_open(&database, database_path, ACCESS_READ, &ignored) ||
                    find_calibration(calibration, &database, cache_key, error);
    database_close(&database);
    return ok;
}

bool calibrate_with_flags(struct experiment_context *context, struct run_config *config,
                          const char *database_path, struct error *error) {
    struct workload *trace = &context->trace;
    const bool has_fleet = context->flags.source[SETTING_fleet] == FROM_FLAG &&
                           !string_view_matches_name(context->flags.fleet, "recorded");
    const char *machine = has_fleet ? "given" : trace->machine.size ? "recorded" : "peak";
    struct run_record run;
    if (!has_enough_recorded_waits(trace))
        return fail(error,
                    "cannot calibrate: each half of the trace needs %u independent jobs with a "
                    "recorded wait; export a longer period",
                    MIN_WAITS_PER_HALF);
    if ((!has_fleet && !trace->machine.size &&
         !write_peak_machine(&trace->machine, &trace->tasks, error)) ||
        !settings_apply(&context->flags, "deadlines=off", FROM_WORKLOAD, error) ||
        !resolve_run_config(context, &context->flags, config, error))
        return false;
    if (!is_cluster_policy(config->policy))
        return fail_usage(error,
                          "a calibration needs the cluster scheduler: --policy " CLUSTER_POLICIES);
    if (!compute_cache_key(context, config, 0, &run, error) ||
        !find_stored_fit(&context->calibration, database_path, run.cache_key, error))
        return false;
    if (calibration_exists(&context->calibration))
        return true;
    calibration_destroy(&context->calibration);
    return fit_calibration(
        &context->calibration,
        &(struct fit_request){config, machine, run.cache_key, context->seed, context->threads},
        error);
}

static bool copy_trace_flags(struct settings *to, const struct settings *from,
                             struct error *error) {
    bool ok = true;
    for (enum setting_id id = 0; ok && id < SETTING_COUNT; id++) {
        if (setting_table[id].group != GROUP_TRACE || settings_equal(to, from, id))
            continue;
        ok = setting_table[id].kind == KIND_TEXT
                 ? settings_set(to, id, settings_get_value(from, id).text, from->source[id], error)
                 : settings_set_number(to, id, settings_get_number(from, id), from->source[id],
                                       error);
    }
    return ok;
}

/* The fit has a context of its own, so that the command's fleets and settings do not affect it. */
static bool calibrate_with_defaults(struct experiment_context *context, const char *database_path,
                                    struct error *error) {
    struct experiment_context defaults = {
        .seed = 1, .threads = context->threads, .inputs = context->inputs, .trace = context->trace};
    struct run_config config;
    settings_init(&defaults.flags);
    const bool ok = copy_trace_flags(&defaults.flags, &context->flags, error) &&
                    calibrate_with_flags(&defaults, &config, database_path, error);
    context->calibration = defaults.calibration;
    if (defaults.trace.machine.data != context->trace.machine.data)
        buffer_destroy(&defaults.trace.machine);
    defaults.calibration = (struct calibration){};
    defaults.inputs = (struct inputs){};
    defaults.trace = (struct workload){};
    context_destroy(&defaults);
    return ok || fail_at(error, "--calibration auto: ");
}

static bool obtain_calibration(struct experiment_context *context, const char *database_path,
                               struct error *error) {
    const struct string_view source = context->flags.calibration;
    if (string_view_matches_name(source, "off"))
        return true;
    if (!string_view_matches_name(source, "auto"))
        return read_calibration_file(&context->calibration, source.data, error);
    if (!context->trace.is_batch_log || !has_enough_recorded_waits(&context->trace))
        return true;
    if (!context->flags.filter.size)
        return calibrate_with_defaults(context, database_path, error);
    buffer_add_string(&context->warnings,
                      "The replay is not calibrated, because jobs that --filter omits also caused "
                      "the recorded waits. Give --calibration a file from 'plan calibrate' on the "
                      "whole log.\n");
    return buffer_check(&context->warnings, error);
}

bool calibrate_configs(struct experiment_context *context, struct run_config *configs, size_t count,
                       const char *database_path, struct error *error) {
    bool is_applicable = false;
    for (size_t i = 0; i < count; i++)
        is_applicable |= is_calibration_applicable(&configs[i].settings, configs[i].policy);
    bool ok = !is_applicable || obtain_calibration(context, database_path, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = apply_calibration(&configs[i].settings, configs[i].policy, &context->calibration,
                               error);
    return ok;
}
