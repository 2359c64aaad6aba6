/*
 * V8's `.heapsnapshot` format: flat arrays of nodes, of their edges in the same order, and of
 * texts. Node 0 leads to "(GC roots)", that to one node for each kind of root and env, and those to
 * cells.
 */
#include "inspect/leaks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "object/function.h"
#include "object/unicode.h"

/* Positions in the lists of HEADER. */
enum { NODE_HIDDEN, NODE_ARRAY, NODE_STRING, NODE_OBJECT, NODE_CLOSURE = 5, NODE_NUMBER = 7 };
enum { NODE_NATIVE = 8, NODE_SYNTHETIC, NODE_SYMBOL = 12, NODE_BIGINT, NODE_SHAPE };
enum { LINK_ELEMENT = 1, LINK_PROPERTY, LINK_INTERNAL };
enum { NODE_FIELDS = 7, EDGE_FIELDS = 3, FIRST_GROUP = 2 };

#define HEADER                                                                                     \
    "{\"snapshot\":{\"meta\":{\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\","            \
    "\"edge_count\",\"trace_node_id\",\"detachedness\"],\"node_types\":[[\"hidden\",\"array\","    \
    "\"string\",\"object\",\"code\",\"closure\",\"regexp\",\"number\",\"native\",\"synthetic\","   \
    "\"concatenated string\",\"sliced string\",\"symbol\",\"bigint\",\"object shape\"],"           \
    "\"string\",\"number\",\"number\",\"number\",\"number\",\"number\"],"                          \
    "\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],\"edge_types\":[[\"context\","       \
    "\"element\",\"property\",\"internal\",\"hidden\",\"shortcut\",\"weak\"],"                     \
    "\"string_or_number\",\"node\"],\"trace_function_info_fields\":[],\"trace_node_fields\":[],"   \
    "\"sample_fields\":[\"timestamp_us\",\"last_assigned_id\"],"                                   \
    "\"location_fields\":[\"object_index\",\"script_id\",\"line\",\"column\"]},"                   \
    "\"node_count\":%zu,\"edge_count\":%zu,\"trace_function_count\":0},\n\"nodes\":["

typedef struct {
    survey survey;
    FILE *file;
    size_t first_cell; /* the number of synthetic nodes */
    bool starts_array;
} snapshot;

static void put_row(snapshot *out, const uint64_t *numbers, size_t count) {
    char text[NODE_FIELDS * 21 + 1], *end = text + sizeof text, *at = end;
    *--at = '\n';
    while (count-- > 0) {
        uint64_t number = numbers[count];
        do *--at = (char)('0' + number % 10);
        while ((number /= 10) != 0);
        *--at = ',';
    }
    at += out->starts_array;
    out->starts_array = false;
    (void)fwrite_unlocked(at, 1, (size_t)(end - at), out->file);
}

static void put_node(snapshot *out, unsigned type, uint32_t name, uint64_t id, size_t size,
                     size_t edges) {
    put_row(out, (uint64_t[NODE_FIELDS]){type, name, id, size, edges}, NODE_FIELDS);
}

static void put_link(snapshot *out, unsigned type, uint64_t name, size_t node) {
    put_row(out, (uint64_t[]){type, name, node * NODE_FIELDS}, EDGE_FIELDS);
}

/* The roots of a group are next to each other. Gives where the next group starts. */
static size_t group_end(const survey *s, size_t start) {
    const survey_root *first = &s->roots[start];
    size_t end = start + 1;
    while (end < s->root_count && s->roots[end].kind == first->kind &&
           s->roots[end].env == first->env)
        end++;
    return end;
}

static uint32_t group_name(survey *s, const survey_root *root) {
    char text[96];
    (void)snprintf(text, sizeof text, root->env != NULL ? "(%s roots of env %p)" : "(%s roots)",
                   root->kind, (void *)root->env);
    return survey_c_text(s, text);
}

static unsigned node_type(const survey_node *node) {
    switch (cell_kind(node->cell)) {
    case ark_kind_string: return NODE_STRING;
    case ark_kind_function: return NODE_CLOSURE;
    case ark_kind_integer: return NODE_NUMBER;
    case ark_kind_bigint: return NODE_BIGINT;
    case ark_kind_symbol: return NODE_SYMBOL;
    case KIND_NATIVE: return NODE_NATIVE;
    case KIND_SHAPE:
    case KIND_PROPERTY_TABLE: return NODE_SHAPE;
    default: break;
    }
    return cell_has(node->cell, CELL_OBJECT) ? NODE_OBJECT
           : node->is_shown_store            ? NODE_ARRAY
                                             : NODE_HIDDEN;
}

static uint32_t node_name(survey *s, const cell *c) {
    value name =
        cell_kind(c) == ark_kind_function ? slot_load(&((const function *)c)->name) : cell_value(c);
    return value_is(name, ark_kind_string) ? survey_key_name(s, name) : survey_class_name(s, c);
}

static void count_edge(void *count, survey_edge edge, const cell *to) {
    (void)edge, (void)to;
    ++*(size_t *)count;
}

static void put_nodes(snapshot *out) {
    survey *s = &out->survey;
    put_node(out, NODE_SYNTHETIC, survey_c_text(s, ""), 1, 0, 1);
    put_node(out, NODE_SYNTHETIC, survey_c_text(s, "(GC roots)"), 3, 0,
             out->first_cell - FIRST_GROUP);
    /* Groups take the even ids and cells the odd ones, which start well above 3. */
    for (size_t start = 0, end, id = 2; start < s->root_count; start = end, id += 2) {
        end = group_end(s, start);
        put_node(out, NODE_SYNTHETIC, group_name(s, &s->roots[start]), id, 0, end - start);
    }
    for (const survey_node *node = s->nodes; node < s->nodes + s->node_count; node++) {
        size_t edges = 0, size = cell_size(node->cell);
        survey_edges(node, count_edge, &edges);
        if (cell_kind(node->cell) == KIND_NATIVE) size += ((const native *)node->cell)->size;
        put_node(out, node_type(node), node_name(s, node->cell),
                 2 * survey_lasting_id(node->cell) + 1, size, edges);
    }
}

static void put_edge(void *context, survey_edge edge, const cell *to) {
    snapshot *out = context;
    size_t node = out->first_cell + survey_find(to);
    if (edge.name != NULL) {
        put_link(out, LINK_INTERNAL, survey_c_text(&out->survey, edge.name), node);
    } else if (edge.type == EDGE_ELEMENT) {
        put_link(out, LINK_ELEMENT, (uint64_t)value_integer(edge.key), node);
    } else {
        put_link(out, LINK_PROPERTY, survey_key_name(&out->survey, edge.key), node);
    }
}

static void put_edges(snapshot *out) {
    const survey *s = &out->survey;
    for (size_t node = 1; node < out->first_cell; node++) put_link(out, LINK_ELEMENT, node, node);
    for (size_t i = 0; i < s->root_count; i++)
        put_link(out, LINK_ELEMENT, i, out->first_cell + survey_find(s->roots[i].cell));
    for (size_t i = 0; i < s->node_count; i++) survey_edges(&s->nodes[i], put_edge, out);
}

static void read_snapshot(survey *s) {
    snapshot *out = (snapshot *)s;
    out->first_cell = FIRST_GROUP;
    for (size_t start = 0; start < s->root_count; start = group_end(s, start)) out->first_cell++;
    (void)fprintf(out->file, HEADER, out->first_cell + s->node_count,
                  out->first_cell - 1 + s->edge_count);
    out->starts_array = true;
    put_nodes(out);
    (void)fputs("],\n\"edges\":[", out->file);
    out->starts_array = true;
    put_edges(out);
}

/* All ASCII, as V8 writes it: some readers take the file byte by byte. */
static void put_text(FILE *file, const char *at, size_t length) {
    (void)putc_unlocked('"', file);
    for (const char *end = at + length; at < end;) {
        uint32_t point = utf8_next(&at);
        if (point >= ' ' && point < 0x7F && point != '"' && point != '\\') {
            (void)putc_unlocked((int)point, file);
            continue;
        }
        (void)fprintf(file, "\\u%04x", utf16_first_unit(point));
        if (point > 0xFFFF) (void)fprintf(file, "\\u%04x", 0xDC00 + (point & 0x3FF));
    }
    (void)putc_unlocked('"', file);
}

static bool snapshot_write(FILE *file) {
    snapshot out = {.survey.read = read_snapshot, .file = file};
    const survey *s = &out.survey;
    bool complete = survey_run(&out.survey);
    if (complete) {
        (void)fputs("],\n\"trace_function_infos\":[],\n\"trace_tree\":[],\n\"samples\":[],\n"
                    "\"locations\":[],\n\"strings\":[",
                    file);
        for (uint32_t i = 0; i < s->texts.count; i++) {
            put_text(file, survey_text_bytes(s, i), survey_text_length(s, i));
            (void)fputs_unlocked(i + 1 < s->texts.count ? ",\n" : "]}\n", file);
        }
    }
    survey_free_texts(&out.survey);
    return complete;
}

int snapshot_save(const char *path, bool *had_memory) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (file == NULL) {
        int reason = errno;
        if (descriptor >= 0) close(descriptor);
        return reason;
    }
    *had_memory = snapshot_write(file);
    int reason = ferror(file) ? EIO : 0;
    return fclose(file) != 0 ? errno : reason;
}
