#include "base/worker.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "base/mutex.h"

namespace epochal {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::years kForever{100};  // A longer delay could overflow the clock.

struct LaneSettings {
  const char* thread_name;
  size_t most_threads;
};

// Ticks and flushes mostly wait for a disk or for etcd. The others take a core and memory.
constexpr std::array<LaneSettings, 5> kLanes = {{{"epochal-tick", 16},
                                                 {"epochal-flush", 16},
                                                 {"epochal-image", 4},
                                                 {"epochal-spill", 2},
                                                 {"epochal-merge", 4}}};

}  // namespace

// All but `task` and `period` is guarded by the pool's mutex.
struct Worker::Job {
  using Queue = std::multimap<Clock::time_point, Job*>;

  const std::function<void()> task;
  const std::optional<std::chrono::milliseconds> period;
  Clock::time_point due = Clock::time_point::max();
  bool asked = false;
  bool running = false;
  bool stopped = false;
  // The job's entry is in the queue, or else kept here, so that waking allocates nothing.
  Queue::iterator queued{};
  Queue::node_type entry{};
};

// One idle thread watches the queue. When it takes a job, another takes over, and is started if
// need be.
class Worker::Pool {
 public:
  static std::shared_ptr<Pool> Of(Lane lane) {
    struct Registry {
      Mutex mutex;
      std::array<std::weak_ptr<Pool>, kLanes.size()> pools ABSL_GUARDED_BY(mutex);
    };
    static Registry* const registry = new Registry;
    const MutexLock lock(registry->mutex);
    std::weak_ptr<Pool>& known = registry->pools[static_cast<size_t>(lane)];
    std::shared_ptr<Pool> pool = known.lock();
    if (pool == nullptr || pool->process_ != getpid()) {  // A fork leaves the threads behind.
      known = pool = std::make_shared<Pool>(kLanes[static_cast<size_t>(lane)]);
    }
    return pool;
  }

  explicit Pool(LaneSettings settings) : settings_(settings) {
    const MutexLock lock(mutex_);
    StartThread();
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  ~Pool() {
    MutexLock lock(mutex_);
    closing_ = true;
    queue_changed_.NotifyAll();
    watch_vacant_.NotifyAll();
    std::vector<std::thread> threads = std::move(threads_);
    lock.Unlock();
    for (std::thread& thread : threads) thread.join();
  }

  void Add(Job& job) {
    const MutexLock lock(mutex_);
    job.entry = queue_.extract(queue_.emplace(job.due, &job));
    if (job.period) RunBy(Clock::now() + *job.period, job);
  }

  void Wake(Job& job, Clock::time_point due) {
    const MutexLock lock(mutex_);
    if (job.stopped) return;
    job.asked = true;
    RunBy(due, job);
  }

  // Returns whether a run was asked for and has not been made.
  bool Stop(Job& job) {
    const MutexLock lock(mutex_);
    job.stopped = true;
    if (!job.entry) job.entry = queue_.extract(job.queued);
    while (job.running) run_ended_.Wait(mutex_);
    return std::exchange(job.asked, false);
  }

 private:
  void RunBy(Clock::time_point due, Job& job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    job.due = std::min(job.due, due);
    if (job.running || job.stopped || job.due == Clock::time_point::max()) return;
    if (!job.entry) job.entry = queue_.extract(job.queued);
    job.entry.key() = job.due;
    job.queued = queue_.insert(std::exchange(job.entry, {}));
    if (job.queued == queue_.begin()) queue_changed_.NotifyOne();
    FindWatcher();
  }

  void FindWatcher() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (watched_ || queue_.empty()) return;
    if (idle_ > 0) return watch_vacant_.NotifyOne();
    try {
      if (threads_.size() < settings_.most_threads) StartThread();
    } catch (const std::exception&) {
      return;  // The job then waits for one of the threads that there are.
    }
  }

  void StartThread() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    threads_.emplace_back([this] { Serve(); });
    ++idle_;
  }

  void Serve() {
    pthread_setname_np(pthread_self(), settings_.thread_name);
    MutexLock lock(mutex_);
    while (Job* job = AwaitJob()) {
      --idle_;
      job->entry = queue_.extract(job->queued);
      job->due = Clock::time_point::max();
      job->asked = false;
      job->running = true;
      FindWatcher();
      lock.Unlock();
      job->task();
      lock.Lock();
      job->running = false;
      ++idle_;
      RunBy(job->period ? Clock::now() + *job->period : job->due, *job);
      run_ended_.NotifyAll();
    }
  }

  // Null once the pool closes.
  Job* AwaitJob() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    while (watched_ && !closing_) watch_vacant_.Wait(mutex_);
    watched_ = true;
    while (!closing_) {
      const Clock::time_point due =
          queue_.empty() ? Clock::time_point::max() : queue_.begin()->first;
      if (due <= Clock::now()) break;
      queue_changed_.Wait(mutex_, due);
    }
    watched_ = false;
    return closing_ ? nullptr : queue_.begin()->second;
  }

  const LaneSettings settings_;
  const pid_t process_ = getpid();

  Mutex mutex_;
  CondVar queue_changed_;
  CondVar watch_vacant_;
  CondVar run_ended_;
  Job::Queue queue_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::thread> threads_ ABSL_GUARDED_BY(mutex_);
  size_t idle_ ABSL_GUARDED_BY(mutex_) = 0;
  bool watched_ ABSL_GUARDED_BY(mutex_) = false;
  bool closing_ ABSL_GUARDED_BY(mutex_) = false;
};

Worker::Worker(Lane lane, std::function<void()> task,
               std::optional<std::chrono::milliseconds> period)
    : pool_(Pool::Of(lane)), job_(new Job{std::move(task), period}) {
  pool_->Add(*job_);
}

Worker::~Worker() { Stop(); }

void Worker::Wake(std::chrono::microseconds delay) noexcept {
  pool_->Wake(*job_, Clock::now() + std::min<std::chrono::microseconds>(delay, kForever));
}

void Worker::Stop() {
  if (pool_->Stop(*job_)) job_->task();
}

}  // namespace epochal
