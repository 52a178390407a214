/* The disk cache: what hits, what must miss, and that no damage costs more than a compile. */
#include "runtime/toolchain/cache.h"
#include "runtime/device/on_host.h"
#include "runtime/toolchain/toolchain.h"
#include "runtime/toolchain/tools.h"

#include <fcntl.h>
#include <glob.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static ew_path folder;
static char contents[1000] = "compiled code";
static const ew_binary sample = {contents, sizeof contents};

static int make_folder(void **state) {
    (void)state;
    ew_make_path(folder, "/tmp/ewise-test-XXXXXX");
    unsetenv("EWISE_CACHE_LIMIT");
    return !mkdtemp(folder) || setenv("EWISE_CACHE_DIR", folder, 1) || chdir(folder);
}

/* Fails if anything is left but entries. */
static int remove_folder(void **state) {
    (void)state;
    return setenv("EWISE_CACHE_DIR", folder, 1) || ew_cache_clear() || rmdir(folder);
}

static ew_key key_for(int number) {
    ew_key key = {0};
    ew_key_add(&key, &number, sizeof number);
    return key;
}

static bool hits(int number) {
    ew_binary binary;
    if (!ew_cache_read(key_for(number), NULL, &binary))
        return false;
    assert_int_equal(binary.size, sample.size);
    assert_memory_equal(binary.bytes, contents, sizeof contents);
    free(binary.bytes);
    return true;
}

static ew_cache_info described(void) {
    ew_cache_info info;
    assert_int_equal(ew_cache_describe(&info), EW_OK);
    return info;
}

static void write_alone(int number, ew_path name) {
    glob_t found;
    ew_cache_clear();
    ew_cache_write(key_for(number), NULL, &sample);
    assert_true(hits(number));
    assert_int_equal(glob("*", 0, NULL, &found), 0);
    ew_make_path(name, "%s", found.gl_pathv[0]);
    globfree(&found);
}

static void test_a_damaged_entry_misses(void **state) {
    (void)state;
    ew_path name, other;
    for (off_t size = 0; size < 1016; size += 203) {
        write_alone(1, name);
        assert_int_equal(truncate(name, size), 0);
        assert_false(hits(1));
    }
    write_alone(1, name);
    int file = open(name, O_WRONLY);
    assert_int_equal(pwrite(file, "!", 1, 500), 1);
    close(file);
    assert_false(hits(1));

    write_alone(1, name);
    chmod(name, 0666);
    assert_false(hits(1));

    write_alone(2, other);
    assert_int_equal(link(other, name), 0);
    assert_false(hits(1));
    ew_cache_write(key_for(1), NULL, &sample);
    assert_true(hits(1));
}

static void test_it_stays_within_its_limit_and_spares_other_files(void **state) {
    (void)state;
    close(creat("notes.ewise", 0600));
    setenv("EWISE_CACHE_LIMIT", "20000", 1);
    for (int i = 0; i < 100; i++) {
        ew_cache_write(key_for(i), NULL, &sample);
        assert_in_range(described().bytes, 1, 20000);
    }
    assert_true(described().entries > 10);
    assert_int_equal(ew_cache_clear(), EW_OK);
    assert_int_equal(described().entries, 0);
    assert_int_equal(unlink("notes.ewise"), 0);
}

static int compiles;

static void count_compiles(void *user, const char *line) {
    (void)user;
    compiles += !strncmp(line, "compile", strlen("compile"));
}

/* Builds and loads a variable with this value, and reads it. */
static int build_value(const char *definition, bool no_cache) {
    ew_binary binary;
    void *module = NULL, *symbol = NULL;
    ew_options options = {.trace = count_compiles, .no_cache = no_cache};
    if (ew_compile_c("int value = VALUE;", (const char *[]){definition, "-nostdlib", NULL},
                     &options, &binary))
        return -1;
    bool found =
        !ew_shared_load(NULL, &binary, &module) && !ew_shared_find(NULL, module, "value", &symbol);
    free(binary.bytes);
    return found ? *(int *)symbol : -1;
}

static void test_sixteen_processes_start_cold(void **state) {
    (void)state;
    for (int i = 0; i < 16; i++)
        if (!fork())
            _exit(build_value("-DVALUE=7", false) != 7);
    for (int ending = 0; wait(&ending) > 0;)
        assert_int_equal(ending, 0);
    assert_int_equal(described().entries, 1);
}

static void write_compiler(const char *script) {
    int file = creat("compiler", 0700);
    assert_true(ew_write_all(file, script, strlen(script)));
    close(file);
}

static void test_flags_and_compiler_are_in_the_key(void **state) {
    (void)state;
    compiles = 0;
    write_compiler("#!/bin/sh\nexec cc \"$@\"");
    setenv("CC", "./compiler -w", 1);
    assert_int_equal(build_value("-DVALUE=1", false), 1);
    assert_int_equal(build_value("-DVALUE=1", false), 1);
    assert_int_equal(compiles, 1);
    assert_int_equal(build_value("-DVALUE=2", false), 2);
    assert_int_equal(build_value("-DVALUE=2", true), 2);
    assert_int_equal(compiles, 3);
    write_compiler("#!/bin/sh\nexec cc \"$@\" -DVALUE=3");
    assert_int_equal(build_value("-DVALUE=1", false), 3);

    write_compiler("#!/bin/sh\necho out of ink; exit 1");
    assert_int_equal(build_value("-DVALUE=1", false), -1);
    assert_non_null(strstr(ew_error(), "out of ink"));
    unlink("compiler");
    assert_int_equal(build_value("-DVALUE=1", false), -1);
    assert_non_null(strstr(ew_error(), "`./compiler` was not found"));
    unsetenv("CC");
}

static void test_an_unwritable_cache_costs_a_compile(void **state) {
    (void)state;
    setenv("EWISE_CACHE_DIR", "/dev/null/cache", 1);
    assert_int_equal(build_value("-DVALUE=4", false), 4);
}

static void test_a_write_that_stops_halfway_leaves_no_file(void **state) {
    (void)state;
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){sample.size / 2, before.rlim_max}),
                     0);
    ew_cache_write(key_for(1), NULL, &sample);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(described().entries, 0);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(test_a_damaged_entry_misses),
        IN_FOLDER(test_it_stays_within_its_limit_and_spares_other_files),
        IN_FOLDER(test_sixteen_processes_start_cold),
        IN_FOLDER(test_flags_and_compiler_are_in_the_key),
        IN_FOLDER(test_an_unwritable_cache_costs_a_compile),
        IN_FOLDER(test_a_write_that_stops_halfway_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
