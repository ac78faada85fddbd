"""Runs kernels that are written by hand: with any schedule, and with run-time sizes."""

import numpy as np
import pytest
from support.mlir import expand_types, type_of
from support.vulkan_kernels import compile_kernels, reduce

rng = np.random.default_rng(0)


def integers(*shape):
    return rng.integers(-99, 99, shape, "i4")


def test_any_schedule_that_is_accepted_is_right(tmp_path):
    """Few of these divide the 13 rows, the 22 columns, or the 72 steps."""
    matrix = "rows = 13, columns = 22"
    schedules = [
        "columns = 286",
        "columns = 286, width = 8, block_width = 128, steps = 7",
        "rows = 22, columns = 13, height = 3, width = 5, block_height = 2, block_width = 7",
        "batches = 11, rows = 2, columns = 13, width = 4, splits = 5, steps = 8",
        f"{matrix}, height = 2, width = 3, block_width = 4, splits = 2, steps = 4",
        f"{matrix}, width = 4, splits = 128, steps = 4",
        f"{matrix}, height = 2, width = 8, block_width = 2, splits = 48,"
        " splits_are_neighbors = true",
        f"{matrix}, width = 4, steps = 4, staged = true",
        f"{matrix}, height = 3, width = 8, block_height = 2, block_width = 2, steps = 12,"
        " staged = true",
        f"{matrix}, height = 2, width = 4, block_height = 3, block_width = 4, splits = 5,"
        " steps = 4, staged = true",
        f"{matrix}, width = 4, block_width = 16, steps = 8, staged = true, parts = 3",
        f"{matrix}, block_width = 8, splits = 3, parts = 8",
    ]
    x, y, result = integers(13, 72), integers(72, 22), "tensor<13x22xi32>"
    body = reduce("ik,kj->ij", "%x0, %x1", f"{type_of(x)}, {type_of(y)}", result)
    kernels = [(f"schedule = #vulkan.schedule<{schedule}>", body) for schedule in schedules]
    program = compile_kernels(tmp_path, [x, y], result, kernels)
    for schedule, actual in zip(schedules, program(x, y), strict=True):
        np.testing.assert_array_equal(actual, x @ y, schedule)


SIZES = "".join(
    f"""
    %at_{name} = arith.constant {i} : index
    %word_{name} = tensor.extract %x0[%at_{name}] : tensor<3xi32>
    %{name} = arith.index_cast %word_{name} : i32 to index"""
    for i, name in enumerate("pqr")
)


@pytest.mark.parametrize(
    ("body", "expect", "sizes"),
    [
        pytest.param(
            """
            %u = tensor.extract_slice %x1[%p, 0] [%q, 8] [%r, 1] : <30x8xi32> to <?x8xi32>
            %v = tensor.extract_slice %x1[0, 3] [%q, 1] [1, 1] : <30x8xi32> to <?xi32>"""
            + reduce("ij,i->j", "%u, %v", "<?x8xi32>, <?xi32>", "<8xi32>"),
            lambda x, p, q, r: x[:q, 3] @ x[p::r][:q],
            [(0, 30, 1), (2, 7, 4), (29, 1, 9), (5, 0, 1)],
            id="slice",
        ),
        pytest.param(
            """
            %all = tensor.collapse_shape %x1 [[0, 1]] : <30x8xi32> into <240xi32>
            %some = tensor.extract_slice %all[0] [%r] [1] : <240xi32> to <?xi32>
            %u = tensor.expand_shape %some [[0, 1, 2]] output_shape [%p, 8, %q]
                : <?xi32> into <?x8x?xi32>
            %empty = tensor.empty(%q, %p) : <?x?x8xi32>
            %v = linalg.generic {iterator_types = ["parallel", "parallel", "parallel"],
                indexing_maps = [affine_map<(i, j, k) -> (j, k, i)>,
                                 affine_map<(i, j, k) -> (i, j, k)>]}
                ins(%u : <?x8x?xi32>) outs(%empty : <?x?x8xi32>) {
            ^bb0(%in: i32, %out: i32):
              %i = linalg.index 0 : index
              %word = arith.index_cast %i : index to i32
              %moved = arith.addi %in, %word : i32
              linalg.yield %moved : i32
            } -> <?x?x8xi32>"""
            + reduce("ijk,kij->j", "%u, %v", "<?x8x?xi32>, <?x?x8xi32>", "<8xi32>"),
            lambda x, p, q, r: np.einsum(
                "ijk,ijk->j", u := x.ravel()[:r].reshape(p, 8, q), u + np.arange(q)
            ),
            [(5, 6, 240), (3, 7, 168), (1, 1, 8), (4, 0, 0)],
            id="reshape_and_transpose",
        ),
        pytest.param(
            """
            %left = tensor.extract_slice %x1[0, 0] [%p, %q] [1, 1] : <30x8xi32> to <?x?xi32>
            %flat = tensor.collapse_shape %left [[0, 1]] : <?x?xi32> into <?xi32>
            %y = tensor.extract_slice %flat[%r] [8] [2] : <?xi32> to <8xi32>""",
            lambda x, p, q, r: x[:p, :q].ravel()[r::2][:8],
            [(30, 8, 225), (9, 3, 5), (16, 1, 0)],
            id="division",
        ),
        pytest.param(
            """
            %part = tensor.extract_slice %x1[%p, 1] [%q, 1] [1, 1] : <30x8xi32> to <?xi32>
            %row = tensor.extract_slice %x1[0, 0] [1, 8] [1, 1] : <30x8xi32> to <8xi32>
            %y = tensor.insert_slice %part into %row[%r] [%q] [1] : <?xi32> into <8xi32>""",
            lambda x, p, q, r: np.r_[x[0, :r], x[p : p + q, 1], x[0, r + q :]],
            [(4, 3, 2), (22, 8, 0), (7, 0, 5)],
            id="insertion",
        ),
    ],
)
def test_run_time_sizes(tmp_path, body, expect, sizes):
    x = integers(30, 8)
    body = SIZES + expand_types(body)
    program = compile_kernels(tmp_path, [integers(3), x], "tensor<8xi32>", [("", body)])
    for case in sizes:
        np.testing.assert_array_equal(program(np.int32(case), x), expect(x, *case), str(case))


def test_no_terms_leave_a_sum_as_it_starts(tmp_path):
    body = SIZES + expand_types(
        """
        %u = tensor.extract_slice %x1[0, 0] [%p, 8] [1, 1] : <30x8xi32> to <?x8xi32>"""
        + reduce("ij,ij->j", "%u, %u", "<?x8xi32>, <?x8xi32>", "<8xi32>")
    )
    x = integers(30, 8)
    kernels = [("", body.replace("dense<0>", "dense<7>"))]
    program = compile_kernels(tmp_path, [integers(3), x], "tensor<8xi32>", kernels)
    assert program(np.int32([0, 0, 0]), x).tolist() == [7] * 8
