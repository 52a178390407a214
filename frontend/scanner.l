/* The tokens of the language. */
%top{
#include "frontend/grammar.h"
#include <string.h>
}

%option reentrant bison-bridge bison-locations prefix="ew_yy" extra-type="ew_parser *"
%option 8bit never-interactive nodefault noyywrap noinput nounput noyyalloc noyyrealloc noyyfree

%{
#define YYSTYPE EW_YYSTYPE
#define YYLTYPE ew_span
#define YY_DECL static int scan(YYSTYPE *yylval_param, ew_span *yylloc_param, yyscan_t yyscanner)
#define YY_USER_ACTION yyextra->token = (ew_span){yyextra->offset, yyextra->offset + (uint32_t)yyleng}; \
                       yyextra->offset = yyextra->token.end;
/* Reading from memory, with an allocator that escapes, flex has nothing to complain of. */
#define YY_FATAL_ERROR(message) ew_escape(yyget_extra(yyscanner)->unit, ew_set_error(EW_ERROR_MEMORY, "%s", message))
#define OPERATOR(token, id) do { yylval->op = EW_OP_##id; return token; } while (0)

static const ew_number truth[] = {{.kind = EW_WEAK_BOOL}, {.kind = EW_WEAK_BOOL, .integer = 1}};
%}

blank    [ \t\f]
newline  \r\n|\r|\n

/* A name may hold any character past ASCII, but for the blocks of punctuation and symbols: those
   hold the look-alikes of operators and spaces. */
tail     [\x80-\xBF]
letter2  \xC2[\xAA\xB5\xBA]|\xC3[\x80-\x96\x98-\xB6\xB8-\xBF]|[\xC4-\xDF]{tail}
letter3  \xE0[\xA0-\xBF]{tail}|[\xE1\xE4-\xEC]{tail}{tail}|\xE3[\x81-\xBF]{tail}|\xED[\x80-\x9F]{tail}
symbolic \xE2\x82[\x80-\x89\x90-\x9C]|\xE2\x84{tail}
letter4  \xF0[\x90-\x9E\xA0-\xB1]{tail}{tail}
letter   [A-Za-z_]|{letter2}|{letter3}|{symbolic}|{letter4}
name     {letter}({letter}|[0-9])*
infix    ("if"|"else"|"and"|"or")[^A-Za-z0-9_\x80-\xFF]

digits   [0-9](_?[0-9])*
integer  [1-9](_?[0-9])*|0(_?0)*|0[xX](_?[0-9A-Fa-f])+|0[oO](_?[0-7])+|0[bB](_?[01])+
exponent [eE][-+]?{digits}
float    ({digits}"."{digits}?|"."{digits}){exponent}?|{digits}{exponent}

%%

{blank}+|"#"[^\r\n]*|\\{newline}|\xEF\xBB\xBF ;
{newline}   if (ew_newline_separates(yyextra)) return TOKEN_END;
";"         return TOKEN_END;

    /* These two are keywords only before the name that they declare. Each rule has a head of fixed
       length: flex would otherwise keep a state for each character, in a buffer of fixed size. */
"fn"/{blank}+{infix}     yylval->name = ew_scan_name(yyextra); return TOKEN_NAME;
"kernel"/{blank}+{infix} yylval->name = ew_scan_name(yyextra); return TOKEN_NAME;
"fn"/{blank}+{name}      return TOKEN_FN;
"kernel"/{blank}+{name}  return TOKEN_KERNEL;

"return"    return TOKEN_RETURN;
"if"        return TOKEN_IF;
"else"      return TOKEN_ELSE;
"and"       return TOKEN_AND;
"or"        return TOKEN_OR;
"not"       return TOKEN_NOT;
"None"      return TOKEN_NONE;
"..."       return TOKEN_ELLIPSIS;
"True"|"False" yylval->number = &truth[*yytext == 'T']; return TOKEN_NUMBER;
{name}      yylval->name = ew_scan_name(yyextra); return TOKEN_NAME;

{integer}                      yylval->number = ew_scan_integer(yyextra); return TOKEN_NUMBER;
{float}|({float}|{digits})[jJ] yylval->number = ew_scan_float(yyextra); return TOKEN_NUMBER;
({float}|{digits}){name}?      ew_fail_number(yyextra);

"+"         OPERATOR(TOKEN_SIGN, ADD);
"-"         OPERATOR(TOKEN_SIGN, SUBTRACT);
"*"         OPERATOR(TOKEN_PRODUCT, MULTIPLY);
"/"         OPERATOR(TOKEN_PRODUCT, DIVIDE);
"//"        OPERATOR(TOKEN_PRODUCT, FLOOR_DIVIDE);
"%"         OPERATOR(TOKEN_PRODUCT, REMAINDER);
"**"        return TOKEN_POWER;
"<<"        OPERATOR(TOKEN_SHIFT, BITWISE_LEFT_SHIFT);
">>"        OPERATOR(TOKEN_SHIFT, BITWISE_RIGHT_SHIFT);
"<"         OPERATOR(TOKEN_COMPARE, LESS);
"<="        OPERATOR(TOKEN_COMPARE, LESS_EQUAL);
">"         OPERATOR(TOKEN_COMPARE, GREATER);
">="        OPERATOR(TOKEN_COMPARE, GREATER_EQUAL);
"=="        OPERATOR(TOKEN_COMPARE, EQUAL);
"!="        OPERATOR(TOKEN_COMPARE, NOT_EQUAL);
"+="        OPERATOR(TOKEN_AUGMENT, ADD);
"-="        OPERATOR(TOKEN_AUGMENT, SUBTRACT);
"*="        OPERATOR(TOKEN_AUGMENT, MULTIPLY);
"/="        OPERATOR(TOKEN_AUGMENT, DIVIDE);
"//="       OPERATOR(TOKEN_AUGMENT, FLOOR_DIVIDE);
"%="        OPERATOR(TOKEN_AUGMENT, REMAINDER);
"**="       OPERATOR(TOKEN_AUGMENT, POW);
"<<="       OPERATOR(TOKEN_AUGMENT, BITWISE_LEFT_SHIFT);
">>="       OPERATOR(TOKEN_AUGMENT, BITWISE_RIGHT_SHIFT);
"&="        OPERATOR(TOKEN_AUGMENT, BITWISE_AND);
"|="        OPERATOR(TOKEN_AUGMENT, BITWISE_OR);
"^="        OPERATOR(TOKEN_AUGMENT, BITWISE_XOR);

[(\[{]      ew_open_bracket(yyextra); return *yytext;
[)\]}]      ew_close_bracket(yyextra); return *yytext;
[&|^~=,.:]  return *yytext;

"&&"|"||"|"/*"|[\xC2-\xF4]{tail}{1,3}|. ew_fail_character(yyextra);
<<EOF>>     ew_end_of_text(yyextra); return TOKEN_YYEOF;

%%

int ew_yylex(EW_YYSTYPE *value, ew_span *span, ew_parser *parser) {
    int token = parser->first_token;
    parser->first_token = 0;
    parser->previous = parser->token;
    if (!token)
        token = scan(value, span, parser->scanner);
    *span = parser->token;
    return token;
}

void ew_start_scanner(ew_parser *parser) {
    const char *text = parser->unit->source.text;
    if (strnlen(text, EW_MAX_SOURCE + 1) > EW_MAX_SOURCE)
        ew_fail(parser->unit, EW_ERROR_SYNTAX, (ew_span){0},
                "the program is longer than the limit of 1 MiB of source");
    yylex_init_extra(parser, &parser->scanner);
    yy_scan_string(text, parser->scanner);
}

void *yyalloc(yy_size_t bytes, yyscan_t scanner) {
    return ew_allocate(yyget_extra(scanner)->unit, bytes);
}

/* Only a buffer that is refilled from a file ever grows. */
void *yyrealloc(void *memory, yy_size_t bytes, yyscan_t scanner) {
    return NULL;
}

void yyfree(void *memory, yyscan_t scanner) {
}
