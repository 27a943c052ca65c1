// This program does not link the library, so closing the plugin unloads it.

#include <dlfcn.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "support/check.hpp"
#include "support/threads.hpp"

using namespace test;

namespace {

bool is_mapped() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/libgramian") != std::string::npos) return true;
  }
  return false;
}

}  // namespace

TEST(unloading_leaves_no_code_threads_or_fork_handlers) {
  for (int round = 0; round < 3; ++round) {
    void* plugin = dlopen(GRAMIAN_PLUGIN, RTLD_NOW);
    if (!plugin) fail(HERE("dlopen"), dlerror());
    CHECK(is_mapped());
    CHECK(reinterpret_cast<double (*)()>(dlsym(plugin, "plugin_mean"))() == 2);
    const auto with_pool = running_threads();
    CHECK(dlclose(plugin) == 0);
    CHECK(!is_mapped());
    // The kernel lists a thread for a moment after it has been joined.
    for (int wait = 0; wait < 1000 && running_threads() != with_pool - 2; ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    CHECK(running_threads() == with_pool - 2);
  }
  CHECK(succeeds_in_child([] { std::_Exit(0); }));
}
