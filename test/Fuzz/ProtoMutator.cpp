//===- ProtoMutator.cpp - Changes a protobuf field by field ---------------===//

#include "ProtoMutator.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::xlakit::fuzz;
using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

namespace {
class Mutator {
public:
  Mutator(Message &root, Random &random) : random(random) { collect(root); }

  void mutate();

private:
  void collect(Message &message);
  void remember(const Field *field, const std::string &text);
  std::string changeText(const Field *field, std::string text);
  void change(Message &message, const Field *field, int index);

  Random &random;
  std::vector<Message *> messages;
  /// Of this input, so that a node's input can be given another node's name.
  std::vector<std::string> names;
};
} // namespace

/// What a field held in any input, such as the names of ops and attributes.
static std::vector<std::string> &getVocabulary(const Field *field) {
  static DenseMap<const Field *, std::vector<std::string>> words;
  return words[field];
}

void Mutator::remember(const Field *field, const std::string &text) {
  constexpr size_t kMaxWords = 1000, kMaxLength = 64;
  static llvm::StringSet<> seen;
  if (field->name() == "name" || field->name() == "input")
    names.push_back(text);
  else if (getVocabulary(field).size() < kMaxWords &&
           text.size() < kMaxLength &&
           seen.insert(field->full_name() + text).second)
    getVocabulary(field).push_back(text);
}

void Mutator::collect(Message &message) {
  messages.push_back(&message);
  const auto &r = *message.GetReflection();
  std::vector<const Field *> fields;
  r.ListFields(message, &fields);
  for (const Field *f : fields) {
    bool isList = f->is_repeated();
    for (int i = 0; i < (isList ? r.FieldSize(message, f) : 1); ++i) {
      if (f->cpp_type() == Field::CPPTYPE_MESSAGE)
        collect(isList ? *r.MutableRepeatedMessage(&message, f, i)
                       : *r.MutableMessage(&message, f));
      else if (f->cpp_type() == Field::CPPTYPE_STRING)
        remember(f, isList ? r.GetRepeatedString(message, f, i)
                           : r.GetString(message, f));
    }
  }
}

std::string Mutator::changeText(const Field *field, std::string text) {
  std::vector<std::string> &words =
      getVocabulary(field).empty() ? names : getVocabulary(field);
  if (words.empty() || random.oneIn(field->name() == "tensor_content" ? 1 : 20))
    return random.mutate(text), text;
  text = random.pick(words);
  if (&words == &names && random.oneIn(4))
    return random.oneIn(3) ? "^" + text
                           : text + ":" + std::to_string(random.integer());
  return text;
}

/// In a list, the new value is added and then takes the place `index`.
void Mutator::change(Message &m, const Field *f, int index) {
  const auto &r = *m.GetReflection();
  bool isList = f->is_repeated();
  int64_t integer = random.integer();
  switch (f->cpp_type()) {
#define SET(TYPE, Kind, value) \
  case Field::CPPTYPE_##TYPE: \
    isList ? r.Add##Kind(&m, f, value) : r.Set##Kind(&m, f, value); \
    break
    SET(INT32, Int32, static_cast<int32_t>(integer));
    SET(INT64, Int64, integer);
    SET(UINT32, UInt32, static_cast<uint32_t>(integer));
    SET(UINT64, UInt64, integer);
    SET(FLOAT, Float, static_cast<float>(random.real()));
    SET(DOUBLE, Double, random.real());
    SET(BOOL, Bool, random.oneIn(2));
    SET(ENUM, EnumValue, static_cast<int>(random.below(24)));
    SET(STRING, String, changeText(f, isList ? "" : r.GetString(m, f)));
#undef SET
  case Field::CPPTYPE_MESSAGE: {
    auto peers = llvm::filter_to_vector(messages, [&](Message *other) {
      return other->GetDescriptor() == f->message_type();
    });
    std::string peer =
        peers.empty() ? "" : random.pick(peers)->SerializePartialAsString();
    (isList ? r.AddMessage(&m, f) : r.MutableMessage(&m, f))
        ->ParsePartialFromString(peer);
  }
  }
  if (isList)
    r.SwapElements(&m, f, index, r.FieldSize(m, f) - 1);
}

void Mutator::mutate() {
  Message &message = *random.pick(messages);
  const auto &r = *message.GetReflection();
  std::vector<const Field *> fields;
  r.ListFields(message, &fields);
  if (fields.empty() || random.oneIn(8))
    for (int i = 0; i < message.GetDescriptor()->field_count(); ++i)
      fields.push_back(message.GetDescriptor()->field(i));
  const Field *field = random.pick(fields);
  int size = field->is_repeated() ? r.FieldSize(message, field) : 0;
  int index = size ? static_cast<int>(random.below(size)) : 0;
  if (random.oneIn(16))
    return r.ClearField(&message, field);
  if (size > 0 && random.oneIn(4)) {
    r.SwapElements(&message, field, index, size - 1);
    return r.RemoveLast(&message, field);
  }
  change(message, field, index);
  if (size > 0 && random.oneIn(2))
    r.RemoveLast(&message, field);
}

void xlakit::fuzz::mutateFields(Message &root, Random &random) {
  google::protobuf::LogSilencer silencer;
  do
    Mutator(root, random).mutate();
  while (random.oneIn(4));
}
