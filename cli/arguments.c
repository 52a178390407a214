/* The table of options, and the parser that reads it. A program may begin with a dash, as
 * "-offset + x" does, which rules out getopt. */
#include "cli/arguments.h"

#include "cli/commands.h"
#include "cli/memory.h"
#include "cli/suggestion.h"
#include "cli/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *const command_names[NO_COMMAND] = {"run",   "gen",     "explain",
                                                      "bench", "devices", "cache"};

enum {
    IN_RUN = 1 << RUN,
    IN_GEN = 1 << GEN,
    IN_EXPLAIN = 1 << EXPLAIN,
    IN_BENCH = 1 << BENCH,
    RUNNING = IN_RUN | IN_BENCH,
    READING = RUNNING | IN_EXPLAIN,
    COMPILING = READING | IN_GEN
};

/* Where a value lists choices, they stand in the order of the library's enumeration. */
// clang-format off
#define OPTIONS(X) \
    X(INPUT, "-i", "--input", "FILE", READING, "bind the arrays of an .npz or the columns of a .csv by name") \
    X(OUTPUT, "-o", "--output", "[NAME=]FILE", IN_RUN, "write results; the extension picks the format") \
    X(DIRECTORY, "-o", "--output", "DIR", IN_GEN, "where the files go (default: kernels_out)") \
    X(DEVICE, NULL, "--device", "auto|gpu|cpu|sim", RUNNING, "where to run; gpu:N picks one of several GPUs") \
    X(TRACE, NULL, "--trace", NULL, IN_RUN, "list each step on stderr, with sizes and times") \
    X(MODE, NULL, "--mode", "nvcc|nvrtc|ptx|cpu", IN_GEN, "what compiles the kernels") \
    X(NAME, NULL, "--name", "NAME", IN_GEN, "name the files, and the function of a one-liner") \
    X(PREFIX, NULL, "--prefix", "P", IN_GEN, "put P before each exported name") \
    X(CHECK, NULL, "--check", NULL, IN_GEN, "write nothing, and fail if the files are stale") \
    X(STAGE, NULL, "--stage", "tokens|ast|ir|plan|cuda|host|ptx|sass", IN_EXPLAIN, "show one stage in full") \
    X(HTML, NULL, "--html", "FILE", IN_EXPLAIN, "write one page with the stages side by side") \
    X(SIZE, NULL, "--size", "N", IN_BENCH, "the length of each named dimension") \
    X(KERNEL, NULL, "--kernel", "NAME", READING, "pick one of several declared kernels") \
    X(DECIMAL, NULL, "--decimal", "point|comma", READING, "the decimal mark in CSV input") \
    X(TOTALS, NULL, "--totals", "skip|keep", READING, "what to do with CSV rows that are labelled Total") \
    X(COMPILER, NULL, "--compiler", "nvrtc|nvcc|driver", COMPILING, "with driver, the GPU's driver compiles NVRTC's PTX") \
    X(ARCH, NULL, "--arch", "sm_XX", COMPILING, "the GPU architecture to compile for") \
    X(SCHEDULE, NULL, "--schedule", "tuned|simple", COMPILING, "simple is the textbook kernel: a thread an element") \
    X(BLOCK, NULL, "--block", "N", COMPILING, "threads in a block") \
    X(FAST_MATH, NULL, "--fast-math", NULL, COMPILING, "trade IEEE rounding for speed") \
    X(NO_CACHE, NULL, "--no-cache", NULL, COMPILING, "neither read nor write the disk cache") \
    X(THREADS, NULL, "--threads", "N", RUNNING, "most host threads to use") \
    X(MEMORY_LIMIT, NULL, "--memory-limit", "SIZE", RUNNING, "most device memory to hold, such as 512M or 2G") \
    X(HELP, "-h", "--help", NULL, ~0, "show this help") \
    X(VERSION, NULL, "--version", NULL, ~0, "show the version")
// clang-format on

#define AS_KEY(key, ...) OPTION_##key,
#define AS_ROW(key, letter, name, value, commands, help)                                           \
    {letter, name, value, help, OPTION_##key, commands},

typedef enum { OPTIONS(AS_KEY) } OptionKey;

typedef struct {
    const char *letter, *name, *value, *help;
    OptionKey key;
    int commands;
} Option;

static const Option options[] = {OPTIONS(AS_ROW)};

static bool belongs_to(const Option *option, Command command) {
    return option->commands & (1 << command);
}

void print_options(Command command) {
    const int width = 28;
    for (const Option *option = options; option < options + COUNT(options); option++) {
        if (!belongs_to(option, command))
            continue;
        const char *form = format_text("%s%s%s %s", option->letter ? option->letter : "",
                                       option->letter ? ", " : "", option->name,
                                       option->value ? option->value : "");
        if ((int)strlen(form) > width) {
            printf("  %s\n", form);
            form = "";
        }
        printf("  %-*s %s\n", width, form, option->help);
    }
}

static int parse_choice(const Option *option, const char *value) {
    const char *choices[16];
    int count = 0;
    for (char *rest = format_text("%s", option->value); rest; count++) {
        choices[count] = strsep(&rest, "|");
        if (strcmp(choices[count], value) == 0)
            return count;
    }
    fail_usage("%s takes %s, not '%s'%s", option->name, option->value, value,
               suggestion(value, choices, count));
}

static int64_t parse_whole(const Option *option, const char *value, int64_t least, int64_t most) {
    char *end;
    errno = 0;
    int64_t number = strtoll(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end || errno || number < least || number > most)
        fail_usage("%s takes a whole number from %jd to %jd, not '%s'", option->name,
                   (intmax_t)least, (intmax_t)most, value);
    return number;
}

static size_t parse_bytes(const Option *option, const char *value) {
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(value, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes *= (double)(1LL << (10 * (unit - units + 1)));
        end += end[1] == 'i' ? 2 : 1;
    }
    if (!(bytes >= 1 && bytes < 0x1p63) || (*end && strcasecmp(end, "B") != 0))
        fail_usage("%s takes a size such as 512M or 2G, not '%s'", option->name, value);
    return (size_t)bytes;
}

static ew_queue parse_device(const Option *option, const char *value) {
    if (starts_with(value, "gpu:"))
        return (ew_queue){.device = EW_GPU,
                          .has_ordinal = true,
                          .ordinal = (int)parse_whole(option, value + 4, 0, INT_MAX)};
    return (ew_queue){.device = (ew_device)parse_choice(option, value)};
}

static int parse_arch(const char *value) {
    const char *digits = starts_with(value, "sm_") ? value + 3 : value;
    size_t length = strspn(digits, "0123456789");
    if (digits[length] || length < 2 || length > 3 || *digits == '0')
        fail_usage("--arch takes an architecture such as sm_90, not '%s'", value);
    return (int)strtol(digits, NULL, 10);
}

static Pair split_pair(const char *word) {
    size_t length = (size_t)(skip_name(word) - word);
    if (length == 0 || word[length] != '=')
        return (Pair){NULL, word};
    return (Pair){copy_text(word, length), word + length + 1};
}

static void add_pair(Pairs *pairs, Pair pair) {
    pairs->items[pairs->count++] = pair;
}

static void print_trace(void *user, const char *line) {
    (void)user;
    clear_progress();
    fprintf(stderr, "%s\n", line);
}

static void apply(Arguments *arguments, const Option *option, const char *value) {
    ew_options *shared = &arguments->options;
    // clang-format off
    switch (option->key) {
    case OPTION_INPUT: add_pair(&arguments->input_files, (Pair){NULL, value}); break;
    case OPTION_OUTPUT: add_pair(&arguments->outputs, split_pair(value)); break;
    case OPTION_DIRECTORY: add_pair(&arguments->outputs, (Pair){NULL, value}); break;
    case OPTION_DEVICE: arguments->queue = parse_device(option, value); break;
    case OPTION_TRACE: shared->trace = print_trace; break;
    case OPTION_MODE: arguments->generate.mode = (ew_mode)parse_choice(option, value); break;
    case OPTION_NAME: arguments->generate.name = value; break;
    case OPTION_PREFIX: arguments->generate.prefix = value; break;
    case OPTION_CHECK: arguments->check = true; break;
    case OPTION_STAGE: arguments->stage = EW_STAGE_TOKENS + parse_choice(option, value); break;
    case OPTION_HTML: arguments->html = value; break;
    case OPTION_SIZE: arguments->size = parse_whole(option, value, 1, 1LL << 40); break;
    case OPTION_KERNEL: shared->kernel = value; break;
    case OPTION_DECIMAL: arguments->csv.decimal_mark = ".,"[parse_choice(option, value)]; break;
    case OPTION_TOTALS: arguments->csv.totals = TOTALS_SKIPPED + parse_choice(option, value); break;
    case OPTION_COMPILER: shared->compiler = (ew_compiler)parse_choice(option, value); break;
    case OPTION_ARCH: shared->arch = parse_arch(value); break;
    case OPTION_SCHEDULE: shared->schedule = (ew_schedule)parse_choice(option, value); break;
    case OPTION_BLOCK: shared->block = (int)parse_whole(option, value, 1, 1024); break;
    case OPTION_FAST_MATH: shared->fast_math = true; break;
    case OPTION_NO_CACHE: shared->no_cache = true; break;
    case OPTION_THREADS: shared->threads = (int)parse_whole(option, value, 1, 4096); break;
    case OPTION_MEMORY_LIMIT: shared->memory_limit = parse_bytes(option, value); break;
    case OPTION_HELP: print_help(arguments->command); succeed();
    case OPTION_VERSION: puts("ewise " EW_VERSION); succeed();
    }
    // clang-format on
}

static const Option *find_option(Command command, const char *name) {
    const char *names[COUNT(options)];
    int count = 0;
    bool known = false;
    for (const Option *option = options; option < options + COUNT(options); option++) {
        bool named = strcmp(name, option->name) == 0 ||
                     (option->letter && strcmp(name, option->letter) == 0);
        if (named && belongs_to(option, command))
            return option;
        known |= named;
        if (belongs_to(option, command))
            names[count++] = option->name;
    }
    if (known && command == NO_COMMAND)
        fail_usage("the command comes first, as in 'ewise run %s'", name);
    if (known)
        fail_usage("'ewise %s' has no option %s", command_names[command], name);
    fail_usage("unknown option '%s'%s", name, suggestion(name, names, count));
}

/* Returns how many words the option takes. */
static int parse_option(Arguments *arguments, char **words) {
    size_t length = strcspn(words[0], "=");
    const Option *option = find_option(arguments->command, copy_text(words[0], length));
    bool joined = words[0][length] == '=';
    if (!option->value && joined)
        fail_usage("%s takes no value", option->name);
    const char *value = joined ? words[0] + length + 1 : words[1];
    if (option->value && !(value && *value))
        fail_usage("%s needs a value: %s", words[0], option->value);
    apply(arguments, option, option->value ? value : "");
    return option->value && !joined ? 2 : 1;
}

static bool is_option(const Arguments *arguments, const char *word) {
    if (word[0] != '-' || !word[1])
        return false;
    if (arguments->subject || arguments->command >= DEVICES)
        return true;
    if (word[1] != '-')
        return !word[2] && strchr("ioh", word[1]);
    char after_name = word[strspn(word, "-abcdefghijklmnopqrstuvwxyz")];
    return !after_name || after_name == '=';
}

static void add_positional(Arguments *arguments, const char *word) {
    if (!arguments->subject && arguments->command != DEVICES) {
        arguments->subject = word;
        return;
    }
    if (arguments->command >= DEVICES)
        fail_usage("'ewise %s' has no use for '%s'", command_names[arguments->command], word);
    Pair binding = split_pair(word);
    if (!binding.name)
        fail_usage("expected NAME=VALUE, not '%s'; a program with spaces needs quotes", word);
    if (!*binding.text)
        fail_usage("'%s' has no value", word);
    add_pair(&arguments->bindings, binding);
}

static Command find_command(const char *word) {
    for (Command command = RUN; command < NO_COMMAND; command++)
        if (strcmp(word, command_names[command]) == 0)
            return command;
    const char *hint = suggestion(word, command_names, NO_COMMAND);
    fail_usage("unknown command '%s'%s", word,
               *hint ? hint
                     : format_text("; the commands are %s", listed(command_names, NO_COMMAND)));
}

Arguments parse_arguments(int count, char **words) {
    Arguments arguments = {.command = NO_COMMAND,
                           .bindings.items = NEW(Pair, count),
                           .input_files.items = NEW(Pair, count),
                           .outputs.items = NEW(Pair, count)};
    if (count < 2)
        fail_usage("a command is needed: %s", listed(command_names, NO_COMMAND));
    if (strcmp(words[1], "help") == 0) {
        print_help(count > 2 ? find_command(words[2]) : NO_COMMAND);
        succeed();
    }
    if (is_option(&arguments, words[1]))
        parse_option(&arguments, words + 1);
    arguments.command = find_command(words[1]);

    bool options_ended = false;
    for (int at = 2; at < count;) {
        if (options_ended || !is_option(&arguments, words[at])) {
            add_positional(&arguments, words[at++]);
        } else if (strcmp(words[at], "--") == 0) {
            options_ended = true;
            at++;
        } else {
            at += parse_option(&arguments, words + at);
        }
    }
    if (!arguments.subject && arguments.command < DEVICES)
        fail_usage("'ewise %s' needs a program, such as 'a*x + y'", words[1]);
    return arguments;
}
