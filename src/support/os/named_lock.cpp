#include "support/os/named_lock.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include "support/os/files.hpp"

namespace reprise::os {

// The lock is a name in Linux's abstract socket namespace. Nothing listens on it.
Descriptor tryLock(const std::string& name) {
  Descriptor lock(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!lock) throwErrno("socket");
  sockaddr_un address{AF_UNIX, {}};
  ("reprise/" + std::to_string(userId()) + "/" + name).copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
  if (bind(lock.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) return lock;
  if (errno != EADDRINUSE) throwErrno("bind");
  return Descriptor();
}

}  // namespace reprise::os
