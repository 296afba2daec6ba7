// The benchmark's figures, and the tables and the chart that are made of them.
#pragma once

#include <deque>
#include <string>
#include <vector>

namespace epochal::bench {

// One figure from each round.
struct Series {
  std::vector<double> rounds;

  void Add(double figure) { rounds.push_back(figure); }
  double median() const;
};

// Divides round by round, so that each ratio is of figures that were taken moments apart.
Series operator/(const Series& a, const Series& b);
Series Max(const Series& a, const Series& b);

class Sheet {
 public:
  struct Figure {
    std::string name;
    Series series;
  };
  struct Measure {
    std::string title;  // Includes the unit.
    bool charted = false;
    std::deque<Figure> figures;

    // Adds the figure if it is new.
    Series& operator[](const std::string& name);
  };

  // `charted` puts the measure in the SVG chart, which suits rates.
  Measure& Add(std::string title, bool charted = false);

  void AtLeast(std::string title, Series series, double bound);
  void AtMost(std::string title, Series series, double bound);

  std::string Markdown() const;
  std::string Svg() const;

 private:
  struct Target {
    std::string title;
    Series series;
    double bound;
    bool upper;
  };

  std::deque<Measure> measures_;
  std::vector<Target> targets_;
};

}  // namespace epochal::bench
