/* The subcommands. Each returns only if it succeeded. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/arguments.h"

void run_command(const Arguments *arguments);
void gen_command(const Arguments *arguments);
void explain_command(const Arguments *arguments);
void bench_command(const Arguments *arguments);
void devices_command(const Arguments *arguments);
void cache_command(const Arguments *arguments);

void print_help(Command command);

#endif
