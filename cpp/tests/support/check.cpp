// Runs the tests whose file or name contains the argument, or all of them.

#include "support/check.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace test {
namespace {

struct Test {
  std::string file, name;
  void (*body)();
};

std::vector<Test>& tests() {
  static std::vector<Test> all;
  return all;
}

thread_local std::vector<std::string> contexts;

void print_contexts() {
  for (const std::string& context : contexts) std::printf("  with %s\n", context.c_str());
}

}  // namespace

bool add(const char* file, const char* name, void (*body)()) {
  tests().push_back({file, name, body});
  return true;
}

void fail(Place place, const std::string& why) {
  std::printf("%s:%d: %s\n  %s\n", place.file, place.line, place.text, why.c_str());
  print_contexts();
  std::_Exit(EXIT_FAILURE);
}

void skip(const char* why) {
  std::printf("  skipped: %s\n", why);
  std::_Exit(EXIT_SUCCESS);
}

void Context::push(std::string text) { contexts.push_back(std::move(text)); }
Context::~Context() { contexts.pop_back(); }

void check_close(Place place, double actual, long double expected, double tolerance,
                 long double floor) {
  if (std::isnan(actual) && std::isnan(expected)) return;
  if (std::abs(actual - expected) <= tolerance * std::max(std::abs(expected), floor)) return;
  char text[80];
  std::snprintf(text, sizeof text, "%.17g should be %.17Lg", actual, expected);
  fail(place, text);
}

bool succeeds_in_child(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    body();
    std::exit(EXIT_SUCCESS);
  }
  int status = -1;
  waitpid(child, &status, 0);
  if (status != -1 && WIFSIGNALED(status)) std::printf("  ended by signal %d\n", WTERMSIG(status));
  return status == 0;
}

}  // namespace test

int main(int count, char** arguments) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  unsetenv("GRAMIAN_ISA");
  // Odd, and the same on every machine.
  setenv("GRAMIAN_NUM_THREADS", "3", 1);
  const std::string wanted = count > 1 ? arguments[1] : "";
  int ran = 0, failed = 0;
  for (const auto& each : test::tests()) {
    if ((each.file + " " + each.name).find(wanted) == std::string::npos) continue;
    const bool passed = test::succeeds_in_child(each.body);
    std::printf("%s %s\n", passed ? "ok    " : "FAILED", each.name.c_str());
    ++ran;
    failed += !passed;
  }
  return ran > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
