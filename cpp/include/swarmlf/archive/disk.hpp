// Whole files in and out. Failures are std::filesystem::filesystem_error.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <system_error>

#include "swarmlf/archive/tensors.hpp"
#include "swarmlf/base/machine.hpp"

namespace swarmlf::detail {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

inline void check_io(bool succeeded, const char* action, const std::filesystem::path& path) {
  if (!succeeded)
    throw std::filesystem::filesystem_error(action, path, {errno, std::generic_category()});
}

inline Array<char> read_tensor_file(const std::filesystem::path& path) {
  const std::size_t size = std::filesystem::file_size(path);
  const File file(std::fopen(path.c_str(), "rb"));
  check_io(file != nullptr, "cannot open", path);
  std::string start(9, '\0');
  start.resize(std::fread(start.data(), 1, start.size(), file.get()));
  TensorParser::header_size(start);
  require_memory(static_cast<double>(size), "loading the file");
  Array<char> bytes(size);
  check_io(std::fseek(file.get(), 0, SEEK_SET) == 0 &&
               std::fread(bytes.data(), 1, size, file.get()) == size,
           "cannot read", path);
  return bytes;
}

/// Whatever happens, `path` holds either its old contents or all that `write` produced.
inline void replace_file(const std::filesystem::path& path,
                         const std::function<void(const Sink&)>& write) {
  namespace fs = std::filesystem;
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::file_status old = fs::status(target);
  // Renaming over a device or a pipe would remove it.
  errno = fs::is_directory(old) ? EISDIR : EINVAL;
  check_io(!fs::exists(old) || fs::is_regular_file(old), "not a regular file", path);
  const fs::path temporary =
      target.parent_path() / (".swarmlf-" + std::to_string(std::random_device()()) + ".tmp");
  const File file(std::fopen(temporary.c_str(), "wbx"));
  check_io(file != nullptr, "cannot write", path);
  try {
    if (fs::exists(old)) fs::permissions(temporary, old.permissions());
    write([&](std::string_view bytes) {
      check_io(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file.get()) == 1,
               "cannot write", path);
    });
    check_io(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0, "cannot write", path);
    fs::rename(temporary, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw;
  }
}

}  // namespace swarmlf::detail
