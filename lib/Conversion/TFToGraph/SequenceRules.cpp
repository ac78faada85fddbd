//===- SequenceRules.cpp - Arrays, lists and recurrent cells --------------===//

#include "Conversion/TFToGraph/Node.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tf;

//===----------------------------------------------------------------------===//
// Lists
//===----------------------------------------------------------------------===//

/// Returns what a node says of its list's entries, in an attribute or in
/// `shape`.
static mlir::TensorType getEntryType(Node &n, Value shape = nullptr) {
  Type element = n.getType(n.op->hasAttr("dtype") ? "dtype" : "element_dtype");
  std::optional<Shape> sizes =
      shape && getRank(shape) == 1 ? getKnownValues(shape) : std::nullopt;
  if (!sizes && n.op->hasAttr("element_shape"))
    sizes = Shape(ArrayRef<int64_t>(n.getInts("element_shape")));
  if (!sizes)
    return UnrankedTensorType::get(element);
  SmallVector<int64_t> dims = toStatic(*sizes);
  for (int64_t &size : dims)
    size = size < 0 ? ShapedType::kDynamic : size;
  n.b.require(isWithinLimits(dims), "the list's entries are too large");
  return RankedTensorType::get(dims, element);
}

template <typename OpTy, typename... Args>
static Term build(Node &n, Type declared, Args... args) {
  return n.term(n.b.finish(OpTy::create(n.b, declared, args...))[0]);
}

static Term newList(Node &n, mlir::TensorType entry, Term size) {
  return build<ListNewOp>(n, graph::ListType::get(n.b.getContext(), entry),
                          size.reshape({}));
}

static Term getLength(Node &n, Value list) {
  return build<ListSizeOp>(n, RankedTensorType::get({}, n.b.getI32Type()),
                           list);
}

static Term setEntries(Node &n, Value list, Term indices, Term values,
                       bool grows) {
  return build<ListSetOp>(n, list.getType(), list, indices, values, grows);
}

/// Returns the entry type of `list`, or failing that what the node says of it.
static RankedTensorType findEntryType(Node &n, Value list, Value shape) {
  auto type = dyn_cast<graph::ListType>(list.getType());
  mlir::TensorType entry = type && type.getEntryType().hasRank()
                               ? type.getEntryType()
                               : getEntryType(n, shape);
  if (!n.b.require(entry.hasRank(), "it reads a list that has no declared "
                                    "element shape, before any write"))
    return RankedTensorType::get({}, entry.getElementType());
  return cast<RankedTensorType>(entry);
}

static Term getEntries(Node &n, Value list, Term indices,
                       Value shape = nullptr) {
  RankedTensorType entry = findEntryType(n, list, shape);
  SmallVector<int64_t> sizes(getTensorType(indices).getShape());
  llvm::append_range(sizes, entry.getShape());
  return build<ListGetOp>(n, entry.clone(sizes), list, indices);
}

static Term concatEntries(Node &n, Value list) {
  RankedTensorType entry = findEntryType(n, list, nullptr);
  SmallVector<int64_t> sizes(entry.getShape());
  if (!sizes.empty())
    sizes[0] = ShapedType::kDynamic;
  return build<ListConcatOp>(n, entry.clone(sizes), list);
}

/// Writes consecutive runs of `lengths` rows of `values` to the entries of
/// `list`.
static Value splitIntoEntries(Node &n, Value list, Term values, Term lengths) {
  lengths = lengths.to(n.b.getI32Type());
  n.b.check(lengths.reduce(ReduceKind::Sum, 0).equals(values.size(0)),
            "the lengths must add up to the rows");
  Term zero = lengths.number(0);
  return n.b.loop(
      {list, zero, zero},
      [&](ValueRange carries) -> Value {
        return n.term(carries[1]) < lengths.size(0);
      },
      [&](ValueRange carries) -> SmallVector<Value> {
        Term index = n.term(carries[1]), first = n.term(carries[2]),
             length = lengths.gather(index);
        return {setEntries(n, carries[0], index,
                           values.gather(length.iota() + first), true),
                index + 1, first + length};
      })[0];
}

static bool isGrowable(Node &n) {
  std::optional<Node> array = n.getProducer(0, {"TensorArrayV3"});
  return !array || array->getBool("dynamic_size");
}

/// The list travels on the flow edge, which orders the ops already. The handle
/// then has no use, but may have to pass through loops.
static void addTensorArrayRules(RuleSet &set) {
  set.add("TensorArrayV3", "t", [](Node &n) {
    return Terms{n[0], newList(n, getEntryType(n), n[0])};
  });
  set.add("TensorArrayWriteV3", "_0tl", [](Node &n) {
    return setEntries(n, n[3], n[1], n[2], isGrowable(n));
  });
  set.add("TensorArrayScatterV3", "_1tl", [](Node &n) {
    return setEntries(n, n[3], n[1], n[2], isGrowable(n));
  });
  set.add("TensorArraySplitV3", "_t1l",
          [](Node &n) { return splitIntoEntries(n, n[3], n[1], n[2]); });
  set.add("TensorArrayReadV3", "_0l",
          [](Node &n) { return getEntries(n, n[2], n[1]); });
  set.add("TensorArrayGatherV3", "_1l",
          [](Node &n) { return getEntries(n, n[2], n[1]); });
  set.add("TensorArrayConcatV3", "_l",
          [](Node &n) { return concatEntries(n, n[1]); });
  set.add("TensorArraySizeV3", "_l",
          [](Node &n) { return getLength(n, n[1]); });
}

static void addTensorListRules(RuleSet &set) {
  auto fresh = [](Node &n, Term size) {
    return newList(n, UnrankedTensorType::get(n[0].getElementType()), size);
  };
  set.add("TensorListReserve", "t0",
          [](Node &n) { return newList(n, getEntryType(n, n[0]), n[1]); });
  set.add("EmptyTensorList", "t_",
          [](Node &n) { return newList(n, getEntryType(n, n[0]), n.ints(0)); });
  set.add("TensorListFromTensor", "t_", [=](Node &n) {
    return setEntries(n, fresh(n, n[0].size(0)), n[0].size(0).iota(), n[0],
                      false);
  });
  set.add("TensorListScatter", "t1_", [=](Node &n) {
    return setEntries(n, fresh(n, n.ints(0)), n[1], n[0], true);
  });
  set.add("TensorListScatterV2", "t1_0", [=](Node &n) {
    return setEntries(n, fresh(n, n[3].max(0)), n[1], n[0], true);
  });
  set.add("TensorListSplit", "t_1", [=](Node &n) {
    return splitIntoEntries(n, fresh(n, n.ints(0)), n[0], n[2]);
  });
  set.add("TensorListScatterIntoExistingList", "lt1",
          [](Node &n) { return setEntries(n, n[0], n[2], n[1], true); });
  set.add("TensorListSetItem", "l0t", [](Node &n) {
    return setEntries(n, n[0], n[1], n[2],
                      n.getBool("resize_if_index_out_of_bounds"));
  });
  set.add("TensorListPushBack", "lt", [](Node &n) {
    return setEntries(n, n[0], getLength(n, n[0]), n[1], true);
  });
  set.add("TensorListResize", "l0", [](Node &n) {
    return build<ListResizeOp>(n, Value(n[0]).getType(), n[0], n[1]);
  });
  set.add("TensorListPopBack", "lt", [](Node &n) {
    Term last = getLength(n, n[0]) - 1, entry = getEntries(n, n[0], last, n[1]);
    return Terms{build<ListResizeOp>(n, Value(n[0]).getType(), n[0], last),
                 entry};
  });
  set.add("TensorListGetItem", "l0t",
          [](Node &n) { return getEntries(n, n[0], n[1], n[2]); });
  set.add("TensorListGather", "l1t",
          [](Node &n) { return getEntries(n, n[0], n[1], n[2]); });
  set.add("TensorListStack", "lt", [](Node &n) {
    Term length = getLength(n, n[0]);
    if (int64_t stated = n.getInt("num_elements", -1); stated >= 0) {
      n.b.check(length.equals(static_cast<double>(stated)),
                "the list must have num_elements entries");
      length = n.ints(stated).reshape({});
    }
    return getEntries(n, n[0], length.iota(), n[1]);
  });
  set.add("TensorListConcat", "l",
          [](Node &n) { return concatEntries(n, n[0]); });
  set.add("TensorListConcatV2", "l__",
          [](Node &n) { return concatEntries(n, n[0]); });
  set.add("TensorListLength", "l", [](Node &n) { return getLength(n, n[0]); });
}

//===----------------------------------------------------------------------===//
// Recurrent cells
//===----------------------------------------------------------------------===//

static Term sigmoid(Term x) { return x.apply<LogisticOp>(); }

static Term project(Node &n, Term x, Term h, Term weights, Term bias) {
  return n.term(n.b.concat({x, h}, 1)).apply<MatMulOp>(weights) + bias;
}

/// Returns i, cs, f, o, ci, co and h. The node's last five inputs are the
/// weights, three peepholes and the bias.
static Terms stepLSTM(Node &n, Term x, Term cell, Term h) {
  size_t first = n.size() - 5;
  bool isV2 = n.type == "BlockLSTMV2";
  SmallVector<Value> gates =
      buildSplit(n.b, project(n, x, h, n[first], n[first + 4]), 1, 4);
  if (n.b.failed())
    return Terms(7, x);
  auto peep = [&](size_t gate, Term state, size_t hole) {
    return n.getBool("use_peephole")
               ? n.term(gates[gate]) + state * n[first + hole]
               : n.term(gates[gate]);
  };
  Term input = sigmoid(peep(0, cell, 1)),
       candidate = n.term(gates[isV2 ? 2 : 1]).apply<TanhOp>();
  Term forget = sigmoid(peep(isV2 ? 1 : 2, cell, 2) +
                        n.getFloat("forget_bias", isV2 ? 0 : 1));
  Term next = candidate * input + cell * forget;
  if (double limit = n.getFloat("cell_clip", isV2 ? 0 : 3); limit > 0)
    next = next.min(limit).max(-limit);
  Term output = sigmoid(peep(3, next, 3)), squashed = next.apply<TanhOp>();
  return {input, next, forget, output, candidate, squashed, squashed * output};
}

static Terms convertBlockLSTM(Node &n) {
  constexpr size_t kOutputs = 7, kFirstList = 3;
  Term length = n[1].size(0), steps = n[0].to(length.getElementType());
  SmallVector<Value> inits = {length.number(0), n[2], n[3]};
  inits.append(kOutputs, newList(n, getTensorType(n[3]), length));
  SmallVector<Value> results = n.b.loop(
      inits,
      [&](ValueRange carries) -> Value { return n.term(carries[0]) < steps; },
      [&](ValueRange carries) {
        Term time = n.term(carries[0]);
        Terms outputs = stepLSTM(n, n[1].gather(time), n.term(carries[1]),
                                 n.term(carries[2]));
        SmallVector<Value> next = {time + 1, outputs[1], outputs[6]};
        for (auto [list, output] :
             llvm::zip_equal(carries.drop_front(kFirstList), outputs))
          next.push_back(setEntries(n, list, time, output, false));
        return next;
      });
  return llvm::map_to_vector(
      ArrayRef(results).drop_front(kFirstList),
      [&](Value list) { return getEntries(n, list, length.iota()); });
}

static Terms convertGRUBlockCell(Node &n) {
  SmallVector<Value> gates =
      buildSplit(n.b, sigmoid(project(n, n[0], n[1], n[2], n[4])), 1, 2);
  if (n.b.failed())
    return {};
  Term reset = n.term(gates[0]), update = n.term(gates[1]);
  Term candidate = project(n, n[0], n[1] * reset, n[3], n[5]).apply<TanhOp>();
  return {reset, update, candidate, (n[1] - candidate) * update + candidate};
}

void tf::addSequenceRules(RuleSet &set) {
  addTensorArrayRules(set);
  addTensorListRules(set);
  set.add("LSTMBlockCell", "22221111",
          [](Node &n) { return stepLSTM(n, n[0], n[1], n[2]); });
  set.add("BlockLSTM BlockLSTMV2", "032221111", convertBlockLSTM);
  set.add("GRUBlockCell", "222211", convertGRUBlockCell);
}
