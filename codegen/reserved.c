/* The names that generated code must leave to the languages and their headers. */
#include "codegen/spell.h"

#include <string.h>

static const char *const names[] = {
    /* C and C++ */
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await "
    "co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum explicit export extern false float "
    "for friend goto if inline int linux long main mutable namespace new noexcept noreturn not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "restrict return short signed sizeof static static_assert static_cast std struct switch "
    "template this thread_local throw true try typedef typeid typename typeof typeof_unqual union "
    "unix unsigned using virtual void volatile while xor xor_eq",
    /* CUDA */
    "blockDim blockIdx clock64 dim3 gridDim llmax llmin max min threadIdx ullmax ullmin umax umin "
    "warpSize",
    /* Macros and types */
    "BIG_ENDIAN BUFSIZ BYTE_ORDER CHAR_BIT EDOM EINVAL ENOMEM EOF ERANGE FILE INFINITY "
    "LITTLE_ENDIAN MAXFLOAT NAN NDEBUG NFDBITS NULL NZERO PDP_ENDIAN WCONTINUED WEXITED WNOHANG "
    "WNOWAIT WSTOPPED WUNTRACED assert complex errno fd_set fpclassify isfinite isgreater "
    "isgreaterequal isless islessequal islessgreater isnormal issignaling issubnormal isunordered "
    "iszero math_errhandling offsetof signgam stderr stdin stdout uint ulong ushort",
    "L_ctermid L_cuserid L_tmpnam LONG_BIT MAX_CANON MAX_INPUT PIPE_BUF P_tmpdir TIMER_ABSTIME "
    "TIME_UTC WORD_BIT",
    /* The C library and POSIX */
    "abort abs accept access alarm aligned_alloc alloca asctime atexit atof atoi atol atoll "
    "basename bcmp bcopy bind brk bsearch bzero calloc chdir chmod chown clearerr clock close "
    "connect creat crypt ctime daemon daylight difftime dirname div dlclose dlerror dlopen dlsym "
    "dprintf drand48 dup dup2 ecvt err error execl execv execve exit fclose fcntl fcvt fdopen feof "
    "ferror fflush ffs fgetc fgets fileno flock fopen fork fprintf fputc fputs fread free freopen "
    "fscanf fseek fstat fsync ftell fwrite gcvt getc getchar getcwd getenv getline getopt getpid "
    "gets gettext getw glob gmtime index initstate ioctl isalnum isalpha isascii isatty isblank "
    "iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit kill labs ldiv link "
    "listen llabs lldiv localtime longjmp lrand48 lseek malloc memccpy memchr memcmp memcpy memmem "
    "memmove mempcpy memset mkdir mktime mmap munmap nanosleep nice open pause perror pipe poll "
    "popen pread printf putc putchar putenv puts putw pwrite qsort raise rand random read realloc "
    "realpath recv remove rename rewind rindex rmdir sbrk scanf select send setbuf setenv setjmp "
    "setlocale setstate setvbuf shutdown signal sleep snprintf socket sprintf srand srandom sscanf "
    "stat stpcpy strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup strerror strftime "
    "strlen strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep strspn strstr strtod "
    "strtof strtok strtol strtoll strtoul strtoull swab sync syscall sysconf syslog system time "
    "times timezone tmpfile tmpnam toascii tolower toupper truncate tzname umask ungetc unlink "
    "usleep valloc vfprintf vprintf vsnprintf vsprintf wait warn write",
};

/* Each is also reserved with the suffix of any precision. */
static const char math_functions[] =
    "acos acosh asin asinh atan atan2 atanh cabs cacos cacosh canonicalize carg casin casinh catan "
    "catanh cbrt ccos ccosh ceil cexp cimag clog conj copysign cos cosh cospi cpow cproj creal "
    "csin "
    "csinh csqrt ctan ctanh drem erf erfc erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs fadd fdim "
    "fdiv fdivide ffma finite floor fma fmax fmaximum fmin fminimum fmod fmul frexp fsqrt fsub "
    "gamma "
    "hypot ilogb isinf isnan j0 j1 jn ldexp lgamma llogb llrint llround log log10 log1p log2 logb "
    "lrint lround modf nan nearbyint nextafter nextdown nexttoward nextup norm norm3d norm4d "
    "normcdf "
    "normcdfinv pow rcbrt remainder remquo rhypot rint rnorm rnorm3d rnorm4d round roundeven rsqrt "
    "scalb scalbln scalbn signbit significand sin sincos sincospi sinh sinpi sqrt tan tanh tgamma "
    "trunc y0 y1 yn";

/* CUDA's vector types, which end in their length. */
static const char vector_elements[] =
    "char double float int long longlong short uchar uint ulong ulonglong ushort";

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool has_reserved_prefix(const char *name) {
    static const char *const prefixes[] = {
        "ew_",      "EW_",    "CU_",     "CUDA",    "NVRTC_", "make_", "pthread_",
        "PTHREAD_", "CLOCK_", "CLOCKS_", "DBL_",    "EXIT_",  "FD_",   "FLT_",
        "FP_",      "HUGE_",  "MATH_",   "RTLD_",   "SEEK_",  "va_",   "ADJ_",
        "BC_",      "MOD_",   "NL_",     "RENAME_", "SNAN",   "STA_",  "XATTR_"};
    for (int i = 0; i < EW_COUNT(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    /* These begin a family of names only before a capital or a digit: cudaFree, M_PI, _Bool. */
    static const char *const stems[] = {"_", "M_", "atomic", "cu", "cuda", "nvrtc"};
    for (int i = 0; i < EW_COUNT(stems); i++)
        if (starts_with(name, stems[i]) &&
            strspn(name + strlen(stems[i]), "ABCDEFGHIJKLMNOPQRSTUVWXYZ12"))
            return true;
    return starts_with(name, "__") || (starts_with(name, "CU") && name[2] >= 'a');
}

/* Whether `name` is one of `stems` followed by one of `suffixes`. */
static bool is_compound(const char *name, const char *stems, const char *suffixes) {
    char stem[16] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof stem; i++) {
        stem[i] = name[i];
        if (ew_has_word(suffixes, name + i + 1) && ew_has_word(stems, stem))
            return true;
    }
    return false;
}

bool ew_is_reserved(const char *name) {
    for (int i = 0; i < EW_COUNT(names); i++)
        if (ew_has_word(names[i], name))
            return true;
    return has_reserved_prefix(name) || ew_has_word(math_functions, name) ||
           is_compound(name, math_functions, "f l f32 f64 f128 f32x f64x _r f_r") ||
           is_compound(name, vector_elements, "1 2 3 4") ||
           is_compound(name,
                       "char16 char32 char8 clock div double float int16 int32 int64 int8 intmax "
                       "intptr off pid ptrdiff size ssize time uint16 uint32 uint64 uint8 uintmax "
                       "uintptr wchar",
                       "_t") ||
           is_compound(
               name,
               "AIO_PRIO_DELTA BOOL CHARCLASS_NAME COLL_WEIGHTS DELAYTIMER EXPR_NEST FILENAME "
               "FOPEN HOST_NAME IOV LOGIN_NAME LONG_LONG MB_CUR MB_LEN MQ_PRIO NGROUPS RE_DUP "
               "RTSIG SEM_VALUE TTY_NAME ULONG_LONG CHAR INT INT16 INT32 INT64 INT8 INTMAX INTPTR "
               "LINE LLONG LONG NAME PATH "
               "PTRDIFF RAND SCHAR SHRT SIZE SSIZE TMP UCHAR UINT UINT16 UINT32 UINT64 UINT8 "
               "UINTMAX UINTPTR ULLONG ULONG USHRT WCHAR",
               "_MAX _MIN _WIDTH _C");
}
