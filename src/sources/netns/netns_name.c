#include "sources/netns/netns_name.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <json.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sources/kernel/namespace.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

#define HEX "0123456789abcdef"

enum { ID_LENGTH = 64, SHORT_ID_LENGTH = 12, UUID_LENGTH = 36, LARGEST_FILE = 16 << 20 };

struct search {
    const char *root, *cgroup;
    const char *rest;       /* of the cgroup's path, after what told the runtime */
    char id[ID_LENGTH + 1]; /* the container's, if one stands there */
    struct buffer name, path;
};

/* A user's own storage may hold anything, such as a pipe or a link to a device. */
static json_object *read_json(const char *path)
{
    struct stat file;
    if (lstat(path, &file) || !S_ISREG(file.st_mode) || file.st_size > LARGEST_FILE)
        return NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    if (descriptor < 0)
        return NULL;
    char *text = xcalloc((size_t)file.st_size + 1, 1);
    json_object *json =
        read(descriptor, text, (size_t)file.st_size) > 0 ? json_tokener_parse(text) : NULL;
    close(descriptor);
    free(text);
    return json;
}

static json_object *read_json_in(struct search *search, const char *before, const char *middle,
                                 const char *after)
{
    buffer_clear(&search->path);
    buffer_printf(&search->path, "%s%s%s%s", search->root, before, middle, after);
    return read_json(search->path.data);
}

static json_object *member(json_object *object, const char *key)
{
    json_object *value = NULL;
    return json_object_object_get_ex(object, key, &value) ? value : NULL;
}

static const char *text_of(json_object *value)
{
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

static size_t length_of(json_object *value)
{
    return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 0;
}

static void name_pod(struct search *search, json_object *config, const char *namespace_key,
                     const char *name_key)
{
    json_object *annotations = member(config, "annotations");
    const char *name = text_of(member(annotations, name_key));
    if (name[0])
        buffer_printf(&search->name, "%s/%s", text_of(member(annotations, namespace_key)), name);
    json_object_put(config);
}

static void ask_containerd(struct search *search)
{
    name_pod(search,
             read_json_in(search, "/run/containerd/io.containerd.runtime.v2.task/k8s.io/",
                          search->id, "/config.json"),
             "io.kubernetes.cri.sandbox-namespace", "io.kubernetes.cri.sandbox-name");
}

static void ask_crio(struct search *search)
{
    name_pod(search,
             read_json_in(search, "/run/containers/storage/overlay-containers/", search->id,
                          "/userdata/config.json"),
             "io.kubernetes.cri-o.Namespace", "io.kubernetes.cri-o.KubeName");
}

static void ask_docker(struct search *search)
{
    json_object *config =
        read_json_in(search, "/var/lib/docker/containers/", search->id, "/config.v2.json");
    const char *name = text_of(member(config, "Name"));
    buffer_puts(&search->name, name + (name[0] == '/'));
    json_object_put(config);
}

static void search_storage(struct search *search, const char *storage)
{
    static const char *const lists[] = {
        "/overlay-containers/containers.json", "/overlay-containers/volatile-containers.json",
        "/vfs-containers/containers.json",     "/vfs-containers/volatile-containers.json",
        "/btrfs-containers/containers.json",   "/zfs-containers/containers.json"};
    for (size_t i = 0; i < COUNT_OF(lists) && !search->name.length; i++) {
        json_object *list = read_json_in(search, storage, "/containers/storage", lists[i]);
        for (size_t at = 0; at < length_of(list) && !search->name.length; at++) {
            json_object *container = json_object_array_get_idx(list, at);
            json_object *names = member(container, "names");
            if (strcmp(text_of(member(container, "id")), search->id) == 0 && length_of(names))
                buffer_puts(&search->name, text_of(json_object_array_get_idx(names, 0)));
        }
        json_object_put(list);
    }
}

/* A rootless container is in its user's slice. Only the local file of users is asked. */
static void ask_podman(struct search *search)
{
    search_storage(search, "/var/lib");
    const char *slice = strstr(search->cgroup, "/user-");
    FILE *users = slice && !search->name.length ? fopen("/etc/passwd", "re") : NULL;
    if (!users)
        return;
    char room[1024];
    struct passwd user;
    for (struct passwd *found; fgetpwent_r(users, &user, room, sizeof room, &found) == 0;) {
        char storage[PATH_MAX];
        snprintf(storage, sizeof storage, "%s/.local/share", user.pw_dir);
        if (user.pw_uid == strtoul(slice + strlen("/user-"), NULL, 10))
            search_storage(search, storage);
    }
    fclose(users);
}

static void take_from_path(struct search *search)
{
    buffer_append(&search->name, search->rest, strcspn(search->rest, "/"));
}

/* systemd writes a dash in a unit's name as \x2d. */
static void take_from_unit(struct search *search)
{
    const char *end = search->rest + strcspn(search->rest, "/");
    const char *dot = memrchr(search->rest, '.', (size_t)(end - search->rest));
    for (const char *at = search->rest; at < (dot ? dot : end); at++) {
        bool is_dash = strncmp(at, "\\x2d", 4) == 0;
        buffer_append(&search->name, is_dash ? "-" : at, 1);
        at += is_dash ? 3 : 0;
    }
}

/* Whatever the runtime, the kubelet keeps a pod's logs in NAMESPACE_NAME_UID. */
static void ask_kubelet(struct search *search)
{
    char uid[UUID_LENGTH + 1] = "";
    const char *at = strstr(search->cgroup, "kubepods");
    while (at && (at = strstr(at + 1, "pod")) && strspn(at + 3, HEX "-_") < ID_LENGTH / 2)
        continue;
    for (size_t i = 0; at && i < UUID_LENGTH && at[3 + i] && strchr(HEX "-_", at[3 + i]); i++)
        uid[i] = (char)(at[3 + i] == '_' ? '-' : at[3 + i]);
    buffer_clear(&search->path);
    buffer_printf(&search->path, "%s/var/log/pods", search->root);
    DIR *pods = uid[0] ? opendir(search->path.data) : NULL;
    for (const struct dirent *entry; pods && !search->name.length && (entry = readdir(pods));) {
        const char *first = strchr(entry->d_name, '_');
        const char *last = strrchr(entry->d_name, '_');
        if (first != last && strcmp(last + 1, uid) == 0)
            buffer_printf(&search->name, "%.*s/%.*s", (int)(first - entry->d_name), entry->d_name,
                          (int)(last - first - 1), first + 1);
    }
    if (pods)
        closedir(pods);
}

static void ask_any_cri(struct search *search)
{
    ask_containerd(search);
    if (!search->name.length)
        ask_crio(search);
}

/* The first that fits is taken, so a container comes before the machine that it runs in. */
static const struct runtime {
    const char *sign, *name;
    void (*ask)(struct search *search);
    bool has_id; /* after its sign; a pod's without one is anywhere later */
} runtimes[] = {
    {"cri-containerd-", "containerd", ask_containerd, true},
    {"cri-containerd:", "containerd", ask_containerd, true},
    {"crio-", "cri-o", ask_crio, true},
    {"libpod-", "podman", ask_podman, true},
    {"kubepods", "kubernetes", ask_any_cri, false},
    {"docker-", "docker", ask_docker, true},
    {"/docker/", "docker", ask_docker, true},
    {"/lxc.payload.", "lxc", take_from_path, false},
    {"/lxc.payload/", "lxc", take_from_path, false},
    {"/lxc/", "lxc", take_from_path, false},
    {"/systemd-nspawn@", "nspawn", take_from_unit, false},
    {"/machine.slice/machine-", "nspawn", take_from_unit, false},
};

static bool fits(struct search *search, const struct runtime *runtime)
{
    const char *sign = strstr(search->cgroup, runtime->sign);
    if (!sign)
        return false;
    search->rest = sign + strlen(runtime->sign);
    const char *id = search->rest;
    while (!runtime->has_id && *id && strspn(id, HEX) != ID_LENGTH)
        id++;
    text_copy(search->id, sizeof search->id, strspn(id, HEX) == ID_LENGTH ? id : "");
    return search->id[0] || !runtime->has_id;
}

struct netns_name container_of_cgroup(const char *cgroup, const char *root)
{
    struct netns_name named = {.runtime = ""};
    char *lines = xstrdup(cgroup);
    struct search search = {.root = root};
    for (char *rest = lines; !named.runtime[0] && (search.cgroup = strsep(&rest, "\n"));) {
        for (size_t i = 0; i < COUNT_OF(runtimes) && !named.runtime[0]; i++) {
            if (!fits(&search, &runtimes[i]))
                continue;
            named.runtime = runtimes[i].name;
            ask_kubelet(&search);
            if (!search.name.length)
                runtimes[i].ask(&search);
        }
    }
    named.is_settled = search.name.length > 0;
    /* A runtime's files may have been moved, or be closed to this user. */
    if (!named.is_settled && named.runtime[0])
        buffer_printf(&search.name, "%.*s", SHORT_ID_LENGTH, search.id);
    text_copy_ends(named.container, sizeof named.container, buffer_text(&search.name));
    buffer_free(&search.name);
    buffer_free(&search.path);
    free(lines);
    return named;
}

/* Runtimes mount a container's namespace there too, under a name that ends in a random UUID. */
static bool is_random(const char *name)
{
    size_t length = strlen(name);
    return length >= UUID_LENGTH && strspn(name + length - UUID_LENGTH, HEX "-") == UUID_LENGTH;
}

struct netns_name netns_name_of(const struct found_netns *found)
{
    struct netns_name named = {.runtime = ""};
    struct buffer cgroup = {0};
    /* The host's is never named after a container that shares it. */
    for (size_t i = 0; i < NETNS_PIDS && found->pids[i] > 1 && !named.container[0]; i++)
        if (buffer_read_file(&cgroup, format_short("/proc/%d/cgroup", found->pids[i]).text) == 0)
            named = container_of_cgroup(buffer_text(&cgroup), "");
    buffer_free(&cgroup);

    const char *given = found->mount ? namespace_name_in(found->mount) : NULL;
    if (given && !(is_random(given) && named.container[0]))
        text_copy_ends(named.name, sizeof named.name, given);
    else if (named.container[0])
        text_copy_ends(named.name, sizeof named.name, named.container);
    else if (found->inode)
        snprintf(named.name, sizeof named.name, "net:[%" PRIu64 "]", found->inode);
    else
        snprintf(named.name, sizeof named.name, "pid:%d", found->pids[0]);
    return named;
}

bool netns_name_matches(const struct netns_name *name, const char *pattern)
{
    const char *slash = strchr(name->container, '/');
    const char *const names[] = {name->name, name->container, slash ? slash + 1 : ""};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i][0] && (strcmp(pattern, names[i]) == 0 || fnmatch(pattern, names[i], 0) == 0))
            return true;
    return false;
}
