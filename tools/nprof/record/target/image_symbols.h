/* Finds symbols in the images of a target. */
#pragma once

#include "record/target/images.h"

/* The first that defines the symbol, the program before the libraries. */
struct image *images_defining(const GPtrArray *images, const char *name);

/* Where the symbol is in the target, or 0. `image` may be NULL. */
uint64_t image_symbol(const struct image *image, const char *name);
uint64_t image_export(const struct image *image, const char *name); /* only if others can use it */

/* Calls `visit` for the symbols that it defines, until that returns true. */
typedef bool symbol_visitor(const char *name, const GElf_Sym *symbol, void *argument);
bool image_visit_symbols(const struct image *image, symbol_visitor *visit, void *argument);

bool images_have_musl(const GPtrArray *images);
