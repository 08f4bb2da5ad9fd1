#include "model/fleet_spec.h"

#include "util/array.h"

struct node_type make_node_type(uint32_t millicores, uint32_t memory_mib, uint32_t mhz) {
#define NODE_TYPE_UNSET(name, unit, ...) .name##unit = UNSET,
    return (struct node_type){.millicores = {millicores, millicores, 1},
                              .memory_mib = {memory_mib, memory_mib, 1},
                              .mhz = {mhz, mhz, 1},
                              .name = NO_INDEX,
                              .gpu_model = NO_INDEX,
                              .partition = NO_INDEX,
                              NODE_TYPE_OPTIONS(NODE_TYPE_UNSET)};
}

bool fleet_spec_add_type(struct fleet_spec *spec, const struct node_type *type,
                         struct error *error) {
    if (spec->fixed_nodes + type->count > LIMIT_NODES || spec->type_count >= LIMIT_NODES)
        return fail(error, "the fleet has more nodes than the limit of 16 million");
    if (!ARRAY_RESERVE(spec->types, spec->capacity, spec->type_count + (size_t)1))
        return fail_memory(error);
    spec->types[spec->type_count++] = *type;
    spec->fixed_nodes += (uint32_t)type->count;
    if (node_type_has_nodes(type) && (!spec->slowest_mhz || type->mhz.low < spec->slowest_mhz))
        spec->slowest_mhz = type->mhz.low;
    spec->has_shares |= type->share_ppm > 0;
    spec->elastic |= type->vms > 1;
    return true;
}

void fleet_spec_destroy(struct fleet_spec *spec) {
    free(spec->types);
    free(spec->changes);
    buffer_destroy(&spec->defaults_text);
    buffer_destroy(&spec->included_paths);
    string_table_destroy(&spec->names);
    buffer_destroy(&spec->imported.warnings);
    *spec = (struct fleet_spec){0};
}
