//===- Npz.cpp - NumPy's archives of arrays -------------------------------===//

#include "Run/Console.h"
#include "Run/Files.h"
#include "Run/NumPyFiles.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include <deque>
#include <memory>
#include <zip.h>

namespace xlart {

static constexpr uint64_t kMaxUnpackedGiB = 4;

using Archive = std::unique_ptr<zip_t, void (*)(zip_t *)>;

static absl::Status takeError(zip_error_t &error) {
  absl::Status status = absl::InvalidArgumentError(zip_error_strerror(&error));
  zip_error_fini(&error);
  return status;
}

static absl::Status prefix(const std::string &text,
                           const absl::Status &status) {
  return {status.code(), absl::StrCat(text, status.message())};
}

static uint64_t getStatedSize(zip_t *archive, zip_uint64_t index) {
  zip_stat_t stated;
  return zip_stat_index(archive, index, 0, &stated) == 0 ? stated.size : 0;
}

static bool isWithinLimit(zip_t *archive) {
  uint64_t left = kMaxUnpackedGiB << 30;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i)
    if (__builtin_sub_overflow(left, getStatedSize(archive, i), &left))
      return false;
  return true;
}

static absl::StatusOr<Array> readEntry(zip_t *archive, zip_uint64_t index) {
  std::unique_ptr<zip_file_t, int (*)(zip_file_t *)> file(
      zip_fopen_index(archive, index, 0), zip_fclose);
  if (!file)
    return absl::InvalidArgumentError(
        absl::StrCat("can't be read: ", zip_strerror(archive)));
  // Read to the end, which checks the CRC, and never trust the stated size.
  std::string bytes;
  char chunk[1 << 16];
  while (zip_int64_t count = zip_fread(file.get(), chunk, sizeof chunk)) {
    if (count < 0)
      return absl::InvalidArgumentError(
          absl::StrCat("is damaged: ", zip_file_strerror(file.get())));
    if (bytes.append(chunk, count).size() > getStatedSize(archive, index))
      return absl::InvalidArgumentError("is damaged: it is longer than stated");
  }
  return decodeNpy(bytes);
}

static absl::StatusOr<std::vector<Array>> decodeNpz(const std::string &bytes) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t *source =
      zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  Archive archive(zip_open_from_source(source, ZIP_RDONLY, &error),
                  zip_discard);
  if (!archive) {
    zip_source_free(source);
    return prefix(" is damaged: ", takeError(error));
  }
  if (!isWithinLimit(archive.get()))
    return absl::InvalidArgumentError(absl::StrCat(
        " unpacks to more than the limit of ", kMaxUnpackedGiB, " GiB"));
  std::vector<Array> arrays;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    // Otherwise libzip would take a name with a control character for CP437.
    const char *entry = zip_get_name(archive.get(), i, ZIP_FL_ENC_RAW);
    std::string name(absl::StripSuffix(entry ? entry : "", ".npy"));
    absl::StatusOr<Array> array = readEntry(archive.get(), i);
    if (!array.ok())
      return prefix(": " + quote(name) + " ", array.status());
    arrays.push_back(*std::move(array));
    arrays.back().name = name;
  }
  return arrays;
}

bool isNumPyFile(std::string_view file) {
  return file.starts_with("PK") || file.starts_with('\x80') ||
         file.starts_with('\x93');
}

absl::StatusOr<std::vector<Array>> decodeArrays(const std::string &path,
                                                const std::string &bytes) {
  if (bytes.starts_with("PK")) {
    auto arrays = decodeNpz(bytes);
    return arrays.ok() ? arrays : prefix(quote(path), arrays.status());
  }
  if (bytes.starts_with('\x80'))
    return absl::InvalidArgumentError(
        quote(path) + " is a pickle, which is never read; use numpy.savez");
  absl::StatusOr<Array> array = decodeNpy(bytes);
  if (!array.ok())
    return prefix(quote(path) + " ", array.status());
  return std::vector<Array>{*std::move(array)};
}

absl::StatusOr<std::vector<Array>> readArrays(const std::string &path) {
  absl::StatusOr<std::string> bytes = readFile(path);
  if (!bytes.ok())
    return bytes.status();
  return decodeArrays(path, *bytes);
}

absl::StatusOr<std::string> encodeNpz(std::span<const Array> arrays,
                                      bool compress) {
  // libzip writes no empty archive.
  if (arrays.empty())
    return absl::InvalidArgumentError("the model has no outputs");
  std::deque<std::string> files;
  std::unique_ptr<zip_source_t, void (*)(zip_source_t *)> memory(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  Archive archive(zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr),
                  zip_discard);
  if (!archive)
    throw std::bad_alloc();
  zip_source_keep(memory.get());
  for (const Array &array : arrays) {
    const std::string &file = files.emplace_back(encodeNpy(array));
    zip_source_t *source =
        zip_source_buffer(archive.get(), file.data(), file.size(), 0);
    zip_int64_t index =
        zip_file_add(archive.get(), (array.name + ".npy").c_str(), source, 0);
    if (index < 0) {
      zip_source_free(source);
      return absl::InternalError(zip_strerror(archive.get()));
    }
    zip_set_file_compression(archive.get(), index,
                             compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                             /*level=*/compress ? 6 : 0);
  }
  if (zip_close(archive.get()) != 0)
    return absl::InternalError(zip_strerror(archive.get()));
  std::ignore = archive.release();
  files.clear();
  zip_stat_t written;
  if (zip_source_stat(memory.get(), &written) != 0 ||
      zip_source_open(memory.get()) != 0)
    throw std::bad_alloc();
  std::string bytes(written.size, '\0');
  zip_source_read(memory.get(), bytes.data(), bytes.size());
  return bytes;
}

} // namespace xlart
