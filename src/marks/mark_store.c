#include "marks/mark_store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/utf8.h"
#include "marks/mark_json.h"
#include "util/alloc.h"
#include "util/guarded_path.h"
#include "util/io_thread.h"
#include "util/paths.h"
#include "util/replace_file.h"
#include "util/text.h"

#define EXTENSION ".json"

int mark_check_name(const char *name, struct error *error)
{
    if (!name[0] || strlen(name) >= MARK_NAME_SIZE)
        return FAIL(error, "a baseline's name has 1 to %d bytes", MARK_NAME_SIZE - 1);
    if (text_matches("start|reset|boot", name))
        return FAIL(error, "'%s' is the name of a built-in baseline", name);
    bool is_plain = name[0] != '.' && name[0] != '-';
    uint32_t character;
    for (size_t at = 0, length; is_plain && name[at]; at += length) {
        length = utf8_decode(name + at, &character);
        is_plain = length && character != '/' && !text_is_control(character);
    }
    if (!is_plain)
        return FAIL(error, "'%s' must be printable, have no /, and not begin with . or -", name);
    return 0;
}

static bool append_state_directory(struct buffer *path, const char *home)
{
    return append_xdg_directory(path, "XDG_STATE_HOME", home, ".local/state");
}

/* It ends with a slash. */
static int append_directory(struct buffer *path, struct error *error)
{
    if (!append_state_directory(path, getenv("HOME"))) {
        const struct passwd *user = getpwuid(geteuid());
        if (!user || !append_state_directory(path, user->pw_dir))
            return FAIL(error, "set XDG_STATE_HOME or HOME to say where baselines are saved");
    }
    buffer_puts(path, "marks/");
    return 0;
}

int mark_store_append_path(struct buffer *path, const char *name, struct error *error)
{
    if (append_directory(path, error))
        return -1;
    buffer_printf(path, "%s" EXTENSION, name);
    return 0;
}

/* A link in the file's own place is replaced or removed, not followed. */
static int guard_directory_of(struct guarded_path *guarded, const char *path, struct error *reason)
{
    const char *name = strrchr(path, '/');
    struct buffer itself = {0};
    buffer_printf(&itself, "%.*s/.", (int)(name - path), path);
    int result = guarded_path_find(guarded, itself.data, reason);
    buffer_puts(&guarded->path, name);
    buffer_free(&itself);
    return result;
}

/* Under sudo, the store may be in root's home or in the caller's. */
static struct file_access access_in(const struct guarded_path *guarded, mode_t mode)
{
    struct file_access caller = file_access_of_caller(mode);
    struct stat directory;
    if (fstat(guarded->walk.directory, &directory) == 0 && directory.st_uid == caller.owner)
        return caller;
    return (struct file_access){mode, geteuid(), (gid_t)-1};
}

static int make_directory(const char *path, struct error *reason)
{
    struct guarded_path guarded;
    int made = -1;
    int result = guard_directory_of(&guarded, path, reason);
    if (result == 0 && mkdir(guarded.path.data, S_IRWXU) == 0)
        made = open(guarded.path.data, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    else if (result == 0 && errno != EEXIST)
        result = FAIL(reason, "%s", strerror(errno));
    if (made >= 0) {
        file_access_apply(made, access_in(&guarded, S_IRWXU));
        close(made);
    }
    guarded_path_free(&guarded);
    return result;
}

static int make_directories(char *path, struct error *error)
{
    struct error reason;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(path, F_OK) && make_directory(path, &reason))
            return FAIL(error, "cannot make %.600s: %.400s", path, reason.text);
        *slash = '/';
    }
    return 0;
}

static int write_file(const char *path, const struct buffer *text, struct error *error)
{
    struct guarded_path guarded;
    struct error reason;
    if (mark_json_check_limits(buffer_text(text), &reason))
        return FAIL(error, "cannot write %.600s: %.300s; name fewer devices", path, reason.text);
    int result = guard_directory_of(&guarded, path, &reason);
    const struct file_access if_new = access_in(&guarded, PRIVATE_MODE);
    if (result == 0 && (result = replace_file(guarded.path.data, text, SURVIVES_A_CRASH, &if_new)))
        error_set(&reason, "%s", strerror(-result));
    guarded_path_free(&guarded);
    return result ? FAIL(error, "cannot write %.600s: %.400s", path, reason.text) : 0;
}

struct save_job {
    struct buffer path, text;
    bool replaced;
    int result;
    struct error error;
};

static void save(void *argument)
{
    struct save_job *job = argument;
    job->replaced = access(job->path.data, F_OK) == 0;
    job->result = make_directories(job->path.data, &job->error);
    if (job->result == 0)
        job->result = write_file(job->path.data, &job->text, &job->error);
}

static void free_job(void *argument)
{
    struct save_job *job = argument;
    buffer_free(&job->path);
    buffer_free(&job->text);
    free(job);
}

int mark_store_save(const char *name, const struct saved_mark *mark, bool *replaced,
                    struct error *error)
{
    struct save_job *job = xcalloc(1, sizeof *job);
    mark_json_write(&job->text, mark);
    job->result = mark_store_append_path(&job->path, name, &job->error);
    if (job->result == 0 && !io_thread_call(save, free_job, job, NO_TIMEOUT))
        return FAIL(error, "the directory of baselines is not answering, so '%s' is not saved",
                    name);
    int result = job->result;
    *replaced = job->replaced;
    *error = job->error;
    free_job(job);
    return result;
}

static int fail_on(const char *name, const char *path, int fault, struct error *error)
{
    if (fault == ENOENT)
        return FAIL(error, "no baseline '%s' is saved in %.*s; --marks lists those that are", name,
                    (int)(strrchr(path, '/') - path), path);
    return FAIL(error, "%.800s: %s", path, strerror(fault));
}

static int load(const char *name, const char *path, struct saved_mark *mark, struct error *error)
{
    struct stat status = {0};
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error, "cannot use %.800s: it is no regular file", path);
    struct buffer text = {0};
    struct error reason;
    if (mark_json_check_size((uint64_t)status.st_size, &reason))
        return FAIL(error, "cannot use %.700s: %.256s", path, reason.text);
    int result = buffer_read_file(&text, path);
    if (result)
        result = fail_on(name, path, -result, error);
    else if (mark_json_read(mark, buffer_text(&text), &reason))
        result = FAIL(error, "cannot use %.700s: %.256s", path, reason.text);
    buffer_free(&text);
    return result;
}

int mark_store_load(const char *name, struct saved_mark *mark, struct error *error)
{
    struct buffer path = {0};
    int result =
        mark_store_append_path(&path, name, error) ? -1 : load(name, path.data, mark, error);
    buffer_free(&path);
    return result;
}

static int remove_file(const char *name, const char *path, struct error *error)
{
    struct stat status;
    if (lstat(path, &status))
        return fail_on(name, path, errno, error);
    struct guarded_path guarded;
    struct error reason;
    int result = 0;
    if (guard_directory_of(&guarded, path, &reason))
        result = FAIL(error, "cannot remove %.600s: %.400s", path, reason.text);
    else if (unlink(guarded.path.data))
        result = fail_on(name, path, errno, error);
    guarded_path_free(&guarded);
    return result;
}

int mark_store_remove(const char *name, struct error *error)
{
    struct buffer path = {0};
    int result =
        mark_store_append_path(&path, name, error) ? -1 : remove_file(name, path.data, error);
    buffer_free(&path);
    return result;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(a, b);
}

static void add_name(struct mark_names *names, const char *file)
{
    struct error unused;
    char name[MARK_NAME_SIZE];
    if (!text_matches("*" EXTENSION, file) || strlen(file) - strlen(EXTENSION) >= sizeof name)
        return;
    snprintf(name, sizeof name, "%.*s", (int)(strlen(file) - strlen(EXTENSION)), file);
    if (mark_check_name(name, &unused) == 0)
        memcpy(APPEND(names->list, names->count, names->capacity), name, sizeof name);
}

int mark_store_list(struct mark_names *names, struct error *error)
{
    struct buffer path = {0};
    if (append_directory(&path, error))
        return -1;
    DIR *directory = opendir(path.data);
    int result = directory || errno == ENOENT
                     ? 0
                     : FAIL(error, "cannot read %.800s: %s", path.data, strerror(errno));
    buffer_free(&path);
    if (!directory)
        return result;
    for (const struct dirent *entry; (entry = readdir(directory));)
        add_name(names, entry->d_name);
    closedir(directory);
    if (names->count > 1)
        qsort(names->list, names->count, sizeof *names->list, compare_names);
    return 0;
}
