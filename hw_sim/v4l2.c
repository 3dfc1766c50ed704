/* A USB camera behind /dev/full, for programs started with this library in LD_PRELOAD.
 *
 * It offers YUYV and MJPEG at 160x96 and 30 fps. The folder $V4L2_SIM holds its pictures, "YUYV" and "MJPG",
 * its current "format", and a "script" with a letter for each buffer after a start, the last of which repeats:
 * g(ood), e(mpty), f(lagged as bad), t(runcated), s(talled for ever).
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

enum { WIDTH = 160, HEIGHT = 96, FPS = 30, BUFFERS = 4, LENGTH = 1 << 16 };

static char *memory[BUFFERS], queued[BUFFERS], script[256];
static size_t sent;
static double due;

static int is_camera(int fd) {
    struct stat status;
    return fd >= 0 && !fstat(fd, &status) && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 7);
}

static size_t transfer(const char *name, void *data, size_t size, int write) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%.8s", getenv("V4L2_SIM"), name);
    FILE *file = fopen(path, write ? "w" : "r");
    size = write ? fwrite(data, 1, size, file) : fread(data, 1, size, file);
    fclose(file);
    return size;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static int dequeue(int fd, struct v4l2_buffer *buffer) {
    char step = script[sent], format[5] = "", *slot;
    while (step == 's' || now() < due || !(slot = memchr(queued, 1, BUFFERS))) {
        if (fcntl(fd, F_GETFL) & O_NONBLOCK) return EAGAIN;
        usleep(1000);
    }
    sent += script[sent + 1] != 0;
    due = now() + 1.0 / FPS;
    *slot = 0;
    buffer->index = slot - queued;
    transfer("format", format, 4, 0);
    size_t size = transfer(format, memory[buffer->index], LENGTH, 0);
    buffer->bytesused = step == 'e' ? 0 : step == 't' ? 40 : size;
    buffer->flags = step == 'f' ? V4L2_BUF_FLAG_ERROR : 0;
    buffer->timestamp = (struct timeval){(long)due, (due - (long)due) * 1e6};
    return 0;
}

static int answer(int fd, unsigned request, void *argument) {
    struct v4l2_pix_format *picture = &((struct v4l2_format *)argument)->fmt.pix;
    struct v4l2_buffer *buffer = argument;
    switch (request) {
    case VIDIOC_QUERYCAP:
        *(struct v4l2_capability *)argument =
            (struct v4l2_capability){.capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
        return 0;
    case VIDIOC_S_FMT: /* like a driver, it answers a format that it lacks with the one that it has */
        if (picture->pixelformat == V4L2_PIX_FMT_YUYV || picture->pixelformat == V4L2_PIX_FMT_MJPEG)
            transfer("format", &picture->pixelformat, 4, 1);
        /* fall through */
    case VIDIOC_G_FMT:
        *picture = (struct v4l2_pix_format){.width = WIDTH, .height = HEIGHT, .field = V4L2_FIELD_NONE};
        transfer("format", &picture->pixelformat, 4, 0);
        return 0;
    case VIDIOC_G_INPUT: *(int *)argument = 0; return 0;
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, FPS};
        return 0;
    case VIDIOC_REQBUFS: ((struct v4l2_requestbuffers *)argument)->count = BUFFERS; return 0;
    case VIDIOC_QUERYBUF: buffer->length = LENGTH; buffer->m.offset = buffer->index * LENGTH; return 0;
    case VIDIOC_QBUF: queued[buffer->index] = 1; return 0;
    case VIDIOC_STREAMON: sent = 0; script[transfer("script", script, sizeof script - 1, 0)] = 0; return 0;
    case VIDIOC_DQBUF: return dequeue(fd, buffer);
    case VIDIOC_ENUMINPUT:
    case VIDIOC_STREAMOFF: return 0;
    default: return ENOTTY;
    }
}

int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (!is_camera(fd)) return syscall(SYS_ioctl, fd, request, argument);
    int error = answer(fd, request, argument);
    return error ? (errno = error, -1) : 0;
}

void *mmap64(void *address, size_t length, int protection, int flags, int fd, off64_t offset) {
    if (!is_camera(fd)) return (void *)syscall(SYS_mmap, address, length, protection, flags, fd, offset);
    return memory[offset / LENGTH] = mmap64(NULL, length, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset) {
    return mmap64(address, length, protection, flags, fd, offset);
}
