//===- Binding.cpp - What both native modules need ------------------------===//

#include "Binding.h"

namespace xlart::python {

void report(const absl::Status &status, const Strings &notes) {
  if (status.ok() && notes.empty())
    return;
  holdGIL([&] {
    nb::module_::import_("xlakit._messages")
        .attr("report")(notes, status.ok()
                                   ? nb::none()
                                   : nb::cast(std::string(status.message())));
  });
}

std::vector<Array> borrow(const std::vector<NamedArray> &arrays) {
  std::vector<Array> borrowed;
  borrowed.reserve(arrays.size());
  for (const auto &[name, type, data] : arrays)
    borrowed.push_back(
        {.name = name,
         .type = type,
         .dims = {data.shape_ptr(), data.shape_ptr() + data.ndim()},
         .bytes = {},
         .borrowed = {static_cast<const char *>(data.data()), data.nbytes()}});
  return borrowed;
}

std::vector<XlakitTensor> view(const std::vector<Array> &arrays) {
  std::vector<XlakitTensor> views;
  views.reserve(arrays.size());
  for (const Array &array : arrays)
    views.push_back(array.view());
  return views;
}

static nb::dlpack::dtype getDType(int32_t type) {
  using Code = nb::dlpack::dtype_code;
  Code code = type == XLAKIT_BOOL ? Code::Bool
              : isFloat(type)     ? Code::Float
              : isSigned(type)    ? Code::Int
                                  : Code::UInt;
  return {static_cast<uint8_t>(code),
          static_cast<uint8_t>(8 * xlakitTypeSize(type)), 1};
}

static Array widen(const Array &array) {
  Array wide = Array::create(array.name, XLAKIT_FLOAT32, array.dims);
  for (size_t i = 0; i < array.size(); ++i)
    wide.set(i, array.get(i));
  return wide;
}

nb::dict toNumPy(std::vector<Array> arrays) {
  nb::dict result;
  for (Array &given : arrays) {
    auto *array = new Array(given.type == XLAKIT_BFLOAT16 ? widen(given)
                                                          : std::move(given));
    nb::capsule owner(
        array, [](void *old) noexcept { delete static_cast<Array *>(old); });
    // Even an empty array needs an address.
    array->bytes.reserve(1);
    std::vector<size_t> shape(array->dims.begin(), array->dims.end());
    result[nb::cast(array->name)] =
        nb::ndarray<nb::numpy>(array->bytes.data(), shape.size(), shape.data(),
                               owner, nullptr, getDType(array->type))
            .cast(nb::rv_policy::reference);
  }
  return result;
}

} // namespace xlart::python
