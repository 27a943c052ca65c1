// Races gramian against Eigen and OpenBLAS, and prints a Markdown table. With a seed as its
// argument, it draws the shapes from that.
//
// Each time is the best of several rounds. gramian's is that of its slower memory order and
// includes standard errors; the ratio is to the fastest call of any peer, in its best order.

#include <gramian/gramian.h>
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
  long rows, predictors;
  Method method;
  std::vector<Contenders (*)(const Problem&)> peers;
  const char* target;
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

Contender through_c(const Problem& problem, Method method) {
  return {"gramian from C, by columns", [=, &problem] {
            const gramian_options options{0, static_cast<int>(method), 0, {}};
            std::vector<double> coefficients(problem.columns);
            gramian_data* data;
            gramian_fit* fit;
            gramian_data_create(problem.rows, &data);
            gramian_data_add_matrix(data, &problem.by_columns[problem.rows], GRAMIAN_FLOAT64,
                                    problem.columns - 1, 1, problem.rows);
            gramian_data_set(data, GRAMIAN_RESPONSE, problem.y.data(), GRAMIAN_FLOAT64, 1);
            gramian_fit_create(data, &options, &fit);
            gramian_fit_estimates(fit, coefficients.data(), nullptr, nullptr, problem.columns);
            gramian_fit_destroy(fit);
            gramian_data_destroy(data);
            return coefficients;
          }};
}

/// In milliseconds. Throws if the contender's answer is wrong.
double best_time(const Contender& contender, int calls, const std::vector<double>& expected) {
  using Clock = std::chrono::steady_clock;
  using namespace std::chrono_literals;
  // The previous library's threads spin for a while before they sleep.
  std::this_thread::sleep_for(200ms);
  std::chrono::duration<double, std::milli> best = 1h;
  std::vector<double> answer;
  const auto enough = Clock::now() + 500ms;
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

std::string run(const Race& race) {
  const std::string name = (race.method == Method::qr ? "QR, " : "") + std::to_string(race.rows) +
                           " x " + std::to_string(race.predictors);
  std::printf("\n%s\n", name.c_str());
  const Problem problem = make_problem(race.rows, race.predictors);
  const Contenders own = ours(problem, {.method = race.method});
  const std::vector<double> expected = own[0].solve();
  const int calls = race.method == Method::qr ? 1 : int(500'000 / problem.by_rows.size()) + 1;
  const auto time = [&](const Contender& contender) {
    const double milliseconds = best_time(contender, calls, expected);
    std::printf("  %10.4g ms  %s\n", milliseconds, contender.name.c_str());
    std::fflush(stdout);
    return milliseconds;
  };

  double our_time = 0, peer_time = HUGE_VAL;
  std::string peer;
  for (const Contender& contender : own) our_time = std::max(our_time, time(contender));
  const double c_time = time(through_c(problem, race.method));
  for (const auto make_peers : race.peers) {
    for (const Contender& contender : make_peers(problem)) {
      const double milliseconds = time(contender);
      if (milliseconds >= peer_time) continue;
      peer_time = milliseconds;
      peer = contender.name;
    }
  }
  char line[256];
  std::snprintf(line, sizeof line, "| %s | %.4g | %.4g | %s | %.4g | %.2f | %s |\n", name.c_str(),
                our_time, c_time, peer.c_str(), peer_time, peer_time / our_time, race.target);
  return line;
}

const std::vector normal{eigen_normal_equations, openblas_normal_equations};
const std::vector qr{eigen_qr, openblas_qr};

std::vector<Race> fixed_races() {
  return {{2'000'000, 20, Method::automatic, normal, "2"},
          {500'000, 100, Method::automatic, normal, "2"},
          {2'000'000, 20, Method::qr, qr, "2.5"},
          {500'000, 100, Method::qr, qr, "2.5"},
          {100, 5, Method::automatic, {eigen_pivoted_qr}, "1, or 0.5"}};
}

std::vector<Race> drawn_races(unsigned long seed) {
  std::mt19937_64 engine(seed);
  const auto size = [&](double least, double most) {
    return std::lround(least * std::pow(most / least, std::generate_canonical<double, 53>(engine)));
  };
  std::vector<Race> races;
  for (const auto& [least, most] : {std::pair{1, 8}, {9, 40}, {41, 150}, {151, 1000}}) {
    const long predictors = size(least, most);
    races.push_back({size(1e7, 2e7) / predictors, predictors, Method::automatic, normal, "1"});
  }
  const long predictors = size(2, 300);
  races.push_back({size(2e6, 1e7) / predictors, predictors, Method::qr, qr, "1"});
  for (const auto& [least, most] : {std::pair{30, 300}, {300, 3000}, {3000, 30'000}}) {
    races.push_back(
        {size(least, most), size(2, 20), Method::automatic, {eigen_pivoted_qr}, "1, or 0.5"});
  }
  return races;
}

}  // namespace

int main(int count, char** arguments) {
  const gramian::Execution execution = gramian::Execution{}.resolved();
  std::printf("%d threads\ngramian %s %s\n%s\n%s\n", execution.threads, gramian_version(),
              std::string(name_of(execution.isa)).c_str(), start_eigen(execution.threads).c_str(),
              start_openblas(execution.threads).c_str());
  std::string table =
      "\n| Work | gramian, ms | From C | Fastest peer | ms | Ratio | Target |\n"
      "|---|---|---|---|---|---|---|\n";
  for (const Race& race : count > 1 ? drawn_races(std::stoul(arguments[1])) : fixed_races()) {
    table += run(race);
  }
  std::printf("%s", table.c_str());
}
