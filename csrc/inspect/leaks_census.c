#include "inspect/leaks.h"

#include <stdlib.h>

#include "object/native.h"
#include "object/strands.h"

enum { MAX_ROOT_KINDS = 8 };

typedef struct {
    survey survey;
    ark_class_count *rows; /* by twice the number of the name, plus 1 if local */
    size_t row_count, row_capacity;
    ark_census *result;
} census;

ark_env_stats env_get_stats(napi_env env) {
    parked_counts parked = strands_count(env);
    ark_env_stats stats = {.local_handles = locals_count(env) + parked.locals,
                           .open_scopes = env->scope_count + parked.scopes,
                           .abandoned_scopes = env->realm->abandoned_scopes};
    references_count(&env->realm->references, &stats.strong_references, &stats.weak_references);
    return stats;
}

static uint32_t own_row(census *c, const cell *counted) {
    bool is_local = cell_has(counted, CELL_LOCAL) && cell_is_users(counted);
    uint32_t row = 2 * survey_class_name(&c->survey, counted) + is_local;
    while (c->row_count <= row) {
        ark_class_count *rows =
            survey_room(&c->survey, c->rows, c->row_count, &c->row_capacity, sizeof *rows);
        if (rows == NULL) return 0;
        (c->rows = rows)[c->row_count++] = (ark_class_count){0};
    }
    c->rows[row].count++;
    return row;
}

static bool is_part_of_parent(const survey_node *node) {
    unsigned kind = cell_kind(node->cell);
    return !cell_is_users(node->cell) && node->parent != NO_NODE && kind != KIND_SHAPE &&
           kind != KIND_PROPERTY_TABLE;
}

static void count_classes(census *c) {
    survey *s = &c->survey;
    uint32_t *row_of = survey_calloc(s, s->node_count, sizeof *row_of);
    for (size_t i = 0; i < s->node_count && !s->failed; i++) {
        const survey_node *node = &s->nodes[i];
        row_of[i] = is_part_of_parent(node) ? row_of[node->parent] : own_row(c, node->cell);
        if (s->failed) break;
        c->rows[row_of[i]].bytes += cell_size(node->cell);
        if (cell_kind(node->cell) == KIND_NATIVE)
            c->rows[row_of[i]].native_bytes += ((const native *)node->cell)->size;
    }
    free(row_of);
}

static size_t count_roots(const survey *s, ark_root_count *counts) {
    size_t kinds = 0;
    for (size_t i = 0; i < s->root_count; i++) {
        size_t at = 0;
        while (at < kinds && strcmp(counts[at].kind, s->roots[i].kind) != 0) at++;
        ASSERT(at < MAX_ROOT_KINDS, "MAX_ROOT_KINDS is too low");
        if (at == kinds) counts[kinds++].kind = s->roots[i].kind;
        counts[at].count++;
    }
    return kinds;
}

static int most_bytes_first(const void *left, const void *right) {
    const ark_class_count *a = left, *b = right;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1) : strcmp(a->name, b->name);
}

static void read_census(survey *s) {
    census *c = (census *)s;
    count_classes(c);
    size_t env_count = 0;
    for (napi_env env = env_list(); env != NULL; env = env->next) env_count++;
    ark_census *result = c->result =
        survey_calloc(s, 1,
                      sizeof *result + c->row_count * sizeof(ark_class_count) +
                          env_count * sizeof(ark_env_count) +
                          MAX_ROOT_KINDS * sizeof(ark_root_count) + s->texts.used);
    if (result == NULL) return;
    ark_class_count *classes = (ark_class_count *)(result + 1);
    ark_env_count *envs = (ark_env_count *)(classes + c->row_count);
    ark_root_count *roots = (ark_root_count *)(envs + env_count);
    char *names = (char *)(roots + MAX_ROOT_KINDS);
    if (s->texts.used > 0) memcpy(names, s->texts.bytes, s->texts.used);
    *result = (ark_census){0, classes, env_count, envs, count_roots(s, roots), roots};
    for (size_t row = 0; row < c->row_count; row++) {
        if (c->rows[row].count == 0) continue;
        c->rows[row].name = names + s->texts.starts[row / 2];
        c->rows[row].is_local = row % 2;
        classes[result->class_count++] = c->rows[row];
    }
    qsort(classes, result->class_count, sizeof *classes, most_bytes_first);
    for (napi_env env = env_list(); env != NULL; env = env->next)
        envs[--env_count] = (ark_env_count){env, env_get_stats(env)}; /* the oldest first */
}

ark_census *census_take(void) {
    census c = {.survey.read = read_census};
    (void)survey_run(&c.survey);
    survey_free_texts(&c.survey);
    free(c.rows);
    return c.result;
}
