#include "formats/fleet/node_inventory.h"

#include "formats/fleet/host_list.h"
#include "io/quantity.h"
#include "model/tasks.h"
#include "util/array.h"

void node_inventory_destroy(struct node_inventory *inventory) {
    string_table_destroy(&inventory->hosts);
    string_table_destroy(&inventory->future_hosts);
    string_table_destroy(&inventory->strings);
    buffer_destroy(&inventory->scratch);
    free(inventory->nodes);
    *inventory = (struct node_inventory){};
}

static bool intern_buffer(struct string_table *strings, const struct buffer *text, uint32_t *index,
                          struct error *error) {
    return buffer_check(text, error) &&
           ((*index = string_table_add(strings, buffer_text(text))) != NO_INDEX ||
            fail_memory(error));
}

bool node_hardware_set_gpus(struct node_hardware *hardware, const struct slurm_gpus *gpus,
                            struct string_table *strings, struct error *error) {
    if (gpus->count > MAX_NODE_GPUS)
        return fail(error, "the node has more GPUs than the limit of %d", MAX_NODE_GPUS);
    hardware->gpus = (uint32_t)gpus->count;
    hardware->gpu_model = NO_INDEX;
    if (!gpus->count || !gpus->model_count)
        return true;
    struct buffer models = {};
    slurm_gpus_append_models(&models, gpus);
    const bool ok = intern_buffer(strings, &models, &hardware->gpu_model, error);
    buffer_destroy(&models);
    return ok;
}

bool is_future_state(struct string_view state) {
    for (struct string_view rest = string_view_trim(state); rest.size;) {
        struct string_view flag = string_view_next_token(&rest, '+');
        while (flag.size && strchr("*~#!%$@^-", flag.data[flag.size - 1]))
            flag.size--;
        if (string_view_find_choice(flag, "FUTURE|futr") >= 0)
            return true;
    }
    return false;
}

bool node_inventory_add(struct node_inventory *inventory, struct string_view host,
                        struct node_hardware hardware, uint32_t *node, struct error *error) {
    const uint32_t count = inventory->hosts.count;
    if (!ARRAY_RESERVE(inventory->nodes, inventory->capacity, count + (size_t)1) ||
        (*node = string_table_add(&inventory->hosts, host)) == NO_INDEX)
        return fail_memory(error);
    if (*node < count)
        return memcmp(&inventory->nodes[*node].hardware, &hardware, sizeof hardware) == 0 ||
               fail(error, "the node '%.*s' is listed twice, with different hardware; keep one",
                    STRING_VIEW_ARGS(host));
    inventory->nodes[count] = (struct inventory_node){hardware, NO_INDEX};
    return count < MAX_HOSTS ||
           fail(error, "there are more named nodes than the limit of 1 million");
}

bool node_inventory_add_partition(struct node_inventory *inventory, uint32_t node,
                                  struct string_view partition, struct error *error) {
    uint32_t *partitions = &inventory->nodes[node].partitions;
    struct buffer *list = &inventory->scratch;
    if (!partition.size)
        return true;
    list->size = 0;
    if (*partitions != NO_INDEX) {
        const struct string_view known = string_table_get(&inventory->strings, *partitions);
        for (struct string_view rest = known; rest.data;)
            if (string_view_equals(string_view_next_token(&rest, ' '), partition))
                return true;
        buffer_add(list, known);
        buffer_add_byte(list, ' ');
    }
    buffer_add(list, partition);
    return intern_buffer(&inventory->strings, list, partitions, error);
}

/* Adds the equal nodes from `first` to `last` as one type, named "FIRST..LAST". */
static bool add_type(const struct node_inventory *inventory, uint32_t first, uint32_t last,
                     struct fleet_spec *spec, struct error *error) {
    const struct inventory_node *node = &inventory->nodes[first];
    /* A node of unknown memory gets the most that keeps the fleet's total within the limit. */
    const uint32_t memory_mib = node->hardware.memory_mib
                                    ? node->hardware.memory_mib
                                    : (uint32_t)(LIMIT_MEMORY_MIB / 2 / inventory->hosts.count);
    struct node_type type = make_node_type(node->hardware.millicores, memory_mib, GHZ_MHZ);
    type.count = last - first + 1;
    type.share_ppm = 0;
    type.dedicated = true;
    type.gpus = node->hardware.gpus ? (int64_t)node->hardware.gpus : UNSET;
    type.gpu_model = node->hardware.gpu_model;
    type.partition = node->partitions;
    struct buffer name = {};
    buffer_add(&name, string_table_get(&inventory->hosts, first));
    if (last > first) {
        buffer_add_string(&name, "..");
        buffer_add(&name, string_table_get(&inventory->hosts, last));
    }
    const bool ok = intern_buffer(&spec->names, &name, &type.name, error) &&
                    translate_name(&spec->names, &inventory->strings, &type.gpu_model, error) &&
                    translate_name(&spec->names, &inventory->strings, &type.partition, error) &&
                    fleet_spec_add_type(spec, &type, error);
    buffer_destroy(&name);
    return ok;
}

/* A node outside every partition takes no job that names one. */
static bool isolate_unassigned_types(struct fleet_spec *spec, struct error *error) {
    int64_t unassigned_count = 0;
    for (uint32_t i = 0; i < spec->type_count; i++)
        unassigned_count += spec->types[i].partition == NO_INDEX ? spec->types[i].count : 0;
    if (!unassigned_count || unassigned_count == spec->fixed_nodes)
        return true;
    const uint32_t name = string_table_add(&spec->names, make_string_view("(none)"));
    for (uint32_t i = 0; i < spec->type_count; i++)
        if (spec->types[i].partition == NO_INDEX)
            spec->types[i].partition = name;
    import_warn(&spec->imported,
                "No partition includes %s of the nodes, so they take no job that names one.",
                format_count((double)unassigned_count).text);
    return name != NO_INDEX || fail_memory(error);
}

bool node_inventory_add_types(const struct node_inventory *inventory, struct fleet_spec *spec,
                              struct error *error) {
    if (inventory->future_hosts.count)
        import_warn(&spec->imported, "Left out the nodes with State=FUTURE (%u).",
                    inventory->future_hosts.count);
    const struct inventory_node *nodes = inventory->nodes;
    const uint32_t count = inventory->hosts.count;
    uint32_t unknown_memory_count = 0;
    for (uint32_t first = 0, i = 0; i < count; i++) {
        unknown_memory_count += !nodes[i].hardware.memory_mib;
        if (i + 1 < count && memcmp(&nodes[i], &nodes[i + 1], sizeof *nodes) == 0)
            continue;
        if (!add_type(inventory, first, i, spec, error))
            return false;
        first = i + 1;
    }
    if (unknown_memory_count)
        import_warn(&spec->imported,
                    "The fleet gives no memory for %s of its nodes, so memory does not limit them.",
                    format_count(unknown_memory_count).text);
    spec->has_dedicated_column = spec->has_size_column = true;
    spec->has_memory_column = unknown_memory_count < count;
    return isolate_unassigned_types(spec, error);
}
