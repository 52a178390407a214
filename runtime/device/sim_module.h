/* What a simulated module and the simulator share. Both compile this file. */
#ifndef EW_SIM_MODULE_H
#define EW_SIM_MODULE_H

typedef struct {
    unsigned x, y, z;
} ew_sim_triple;

/* One to a module. The simulator fills it in before each thread takes its turn. */
typedef struct {
    ew_sim_triple thread, block, block_size, grid_size;
    void (*barrier)(void);
    /* Waits for the lanes in `mask`, and gives what lane `source` brought. */
    unsigned long long (*shuffle)(unsigned mask, unsigned long long value, unsigned source);
    void (*fault)(const char *cause); /* does not return */
    void (*store)(const void *address, unsigned long size);
} ew_sim_machine;

/* A module exports one for each kernel, as ew_sim_entry_NAME. */
typedef struct {
    const char *name;
    void (*run)(void **arguments);
    ew_sim_machine *machine;
    unsigned long parameter_bytes;
    unsigned most_threads;
    _Bool waits;   /* it may reach a barrier or a shuffle */
    _Bool watched; /* it reports its stores */
} ew_sim_entry;

#endif
