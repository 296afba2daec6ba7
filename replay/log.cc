#include "replay/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace epochal::replay {
namespace {

// Not registered with spdlog, whose registry belongs to the host.
spdlog::logger& StderrLogger() {
  static spdlog::logger* const logger = [] {
    auto* made = new spdlog::logger("epochal", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%n: %l: %v");
    return made;
  }();
  return *logger;
}

}  // namespace

void Log(const Logger& logger, Severity severity, std::string_view message) noexcept {
  try {
    if (logger) {
      logger(severity, message);
    } else if (severity != Severity::kInfo) {
      StderrLogger().log(severity == Severity::kError ? spdlog::level::err : spdlog::level::warn,
                         Printable(message));
    }
  } catch (...) {
    // A failure to log cannot be reported, and must not stop a recovery or a checkpoint.
  }
}

}  // namespace epochal::replay
