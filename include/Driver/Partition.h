//===- Partition.h - Splits a model for an accelerator ----------*- C++ -*-===//

#ifndef XLAKIT_DRIVER_PARTITION_H
#define XLAKIT_DRIVER_PARTITION_H

#include "Driver/Model.h"

namespace mlir::xlakit {

struct PartitionOptions {
  /// The name of a shipped profile, or the path of one.
  std::string accelerator;
  /// Operators, their codes, kinds of reshape, and nodes or patterns of them.
  std::vector<std::string> deny;
};

struct PartitionReport {
  /// At a boundary, a reshape only gives the same bytes another shape.
  enum class Place { Accelerator, Host, Boundary };
  struct Refusal {
    std::string rule, limit, actual, message;
  };
  struct Op {
    /// TFLite's name for it, and for a reshape which kind it is.
    std::string name, kind;
    /// Its own node, and then those that were folded into it.
    std::vector<std::string> nodes;
    Place place = Place::Host;
    /// An index into `partitions`, for an op on the accelerator.
    std::optional<size_t> partition;
    std::optional<Refusal> refusal;
    /// Absent if that depends on dynamic sizes.
    std::optional<int64_t> multiplyAdds;
    /// Holds inside a loop or a branch. Such an op has no links.
    bool isNested = false;
  };
  /// A value that flows from an input or an op, to an op or an output.
  struct Link {
    enum class Kind { Input, Op, Output };
    struct End {
      Kind kind;
      size_t index;
    };
    End from, to;
    Type type;
  };
  struct Partition {
    std::string name;
    SmallVector<graph::Port> inputs, outputs;
  };

  std::string accelerator;
  /// The vendor's tool that the profile was compared with, if any.
  std::string checkedAgainst;
  graph::Signature signature;
  /// In the order in which they run, as are the partitions.
  std::vector<Op> ops;
  std::vector<Link> links;
  std::vector<Partition> partitions;
  std::vector<std::string> advice;

  /// What `xlakit partition` prints, without and with `--json`. Unless
  /// `allOps`, many host ops with one reason share a row.
  std::string toText(bool allOps = false) const;
  std::string toJSON() const;
};

/// One signature of a model, in the accel dialect.
class PartitionedModel {
public:
  /// Takes the first signature.
  static absl::StatusOr<PartitionedModel>
  create(const Model &model, const PartitionOptions &options,
         const Model::Listener &listener = nullptr);

  const PartitionReport &getReport() const { return report; }

  /// Writes each piece as a `.tflite`, a manifest of how they connect, and the
  /// module. Nothing is written unless every piece can be exported. Of the
  /// files in `folder`, only those that an earlier call wrote are replaced.
  absl::Status save(const std::string &folder,
                    const Model::Listener &listener = nullptr) const;

  /// Internal: what writes its outputs.
  const xlart::OutputWriter &getWriter() const { return *writer; }

  /// Returns true if `save` may write or remove a file of this name.
  static bool isOutputName(StringRef fileName);

private:
  PartitionedModel() = default;

  /// Its deleter keeps the context alive.
  std::shared_ptr<Operation> module;
  PartitionReport report;
  std::shared_ptr<const xlart::OutputWriter> writer;
};

/// What an accelerator does with an op that may have no layer of its own.
struct MergeSummary {
  std::string op;
  bool isLayer = false;
  std::vector<std::string> intoNext, intoPrevious;
};

/// Describes both kinds of reshape, and then any other op that merges.
absl::StatusOr<std::vector<MergeSummary>>
listMerges(const std::string &accelerator);

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_PARTITION_H
