/* The prelude: the definitions that a source file uses, and no others.
 *
 * They stand in the files embedded below, cut into pieces. A piece is one or more heading lines
 * and the text from there to the next heading:
 *
 *     //: ew_add_INT i32 i64
 *     static inline INT ew_add_INT(INT a, INT b) { ... }
 *
 * A heading has the name that the piece defines, then any conditions:
 *
 *     dtypes    the name's placeholder must be one of these.
 *     targets   all must hold: cuda, guarded (the user compiles the CUDA, so products must be
 *               kept from contracting), c, vector, strict (no fast math).
 *     sm_NN     this function's body serves from that architecture on, and the body of the next
 *               piece that matches serves elsewhere.
 *
 * The first piece that matches a name defines it, and brings in each piece that it names.
 *
 * A placeholder is a family of dtypes: ANY, INT, SIGNED, UNSIGNED, HALF, REAL (f32, f64) or
 * COMPLEX. Within a name it becomes the dtype's name, and alone its C type. An integer also sets
 * UNSIGNED, WIDE (unsigned, and no narrower than int), BITS, LOWEST and HIGHEST. REAL and COMPLEX
 * set each other, EPSILON, SMALLEST, LARGEST and LOG_LARGEST; where REAL is f32, libm functions and
 * floating literals get their f. In CUDA, `static inline` gains __device__. */
#include "codegen/prelude.h"

#include <assert.h>
#include <float.h>
#include <string.h>

EW_EMBED(ew_pieces_ptx, "frontend/arithmetic/ptx.h");
EW_EMBED(ew_pieces_target, "frontend/arithmetic/target.h");
EW_EMBED(ew_pieces_convert, "frontend/arithmetic/convert.h");
EW_EMBED(ew_pieces_integer, "frontend/arithmetic/integer.h");
EW_EMBED(ew_pieces_real, "frontend/arithmetic/real.h");
EW_EMBED(ew_pieces_half, "frontend/arithmetic/half.h");
EW_EMBED(ew_pieces_complex, "frontend/arithmetic/complex.h");
EW_EMBED(ew_pieces_elementary, "frontend/arithmetic/elementary.h");
EW_EMBED(ew_pieces_schedule, "codegen/schedule_pieces.h");

static const char *const files[] = {
    ew_pieces_ptx,  ew_pieces_target,  ew_pieces_convert,    ew_pieces_integer,  ew_pieces_real,
    ew_pieces_half, ew_pieces_complex, ew_pieces_elementary, ew_pieces_schedule,
};

#define HEADING "\n//: "
#define QUALIFIERS "static inline "
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

typedef struct {
    const char *name, *text; /* no text if no piece defines it */
    bool always_used;        /* and not only on some architectures */
} definition;

struct ew_prelude {
    ew_unit *unit;
    ew_dialect dialect;
    bool fast_math;
    bool within_choice; /* now reading a function that has a body for some architectures */
    ew_strings headings;
    ew_map by_name, ceilings;
    EW_LIST(const definition *) definitions;
};

ew_prelude *ew_prelude_create(ew_unit *unit, ew_dialect dialect, bool fast_math) {
    ew_prelude *prelude = EW_NEW(unit, ew_prelude, 1);
    *prelude = (ew_prelude){.unit = unit, .dialect = dialect, .fast_math = fast_math};
    for (int i = 0; i < EW_COUNT(files); i++)
        for (const char *at = files[i]; (at = strstr(at, HEADING)); at++)
            EW_PUSH(unit, prelude->headings, at + strlen(HEADING));
    return prelude;
}

ew_unit *ew_prelude_unit(const ew_prelude *prelude) {
    return prelude->unit;
}

ew_map *ew_prelude_ceilings(ew_prelude *prelude) {
    return &prelude->ceilings;
}

bool ew_prelude_targets(const ew_prelude *prelude, const char *target) {
    if (strcmp(target, "strict") == 0)
        return !prelude->fast_math;
    switch (prelude->dialect) {
    case EW_DIALECT_CUDA:
        return strcmp(target, "cuda") == 0;
    case EW_DIALECT_CUDA_GUARDED:
        return ew_has_word(prelude->fast_math ? "cuda" : "cuda guarded", target);
    case EW_DIALECT_C:
        return strcmp(target, "c") == 0;
    case EW_DIALECT_C_VECTOR:
        return ew_has_word("c vector", target);
    }
    return false;
}

/* ---- Finding the piece for a name ---- */

typedef enum { ANY, INT, SIGNED, UNSIGNED, WIDE, HALF, REAL, COMPLEX, FAMILY_COUNT } family;

static const struct {
    const char *name, *members;
} families[] = {
    [ANY] = {"ANY", "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128"},
    [INT] = {"INT", "i8 i16 i32 i64 u8 u16 u32 u64"},
    [SIGNED] = {"SIGNED", "i8 i16 i32 i64"},
    [UNSIGNED] = {"UNSIGNED", "u8 u16 u32 u64"},
    [WIDE] = {"WIDE", "u32 u64"},
    [HALF] = {"HALF", "f16 bf16"},
    [REAL] = {"REAL", "f32 f64"},
    [COMPLEX] = {"COMPLEX", "c64 c128"},
};

/* A piece, with a dtype for each placeholder that its name sets. */
typedef struct {
    const char *heading, *architecture;
    ew_dtype dtypes[FAMILY_COUNT];
} instance;

static const char *copy(ew_prelude *prelude, const char *text, size_t length) {
    return memcpy(ew_allocate(prelude->unit, length + 1), text, length);
}

static family find_family(const char *word, size_t length) {
    family found = ANY;
    while (found < FAMILY_COUNT &&
           (strncmp(families[found].name, word, length) != 0 || families[found].name[length]))
        found++;
    return found;
}

static void set_placeholder(instance *piece, family placeholder, ew_dtype dtype) {
    piece->dtypes[ANY] = piece->dtypes[placeholder] = dtype;
    if (ew_has_kind(dtype, "iu")) {
        piece->dtypes[INT] = dtype;
        piece->dtypes[UNSIGNED] = dtype < EW_U8 ? dtype - EW_I8 + EW_U8 : dtype;
        piece->dtypes[WIDE] = ew_dtype_size(dtype) == 8 ? EW_U64 : EW_U32;
    } else if (placeholder == REAL || placeholder == COMPLEX) {
        piece->dtypes[REAL] = ew_part_dtype(dtype);
        piece->dtypes[COMPLEX] = ew_part_dtype(dtype) == EW_F32 ? EW_C64 : EW_C128;
    }
}

/* Returns where the pattern ends, or NULL if `name` does not fit it. */
static const char *match_name(ew_prelude *prelude, const char *pattern, const char *name,
                              instance *piece) {
    for (;;) {
        while (*name && *pattern == *name)
            pattern++, name++;
        if (!*name)
            return *pattern == ' ' || *pattern == '\n' ? pattern : NULL;
        if (*pattern < 'A' || *pattern > 'Z' || pattern[-1] != '_')
            return NULL;
        size_t length = strcspn(pattern, "_ \n"), given = strcspn(name, "_");
        family placeholder = find_family(pattern, length);
        const char *word = copy(prelude, name, given);
        ew_dtype dtype;
        if (placeholder == FAMILY_COUNT || !ew_has_word(families[placeholder].members, word) ||
            !ew_find_dtype(word, &dtype))
            return NULL;
        set_placeholder(piece, placeholder, dtype);
        pattern += length;
        name += given;
    }
}

static bool conditions_hold(ew_prelude *prelude, const char *conditions, instance *piece) {
    bool lists_dtypes = false, listed = false;
    while (*conditions++ == ' ') {
        const char *word = copy(prelude, conditions, strcspn(conditions, " \n"));
        conditions += strlen(word);
        ew_dtype dtype;
        if (strncmp(word, "sm_", 3) == 0) {
            piece->architecture = word + 3;
            word = "cuda";
        }
        if (ew_find_dtype(word, &dtype)) {
            lists_dtypes = true;
            listed |= dtype == piece->dtypes[ANY];
        } else if (!ew_prelude_targets(prelude, word)) {
            return false;
        }
    }
    return listed || !lists_dtypes;
}

/* Searches from heading `*next` on, and leaves that after the one found. */
static bool find_piece(ew_prelude *prelude, const char *name, int *next, instance *piece) {
    while (*next < prelude->headings.count) {
        *piece = (instance){.heading = prelude->headings.items[(*next)++]};
        const char *conditions = match_name(prelude, piece->heading, name, piece);
        if (conditions && conditions_hold(prelude, conditions, piece))
            return true;
    }
    return false;
}

/* ---- Filling in a piece ---- */

/* The value of a placeholder that is a constant, or NULL. */
static const char *constant(ew_prelude *prelude, const instance *piece, const char *word) {
    ew_dtype integer = piece->dtypes[INT], real = piece->dtypes[REAL];
    int bits = 8 * (int)ew_dtype_size(integer);
    if (strcmp(word, "BITS") == 0)
        return ew_format(prelude->unit, "%d", bits);
    if (ew_has_word("LOWEST HIGHEST", word)) {
        ew_number limit = {.kind = EW_WEAK_INT, .integer = 1};
        limit.integer = ew_has_kind(integer, "i") ? -(limit.integer << (bits - 1)) : 0;
        if (*word == 'H')
            limit.integer += UINT64_MAX >> (64 - bits);
        return ew_spell_number(prelude, integer, limit).text;
    }
    static const struct {
        const char *name;
        double f32, f64;
    } limits[] = {{"EPSILON", FLT_EPSILON, DBL_EPSILON},
                  {"SMALLEST", FLT_MIN, DBL_MIN},
                  {"LARGEST", FLT_MAX, DBL_MAX},
                  {"LOG_LARGEST", 88, 709}};
    for (int i = 0; i < EW_COUNT(limits); i++) {
        double value = real == EW_F32 ? limits[i].f32 : limits[i].f64;
        if (strcmp(word, limits[i].name) == 0)
            return ew_spell_number(prelude, real, (ew_number){EW_WEAK_FLOAT, .real = value}).text;
    }
    return NULL;
}

/* Puts dtype names for the placeholders in a name or a PTX instruction. */
static const char *fill_name(ew_prelude *prelude, const instance *piece, const char *name) {
    ew_writer out = {.unit = prelude->unit};
    for (size_t length; *name; name += length) {
        length = strspn(name, WORD_CHARACTERS);
        length += !length;
        family placeholder = find_family(name, length);
        if (placeholder == FAMILY_COUNT) {
            ew_put_bytes(&out, name, length);
            continue;
        }
        const char *dtype = ew_dtype_name(piece->dtypes[placeholder]);
        bool ptx_signed = name[-1] == '.' && *dtype == 'i';
        ew_print(&out, "%c%s", ptx_signed ? 's' : *dtype, dtype + 1);
    }
    return ew_text(&out);
}

static const char *fill_token(ew_prelude *prelude, const instance *piece, const char *token) {
    if (*token == '"')
        return fill_name(prelude, piece, token);
    if (*token >= '0' && *token <= '9')
        return piece->dtypes[REAL] == EW_F32 && strchr(token, '.')
                   ? ew_format(prelude->unit, "%sf", token)
                   : token;
    if (strncmp(token, "ew_", 3) == 0) {
        token = fill_name(prelude, piece, token);
        ew_prelude_add(prelude, token);
        return token;
    }
    if (*token >= 'a') {
        const char *function = ew_math_function(prelude, token, piece->dtypes[REAL]);
        return function ? function : token;
    }
    family placeholder = find_family(token, strlen(token));
    if (placeholder != FAMILY_COUNT)
        return ew_spell_type(prelude, piece->dtypes[placeholder]);
    const char *value = constant(prelude, piece, token);
    if (!value)
        ew_prelude_add(prelude, token);
    return value ? value : token;
}

static const char *fill_piece(ew_prelude *prelude, const instance *piece) {
    const char *at = strchr(piece->heading, '\n');
    while (strncmp(at, HEADING, strlen(HEADING)) == 0)
        at = strchr(at + 1, '\n');
    const char *end = strstr(++at, HEADING);
    ew_writer out = {.unit = prelude->unit};
    for (size_t length; *at && at != end; at += length) {
        length = strspn(at, *at >= '0' && *at <= '9' ? WORD_CHARACTERS "." : WORD_CHARACTERS "_");
        if (*at == '"')
            length = strcspn(at + 1, "\"") + 2;
        if (length) {
            ew_put(&out, fill_token(prelude, piece, copy(prelude, at, length)));
        } else {
            length = at[0] == '/' && at[1] == '*' ? (size_t)(strstr(at, "*/") - at) + 2 : 1;
            ew_put_bytes(&out, at, length);
        }
    }
    return ew_text(&out);
}

static const char *body_of(const char *function) {
    return strstr(function, "{\n") + 2;
}

static const char *choose_by_architecture(ew_prelude *prelude, const char *architecture,
                                          const char *special, const char *portable) {
    const char *first = body_of(special), *second = body_of(portable);
    return ew_format(prelude->unit, "%.*s#if __CUDA_ARCH__ >= %s0\n%.*s#else\n%.*s#endif\n}\n",
                     (int)(second - portable), portable, architecture,
                     (int)(strrchr(first, '}') - first), first,
                     (int)(strrchr(second, '}') - second), second);
}

static const char *define(ew_prelude *prelude, const char *name) {
    instance piece, portable;
    int next = 0;
    if (!find_piece(prelude, name, &next, &piece))
        return NULL;
    bool outer = prelude->within_choice;
    prelude->within_choice = piece.architecture != NULL;
    const char *text = fill_piece(prelude, &piece);
    if (piece.architecture && find_piece(prelude, name, &next, &portable))
        text = choose_by_architecture(prelude, piece.architecture, text,
                                      fill_piece(prelude, &portable));
    prelude->within_choice = outer;
    return text;
}

/* The entry for `name`. A new one has no name yet. */
static definition *entry_for(ew_prelude *prelude, const char *name) {
    void **slot = ew_map_slot(prelude->unit, &prelude->by_name, name, strlen(name));
    if (!*slot)
        *slot = EW_NEW(prelude->unit, definition, 1);
    return *slot;
}

const char *ew_prelude_add(ew_prelude *prelude, const char *name) {
    definition *entry = entry_for(prelude, name);
    if (!entry->name) {
        entry->name = name;
        entry->text = define(prelude, name);
        if (entry->text)
            EW_PUSH(prelude->unit, prelude->definitions, entry);
    }
    if (!entry->text) /* unknown, or named within its own definition */
        return NULL;
    entry->always_used |= !prelude->within_choice;
    return entry->name;
}

const char *ew_need(ew_prelude *prelude, const char *name, ew_dtype dtype) {
    ew_unit *unit = prelude->unit;
    const char *found =
        ew_prelude_add(prelude, ew_format(unit, "ew_%s_%s", name, ew_dtype_name(dtype)));
    if (!found)
        found = ew_prelude_add(prelude, ew_format(unit, "ew_%s", name));
    assert(found);
    return found;
}

/* ---- The C library ---- */

/* gcc would merge the sine and cosine of one angle into a scalar call, if it knew both. */
static const char *declare_vectorised(ew_prelude *prelude, const char *symbol, bool binary,
                                      ew_dtype dtype) {
    ew_unit *unit = prelude->unit;
    bool disguised = ew_has_word("cos cosf", symbol);
    const char *name = disguised ? ew_format(unit, "ew_%s", symbol) : symbol;
    definition *entry = entry_for(prelude, name);
    if (!entry->name) {
        const char *type = ew_spell_type(prelude, dtype);
        entry->name = name;
        entry->text =
            ew_format(unit, "%s %s %s(%s%s%s)%s;\n", ew_prelude_add(prelude, "EW_VECTORISED"), type,
                      name, type, binary ? ", " : "", binary ? type : "",
                      disguised ? ew_format(unit, " __asm__(\"%s\")", symbol) : "");
        EW_PUSH(unit, prelude->definitions, entry);
    }
    return name;
}

const char *ew_math_function(ew_prelude *prelude, const char *name, ew_dtype dtype) {
    bool unary = ew_has_word("acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 "
                             "expm1 log log10 log1p log2 sin sinh tan tanh",
                             name);
    bool binary = ew_has_word("atan2 hypot pow", name);
    if (!unary && !binary &&
        !ew_has_word("ceil copysign fabs floor fma fmod ldexp lgamma nextafter rint rsqrt sincos "
                     "sqrt trunc",
                     name))
        return NULL;
    const char *symbol = dtype == EW_F32 ? ew_format(prelude->unit, "%sf", name) : name;
    if ((unary || binary) && ew_prelude_targets(prelude, "vector"))
        return declare_vectorised(prelude, symbol, binary, dtype == EW_F32 ? EW_F32 : EW_F64);
    return symbol;
}

void ew_prelude_write(const ew_prelude *prelude, ew_writer *writer) {
    bool cuda = ew_prelude_targets(prelude, "cuda");
    if (!cuda)
        ew_put(writer, "#include <math.h>\n\n");
    if (!cuda && !prelude->fast_math)
        ew_put(writer,
               "/* Each operation rounds by itself: a * b + c is no fused multiply-add. */\n"
               "#if defined __GNUC__ && !defined __clang__\n"
               "#pragma GCC optimize(\"fp-contract=off\")\n"
               "#else\n"
               "#pragma STDC FP_CONTRACT OFF\n"
               "#endif\n\n");
    for (int i = 0; i < prelude->definitions.count; i++) {
        const definition *entry = prelude->definitions.items[i];
        const char *text = entry->text, *function = cuda ? strstr(text, QUALIFIERS) : NULL;
        if (function) {
            ew_put_bytes(writer, text, (size_t)(function - text));
            ew_print(writer, "static __device__ inline %s",
                     entry->always_used ? "" : "__attribute__((unused)) ");
            text = function + strlen(QUALIFIERS);
        }
        ew_line(writer, "%s", text);
    }
}
