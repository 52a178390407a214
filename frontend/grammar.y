/* The grammar: Python's expressions, and a few statements and declarations around them. */
%require "3.8"
%expect 0
%define api.pure full
%define api.prefix {ew_yy}
%define api.token.prefix {TOKEN_}
%define api.location.type {ew_span}
%define parse.error custom
/* Exact look-aheads, so that an error names only what could really come next. */
%define lr.type canonical-lr
%define lr.default-reduction consistent
%locations
%param {ew_parser *parser}

%code requires {
#include "frontend/parse/syntax.h"
}

%code provides {
int ew_yylex(EW_YYSTYPE *value, ew_span *span, ew_parser *parser);
}

%code {
#define YYLLOC_DEFAULT(span, parts, count) \
    ((span) = (ew_span){(count) ? YYRHSLOC(parts, 1).start : YYRHSLOC(parts, 0).end, YYRHSLOC(parts, count).end})
#define YYMALLOC(bytes) ew_allocate(parser->unit, bytes)
#define YYFREE(memory) ((void)(memory))
/* No operation keeps more than four symbols on the stack. */
#define YYMAXDEPTH (5 * EW_MAX_OPERATIONS)
#define STATEMENT(...) ew_add_statement(parser, (ew_statement){__VA_ARGS__})

static void ew_yyerror(const ew_span *span, ew_parser *parser, const char *message) {
    ew_fail_too_long(parser->unit, *span);
}
}

%union {
    ew_expr *expr;
    ew_name name;
    ew_op op;
    const ew_number *number;
}

%token READ_TYPE
%token END "separator"
%token FN "fn" KERNEL "kernel" RETURN "return" IF "if" ELSE "else" AND "and" OR "or" NOT "not"
%token NONE "None" ELLIPSIS "..." POWER "**"
%token <name> NAME "name"
%token <number> NUMBER "number"
%token <op> SIGN PRODUCT SHIFT COMPARE AUGMENT
%type <expr> values several items item_list arguments argument_list argument
%type <expr> subscript subscripts index bound expression logic chain arithmetic primary

%left "or"
%left "and"
%precedence "not"
%left '|'
%left '^'
%left '&'
%left SHIFT
%left SIGN
%left PRODUCT
%precedence UNARY
%right "**"

%%

text: lines line | READ_TYPE type

lines: %empty | lines line END | lines kernel
line: statement | helper

helper:
    "fn" routine '(' names ')' '=' expression
        { STATEMENT(.kind = EW_STATEMENT_RETURN, .value = $7, .span = @7); ew_end_routine(parser, false, @$); }
kernel:
    "kernel" routine '(' parameters ')' ends '{' body '}' { ew_end_routine(parser, true, @$); }
routine: NAME { ew_begin_routine(parser, $1); }
ends: %empty | ends END
body: statement | body END statement

names: %empty | name_list comma
name_list: name | name_list ',' name
name: NAME { ew_add_parameter(parser, $1, NULL); }
parameters: %empty | parameter_list comma
parameter_list: parameter | parameter_list ',' parameter
parameter: NAME ':' type { ew_add_parameter(parser, $1, parser->type); }
comma: %empty | ','

type:
    dtype
  | dtype '[' dimensions ']'      { ew_end_array_type(parser, (ew_name){0}, @$); }
  | dtype '[' dimensions ']' NAME { ew_end_array_type(parser, $5, @$); }
dtype: NAME { ew_begin_type(parser, $1); }
dimensions: %empty | dimension_list comma
dimension_list: dimension | dimension_list ',' dimension
dimension:
    NAME   { ew_add_dimension(parser, $1.name, NULL, @1); }
  | NUMBER { ew_add_dimension(parser, NULL, $1, @1); }

statement:
    %empty
  | values                { STATEMENT(.kind = EW_STATEMENT_BARE, .value = $1, .span = @$); }
  | "return" values       { STATEMENT(.kind = EW_STATEMENT_RETURN, .value = $2, .span = @$); }
  | values '=' values     { STATEMENT(.kind = EW_STATEMENT_ASSIGN, .target = $1, .value = $3, .span = @$, .mark = @2); }
  | values AUGMENT values { STATEMENT(.kind = EW_STATEMENT_AUGMENT, .op = $2, .target = $1, .value = $3, .span = @$, .mark = @2); }

values:
    expression
  | several            { $$ = ew_sequence(parser, EW_EXPR_TUPLE, $1, @$); }
  | several expression { $$ = ew_sequence(parser, EW_EXPR_TUPLE, ew_append(parser, $1, $2), @$); }
several:
    expression ','         { $$ = ew_append(parser, NULL, $1); }
  | several expression ',' { $$ = ew_append(parser, $1, $2); }

expression:
    logic
  | logic "if" logic "else" expression { $$ = ew_triple(parser, EW_EXPR_CONDITIONAL, $1, $3, $5, @$); }

logic:
    arithmetic
  | chain
  | logic "or" logic  { $$ = ew_operator(parser, EW_OP_LOGICAL_OR, $1, $3, @2, @$); }
  | logic "and" logic { $$ = ew_operator(parser, EW_OP_LOGICAL_AND, $1, $3, @2, @$); }
  | "not" logic       { $$ = ew_operator(parser, EW_OP_LOGICAL_NOT, $2, NULL, @1, @$); }

chain:
    arithmetic COMPARE arithmetic { $$ = ew_operator(parser, $2, $1, $3, @2, @$); }
  | chain COMPARE arithmetic      { $$ = ew_chain(parser, $2, $1, $3, @2, @$); }

arithmetic:
    primary
  | arithmetic '|' arithmetic     { $$ = ew_operator(parser, EW_OP_BITWISE_OR, $1, $3, @2, @$); }
  | arithmetic '^' arithmetic     { $$ = ew_operator(parser, EW_OP_BITWISE_XOR, $1, $3, @2, @$); }
  | arithmetic '&' arithmetic     { $$ = ew_operator(parser, EW_OP_BITWISE_AND, $1, $3, @2, @$); }
  | arithmetic SHIFT arithmetic   { $$ = ew_operator(parser, $2, $1, $3, @2, @$); }
  | arithmetic SIGN arithmetic    { $$ = ew_operator(parser, $2, $1, $3, @2, @$); }
  | arithmetic PRODUCT arithmetic { $$ = ew_operator(parser, $2, $1, $3, @2, @$); }
  | arithmetic "**" arithmetic    { $$ = ew_operator(parser, EW_OP_POW, $1, $3, @2, @$); }
  | SIGN arithmetic %prec UNARY   { $$ = ew_operator(parser, $1 == EW_OP_ADD ? EW_OP_POSITIVE : EW_OP_NEGATIVE, $2, NULL, @1, @$); }
  | '~' arithmetic %prec UNARY    { $$ = ew_operator(parser, EW_OP_BITWISE_INVERT, $2, NULL, @1, @$); }

primary:
    NUMBER                    { $$ = ew_number_leaf(parser, $1, @$); }
  | NAME                      { $$ = ew_leaf(parser, EW_EXPR_NAME, $1.name, @$); }
  | "None"                    { $$ = ew_leaf(parser, EW_EXPR_NONE, NULL, @$); }
  | "..."                     { $$ = ew_leaf(parser, EW_EXPR_ELLIPSIS, NULL, @$); }
  | '(' values ')'            { $$ = ew_parenthesize($2); }
  | '(' ')'                   { $$ = ew_sequence(parser, EW_EXPR_TUPLE, NULL, @$); }
  | '[' items ']'             { $$ = ew_sequence(parser, EW_EXPR_LIST, $2, @$); }
  | primary '.' NAME          { $$ = ew_attribute(parser, $1, $3, @$); }
  | primary '(' arguments ')' { $$ = ew_call(parser, $1, $3, @$); }
  | primary '[' subscript ']' { $$ = ew_subscript(parser, $1, $3, @$); }

items: %empty { $$ = NULL; } | item_list comma { $$ = $1; }
item_list:
    expression               { $$ = ew_append(parser, NULL, $1); }
  | item_list ',' expression { $$ = ew_append(parser, $1, $3); }

arguments: %empty { $$ = NULL; } | argument_list comma { $$ = $1; }
argument_list:
    argument                   { $$ = ew_append(parser, NULL, $1); }
  | argument_list ',' argument { $$ = ew_append(parser, $1, $3); }
argument:
    expression
  | NAME '=' expression { $$ = ew_keyword(parser, $1, $3, @$); }

subscript:
    index
  | subscripts       { $$ = ew_sequence(parser, EW_EXPR_TUPLE, $1, @$); }
  | subscripts index { $$ = ew_sequence(parser, EW_EXPR_TUPLE, ew_append(parser, $1, $2), @$); }
subscripts:
    index ','            { $$ = ew_append(parser, NULL, $1); }
  | subscripts index ',' { $$ = ew_append(parser, $1, $2); }
index:
    expression
  | bound ':' bound           { $$ = ew_triple(parser, EW_EXPR_SLICE, $1, $3, NULL, @$); }
  | bound ':' bound ':' bound { $$ = ew_triple(parser, EW_EXPR_SLICE, $1, $3, $5, @$); }
bound: %empty { $$ = NULL; } | expression

%%

static int yyreport_syntax_error(const yypcontext_t *context, ew_parser *parser) {
    /* Of all that could come next, the first of these says the most. */
    static const struct {
        yysymbol_kind_t symbol;
        const char *text;
    } telling[] = {{YYSYMBOL_NONE, "an expression"}, {YYSYMBOL_ELSE, "'else'"},
                   {YYSYMBOL_POWER, "an operator"}, {YYSYMBOL_NAME, "a name"}};
    yysymbol_kind_t next[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, next, YYNTOKENS);
    for (int i = 0; i < EW_COUNT(telling); i++)
        for (int j = 0; j < count; j++)
            if (next[j] == telling[i].symbol)
                ew_fail_token(parser, telling[i].text);
    ew_strings marks = {0};
    for (int j = 0; j < count; j++)
        if (*yysymbol_name(next[j]) == '\'')
            EW_PUSH(parser->unit, marks, yysymbol_name(next[j]));
    ew_fail_token(parser, marks.count ? ew_join(parser->unit, marks, " or ") : NULL);
}

static const char *token_kind(int token) {
    switch (token) {
    case TOKEN_NAME: case TOKEN_NUMBER: case TOKEN_END:
        return yysymbol_name(YYTRANSLATE(token));
    case TOKEN_FN: case TOKEN_KERNEL: case TOKEN_RETURN: case TOKEN_IF: case TOKEN_ELSE:
    case TOKEN_AND: case TOKEN_OR: case TOKEN_NOT: case TOKEN_NONE:
        return "keyword";
    case '(': case ')': case '[': case ']': case '{': case '}':
        return "bracket";
    case ',': case '.': case ':': case TOKEN_ELLIPSIS:
        return "punctuation";
    default:
        return "operator";
    }
}

void ew_print_tokens(ew_writer *writer) {
    ew_parser parser = {.unit = writer->unit};
    ew_start_scanner(&parser);
    EW_YYSTYPE value;
    ew_span span;
    for (int token; (token = ew_yylex(&value, &span, &parser));) {
        const char *text = ew_span_text(parser.unit, span);
        ew_line(writer, "%-12s%s", token_kind(token), token == TOKEN_END && *text != ';' ? "\\n" : text);
    }
}

static void parse(ew_unit *unit, void *parser) {
    ew_start_scanner(parser);
    ew_yyparse(parser);
}

ew_syntax *ew_parse_syntax(ew_unit *unit) {
    ew_syntax *syntax = EW_NEW(unit, ew_syntax, 1);
    parse(unit, &(ew_parser){.unit = unit, .syntax = syntax, .routine = &syntax->main});
    return syntax;
}

static ew_status try_type(ew_parser *parser, const char *text) {
    ew_source program = parser->unit->source;
    parser->unit->source = (ew_source){.text = text};
    parser->first_token = TOKEN_READ_TYPE;
    ew_status status = ew_try(parser->unit, parse, parser);
    parser->unit->source = program;
    return status;
}

const ew_type *ew_parse_type(ew_unit *unit, const char *text) {
    ew_parser parser = {.unit = unit};
    ew_status status = try_type(&parser, text);
    if (status != EW_OK)
        ew_escape(unit, status);
    return parser.type;
}

static ew_value model_of(const ew_type *type) {
    if (type->is_size)
        return (ew_value){.place = EW_NUMBER, .number = {EW_WEAK_INT, .integer = -1}};
    ew_value model = {.place = EW_HOST, .dtype = type->dtype};
    EW_EACH (dimension, type->dimensions)
        model.shape[model.rank++] = dimension->name ? -1 : dimension->extent;
    return model;
}

bool ew_read_type(const char *text, ew_value *model) {
    ew_unit unit = {0};
    ew_parser parser = {.unit = &unit};
    bool is_type = text && try_type(&parser, text) == EW_OK;
    if (is_type && model)
        *model = model_of(parser.type);
    ew_unit_free(&unit);
    return is_type;
}
