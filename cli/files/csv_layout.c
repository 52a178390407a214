/* Works out how a CSV file is laid out, from its first rows: the delimiter, the header and the
 * decimal marks. */
#include "cli/files/csv_layout.h"

#include "cli/files/csv_cell.h"
#include "cli/files/labels.h"
#include "cli/memory.h"
#include "cli/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { SAMPLE_ROWS = 200, SAMPLE_CELLS = 20000 };

typedef struct {
    char delimiter;
    Row rows[SAMPLE_ROWS];
    int count;
    size_t cells;
} Sample;

int filled_width(const Row *row) {
    int width = row->count;
    while (width > 1 && !*row->cells[width - 1])
        width--;
    return width;
}

bool is_comment(const Row *row) {
    const char *first = row->cells[0];
    return first[0] == '#' && (!first[1] || first[1] == ' ' || first[1] == '#');
}

static bool keep_row(void *context, const Row *row) {
    Sample *sample = context;
    Row *copy = &sample->rows[sample->count++];
    *copy = *row;
    copy->cells = NEW(const char *, row->count);
    for (int i = 0; i < row->count; i++)
        copy->cells[i] = copy_text(row->cells[i], strlen(row->cells[i]));
    sample->cells += (size_t)row->count;
    return sample->count < SAMPLE_ROWS && (sample->count < 5 || sample->cells < SAMPLE_CELLS);
}

static bool reads_as_number(const char *cell, char mark) {
    return cell_kind(cell, mark) > CELL_MISSING;
}

static bool is_number(const char *cell) {
    return reads_as_number(cell, '.') || reads_as_number(cell, ',');
}

static int count_numbers(const Row *row) {
    int numbers = 0;
    for (int i = 0; i < row->count && !is_comment(row); i++)
        numbers += is_number(row->cells[i]);
    return numbers;
}

/* The right delimiter cuts the rows into most numbers. The widest row settles files with none. */
static size_t score(const Sample *sample) {
    size_t numbers = 0, widest = 0;
    for (const Row *row = sample->rows; row < sample->rows + sample->count; row++) {
        numbers += row->count > 1 ? (size_t)count_numbers(row) : 0;
        widest = MAX(widest, (size_t)row->count - 1);
    }
    return numbers ? SAMPLE_CELLS + numbers : MIN(widest, SAMPLE_CELLS);
}

static Sample *take_sample(const Input *text, char delimiter) {
    Sample *sample = NEW(Sample, 1);
    sample->delimiter = delimiter;
    visit_rows(text, delimiter, keep_row, sample, &(size_t){0});
    return sample;
}

/* Spaces also stand in titles and between thousands, so they divide only rows that are no number.
 */
static Sample *try_spaces(const Input *text, Sample *otherwise) {
    Sample *lines = take_sample(text, '\t'), *spaced = take_sample(text, ' ');
    const Row *doubtful = NULL;
    bool is_table = false;
    for (int i = 0; i < MIN(lines->count, spaced->count); i++) {
        bool is_one_number = count_numbers(&lines->rows[i]) > 0;
        if (is_one_number && spaced->rows[i].count == 1)
            return lines;
        if (is_one_number && !doubtful)
            doubtful = &lines->rows[i];
        is_table |= !is_one_number && count_numbers(&spaced->rows[i]) > 0;
    }
    if (doubtful && !is_table)
        fail("%s: row %zu, column 1: '%s' may be one number or several; put commas between "
             "columns, or no spaces between thousands",
             text->name, doubtful->number, printable(*doubtful->cells));
    return score(spaced) > SAMPLE_CELLS ? spaced : otherwise;
}

/* On a tie, the one that is rarer in text and numbers wins. */
static Sample *choose_delimiter(const Input *text) {
    bool commas_are_decimal = text->csv.decimal_mark == ',' && !memchr(text->data, '"', text->size);
    Sample *best = take_sample(text, '\t');
    for (const char *delimiter = commas_are_decimal ? ";|" : ";|,"; *delimiter; delimiter++) {
        Sample *sample = take_sample(text, *delimiter);
        if (score(sample) > score(best))
            best = sample;
    }
    return score(best) > SAMPLE_CELLS ? best : try_spaces(text, best);
}

int column_number(const char *name, int width) {
    char *end;
    long number = strtol(name, &end, 10);
    return !*end && number >= 1 && number <= width ? (int)number : 0;
}

/* A name such as "2024" could equal a datum, so it counts only if no data stand above. */
static int count_matches(const Row *row, const NamedArray *wanted, int count, bool below_numbers) {
    int matches = 0;
    for (int i = 0; i < count; i++) {
        const char *name = wanted[i].name;
        if (!column_number(name, row->count) && !(below_numbers && is_number(name)))
            matches += find_label(name, row->cells, row->count) != NO_LABEL;
    }
    return matches;
}

static bool has_text(const Row *row) {
    for (int i = 0; i < row->count; i++)
        if (cell_kind(row->cells[i], '.') == CELL_TEXT)
            return true;
    return false;
}

/* Returns the index of the row with most of the wanted names, or -1. */
static int find_named_header(const Sample *sample, const NamedArray *wanted, int count) {
    int header = -1, most = 0;
    bool below_numbers = false;
    for (int i = 0; i < sample->count; i++) {
        const Row *row = &sample->rows[i];
        int matches = count_matches(row, wanted, count, below_numbers);
        bool below_title =
            most && filled_width(&sample->rows[header]) == 1 && filled_width(row) > 1;
        if (matches > most || (matches == most && below_title)) {
            header = i;
            most = matches;
        }
        below_numbers |= count_numbers(row) > 0;
    }
    return header;
}

static bool has_only_words(const Row *row) {
    for (int i = 0; i < row->count; i++) {
        const char *cell = row->cells[i];
        if (*cell && (!isalpha((unsigned char)*cell) || strpbrk(cell, "0123456789")))
            return false;
    }
    return true;
}

/* Right under a row of its own width, one such as "$5" or "#DIV/0!" is spoilt data. */
static bool outranks(const Row *row, const Row *header) {
    if (filled_width(row) != filled_width(header))
        return filled_width(row) > filled_width(header);
    return is_comment(header) || row->number > header->number + 1 || has_only_words(row);
}

/* Returns the index of the last of the widest rows above the first number, or -1. */
static int find_plain_header(const Sample *sample) {
    int header = -1;
    for (int i = 0; i < sample->count && count_numbers(&sample->rows[i]) == 0; i++) {
        const Row *row = &sample->rows[i];
        if (!has_text(row))
            continue;
        if (header < 0 || outranks(row, &sample->rows[header]))
            header = i;
        else if (!is_comment(row) && filled_width(row) == filled_width(&sample->rows[header]))
            break;
    }
    return header;
}

/* Positive for a cell that only a decimal point explains, and negative for a comma. */
static int evidence(const char *cell) {
    return reads_as_number(cell, '.') - reads_as_number(cell, ',');
}

/* A column shows its own mark, or else follows the others. With no sign of either, "1.234" has a
 * point between commas or tabs, and "1,234" has a comma between semicolons. */
static DecimalMark *find_marks(const Layout *layout, const Row *rows, int count) {
    int *votes = NEW(int, layout->width), total = 0;
    for (const Row *row = rows; row < rows + count; row++)
        for (int column = 0; column < MIN(row->count, layout->width); column++) {
            int vote = evidence(row->cells[column]);
            votes[column] += vote;
            total += vote;
        }
    DecimalMark *marks = NEW(DecimalMark, layout->width);
    for (int column = 0; column < layout->width; column++) {
        int vote = votes[column] ? votes[column] : total;
        if (layout->text.csv.decimal_mark)
            marks[column].mark = layout->text.csv.decimal_mark;
        else if (vote)
            marks[column].mark = vote > 0 ? '.' : ',';
        else
            marks[column] = (DecimalMark){layout->delimiter == ';' ? ',' : '.', .doubtful = true};
    }
    return marks;
}

static int data_width(const Row *rows, int count) {
    int width = 0;
    for (const Row *row = rows; row < rows + count; row++)
        width = is_comment(row) ? width : MAX(width, filled_width(row));
    return width;
}

static Row header_cells(Row row, char delimiter) {
    if (delimiter == ' ' && row.count > 1 && strcmp(*row.cells, "#") == 0) {
        row.cells++;
        row.count--;
    }
    row.count = filled_width(&row);
    return row;
}

/* One cell above "1,5" may as well head a column with decimal commas. */
static bool is_title(const Row *row, char delimiter, int width) {
    int cells = header_cells(*row, delimiter).count;
    return is_comment(row) ? cells != width : cells == 1 && width > (delimiter == ',' ? 2 : 1);
}

Layout find_layout(const Input *input, const NamedArray *wanted, int count) {
    Layout layout = {.text = decode_text(input)};
    const Sample *sample = choose_delimiter(&layout.text);
    if (sample->count == 0)
        fail("%s has no complete row", input->name);
    layout.delimiter = sample->delimiter;

    int named = find_named_header(sample, wanted, count);
    int first = (named < 0 ? find_plain_header(sample) : named) + 1;
    layout.width = data_width(sample->rows + first, sample->count - first);
    if (first) {
        const Row *above = &sample->rows[first - 1];
        layout.above = *above;
        if (named >= 0 || !is_title(above, layout.delimiter, layout.width)) {
            layout.header = header_cells(*above, layout.delimiter);
            layout.width = layout.header.count;
        }
    }
    layout.marks = find_marks(&layout, sample->rows + first, sample->count - first);
    return layout;
}
