/* Reads CSV and TSV files: columns by name, or the whole table as a matrix. A long file is cut into
 * pieces, each read by a thread. */
#include "cli/files/formats.h"

#include "cli/files/csv_layout.h"
#include "cli/files/csv_series.h"
#include "cli/files/labels.h"
#include "cli/memory.h"
#include "cli/text.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>

enum { LEAST_PIECE_BYTES = 1 << 20, UNUSED = -1, CACHE_LINE = 64 };

typedef struct {
    Layout layout;
    int *targets; /* for each column, the array that it goes into, or UNUSED */
    int array_count;
    struct Piece **pieces;
    int piece_count;
} Table;

/* Its rows are numbered from its own start. */
typedef struct Piece {
    const Table *table;
    Input text;
    struct Piece *previous;
    pthread_t thread;
    bool running;
    Series *series;    /* for each array */
    size_t rows_above; /* known after await_turn */
    size_t row_count;  /* blank ones too */
} Piece;

/* Waits for the pieces above, so that the first fault in the file is the one that is reported.
 * Returns the row's number in the whole file. */
static size_t await_turn(Piece *piece, size_t row) {
    Piece *previous = piece->previous;
    if (previous && previous->running) {
        pthread_join(previous->thread, NULL);
        previous->running = false;
    }
    if (previous)
        piece->rows_above = previous->rows_above + previous->row_count;
    return piece->rows_above + row;
}

static const char *place_text(const Layout *layout, Place place) {
    const char *text =
        format_text("%s: row %zu, column %d", layout->text.name, place.row, place.column + 1);
    if (place.column < layout->header.count)
        return format_text("%s ('%s')", text, printable(layout->header.cells[place.column]));
    return text;
}

/* For a cell that is no number, or whose value hangs on a decimal mark that is in doubt. */
static _Noreturn void refuse_cell(const Layout *layout, const char *text, Place place) {
    DecimalMark decimal = layout->marks[place.column];
    char other = decimal.mark == '.' ? ',' : '.';
    const char *where = place_text(layout, place);
    if (cell_kind(text, other) == CELL_TEXT)
        fail("%s: '%s' is not a number", where, printable(text));
    if (decimal.doubtful)
        fail("%s: the '%c' in '%s' may or may not be the file's decimal mark; say which with "
             "--decimal point or --decimal comma",
             where, other, printable(text));
    fail("%s: '%s' is not a number where the decimal mark is '%c'", where, printable(text),
         decimal.mark);
}

static bool is_ambiguous(const char *text, const Cell *cell, DecimalMark decimal) {
    char other = decimal.mark == '.' ? ',' : '.';
    return cell->grouped && decimal.doubtful && strchr(text, other) &&
           cell_kind(text, other) != CELL_TEXT;
}

static void require_width(Piece *piece, const Row *row) {
    const Layout *layout = &piece->table->layout;
    int width = row->count > layout->width ? MAX(filled_width(row), layout->width) : row->count;
    if (width != layout->width)
        fail("%s: row %zu has %d cell%s, and the table has %d column%s%s", layout->text.name,
             await_turn(piece, row->number), width, width == 1 ? "" : "s", layout->width,
             layout->width == 1 ? "" : "s",
             layout->delimiter == ',' && layout->width == 1
                 ? "; if its commas are decimal marks, add --decimal comma"
                 : "");
}

static bool is_totals_label(const char *cell) {
    static const char *const labels[] = {"total", "totals", "subtotal", "grand total", "sum"};
    return isalpha((unsigned char)*cell) && find_label(cell, labels, COUNT(labels)) != NO_LABEL;
}

/* Such a row may add up the others or be one of them, so only the user can tell. */
static bool skips_totals(Piece *piece, const Row *row) {
    const Layout *layout = &piece->table->layout;
    int first = 0;
    while (first + 1 < row->count && !*row->cells[first])
        first++;
    if (layout->text.csv.totals == TOTALS_KEPT || !is_totals_label(row->cells[first]))
        return false;
    if (layout->text.csv.totals == TOTALS_REFUSED)
        fail("%s: '%s' may label a row of totals; add --totals skip or --totals keep",
             place_text(layout, (Place){await_turn(piece, row->number), first}),
             printable(row->cells[first]));
    return true;
}

static bool read_row(void *context, const Row *row) {
    Piece *piece = context;
    const Layout *layout = &piece->table->layout;
    /* A full row that starts with "# " is data with a label. */
    bool labelled = layout->delimiter != ' ' && row->count > 1 && row->count == layout->width;
    if ((!piece->previous && row->number <= layout->above.number) ||
        (is_comment(row) && !labelled) || skips_totals(piece, row))
        return true;
    require_width(piece, row);
    for (int column = 0; column < layout->width; column++) {
        int target = piece->table->targets[column];
        if (target == UNUSED)
            continue;
        const char *text = row->cells[column];
        Cell cell;
        parse_cell(text, layout->marks[column].mark, &cell);
        if (cell.kind == CELL_TEXT || is_ambiguous(text, &cell, layout->marks[column]))
            refuse_cell(layout, text, (Place){await_turn(piece, row->number), column});
        append_cell(&piece->series[target], &cell, (Place){row->number, column});
    }
    if (!piece->previous && row->number % 256 == 0)
        show_progress("reading", (double)row->bytes_read / (double)piece->text.size);
    return true;
}

static void *read_piece(void *argument) {
    Piece *piece = argument;
    bool closed = visit_rows(&piece->text, piece->table->layout.delimiter, read_row, piece,
                             &piece->row_count);
    size_t next_row = await_turn(piece, piece->row_count + 1);
    if (!closed)
        fail("%s: a quote in row %zu is never closed", piece->text.name, next_row);
    for (Series *series = piece->series; series < piece->series + piece->table->array_count;
         series++)
        series->inexact.row += series->inexact.row ? piece->rows_above : 0;
    return NULL;
}

/* A line break surely ends a row only past the file's last quote, so cuts lie there. */
static void cut_pieces(Table *table) {
    const Input *text = &table->layout.text;
    const char *start = text->data, *end = start + text->size,
               *quote = memrchr(start, '"', text->size);
    size_t threads = (size_t)MAX(text->csv.threads, 1),
           share = MAX(text->size / threads + 1, LEAST_PIECE_BYTES);
    size_t least = MAX(table->layout.above.bytes_read, quote ? (size_t)(quote - start) : 0);
    table->pieces = NEW(Piece *, threads);
    for (Piece *previous = NULL; start < end; least = 0) {
        size_t left = (size_t)(end - start), skip = MIN(MAX(share, least), left);
        const char *cut = memchr(start + skip, '\n', left - skip);
        /* The padding keeps what different threads write out of one cache line. */
        Piece *piece = allocate(sizeof *piece + CACHE_LINE);
        *piece = (Piece){.table = table,
                         .text = *text,
                         .previous = previous,
                         .series = NEW(Series, table->array_count + 1)};
        piece->text.data = start;
        piece->text.size = cut ? (size_t)(cut + 1 - start) : left;
        start += piece->text.size;
        previous = table->pieces[table->piece_count++] = piece;
    }
}

static void read_rows(Table *table) {
    cut_pieces(table);
    Piece *last = table->pieces[table->piece_count - 1];
    for (Piece **piece = table->pieces; *piece != last; piece++) {
        (*piece)->running = pthread_create(&(*piece)->thread, NULL, read_piece, *piece) == 0;
        if (!(*piece)->running)
            read_piece(*piece);
    }
    read_piece(last);
}

static ew_value array_of(const Table *table, int target) {
    Series **list = NEW(Series *, table->piece_count);
    for (int i = 0; i < table->piece_count; i++)
        list[i] = &table->pieces[i]->series[target];
    Place lost = {0};
    ew_value vector = join_series(list, table->piece_count, &lost);
    if (lost.row)
        fail("%s: no dtype holds this integer exactly along with the other cells; write it with "
             "\".0\" to have it rounded",
             place_text(&table->layout, lost));
    return vector;
}

ew_value read_csv(const Input *input) {
    Table table = {.layout = find_layout(input, NULL, 0), .array_count = 1};
    int width = table.layout.width;
    table.targets = NEW(int, width);
    read_rows(&table);
    ew_value flat = array_of(&table, 0);
    if (flat.shape[0] == 0)
        fail("%s has no row of numbers", input->name);
    if (width <= 1)
        return flat;
    return ew_array(EW_HOST, flat.data, flat.dtype, 2, (int64_t[]){flat.shape[0] / width, width});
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
    Table table = {.layout = find_layout(input, parts, count)};
    const Layout *layout = &table.layout;
    table.targets = NEW(int, layout->width);
    for (int column = 0; column < layout->width; column++)
        table.targets[column] = UNUSED;
    int *columns = NEW(int, count);
    for (int i = 0; i < count; i++) {
        columns[i] = find_column(layout, parts[i].name);
        if (columns[i] != NO_LABEL && table.targets[columns[i]] == UNUSED)
            table.targets[columns[i]] = table.array_count++;
    }
    if (table.array_count)
        read_rows(&table);
    for (int i = 0; i < count; i++)
        if (columns[i] != NO_LABEL)
            parts[i].array = array_of(&table, table.targets[columns[i]]);
    if (layout->header.count == 0)
        return format_text("no header, and columns 1 to %d", layout->width);
    return listed(layout->header.cells, layout->header.count);
}
