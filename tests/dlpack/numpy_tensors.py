"""NumPy's own arrays, against NumPy's own results."""

import unittest

import numpy as np
from bridge import RefusedError, concat, reorder
from numpy.testing import assert_array_equal

BLOCK = np.arange(-60, 60, dtype=np.float32).reshape(4, 5, 6)


class NumPy(unittest.TestCase):
    def test_every_type_in_and_out(self):
        values = np.array([0, 1, 100, 127, 0.0])
        integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
        for name in ["float16", "float32", "float64", "bool", *integers]:
            with self.subTest(name):
                expected = (values if name[0] == "u" else -values).astype(name)
                wide = reorder(expected, np.full(5, np.nan))
                assert_array_equal(wide, expected.astype(np.float64))
                assert_array_equal(reorder(wide, np.ones(5, name)), expected)

    def test_views_as_sources(self):
        views = [BLOCK, BLOCK.T, BLOCK[1:, ::2, 3:], BLOCK[::-1, :, ::-2], BLOCK[2, 3, 4, ...]]
        for view in views:
            for versioned in (True, False):
                with self.subTest(strides=view.strides, versioned=versioned):
                    assert_array_equal(reorder(view, np.empty(view.shape), versioned), view)

    def test_a_broadcast_source(self):
        view = np.broadcast_to(BLOCK[0, :, :1], (3, 5, 7))
        assert_array_equal(reorder(view, np.empty(view.shape, np.int16)), view)

    def test_a_view_is_written_in_place(self):
        actual, expected = np.zeros((9, 5, 13), np.int8), np.zeros((9, 5, 13), np.int8)
        reorder(BLOCK, actual[7:0:-2, :, 1::2])
        expected[7:0:-2, :, 1::2] = BLOCK
        assert_array_equal(actual, expected)

    def test_concat_with_an_empty_source(self):
        srcs = [BLOCK[:, ::-1], np.empty((4, 0, 6), np.uint8), BLOCK.astype(np.int64)[:, 1:3]]
        assert_array_equal(concat(srcs, np.empty((4, 7, 6)), 1), np.concatenate(srcs, 1))

    def test_a_read_only_output_is_refused(self):
        dst = np.zeros(BLOCK.shape)
        dst.flags.writeable = False
        with self.assertRaisesRegex(RefusedError, "read-only"):
            reorder(BLOCK, dst)
        self.assertFalse(dst.any())

    def test_complex_is_refused(self):
        with self.assertRaisesRegex(RefusedError, "code 5 with 64 bits"):
            reorder(np.zeros(2, np.complex64), np.zeros(2))


if __name__ == "__main__":
    unittest.main()
