#include "object/call_site.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SHOWN = 6, ADDRESS_TEXT = 24 };

/* The linker's names for the two ends of the library's code. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern const char __ehdr_start[] __attribute__((visibility("hidden"))),
    _etext[] __attribute__((visibility("hidden")));

static bool is_ours(const void *address) {
    return (uintptr_t)address >= (uintptr_t)__ehdr_start && (uintptr_t)address < (uintptr_t)_etext;
}

void call_site_capture(call_site *site) {
    site->count = backtrace(site->frames, COUNT_OF(site->frames));
    int at = 0;
    while (at < site->count && !is_ours(site->frames[at])) at++; /* a sanitizer's */
    while (at < site->count && is_ours(site->frames[at])) at++;
    site->caller = at;
}

static const struct link_map *file_at(const void *address) {
    Dl_info info;
    void *map;
    return dladdr1(address, &info, &map, RTLD_DL_LINKMAP) ? map : NULL;
}

const char *call_site_file(const call_site *site) {
    const struct link_map *file = file_at(call_site_address(site));
    return file != NULL ? file->l_name : "";
}

/* Zero unless the address lies in the caller's own file. */
static uint64_t read_bytes(const struct link_map *file, const char *address, size_t size) {
    uint64_t bytes = 0;
    if (file != NULL && file_at(address) == file) memcpy(&bytes, address, size);
    return bytes;
}

/* The entry of the global offset table that the call before `next` went through, or NULL. */
static const char *entry_called(const struct link_map *file, const char *next) {
#if defined(__x86_64__)
    enum { CALL = 0xe8, CALL_INDIRECT = 0x15ff, JUMP_INDIRECT = 0x25ff, BND = 0xf2 };
    const uint32_t endbr64 = 0xfa1e0ff3;
    const char *target = next + (int32_t)read_bytes(file, next - 4, 4);
    if (read_bytes(file, next - 6, 2) == CALL_INDIRECT) return target;
    if (read_bytes(file, next - 5, 1) != CALL) return NULL;
    if (read_bytes(file, target, 4) == endbr64) target += 4;
    if (read_bytes(file, target, 1) == BND) target++;
    if (read_bytes(file, target, 2) != JUMP_INDIRECT) return NULL;
    return target + 6 + (int32_t)read_bytes(file, target + 2, 4);
#else
    /* A `bl` to a stub of `bti c`, perhaps, then `adrp x16` and `ldr x17, [x16, offset]`. */
    const uint32_t bti = 0xd503245f;
    uint32_t branch = (uint32_t)read_bytes(file, next - 4, 4);
    if (branch >> 26 != 0x25) return NULL;
    const char *stub = next - 4 + ((int32_t)(branch << 6) >> 4);
    if (read_bytes(file, stub, 4) == bti) stub += 4;
    uint32_t adrp = (uint32_t)read_bytes(file, stub, 4),
             load = (uint32_t)read_bytes(file, stub + 4, 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) return NULL;
    int64_t pages = (int64_t)((int32_t)(adrp << 8) >> 13) * 4 + (adrp >> 29 & 3);
    return stub - (uintptr_t)stub % 4096 + pages * 4096 + (size_t)(load >> 10 & 0xfff) * 8;
#endif
}

static const char *public_name_at(const void *address) {
    Dl_info info;
    bool is_named = is_ours(address) && dladdr(address, &info) && info.dli_sname != NULL;
    return is_named && strstr(info.dli_sname, "_private_") == NULL ? info.dli_sname : NULL;
}

/* Many exported functions end in a jump to another, so the stack alone may not show the first. */
const char *call_site_function(const call_site *site) {
    const char *next = call_site_address(site);
    const struct link_map *file = file_at(next);
    const char *entry = file != NULL ? entry_called(file, next) : NULL;
    const char *name = public_name_at((void *)(uintptr_t)read_bytes(file, entry, sizeof(void *)));
    for (int at = 0; name == NULL && at < site->caller; at++)
        name = public_name_at((char *)site->frames[at] - 1);
    return name != NULL ? name : "A Node-API call";
}

/* NULL if it cannot be started. */
static FILE *start_reading(char *const *arguments, pid_t *child) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int failure = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = failure == 0 ? fdopen(ends[0], "r") : NULL;
    if (output == NULL) close(ends[0]);
    return output;
}

/* Gives the number of lines that name a place in the source. */
static int print_source_lines(char *const *command, FILE *out) {
    pid_t child;
    FILE *output = start_reading(command, &child);
    if (output == NULL) return 0;
    int count = 0;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, output) > 0;) {
        if (strstr(line, "??") != NULL || strstr(line, ":?") != NULL) continue;
        const char *inlined = " (inlined by) ", *remark = strstr(line, " (discriminator");
        const char *start = strstr(line, inlined) == line ? line + strlen(inlined) : line;
        int length = (int)(remark != NULL ? (size_t)(remark - start) : strcspn(start, "\n"));
        (void)fprintf(out, "    in %.*s\n", length, start);
        count++;
    }
    free(line);
    (void)fclose(output);
    waitpid(child, NULL, 0);
    return count;
}

void call_site_print(const call_site *site, FILE *out) {
    const struct link_map *file = file_at(call_site_address(site));
    if (file == NULL) return;
    char *path = realpath(file->l_name[0] != '\0' ? file->l_name : "/proc/self/exe", NULL);
    if (path == NULL) return;
    enum { OPTIONS = 3 };
    char offsets[MOST_SHOWN][ADDRESS_TEXT];
    char *command[OPTIONS + MOST_SHOWN + 1] = {"addr2line", "-Cfipe", path};
    void *const *frames = &site->frames[site->caller];
    for (int i = 0;
         i < SMALLER(site->count - site->caller, MOST_SHOWN) && file_at(frames[i]) == file; i++) {
        (void)snprintf(offsets[i], ADDRESS_TEXT, "%#zx", (size_t)frames[i] - 1 - file->l_addr);
        command[OPTIONS + i] = offsets[i];
    }
    if (print_source_lines(command, out) == 0)
        (void)fprintf(out, "    in %s+%s (for the line, build it with -g and install addr2line)\n",
                      path, offsets[0]);
    free(path);
}
