#include "experiment/context.h"

#include "experiment/calibration/parameters.h"
#include "experiment/defaults.h"
#include "formats/fleet/fleet_loader.h"
#include "formats/table/trust_file.h"
#include "formats/trace.h"
#include "io/output.h"
#include "sched/policies.h"
#include "sched/replay.h"
#include "util/array.h"

#include <inttypes.h>
#include <sys/stat.h>

/* The default of --nodes for a fleet with shares (Amoretti et al., 2013). */
enum { DEFAULT_SCALABLE_NODE_COUNT = 7000 };

/* Each takes as much memory as the trace. */
constexpr size_t LIMIT_MACHINE_SCALES = 100;

struct machine_scale {
    int64_t millicores;
    int64_t memory_mib;
};

struct rescaled_trace {
    struct machine_scale scale;
    struct workload workload;
    struct rescaled_trace *next;
};

struct cached_fleet {
    char *name;
    int64_t from_ms;            /* the --from with which it was loaded */
    struct machine_scale scale; /* likewise */
    struct fleet_spec fleet_spec;
    struct cached_fleet *next;
};

struct cached_file {
    struct inputs inputs; /* holds one file */
    struct trust_file trust_file;
    struct cached_file *next;
};

bool context_read_trace(struct experiment_context *context, const char *const *paths, size_t count,
                        struct error *error) {
    const bool built_in = context->flags.workload.size > 0;
    if (built_in == (count > 0))
        return fail_usage(error, built_in ? "give a trace or --workload, not both"
                                          : "give a trace, or --workload accp for a synthetic one");
    for (size_t i = 0; i < count; i++)
        if (!inputs_add(&context->inputs, paths[i], error))
            return false;
    if (built_in)
        return true;
    if (!trace_read(&context->trace, &context->inputs, &context->flags, context->threads, error))
        return false;
    buffer_add(&context->warnings, buffer_text(&context->trace.imported.warnings));
    return buffer_check(&context->warnings, error);
}

bool resolve_workload_config(const struct experiment_context *context, const struct settings *flags,
                             struct run_config *config, struct error *error) {
    *config = (struct run_config){.settings = *flags, .calibration = &context->calibration};
    if (context->inputs.count) {
        config->trace = &context->trace;
        config->settings.format = context->flags.format;
    } else if (!(config->generator = generator_find(flags->workload, error))) {
        return false;
    } else {
        config->settings.workload = make_string_view(config->generator->name);
    }
    return (!context->trace.machine.size ||
            settings_apply(&config->settings, "fleet=recorded", FROM_WORKLOAD, error)) &&
           settings_apply(&config->settings,
                          config->trace ? buffer_string(&context->trace.defaults)
                                        : config->generator->defaults,
                          FROM_WORKLOAD, error);
}

static struct machine_scale get_machine_scale(const struct settings *settings) {
    return (struct machine_scale){settings->machine_cores_milli, settings->machine_memory_mib};
}

static bool has_machine_scale(const struct settings *settings, struct machine_scale scale) {
    return settings->machine_cores_milli == scale.millicores &&
           settings->machine_memory_mib == scale.memory_mib;
}

/* Points config->trace at the trace as read under the configuration's machine scale. Readers round
 * each size to whole units, so the inputs are read again for each scale. */
static bool resolve_trace_scale(struct experiment_context *context, struct run_config *config,
                                struct error *error) {
    const struct machine_scale scale = get_machine_scale(&config->settings);
    if (!config->trace || has_machine_scale(&context->flags, scale))
        return true;
    size_t count = 1;
    struct rescaled_trace *entry = context->rescaled_traces;
    for (; entry && !has_machine_scale(&config->settings, entry->scale); entry = entry->next)
        count++;
    if (entry) {
        config->trace = &entry->workload;
        return true;
    }
    if (count == LIMIT_MACHINE_SCALES)
        return fail_usage(
            error,
            "--machine-cores and --machine-memory give more than the limit of %zu combinations",
            LIMIT_MACHINE_SCALES);
    if (!ARRAY_NEW(entry, 1))
        return fail_memory(error);
    *entry = (struct rescaled_trace){scale, .next = context->rescaled_traces};
    context->rescaled_traces = entry;
    config->trace = &entry->workload;
    struct settings flags = context->flags;
    flags.machine_cores_milli = scale.millicores;
    flags.machine_memory_mib = scale.memory_mib;
    return trace_read(&entry->workload, &context->inputs, &flags, context->threads, error);
}

static bool is_rereadable(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static struct cached_fleet *add_fleet_entry(struct experiment_context *context,
                                            const struct settings *settings,
                                            struct string_view name, struct error *error) {
    struct cached_fleet *entry;
    if (!ARRAY_NEW(entry, 1) || !(entry->name = strndup(name.data, name.size))) {
        free(entry);
        (void)fail_memory(error);
        return nullptr;
    }
    entry->from_ms = settings->from_ms;
    entry->scale = get_machine_scale(settings);
    entry->next = context->fleets;
    context->fleets = entry;
    return entry;
}

bool context_add_fleet(struct experiment_context *context, const char *name, const char *text,
                       struct error *error) {
    struct cached_fleet *entry =
        add_fleet_entry(context, &context->flags, make_string_view(name), error);
    return entry && fleet_spec_load(&entry->fleet_spec, "recorded", &context->flags, text, error);
}

/* Fleets are cached by name and machine scale. A fleet of machine_events lists the machines that
 * are online at --from, so its start time counts too. */
const struct fleet_spec *context_load_fleet(struct experiment_context *context,
                                            const struct settings *settings, struct error *error) {
    bool is_reload = false;
    struct cached_fleet *entry;
    for (entry = context->fleets; entry; entry = entry->next) {
        if (!string_view_equals(make_string_view(entry->name), settings->fleet))
            continue;
        if (has_machine_scale(settings, entry->scale) &&
            (!entry->fleet_spec.changes || entry->from_ms == settings->from_ms))
            return &entry->fleet_spec;
        is_reload = true;
    }
    if (!(entry = add_fleet_entry(context, settings, settings->fleet, error)))
        return nullptr;

    if (is_reload && !is_rereadable(entry->name)) {
        (void)fail_usage(error,
                         "the fleet is read once per window and machine scale, so --fleet must be "
                         "a file; %s is a pipe or device",
                         entry->name);
        return nullptr;
    }
    if (!fleet_spec_load(&entry->fleet_spec, entry->name, settings,
                         buffer_string(&context->trace.machine), error))
        return nullptr;
    if (!is_reload)
        buffer_add(&context->warnings, buffer_text(&entry->fleet_spec.imported.warnings));
    return buffer_check(&context->warnings, error) ? &entry->fleet_spec : nullptr;
}

static bool resolve_fleet(struct experiment_context *context, struct run_config *config,
                          struct error *error) {
    struct settings *settings = &config->settings;
    if (config->trace && settings->source[SETTING_fleet] == FROM_DEFAULT &&
        (config->trace->is_batch_log || settings->source[SETTING_pool] == FROM_WORKLOAD))
        return fail_usage(error, "this batch log does not describe its machine, so give --fleet a "
                                 "file such as:\n  count,cores,memory_gb\n  120,2,4");
    const struct fleet_spec *fleet_spec = config->fleet_spec =
        context_load_fleet(context, settings, error);
    if (!fleet_spec || !settings_apply(settings, fleet_spec->defaults, FROM_FLEET, error))
        return false;
    if (settings->nodes == SETTING_NONE)
        settings->nodes =
            fleet_spec->has_shares ? DEFAULT_SCALABLE_NODE_COUNT : fleet_spec->fixed_nodes;
    return apply_fleet_defaults(settings, config->trace, fleet_spec, &context->cluster_mhz, error);
}

static struct cached_file *find_file(const struct experiment_context *context,
                                     struct string_view path) {
    for (struct cached_file *entry = context->files; entry; entry = entry->next)
        if (entry->inputs.count == 1 &&
            string_view_equals(make_string_view(entry->inputs.files[0].path), path))
            return entry;
    return nullptr;
}

/* Adds the file `name`, which the setting `id` names, at the head of context->files. */
static bool add_file(struct experiment_context *context, enum setting_id id,
                     struct string_view name, struct error *error) {
    struct cached_file *entry;
    struct stat status;
    if (!ARRAY_NEW(entry, 1))
        return fail_memory(error);
    entry->next = context->files;
    context->files = entry;
    char *path = strndup(name.data, name.size);
    const bool ok =
        (path || fail_memory(error)) &&
        ((strcmp(path, "-") != 0 && (stat(path, &status) != 0 || S_ISREG(status.st_mode))) ||
         fail(error, "--%s must be a regular file; %s is a directory, pipe or device",
              setting_get_flag(id).text, path)) &&
        inputs_add(&entry->inputs, path, error);
    free(path);
    return ok;
}

/* Parses each --trust file once, which also computes its hash for the cache key. */
static bool resolve_trust_file(struct experiment_context *context, struct run_config *config,
                               struct error *error) {
    const struct string_view path = config->settings.trust;
    if (!path.size)
        return true;
    if (!find_file(context, path) &&
        !(add_file(context, SETTING_trust, path, error) &&
          trust_file_read(&context->files->trust_file, &context->files->inputs, error)))
        return false;
    config->trust_file = &find_file(context, path)->trust_file;
    return true;
}

bool resolve_run_config(struct experiment_context *context, const struct settings *flags,
                        struct run_config *config, struct error *error) {
    struct settings *settings = &config->settings;
    if (!resolve_workload_config(context, flags, config, error) ||
        !resolve_trace_scale(context, config, error) || !resolve_fleet(context, config, error) ||
        !resolve_trust_file(context, config, error) ||
        !(config->policy = policy_find(settings->policy, error)))
        return false;
    settings->policy = make_string_view(config->policy->name);
    if (settings->source[SETTING_max_replicas] != FROM_FLAG)
        settings->max_replicas = MAX(settings->max_replicas, settings->replicas);
    if (!settings_apply(settings, config->policy->defaults, FROM_POLICY, error) ||
        !apply_scheduler_defaults(settings, config->trace, config->policy, error) ||
        !apply_calibration(settings, config->policy, &context->calibration, error))
        return false;
    config->is_deterministic =
        is_run_deterministic(settings, config->trace, config->fleet_spec, config->policy);
    return replay_check(config->policy, settings, config->fleet_spec, error);
}

bool compute_cache_key(const struct experiment_context *context, const struct run_config *config,
                       uint32_t replication_index, struct run_record *run, struct error *error) {
    *run = (struct run_record){.rng_seed = {context->seed, replication_index},
                               .settings = &config->settings,
                               .fleet_spec = config->fleet_spec,
                               .group_dimension = get_group_dimension_name(config)};
    struct settings defaults;
    struct buffer identity = {0};
    char trace_hash[HASH_TEXT_SIZE];
    settings_init(&defaults);
    inputs_compute_hash(&context->inputs, trace_hash);
    buffer_printf(&identity, "%d %" PRIu64 " %u %s %s", MODEL_REVISION, context->seed,
                  replication_index, trace_hash, config->fleet_spec->hash);
    /* Default values are omitted, so that adding a setting changes no key. */
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        if (settings_equal(&config->settings, &defaults, id))
            continue;
        settings_write_flag(&identity, &config->settings, id);
        if (setting_table[id].is_file)
            buffer_add_string(&identity,
                              find_file(context, settings_get_value(&config->settings, id).text)
                                  ->inputs.files->hash);
    }
    hash_text(buffer_text(&identity), run->cache_key);
    const bool ok = buffer_check(&identity, error);
    buffer_destroy(&identity);
    return ok;
}

static bool is_fleet_file(const struct cached_fleet *fleet, const char *path) {
    for (struct string_view rest = buffer_text(&fleet->fleet_spec.included_paths); rest.size;)
        if (path_is_same_file(path, string_view_next_token(&rest, '\0').data))
            return true;
    return path_is_same_file(path, fleet->name);
}

bool context_reads_file(const struct experiment_context *context, const char *path) {
    for (size_t i = 0; i < context->inputs.count; i++) {
        const char *input = context->inputs.files[i].path;
        if (path_is_same_file(path, strcmp(input, "-") == 0 ? "/dev/stdin" : input))
            return true;
    }
    for (const struct cached_fleet *entry = context->fleets; entry; entry = entry->next)
        if (!entry->fleet_spec.built_in && is_fleet_file(entry, path))
            return true;
    for (const struct cached_file *entry = context->files; entry; entry = entry->next)
        if (path_is_same_file(path, entry->inputs.files->path))
            return true;
    return calibration_exists(&context->calibration) &&
           context->flags.source[SETTING_calibration] == FROM_FLAG &&
           path_is_same_file(path, context->flags.calibration.data);
}

void context_destroy(struct experiment_context *context) {
    while (context->rescaled_traces) {
        struct rescaled_trace *entry = context->rescaled_traces;
        context->rescaled_traces = entry->next;
        workload_destroy(&entry->workload);
        free(entry);
    }
    while (context->fleets) {
        struct cached_fleet *entry = context->fleets;
        context->fleets = entry->next;
        fleet_spec_destroy(&entry->fleet_spec);
        free(entry->name);
        free(entry);
    }
    while (context->files) {
        struct cached_file *entry = context->files;
        context->files = entry->next;
        trust_file_destroy(&entry->trust_file);
        inputs_destroy(&entry->inputs);
        free(entry);
    }
    inputs_destroy(&context->inputs);
    workload_destroy(&context->trace);
    calibration_destroy(&context->calibration);
    buffer_destroy(&context->warnings);
}
