#include "report/report.h"
#include "web/flame_svg.h"
#include "web/page/page.h"
#include "web/server.h"

/* As many as -svg draws. */
enum {
    CALL_GRAPH_NODES = 80
};

#define VIEWER_FIELDS                                                                              \
    .needs_lines = true, .filters_again = true, .uses_timeline = true,                             \
    .default_node_count = CALL_GRAPH_NODES

const struct report web_reports[] = {
    {.name = "flame",
     .help = "a flame graph in SVG, with zoom and search",
     .file_suffix = ".svg",
     .write = write_flame_svg},
    {.name = "html",
     .help = "the interactive viewer, as one page that works offline",
     .file_suffix = ".html",
     VIEWER_FIELDS,
     .write = write_page},
    {.name = "web",
     .help = "open that page in a browser",
     .file_suffix = ".html",
     .viewer = VIEWER_BROWSER,
     VIEWER_FIELDS,
     .write = write_page},
    {.name = "weblist",
     .argument = "REGEX",
     .help = "open it at the source of the costliest matching function",
     .file_suffix = ".html",
     .viewer = VIEWER_BROWSER,
     VIEWER_FIELDS,
     .write = write_page},
    {.name = "http",
     .argument = "[HOST]:PORT",
     .help = "serve the viewer, on loopback unless a host is given",
     .writes_nothing = true,
     VIEWER_FIELDS,
     .write = serve_page},
    {0},
};
