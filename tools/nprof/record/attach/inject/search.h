/* Tries the threads of a target until one is in a safe place, and sends that one through the stub.
 */
#pragma once

#include "record/attach/inject/inject.h"
#include "record/attach/inject/plan.h"

/* As inject_library, for a target that can take the library. */
struct injection search_and_inject(Target *target, GPtrArray *images, const struct plan *plan,
                                   const struct attach_request *request, int64_t patience,
                                   GError **error);
