//===- RecurrentRules.cpp - LSTM and GRU cells ----------------------------===//

#include "Conversion/TFToGraph/Lists.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tf;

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

void tf::addRecurrentRules(RuleSet &set) {
  set.add("LSTMBlockCell", "22221111",
          [](Node &n) { return stepLSTM(n, n[0], n[1], n[2]); });
  set.add("BlockLSTM BlockLSTMV2", "032221111", convertBlockLSTM);
  set.add("GRUBlockCell", "222211", convertGRUBlockCell);
}
