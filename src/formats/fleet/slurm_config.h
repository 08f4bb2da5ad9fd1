/* Slurm's "Key=value" descriptions of nodes: slurm.conf, and the output of `scontrol show nodes`.
 */
#ifndef PLAN_FORMATS_FLEET_SLURM_CONFIG_H
#define PLAN_FORMATS_FLEET_SLURM_CONFIG_H

#include "formats/fleet/node_inventory.h"
#include "io/table/dialect.h"

/* Whether `prefix` has a line that only such a description would have. */
bool is_slurm_config(const struct file_prefix *prefix);

/* Adds the nodes that `text` describes to `inventory`, and its warnings and priority settings to
 * `spec`. `text` is the content of `input`, whose Include lines are followed. */
[[nodiscard]] bool slurm_config_parse(struct node_inventory *inventory, struct fleet_spec *spec,
                                      struct string_view text, const struct input *input,
                                      struct error *error);

#endif
