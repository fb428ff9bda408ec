#include "runtime/local/channel.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace shipscan::runtime {
namespace {

constexpr std::size_t kLongestText = 32 << 10;
constexpr std::size_t kMostDescriptors = 3;

struct Head {
  std::int32_t kind;
  std::int32_t number;
};

struct Envelope {
  Head head{};
  std::array<iovec, 2> parts{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int))> control{};
  msghdr message{};

  Envelope(char* text, std::size_t size) : parts{{{&head, sizeof head}, {text, size}}} {
    message.msg_iov = parts.data();
    message.msg_iovlen = parts.size();
    message.msg_control = control.data();
    message.msg_controllen = control.size();
  }
};

Descriptor new_socket() {
  return Descriptor(checked_call(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "open a socket"));
}

// Anyone on the machine can reach a socket that has no file.
Descriptor if_same_user(Descriptor channel) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool same = getsockopt(channel.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
  return same ? std::move(channel) : Descriptor();
}

}  // namespace

int checked_call(long result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), std::string("shipscan: cannot ") + what);
  return static_cast<int>(result);
}

bool send_message(const Descriptor& channel, Message::Kind kind, int number, std::string_view text,
                  std::span<const int> descriptors) {
  std::string kept(text.substr(0, kLongestText));
  Envelope envelope(kept.data(), kept.size());
  envelope.head = {static_cast<std::int32_t>(kind), number};
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
  if (!descriptors.empty()) std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
  envelope.message.msg_controllen = descriptors.empty() ? 0 : CMSG_SPACE(descriptors.size_bytes());
  return TEMP_FAILURE_RETRY(sendmsg(channel.get(), &envelope.message, MSG_NOSIGNAL)) > 0;
}

std::optional<Message> receive_message(const Descriptor& channel) {
  std::string text(kLongestText, '\0');
  Envelope envelope(text.data(), text.size());
  const long size = TEMP_FAILURE_RETRY(recvmsg(channel.get(), &envelope.message, MSG_CMSG_CLOEXEC));
  if (std::cmp_less(size, sizeof(Head))) return std::nullopt;
  text.resize(static_cast<std::size_t>(size) - sizeof(Head));
  Message message{static_cast<Message::Kind>(envelope.head.kind), envelope.head.number, std::move(text)};
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message)) {
    for (std::size_t offset = 0; CMSG_LEN(offset) < rights->cmsg_len; offset += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(rights) + offset, sizeof number);
      message.descriptors.emplace_back(number);
    }
  }
  return message;
}

std::pair<Descriptor, std::string> listen_for_workers() {
  Descriptor listener = new_socket();
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  // Given no name, the kernel picks a free one in the abstract namespace: a zero byte and five characters.
  checked_call(bind(listener.get(), generic, sizeof(sa_family_t)), "name a socket");
  checked_call(listen(listener.get(), SOMAXCONN), "listen for workers");
  checked_call(getsockname(listener.get(), generic, &size), "name a socket");
  return {std::move(listener), std::string(address.sun_path + 1, size - sizeof(sa_family_t) - 1)};
}

Descriptor accept_worker(const Descriptor& listener) {
  return if_same_user(Descriptor(
      checked_call(TEMP_FAILURE_RETRY(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)), "accept a worker")));
}

Descriptor connect_to_driver(const std::string& name) {
  Descriptor channel = new_socket();
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  const std::size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(sizeof(sa_family_t) + 1 + length);
  if (connect(channel.get(), reinterpret_cast<sockaddr*>(&address), size) != 0) return {};
  return if_same_user(std::move(channel));
}

}  // namespace shipscan::runtime
