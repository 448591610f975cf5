#include "report/picture/call_graph.h"
#include "report/picture/callgrind.h"
#include "report/picture/tree.h"

/* Go pprof's default: about as many boxes as can be read on one screen. */
enum {
    NODE_COUNT = 80
};

const struct report picture_reports[] = {
    {.name = "svg",
     .help = "the call graph, to pan and zoom in a browser",
     .file_suffix = ".svg",
     .default_node_count = NODE_COUNT,
     .write = write_svg},
    {.name = "png",
     .help = "the call graph as a PNG image",
     .file_suffix = ".png",
     .default_node_count = NODE_COUNT,
     .write = write_png},
    {.name = "pdf",
     .help = "the call graph as a PDF page",
     .file_suffix = ".pdf",
     .default_node_count = NODE_COUNT,
     .write = write_pdf},
    {.name = "dot",
     .help = "the call graph in Graphviz's language",
     .default_node_count = NODE_COUNT,
     .write = write_dot},
    {.name = "tree",
     .help = "each function between its callers and callees",
     .default_node_count = NODE_COUNT,
     .write = write_tree},
    {.name = "peek",
     .argument = "REGEX",
     .help = "all callers and callees of the matching functions",
     .write = write_peek},
    {.name = "callgrind",
     .help = "costs and calls for KCachegrind and callgrind_annotate",
     .file_suffix = ".callgrind",
     .needs_lines = true,
     .write = write_callgrind},
    {0},
};
