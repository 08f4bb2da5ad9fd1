/* The nodes of one run, stored as columns. */
#ifndef PLAN_MODEL_FLEET_H
#define PLAN_MODEL_FLEET_H

#include "model/fleet_spec.h"
#include "util/random.h"

/* Zero-initialize before use. */
struct fleet {
    const struct fleet_spec *spec;
    uint32_t count;
    uint32_t fixed_count; /* leading nodes that --nodes does not scale */
    uint32_t site_count;
    uint32_t *type_index; /* in spec->types */
    uint32_t *millicores;
    uint32_t *memory_mib;
    uint32_t *mhz;
    uint16_t *site;
};

/* Instantiates the nodes of `spec`. A node depends only on `rng_seed` and its index, so a larger
 * fleet extends a smaller one. settings->nodes must be resolved to a number. */
bool fleet_instantiate(struct fleet *fleet, const struct fleet_spec *spec,
                       const struct settings *settings, struct rng_seed rng_seed,
                       struct error *error);

void fleet_destroy(struct fleet *fleet);

static inline const struct node_type *fleet_get_node_type(const struct fleet *fleet,
                                                          uint32_t node) {
    return &fleet->spec->types[fleet->type_index[node]];
}

/* A node type's `override`, or `default_value` if that is UNSET. */
static inline int64_t get_override_or_default(int64_t override, int64_t default_value) {
    return override == UNSET ? default_value : override;
}

int64_t fleet_sum_millicores(const struct fleet *fleet);

/* Rows with equal hardware and partitions are one *kind*. Returns the index in `kinds` of that of
 * `type`, which is added if it is new; NO_INDEX if memory ran out. */
[[nodiscard]] uint32_t intern_node_kind(struct string_table *kinds, const struct node_type *type);

#endif
