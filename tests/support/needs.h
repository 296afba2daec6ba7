#pragma once

#include <cstdlib>

#include <gtest/gtest.h>

#include "servers/servers.h"

// Skips a test whose program is not installed, or with EPOCHAL_NO_SKIPS fails it.
#define NEEDS_PROGRAM(name)                                                    \
  if (!epochal::tools::FindProgram(name)) {                                    \
    ASSERT_EQ(std::getenv("EPOCHAL_NO_SKIPS"), nullptr) << "needs " << (name); \
    GTEST_SKIP() << "needs " << (name) << "; see `tools/setup --tests`";       \
  }
