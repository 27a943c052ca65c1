#include <Eigen/Dense>
#include <memory>

#include "peers.hpp"

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

auto by_columns(const Problem& p) { return MatrixXd::Map(p.by_columns.data(), p.rows, p.columns); }
auto by_rows(const Problem& p) { return RowMatrix::Map(p.by_rows.data(), p.rows, p.columns); }
auto response(const Problem& p) { return VectorXd::Map(p.y.data(), p.rows); }

std::vector<double> to_vector(const VectorXd& b) { return {b.begin(), b.end()}; }

MatrixXd lower_gram(const auto& x) {
  MatrixXd gram = MatrixXd::Zero(x.cols(), x.cols());
  gram.selfadjointView<Eigen::Lower>().rankUpdate(x.transpose());
  return gram;
}

std::vector<double> solve_normal(const MatrixXd& gram, const VectorXd& xty) {
  return to_vector(gram.llt().solve(xty));
}

std::vector<double> solve_in_shares(const auto& x, const auto& y) {
  MatrixXd gram = MatrixXd::Zero(x.cols(), x.cols());
  VectorXd xty = VectorXd::Zero(x.cols());
  const int shares = Eigen::nbThreads();
#pragma omp parallel for num_threads(shares)
  for (int share = 0; share < shares; ++share) {
    const long top = x.rows() * share / shares, rows = x.rows() * (share + 1) / shares - top;
    const MatrixXd own_gram = lower_gram(x.middleRows(top, rows));
    const VectorXd own_xty = x.middleRows(top, rows).transpose() * y.segment(top, rows);
#pragma omp critical
    {
      gram += own_gram;
      xty += own_xty;
    }
  }
  return solve_normal(gram, xty);
}

// Eigen threads the full product, but not the rank update, which does half the arithmetic.
void add_normal_equations(Contenders& all, const std::string& order, auto x, auto y) {
  all.push_back(
      {"Eigen X'X, " + order, [=] { return solve_normal(x.transpose() * x, x.transpose() * y); }});
  all.push_back({"Eigen rankUpdate, " + order,
                 [=] { return solve_normal(lower_gram(x), x.transpose() * y); }});
  all.push_back({"Eigen rankUpdate under OpenMP, " + order, [=] { return solve_in_shares(x, y); }});
}

}  // namespace

std::string start_eigen(int threads) {
  Eigen::setNbThreads(threads);
  return "Eigen " + std::to_string(EIGEN_WORLD_VERSION) + "." +
         std::to_string(EIGEN_MAJOR_VERSION) + " " + Eigen::SimdInstructionSetsInUse();
}

Contenders eigen_normal_equations(const Problem& problem) {
  Contenders all;
  add_normal_equations(all, "by columns", by_columns(problem), response(problem));
  add_normal_equations(all, "by rows", by_rows(problem), response(problem));
  return all;
}

Contenders eigen_qr(const Problem& problem) {
  const auto copy = std::make_shared<MatrixXd>();
  return {{"Eigen HouseholderQR, in place",
           [&problem, copy] {
             const Eigen::HouseholderQR<Eigen::Ref<MatrixXd>> qr(*copy);
             return to_vector(qr.solve(response(problem)));
           },
           [&problem, copy] { *copy = by_columns(problem); }}};
}

Contenders eigen_pivoted_qr(const Problem& problem) {
  return {{"Eigen ColPivHouseholderQR, no standard errors", [&problem] {
             return to_vector(by_columns(problem).colPivHouseholderQr().solve(response(problem)));
           }}};
}
