/* The syntax tree, and what the scanner and the grammar share to build it. */
#ifndef EW_SYNTAX_H
#define EW_SYNTAX_H

#include "frontend/diagnostic.h"
#include "frontend/frontend.h"

enum {
    EW_MAX_SOURCE = 1 << 20,
    EW_MAX_NAME = 255,
    EW_MAX_NESTING = 200,
    EW_MAX_OPERATIONS = 20000,
    EW_MAX_INPUTS = 1024
};

typedef enum {
    EW_EXPR_NUMBER,
    EW_EXPR_NAME,
    EW_EXPR_DTYPE, /* a name where a dtype is expected */
    EW_EXPR_NONE,
    EW_EXPR_ELLIPSIS,
    EW_EXPR_OPERATOR,
    EW_EXPR_CHAIN,       /* a comparison, and the operand that its last one is compared with */
    EW_EXPR_CONDITIONAL, /* operands as written: a if c else b */
    EW_EXPR_ATTRIBUTE,
    EW_EXPR_CALL,
    EW_EXPR_METHOD,  /* operand 0 stands before the dot */
    EW_EXPR_KEYWORD, /* name=operand, in a call */
    EW_EXPR_INDEX,
    EW_EXPR_SLICE, /* start, stop and step, each perhaps NULL */
    EW_EXPR_TUPLE,
    EW_EXPR_LIST
} ew_expr_kind;

typedef struct ew_expr {
    ew_expr_kind kind;
    ew_op op;
    ew_span span, mark; /* the whole, and the operator or name that an error points at */
    const char *name;
    const ew_number *number;
    EW_LIST(struct ew_expr *) operands;
    bool prefixed; /* by np. or the like */
    bool parenthesized;
    bool inert;           /* it has no value: a callee, or the target of an assignment */
    struct ew_step *step; /* scratch space for name resolution */
} ew_expr;

/* Operands stand before their users, so a loop does what would otherwise take a recursion as deep
 * as the longest sum. */
typedef EW_LIST(ew_expr *) ew_exprs;

typedef enum {
    EW_STATEMENT_BARE,
    EW_STATEMENT_RETURN,
    EW_STATEMENT_ASSIGN,
    EW_STATEMENT_AUGMENT
} ew_statement_kind;

typedef struct {
    ew_statement_kind kind;
    ew_op op;
    ew_span span, mark;
    ew_expr *target, *value; /* a target is a name, or an index of one */
    ew_exprs exprs;
} ew_statement;

typedef struct {
    const char *name; /* NULL for a number */
    int64_t extent;
    ew_span span;
} ew_dimension;

typedef struct {
    bool is_size, is_array, pitched;
    ew_dtype dtype;
    EW_LIST(ew_dimension) dimensions;
} ew_type;

typedef struct {
    ew_name name;
    const ew_type *type; /* NULL in a helper */
} ew_parameter;

/* A kernel, a helper, or the statements outside both. */
typedef struct {
    ew_name name;
    ew_span span;
    EW_LIST(ew_parameter) parameters;
    EW_LIST(ew_statement) statements; /* a helper has one */
    bool inlining;                    /* scratch space for name resolution */
} ew_routine;

typedef struct ew_syntax {
    EW_LIST(ew_routine *) helpers, kernels;
    ew_routine main;
} ew_syntax;

typedef struct {
    ew_unit *unit;
    void *scanner;
    int first_token; /* tells the grammar what to read */
    ew_span token, previous;
    uint32_t offset;
    uint32_t open[EW_MAX_NESTING]; /* where the unclosed brackets are */
    int depth, operations;
    ew_syntax *syntax;
    ew_routine *routine;
    ew_exprs exprs; /* of the statement being read */
    ew_type *type;
} ew_parser;

ew_syntax *ew_parse_syntax(ew_unit *unit);
/* Reads a type from text that is no part of the unit's source. */
const ew_type *ew_parse_type(ew_unit *unit, const char *text);

const char *ew_type_text(ew_unit *unit, const ew_type *type);
const char *ew_span_text(ew_unit *unit, ew_span span);
_Noreturn void ew_fail_too_long(ew_unit *unit, ew_span span);
_Noreturn void ew_fail_inputs(ew_unit *unit, ew_span span);
_Noreturn void ew_fail_rank(ew_unit *unit, ew_span span);

/* ---- For the scanner; each looks at the current token ---- */

void ew_start_scanner(ew_parser *parser);
ew_name ew_scan_name(ew_parser *parser);
const ew_number *ew_scan_integer(ew_parser *parser);
const ew_number *ew_scan_float(ew_parser *parser);
void ew_open_bracket(ew_parser *parser);
void ew_close_bracket(ew_parser *parser);
bool ew_newline_separates(const ew_parser *parser);
void ew_end_of_text(ew_parser *parser);
_Noreturn void ew_fail_number(ew_parser *parser);
_Noreturn void ew_fail_character(ew_parser *parser);
/* `expected` may be NULL. */
_Noreturn void ew_fail_token(ew_parser *parser, const char *expected);

/* ---- For the grammar ---- */

ew_expr *ew_leaf(ew_parser *parser, ew_expr_kind kind, const char *name, ew_span span);
ew_expr *ew_number_leaf(ew_parser *parser, const ew_number *number, ew_span span);
/* `right` is NULL for a unary one. */
ew_expr *ew_operator(ew_parser *parser, ew_op op, ew_expr *left, ew_expr *right, ew_span mark,
                     ew_span span);
ew_expr *ew_chain(ew_parser *parser, ew_op op, ew_expr *left, ew_expr *right, ew_span mark,
                  ew_span span);
ew_expr *ew_triple(ew_parser *parser, ew_expr_kind kind, ew_expr *first, ew_expr *second,
                   ew_expr *third, ew_span span);
ew_expr *ew_attribute(ew_parser *parser, ew_expr *object, ew_name name, ew_span span);
ew_expr *ew_keyword(ew_parser *parser, ew_name name, ew_expr *value, ew_span span);
ew_expr *ew_subscript(ew_parser *parser, ew_expr *array, ew_expr *index, ew_span span);
ew_expr *ew_parenthesize(ew_expr *inner);
/* Items gather in an unfinished expression, NULL at first, which the next two finish. */
ew_expr *ew_append(ew_parser *parser, ew_expr *items, ew_expr *item);
ew_expr *ew_sequence(ew_parser *parser, ew_expr_kind kind, ew_expr *items, ew_span span);
ew_expr *ew_call(ew_parser *parser, ew_expr *callee, ew_expr *items, ew_span span);

void ew_add_statement(ew_parser *parser, ew_statement statement);
void ew_begin_routine(ew_parser *parser, ew_name name);
void ew_add_parameter(ew_parser *parser, ew_name name, const ew_type *type);
void ew_end_routine(ew_parser *parser, bool is_kernel, ew_span span);
void ew_begin_type(ew_parser *parser, ew_name name);
/* Takes a name or a number. */
void ew_add_dimension(ew_parser *parser, const char *name, const ew_number *number, ew_span span);
/* `layout` is the word after the brackets; its name is NULL if there is none. */
void ew_end_array_type(ew_parser *parser, ew_name layout, ew_span span);

#endif
