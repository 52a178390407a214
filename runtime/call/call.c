/* A prepared call's buffers, its fault and its end. */
#include "runtime/call/call.h"

#include "frontend/diagnostic.h"

#include <stdlib.h>

void ew_list_buffers(ew_call *call) {
    ew_unit *unit = &call->unit;
    ew_plan *plan = call->plan;
    call->buffers.count = 0;
    for (int i = 0; i < plan->graph->inputs.count; i++)
        EW_PUSH(unit, call->buffers, plan->inputs[i]);
    for (int i = 0; i < plan->graph->results.count; i++)
        EW_PUSH(unit, call->buffers,
                plan->graph->results.items[i].input < 0 ? plan->results[i] : NULL);
    EW_EACH (temporary, plan->temporaries)
        EW_PUSH(unit, call->buffers, *temporary);
    EW_PUSH(unit, call->buffers, plan->fault);
    call->addresses = EW_NEW(unit, void *, call->buffers.count);
}

ew_status ew_report_fault(const ew_call *call) {
    ew_span span = {0};
    int lookups = 0;
    for (int i = 0; i < call->plan->graph->nodes.count; i++) {
        const ew_node *node = call->plan->graph->nodes.items[i];
        if (node->kind == EW_NODE_GATHER && !lookups++)
            span = node->span;
    }
    return ew_report(&call->unit.source, EW_ERROR_INDEX, span,
                     lookups > 1 ? "an index is out of range, here or in a later look-up"
                                 : "an index is out of range",
                     NULL);
}

void ew_call_destroy(ew_call *call) {
    EW_EACH (batch, call->batches)
        ew_drop_module((*batch)->loaded);
    ew_unit_free(&call->unit);
    free(call);
}
