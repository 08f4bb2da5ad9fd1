/* The commands that a summary suggests, derived from the one that the user ran. */
#ifndef PLAN_REPORT_SUMMARY_COMMANDS_H
#define PLAN_REPORT_SUMMARY_COMMANDS_H

#include "experiment/sizing/recommendation.h"
#include "report/document/document.h"

constexpr size_t MAX_INVOCATION_OPTIONS = 32;

struct invocation_option {
    const char *name;
    const char *value; /* nullptr for a switch */
};

/* The parts of the user's command that are not settings. */
struct invocation {
    struct buffer operands; /* with --db and --seed; shell-quoted, and each after a space */
    struct invocation_option
        options[MAX_INVOCATION_OPTIONS]; /* the command's own options that were given */
    size_t option_count;
};

struct suggested_command {
    const char *name;
    const struct invocation *invocation;
    const struct settings *settings;     /* those given as flags are repeated */
    const struct recommendation *change; /* or nullptr */
    bool omits_nodes;
    bool repeats_options; /* the invocation's options apply to this command too */
};

/* Adds the text of `command.change` as a sentence, and then the command, to which the caller may
 * append options. */
void write_suggested_command(struct document *document, struct suggested_command command);

/* Adds `plan size` without a goal, on the inputs of `config` after `change`, which may be nullptr.
 */
void write_suggested_sizing(struct document *document, const struct invocation *invocation,
                            const struct run_config *config, const struct recommendation *change);

#endif
