/* A fleet specification: the node types of a fleet file, before nodes are instantiated. */
#ifndef PLAN_MODEL_FLEET_SPEC_H
#define PLAN_MODEL_FLEET_SPEC_H

#include "config/settings.h"
#include "io/input.h"
#include "model/import_statistics.h"

/* The value of an option whose cell is empty or absent. */
#define UNSET INT64_C(-1)

enum { MAX_GROUPS = 100, SECURITY_LEVELS = 7, MAX_NODE_GPUS = 1024 };

/* Uniform over low, low + step, ... high. */
struct range {
    uint32_t low;
    uint32_t high;
    uint32_t step;
};

/* X(name, unit suffix of the member, cell type, maximum or the setting that lists its choices) */
#define NODE_TYPE_OPTIONS(X)                                                                       \
    X(count, , INTEGER, LIMIT_NODES)                                                               \
    X(share, _ppm, FRACTION, LIMIT_NODES *PPM_SCALE)                                               \
    X(site, , INTEGER, LIMIT_SITES - 1)                                                            \
    X(tolerance, _ppm, FRACTION, PPM_SCALE)                                                        \
    X(uptime, _ms, TIME, LIMIT_SPAN_MS)                                                            \
    X(downtime, _ms, TIME, LIMIT_SPAN_MS)                                                          \
    X(queue_order, , CHOICE, SETTING_queue_order)                                                  \
    X(resource_order, , CHOICE, SETTING_resource_order)                                            \
    X(policy, , CHOICE, SETTING_node_policy)                                                       \
    X(sabotage_rate, _ppm, FRACTION, PPM_SCALE)                                                    \
    X(security, _ppm, LEVELS, PPM_SCALE)                                                           \
    X(fault_rate, _ppm, FRACTION, PPM_SCALE)                                                       \
    X(vms, , INTEGER, 100000)                                                                      \
    X(price_per_hour, _ppm, AMOUNT, INT64_MAX)                                                     \
    X(purchase_price, _ppm, AMOUNT, INT64_MAX)                                                     \
    X(idle_watts, _ppm, AMOUNT, INT64_MAX)                                                         \
    X(busy_watts, _ppm, AMOUNT, INT64_MAX)                                                         \
    X(gpus, , INTEGER, MAX_NODE_GPUS) /* per node */                                               \
    X(max_count, , INTEGER, LIMIT_NODES)                                                           \
    X(committed_price_per_hour, _ppm, AMOUNT, INT64_MAX)

#define NODE_TYPE_FIELD(name, unit, ...) int64_t name##unit;

struct node_type {
    struct range millicores;
    struct range memory_mib;
    struct range mhz;
    uint32_t name;      /* in the spec's names, or NO_INDEX */
    uint32_t group;     /* its row of node_groups */
    uint32_t gpu_model; /* in the spec's names, or NO_INDEX */
    uint32_t partition; /* likewise: the names of its partitions, separated by blanks */
    bool dedicated;
    bool has_nominal_size; /* only the fleet's totals are known, not the size of a node */
    NODE_TYPE_OPTIONS(NODE_TYPE_FIELD)
};

/* A recorded machine goes online or offline. */
struct machine_change {
    int64_t time_ms;
    uint32_t type_index;
    bool online;
};

/* Zero-initialize before use. Read-only once loaded, so threads can share it. */
struct fleet_spec {
    struct node_type *types; /* each has a count or a share */
    uint32_t type_count;
    size_t capacity;
    struct string_table names;
    uint32_t fixed_nodes; /* the sum of the counts */
    uint32_t slowest_mhz;
    bool has_shares;
    bool elastic; /* some node type has several VMs */
    bool built_in;
    /* Which columns the fleet file has. */
    bool has_dedicated_column;
    bool has_volunteer_columns; /* tolerance, uptime or downtime */
    bool has_clock_column;
    bool has_memory_column;
    bool has_size_column;         /* count or share */
    const char *defaults;         /* "name=value" pairs, or NULL */
    struct buffer defaults_text;  /* holds `defaults`, if a file gives them */
    struct buffer included_paths; /* of the files that a slurm.conf includes, each ending in NUL */
    char hash[HASH_TEXT_SIZE];
    struct import_statistics imported;
    /* Only from machine_events, where each machine is a node type. Machines present at time 0
     * come first; those added later follow, with a count of 0. Each change toggles its machine's
     * state. */
    struct machine_change *changes; /* in order of time */
    size_t change_count;
    uint32_t group_count;
    uint32_t group_names[MAX_GROUPS]; /* in `names` */
};

/* The number of nodes that --nodes does not scale. */
static inline uint32_t get_fixed_node_count(const struct fleet_spec *spec) {
    return spec->has_shares ? spec->fixed_nodes : 0;
}

static inline bool node_type_has_nodes(const struct node_type *type) {
    return type->count || type->share_ppm > 0;
}

struct fleet_preset {
    const char *name;
    const char *summary;
    const char *defaults;
    const char *table;      /* a fleet file's text */
    bool uses_google_scale; /* sizes scale with --machine-cores and --machine-memory */
};

/* The requests on the median machine of Google's 2011 cell peak at 1.29 times its cores and 1.12
 * times its memory, in parts 0 to 5 of the trace. */
#define GOOGLE_2011_FLEET_DEFAULTS "cpu-overcommit=1.3 memory-overcommit=1.15"

/* Terminated by an entry whose name is NULL. */
extern const struct fleet_preset presets[];

void fleet_spec_destroy(struct fleet_spec *spec);

/* A node type with the given hardware and every option UNSET. */
struct node_type make_node_type(uint32_t millicores, uint32_t memory_mib, uint32_t mhz);

bool fleet_spec_add_type(struct fleet_spec *spec, const struct node_type *type,
                         struct error *error);

/* Assigns each node type of `spec` its row of node_groups. */
bool fleet_spec_assign_groups(struct fleet_spec *spec, struct error *error);

#endif
