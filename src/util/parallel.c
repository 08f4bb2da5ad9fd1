#include "util/parallel.h"

#include "util/array.h"
#include "util/units.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

uint32_t get_cpu_count(void) {
#ifdef __linux__
    cpu_set_t affinity;
    if (sched_getaffinity(0, sizeof affinity, &affinity) == 0)
        return (uint32_t)CPU_COUNT(&affinity);
#endif
    const long online_count = sysconf(_SC_NPROCESSORS_ONLN);
    return online_count > 0 ? (uint32_t)online_count : 1;
}

struct thread_job {
    void (*work)(void *context);
    void *context;
};

static void *run_thread_job(void *argument) {
    const struct thread_job *job = argument;
    job->work(job->context);
    return nullptr;
}

void run_in_parallel(uint32_t thread_count, void (*work)(void *context), void *context) {
    struct thread_job job = {work, context};
    pthread_t *threads = nullptr;
    uint32_t started_count = 0;
    if (thread_count > 1 && ARRAY_NEW(threads, thread_count - 1))
        while (started_count < thread_count - 1 &&
               pthread_create(&threads[started_count], nullptr, run_thread_job, &job) == 0)
            started_count++;
    work(context);
    while (started_count > 0)
        pthread_join(threads[--started_count], nullptr);
    free(threads);
}

struct step_queue {
    parallel_step *step;
    void *context;
    uint32_t step_count;
    atomic_uint next_index;
    pthread_mutex_t lock; /* guards the rest */
    uint32_t failed_index;
    struct error *error;
};

static void run_queued_steps(void *context) {
    struct step_queue *queue = context;
    struct error error;
    for (uint32_t index; (index = queue->next_index++) < queue->step_count;) {
        if (queue->step(queue->context, index, &error))
            continue;
        pthread_mutex_lock(&queue->lock);
        if (index < queue->failed_index) {
            queue->failed_index = index;
            *queue->error = error;
        }
        pthread_mutex_unlock(&queue->lock);
    }
}

bool run_parallel_steps(uint32_t thread_count, uint32_t step_count, parallel_step *step,
                        void *context, struct error *error) {
    struct step_queue queue = {step,       context, step_count, 0, PTHREAD_MUTEX_INITIALIZER,
                               step_count, error};
    run_in_parallel(MIN(thread_count, step_count), run_queued_steps, &queue);
    return queue.failed_index == step_count;
}
