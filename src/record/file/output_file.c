#include "record/file/output_file.h"

#include "base/hot.h"
#include "base/output_path.h"
#include "record/background.h"

static int adopt(struct output_file *output, int file)
{
    if (file < 0)
        return -file;
    descriptor_adopt(&output->descriptor, file);
    return 0;
}

static int claim_file(struct output_file *output, enum output_claim claim)
{
    struct stat status;
    enum claimed_name name;
    int file = file_claim(output->path, "", claim, &name);
    if (file < 0)
        return -file;
    output->is_put_off = false;
    output->is_own = name != NAME_AS_GIVEN;
    output->has_moved = name == NAME_IN_FALLBACK_FOLDER;
    /* Not to 0, upon which ext4 makes close wait for the disk. The first write covers the byte. */
    if (file_status(file, &status) && status.st_size > 1)
        system_call(SYS_ftruncate, file, 1);
    output->is_unnamed = status.st_nlink == 0;
    return adopt(output, file);
}

/* By the time that the file is made, the host may have used up its descriptors. */
static bool keep_spare(struct output_file *output)
{
    HOLD(&output->spare.lock);
    int file = file_open("/dev/null", O_PATH);
    if (file >= 0)
        descriptor_adopt(&output->spare, file);
    return file >= 0;
}

static void give_up_spare(struct output_file *output)
{
    HOLD(&output->spare.lock);
    descriptor_close(&output->spare);
}

int output_file_open(struct output_file *output, const char *path, enum output_claim claim,
                     bool may_be_brief)
{
    struct stat status;
    if (!path_make_absolute(path, output->path, sizeof output->path))
        return ENAMETOOLONG;
    output->is_own = output->is_put_off = output->is_background = claim == OUTPUT_ALWAYS_ON;
    output->is_unnamed = output->has_moved = false;
    output->was_requested = false;
    output->was_hurried = false;
    output->pacing = (struct pacing){0};
    output->descriptor.identity = (struct file_identity){0};
    output->is_stream = !output->is_background && path_status(output->path, &status) &&
                        !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
    if (output->is_stream)
        return claim == OUTPUT_CHILD ? ESPIPE
                                     : adopt(output, output_path_open(output->path, O_WRONLY));
    /* Most children end or exec before their first sample, and need not wait for a server. */
    if (claim == OUTPUT_CHILD && (may_be_brief || output_path_is_on_server(output->path)) &&
        keep_spare(output))
        output->is_own = output->is_put_off = true;
    return output->is_put_off ? 0 : claim_file(output, claim);
}

static int open_and_lock(struct output_file *output, int flags)
{
    int error = adopt(output, output_path_open(output->path, flags));
    if (!error)
        file_claim_lock(output->descriptor.number);
    return error;
}

static bool reopen(struct output_file *output, struct stat *status)
{
    /* Look before opening: the path may lead somewhere else by now, as after a chroot. */
    return path_status(output->path, status) && file_is(status, output->descriptor.identity) &&
           open_and_lock(output, O_RDWR) == 0;
}

static int create_file(void *output)
{
    return open_and_lock(output, O_RDWR | O_CREAT | O_EXCL);
}

RARE static bool create(struct output_file *output)
{
    if (output->is_background)
        return background_create(output->path, 0, create_file, output);
    give_up_spare(output);
    return (output->is_put_off ? claim_file(output, OUTPUT_CHILD) : create_file(output)) == 0;
}

HOT_IN_FLUSH enum output_state output_file_check(struct output_file *output, size_t expected_size)
{
    struct stat status;
    bool is_open = descriptor_check(&output->descriptor, &status);
    if (output->is_stream)
        return is_open ? OUTPUT_INTACT : OUTPUT_GONE;
    if ((!is_open && !reopen(output, &status)) || (status.st_nlink == 0 && !output->is_unnamed)) {
        descriptor_close(&output->descriptor);
        return create(output) ? OUTPUT_REMOVED : OUTPUT_GONE;
    }
    if ((size_t)status.st_size >= expected_size)
        return OUTPUT_INTACT;
    system_call(SYS_ftruncate, output->descriptor.number, 0);
    return OUTPUT_TRUNCATED;
}

void output_file_remove(struct output_file *output)
{
    struct stat status;
    /* A process that may not see or remove its file could not open it again either. */
    if (path_status(output->path, &status) &&
        (!file_is(&status, output->descriptor.identity) || path_remove(output->path)))
        output_file_close(output);
}

void output_file_close(struct output_file *output)
{
    give_up_spare(output);
    file_claim_release(&output->descriptor);
}
