/* Prints arrays as NumPy's print does: one pass over the shown elements finds a format that lines
 * them up, and a second one writes them. */
#include "cli/print.h"

#include "cli/text.h"
#include "common/digits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* NumPy's default print options. */
enum { THRESHOLD = 1000, EDGE_ITEMS = 3, LINE_WIDTH = 75, PRECISION = 8 };

/* The format that all real parts share, or all imaginary ones. */
typedef struct {
    ew_dtype dtype;
    bool plus_sign, with_exponent;
    double least, most; /* of the magnitudes that are finite and not zero */
    int whole_width, fraction_digits, exponent_digits;
    int special_width; /* of nan and the infinities */
} FloatFormat;

typedef struct {
    const ew_value *array;
    bool shortened;
    int width; /* of integers and bools */
    FloatFormat real, imag;
    int column;
    int owed_spaces; /* held back, since a line never ends in spaces */
} Printer;

static bool is_cut(const Printer *printer, int axis, int64_t index) {
    return printer->shortened && index == EDGE_ITEMS &&
           printer->array->shape[axis] > 2 * (int64_t)EDGE_ITEMS;
}

/* An index at which is_cut holds stands for all the hidden ones. */
static int64_t next_index(const Printer *printer, int axis, int64_t index) {
    return is_cut(printer, axis, index) ? printer->array->shape[axis] - EDGE_ITEMS : index + 1;
}

typedef void FloatVisitor(FloatFormat *format, double number);

static void measure(Printer *printer, int axis, int64_t offset, FloatVisitor *visit) {
    const ew_value *array = printer->array;
    if (axis < array->rank) {
        for (int64_t i = 0; i < array->shape[axis]; i = next_index(printer, axis, i))
            if (!is_cut(printer, axis, i))
                measure(printer, axis + 1, offset + i * array->strides[axis], visit);
        return;
    }
    ew_number number = element_at(array, offset);
    if (number.kind == EW_WEAK_INT)
        printer->width = MAX(printer->width, (int)strlen(ew_numeral_of(number, EW_I64, 0).text));
    visit(&printer->real, number.real);
    visit(&printer->imag, number.imag);
}

static void widen_range(FloatFormat *format, double number) {
    if (isfinite(number) && number != 0) {
        format->least = fmin(format->least, fabs(number));
        format->most = fmax(format->most, fabs(number));
    }
}

/* Where the dtype has too few digits for the units, NumPy turns to an exponent. */
static double large_for(ew_dtype dtype, double for_f64) {
    return dtype == EW_F64 ? for_f64 : dtype == EW_F32 ? 1e6 : 1e3;
}

static void choose_notation(FloatFormat *format) {
    format->with_exponent = format->most >= large_for(format->dtype, 1e8) ||
                            format->least < ew_rounded_to(format->dtype, 1e-4) ||
                            ew_rounded_to(format->dtype, format->most / format->least) > 1000;
}

static ew_decimal shown_digits(const FloatFormat *format, double number) {
    ew_decimal decimal = ew_shortest_decimal(number, format->dtype);
    int most = PRECISION + 1 + (format->with_exponent ? 0 : decimal.exponent);
    return decimal.count > most ? ew_rounded_decimal(number, most) : decimal;
}

static const char *special_text(const FloatFormat *format, double number) {
    if (isnan(number))
        return format->plus_sign ? "+nan" : "nan";
    return number < 0 ? "-inf" : format->plus_sign ? "+inf" : "inf";
}

static void widen_fields(FloatFormat *format, double number) {
    if (!isfinite(number)) {
        format->special_width =
            MAX(format->special_width, (int)strlen(special_text(format, number)));
        return;
    }
    ew_decimal decimal = shown_digits(format, number);
    int point = format->with_exponent ? 0 : decimal.exponent;
    int whole = MAX(point, 0) + 1 + (decimal.negative || format->plus_sign);
    format->whole_width = MAX(format->whole_width, whole);
    format->fraction_digits = MAX(format->fraction_digits, decimal.count - 1 - point);
    if (format->with_exponent)
        format->exponent_digits = MAX(format->exponent_digits, abs(decimal.exponent) > 99 ? 3 : 2);
}

static const char *float_word(const FloatFormat *format, double number, const char *suffix) {
    int right = format->fraction_digits + (format->with_exponent ? format->exponent_digits + 2 : 0);
    int width = MAX(format->whole_width + 1 + right, format->special_width);
    if (!isfinite(number))
        return format_text("%*s%s", width, special_text(format, number), suffix);
    ew_decimal decimal = shown_digits(format, number);
    if (format->with_exponent && decimal.count <= format->fraction_digits)
        decimal = ew_rounded_decimal(number, format->fraction_digits + 1);
    ew_numeral numeral = format->with_exponent ? ew_scientific(&decimal, format->fraction_digits,
                                                               format->exponent_digits)
                                               : ew_positional(&decimal);
    int padding = right - (int)strlen(strchr(numeral.text, '.') + 1);
    const char *sign = format->plus_sign && !decimal.negative ? "+" : "";
    return format_text("%*s%s%*s", width - padding, format_text("%s%s", sign, numeral.text), suffix,
                       padding, "");
}

static const char *element_word(const Printer *printer, int64_t offset) {
    ew_number number = element_at(printer->array, offset);
    if (number.kind == EW_WEAK_FLOAT)
        return float_word(&printer->real, number.real, "");
    if (number.kind == EW_WEAK_COMPLEX)
        return format_text("%s%s", float_word(&printer->real, number.real, ""),
                           float_word(&printer->imag, number.imag, "j"));
    return format_text("%*s", printer->width, ew_numeral_of(number, EW_I64, 0).text);
}

static void put(Printer *printer, const char *text) {
    int length = (int)strlen(text), visible = length;
    while (visible && text[visible - 1] == ' ')
        visible--;
    if (visible) {
        printf("%*s%.*s", printer->owed_spaces, "", visible, text);
        printer->owed_spaces = 0;
    }
    printer->owed_spaces += length - visible;
    printer->column += length;
}

static void break_line(Printer *printer, int newlines, int indent) {
    while (newlines--)
        putchar('\n');
    printer->column = printer->owed_spaces = indent;
}

static void print_axis(Printer *printer, int axis, int64_t offset) {
    const ew_value *array = printer->array;
    int inner_axes = array->rank - 1 - axis;
    put(printer, "[");
    for (int64_t i = 0; i < array->shape[axis]; i = next_index(printer, axis, i)) {
        int64_t at = offset + i * array->strides[axis];
        if (i && inner_axes)
            break_line(printer, inner_axes, axis + 1);
        if (inner_axes && !is_cut(printer, axis, i)) {
            print_axis(printer, axis + 1, at);
            continue;
        }
        const char *word = is_cut(printer, axis, i) ? "..." : element_word(printer, at);
        if (i && !inner_axes) {
            put(printer, " ");
            if (printer->column + (int)strlen(word) > LINE_WIDTH - array->rank)
                break_line(printer, 1, array->rank);
        }
        put(printer, word);
    }
    put(printer, "]");
}

static void print_array(const ew_value *array) {
    FloatFormat blank = {.dtype = real_dtype(array->dtype), .least = INFINITY};
    Printer printer = {.array = array,
                       .shortened = ew_element_count(array) > THRESHOLD,
                       .width = array->dtype == EW_BOOL ? (int)strlen("False") : 0,
                       .real = blank,
                       .imag = blank};
    printer.imag.plus_sign = true;
    measure(&printer, 0, 0, widen_range);
    choose_notation(&printer.real);
    choose_notation(&printer.imag);
    measure(&printer, 0, 0, widen_fields);
    print_axis(&printer, 0, 0);
    putchar('\n');
}

static void print_scalar(const ew_value *array) {
    ew_number number = element_at(array, 0);
    ew_numeral numeral = ew_numeral_of(number, real_dtype(array->dtype),
                                       large_for(real_dtype(array->dtype), EW_PYTHON_LARGE));
    printf(ew_is_written_as_sum(number) ? "(%s)\n" : "%s\n", numeral.text);
}

void print_result(const NamedArray *result) {
    const ew_value *array = &result->array;
    printf("%s: %s\n", coloured(stdout, "1", result->name),
           coloured(stdout, "36", type_text(array)));
    if (array->rank == 0)
        print_scalar(array);
    else if (ew_element_count(array) == 0)
        puts("[]");
    else
        print_array(array);
}
