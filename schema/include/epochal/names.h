// The collections of names that operations on both views and tables take.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace epochal {

// A list of names. In an operation, their order and any repeats do not matter.
using Names = std::vector<std::string>;

// The host's own facts about a view, a table or a segment copy, such as a file's path. Epochal
// stores them and gives them no meaning. Names and texts are UTF-8.
using Attributes = std::map<std::string, std::string>;

}  // namespace epochal
