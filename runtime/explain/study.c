/* Takes a program through the passes of a real call, supplying what only a call would know. */
#include "runtime/explain/study.h"

#include "runtime/toolchain/tools.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ASSUMED_ARCH = 90, EXAMPLE_BITS = 20, LEAST_EXTENT_BITS = 4 };

const ew_graph *ew_study_graph(ew_study *study) {
    study->unit->syms = NULL;
    return ew_check(study->unit, study->program->entry, study->bindings, NULL);
}

ew_live_list ew_live_nodes(ew_unit *unit, const ew_graph *graph) {
    bool *needed = EW_NEW(unit, bool, graph->nodes.count);
    EW_EACH (write, graph->writes)
        needed[write->value->id] = true;
    for (int id = graph->nodes.count; id--;)
        for (int i = 0; needed[id] && i < graph->nodes.items[id]->operand_count; i++)
            needed[graph->nodes.items[id]->operands[i]->id] = true;
    ew_live_list live = {0};
    EW_EACH (node, graph->nodes)
        if (needed[(*node)->id])
            EW_PUSH(unit, live, *node);
    return live;
}

/* A power of two that gives the arrays with this dimension about a million elements. */
static int64_t example_extent(const ew_graph *graph, const ew_sym *dimension) {
    if (dimension->known)
        return (int64_t)dimension->value.integer;
    int bits = EXAMPLE_BITS;
    EW_EACH (input, graph->inputs) {
        int spare = EXAMPLE_BITS, open = 0;
        bool has_it = false;
        for (int axis = 0; axis < input->rank; axis++) {
            const ew_sym *extent = input->shape[axis];
            has_it |= extent == dimension;
            if (extent->known)
                spare -= 63 - __builtin_clzll((uint64_t)extent->value.integer | 1);
            else
                open++;
        }
        if (has_it && open && spare / open < bits)
            bits = spare / open;
    }
    return (int64_t)1 << (bits > LEAST_EXTENT_BITS ? bits : LEAST_EXTENT_BITS);
}

static ew_binding example_of(const ew_graph *graph, const ew_input *input, ew_binding given) {
    bool has_value = !given.type && given.value.place != EW_UNBOUND;
    if (input->kind == EW_INPUT_SIZE && !has_value)
        return (ew_binding){.value = ew_int(example_extent(graph, input->number))};
    if (input->kind != EW_INPUT_ARRAY)
        return given;
    if (has_value) {
        /* A host array is copied to memory that is aligned. */
        given.value.data = given.value.place == EW_HOST ? NULL : given.value.data;
        return given;
    }
    int64_t shape[EW_MAX_RANK];
    for (int axis = 0; axis < input->rank; axis++)
        shape[axis] = example_extent(graph, input->shape[axis]);
    return (ew_binding){.value = ew_array(EW_DEVICE, NULL, input->dtype, input->rank, shape)};
}

static void check_example(ew_unit *unit, void *argument) {
    const ew_study *study = argument;
    unit->syms = NULL;
    ew_check(unit, study->program->entry, study->example, NULL);
}

void ew_study_inputs(ew_study *study, const ew_binding *bindings) {
    ew_unit *unit = study->unit;
    const ew_entry *entry = study->program->entry;
    ew_strings untyped = {0};
    study->bindings = EW_NEW(unit, ew_binding, entry->inputs.count);
    study->example = EW_NEW(unit, ew_binding, entry->inputs.count);
    for (int i = 0; i < entry->inputs.count; i++) {
        ew_binding *binding = &study->bindings[i];
        *binding = bindings ? bindings[i] : *binding;
        if (!binding->type && binding->value.place == EW_UNBOUND && !entry->name.name) {
            binding->type = "f32[n]";
            EW_PUSH(unit, untyped, entry->inputs.items[i].name);
        }
    }
    if (untyped.count)
        EW_PUSH(unit, study->assumed, ew_format(unit, "%s: f32[n]", ew_join(unit, untyped, ", ")));

    const ew_graph *graph = ew_study_graph(study);
    for (int i = 0; i < entry->inputs.count; i++)
        study->example[i] = example_of(graph, &graph->inputs.items[i], study->bindings[i]);
    /* Sizes that must fit one another, as in a[1:] + b, stay names. */
    ew_status status = ew_try(unit, check_example, study);
    if (status == EW_ERROR_MEMORY)
        ew_escape(unit, status);
    if (status)
        study->example = study->bindings;
    EW_EACH (dimension, graph->dimensions)
        if (!status && !(*dimension)->known)
            EW_PUSH(unit, study->assumed,
                    ew_format(unit, "%s = %" PRId64, (*dimension)->name,
                              example_extent(graph, *dimension)));
}

ew_variant ew_study_variant(ew_study *study, ew_schedule schedule, bool lines) {
    ew_unit *unit = study->unit;
    unit->syms = NULL;
    ew_problem problem = {study->program->entry, study->example, .request.schedule = schedule};
    const ew_plan *plan = ew_plan_problem(unit, &problem);
    ew_listing *listing = ew_listing_create(unit, EW_DIALECT_CUDA, &study->options);
    listing->schedule = schedule;
    listing->annotate = lines;
    ew_kernels kernels = ew_emit(listing, plan->graph->name ? plan->graph->name : "kernel",
                                 plan->stages.items, plan->stages.count);
    return (ew_variant){plan, listing, kernels, .cuda = ew_listing_source(listing)};
}

static void choose_target(ew_study *study) {
    ew_gpu_info gpu;
    const char *reason = "as asked";
    if (!study->options.arch) {
        bool has_gpu = !ew_gpu_describe(0, &gpu);
        study->options.arch = has_gpu ? gpu.arch : ASSUMED_ARCH;
        reason = has_gpu ? gpu.name : "there is no GPU here; --arch picks another";
    }
    study->target = ew_format(study->unit, "sm_%d (%s)", study->options.arch, reason);
    EW_PUSH(study->unit, study->assumed, study->target);
}

static char *keep(ew_study *study, ew_binary binary) {
    return ew_duplicate(study->unit, binary.bytes, binary.size + 1);
}

ew_status ew_compile_variant(ew_study *study, ew_variant *variant) {
    if (!study->target)
        choose_target(study);
    ew_cuda_build *build = &study->build;
    ew_cuda_build_free(build);
    ew_status status = ew_inspect_cuda(variant->cuda, study->options.arch,
                                       variant->listing->annotate, &study->options, build);
    if (status)
        return status;
    variant->ptx = keep(study, build->ptx);
    variant->log = keep(study, build->log);
    variant->cubin = (ew_binary){keep(study, build->cubin), build->cubin.size};
    return EW_OK;
}

ew_status ew_disassemble(ew_study *study, const ew_variant *variant, const char **sass) {
    ew_path path;
    if (!ew_find_cuda_program("nvdisasm", path))
        return ew_set_error(EW_ERROR_COMPILER,
                            "showing SASS needs nvdisasm: install it with the CUDA toolkit, or run "
                            "`pip install nvidia-cuda-nvdisasm` in an active virtual environment");
    const char *lines = variant->listing->annotate ? "--print-line-info-inline" : NULL;
    const char *arguments[] = {path, "--print-code", "kernel.cubin", lines, NULL};
    ew_tool_run run = {arguments, "kernel.cubin", variant->cubin.bytes, variant->cubin.size, NULL};
    free(study->printed.bytes);
    study->printed = (ew_binary){0};
    ew_status status = ew_run_tool(&run, NULL, &study->printed);
    if (!status)
        *sass = keep(study, study->printed);
    return status;
}

const char *ew_assumptions(const ew_study *study) {
    ew_unit *unit = study->unit;
    return study->assumed.count
               ? ew_format(unit, "Assuming %s.", ew_join(unit, study->assumed, "; "))
               : "";
}
