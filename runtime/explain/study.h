/* One program under study, and what the parts of ew_explain ask of it. */
#ifndef EW_STUDY_H
#define EW_STUDY_H

#include "codegen/code.h"
#include "runtime/call/program.h"
#include "runtime/toolchain/toolchain.h"

typedef struct {
    ew_unit *unit;
    const ew_program *program;
    ew_options options;
    ew_binding *bindings; /* the caller's, with f32[n] for an input that has no type */
    ew_binding *example;  /* those with a size for each named dimension, where that works */
    ew_strings assumed;   /* what the caller left open, as "n = 1024" */
    const char *target;   /* the architecture and where it came from, once it is chosen */
    /* These are not in the arena, and are freed with it. */
    ew_cuda_build build;
    ew_binary printed;
    char *header, *host;
} ew_study;

/* The program under one schedule, from its plan on. */
typedef struct {
    const ew_plan *plan;
    ew_listing *listing;
    ew_kernels kernels;
    const char *cuda;
    /* NULL until it is compiled, and also if that fails. */
    const char *ptx, *log;
    ew_binary cubin;
} ew_variant;

/* Sets the study's bindings and its example. */
void ew_study_inputs(ew_study *study, const ew_binding *bindings);
/* The graph with its named dimensions still names. */
const ew_graph *ew_study_graph(ew_study *study);
/* The nodes that some write depends on: ew_print_graph gives each a line, in this order. */
typedef EW_LIST(const ew_node *) ew_live_list;
ew_live_list ew_live_nodes(ew_unit *unit, const ew_graph *graph);
/* With `lines`, each line of its CUDA C has an origin, and its PTX and SASS name their lines. Host
 * expressions of an earlier graph or variant must not be used afterwards. */
ew_variant ew_study_variant(ew_study *study, ew_schedule schedule, bool lines);

/* These leave a failure to the caller, since most of what is explained needs no compiler. */
ew_status ew_compile_variant(ew_study *study, ew_variant *variant);
ew_status ew_disassemble(ew_study *study, const ew_variant *variant, const char **sass);
/* "Assuming n = 1024, on sm_90 ...", or "" if nothing has been. */
const char *ew_assumptions(const ew_study *study);

/* Has registers and spills if the variant is compiled. */
void ew_write_report(ew_writer *out, const ew_variant *variant);
void ew_write_page(ew_writer *out, ew_study *study);

/* A run on the simulator, shrunk until every thread can be drawn. */
typedef struct {
    const char *trace;
    const ew_value *results; /* their shapes */
} ew_small_run;
ew_status ew_run_small(ew_study *study, ew_schedule schedule, ew_small_run *run);

#endif
