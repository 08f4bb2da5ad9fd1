#include "experiment/sizing/recommendation.h"

#include "experiment/defaults.h"

#include <assert.h>
#include <stdio.h>
#include <xxhash.h>

#define RECOMMENDATION_ROW(name, option, text) {option, text},
static const struct {
    const char *option, *text;
} kinds[RECOMMENDATION_KIND_COUNT] = {RECOMMENDATION_TABLE(RECOMMENDATION_ROW)};

void add_option_change(struct recommendation *recommendation, const char *option,
                       const char *value) {
    if (!recommendation)
        return;
    assert(recommendation->change_count < MAX_OPTION_CHANGES);
    struct option_change *change = &recommendation->changes[recommendation->change_count++];
    change->option = option;
    snprintf(change->value.text, sizeof change->value.text, "%s", value);
}

struct recommendation *add_recommendation(struct recommendation_list *list,
                                          enum recommendation_kind kind, const char *value) {
    const char *option = kinds[kind].option;
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].changes[0].option, option) == 0)
            return nullptr;
    if (list->count == MAX_RECOMMENDATIONS)
        return nullptr;
    struct recommendation *item = &list->items[list->count++];
    *item = (struct recommendation){};
    snprintf(item->text, sizeof item->text, "%s", kinds[kind].text);
    if (*option)
        add_option_change(item, option, value);
    return item;
}

struct short_string format_option_value(double number) {
    struct short_string value;
    snprintf(value.text, sizeof value.text, "%.10g", number);
    return value;
}

/* The file is named after its content, so that writing it again replaces nothing else. */
static struct short_string get_fleet_file_name(const struct recommended_fleet *fleet) {
    const struct gpu_model_cover *models = &fleet->gpu_models;
    char gpu_suffix[16] = "";
    char model_suffix[8] = "";
    struct short_string name;
    if (fleet->node.gpus)
        snprintf(gpu_suffix, sizeof gpu_suffix, "-%ugpu", fleet->node.gpus);
    if (models->count)
        snprintf(model_suffix, sizeof model_suffix, "-%04x",
                 (unsigned)(XXH3_64bits_withSeed(
                                models->names, sizeof models->names,
                                XXH3_64bits(models->gpu_times, sizeof models->gpu_times)) &
                            0xffff));
    snprintf(name.text, sizeof name.text, "%s-%uc-%ugb%.7s%.5s.csv",
             fleet->is_volunteer ? "pc" : "node", (unsigned)(fleet->node.millicores / CORE_MILLI),
             (unsigned)(fleet->node.memory_mib / GB_MIB), gpu_suffix, model_suffix);
    return name;
}

static void recommend_node_file(struct recommendation_list *list, const struct diagnosis *diagnosis,
                                const struct run_config *config) {
    const struct node_shape node = diagnosis->largest_node;
    const struct node_shape task = diagnosis->largest_task;
    const uint32_t cores = divide_rounding_up(MAX(node.millicores, task.millicores), CORE_MILLI);
    const uint32_t memory_gb = divide_rounding_up(MAX(node.memory_mib, task.memory_mib), GB_MIB);
    const uint32_t gpus = task.gpus ? MAX(node.gpus, task.gpus) : 0;
    const struct recommended_fleet fleet = {
        {cores * CORE_MILLI, memory_gb * GB_MIB, gpus, (uint32_t)config->settings.trace_ghz_mhz},
        get_volunteer_fleet_reason(config->fleet_spec, config->trace) != nullptr,
        diagnosis->gpu_models};
    struct recommendation *item =
        add_recommendation(list, RECOMMEND_LARGER_NODES, get_fleet_file_name(&fleet).text);
    if (!item)
        return;
    char gpu_text[48] = "";
    if (gpus)
        snprintf(gpu_text, sizeof gpu_text, ", %u GPU%s%s", gpus, gpus == 1 ? "" : "s",
                 fleet.gpu_models.count ? " of a requested model" : "");
    snprintf(item->text, sizeof item->text, "%s: %u core%s%s and %u GB",
             kinds[RECOMMEND_LARGER_NODES].text, cores, cores == 1 ? "" : "s", gpu_text, memory_gb);
    item->fleet = fleet;
}

static void recommend_larger_nodes(struct recommendation_list *list,
                                   const struct diagnosis *diagnosis,
                                   const struct run_config *config) {
    if (diagnosis->fits_desktop_fleet)
        add_recommendation(list, RECOMMEND_DESKTOP_FLEET, "desktop");
    else if (!diagnosis->gpu_models.is_incomplete)
        recommend_node_file(list, diagnosis, config);
}

/* Twice the deadline scale of `settings`, and at least 1; empty if it cannot be raised. */
static struct short_string get_later_deadline_scale(const struct settings *settings) {
    if (!settings->deadlines || settings->deadline_scale_ppm > MAX_FACTOR / 2)
        return (struct short_string){};
    return format_option_value(fmax(1, 2 * (double)settings->deadline_scale_ppm / PPM_SCALE));
}

bool recommend_later_deadlines(struct recommendation_list *list, const struct settings *settings) {
    const struct short_string scale = get_later_deadline_scale(settings);
    if (*scale.text)
        add_recommendation(list, RECOMMEND_LATER_DEADLINES, scale.text);
    return *scale.text;
}

bool recommend_no_hops(struct recommendation_list *list, const struct run_config *config) {
    const struct settings *settings = &config->settings;
    const struct fleet_spec *spec = config->fleet_spec;
    if (!settings->hop_time_ms || !settings_is_applicable(settings, SETTING_hop_time))
        return false;
    bool lists_several_sites = false;
    bool uses_site_count = false;
    for (uint32_t i = 0; i < spec->type_count; i++) {
        lists_several_sites |= spec->types[i].site != spec->types[0].site;
        uses_site_count |= spec->types[i].site == UNSET;
    }
    if (lists_several_sites)
        add_recommendation(list, RECOMMEND_NO_HOP_TIME, "0");
    else if (uses_site_count && settings->sites > 1)
        add_recommendation(list, RECOMMEND_ONE_SITE, "1");
    else
        return false;
    return true;
}

void recommend_backfill(struct recommendation_list *list, const struct settings *settings) {
    if (settings->backfill == BACKFILL_OFF)
        add_recommendation(list, RECOMMEND_BACKFILL, "easy");
}

void recommend_fewer_restrictions(struct recommendation_list *list,
                                  const struct settings *settings) {
    if (settings->tolerance_ppm < PPM_SCALE && settings_is_applicable(settings, SETTING_tolerance))
        add_recommendation(list, RECOMMEND_FULL_TOLERANCE, "1");
    else if (settings->attempts != SETTING_NONE &&
             settings_is_applicable(settings, SETTING_attempts))
        add_recommendation(list, RECOMMEND_UNLIMITED_ATTEMPTS, "none");
    else if (settings->queue_limit != SETTING_NONE)
        add_recommendation(list, RECOMMEND_UNLIMITED_QUEUES, "none");
    if (!settings_is_applicable(settings, SETTING_max_jobs_per_user))
        return;
    if (settings->max_jobs_per_user != SETTING_NONE)
        add_recommendation(list, RECOMMEND_NO_USER_JOB_LIMIT, "none");
    if (settings_get_number(settings, SETTING_max_cores_per_user) != SETTING_NONE)
        add_recommendation(list, RECOMMEND_NO_USER_CORE_LIMIT, "none");
}

static void recommend_retries(struct recommendation_list *list, const struct settings *settings) {
    if (settings->on_loss == ON_LOSS_DROP) {
        /* A second run needs time before the deadline. */
        struct recommendation *item = add_recommendation(list, RECOMMEND_RESUBMISSION, "resubmit");
        const struct short_string scale = get_later_deadline_scale(settings);
        if (*scale.text)
            add_option_change(item, kinds[RECOMMEND_LATER_DEADLINES].option, scale.text);
    } else if (!recommend_later_deadlines(list, settings))
        add_recommendation(
            list, RECOMMEND_MORE_RETRIES,
            format_option_value(fmin(10000, 2 * (double)settings->retries + 1)).text);
}

static void recommend_for_votes(struct recommendation_list *list, const struct settings *settings,
                                const union metrics *metrics) {
    const double time_limited = metrics->undecided_late + metrics->undecided_no_taker;
    if (settings->verify == VERIFY_REPUTATION && metrics->hits == 0 && settings->vote_floor_ppm)
        add_recommendation(list, RECOMMEND_NO_VOTE_FLOOR, "0");
    else if (2 * time_limited > metrics->miss_undecided)
        recommend_later_deadlines(list, settings);
    else if (settings->max_replicas < MAX_COPIES)
        add_recommendation(
            list, RECOMMEND_HIGHER_MAX_REPLICAS,
            format_option_value(fmin(MAX_COPIES, 2 * (double)settings->max_replicas + 1)).text);
}

void recommend_verification(struct recommendation_list *list, const struct settings *settings,
                            double error_rate) {
    if (error_rate >= 0.5)
        return;
    if (settings->verify == VERIFY_NONE)
        add_recommendation(list, RECOMMEND_VERIFICATION, "majority");
    else if (settings->replicas + 2 <= MAX_COPIES)
        add_recommendation(list, RECOMMEND_MORE_REPLICAS,
                           format_option_value((double)settings->replicas + 2).text);
}

void recommend_for_cause(struct recommendation_list *list, enum miss_cause cause,
                         const struct diagnosis *diagnosis, const struct run_config *config,
                         const union metrics *metrics) {
    const struct settings *settings = &config->settings;
    const struct node_shape node = diagnosis->largest_node;
    const struct node_shape task = diagnosis->largest_task;
    switch (cause) {
    case CAUSE_SIZE:
        if (!settings->pool)
            recommend_larger_nodes(list, diagnosis, config);
        break;
    case CAUSE_SPEED:
        if ((!settings->pool && task.millicores > node.millicores) ||
            node.mhz < settings->trace_ghz_mhz)
            recommend_larger_nodes(list, diagnosis, config);
        else if (!settings->pool)
            recommend_later_deadlines(list, settings);
        break;
    case CAUSE_NO_CAPACITY:
        recommend_fewer_restrictions(list, settings);
        break;
    case CAUSE_LOST:
    case CAUSE_FAILED:
        recommend_retries(list, settings);
        break;
    case CAUSE_UNDECIDED:
        recommend_for_votes(list, settings, metrics);
        break;
    case CAUSE_LATE:
        /* Under --renegotiations, a late task is one that first found no capacity. */
        if (settings->duration_error_ppm)
            add_recommendation(
                list, RECOMMEND_LOWER_DURATION_ERROR,
                format_option_value(floor((double)settings->duration_error_ppm / 2) / PPM_SCALE)
                    .text);
        if (settings->renegotiations)
            recommend_fewer_restrictions(list, settings);
        break;
    case CAUSE_BLOCKED: /* follows from the miss of a parent, which has its own cause */
    case CAUSE_COUNT:
        break;
    }
}

void write_recommendations(struct buffer *out, const struct recommendation_list *list) {
    for (const struct recommendation *item = list->items; item < list->items + list->count;
         item++) {
        buffer_printf(out, "%s%s", out->size ? "; " : "", item->text);
        for (size_t i = 0; !item->fleet.node.millicores && i < item->change_count; i++)
            buffer_printf(out, " %s--%s %s%s", i ? "" : "(", item->changes[i].option,
                          item->changes[i].value.text, i + 1 < item->change_count ? "" : ")");
    }
}
