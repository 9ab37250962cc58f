"""Bad input gets an error that names the cause."""

import ml_dtypes
import numpy as np
import pytest
from running import assert_same, one_node, run, run_node

from benchmarks.plugin import sessions

X = np.ones((2, 6), "float32")
IMAGE = np.ones((1, 3, 3, 4), "float32")
BYTES = np.ones((2, 6), "int8")
F8 = np.ones((), ml_dtypes.float8_e4m3fn)
HUGE = 2**63 - 1


def scales(*shape):
    return np.ones(shape, "float32")


@pytest.mark.parametrize(
    ("op", "arrays", "attributes", "cause"),
    [
        ("Concat", [X, X], {"axis": 2}, "axis 2 is out of range for rank 2"),
        ("Concat", [X, X[:, :5]], {"axis": 0}, "source 1"),
        ("Concat", [X, X[0]], {"axis": 1}, "source 1"),
        ("Concat", [X, X[:, :0]], {"axis": 0}, "source 1"),
        ("Split", [X, [1, 2]], {"noutputs": 2}, "sizes add up to 3, but the axis has 2"),
        ("Split", [X, [3, -1]], {"noutputs": 2}, "size 0 is 3, with 2 left"),
        ("Split", [X, [-1, 3]], {"noutputs": 2}, "size 0 is -1"),
        ("Split", [X, [HUGE, HUGE]], {"noutputs": 2}, "overflows"),
        ("Split", [X, [2]], {"noutputs": 2}, "1 sizes for 2 outputs"),
        ("Split", [X], {"noutputs": 3, "opset": 13}, "2 does not split into 3 parts"),
        ("Split", [X], {"noutputs": 5, "num_outputs": 5, "axis": 1}, "6 does not split into 5"),
        ("Split", [X], {"noutputs": 2, "num_outputs": 3}, "num_outputs is 3"),
        ("Slice", [X, [0], [1], [0], [0]], {}, "step"),
        ("Slice", [X, [0], [1, 1]], {}, "2 ends for 1 starts"),
        ("Slice", [X, [0], [1], [0], [1, 1]], {}, "2 steps for 1 starts"),
        ("Slice", [X, [0], [1], [0, 1]], {}, "2 axes are given where 1 are needed"),
        ("Slice", [X, [0, 0], [1, 1], [1, -1]], {}, "axis 1 is given twice"),
        ("Slice", [X, [0] * 40, [1] * 40], {}, "axis 2 is out of range"),
        ("Transpose", [X], {"perm": [0, 2, 1]}, "3 axes are given where 2 are needed"),
        ("Transpose", [X], {"perm": [0, 0]}, "axis 0 is given twice"),
        ("Transpose", [np.ones((1,) * 33, "float32")], {}, "rank 33, and prim's limit is 32"),
        ("Expand", [X, [3, 6]], {}, "2 cannot expand to 3"),
        ("Expand", [X, [-2, 1, 1]], {}, "-2"),
        ("Expand", [X, [HUGE, 1, 1]], {}, "overflow|large"),
        ("Expand", [X, [1] * 33], {}, "rank 33"),
        ("Gather", [X, [0, -3]], {}, "-3"),
        ("Gather", [X, [0]], {"axis": 2}, "axis 2 is out of range"),
        ("Tile", [X, [2]], {}, "1 repeats for rank 2"),
        ("Tile", [X[:0], [-1, 1]], {}, "-1"),
        ("Tile", [X, [HUGE, 1]], {}, "overflows"),
        ("Pad", [X, [1, 1]], {}, "2 pads for 2 axes"),
        ("Pad", [X, [-3, 0, 0, 0]], {}, "-1"),
        ("Pad", [X, [HUGE, 0, 0, 0]], {}, "overflows"),
        ("Pad", [X, [1, 1, 1, 1], scales(0)], {}, "constant_value has 0 elements"),
        ("Pad", [X, [1, 1], None, [5]], {}, "axis 5 is out of range"),
        ("Pad", [X[:0], [1, 0, 0, 0]], {"mode": "edge"}, "dimension 0"),
        ("Pad", [X, [1, 1, 1, 1]], {"mode": "mirror"}, "no mode 'mirror'"),
        ("DepthToSpace", [IMAGE], {"blocksize": 2}, "3 is no multiple of 4"),
        ("DepthToSpace", [X], {"blocksize": 2}, "rank 2, not 4"),
        ("SpaceToDepth", [IMAGE], {"blocksize": 2}, "3 is no multiple of 2"),
        ("SpaceToDepth", [IMAGE], {"blocksize": 2**31}, "blocksize 2147483648 is out of range"),
        ("QuantizeLinear", [X, scales(5)], {}, "dimension 0 is 5, not 6"),
        ("QuantizeLinear", [X, scales(2, 6)], {}, "the scale has rank 2, not 1"),
        ("QuantizeLinear", [X, scales(6)], {"axis": 2}, "axis 2 is out of range"),
        ("QuantizeLinear", [X, scales(), F8], {}, "zero point of type f8_e4m3 must be 0"),
        ("DequantizeLinear", [BYTES, scales(2, 1)], {"block_size": 4}, "dimension 1 is 1, not 2"),
        ("DequantizeLinear", [BYTES, scales(6), np.int8(1)], {}, "1 zero points for 6 scales"),
    ],
)
def test_refusal(op, arrays, attributes, cause):
    with pytest.raises(Exception, match=f"ONNXRuntimeError.*({cause})"):
        run_node(op, arrays, **attributes)


def test_a_session_works_after_a_refusal():
    session = sessions.create(one_node("Tile", [X, [1, 1]], 21), plugin=True)
    with pytest.raises(Exception, match="repeats for rank"):
        run(session, X, [2])
    assert_same(run(session, X, [2, 1]), [np.tile(X, (2, 1))])


def test_a_bad_option():
    with pytest.raises(Exception, match="claim_all is 'yes'"):
        sessions.create(one_node("Transpose", [X], 21), plugin=True, claim_all="yes")
