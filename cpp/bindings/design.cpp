#include <tuple>

#include "bindings.hpp"

namespace gramian::python {
namespace {

using FactorInput = std::tuple<int, int, bool>;

Design make_design(std::vector<std::string> names, const std::vector<FactorInput>& factors,
                   std::vector<TermParts> terms, bool intercept, std::vector<int> responses,
                   std::vector<int> offsets, std::optional<int> weights,
                   std::optional<int> frequencies, std::vector<int> absorbed, bool finds_constant,
                   const std::vector<std::pair<int, std::vector<int>>>& computed) {
  Design design{{}, {}, intercept, std::move(responses), std::move(offsets), weights, frequencies};
  for (std::string& name : names) design.inputs.push_back({std::move(name)});
  for (const auto& [input, levels, keep_empty_levels] : factors) {
    design.inputs.at(input).levels = levels;
    design.inputs.at(input).keep_empty_levels = keep_empty_levels;
  }
  for (const auto& [input, sources] : computed) design.inputs.at(input).computed_from = sources;
  design.finds_constant = finds_constant;
  design.absorbed = std::move(absorbed);
  design.terms = terms_of(std::move(terms));
  return design;
}

}  // namespace

std::vector<Term> terms_of(std::vector<TermParts> terms) {
  std::vector<Term> converted;
  for (TermParts& parts : terms) {
    Term& term = converted.emplace_back();
    for (auto& [inputs, coding] : parts) term.parts.push_back({std::move(inputs), coding});
  }
  return converted;
}

void register_design(py::module_& module) {
  py::enum_<Coding>(module, "Coding")
      .value("treatment", Coding::treatment)
      .value("sum", Coding::sum)
      .value("full", Coding::full);
  py::enum_<Method>(module, "Method")
      .value("auto", Method::automatic)
      .value("cholesky", Method::cholesky)
      .value("qr", Method::qr)
      .value("precise", Method::precise);
  py::enum_<Missing>(module, "Missing").value("drop", Missing::drop).value("fail", Missing::raise);

  py::class_<Design>(module, "Design").def(py::init(&make_design));

  module.def("check_width", check_width);
  module.def("supported_isas", [] {
    std::vector<std::string_view> names;
    for (const Isa isa : supported_isas()) names.push_back(name_of(isa));
    return names;
  });
  module.attr("max_term_columns") = max_term_columns;
}

}  // namespace gramian::python
