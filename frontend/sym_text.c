/* Prints a host expression as the language would write it. */
#include "frontend/sym.h"
#include "frontend/writer.h"

/* Shared subexpressions are printed each time, so a long one is cut short. */
enum { MAX_PARTS = 200 };

static const struct {
    const char *sign;
    ew_op op;
    int level;
} INFIX[] = {
    {"and", EW_OP_LOGICAL_AND, 1}, {"==", EW_OP_EQUAL, 2}, {"<", EW_OP_LESS, 2},
    {"<=", EW_OP_LESS_EQUAL, 2},   {"+", EW_OP_ADD, 3},    {"-", EW_OP_SUBTRACT, 3},
    {"*", EW_OP_MULTIPLY, 4},      {"/", EW_OP_DIVIDE, 4}, {"//", EW_OP_FLOOR_DIVIDE, 4},
    {"%", EW_OP_REMAINDER, 4},
};

static void print(ew_writer *writer, const ew_sym *sym, int level, int *parts) {
    if (sym->kind != EW_SYM_OP || ++*parts > MAX_PARTS) {
        ew_put(writer, sym->kind == EW_SYM_OP       ? "..."
                       : sym->kind == EW_SYM_SYMBOL ? sym->name
                                                    : ew_number_text(writer->unit, sym->value));
        return;
    }
    for (int i = 0; i < EW_COUNT(INFIX); i++) {
        if (INFIX[i].op != sym->op)
            continue;
        ew_put(writer, INFIX[i].level < level ? "(" : "");
        print(writer, sym->operands[0], INFIX[i].level, parts);
        ew_print(writer, " %s ", INFIX[i].sign);
        print(writer, sym->operands[1], INFIX[i].level + 1, parts);
        ew_put(writer, INFIX[i].level < level ? ")" : "");
        return;
    }
    ew_print(writer, "%s(", ew_op_name(sym->op));
    for (int i = 0; i < ew_op_arity(sym->op); i++) {
        ew_put(writer, i ? ", " : "");
        print(writer, sym->operands[i], 0, parts);
    }
    ew_put(writer, ")");
}

const char *ew_sym_text(ew_unit *unit, const ew_sym *sym) {
    ew_writer writer = {.unit = unit};
    int parts = 0;
    print(&writer, sym, 0, &parts);
    return ew_text(&writer);
}
