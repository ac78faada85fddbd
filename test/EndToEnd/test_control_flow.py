"""graph.if and graph.while, with values whose shapes change."""

import numpy as np
from support.tools import assert_matches

X = np.arange(20, dtype="f4")


def loop(inits, types, body):
    """Returns %r#1, ..., the carries %a and %b after %n trips of `body`, which counts in %i."""
    names = ["%i", "%a", "%b"]
    arguments = ", ".join(f"{x}: {t}" for x, t in zip(names, ["<i32>", *types], strict=False))
    return f"""
      %zero = graph.constant dense<0> : <i32>
      %one = graph.constant dense<1> : <i32>
      %r:{len(types) + 1} = graph.while(%zero, {", ".join(inits)})
          : (<i32>, {", ".join(inits.values())}) -> (<i32>, {", ".join(types)}) {{
      ^bb0({arguments}):
        %more = graph.compare lt %i, %n : (<i32>, <i32>) -> <i1>
        graph.yield %more : <i1>
      }} do {{
      ^bb0({arguments}):
        %next = graph.add %i, %one : <i32>
        {body}
      }}"""


def test_branches_of_different_shapes(build):
    program = build("""
    func.func @main(%p: <i1>, %x: <20xf32>) -> (<?xf32>, <20xf32>) {
      %0:2 = graph.if %p -> <?xf32>, <20xf32> {
        %1 = graph.concat %x, %x axis 0 : (<20xf32>, <20xf32>) -> <40xf32>
        graph.yield %1, %x : <40xf32>, <20xf32>
      } else {
        %1 = graph.neg %x : <20xf32>
        graph.yield %x, %1 : <20xf32>, <20xf32>
      }
      return %0#0, %0#1 : <?xf32>, <20xf32>
    }""")
    for taken, expected in [(True, [np.tile(X, 2), X]), (False, [X, -X])]:
        for actual, wanted in zip(program(taken, X), expected, strict=True):
            assert_matches(actual, wanted, 0)


def test_only_the_taken_branch_can_fail(build):
    program = build("""
    func.func @main(%p: <i1>, %x: <i32>) -> <i32> {
      %0 = graph.if %p -> <i32> {
        %1 = graph.div %x, %x : <i32> loc("quotient")
        graph.yield %1 : <i32>
      } else {
        graph.yield %x : <i32>
      }
      return %0 : <i32>
    }""")
    assert program(False, np.int32(0)) == 0
    assert program.error(True, np.int32(0)) == "error: node 'quotient': integer division by zero"


def test_growing_carry(build):
    body = """
        %0 = graph.neg %a : <?xf32>
        %1 = graph.concat %0, %x axis 0 : (<?xf32>, <20xf32>) -> <?xf32>
        graph.yield %next, %1 : <i32>, <?xf32>"""
    program = build(f"""
    func.func @main(%n: <i32>, %x: <20xf32>) -> <?xf32> {{
      {loop({"%x": "<20xf32>"}, ["<?xf32>"], body)}
      return %r#1 : <?xf32>
    }}""")
    for trips in (0, 1, 2, 51):
        expected = np.concatenate([X * (-1) ** (trips - i) for i in range(trips + 1)])
        assert_matches(program(np.int32(trips), X), expected, 0)


def test_shrinking_carry_that_is_a_view(build):
    body = """
        %from = graph.constant dense<1> : <1xi32>
        %0 = graph.strided_slice %a, %from, %from strides [2] end_mask 1
            : (<?xf32>, <1xi32>, <1xi32>) -> <?xf32>
        graph.yield %next, %0 : <i32>, <?xf32>"""
    program = build(f"""
    func.func @main(%n: <i32>, %x: <20xf32>) -> <?xf32> {{
      {loop({"%x": "<20xf32>"}, ["<?xf32>"], body)}
      return %r#1 : <?xf32>
    }}""")
    for trips in (0, 2, 6):
        assert_matches(program(np.int32(trips), X), X[2**trips - 1 :: 2**trips], 0)


def test_carries_that_trade_places(build):
    body = """
        %0 = graph.reverse %a axes [0] : (<20xf32>) -> <20xf32>
        %1 = graph.add %0, %b : <20xf32>
        graph.yield %next, %b, %1 : <i32>, <20xf32>, <20xf32>"""
    program = build(f"""
    func.func @main(%n: <i32>, %x: <20xf32>) -> (<20xf32>, <20xf32>, <20xf32>) {{
      %y = graph.mul %x, %x : <20xf32>
      {loop({"%x": "<20xf32>", "%y": "<20xf32>"}, ["<20xf32>"] * 2, body)}
      return %r#1, %r#2, %y : <20xf32>, <20xf32>, <20xf32>
    }}""")
    a, b = X, X * X
    for trips in range(5):
        for actual, wanted in zip(program(np.int32(trips), X), [a, b, X * X], strict=True):
            assert_matches(actual, wanted, 0)
        a, b = b, a[::-1] + b


def test_branch_in_a_loop(build):
    body = """
        %two = graph.constant dense<2> : <i32>
        %0 = graph.rem %i, %two : <i32>
        %odd = graph.cast %0 : <i32> to <i1>
        %1 = graph.if %odd -> <?xf32> {
          graph.yield %a : <?xf32>
        } else {
          %2 = graph.concat %a, %a axis 0 : (<?xf32>, <?xf32>) -> <?xf32>
          graph.yield %2 : <?xf32>
        }
        graph.yield %next, %1 : <i32>, <?xf32>"""
    program = build(f"""
    func.func @main(%n: <i32>, %x: <?xf32>) -> <?xf32> {{
      {loop({"%x": "<?xf32>"}, ["<?xf32>"], body)}
      return %r#1 : <?xf32>
    }}""")
    for trips, copies in [(0, 1), (2, 2), (7, 16)]:
        assert_matches(program(np.int32(trips), X), np.tile(X, copies), 0)


def test_calls_are_inlined(build):
    program = build("""
    func.func private @square(%x: <?xf32>) -> <?xf32> {
      %0 = graph.mul %x, %x : <?xf32>
      return %0 : <?xf32>
    }
    func.func @main(%x: <?xf32>) -> <?xf32> {
      %0 = call @square(%x) : (<?xf32>) -> <?xf32>
      %1 = call @square(%0) : (<?xf32>) -> <?xf32>
      return %1 : <?xf32>
    }""")
    assert_matches(program(X), X**4, 0)
