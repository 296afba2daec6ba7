#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "epochal/diff.h"
#include "replay/admin/overview.h"
#include "tools/cli/command.h"
#include "tools/cli/files.h"
#include "tools/cli/render/page/html.h"
#include "tools/cli/render/page/sections.h"
#include "tools/cli/render/terminal.h"
#include "tools/cli/sources.h"
#include "tools/json/write/writer.h"

namespace epochal::cli {
namespace {

constexpr size_t kSectionsUnfolded = 10;
constexpr size_t kPartitionsDetailed = 512;

template <typename Map>
const typename Map::mapped_type* FindIn(const Map& map, const std::string& name) {
  const auto at = map.find(name);
  return at == map.end() ? nullptr : &at->second;
}

// A section for each entry of `map`: first those that differ, then the `troubled`, then the rest.
template <typename Map, typename Differences, typename Troubled, typename Write>
void WriteSections(std::string_view title, const Map& map, const Differences& differences,
                   const Troubled& troubled, const Write& write, Output& out) {
  if (map.empty() && differences.empty()) return;
  out.Print("<h2>{}</h2>\n", title);
  for (const auto& entry : differences) {
    if (map.Find(entry.first) != nullptr) continue;
    out.Print("<p><b>{}</b>{}</p>\n", page::Escaped(entry.first),
              page::Badge("only B has it", "bad"));
  }
  std::vector<std::pair<int, const typename Map::Entry*>> order;
  for (const auto& entry : map) {
    order.emplace_back(differences.contains(entry.first) ? 0
                       : troubled(*entry.second)         ? 1
                                                         : 2,
                       &entry);
  }
  std::stable_sort(order.begin(), order.end(), [](auto a, auto b) { return a.first < b.first; });
  for (size_t i = 0; i < order.size(); ++i) {
    const auto& entry = *order[i].second;
    out.Print("<details{}>", i < kSectionsUnfolded ? " open" : "");
    write(entry.first, *entry.second, FindIn(differences, entry.first));
    out.Print("</details>\n");
  }
}

void WriteSummary(const state::State& state, state::UsabilityGraph& graph, Output& out) {
  uint64_t dirty = 0;
  uint64_t unusable = 0;
  uint64_t failed = 0;
  for (const auto& entry : state.views) {
    const replay::ViewFigures figures = replay::FiguresOf(*entry.second, graph);
    dirty += figures.dirty.size();
    unusable += figures.unusable.size();
  }
  for (const auto& entry : state.tables) failed += entry.second->health != Health::kHealthy ? 1 : 0;
  out.Print(
      "<p>Index {}, level {}: {} and {}.{}{}{}</p>\n", state.index, state.level,
      Count(state.views.size(), "view"), Count(state.tables.size(), "table"),
      page::Badge(Count(dirty, "dirty partition"), dirty > 0 ? "warn" : "good"),
      unusable > dirty ? page::Badge(Count(unusable - dirty) + " more not usable", "warn") : "",
      page::Badge(Count(failed, "failed table"), failed > 0 ? "bad" : "good"));
}

void WriteState(const state::State& state, state::UsabilityGraph& graph,
                const Difference& difference, Output& out) {
  WriteSections(
      "Views", state.views, difference.views,
      [&graph](const state::View& view) {
        return view.detail || !replay::FiguresOf(view, graph).unusable.empty();
      },
      [&](auto& /*name*/, auto& view, auto* differs) {
        page::WriteView(view, graph, differs, out);
      },
      out);
  size_t budget = kPartitionsDetailed;
  WriteSections(
      "Tables", state.tables, difference.tables,
      [](const state::Table& table) {
        return table.health != Health::kHealthy || replay::FiguresOf(table).inconsistent > 0;
      },
      [&](auto& name, auto& table, auto* differs) {
        page::WriteTable(name, table, differs, budget, out);
      },
      out);
}

class Report : public Command {
 public:
  Usage Describe() override {
    return {"report",
            "Write one self-contained HTML page on a store",
            "epochal report meta -o meta.html --against replica",
            {StoreOrImageArgument(),
             {"-o,--output", &output_, "The page (- for stdout)", "FILE"},
             {"--against", &against_, "Mark what differs in this store or image", "B"},
             remote_.CacheOption(),
             remote_.WholeFlag(),
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    ASSIGN_OR_RETURN(const Snapshot snapshot, Load(path(), {.remote = remote_}));
    Output html;
    page::WriteHead(ShownName(path()), html);
    state::UsabilityGraph graph(StateOf(snapshot));
    WriteSummary(StateOf(snapshot), graph, html);
    Difference difference;
    if (against_) {
      ASSIGN_OR_RETURN(const Snapshot other, Load(*against_, {.remote = remote_}));
      ASSIGN_OR_RETURN(difference, Diff(snapshot, other, {.key_limit = page::kRowsShown}));
      const std::array badges = {page::Badge("equal", "good"),
                                 page::Badge("not all can be compared", "warn"),
                                 page::Badge("different", "bad")};
      html.Print("<p>This is A. B is {} at index {}.{}</p>\n", page::Escaped(ShownName(*against_)),
                 other.index(), badges[static_cast<size_t>(difference.verdict)]);
    }
    WriteState(StateOf(snapshot), graph, difference, html);
    html.Print("</html>\n");
    RETURN_IF_ERROR(WriteWholeFile(output_, html.text(), out));
    if (output_ == "-") return Exit::kDone;
    if (json()) {
      json::Writer writer(out);
      writer.Line([&] {
        writer.Name("path").Text(output_);
        writer.Name("bytes").Number(html.text().size());
      });
    } else {
      out.Print("wrote {} ({})\n", Printable(output_), Bytes(html.text().size()));
    }
    return Exit::kDone;
  }

 private:
  std::string output_;
  std::optional<std::string> against_;
  RemoteFlags remote_;
};

}  // namespace

std::unique_ptr<Command> MakeReport() { return std::make_unique<Report>(); }

}  // namespace epochal::cli
