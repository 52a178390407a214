/* The system's C compiler, which makes shared objects. */
#include "runtime/base/trace.h"
#include "runtime/toolchain/cache.h"
#include "runtime/toolchain/toolchain.h"
#include "runtime/toolchain/tools.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 96 };

typedef struct {
    ew_path words, program;
    const char *arguments[MAX_ARGUMENTS + 1];
    int count;
    ew_key key;
} command;

static ew_key processor;

/* Hashes the lines about the first core that say which instructions it has. */
static void identify_processor(void) {
    static const char *const fields[] = {"model", "flags", "Features", "CPU part", "isa"};
    char text[8192] = "", *rest = text;
    int file = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
    if (file < 0 || read(file, text, sizeof text - 1) <= 0) {
        /* Nothing says that another machine's code would run here. */
        gethostname(text, sizeof text - 1);
        ew_key_add_text(&processor, text);
    }
    if (file >= 0)
        close(file);
    for (const char *line; (line = strsep(&rest, "\n")) && *line;)
        for (int i = 0; i < EW_COUNT(fields); i++)
            if (!strncmp(line, fields[i], strlen(fields[i])))
                ew_key_add_text(&processor, line);
    ew_key_add_text(&processor, gnu_get_libc_version());
}

static void add_argument(command *cc, const char *argument) {
    if (cc->count < MAX_ARGUMENTS)
        cc->arguments[cc->count] = argument;
    cc->count++;
    ew_key_add_text(&cc->key, argument);
}

/* $CC may be several words, as in "ccache gcc -m64". */
static ew_status add_compiler(command *cc) {
    const char *chosen = ew_environment("CC");
    char *rest = NULL;
    ew_make_path(cc->words, "%s", chosen ? chosen : "cc");
    const char *word = strtok_r(cc->words, " \t", &rest);
    if (!word || !ew_find_program(word, cc->program))
        return ew_set_error(EW_ERROR_COMPILER,
                            "the C compiler `%s` was not found: install gcc or clang, or set CC",
                            cc->words);
    add_argument(cc, cc->program);
    ew_key_add_file(&cc->key, cc->program);
    while ((word = strtok_r(NULL, " \t", &rest))) {
        ew_path wrapped;
        add_argument(cc, word);
        if (*word != '-' && ew_find_program(word, wrapped))
            ew_key_add_file(&cc->key, wrapped);
    }
    return EW_OK;
}

ew_status ew_compile_c(const char *source, const char *const *flags, const ew_options *options,
                       ew_binary *binary) {
    static const char *const fixed[] = {"-shared", "-fPIC", "-pipe", "kernel.c", "-o", "kernel.so"};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identify_processor);
    command cc = {.key = processor};
    ew_status status = add_compiler(&cc);
    if (status)
        return status;
    for (int i = 0; i < EW_COUNT(fixed); i++)
        add_argument(&cc, fixed[i]);
    for (; *flags; flags++)
        add_argument(&cc, *flags);
    if (cc.count > MAX_ARGUMENTS)
        return ew_set_error(EW_ERROR_COMPILER, "CC has too many words");
    ew_key_add_text(&cc.key, source);
    if (ew_cache_read(cc.key, options, binary))
        return EW_OK;

    int64_t start = ew_trace_start(options);
    ew_tool_run run = {cc.arguments, "kernel.c", source, strlen(source), "kernel.so"};
    status = ew_run_tool(&run, binary, NULL);
    if (status)
        return status;
    ew_trace(options, start, "compile", "%s: %s of C to %s of host code", cc.words,
             ew_bytes_text(run.input_size).text, ew_bytes_text(binary->size).text);
    ew_cache_write(cc.key, options, binary);
    return EW_OK;
}
