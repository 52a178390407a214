/* What the scanner does with a token: reads numbers, pairs brackets, and explains mistakes. */
#include "frontend/parse/syntax.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

const char *ew_span_text(ew_unit *unit, ew_span span) {
    size_t length = span.end - span.start;
    return memcpy(ew_allocate(unit, length + 1), unit->source.text + span.start, length);
}

static const char *token_text(const ew_parser *parser) {
    return ew_span_text(parser->unit, parser->token);
}

/* Each use of a name costs its length, and helpers multiply the uses. */
ew_name ew_scan_name(ew_parser *parser) {
    if (parser->token.end - parser->token.start > EW_MAX_NAME)
        ew_fail(parser->unit, EW_ERROR_SYNTAX, parser->token,
                "this name is longer than the limit of %d bytes", EW_MAX_NAME);
    return (ew_name){token_text(parser), parser->token};
}

static const char *without_underscores(const ew_parser *parser) {
    const char *text = parser->unit->source.text;
    char *digits = ew_allocate(parser->unit, parser->token.end - parser->token.start + 1);
    for (uint32_t from = parser->token.start, to = 0; from < parser->token.end; from++)
        if (text[from] != '_')
            digits[to++] = text[from];
    return digits;
}

static int base_of(char letter) {
    switch (letter | ' ') {
    case 'x':
        return 16;
    case 'o':
        return 8;
    case 'b':
        return 2;
    default:
        return 10;
    }
}

const ew_number *ew_scan_integer(ew_parser *parser) {
    const char *digits = without_underscores(parser);
    int base = base_of(digits[1]);
    ew_number number = {.kind = EW_WEAK_INT};
    for (digits += base == 10 ? 0 : 2; *digits; digits++) {
        int digit = *digits <= '9' ? *digits - '0' : (*digits | ' ') - 'a' + 10;
        if (__builtin_mul_overflow(number.integer, base, &number.integer) ||
            __builtin_add_overflow(number.integer, digit, &number.integer))
            ew_fail_hint(parser->unit, EW_ERROR_OVERFLOW, parser->token,
                         "a decimal point makes it a float", "this integer does not fit 128 bits");
    }
    return ew_duplicate(parser->unit, &number, sizeof number);
}

const ew_number *ew_scan_float(ew_parser *parser) {
    const char *digits = without_underscores(parser);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        ew_fail(parser->unit, EW_ERROR_MEMORY, (ew_span){0}, "out of memory");
    char *suffix;
    double value = strtod_l(digits, &suffix, plain);
    freelocale(plain);
    ew_number number = *suffix ? (ew_number){.kind = EW_WEAK_COMPLEX, .imag = value}
                               : (ew_number){.kind = EW_WEAK_FLOAT, .real = value};
    return ew_duplicate(parser->unit, &number, sizeof number);
}

void ew_fail_number(ew_parser *parser) {
    ew_unit *unit = parser->unit;
    const char *text = token_text(parser), *hint = NULL;
    int length = (int)strspn(text, "0123456789.");
    int before_suffix = (int)strspn(text, "0123456789.eE+-");
    if (!text[length])
        hint = "drop the leading zeros, or write 0o before an octal number";
    else if (text[before_suffix] && !text[before_suffix + strspn(text + before_suffix, "fFlLuU")])
        hint = ew_format(unit, "write %.*s: a number takes the dtype of the array that it meets",
                         before_suffix, text);
    else if (!strcmp(text + length, "i"))
        hint = ew_format(unit, "an imaginary number is written %.*sj", length, text);
    else if (*text != '0' && text[length] != '_')
        hint = ew_format(unit, "to multiply, write %.*s * %s", length, text, text + length);
    ew_fail_hint(unit, EW_ERROR_SYNTAX, parser->token, hint, "'%s' is not a number", text);
}

static char innermost(const ew_parser *parser) {
    return parser->depth ? parser->unit->source.text[parser->open[parser->depth - 1]] : '\0';
}

void ew_open_bracket(ew_parser *parser) {
    if (parser->depth == EW_MAX_NESTING)
        ew_fail(parser->unit, EW_ERROR_SYNTAX, parser->token,
                "brackets nest deeper than the limit of %d", EW_MAX_NESTING);
    parser->open[parser->depth++] = parser->token.start;
}

void ew_close_bracket(ew_parser *parser) {
    static const char pairs[] = "()[]{}";
    char closing = parser->unit->source.text[parser->token.start], opening = innermost(parser);
    if (!opening)
        ew_fail(parser->unit, EW_ERROR_SYNTAX, parser->token, "this '%c' closes nothing", closing);
    char wanted = strchr(pairs, opening)[1];
    if (closing != wanted)
        ew_fail(parser->unit, EW_ERROR_SYNTAX, parser->token,
                "expected '%c' to close '%c', but found '%c'", wanted, opening, closing);
    parser->depth--;
}

bool ew_newline_separates(const ew_parser *parser) {
    return !parser->depth || innermost(parser) == '{';
}

void ew_end_of_text(ew_parser *parser) {
    if (parser->depth) {
        uint32_t at = parser->open[parser->depth - 1];
        ew_fail(parser->unit, EW_ERROR_SYNTAX, (ew_span){at, at + 1}, "this '%c' is never closed",
                innermost(parser));
    }
    parser->token = (ew_span){parser->previous.end, parser->previous.end};
}

/* What to write instead of something that another language or a typeset formula has. */
static const char *habit_hint(const char *text) {
    static const char *const habits[][2] = {
        {"&&", "write 'and', or '&' between parenthesized comparisons"},
        {"||", "write 'or', or '|' between parenthesized comparisons"},
        {"!", "write 'not' or '~'"},
        {"?", "for c ? a : b, write 'a if c else b' or where(c, a, b)"},
        {"@", "there is no matrix product; sum(a[:, :, None] * b, axis=1) computes one"},
        {"/*", "a comment starts with '#'"},
        {"\" '", "there are no strings; a dtype is written bare, as in x.astype(f32)"},
        {"\u2212 \u2013 \u2014 \u2010 \u2011", "this is a Unicode dash; type the ASCII minus '-'"},
        {"\u00D7 \u00B7 \u22C5 \u2217", "write '*'"},
        {"\u00F7 \u2215", "write '/'"},
        {"\u00B2", "write '**2'"},
        {"\u00B3", "write '**3'"},
        {"\u2264", "write '<='"},
        {"\u2265", "write '>='"},
        {"\u2260", "write '!='"},
        {"\u00A0 \u2009 \u200B \u202F \u3000", "this is a Unicode space; type a plain one"},
        {"for while", "there are no loops: an operation applies to every element"},
        {"def lambda", "a helper is written 'fn name(x) = expression'"},
        {"import from", "nothing needs importing; np.sin and sin are the same"},
    };
    for (int i = 0; i < EW_COUNT(habits); i++)
        if (ew_has_word(habits[i][0], text))
            return habits[i][1];
    return NULL;
}

void ew_fail_character(ew_parser *parser) {
    const char *text = token_text(parser);
    ew_fail_hint(parser->unit, EW_ERROR_SYNTAX, parser->token, habit_hint(text),
                 "'%s' is not part of the language", text);
}

void ew_fail_token(ew_parser *parser, const char *expected) {
    ew_unit *unit = parser->unit;
    const char *text = token_text(parser), *found = ew_format(unit, "'%s'", text);
    const char *hint = habit_hint(text);
    if (!hint)
        hint = habit_hint(ew_span_text(unit, parser->previous));
    if (!*text) {
        found = "the end of the text";
    } else if (*text == '\r' || *text == '\n') {
        found = "the end of the line";
        hint = "an expression continues on the next line only inside brackets";
    } else if (!strcmp(text, "=") && !ew_newline_separates(parser)) {
        hint = "to compare, write '=='";
    }
    if (!expected)
        ew_fail_hint(unit, EW_ERROR_SYNTAX, parser->token, hint, "did not expect %s", found);
    ew_fail_hint(unit, EW_ERROR_SYNTAX, parser->token, hint, "expected %s, but found %s", expected,
                 found);
}
