#include "tools/benchmarks/sheet.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include <fmt/core.h>

namespace epochal::bench {
namespace {

// Three significant digits, and no exponent.
std::string Rounded(double figure) {
  const int magnitude = figure > 0 ? static_cast<int>(std::floor(std::log10(figure))) : 2;
  return fmt::format("{:.{}f}", figure, std::max(0, 2 - magnitude));
}

std::string Cells(const Series& series) {
  const auto [least, most] = std::minmax_element(series.rounds.begin(), series.rounds.end());
  return fmt::format("{} | {} to {}", Rounded(series.median()), Rounded(*least), Rounded(*most));
}

Series Combine(const Series& a, const Series& b,
               const std::function<double(double, double)>& with) {
  Series combined;
  for (size_t i = 0; i < a.rounds.size(); ++i) combined.Add(with(a.rounds[i], b.rounds.at(i)));
  return combined;
}

}  // namespace

double Series::median() const {
  std::vector<double> sorted = rounds;
  std::sort(sorted.begin(), sorted.end());
  return (sorted.at(sorted.size() / 2) + sorted.at((sorted.size() - 1) / 2)) / 2;
}

Series operator/(const Series& a, const Series& b) { return Combine(a, b, std::divides()); }

Series Max(const Series& a, const Series& b) {
  return Combine(a, b, [](double x, double y) { return std::max(x, y); });
}

Series& Sheet::Measure::operator[](const std::string& name) {
  for (Figure& figure : figures) {
    if (figure.name == name) return figure.series;
  }
  return figures.emplace_back(Figure{name, {}}).series;
}

Sheet::Measure& Sheet::Add(std::string title, bool charted) {
  return measures_.emplace_back(Measure{std::move(title), charted, {}});
}

void Sheet::AtLeast(std::string title, Series series, double bound) {
  targets_.push_back({std::move(title), std::move(series), bound, false});
}

void Sheet::AtMost(std::string title, Series series, double bound) {
  targets_.push_back({std::move(title), std::move(series), bound, true});
}

std::string Sheet::Markdown() const {
  std::string text = "| Target | Median | Spread | Must be | Met |\n|---|--:|--:|---|---|\n";
  for (const Target& target : targets_) {
    const double median = target.series.median();
    const bool met = target.upper ? median <= target.bound : median >= target.bound;
    text += fmt::format("| {} | {} | at {} {} | {} |\n", target.title, Cells(target.series),
                        target.upper ? "most" : "least", target.bound, met ? "yes" : "**no**");
  }
  text += "\n| Measure | Of | Median | Spread |\n|---|---|--:|--:|\n";
  for (const Measure& measure : measures_) {
    std::string title = measure.title;
    for (const Figure& figure : measure.figures) {
      text += fmt::format("| {} | {} | {} |\n", std::exchange(title, ""), figure.name,
                          Cells(figure.series));
    }
  }
  return text;
}

// A group of bars for each measure, on a linear scale of its own.
std::string Sheet::Svg() const {
  constexpr int kLeft = 150;
  constexpr int kBarWidth = 480;
  constexpr int kLine = 22;
  std::string body;
  int y = 0;
  for (const Measure& measure : measures_) {
    if (!measure.charted) continue;
    y += kLine * 3 / 2;
    body += fmt::format("<text x='12' y='{}' font-weight='bold'>{}</text>\n", y, measure.title);
    double most = 0;
    for (const Figure& figure : measure.figures) most = std::max(most, figure.series.median());
    for (const Figure& figure : measure.figures) {
      y += kLine;
      const double width = std::max(1.0, figure.series.median() / most * kBarWidth);
      body += fmt::format(
          "<text x='{}' y='{}' text-anchor='end'>{}</text>"
          "<rect x='{}' y='{}' width='{:.1f}' height='16' fill='{}'/>"
          "<text x='{:.1f}' y='{}'>{}</text>\n",
          kLeft - 8, y, figure.name, kLeft, y - 13, width,
          figure.name == "Epochal" ? "#1f6feb" : "#adb5bd", kLeft + width + 6, y,
          Rounded(figure.series.median()));
    }
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
      "font-size='13'>\n<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
      kLeft + kBarWidth + 70, y + kLine, body);
}

}  // namespace epochal::bench
