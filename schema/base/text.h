// Users' text on its way into a message, a terminal or JSON.
#pragma once

#include <string>
#include <string_view>

namespace epochal {

bool IsUtf8(std::string_view text);

// Appends `text` as a JSON string. Whatever could steer a terminal is escaped, and a byte that is
// not UTF-8 becomes U+FFFD.
void AppendQuoted(std::string_view text, std::string& out);
std::string JsonString(std::string_view text);

// `text` quoted for a message, and shortened if it is long.
std::string Quote(std::string_view text);

// `text` with the escapes of AppendQuoted for controls and bad bytes, but no quotes.
std::string Printable(std::string_view text);

}  // namespace epochal
