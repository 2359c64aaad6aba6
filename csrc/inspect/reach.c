#include "inspect/reach.h"

#include <stdlib.h>

#include "inspect/survey.h"

typedef struct {
    survey base;
    reach_query *queries;
    size_t count;
} reach_survey;

static bool hides(survey *s, survey_root root) {
    const reach_survey *own = (const reach_survey *)s;
    reach_query wanted = {.cell = root.cell};
    reach_query *found =
        bsearch(&wanted, own->queries, own->count, sizeof wanted, reach_by_address);
    if (found == NULL || found->is_root_hidden || strcmp(root.kind, "proxy") != 0) return false;
    return found->is_root_hidden = true;
}

static void answer(survey *s) {
    const reach_survey *own = (const reach_survey *)s;
    for (size_t i = 0; i < own->count; i++)
        own->queries[i].is_reached = survey_find(own->queries[i].cell) != NO_NODE;
}

bool reach_without_proxies(reach_query *queries, size_t count) {
    reach_survey s = {{.read = answer, .hides = hides}, queries, count};
    bool done = survey_run(&s.base);
    survey_free_texts(&s.base);
    return done;
}
