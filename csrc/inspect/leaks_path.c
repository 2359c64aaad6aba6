#include "inspect/leaks.h"

#include <stdlib.h>

#include "object/origins.h"
#include "object/string.h"

typedef struct {
    uint32_t edge, name; /* texts */
} step;

typedef struct {
    survey survey;
    const char *class_name;
    const cell *target;
    step *steps; /* from the target back */
    size_t step_count, step_capacity;
    ark_path *result;
    origin origins[2];
    size_t origin_count;
    char *origin_text; /* in the result */
} search;

typedef struct {
    const cell *wanted; /* NULL once it is found */
    survey_edge edge;
} edge_search;

static void match_edge(void *context, survey_edge edge, const cell *to) {
    edge_search *found = context;
    if (to == found->wanted) *found = (edge_search){NULL, edge};
}

static uint32_t edge_text(survey *s, const survey_node *from, const cell *to) {
    edge_search found = {.wanted = to};
    survey_edges(from, match_edge, &found);
    survey_edge edge = found.edge;
    uint32_t label = edge.name != NULL ? survey_c_text(s, edge.name) : survey_key_name(s, edge.key);
    if (s->failed) return 0;
    bool is_text = value_is(edge.key, ark_kind_string);
    const char *open = "[", *close = "]";
    if (edge.name != NULL) {
        open = "<", close = ">";
    } else if (is_text && edge.type == EDGE_PROPERTY) {
        open = ".", close = "";
    } else if (is_text) {
        open = "[\"", close = "\"]";
    }
    char text[LABEL_BYTES + 5];
    stpcpy(stpcpy(stpcpy(text, open), survey_text_bytes(s, label)), close);
    return survey_c_text(s, text);
}

static uint32_t middle_instance(survey *s, const char *class_name) {
    uint32_t name = survey_c_text(s, class_name), *instances = NULL;
    size_t count = 0, capacity = 0;
    for (uint32_t i = 0; i < s->node_count && !s->failed; i++) {
        if (survey_class_name(s, s->nodes[i].cell) != name) continue;
        uint32_t *more = survey_room(s, instances, count, &capacity, sizeof *more);
        if (more != NULL) (instances = more)[count++] = i;
    }
    uint32_t middle = count > 0 ? instances[count / 2] : NO_NODE;
    free(instances);
    return middle;
}

/* A step runs from one user's value to the next, and takes the name of its first edge. */
static const cell *walk_to_root(search *p, const survey_node *node) {
    survey *s = &p->survey;
    for (;;) {
        step taken = {survey_c_text(s, ""), survey_class_name(s, node->cell)};
        const survey_node *holder = NULL;
        while (holder == NULL && node->parent != NO_NODE) {
            const survey_node *parent = &s->nodes[node->parent];
            if (cell_is_users(parent->cell)) {
                holder = parent;
                taken.edge = edge_text(s, parent, node->cell);
            }
            node = parent;
        }
        step *steps = survey_room(s, p->steps, p->step_count, &p->step_capacity, sizeof taken);
        if (steps != NULL) (p->steps = steps)[p->step_count++] = taken;
        if (holder == NULL || s->failed) return node->cell;
    }
}

/* Of two roots of one kind on one cell, the survey cannot tell which is the caller's own. */
static void find_origins(search *p, const survey_root *root) {
    const survey_root *own = &p->survey.ignored[1];
    const slot *places[] = {root->place, own->place};
    size_t count = own->place != NULL && strcmp(own->kind, root->kind) == 0 ? 2 : 1;
    for (size_t i = 0; i < count; i++)
        p->origin_count +=
            origin_find(places[i], cell_value(root->cell), &p->origins[p->origin_count]);
}

static void read_path(survey *s) {
    search *p = (search *)s;
    uint32_t end =
        p->class_name != NULL ? middle_instance(s, p->class_name) : survey_find(p->target);
    if (end == NO_NODE) return;
    const cell *start = walk_to_root(p, &s->nodes[end]);
    const survey_root *root = s->roots;
    if (s->failed) return;
    while (root->cell != start) root++;
    find_origins(p, root);
    size_t size = sizeof(ark_path) + p->step_count * sizeof(ark_path_step) + s->texts.used;
    p->result = survey_calloc(s, 1, size + (p->origin_count > 0 ? ORIGIN_TEXT_BYTES : 0));
    if (p->result == NULL) return;
    p->origin_text = p->origin_count > 0 ? (char *)p->result + size : NULL;
    ark_path_step *steps = (ark_path_step *)(p->result + 1);
    char *texts = memcpy(steps + p->step_count, s->texts.bytes, s->texts.used);
    *p->result = (ark_path){root->kind, root->env, p->step_count, steps, p->origin_text};
    for (size_t i = p->step_count; i-- > 0;)
        *steps++ = (ark_path_step){texts + s->texts.starts[p->steps[i].edge],
                                   texts + s->texts.starts[p->steps[i].name]};
}

bool path_find(const char *class_name, const survey_root ignored[2], ark_path **result) {
    search p = {.survey = {.read = read_path, .ignored = {ignored[0], ignored[1]}},
                .class_name = class_name,
                .target = ignored[0].cell};
    bool complete = survey_run(&p.survey);
    survey_free_texts(&p.survey);
    free(p.steps);
    for (size_t i = 0; p.origin_text != NULL && i < p.origin_count; i++) {
        if (i > 0) origin_append(&(origin){.words = "or"}, p.origin_text);
        origin_append(&p.origins[i], p.origin_text);
    }
    if (complete) *result = p.result;
    return complete;
}
