#include "sched/cluster/hosts.h"

#include "sim/nodes.h"
#include "util/array.h"

#include <assert.h>

static int64_t get_vm_count(const struct fleet *fleet, uint32_t node) {
    return get_override_or_default(fleet_get_node_type(fleet, node)->vms, 1);
}

static void init_host(struct host *host, const struct simulation *simulation, uint32_t index) {
    const struct node *node = simulation_get_node(simulation, index);
    const uint32_t gpu_count =
        (uint32_t)get_override_or_default(fleet_get_node_type(simulation->fleet, index)->gpus, 0);
    const uint32_t milligpus = gpu_count * (uint32_t)GPU_MILLI;
    *host = (struct host){.free = {node_get_capacity_millicores(simulation, node),
                                   node_get_capacity_memory_mib(simulation, node), milligpus},
                          .millicores = node->millicores,
                          .memory_mib = node->memory_mib,
                          .milligpus = milligpus,
                          .fit_milligpus = milligpus,
                          .whole_gpu_count = gpu_count,
                          .mhz = node->mhz,
                          .node = index,
                          .min_priority = INT32_MAX};
}

bool hosts_init(struct hosts *hosts, const struct simulation *simulation, struct error *error) {
    const struct fleet *fleet = simulation->fleet;
    int64_t count = fleet->count;
    for (uint32_t node = 0; fleet->spec->elastic && node < fleet->count; node++)
        count += get_vm_count(fleet, node) - 1;
    if (count > LIMIT_NODES)
        return fail(error, "the fleet has %s VMs, and the limit is 16 million",
                    format_count((double)count).text);
    if (!ARRAY_NEW(hosts->all, (size_t)count) || !ARRAY_NEW(hosts->details, (size_t)count) ||
        (count > fleet->count && !ARRAY_NEW(hosts->first_extra_vm, fleet->count + 1)))
        return fail_memory(error);
    hosts->count = fleet->count;
    hosts->is_exclusive = !simulation->is_shared;
    for (uint32_t node = 0; node < fleet->count; node++) {
        init_host(&hosts->all[node], simulation, node);
        if (hosts->first_extra_vm) {
            hosts->first_extra_vm[node] = hosts->count;
            for (int64_t vm = 1; vm < get_vm_count(fleet, node); vm++)
                hosts->all[hosts->count++] = hosts->all[node];
            hosts->first_extra_vm[node + 1] = hosts->count;
        }
        host_set_online(hosts, node, true);
    }
    return true;
}

void hosts_destroy(struct hosts *hosts) {
    for (uint32_t host = 0; host < hosts->count; host++) {
        free(hosts->details[host].devices);
        free(hosts->details[host].releases);
    }
    free(hosts->all);
    free(hosts->details);
    free(hosts->first_extra_vm);
    free(hosts->is_withheld);
}

void host_set_online(struct hosts *hosts, uint32_t host, bool is_online) {
    struct host *state = &hosts->all[host];
    assert(!state->job_count && state->is_online != is_online);
    state->is_online = is_online;
    hosts->total_free = is_online ? add_resources(hosts->total_free, state->free)
                                  : subtract_resources(hosts->total_free, state->free);
}

uint32_t host_open_device(struct hosts *hosts, uint32_t host) {
    struct host_details *details = &hosts->details[host];
    for (uint32_t device = 0; device < details->device_count; device++)
        if (details->devices[device] == GPU_MILLI)
            return device;
    if (!ARRAY_RESERVE(details->devices, details->device_capacity,
                       details->device_count + (size_t)1))
        return NO_INDEX;
    details->devices[details->device_count] = GPU_MILLI;
    return details->device_count++;
}

/* Adds `milligpus`, which may be negative, to the free capacity of the devices of `host`. */
static void change_devices(struct hosts *hosts, uint32_t host, int64_t milligpus, uint32_t device) {
    struct host *state = &hosts->all[host];
    const struct host_details *details = &hosts->details[host];
    int64_t whole_count = state->whole_gpu_count;
    if (device == NO_INDEX) {
        whole_count += milligpus / GPU_MILLI;
    } else {
        const int64_t free_milligpus = details->devices[device] + milligpus;
        assert(free_milligpus >= 0 && free_milligpus <= GPU_MILLI);
        whole_count += (free_milligpus == GPU_MILLI) - (details->devices[device] == GPU_MILLI);
        details->devices[device] = (uint16_t)free_milligpus;
    }
    assert(whole_count >= 0);
    state->whole_gpu_count = (uint32_t)whole_count;
    state->fit_milligpus = (uint32_t)(whole_count * GPU_MILLI);
    for (uint32_t i = 0; !whole_count && i < details->device_count; i++)
        if (details->devices[i] < GPU_MILLI)
            state->fit_milligpus = MAX(state->fit_milligpus, details->devices[i]);
}

void host_allocate(struct hosts *hosts, uint32_t host, struct resources held, uint32_t device) {
    struct host *state = &hosts->all[host];
    state->free = subtract_resources(state->free, held);
    assert(state->is_online &&
           resources_cover(state->free, (struct resources){-(int64_t)hosts->is_exclusive}));
    state->job_count++;
    hosts->total_free = subtract_resources(hosts->total_free, held);
    if (held.milligpus)
        change_devices(hosts, host, -held.milligpus, device);
}

void host_deallocate(struct hosts *hosts, uint32_t host, struct resources held, uint32_t device) {
    struct host *state = &hosts->all[host];
    state->free = add_resources(state->free, held);
    state->job_count--;
    hosts->total_free = add_resources(hosts->total_free, held);
    if (held.milligpus)
        change_devices(hosts, host, held.milligpus, device);
}

/* Puts `release` in order among the first `count` of `releases`, which have a free entry after. */
[[gnu::always_inline]] static inline void insert_release(struct release *releases, uint32_t count,
                                                         struct release release) {
    for (; count > 0 && releases[count - 1].expected_ms < release.expected_ms; count--)
        releases[count] = releases[count - 1];
    releases[count] = release;
}

bool host_add_release(struct hosts *hosts, uint32_t host, struct release release) {
    struct host_details *details = &hosts->details[host];
    if (!ARRAY_RESERVE(details->releases, details->release_capacity,
                       details->release_count + (size_t)1))
        return false;
    insert_release(details->releases, details->release_count++, release);
    hosts->all[host].min_priority = MIN(hosts->all[host].min_priority, release.priority);
    return true;
}

void host_remove_release(struct hosts *hosts, uint32_t host, uint32_t job) {
    struct host_details *details = &hosts->details[host];
    struct release *releases = details->releases;
    uint32_t index = --details->release_count;
    while (releases[index].job != job)
        index--;
    const int32_t priority = releases[index].priority;
    memmove(releases + index, releases + index + 1,
            (details->release_count - index) * sizeof *releases);
    int32_t *min_priority = &hosts->all[host].min_priority;
    if (priority > *min_priority)
        return;
    *min_priority = INT32_MAX;
    for (uint32_t i = 0; i < details->release_count && *min_priority > priority; i++)
        *min_priority = MIN(*min_priority, releases[i].priority);
}

void host_extend_releases(struct hosts *hosts, uint32_t host, int64_t now_ms) {
    const struct host_details *details = &hosts->details[host];
    const uint32_t count = details->release_count;
    while (count && details->releases[count - 1].expected_ms <= now_ms) {
        struct release overdue = details->releases[count - 1];
        while (overdue.expected_ms <= now_ms)
            overdue.expected_ms += MAX(MINUTE_MS, (overdue.expected_ms - overdue.start_ms) / 4);
        insert_release(details->releases, count - 1, overdue);
    }
}
