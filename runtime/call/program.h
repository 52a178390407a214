/* A parsed program, and the way from what is known of its arguments to a plan. */
#ifndef EW_PROGRAM_H
#define EW_PROGRAM_H

#include "codegen/plan.h"
#include "frontend/frontend.h"

struct ew_program {
    ew_unit unit; /* owns the source, the syntax and the options' strings; finished */
    const ew_module *module;
    const ew_entry *entry; /* the chosen one; ew_no_entry if the text leaves the choice open */
    ew_options options;
    struct ew_lane *lanes; /* the calls that it has prepared */
};

extern const ew_entry ew_no_entry;

/* Fails, naming the kernels, unless the options choose one or there is only one. */
ew_status ew_check_choice(const ew_program *program);

typedef struct {
    const ew_entry *entry;
    const ew_binding *bindings;   /* as for ew_check */
    const ew_value *destinations; /* likewise */
    /* The planner's request. Layouts are filled in from the above: a value has known strides and
     * a known address. Any other array is dense, but for an unknown stride on each pitched axis,
     * and its address is unknown. A result with no destination is dense, and aligned unless an
     * input's address is unknown. */
    ew_plan_request request;
    bool foreign_results; /* their addresses are unknown, whatever the inputs' */
} ew_problem;

/* Checks and plans in `unit`, which has the program's source. The plan points to the graph. */
ew_plan *ew_plan_problem(ew_unit *unit, const ew_problem *problem);

#endif
