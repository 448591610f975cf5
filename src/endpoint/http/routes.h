/* What each path means. */
#pragma once

#include "endpoint/http/exchange.h"

/* Answers a whole, authorized request, or leaves its exchange a capture or a tool run. */
void routes_handle(struct exchange *exchange, const char *method, const char *path);
