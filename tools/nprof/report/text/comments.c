#include "report/legend.h"
#include "report/text/text_reports.h"

bool write_comments(const struct report_request *request, FILE *output,
                    GError **error G_GNUC_UNUSED)
{
    const Profile *profile = request->profile;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t index = 0; index < profile->comments->len; index++) {
        g_auto(GStrv) parts = g_strsplit(profile->comments->pdata[index], "\n", -1);
        for (char **part = parts; *part; part++)
            legend_add(lines, "%s", *part);
    }
    if (*profile->command)
        legend_add(lines, "Command: %s", profile->command);
    legend_add_losses(lines, request, LOSS_NOTABLE);
    legend_add_losses(lines, request, LOSS_SLIGHT);
    legend_print(lines, output);
    return true;
}
