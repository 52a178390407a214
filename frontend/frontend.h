/* The front end: text to syntax tree, and syntax tree and input types to typed graph. */
#ifndef EW_FRONTEND_H
#define EW_FRONTEND_H

#include "frontend/graph.h"
#include "frontend/writer.h"

typedef struct {
    const char *name;
    ew_span span;
} ew_name;

typedef struct {
    const char *name;
    int input; /* that it updates, or -1 */
} ew_result_slot;

/* Something that can be called, as far as its text tells: a declared kernel, or the whole program
 * if it declares none. It never changes after parsing, so threads may share it. */
typedef struct {
    ew_name name; /* NULL if undeclared */
    EW_LIST(ew_name) inputs;
    ew_strings types; /* of the inputs as declared, such as "f32[n, 3]"; empty if undeclared */
    EW_LIST(ew_result_slot) results;
    EW_LIST(ew_name) constants; /* that it uses, such as pi */
    const struct ew_definition *definition;
} ew_entry;

typedef struct {
    EW_LIST(ew_entry) entries; /* at least one */
    const struct ew_syntax *syntax;
} ew_module;

/* Parses the unit's source. */
const ew_module *ew_parse(ew_unit *unit);

/* As ew_find_input. */
ew_status ew_entry_find_input(const ew_source *source, const ew_entry *entry, const char *name,
                              int *input);

/* Builds the graph in `unit`, which has the source but need not be the one that parsed it.
 *
 * A value gives known extents and numbers, and a type unknown ones. A 0-d host array that is not
 * updated is an EW_INPUT_SCALAR, known if it has data. `bindings` may be NULL.
 * `destinations` is NULL, or has the array that each result is cast and broadcast to. */
const ew_graph *ew_check(ew_unit *unit, const ew_entry *entry, const ew_binding *bindings,
                         const ew_value *destinations);

void ew_print_tokens(ew_writer *writer);
void ew_print_syntax(ew_writer *writer, const ew_module *module);
void ew_print_graph(ew_writer *writer, const ew_graph *graph);

#endif
