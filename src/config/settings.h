/* The values of all settings for one run, and the source of each. */
#ifndef PLAN_CONFIG_SETTINGS_H
#define PLAN_CONFIG_SETTINGS_H

#include "config/options.h"
#include "io/quantity.h"
#include "util/units.h"
#include "util/value.h"

#define SETTING_ID(name, ...) SETTING_##name,
enum setting_id { SETTINGS_TABLE(SETTING_ID, SETTING_ID, SETTING_ID, SETTING_ID) SETTING_COUNT };

/* The value of a number given as "none", "end" or similar. It works as an upper bound as it is. */
#define SETTING_NONE INT64_MAX

/* A later source overrides an earlier one. */
enum setting_source { FROM_DEFAULT, FROM_POLICY, FROM_FLEET, FROM_WORKLOAD, FROM_FLAG };

#define SETTING_NUMBER_FIELD(name, unit, ...) int64_t name##unit;
#define SETTING_CHOICE_FIELD(name, type, ...) type name;
#define SETTING_FLAG_FIELD(name, ...) bool name;
#define SETTING_SKIP(...)
#define SETTING_TEXT_FIELD(name, ...) struct string_view name;

/* Copyable by assignment. Text values are not owned: their source must outlive the copy. */
struct settings {
    SETTINGS_TABLE(SETTING_NUMBER_FIELD, SETTING_SKIP, SETTING_SKIP, SETTING_TEXT_FIELD)
    SETTINGS_TABLE(SETTING_SKIP, SETTING_CHOICE_FIELD, SETTING_SKIP, SETTING_SKIP)
    SETTINGS_TABLE(SETTING_SKIP, SETTING_SKIP, SETTING_FLAG_FIELD, SETTING_SKIP)
    struct string_view
        catalog_filter;            /* not a setting: it selects rows of `fleet` by other columns */
    uint8_t source[SETTING_COUNT]; /* enum setting_source */
};

enum setting_kind { KIND_NUMBER, KIND_CHOICE, KIND_FLAG, KIND_TEXT };

enum setting_group {
    GROUP_TRACE, /* reader options */
    GROUP_WORKLOAD,
    GROUP_TASKS,
    GROUP_FLEET,
    GROUP_POLICY,
    GROUP_CLUSTER,
    GROUP_CHURN,
    GROUP_VOTING,
    GROUP_OVERLAY,
    GROUP_WORKFLOW,
    GROUP_COUNT
};

struct setting {
    const char *name; /* the database column; the flag has "-" for "_" */
    const char *help;
    const char *default_value;
    const char *choices; /* "|"-separated; for text, a placeholder */
    const char *none;    /* the spelling of SETTING_NONE, or null if it is not allowed */
    /* The condition under which the setting has an effect: space-separated alternatives, each
     * "name=a|b" or "name!=a|b". Null means always. */
    const char *applies_when;
    int64_t low;
    int64_t high; /* inclusive; 0 selects the quantity's limit, which is 1 for a fraction */
    size_t offset;
    enum setting_kind kind;
    enum quantity quantity;
    enum setting_group group;
    bool is_file; /* the value is a path, and results depend on the file's content */
};

extern const struct setting setting_table[SETTING_COUNT];
extern const char *const setting_group_titles[GROUP_COUNT];

void settings_init(struct settings *settings);

/* The setting with the flag or column `name`; SETTING_COUNT if there is none. */
enum setting_id setting_find(struct string_view name);

/* The flag of setting `id` without its leading dashes, such as "hop-time". */
struct short_string setting_get_flag(enum setting_id id);

/* The placeholder for the value of setting `id` in help: "TIME", or the choices. */
const char *setting_get_placeholder(enum setting_id id);

/* Parses and validates `text`, and assigns it to setting `id` unless its current source overrides
 * `source`. */
bool settings_set(struct settings *settings, enum setting_id id, struct string_view text,
                  enum setting_source source, struct error *error);

/* Applies settings_set to the space-separated "name=value" `pairs`, which may be null. */
bool settings_apply(struct settings *settings, const char *pairs, enum setting_source source,
                    struct error *error);

/* The value of the non-text setting `id`: its number, the index of its choice, or 0 or 1. */
int64_t settings_get_number(const struct settings *settings, enum setting_id id);

/* Like settings_set, for a `number` as settings_get_number returns it. */
bool settings_set_number(struct settings *settings, enum setting_id id, int64_t number,
                         enum setting_source source, struct error *error);

/* The database value of setting `id`: seconds, cores, GB or GHz; a choice's name; or null. */
struct value settings_get_value(const struct settings *settings, enum setting_id id);

/* Appends the value of setting `id` to `out`, in command-line syntax. */
void settings_write(struct buffer *out, const struct settings *settings, enum setting_id id);

/* Appends " --flag value" for setting `id` to `out`, with shell quoting. */
void settings_write_flag(struct buffer *out, const struct settings *settings, enum setting_id id);

/* Whether a command that takes lists accepts one for the setting. */
static inline bool setting_is_sweepable(enum setting_id id) {
    return (setting_table[id].group != GROUP_TRACE && id != SETTING_calibration) ||
           id == SETTING_machine_cores || id == SETTING_machine_memory;
}

bool settings_equal(const struct settings *a, const struct settings *b, enum setting_id id);

/* Whether the `applies_when` condition of setting `id` holds in `settings`. */
bool settings_is_applicable(const struct settings *settings, enum setting_id id);

/* Whether the format is one of Google's, whose sizes are fractions of the largest machine. */
bool settings_is_google_format(const struct settings *settings);

/* Appends the `applies_when` condition of setting `id`, which must have one, to `out` in prose. */
void setting_write_condition(struct buffer *out, enum setting_id id);

#endif
