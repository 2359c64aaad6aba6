#include "object/references.h"

#include <stdlib.h>

#include "heap/collector.h"
#include "heap/os.h"
#include "heap/roots.h"
#include "object/origins.h"

uint32_t token_first_serial(void) {
    static _Atomic uint32_t last;
    return atomic_fetch_add(&last, 0x9E3779B9); /* steps of the golden ratio spread evenly */
}

static bool add_segment(reference_table *table) {
    uint32_t size = table->used + (1 << FIRST_SEGMENT_BITS);
    reference *segment = calloc(size, sizeof *segment);
    if (segment == NULL) return false;
    if (table->used == 0) table->serial = token_first_serial();
    STORE_RELEASE(&table->segments[__builtin_ctz(size) - FIRST_SEGMENT_BITS], segment);
    return true;
}

reference *reference_new(reference_table *table, value v, uint32_t count) {
    uint32_t index = table->first_free - 1;
    if (table->first_free == 0) {
        index = table->used;
        if (index > TOKEN_INDEX_MASK || (reference_at(table, index) == NULL && !add_segment(table)))
            return NULL;
        table->used++;
    }
    reference *entry = reference_at(table, index);
    table->first_free = entry->next;
    entry->traits = 0;
    STORE_RELAXED(&entry->count, count);
    root_store(&entry->content, v);
    origin_note(&entry->content);
    STORE_RELEASE(&entry->token, token_new(REFERENCE_TAG, table->serial++, index));
    return entry;
}

void reference_delete(reference_table *table, reference *entry) {
    entry->next = table->first_free;
    table->first_free = (LOAD_RELAXED(&entry->token) & TOKEN_INDEX_MASK) + 1;
    if (entry->count > 0) reference_set_count(entry, 0);
    STORE_RELEASE(&entry->token, 0);
    root_store(&entry->content, VALUE_EMPTY);
}

void references_count(const reference_table *table, size_t *strong, size_t *weak) {
    *strong = *weak = 0;
    for (uint32_t i = 0; i < table->used; i++) {
        const reference *entry = reference_at(table, i);
        if (LOAD_RELAXED(&entry->token) != 0) ++*(entry->count > 0 ? strong : weak);
    }
}

static bool trace_some(chore *walk, tracer *t) {
    const reference_table *table = CHORE_OWNER(reference_table, walk, walk);
    for (size_t end, i = chore_take_entries(walk, &end); i < end; i++) {
        const reference *entry = reference_at(table, (uint32_t)i);
        if (LOAD_ACQUIRE(&entry->count) > 0) trace_slots(t, &entry->content, 1);
    }
    return walk->position > 0;
}

void references_trace(reference_table *table, tracer *t) {
    if (table->used > 0) chore_add(&table->walk, trace_some, table->used, t);
}

static bool clear_some(chore *walk, tracer *unused) {
    (void)unused;
    const reference_table *table = CHORE_OWNER(reference_table, walk, walk);
    for (size_t end, i = chore_take_entries(walk, &end); i < end; i++) {
        slot *content = &reference_at(table, (uint32_t)i)->content;
        value v = slot_load(content);
        /* The owner may be deleting the entry and reusing it. */
        if (value_is_cell(v) && !cell_is_marked(value_cell(v)))
            atomic_compare_exchange_strong(&content->word, &v, VALUE_EMPTY);
    }
    return walk->position > 0;
}

void references_clear_dead(reference_table *table) {
    if (table->used > 0) chore_add(&table->walk, clear_some, table->used, NULL);
}

void references_free(reference_table *table) {
    chore_finish(&table->walk);
    for (unsigned i = 0; i < REFERENCE_SEGMENTS; i++) free(table->segments[i]);
}

static reference_table sendable_table;
static size_t sendable_count;
static pthread_mutex_t sendable_lock = PTHREAD_MUTEX_INITIALIZER;

uint64_t sendable_reference_new(value v) {
    pthread_mutex_lock(&sendable_lock);
    reference *entry = reference_new(&sendable_table, v, 1);
    uint64_t token = entry != NULL ? LOAD_RELAXED(&entry->token) : 0;
    sendable_count += entry != NULL;
    pthread_mutex_unlock(&sendable_lock);
    return token;
}

value sendable_reference_get(uint64_t token) {
    const reference *entry = reference_find(&sendable_table, token);
    if (entry == NULL) return VALUE_EMPTY;
    value v = slot_load(&entry->content);
    /* Another thread may have deleted the entry and reused it meanwhile. */
    return LOAD_ACQUIRE(&entry->token) == token ? v : VALUE_EMPTY;
}

bool sendable_reference_delete(uint64_t token) {
    pthread_mutex_lock(&sendable_lock);
    reference *entry = reference_find(&sendable_table, token);
    if (entry != NULL) reference_delete(&sendable_table, entry);
    sendable_count -= entry != NULL;
    pthread_mutex_unlock(&sendable_lock);
    return entry != NULL;
}

size_t sendable_reference_count(void) {
    pthread_mutex_lock(&sendable_lock);
    size_t count = sendable_count;
    pthread_mutex_unlock(&sendable_lock);
    return count;
}

static void trace_sendable_references(tracer *t) {
    trace_roots_as(t, "sendable reference", NULL);
    references_trace(&sendable_table, t);
}

AT_LOAD void register_sendable_references(void) {
    static heap_client client = {.trace_roots = trace_sendable_references};
    heap_add_client(&client);
}
