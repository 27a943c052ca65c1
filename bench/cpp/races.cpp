// Races gramian against Eigen and OpenBLAS, and prints a Markdown table.
//
// Each time is the best of several rounds. gramian's is that of its slower memory order and
// includes standard errors; the ratio is to the fastest call of any peer, in its best order.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <gramian/gramian.hpp>
#include <random>
#include <stdexcept>
#include <thread>

#include "peers.hpp"

namespace {

using gramian::Method;

struct Race {
  const char* name;
  long rows, predictors;
  Method method;
  std::vector<Contenders (*)(const Problem&)> peers;
  const char* target;
  int calls_per_round = 1;
};

/// Non-zero means, correlated columns and some null slopes.
Problem make_problem(long rows, long predictors) {
  const long columns = predictors + 1;
  Problem problem{rows, columns, std::vector<double>(rows * columns),
                  std::vector<double>(rows * columns), std::vector<double>(rows)};
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  for (long i = 0; i < rows; ++i) {
    const double shared = normal(engine) / 2;
    problem.y[i] = 2 * normal(engine);
    for (long j = 0; j < columns; ++j) {
      const double value = j == 0 ? 1 : normal(engine) + shared + double(j % 7);
      problem.by_columns[j * rows + i] = problem.by_rows[i * columns + j] = value;
      problem.y[i] += value * double((j + 1) % 3) / 4;
    }
  }
  return problem;
}

Contenders ours(const Problem& problem, const gramian::Options& options) {
  const auto contender = [&](const char* name, const double* x, long row_step, long column_step) {
    const int p = static_cast<int>(problem.columns) - 1;
    return Contender{name, [=, &problem, design = gramian::Design::of_columns(p)] {
                       auto columns =
                           gramian::matrix_columns(x + column_step, p, row_step, column_step);
                       columns.push_back(gramian::Column::of(problem.y.data()));
                       const gramian::Table table(problem.rows, std::move(columns));
                       return gramian::fit(table, design, options).estimates().coefficients;
                     }};
  };
  return {contender("gramian, by columns", problem.by_columns.data(), 1, problem.rows),
          contender("gramian, by rows", problem.by_rows.data(), problem.columns, 1)};
}

/// In milliseconds. Throws if the contender's answer is wrong.
double best_time(const Contender& contender, int calls, const std::vector<double>& expected) {
  using Clock = std::chrono::steady_clock;
  using namespace std::chrono_literals;
  // The previous library's threads spin for a while before they sleep.
  std::this_thread::sleep_for(300ms);
  std::chrono::duration<double, std::milli> best = 1h;
  std::vector<double> answer;
  const auto enough = Clock::now() + 1s;
  for (int round = 0; round < 3 || Clock::now() < enough; ++round) {
    contender.prepare();
    const auto start = Clock::now();
    for (int call = 0; call < calls; ++call) answer = contender.solve();
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  const auto agree = [](double a, double b) { return std::abs(a - b) < 1e-6; };
  if (!std::ranges::equal(answer, expected, agree)) {
    throw std::runtime_error(contender.name + " gave the wrong coefficients");
  }
  return best.count() / calls;
}

std::string run(const Race& race, const gramian::Execution& execution) {
  std::printf("\n%s\n", race.name);
  const Problem problem = make_problem(race.rows, race.predictors);
  const Contenders own = ours(problem, {.method = race.method, .execution = execution});
  const std::vector<double> expected = own[0].solve();
  const auto time = [&](const Contender& contender) {
    const double milliseconds = best_time(contender, race.calls_per_round, expected);
    std::printf("  %10.4g ms  %s\n", milliseconds, contender.name.c_str());
    std::fflush(stdout);
    return milliseconds;
  };

  double our_time = 0, peer_time = HUGE_VAL, any_time = HUGE_VAL;
  std::string peer;
  for (const Contender& contender : own) our_time = std::max(our_time, time(contender));
  for (const auto make_peers : race.peers) {
    for (const Contender& contender : make_peers(problem)) {
      const double milliseconds = time(contender);
      any_time = std::min(any_time, milliseconds);
      if (contender.hand_threaded || milliseconds >= peer_time) continue;
      peer_time = milliseconds;
      peer = contender.name;
    }
  }
  char line[256];
  std::snprintf(line, sizeof line, "| %s | %.4g | %s | %.4g | %.2f | %s | %.2f |\n", race.name,
                our_time, peer.c_str(), peer_time, peer_time / our_time, race.target,
                any_time / our_time);
  return line;
}

}  // namespace

int main() {
  const gramian::Execution execution = gramian::Execution{}.resolved();
  std::printf("%d threads\ngramian %s %s\n%s\n%s\n", execution.threads, gramian_version(),
              std::string(name_of(execution.isa)).c_str(), start_eigen(execution.threads).c_str(),
              start_openblas(execution.threads).c_str());

  const std::vector normal{eigen_normal_equations, openblas_normal_equations};
  const std::vector qr{eigen_qr, openblas_qr};
  std::string table =
      "\n| Work | gramian, ms | Fastest peer | ms | Ratio | Target | With hand-threaded peers |\n"
      "|---|---|---|---|---|---|---|\n";
  for (const Race& race : {
           Race{"2M x 20", 2'000'000, 20, Method::automatic, normal, "2"},
           Race{"500k x 100", 500'000, 100, Method::automatic, normal, "2"},
           Race{"2M x 20, QR", 2'000'000, 20, Method::qr, qr, "2.5"},
           Race{"500k x 100, QR", 500'000, 100, Method::qr, qr, "2.5"},
           Race{"100 x 5", 100, 5, Method::automatic, {eigen_pivoted_qr}, "1, or 0.5", 1000},
       }) {
    table += run(race, execution);
  }
  std::printf("%s", table.c_str());
}
