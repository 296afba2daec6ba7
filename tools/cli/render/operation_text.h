#pragma once

#include <string>

#include "schema/check.h"

namespace epochal::cli {

// An operation's members on one line.
std::string MembersText(const schema::Checked& operation);

}  // namespace epochal::cli
