// Requests, results and modules as bytes (MessagePack, since source text may be in any encoding).
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "module/compile_request.hpp"

namespace reprise {

// T is CompileRequest, CompileResult or Module. Equal values give equal bytes.
template <class T>
std::string serialize(const T& value);

// Empty if `bytes` do not hold a T.
template <class T>
std::optional<T> deserialize(std::string_view bytes);

}  // namespace reprise
