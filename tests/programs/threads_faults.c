/* Threads that get stuck, or ask for too much. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

#include "tests/programs/scenario.h"

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t right = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t gate;
static sem_t items;
static volatile int flag;

static pthread_t start(void* (*body)(void*)) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, body, NULL) == 0);
  return thread;
}

static void* right_then_left(void* unused) {
  pthread_mutex_lock(&right);
  pthread_mutex_lock(&left); /* @second_left */
  pthread_mutex_unlock(&left);
  pthread_mutex_unlock(&right);
  return unused;
}

static void lock_order(void) {
  const pthread_t thread = start(right_then_left);
  pthread_mutex_lock(&left);
  pthread_mutex_lock(&right); /* @second_right */
  pthread_mutex_unlock(&right);
  pthread_mutex_unlock(&left);
  pthread_join(thread, NULL);
}

static void* await_signal(void* unused) {
  pthread_mutex_lock(&left);
  pthread_cond_wait(&ready, &left); /* @signal */
  return unused;
}

static void* await_others(void* unused) {
  pthread_barrier_wait(&gate);
  return unused;
}

static void* await_post(void* unused) {
  sem_wait(&items);
  return unused;
}

static void* await_readers(void* unused) {
  pthread_rwlock_wrlock(&table);
  return unused;
}

static void* await_self(void* unused) {
  pthread_mutex_lock(&right);
  pthread_mutex_lock(&right);
  return unused;
}

static void every_wait(void) {
  pthread_barrier_init(&gate, NULL, 3);
  sem_init(&items, 0, 0);
  pthread_rwlock_rdlock(&table);
  const pthread_t first = start(await_signal);
  start(await_others);
  start(await_others);
  start(await_post);
  start(await_readers);
  start(await_self);
  pthread_join(first, NULL); /* @join */
}

static void* poll_under_mutex(void* unused) {
  for (int seen = 0; !seen;) {
    pthread_mutex_lock(&left);
    seen = flag;
    pthread_mutex_unlock(&left);
  }
  return unused;
}

static void endless_polling(void) {
  start(poll_under_mutex);
  start(poll_under_mutex);
  poll_under_mutex(NULL);
}

static void* keep_trying(void* unused) {
  while (pthread_mutex_trylock(&left) != 0) { /* @try */
  }
  return unused;
}

static void endless_trying(void) {
  pthread_mutex_lock(&left);
  pthread_join(start(keep_trying), NULL);
}

static void too_many(void) {
  sem_init(&items, 0, 0);
  pthread_t thread = start(await_post);
  EXPECT(pthread_create(&thread, NULL, await_post, NULL) == EAGAIN);
  sem_post(&items);
  pthread_join(thread, NULL);
  start(await_post);
}

static void large_stack(void) {
  sem_init(&items, 0, 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 96 << 20);
  pthread_t thread;
  EXPECT(pthread_create(&thread, &attributes, await_post, NULL) == 0); /* @large */
  pthread_join(thread, NULL);
}

int main(int argc, char** argv) {
  SCENARIO(lock_order);
  SCENARIO(every_wait);
  SCENARIO(endless_polling);
  SCENARIO(endless_trying);
  SCENARIO(too_many);
  SCENARIO(large_stack);
  return no_scenario(argc, argv);
}
