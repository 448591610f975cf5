#include "attach/outputs.h"

#include "attach/control.h"
#include "base/events.h"
#include "base/hot.h"
#include "base/libc/glibc.h"
#include "heap/hooks.h"
#include "process/filter.h"
#include "profiler/profiler.h"

#define LARGEST_HANDED_OVER (16 << 20)

LARGE static struct output {
    struct profiler profiler;
    struct descriptor file;
    bool is_prepared; /* a child inherits that */
} outputs[ATTACH_OUTPUTS];

static const char *const NAMES[] = {
    [ATTACH_TIME] = ATTACH_FILE_PREFIX "time", [ATTACH_HEAP] = ATTACH_FILE_PREFIX "heap"};

static struct attach_file describe(struct output *output)
{
    HOLD(&output->file.lock);
    struct stat status;
    return descriptor_check(&output->file, &status)
               ? (struct attach_file){output->file.number, status.st_size, status.st_ino}
               : (struct attach_file){0};
}

static int create_file(enum attach_output kind, struct attach_file *created)
{
    BLOCK_SIGNALS(saved);
    int file = system_call(SYS_memfd_create, NAMES[kind], MFD_CLOEXEC);
    if (file < 0)
        return -file;
    {
        HOLD(&outputs[kind].file.lock);
        descriptor_adopt(&outputs[kind].file, file);
    }
    *created = describe(&outputs[kind]);
    return 0;
}

static int start(enum attach_output kind, const struct attach_request *request,
                 struct attach_file *file)
{
    int error = create_file(kind, file);
    if (error)
        return error;
    char path[sizeof request->descriptor_folder + sizeof "2147483647"];
    struct text text = TEXT_IN(path);
    text_add(&text, request->descriptor_folder);
    text_add_decimal(&text, file->descriptor);

    struct profiler_options options = profiler_options_read();
    options.kind = kind == ATTACH_HEAP ? LIVE_HEAP : request->is_wall ? LIVE_WALL : LIVE_CPU;
    if (request->frequency && request->frequency <= MAX_FREQUENCY)
        options.frequency = request->frequency;
    text = TEXT_IN(options.filter.threads);
    text_add(&text, request->threads);
    options.path = path;
    options.ends_at_fork = true;
    options.run_id = request->run_id;
    options.run_flags = request->is_first_of_run ? FORMAT_RUN_FIRST : 0;

    struct output *output = &outputs[kind];
    error = output->is_prepared && kind == ATTACH_HEAP ? 0 : profiler_prepare(&options);
    output->is_prepared = !error;
    return error ? error : profiler_start_prepared(&output->profiler, &options, NULL);
}

bool outputs_start(const struct attach_request *request)
{
    struct attach_report report = {0};
    for (int kind = 0; kind < ATTACH_OUTPUTS && !report.error; kind++)
        if (request->wants[kind])
            report.error = start(kind, request, &report.files[kind]);
    report.event = report.error ? ATTACH_FAILED : ATTACH_STARTED;
    control_report(&report, sizeof report);
    return !report.error;
}

static int stop(struct output *output, enum profiler_ending ending, bool *has_samples)
{
    return profiler_stop((struct profiler_handle){.profiler = &output->profiler}, ending,
                         has_samples);
}

void outputs_stop(void)
{
    for (int kind = 0; kind < ATTACH_OUTPUTS; kind++) {
        struct output *output = &outputs[kind];
        bool was_running = stop(output, END_WITH_LAST_WRITE, NULL) != ESRCH;
        if (kind == ATTACH_HEAP && output->is_prepared && !was_running)
            heap_hooks_release();
        output->is_prepared = false;
        BLOCK_SIGNALS(saved);
        HOLD(&output->file.lock);
        descriptor_close(&output->file);
    }
}

void outputs_hand_over(void)
{
    struct attach_report report = {.event = ATTACH_HANDED_OVER};
    size_t size = sizeof report;
    for (int kind = 0; kind < ATTACH_OUTPUTS; kind++) {
        stop(&outputs[kind], END_OF_PROCESS, NULL);
        report.files[kind] = describe(&outputs[kind]);
        size += report.files[kind].size;
    }
    /* One write, since other children append too. */
    struct buffer message = {0};
    if (size == sizeof report || size > LARGEST_HANDED_OVER || !buffer_reserve(&message, size))
        return;
    char *next = (char *)message.data + sizeof report;
    *(struct attach_report *)message.data = report;
    for (const struct attach_file *file = report.files; file < report.files + ATTACH_OUTPUTS;
         next += file++->size)
        system_call(SYS_pread64, file->descriptor, next, file->size, 0);
    control_report(message.data, size);
    buffer_deinit(&message);
}

/* A child that is forked under the new filter would make these. */
static void before_filter(const struct sock_fprog *program, bool is_for_every_thread)
{
    (void)is_for_every_thread;
    static const int ATTACH_CALLS[] = {SYS_memfd_create};
    for (size_t i = 0; i < ARRAY_SIZE(ATTACH_CALLS); i++)
        if (filter_may_lead_to(program, ATTACH_CALLS[i], FILTER_PUNISHES))
            system_call_is_refused[ATTACH_CALLS[i]] = true;
}

ON_PROCESS_EVENTS(.before_filter = before_filter);
