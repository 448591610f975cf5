/* Fits a function's name into a box of a picture. */
#pragma once

/* Both parts are printable (report/printable.h), and owned. */
struct short_name {
    char *scope; /* the class or namespace, such as "std::vector<…>", or "" */
    char *name;  /* may hold one newline */
};

struct short_name short_name_of(const char *full_name);
void short_name_deinit(struct short_name *name);

/* Printable text of at most `limit` characters, with "…" for what was cut from the middle. */
char *elide_text(const char *text, long limit);
