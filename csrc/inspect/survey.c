#include "inspect/survey.h"

#include <stdlib.h>

#include "heap/collector.h"
#include "object/unicode.h"

/* ---- From an address to its node: a radix tree, so that near cells have near entries ---- */

enum { REGION_BITS = 30, ADDRESS_BITS = 48, SPOTS_PER_PAGE = PAGE_BYTES / GRANULE };

typedef struct numbered_page {
    uint32_t *nodes; /* one more than each cell's node; only during a survey */
    uint64_t ordinal;
    struct numbered_page *next_in_use;
} numbered_page;

/* Under the world's lock. Ordinals stay, since tools compare heap snapshots by ids of 32 bits. */
static struct {
    numbered_page **regions, *in_use;
    uint64_t ordinals;
} pages;

static size_t page_in_region(const cell *c) {
    return (uintptr_t)c % (1 << REGION_BITS) / PAGE_BYTES;
}
static size_t spot_in_page(const cell *c) { return (uintptr_t)c % PAGE_BYTES / GRANULE; }

static numbered_page *page_with(const cell *c) {
    numbered_page *region = pages.regions[(uintptr_t)c >> REGION_BITS];
    return region != NULL ? &region[page_in_region(c)] : NULL;
}

static NOINLINE numbered_page *add_page(survey *s, const cell *c) {
    numbered_page **region = &pages.regions[(uintptr_t)c >> REGION_BITS];
    if (*region == NULL)
        *region = survey_calloc(s, (1 << REGION_BITS) / PAGE_BYTES, sizeof **region);
    numbered_page *added = page_with(c);
    if (added == NULL || !(added->nodes = survey_calloc(s, SPOTS_PER_PAGE, sizeof(uint32_t))))
        return NULL;
    if (added->ordinal == 0) added->ordinal = ++pages.ordinals;
    added->next_in_use = pages.in_use;
    return pages.in_use = added;
}

static void forget_nodes(void) {
    for (; pages.in_use != NULL; pages.in_use = pages.in_use->next_in_use) {
        free(pages.in_use->nodes);
        pages.in_use->nodes = NULL;
    }
}

uint32_t survey_find(const cell *c) {
    const numbered_page *found = page_with(c);
    return found != NULL && found->nodes != NULL ? found->nodes[spot_in_page(c)] - 1 : NO_NODE;
}

uint64_t survey_lasting_id(const cell *c) {
    return page_with(c)->ordinal * SPOTS_PER_PAGE + spot_in_page(c);
}

/* ---- Memory and texts ---- */

void *survey_calloc(survey *s, size_t count, size_t size) {
    void *memory = s->failed ? NULL : calloc(LARGER(count, 1), size);
    s->failed = memory == NULL;
    return memory;
}

void *survey_room(survey *s, void *items, size_t count, size_t *capacity, size_t size) {
    if (LIKELY(count < *capacity)) return items;
    size_t wanted = LARGER(2 * count, 64);
    void *larger = s->failed || count >= NO_NODE / 2 ? NULL : realloc(items, wanted * size);
    s->failed = larger == NULL;
    if (larger != NULL) *capacity = wanted;
    return larger;
}

static uint32_t *text_place(const survey *s, const char *bytes, size_t length) {
    for (uint32_t at = (uint32_t)hash_bytes(bytes, length);; at++) {
        uint32_t *place = &s->texts.index[at & s->texts.mask], number = *place - 1;
        if (*place == 0 || (survey_text_length(s, number) == length &&
                            text_bytes_equal(survey_text_bytes(s, number), bytes, length)))
            return place;
    }
}

static bool grow_text_index(survey *s) {
    text_table *t = &s->texts;
    size_t places = LARGER(4 * (size_t)t->count, 256);
    size_t *starts = survey_calloc(s, places / 2 + 1, sizeof *starts);
    uint32_t *index = survey_calloc(s, places, sizeof *index);
    if (index == NULL) return free(starts), false;
    if (t->count > 0) memcpy(starts, t->starts, (t->count + 1) * sizeof *starts);
    free(t->starts);
    free(t->index);
    t->starts = starts;
    t->index = index;
    t->mask = (uint32_t)(places - 1);
    for (uint32_t i = 0; i < t->count; i++)
        *text_place(s, survey_text_bytes(s, i), survey_text_length(s, i)) = i + 1;
    return true;
}

static bool grow_text_bytes(survey *s) {
    size_t capacity = 2 * (s->texts.capacity + LABEL_BYTES);
    char *larger = realloc(s->texts.bytes, capacity);
    s->failed = larger == NULL;
    if (larger == NULL) return false;
    s->texts.bytes = larger;
    s->texts.capacity = capacity;
    return true;
}

uint32_t survey_text(survey *s, const char *bytes, size_t length) {
    text_table *t = &s->texts;
    if (length > LABEL_BYTES)
        for (length = LABEL_BYTES; utf8_continues(bytes[length]);) length--;
    if (s->failed || (2 * t->count >= t->mask && !grow_text_index(s))) return 0;
    uint32_t *place = text_place(s, bytes, length);
    if (*place != 0) return *place - 1;
    if (t->used + length >= t->capacity && !grow_text_bytes(s)) return 0;
    memcpy(t->bytes + t->used, bytes, length);
    t->bytes[t->used + length] = '\0';
    t->starts[t->count + 1] = t->used += length + 1;
    *place = t->count + 1;
    return t->count++;
}

void survey_free_texts(survey *s) {
    free(s->texts.bytes);
    free(s->texts.starts);
    free(s->texts.index);
}

/* ---- The walk ---- */

static bool is_ignored(survey *s, survey_root root) {
    for (survey_root *own = s->ignored; own < s->ignored + COUNT_OF(s->ignored); own++) {
        if (own->cell != root.cell || strcmp(own->kind, root.kind) != 0) continue;
        if (root.env != NULL && root.env != own->env) continue;
        own->cell = NULL;
        own->place = root.place;
        return true;
    }
    return false;
}

static void note_root(void *context, const cell *from, const cell *to, bool first) {
    (void)first;
    if (from != NULL) return;
    survey *s = context;
    survey_root root = {to, s->marker.root_kind, s->marker.root_env, s->marker.place};
    if (is_ignored(s, root)) return;
    survey_root *roots = survey_room(s, s->roots, s->root_count, &s->root_capacity, sizeof root);
    if (roots != NULL) (s->roots = roots)[s->root_count++] = root;
}

typedef struct {
    survey *survey;
    uint32_t parent;
} numbering;

static void number_cell(void *context, survey_edge edge, const cell *to) {
    const numbering *from = context;
    survey *s = from->survey;
    s->edge_count++;
    numbered_page *its_page = page_with(to);
    if (UNLIKELY(its_page == NULL || its_page->nodes == NULL) && !(its_page = add_page(s, to)))
        return;
    uint32_t *spot = &its_page->nodes[spot_in_page(to)];
    if (*spot != 0) return;
    survey_node *nodes = survey_room(s, s->nodes, s->node_count, &s->node_capacity, sizeof *nodes);
    if (nodes == NULL) return;
    (s->nodes = nodes)[s->node_count++] = (survey_node){to, from->parent, edge.type == EDGE_STORE};
    *spot = (uint32_t)s->node_count;
}

static void number_and_read(void *context) {
    survey *s = context;
    if (pages.regions == NULL)
        pages.regions = survey_calloc(s, 1 << (ADDRESS_BITS - REGION_BITS), sizeof(void *));
    numbering from = {s, NO_NODE};
    for (size_t i = 0; i < s->root_count && !s->failed; i++)
        number_cell(&from, (survey_edge){0}, s->roots[i].cell);
    for (from.parent = 0; from.parent < s->node_count && !s->failed; from.parent++) {
        survey_node parent = s->nodes[from.parent]; /* the array may move */
        survey_edges(&parent, number_cell, &from);
    }
    if (!s->failed) s->read(s);
    forget_nodes();
}

bool survey_run(survey *s) {
    s->marker = (tracer){.on_edge = note_root, .context = s};
    bool marked = heap_walk(&s->marker, number_and_read);
    free(s->nodes);
    free(s->roots);
    return marked && !s->failed;
}
