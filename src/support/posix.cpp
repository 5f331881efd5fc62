#include "src/support/posix.hpp"

#include <array>
#include <cstdio>
#include <memory>

namespace shmemlab {

std::optional<std::string> read_start(const std::string& path, std::size_t most) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) return std::nullopt;
  std::string text(most, '\0');
  text.resize(std::fread(text.data(), 1, most, file.get()));
  return std::ferror(file.get()) == 0 ? std::optional(std::move(text)) : std::nullopt;
}

std::string read_rest(const Descriptor& file) {
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t bytes = 0; (bytes = read(file.get(), block.data(), block.size())) > 0;)
    text.append(block.data(), static_cast<std::size_t>(bytes));
  return text;
}

}  // namespace shmemlab
