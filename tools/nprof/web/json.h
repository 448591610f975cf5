/* Shorthands for building the page's JSON. */
#pragma once

#include "report/printable.h"

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Users' text, which need not be UTF-8. */
static inline json_t *json_text(const char *text)
{
    g_autofree char *printable = printable_text(text);
    return json_string(printable);
}

/* The caller frees it with free(). Fifteen digits hide the rounding of a unit's size. */
static inline char *json_print(const json_t *json)
{
    return json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));
}
