//===- Error.cpp - The calling thread's last failure ----------------------===//

#include "Error.h"

#include <array>

// Fixed buffers, so that running out of memory can be reported too.
using Text = std::array<char, 2048>;
static thread_local Text lastMessage, lastNode;

static void assign(Text &to, std::string_view from) {
  to[from.copy(to.data(), to.size() - 1)] = '\0';
}

XlakitStatus xlart::fail(XlakitStatus status, std::string_view message,
                         std::string_view node) noexcept {
  assign(lastMessage, message);
  assign(lastNode, node);
  return status;
}

const char *xlakitErrorMessage() { return lastMessage.data(); }
const char *xlakitErrorNode() { return lastNode.data(); }
