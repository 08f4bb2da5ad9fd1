#include "experiment/optimizer/solver/glpk_environment.h"

#include <glpk.h>
#include <setjmp.h>
#include <string.h>

struct error_handler {
    jmp_buf return_point;
    struct error *error;
    bool has_message;
};

/* With terminal output off, GLPK prints only a fatal error: its cause, and then its source line. */
static int record_message(void *context, const char *text) {
    struct error_handler *handler = context;
    if (!handler->has_message)
        (void)(strstr(text, "memory") ? fail_memory(handler->error)
                                      : fail(handler->error, "the solver GLPK failed: %s", text));
    handler->has_message = true;
    return 1;
}

[[noreturn]] static void leave_function(void *context) {
    struct error_handler *handler = context;
    longjmp(handler->return_point, 1);
}

static bool call_function(struct error_handler *handler,
                          bool (*function)(void *context, struct error *error), void *context) {
    if (setjmp(handler->return_point))
        return false;
    return function(context, handler->error);
}

bool run_with_glpk(bool (*function)(void *context, struct error *error), void *context,
                   struct error *error) {
    struct error_handler handler = {.error = error};
    if (glp_init_env() > 1)
        return fail_memory(error);
    glp_term_out(GLP_OFF);
    glp_term_hook(record_message, &handler);
    glp_error_hook(leave_function, &handler);
    const bool ok = call_function(&handler, function, context);
    glp_free_env();
    return ok;
}
