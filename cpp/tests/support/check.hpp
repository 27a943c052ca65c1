// The test framework. Each test runs in a process of its own, which the first failed check ends.
#pragma once

#include <functional>
#include <sstream>
#include <string>
#include <vector>

#define TEST(name)                                                                        \
  static void name();                                                                     \
  [[maybe_unused]] static const bool name##_is_listed = test::add(__FILE__, #name, name); \
  static void name()

#define HERE(text) \
  test::Place { __FILE__, __LINE__, text }
#define CHECK(...) ((__VA_ARGS__) ? void() : test::fail(HERE(#__VA_ARGS__), "is false"))

/// (actual, expected, tolerance[, floor]), for numbers or vectors. Each error may be `tolerance`
/// times the larger of the expected value and `floor`. NaN matches only NaN.
#define CHECK_CLOSE(...) test::check_close(HERE(#__VA_ARGS__), __VA_ARGS__)

/// The exception's message must contain `words`.
#define CHECK_THROWS(Error, words, ...) \
  test::check_throws<Error>(HERE(#__VA_ARGS__), words, [&] { (void)(__VA_ARGS__); })

namespace test {

struct Place {
  const char* file;
  int line;
  const char* text;
};

bool add(const char* file, const char* name, void (*body)());
[[noreturn]] void fail(Place place, const std::string& why);
[[noreturn]] void skip(const char* why);

/// While this lives, a failure also prints its words.
class Context {
 public:
  explicit Context(const auto&... words) {
    std::ostringstream text;
    ((text << words << ' '), ...);
    push(text.str());
  }
  ~Context();
  Context(const Context&) = delete;

 private:
  static void push(std::string text);
};

void check_close(Place place, double actual, long double expected, double tolerance,
                 long double floor = 0);

template <class Expected>
void check_close(Place place, const std::vector<double>& actual,
                 const std::vector<Expected>& expected, double tolerance, long double floor = 0) {
  if (actual.size() != expected.size()) fail(place, "differ in length");
  for (std::size_t i = 0; i < actual.size(); ++i) {
    check_close(place, actual[i], expected[i], tolerance, floor);
  }
}

template <class Error>
void check_throws(Place place, const std::string& words, const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (std::string(error.what()).find(words) != std::string::npos) return;
    fail(place, std::string("says: ") + error.what());
  }
  fail(place, "does not throw");
}

/// Whether `body` returns in a child process, which then exits normally.
bool succeeds_in_child(const std::function<void()>& body);

}  // namespace test
