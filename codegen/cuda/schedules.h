/* The CUDA schedules: the loops and thread numbering around a stage's scalar body. */
#ifndef EW_SCHEDULES_H
#define EW_SCHEDULES_H

#include "codegen/emitter.h"

enum { EW_DEFAULT_BLOCK = 256, EW_WARP = 32, EW_VECTOR_BYTES = 16 };
enum { EW_BLOCK_SHARED_BYTES = 48 * 1024 }; /* the most that a kernel may declare */
enum { EW_ROOMY_BLOCKS = 4 };               /* as a launch bound, leaves a thread 64 registers */

/* How much a kernel of generated code may take for granted, where a call would simply know. What
 * it takes becomes its guard, and a less hopeful variant serves the other launches. */
typedef enum { EW_TRUST_NOTHING, EW_TRUST_ADDRESSES, EW_TRUST_ROWS } ew_trust;

/* Each writes the body and geometry of a kernel, and returns its guard. Tuned ones return NULL
 * and write nothing if the stage is not for them. */
const ew_sym *ew_schedule_simple(ew_emitter *emitter);
const ew_sym *ew_schedule_transposed(ew_emitter *emitter, ew_trust trust);
const ew_sym *ew_schedule_vector(ew_emitter *emitter, ew_trust trust);
const ew_sym *ew_schedule_reduction(ew_emitter *emitter, ew_trust trust, bool in_registers);

int ew_block_threads(const ew_emitter *emitter);
const ew_sym *ew_constant_size(const ew_emitter *emitter, int64_t value);
/* `blockIdx.x` or the like, in the index type. */
const char *ew_as_index(const ew_emitter *emitter, const char *built_in);
/* `text + 2`, `text - 2`, or the text itself. */
const char *ew_plus(ew_unit *unit, const char *text, int amount);
/* `text * 2`, or the text itself. */
const char *ew_times(ew_unit *unit, const char *text, int factor);
/* `index`, or if `width` elements from there would pass `count`, the last one that does not. A
 * thread past the end then loads without a branch, and its result is dropped. */
const char *ew_clamp_index(ew_emitter *emitter, const char *index, const char *count, int width);
/* An unrolled loop over `name`, or none if it would run once. Returns the counter's text. */
const char *ew_open_unrolled(ew_emitter *emitter, const char *name, int count);
void ew_close_unrolled(ew_emitter *emitter, int count);
/* A block under the condition, or none if that is NULL. */
void ew_open_if(ew_emitter *emitter, const char *condition);
void ew_close_if(ew_emitter *emitter, const char *condition);

/* A costly value of one 8-bit load, which each block works out for all 256 keys. */
typedef struct {
    const ew_scalar *value, *key;
    const char *name;
    int byte; /* bytes of one key share a word, so that one look-up serves them; else -1 */
} ew_table;
typedef EW_LIST(ew_table) ew_tables;

/* Writes the code that fills the tables, and makes their values opaque. */
ew_tables ew_write_tables(ew_emitter *emitter);
/* Provides each table's value, once its key is provided. */
void ew_provide_tables(ew_emitter *emitter, ew_tables tables);

#endif
