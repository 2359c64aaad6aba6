/*
 * The three reports that a survey gives.
 *
 * - The caller is not running. Failure is NULL or false, for lack of memory.
 * - A census or a path is one block from malloc, texts included.
 */
#pragma once

#include <stdio.h>

#include "ark/leaks.h"
#include "inspect/survey.h"

ark_census *census_take(void);
ark_env_stats env_get_stats(napi_env env);

/* To an instance of the class or, if that is NULL, to the cell of the first ignored root. */
bool path_find(const char *class_name, const survey_root ignored[2], ark_path **result);

/* Gives the errno of a file that cannot be written, or 0. */
int snapshot_save(const char *path, bool *had_memory);
