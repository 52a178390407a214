/* Reads CSV and TSV files: columns by name, or the whole table as a matrix. */
#include "cli/files/formats.h"

#include "cli/files/csv_cell.h"
#include "cli/files/csv_layout.h"
#include "cli/memory.h"
#include "cli/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    size_t row; /* 0 for none */
    int column;
} Place;

/* The values of one array so far. They are integers until a cell needs more. */
typedef struct {
    union {
        uint64_t integer;
        double real;
    } * values;
    double *imags; /* NULL until a cell is complex */
    size_t count, capacity, imag_capacity;
    bool holds_floats, has_negative, has_unsigned;
    unsigned kinds; /* a bit for each CellKind seen */
    Place inexact;  /* an integer that no double equals */
} Series;

typedef struct {
    Layout layout;
    Series **series; /* for each column; NULL for one that is not used */
    size_t rows;
    size_t totals_row; /* the latest row's number if its label says "total", and else 0 */
} Table;

static const char *place_text(const Layout *layout, Place place) {
    const char *text =
        format_text("%s: row %zu, column %d", layout->text.name, place.row, place.column + 1);
    if (place.column < layout->header.count)
        return format_text("%s ('%s')", text, printable(layout->header.cells[place.column]));
    return text;
}

static void switch_to_floats(Series *series) {
    for (size_t i = 0; i < series->count; i++) {
        uint64_t integer = series->values[i].integer;
        series->values[i].real = series->has_negative ? (double)(int64_t)integer : (double)integer;
    }
    series->holds_floats = true;
}

static void append_imag(Series *series, double imag) {
    bool first = !series->imags;
    series->imags = reserve(series->imags, &series->imag_capacity, series->count + 1, sizeof imag);
    if (first)
        memset(series->imags, 0, series->count * sizeof imag);
    series->imags[series->count] = imag;
}

static bool is_inexact(const Cell *cell) {
    double size = fabs(cell->real);
    if (cell->kind == CELL_INTEGER)
        return size >= 0x1p64 || (uint64_t)size != cell->magnitude;
    return cell->kind == CELL_LONG_INTEGER;
}

/* Whether i64 or u64 holds the cell and all before it. */
static bool stays_integer(const Series *series, const Cell *cell) {
    if (cell->kind > CELL_INTEGER || cell->kind == CELL_MISSING)
        return false;
    if (cell->real < 0)
        return !series->has_unsigned && cell->magnitude <= (uint64_t)INT64_MAX + 1;
    return !series->has_negative || cell->magnitude <= INT64_MAX;
}

static void append(Series *series, const Cell *cell, Place place) {
    if (!series->holds_floats && !stays_integer(series, cell))
        switch_to_floats(series);
    if (!series->inexact.row && is_inexact(cell))
        series->inexact = place;
    if (series->imags || cell->kind == CELL_COMPLEX)
        append_imag(series, cell->imag);
    series->kinds |= 1U << cell->kind;
    series->values =
        reserve(series->values, &series->capacity, series->count + 1, sizeof *series->values);
    if (series->holds_floats) {
        series->values[series->count++].real = cell->real;
        return;
    }
    series->has_negative |= cell->real < 0;
    series->has_unsigned |= cell->real > 0 && cell->magnitude > INT64_MAX;
    series->values[series->count++].integer = cell->real < 0 ? -cell->magnitude : cell->magnitude;
}

static Cell read_cell(const Layout *layout, const char *text, Place place) {
    static const char remedy[] = "say which with --decimal point or --decimal comma";
    DecimalMark decimal = layout->marks[place.column];
    char other = decimal.mark == '.' ? ',' : '.';
    Cell cell = parse_cell(text, decimal.mark);
    if (cell.kind != CELL_TEXT && !(decimal.doubtful && strchr(text, other)))
        return cell;
    Cell rival = parse_cell(text, other);
    if (cell.kind != CELL_TEXT && rival.kind == CELL_TEXT)
        return cell;
    const char *where = place_text(layout, place);
    if (rival.kind == CELL_TEXT)
        fail("%s: '%s' is not a number", where, printable(text));
    if (decimal.doubtful)
        fail("%s: the '%c' in '%s' may or may not be the file's decimal mark; %s", where, other,
             printable(text), remedy);
    fail("%s: '%s' is not a number where the decimal mark is '%c'", where, printable(text),
         decimal.mark);
}

static void require_width(const Layout *layout, const Row *row) {
    int width = row->count > layout->width ? filled_width(row) : row->count;
    if (row->count < layout->width || width > layout->width)
        fail("%s: row %zu has %d cell%s, and the table has %d column%s%s", layout->text.name,
             row->number, width, width == 1 ? "" : "s", layout->width,
             layout->width == 1 ? "" : "s",
             layout->delimiter == ',' && layout->width == 1
                 ? "; if its commas are decimal marks, add --decimal comma"
                 : "");
}

static bool is_totals_label(const char *cell) {
    static const char *const labels[] = {"total", "totals", "grand total", "sum"};
    return isalpha((unsigned char)*cell) && find_label(cell, labels, COUNT(labels)) != NO_LABEL;
}

static bool read_row(void *context, const Row *row) {
    Table *table = context;
    const Layout *layout = &table->layout;
    /* A full row that starts with "# " may be data with a label. */
    bool labelled = layout->delimiter != ' ' && row->count > 1 && row->count == layout->width;
    if (row->number < layout->first_row || (is_comment(row) && !labelled))
        return true;
    require_width(layout, row);
    for (int column = 0; column < layout->width; column++) {
        if (!table->series[column])
            continue;
        Place place = {row->number, column};
        Cell cell = read_cell(layout, row->cells[column], place);
        append(table->series[column], &cell, place);
    }
    table->rows++;
    table->totals_row = is_totals_label(row->cells[0]) ? row->number : 0;
    return true;
}

static Table open_table(const Input *input, const NamedArray *wanted, int count) {
    Layout layout = find_layout(input, wanted, count);
    return (Table){.layout = layout, .series = NEW(Series *, layout.width + 1)};
}

static void read_rows(Table *table) {
    const Layout *layout = &table->layout;
    size_t row = visit_rows(&layout->text, layout->delimiter, read_row, table);
    if (row)
        fail("%s: a quote in row %zu is never closed", layout->text.name, row);
    if (table->totals_row)
        note("%s: row %zu looks like a row of totals, and was read as data", layout->text.name,
             table->totals_row);
}

static ew_value finish(const Layout *layout, const Series *series) {
    int64_t count = (int64_t)series->count;
    bool has_fractions = series->kinds & (1U << CELL_FLOAT | 1U << CELL_COMPLEX);
    if (series->holds_floats && !has_fractions && series->inexact.row)
        fail("%s: no dtype holds this integer exactly along with the other cells; write it with "
             "\".0\" to have it rounded",
             place_text(layout, series->inexact));
    if (series->kinds == 1U << CELL_BOOL) {
        bool *truths = NEW(bool, count);
        for (int64_t i = 0; i < count; i++)
            truths[i] = series->values[i].integer;
        return ew_vector(EW_HOST, truths, EW_BOOL, count);
    }
    if (series->imags) {
        double *parts = NEW(double, 2 * count);
        for (int64_t i = 0; i < count; i++) {
            parts[2 * i] = series->values[i].real;
            parts[2 * i + 1] = series->imags[i];
        }
        return ew_vector(EW_HOST, parts, EW_C128, count);
    }
    if (count == 0)
        return ew_vector(EW_HOST, allocate(0), EW_F64, 0);
    ew_dtype integers = series->has_unsigned ? EW_U64 : EW_I64;
    return ew_vector(EW_HOST, series->values, series->holds_floats ? EW_F64 : integers, count);
}

ew_value read_csv(const Input *input) {
    Table table = open_table(input, NULL, 0);
    Series all = {0};
    for (int column = 0; column < table.layout.width; column++)
        table.series[column] = &all;
    read_rows(&table);
    if (table.rows == 0)
        fail("%s has no row of numbers", input->name);
    ew_value flat = finish(&table.layout, &all);
    if (table.layout.width == 1)
        return flat;
    return ew_array(EW_HOST, flat.data, flat.dtype, 2,
                    (int64_t[]){(int64_t)table.rows, table.layout.width});
}

static int find_column(const Layout *layout, const char *name) {
    int number = column_number(name, layout->width);
    int column = number ? number - 1 : find_label(name, layout->header.cells, layout->header.count);
    if (column == SEVERAL_LABELS)
        fail("%s has several columns that '%s' could mean; pick one by its number, as in %s:2",
             layout->text.name, name, layout->text.name);
    return column;
}

const char *read_csv_columns(const Input *input, NamedArray *parts, int count) {
    Table table = open_table(input, parts, count);
    const Layout *layout = &table.layout;
    int *columns = NEW(int, count), found = 0;
    for (int i = 0; i < count; i++) {
        columns[i] = find_column(layout, parts[i].name);
        if (columns[i] != NO_LABEL) {
            table.series[columns[i]] = NEW(Series, 1);
            found++;
        }
    }
    if (found)
        read_rows(&table);
    for (int i = 0; i < count; i++)
        if (columns[i] != NO_LABEL)
            parts[i].array = finish(layout, table.series[columns[i]]);
    if (layout->header.count == 0)
        return format_text("no header, and columns 1 to %d", layout->width);
    return listed(layout->header.cells, layout->header.count);
}
