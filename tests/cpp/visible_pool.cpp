// pthreadpool is built without TSan, which therefore misses the order that it promises: a loop's tasks come
// after its start and before its end. This shows TSan that much, and no order among the tasks.
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace {

using Task = void (*)(void* context, std::size_t index);

// The pool serves one loop at a time.
std::atomic<Task> started = nullptr;
std::atomic<int> ended = 0;

void run_task(void* context, std::size_t index) {
  started.load(std::memory_order_acquire)(context, index);
  ended.fetch_add(1, std::memory_order_release);
}

}  // namespace

// The names are those of the linker's `--wrap`.
void real_loop(void* pool, Task task, void* context, std::size_t count,
               std::uint32_t flags) asm("__real_pthreadpool_parallelize_1d");
void visible_loop(void* pool, Task task, void* context, std::size_t count,
                  std::uint32_t flags) asm("__wrap_pthreadpool_parallelize_1d");

void visible_loop(void* pool, Task task, void* context, std::size_t count, std::uint32_t flags) {
  started.store(task, std::memory_order_release);
  real_loop(pool, run_task, context, count, flags);
  static_cast<void>(ended.load(std::memory_order_acquire));
}
