/* Takes a profile from one process of the service, or from all, and answers with it. It never
 * waits, so a process that is stuck holds up no other request. */
#pragma once

#include "endpoint/http/exchange.h"

struct group_capture_options {
    pid_t process; /* or 0 for all */
    enum live_kind kind;
    int64_t duration;  /* 0 for the heap as it is now */
    bool is_exclusive; /* as in struct process_request */
    bool is_temporary; /* its files are removed once they have been read */
    /* The answer is what "nprof scrape" makes for this kind; or else, if `wants_proto` or there are
     * several files, what "nprof -proto" makes; or else the one file. */
    const char *scrape_kind;
    bool wants_proto;
    bool needs_tool; /* if the tool fails, the one file is no use to this client */
};

/* Answers with an error, or leaves the exchange a capture. */
void group_capture_start(struct exchange *exchange, const struct group_capture_options *options);

/* Call it when group_capture_descriptor can be read, when the exchange is abandoned, and at the
 * time on the monotonic clock that it last returned. In the end it answers, or leaves the exchange
 * a tool run.
 */
int64_t group_capture_advance(struct exchange *exchange);
int group_capture_descriptor(const struct group_capture *capture);

/* Ends it without waiting for any process. The exchange is abandoned. */
void group_capture_cancel(struct exchange *exchange);
