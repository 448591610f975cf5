/* -raw: the whole model as text, in Go pprof's layout. Ids are indices plus 1. */
#include "report/export/exports.h"
#include "report/printable.h"
#include "transform/measure.h"

#include <inttypes.h>

G_GNUC_PRINTF(2, 3) static void print_line(FILE *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_text(output, line);
    fputc('\n', output);
}

static void print_header(FILE *output, const Profile *profile)
{
    for (size_t index = 0; index < profile->comments->len; index++)
        print_line(output, "Comment: %s", (const char *)profile->comments->pdata[index]);
    if (*profile->command)
        print_line(output, "Command: %s", profile->command);
    if (*profile->clock)
        print_line(output, "Clock: %s", profile->clock);
    for (size_t index = 0; index < profile->losses->len; index++) {
        const struct loss *loss = &g_array_index(profile->losses, struct loss, index);
        print_line(output, "Loss: %" PRId64 " %s", loss->value, loss->cause);
    }
    print_line(output, "PeriodType: %s %s", profile->period_type.type, profile->period_type.unit);
    print_line(output, "Period: %" PRId64, profile->period);
    if (profile->start_time) {
        g_autoptr(GDateTime) time =
            g_date_time_new_from_unix_local(profile->start_time / 1000 / G_USEC_PER_SEC);
        g_autofree char *text = g_date_time_format(time, "%F %T %z %Z");
        print_line(output, "Time: %s", text);
    }
    if (profile->duration)
        print_line(output, "Duration: %s",
                   format_measure((double)profile->duration, "ns", "auto").text);
}

/* One line of "key:[value value]", for the labels that are text or for those that are not. */
static void print_labels(FILE *output, const struct label_set *labels, bool texts)
{
    g_autoptr(GString) line = g_string_new(NULL);
    const char *open_key = NULL;
    for (const struct label *label = labels->labels; label < labels->labels + labels->count;
         label++) {
        if ((label->text != NULL) != texts)
            continue;
        if (label->key == open_key)
            g_string_append_c(line, ' ');
        else
            g_string_append_printf(line, "%s%s:[", open_key ? "] " : "", label->key);
        open_key = label->key;
        if (texts)
            g_string_append(line, label->text);
        else
            g_string_append_printf(line, "%" PRId64 "%s%s", label->number, *label->unit ? " " : "",
                                   label->unit);
    }
    if (open_key)
        print_line(output, "                %s]", line->str);
}

static void print_samples(FILE *output, const Profile *profile)
{
    g_autoptr(GString) types = g_string_new(NULL);
    size_t count = profile->sample_types->len;
    for (size_t index = 0; index < count; index++) {
        const struct value_type *type = profile_sample_type(profile, index);
        bool is_marked = index == profile->default_sample_type && index + 1 < count;
        g_string_append_printf(types, "%s%s/%s%s", index ? " " : "", type->type, type->unit,
                               is_marked ? "[dflt]" : "");
    }
    print_line(output, "Samples:");
    print_line(output, "%s", types->str);
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        for (size_t column = 0; column < count; column++)
            fprintf(output, " %10" PRId64, sample->values[column]);
        fputs(": ", output);
        for (size_t frame = 0; frame < sample->depth; frame++)
            fprintf(output, "%" PRIu32 " ", sample->frames[frame]->index + 1);
        fputc('\n', output);
        print_labels(output, sample->labels, true);
        print_labels(output, sample->labels, false);
    }
}

static void print_location(FILE *output, const struct location *location)
{
    fprintf(output, "%6" PRIu32 ": 0x%" PRIx64 " ", location->index + 1, location->address);
    if (location->mapping)
        fprintf(output, "M=%" PRIu32 " ", location->mapping->index + 1);
    if (location->line_count == 0)
        fputc('\n', output);
    for (size_t index = 0; index < location->line_count; index++) {
        const struct function *function = location->lines[index].function;
        bool differs = function->system_name != function->name;
        print_line(output, "%s%s %s:%" PRId64 " s=%" PRId64 "%s%s%s", index ? "             " : "",
                   function->name, function->file, location->lines[index].number,
                   function->start_line, differs ? "(" : "", differs ? function->system_name : "",
                   differs ? ")" : "");
    }
}

static void print_mapping(FILE *output, const struct mapping *mapping)
{
    print_line(output, "%" PRIu32 ": 0x%" PRIx64 "/0x%" PRIx64 "/0x%" PRIx64 " %s %s %s%s%s%s",
               mapping->index + 1, mapping->start, mapping->limit, mapping->offset, mapping->path,
               mapping->build_id, mapping->has_functions ? "[FN]" : "",
               mapping->has_files ? "[FL]" : "", mapping->has_lines ? "[LN]" : "",
               mapping->has_inlined_frames ? "[IN]" : "");
}

bool write_raw(const struct report_request *request, FILE *output, G_GNUC_UNUSED GError **error)
{
    const Profile *profile = request->profile;
    print_header(output, profile);
    print_samples(output, profile);
    fputs("Locations\n", output);
    for (size_t index = 0; index < profile->locations->len; index++)
        print_location(output, profile->locations->pdata[index]);
    fputs("Mappings\n", output);
    for (size_t index = 0; index < profile->mappings->len; index++)
        print_mapping(output, profile->mappings->pdata[index]);
    return true;
}
