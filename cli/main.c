/* The ewise command. It uses the library through the public header alone. */
#include "cli/commands.h"
#include "cli/files/output.h"
#include "cli/report.h"

int main(int count, char **words) {
    static void (*const commands[NO_COMMAND])(const Arguments *) = {
        [RUN] = run_command,     [GEN] = gen_command,         [EXPLAIN] = explain_command,
        [BENCH] = bench_command, [DEVICES] = devices_command, [CACHE] = cache_command};
    guard_outputs();
    Arguments arguments = parse_arguments(count, words);
    commands[arguments.command](&arguments);
    succeed();
}
