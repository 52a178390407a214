/* The text of --help. */
#include "cli/commands.h"
#include "cli/report.h"

static const struct {
    const char *usage, *summary, *details, *examples;
} topics[] = {
    [RUN] =
        {"run PROGRAM [NAME=VALUE]... [-i FILE] [-o [NAME=]FILE]...",
         "Compute the results, and print them or write them to files.",
         "VALUE is an expression with no inputs, or a file: .npy .npz .csv .tsv .png .jpg.\n"
         "FILE:PART is one array of an .npz or one column of a .csv.\n"
         "The file -.csv, like -.npy and the rest, is standard input or output.\n",
         "  ewise run 'a*x + y' a=2 x='f32([1, 2, 3])' y='f32([4, 5, 6])'\n"
         "  ewise run '2*x + sin(x)' x=x.npy -o out.npy\n"
         "  ewise run 'total = price * count' -i orders.csv -o totals.csv\n"
         "  ewise run 'u8(mean(img, axis=-1))' img=photo.jpg -o gray.png\n"
         "  ewise run 'x + 1' x='arange(10)' --device sim --schedule simple --block 4 --trace\n"},
    [GEN] = {"gen PROGRAM [NAME=TYPE]... [-o DIR]",
             "Write a header and a source file for another C project.",
             "TYPE is a dtype with or without dimensions: f32, 'u8[h, w, 3]'.\n"
             "A file that ewise did not write is never replaced.\n",
             "  ewise gen 'a*x + y' a=f32 x='f32[n]' y='f32[n]' --name axpy\n"
             "  ewise gen blas.ew -o src/kernels --mode ptx --prefix my_\n"
             "  ewise gen blas.ew -o src/kernels --mode ptx --prefix my_ --check\n"},
    [EXPLAIN] = {"explain PROGRAM [NAME=TYPE|VALUE]... [--stage STAGE] [--html FILE]",
                 "Show the stages from text to machine code. Needs no GPU.",
                 "TYPE is a dtype with or without dimensions: f32, 'u8[h, w, 3]'.\n"
                 "An input with no type or value is f32[n].\n",
                 "  ewise explain 'a*x + y'\n"
                 "  ewise explain 'a + b.T' a='f32[m, n]' b='f32[n, m]' --stage plan\n"
                 "  ewise explain 'sqrt(x)' x='f64[n]' --stage ptx --arch sm_80\n"
                 "  ewise explain '2*x + sin(x)' --html stages.html\n"},
    [BENCH] = {"bench PROGRAM [NAME=TYPE|VALUE]...",
               "Time a program on random data, beside a plain copy.",
               "TYPE is a dtype with or without dimensions: f32, 'u8[h, w, 3]'.\n"
               "An input with no type or value is f32[n].\n",
               "  ewise bench 'a*x + y' a=2\n"
               "  ewise bench 'sum(a*a, axis=0)' a='f16[n, 64]' --size 100000\n"},
    [DEVICES] = {"devices", "List the GPUs and compilers, or say why there are none.", "",
                 "  ewise devices\n"},
    [CACHE] = {"cache [clear]", "Show or empty the cache of compiled kernels.",
               "It lives in $EWISE_CACHE_DIR, else $XDG_CACHE_HOME/ewise, else ~/.cache/ewise.\n",
               "  ewise cache\n"
               "  ewise cache clear\n"},
};

static void print_heading(const char *heading) {
    printf("\n%s\n", coloured(stdout, "1", heading));
}

static void print_overview(void) {
    puts("ewise compiles NumPy-style array expressions into fused GPU kernels, and runs them.");
    print_heading("Usage:");
    for (Command command = RUN; command < NO_COMMAND; command++)
        printf("  ewise %s\n      %s\n", topics[command].usage, topics[command].summary);
    print_heading("Examples:");
    fputs(topics[RUN].examples, stdout);
    puts(
        "\n'ewise COMMAND --help' lists a command's options; 'ewise --version' shows the version.");
}

void print_help(Command command) {
    if (command == NO_COMMAND) {
        print_overview();
        return;
    }
    printf("%s ewise %s\n\n%s\n", coloured(stdout, "1", "Usage:"), topics[command].usage,
           topics[command].summary);
    if (command < DEVICES)
        puts("\nPROGRAM is the text itself, a file that ends in .ew, or - for standard input.");
    fputs(topics[command].details, stdout);
    print_heading("Options:");
    print_options(command);
    print_heading("Examples:");
    fputs(topics[command].examples, stdout);
}
