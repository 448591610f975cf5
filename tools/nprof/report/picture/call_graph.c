#include "report/picture/call_graph.h"

#include "profile/diagnostics.h"
#include "report/picture/dot.h"
#include "report/picture/graphviz.h"

#include <string.h>

#define SVG_END "</svg>"

static const char navigation_script[] = {
#include "report/picture/navigation.js.inc"
};

static GBytes *render(const struct report_request *request, const char *format, GError **error)
{
    g_autoptr(GString) dot = dot_describe(request);
    return graphviz_render(dot, format, error);
}

char *call_graph_svg(const struct report_request *request, GError **error)
{
    g_autoptr(GBytes) picture = render(request, "svg", error);
    if (!picture)
        return NULL;
    size_t size;
    const char *document = g_bytes_get_data(picture, &size);
    /* What comes before the element names a DTD on the internet. */
    const char *start = g_strstr_len(document, (gssize)size, "<svg");
    const char *end = g_strrstr_len(document, (gssize)size, SVG_END);
    if (!start || !end || end < start) {
        fail(error, "Graphviz's dot did not write a whole SVG; check its installation");
        return NULL;
    }
    return g_strndup(start, end + strlen(SVG_END) - start);
}

bool write_dot(const struct report_request *request, FILE *output, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GString) dot = dot_describe(request);
    fputs(dot->str, output);
    return true;
}

bool write_svg(const struct report_request *request, FILE *output, GError **error)
{
    g_autofree char *svg = call_graph_svg(request, error);
    if (!svg)
        return false;
    svg[strlen(svg) - strlen(SVG_END)] = '\0';
    fprintf(output,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n%s<script><![CDATA[\n%s]]></script>\n%s\n",
            svg, navigation_script, SVG_END);
    return true;
}

static bool write_picture(const struct report_request *request, const char *format, FILE *output,
                          GError **error)
{
    g_autoptr(GBytes) picture = render(request, format, error);
    if (picture)
        fwrite(g_bytes_get_data(picture, NULL), 1, g_bytes_get_size(picture), output);
    return picture != NULL;
}

bool write_png(const struct report_request *request, FILE *output, GError **error)
{
    return write_picture(request, "png", output, error);
}

bool write_pdf(const struct report_request *request, FILE *output, GError **error)
{
    return write_picture(request, "pdf", output, error);
}

bool write_gif(const struct report_request *request, FILE *output, GError **error)
{
    return write_picture(request, "gif", output, error);
}

bool write_postscript(const struct report_request *request, FILE *output, GError **error)
{
    /* Graphviz's own PostScript has Latin-1 only. */
    return write_picture(request, "ps:cairo", output, error);
}
