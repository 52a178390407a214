The adapter for plain loops on the host. common.inc describes the format.
//: ew_borrow

static int ew_borrow(void **memory, size_t bytes) {
    *memory = malloc(bytes ? bytes : 1);
    return *memory ? 0 : STATUS_NO_MEMORY;
}
//: ew_set_aside

/* Copies an input that a result would overwrite before it is read. */
static int ew_set_aside(void **copy, const void *input, size_t bytes) {
    int status = ew_borrow(copy, bytes);
    if (!status) memcpy(*copy, input, bytes);
    return status;
}
//: ew_new_flag

/* A flag that a loop raises when it meets an index out of range. */
static int ew_new_flag(void **flag) {
    *flag = calloc(1, sizeof(int));
    return *flag ? 0 : STATUS_NO_MEMORY;
}
//: ew_read_flag

static int ew_read_flag(const int *flag) {
    return *flag ? STATUS_BAD_INDEX : 0;
}
