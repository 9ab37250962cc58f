"""PyTorch's own CPU tensors, against PyTorch's own results."""

import unittest

import torch
from bridge import RefusedError, concat, reorder

BLOCK = torch.arange(-60.0, 60.0).reshape(2, 3, 4, 5)


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected.to(actual.dtype), rtol=0, atol=0, equal_nan=True)


class PyTorch(unittest.TestCase):
    def test_every_bit_pattern_of_the_narrow_floats(self):
        for dtype in (torch.float8_e4m3fn, torch.float8_e5m2, torch.bfloat16, torch.float16):
            with self.subTest(dtype):
                bits = torch.arange(1 << 8 * dtype.itemsize)
                src = bits.to(torch.uint8 if dtype.itemsize == 1 else torch.int16).view(dtype)
                assert_same(reorder(src, torch.empty(src.shape)), src)

    def test_the_other_types(self):
        for name in ("float64", "int64", "int32", "int16", "int8", "uint8", "uint16", "bool"):
            with self.subTest(name):
                src = BLOCK.to(torch.int64).to(getattr(torch, name))
                assert_same(reorder(src, torch.empty(src.shape)), src)

    def test_pairs_of_four_bit_floats(self):
        pairs = torch.tensor([[0x21, 0x43], [0x65, 0xF7]], dtype=torch.uint8)
        actual = reorder(pairs.view(torch.float4_e2m1fn_x2).T, torch.empty(2, 2, 2))
        assert_same(actual, torch.tensor([[[0.5, 1], [3, 4]], [[1.5, 2], [6, -6]]]))

    def test_views_as_sources(self):
        channels_last = BLOCK.contiguous(memory_format=torch.channels_last)
        expanded = BLOCK[0, :, :1].expand(2, 3, 7, 5)
        for view in (channels_last, expanded, BLOCK[1:, :, 1::2], BLOCK[1, 2, 3, 4], BLOCK[:0]):
            for versioned in (True, False):
                with self.subTest(strides=view.stride(), versioned=versioned):
                    assert_same(reorder(view, torch.empty(view.shape), versioned), view)

    def test_concat_into_a_view(self):
        srcs = [BLOCK, BLOCK.to(torch.int8)[:, 1:], torch.empty(2, 0, 4, 5)]
        actual, expected = (torch.zeros(2, 4, 5, 8, dtype=torch.bfloat16) for _ in range(2))
        concat(srcs, actual.permute(0, 3, 1, 2)[:, 2:7], 1)
        expected.permute(0, 3, 1, 2)[:, 2:7] = torch.cat(srcs, 1)
        assert_same(actual, expected)

    def test_floats_that_prim_lacks_are_refused(self):
        for dtype in (torch.float8_e4m3fnuz, torch.float8_e5m2fnuz):
            with self.subTest(dtype), self.assertRaisesRegex(RefusedError, "no type for code"):
                reorder(torch.empty(2, dtype=dtype), torch.empty(2))

    def test_e8m0_is_refused_as_a_source(self):
        with self.assertRaisesRegex(RefusedError, "e8m0 is a type for scales only"):
            reorder(torch.empty(2, dtype=torch.float8_e8m0fnu), torch.empty(2))


if __name__ == "__main__":
    unittest.main()
