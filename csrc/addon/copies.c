#include "addon/copies.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "heap/base.h"

#define NOTE_NAME "ArkSendable"

/* The sizes of the name and the description, the type, and the name. */
__asm__(".pushsection .note.ark_jsruntime, \"a\", %note\n"
        ".balign 4\n"
        ".long 12, 0, 1\n"
        ".asciz \"" NOTE_NAME "\"\n"
        ".popsection");
_Static_assert(sizeof NOTE_NAME == 12, "the note states the size of its name");

typedef struct {
    size_t to_skip;
    const char *file;
    bool is_this_copy;
} copy_search;

uintptr_t library_highest_refused_env;

static int match_copy(struct dl_phdr_info *loaded, size_t size, void *context) {
    (void)size;
    bool has_note = false, is_this_copy = false;
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            is_this_copy |= (uintptr_t)&library_highest_refused_env - start < segment->p_memsz;
        if (segment->p_type == PT_NOTE)
            has_note |= memmem((void *)start, segment->p_memsz, NOTE_NAME, sizeof NOTE_NAME) != 0;
    }
    copy_search *search = context;
    if (!has_note || search->to_skip-- > 0) return 0;
    search->file = loaded->dlpi_name[0] != '\0' ? loaded->dlpi_name : program_invocation_name;
    search->is_this_copy = is_this_copy;
    return 1;
}

static copy_search find_copy(size_t index) {
    copy_search search = {.to_skip = index, .is_this_copy = true};
    dl_iterate_phdr(match_copy, &search);
    return search;
}

const char *library_copy_file(size_t index) { return find_copy(index).file; }

bool library_is_first_copy(void) { return library_highest_refused_env == 0; }

/* Its calls can give only a status, so it says why here. */
AT_LOAD void look_for_earlier_copies(void) {
    copy_search first = find_copy(0), own = first;
    if (first.is_this_copy) return;
    library_highest_refused_env = UINTPTR_MAX;
    for (size_t index = 1; !own.is_this_copy; index++) own = find_copy(index);
    (void)fprintf(stderr,
                  "ark_jsruntime: %s refuses all calls, since this process already has a copy of "
                  "the library, %s. Link to that one, and leave it out of a repaired wheel.\n",
                  own.file, first.file);
}
