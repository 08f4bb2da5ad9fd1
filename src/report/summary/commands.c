#include "report/summary/commands.h"

#include "io/escape.h"

static bool is_changed(const struct suggested_command *command, const char *option) {
    /* The map describes the file that a change of the fleet replaces. */
    const char *name = strcmp(option, "fleet-columns") == 0 ? "fleet" : option;
    for (size_t i = 0; command->change && i < command->change->change_count; i++)
        if (strcmp(command->change->changes[i].option, name) == 0)
            return true;
    return false;
}

/* Adds the command that writes `fleet` to `path`. Each GPU model gets its share of the demand. */
static void write_fleet_command(struct document *document, const struct recommended_fleet *fleet,
                                const char *path) {
    const struct gpu_model_cover *models = &fleet->gpu_models;
    double total_time = 0;
    for (size_t i = 0; i < models->count; i++)
        total_time += models->gpu_times[i];
    document_add_command(document, "printf '%%s\\n' cores,memory_gb,ghz%s%s%s",
                         fleet->is_volunteer ? ",dedicated" : "", fleet->node.gpus ? ",gpus" : "",
                         models->count ? ",share,gpu_model" : "");
    struct buffer *out = document_get_text(document);
    struct buffer row = {};
    for (size_t i = 0; i < MAX(1, models->count); i++) {
        row.size = 0;
        buffer_printf(&row, "%.0f,%.0f,%g%s", (double)fleet->node.millicores / CORE_MILLI,
                      (double)fleet->node.memory_mib / GB_MIB, (double)fleet->node.mhz / GHZ_MHZ,
                      fleet->is_volunteer ? ",no" : "");
        if (fleet->node.gpus)
            buffer_printf(&row, ",%u", fleet->node.gpus);
        if (models->count) {
            buffer_printf(&row, ",%.3f,", fmax(0.001, models->gpu_times[i] / total_time));
            escape_csv(&row, make_string_view(models->names[i].text));
        }
        buffer_add_byte(out, ' ');
        escape_shell(out, buffer_text(&row));
    }
    buffer_printf(out, " > %s", path);
    out->failed |= row.failed;
    buffer_destroy(&row);
}

static void write_option(struct buffer *out, const char *name, const char *value) {
    buffer_printf(out, " --%s%s", name, value ? " " : "");
    if (value)
        escape_shell(out, make_string_view(value));
}

void write_suggested_command(struct document *document, struct suggested_command command) {
    const struct invocation *invocation = command.invocation;
    const struct recommendation *change = command.change;
    if (change)
        document_add_sentence(document, "%s:", change->text);
    if (change && change->fleet.node.millicores)
        write_fleet_command(document, &change->fleet, change->changes[0].value.text);
    document_add_command(document, "plan %s%s", command.name, buffer_string(&invocation->operands));
    struct buffer *out = document_get_text(document);
    out->failed |= invocation->operands.failed;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (command.settings->source[id] == FROM_FLAG &&
            !(command.omits_nodes && id == SETTING_nodes) &&
            !is_changed(&command, setting_get_flag(id).text))
            settings_write_flag(out, command.settings, id);
    for (size_t i = 0; command.repeats_options && i < invocation->option_count; i++)
        if (!is_changed(&command, invocation->options[i].name))
            write_option(out, invocation->options[i].name, invocation->options[i].value);
    for (size_t i = 0; change && i < change->change_count; i++)
        write_option(out, change->changes[i].option, change->changes[i].value.text);
}

void write_suggested_sizing(struct document *document, const struct invocation *invocation,
                            const struct run_config *config, const struct recommendation *change) {
    write_suggested_command(
        document, (struct suggested_command){"size", invocation, &config->settings, change, true});
    /* `plan size` refuses an excerpt without this option. */
    if (config->trace && config->trace->imported.excerpt &&
        config->settings.backlog != BACKLOG_DROP)
        document_append(document, " --backlog drop");
}
