/* Works out how a CSV file is laid out, from its first rows: the delimiter, the header and the
 * decimal marks. */
#include "cli/files/csv_layout.h"

#include "cli/files/csv_cell.h"
#include "cli/memory.h"
#include "cli/text.h"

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
    *copy = (Row){NEW(const char *, row->count), row->count, row->number};
    for (int i = 0; i < row->count; i++)
        copy->cells[i] = copy_text(row->cells[i], strlen(row->cells[i]));
    sample->cells += (size_t)row->count;
    return sample->count < SAMPLE_ROWS && (sample->count < 5 || sample->cells < SAMPLE_CELLS);
}

static bool reads_as_number(const char *cell, char mark) {
    return parse_cell(cell, mark).kind > CELL_MISSING;
}

static int count_numbers(const Row *row) {
    int numbers = 0;
    for (int i = 0; i < row->count && !is_comment(row); i++)
        numbers += reads_as_number(row->cells[i], '.') || reads_as_number(row->cells[i], ',');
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
    visit_rows(text, delimiter, keep_row, sample);
    return sample;
}

/* On a tie, the one that is rarer in text and numbers wins. */
static Sample *choose_delimiter(const Input *text) {
    bool commas_are_decimal = text->decimal_mark == ',' && !memchr(text->data, '"', text->size);
    Sample *best = take_sample(text, '\t');
    for (const char *delimiter = commas_are_decimal ? ";|" : ";|,"; *delimiter; delimiter++) {
        Sample *sample = take_sample(text, *delimiter);
        if (score(sample) > score(best))
            best = sample;
    }
    if (score(best) > SAMPLE_CELLS)
        return best;
    /* Spaces also stand in titles and in numbers, so they divide only rows that are no number. */
    Sample *spaced = take_sample(text, ' ');
    bool is_column = false;
    for (int i = 0; i < best->count; i++)
        is_column |= count_numbers(&best->rows[i]) > 0;
    if (is_column)
        return take_sample(text, '\t');
    return score(spaced) > SAMPLE_CELLS ? spaced : best;
}

static int count_matches(const Row *row, const NamedArray *wanted, int count) {
    int matches = 0;
    for (int i = 0; i < count; i++)
        matches += find_label(wanted[i].name, row->cells, row->count) != NO_LABEL;
    return matches;
}

static bool has_text(const Row *row) {
    for (int i = 0; i < row->count; i++)
        if (parse_cell(row->cells[i], '.').kind == CELL_TEXT &&
            !reads_as_number(row->cells[i], ','))
            return true;
    return false;
}

/* Returns the header's index in the sample, or -1. */
static int find_header(const Sample *sample, const NamedArray *wanted, int count) {
    int header = -1, most_matches = 0, widest = 0;
    bool above_numbers = true;
    for (int i = 0; i < sample->count; i++) {
        const Row *row = &sample->rows[i];
        above_numbers &= count_numbers(row) == 0;
        int matches = has_text(row) ? count_matches(row, wanted, count) : 0;
        bool wider = above_numbers && has_text(row) && filled_width(row) >= widest + (matches > 0);
        if (matches > most_matches || (matches == most_matches && wider)) {
            header = i;
            most_matches = matches;
            widest = filled_width(row);
        }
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
        if (layout->text.decimal_mark)
            marks[column].mark = layout->text.decimal_mark;
        else if (vote)
            marks[column].mark = vote > 0 ? '.' : ',';
        else
            marks[column] = (DecimalMark){layout->delimiter == ';' ? ',' : '.', .doubtful = true};
    }
    return marks;
}

Layout find_layout(const Input *input, const NamedArray *wanted, int count) {
    Layout layout = {.text = decode_text(input)};
    const Sample *sample = choose_delimiter(&layout.text);
    if (sample->count == 0)
        fail("%s has no complete row", input->name);
    layout.delimiter = sample->delimiter;

    int header = find_header(sample, wanted, count), first = header + 1;
    if (header >= 0) {
        layout.header = sample->rows[header];
        layout.first_row = layout.header.number + 1;
        if (layout.delimiter == ' ' && strcmp(*layout.header.cells, "#") == 0) {
            layout.header.cells++;
            layout.header.count--;
        }
        layout.header.count = filled_width(&layout.header);
    }
    layout.width = layout.header.count;
    /* A header has the last word on the width, unless it is a title or a comment above a matrix. */
    if (count == 0 || count_matches(&layout.header, wanted, count) == 0) {
        int width = 0;
        for (int i = first; i < sample->count; i++)
            width =
                is_comment(&sample->rows[i]) ? width : MAX(width, filled_width(&sample->rows[i]));
        if (header < 0 || (is_comment(&sample->rows[header]) && width != layout.width) ||
            (layout.width == 1 && width > 2)) {
            layout.header.count = 0;
            layout.width = width;
        }
    }
    layout.marks = find_marks(&layout, sample->rows + first, sample->count - first);
    return layout;
}
