// Writer and Reader take the same calls, so one function lists a type's fields for both.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "swarmlf/archive/tensors.hpp"
#include "swarmlf/base/table.hpp"
#include "swarmlf/data/ids.hpp"

namespace swarmlf::detail {

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// It borrows the arrays until `write`.
class Writer {
 public:
  Writer(std::string_view format, int version)
      : metadata_{{"format", std::string(format)}, {"format_version", std::to_string(version)}} {}

  void field(const std::string& name, const std::string& text) { metadata_[name] = text; }

  template <Scalar T>
  void field(const std::string& name, T value) {
    const Array<double>& kept = scalars_.emplace_back(1, static_cast<double>(value));
    tensors_.push_back({name, "F64", {}, bytes_of(kept.data(), 1)});
  }

  template <class T>
  void field(const std::string& name, const Array<T>& values) {
    add(name, values);
  }

  void field(const std::string& name, const Matrix& matrix) {
    add(name, matrix.values);
    tensors_.back().shape = {matrix.rows(), matrix.width};
  }

  void field(const std::string& name, const Settings& settings) {
    for (const auto& [key, value] : settings)
      field(std::string(name).append(".").append(key), value);
  }

  void field(const std::string& name, const History& history) {
    for (const auto& [key, column] : history.columns)
      add(std::string(name).append(".").append(key), column);
  }

  void field(const std::string& name, const std::shared_ptr<const IdTable>& ids) {
    add(name + ".bytes", ids->bytes());
    add(name + ".ends", ids->ends());
  }

  void write(const Sink& sink) const { write_tensors(metadata_, tensors_, sink); }

 private:
  template <class Values>
  void add(const std::string& name, const Values& values) {
    constexpr std::string_view dtype = dtype_of<typename Values::value_type>();
    const std::string_view bytes = bytes_of(values.data(), values.size());
    tensors_.push_back(
        {name, std::string(dtype), {dtype == "U8" ? bytes.size() : values.size()}, bytes});
  }

  Metadata metadata_;
  std::vector<Tensor> tensors_;
  std::vector<Array<double>> scalars_;
};

/// Arrays come back as views of `file`, which `owner` keeps alive.
class Reader {
 public:
  Reader(std::string_view file, std::shared_ptr<const void> owner, std::string_view format,
         int version)
      : parsed_(file), owner_(std::move(owner)) {
    require<FormatError>(parsed_.metadata["format"] == format,
                         "it is not a " + std::string(format) + " file");
    const std::string& found = parsed_.metadata["format_version"];
    require<FormatError>(found == std::to_string(version),
                         "it has format version " + found + ", and this swarmlf reads version " +
                             std::to_string(version) + ": upgrade swarmlf to open a newer file");
    parsed_.verify_checksum();
  }

  static void check(bool holds, const std::string& name) {
    if (!holds) throw FormatError("it is damaged: '" + name + "' is missing or malformed");
  }

  void field(const std::string& name, std::string& text) { text = parsed_.metadata[name]; }

  template <Scalar T>
  void field(const std::string& name, T& value) {
    const double number = scalar(find(name));
    if constexpr (std::is_same_v<T, float>) {
      check(std::isinf(number) || std::abs(number) < 1e38, name);
    } else if constexpr (!std::is_same_v<T, double>) {
      check(number >= 0 && number <= (sizeof(T) == 1 ? 255 : 0x1p53), name);
    }
    value = static_cast<T>(number);
  }

  template <class T>
  void field(const std::string& name, Array<T>& values) {
    values = array<T>(find(name));
  }

  void field(const std::string& name, Matrix& matrix) {
    const Tensor& tensor = find(name);
    check(tensor.shape.size() == 2 && tensor.shape[1] > 0 && tensor.shape[1] % lanes == 0, name);
    matrix = {array<float>(tensor), tensor.shape[1]};
    check(matrix.values.size() % matrix.width == 0 && matrix.rows() == tensor.shape[0], name);
  }

  void field(const std::string& name, Settings& settings) {
    under(name,
          [&](const std::string& key, const Tensor& tensor) { settings[key] = scalar(tensor); });
  }

  void field(const std::string& name, History& history) {
    under(name, [&](const std::string& key, const Tensor& tensor) {
      const Array<double> column = array<double>(tensor);
      history.columns.emplace_back(key, std::vector<double>(column.begin(), column.end()));
      check(column.size() == history.size(), name);
    });
  }

  void field(const std::string& name, std::shared_ptr<const IdTable>& ids) {
    const std::string_view bytes = find(name + ".bytes").bytes;
    auto table = std::make_shared<IdTable>();
    std::uint64_t begin = 0;
    for (const std::uint64_t end : array<std::uint64_t>(find(name + ".ends"))) {
      check(begin <= end && end <= bytes.size(), name);
      const std::size_t next = table->size();
      check(table->insert(bytes.substr(begin, end - begin)) == next, name);
      begin = end;
    }
    ids = std::move(table);
  }

 private:
  [[nodiscard]] const Tensor& find(const std::string& name) const {
    const auto found = std::find_if(parsed_.tensors.begin(), parsed_.tensors.end(),
                                    [&](const Tensor& tensor) { return tensor.name == name; });
    check(found != parsed_.tensors.end(), name);
    return *found;
  }

  template <class Visit>
  void under(const std::string& name, const Visit& visit) const {
    for (const Tensor& tensor : parsed_.tensors) {
      if (tensor.name.starts_with(name + ".")) visit(tensor.name.substr(name.size() + 1), tensor);
    }
  }

  template <class T>
  [[nodiscard]] Array<T> array(const Tensor& tensor) const {
    check(tensor.dtype == dtype_of<T>() && tensor.bytes.size() % sizeof(T) == 0, tensor.name);
    const std::size_t size = tensor.bytes.size() / sizeof(T);
    if (size == 0) return {};
    if (reinterpret_cast<std::uintptr_t>(tensor.bytes.data()) % alignof(T) == 0) {
      return {owner_, reinterpret_cast<T*>(const_cast<char*>(tensor.bytes.data())), size};
    }
    Array<T> copy(size);
    std::memcpy(static_cast<void*>(copy.data()), tensor.bytes.data(), tensor.bytes.size());
    return copy;
  }

  [[nodiscard]] double scalar(const Tensor& tensor) const {
    const Array<double> values = array<double>(tensor);
    check(values.size() == 1, tensor.name);
    return values[0];
  }

  TensorParser parsed_;
  std::shared_ptr<const void> owner_;
};

}  // namespace swarmlf::detail
