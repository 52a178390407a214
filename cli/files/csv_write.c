/* Writes CSV and TSV files: vectors as columns under their names, or one matrix with no header.
 * Cells are numbers and names, which need no quotes and which no spreadsheet takes for formulas. */
#include "cli/files/formats.h"

#include "cli/text.h"
#include "common/digits.h"

static int64_t row_count(const ew_value *array) {
    return array->rank ? array->shape[0] : 1;
}

const char *refuse_csv(const NamedArray *arrays, int count) {
    for (const NamedArray *named = arrays; named < arrays + count; named++) {
        if (named->array.rank > (count == 1 ? 2 : 1))
            return format_text("'%s' is %s, and a table holds vectors or one matrix; use an .npz",
                               named->name, type_text(&named->array));
        if (row_count(&named->array) != row_count(&arrays->array))
            return format_text("'%s' is %s and '%s' is %s, but columns have one length",
                               arrays->name, type_text(&arrays->array), named->name,
                               type_text(&named->array));
    }
    return NULL;
}

void write_csv(Output *output, const NamedArray *arrays, int count) {
    char delimiter = has_extension(output->name, ".tsv") ? '\t' : ',';
    bool is_matrix = arrays->array.rank == 2;
    int64_t rows = row_count(&arrays->array), width = is_matrix ? arrays->array.shape[1] : count;
    for (int column = 0; !is_matrix && column < count; column++)
        fprintf(output->stream, "%s%c", arrays[column].name, column + 1 < count ? delimiter : '\n');
    for (int64_t row = 0; row < rows && width; row++) {
        for (int64_t column = 0; column < width; column++) {
            const ew_value *array = &arrays[is_matrix ? 0 : column].array;
            ew_number number = element_at(array, is_matrix ? row * width + column : row);
            fputs_unlocked(ew_numeral_of(number, real_dtype(array->dtype), EW_PYTHON_LARGE).text,
                           output->stream);
            fputc_unlocked(column + 1 < width ? delimiter : '\n', output->stream);
        }
        check_output(output);
        if (row % 1024 == 0)
            show_progress("writing", (double)row / (double)rows);
    }
}
