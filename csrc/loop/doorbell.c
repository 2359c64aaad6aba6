#include "loop/doorbell.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "loop/signal_word.h"

enum { NS_PER_SECOND = 1000000000 };

void doorbell_ring(doorbell *bell) {
    if (atomic_load(&bell->state) >= SIGNAL_SET) return;
    uint32_t before = signal_set(&bell->state);
    if (before == SIGNAL_ASLEEP) os_wake(&bell->state, 1);
    if (before < SIGNAL_SET && atomic_load(&bell->has_descriptors)) eventfd_write(bell->ring_fd, 1);
}

void doorbell_mute(doorbell *bell) { atomic_store(&bell->state, SIGNAL_SET); }

void doorbell_set_alarm(doorbell *bell, uint64_t deadline_ns) {
    if (!bell->has_descriptors || deadline_ns == bell->alarm_ns) return;
    bell->alarm_ns = deadline_ns;
    struct itimerspec setting = {0};
    if (deadline_ns != OS_FOREVER)
        setting.it_value = (struct timespec){(time_t)(deadline_ns / NS_PER_SECOND),
                                             (long)(deadline_ns % NS_PER_SECOND)};
    timerfd_settime(bell->timer_fd, TFD_TIMER_ABSTIME, &setting, NULL);
}

void doorbell_reset(doorbell *bell, uint64_t deadline_ns) {
    eventfd_t rings;
    if (bell->has_descriptors) eventfd_read(bell->ring_fd, &rings);
    doorbell_set_alarm(bell, deadline_ns);
    /* The owner looks for work next. Under qemu-user that load can overtake a mere store. */
    atomic_exchange(&bell->state, SIGNAL_CLEAR);
}

void doorbell_wait(doorbell *bell, uint64_t deadline_ns) {
    signal_wait(&bell->state, deadline_ns, true);
}

static void close_descriptors(const doorbell *bell) {
    int cause = errno;
    const int all[] = {bell->poll_fd, bell->ring_fd, bell->timer_fd};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i] >= 0) close(all[i]);
    errno = cause;
}

static bool watch(const doorbell *bell, int fd) {
    return fd >= 0 && epoll_ctl(bell->poll_fd, EPOLL_CTL_ADD, fd,
                                &(struct epoll_event){.events = EPOLLIN}) == 0;
}

int doorbell_descriptor(doorbell *bell) {
    if (bell->has_descriptors) return bell->poll_fd;
    bell->alarm_ns = OS_FOREVER;
    bell->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    /* It starts out rung, for what was posted before it existed. */
    bell->ring_fd = eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
    bell->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (bell->poll_fd < 0 || !watch(bell, bell->ring_fd) || !watch(bell, bell->timer_fd)) {
        close_descriptors(bell);
        return -1;
    }
    atomic_store(&bell->has_descriptors, true);
    return bell->poll_fd;
}

void doorbell_renew(doorbell *bell) {
    if (!bell->has_descriptors) return;
    int known = bell->poll_fd;
    doorbell_close(bell);
    if (doorbell_descriptor(bell) < 0 || bell->poll_fd == known) return;
    /* One of the three may have taken the number that the host knows. */
    int *usurper = bell->ring_fd == known    ? &bell->ring_fd
                   : bell->timer_fd == known ? &bell->timer_fd
                                             : NULL;
    if (usurper != NULL) *usurper = fcntl(known, F_DUPFD_CLOEXEC, 0);
    dup3(bell->poll_fd, known, O_CLOEXEC);
    close(bell->poll_fd);
    bell->poll_fd = known;
}

void doorbell_close(doorbell *bell) {
    if (atomic_exchange(&bell->has_descriptors, false)) close_descriptors(bell);
}
