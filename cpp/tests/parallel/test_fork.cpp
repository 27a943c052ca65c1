#include <atomic>
#include <thread>

#include "support/check.hpp"
#include "support/sample.hpp"
#include "support/threads.hpp"

using namespace test;

// Another thread is fitting all the while, so some forks find the pool's lock held.
TEST(a_child_of_fork_gets_threads_of_its_own) {
  const Sample sample = numeric_sample(9000, 30);
  const Doubles expected = sample.fit().estimates().t_values;
  std::atomic<bool> done = false;
  std::thread busy([&] {
    while (!done) sample.fit();
  });
  for (int child = 0; child < 20; ++child) {
    CHECK(succeeds_in_child([&] {
      CHECK(same_bits(sample.fit().estimates().t_values, expected));
      CHECK(running_threads() == 3);
    }));
  }
  done = true;
  busy.join();
}
