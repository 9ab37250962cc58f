"""Runs benchdnn-lite as its users do.

Usage: command_line.py PATH_OF_BENCHDNN_LITE [unittest's arguments]
"""

import csv
import io
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = str(Path(sys.argv[1]).resolve())


class ToolTest(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def write(self, name: str, text: str, encoding: str = "utf-8") -> None:
        path = self.directory / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))

    def start(self, arguments: str) -> subprocess.CompletedProcess[str]:
        command = [PROGRAM, *arguments.split()]
        return subprocess.run(
            command, cwd=self.directory, capture_output=True, text=True, check=False
        )

    def output(self, arguments: str, status: int = 0) -> str:
        run = self.start(arguments)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        return run.stderr if status == 2 else run.stdout

    def cases(self, arguments: str) -> list[str]:
        return re.findall(r"__REPRO: --mode=L (.*)", self.output("--mode=L " + arguments))


class Grammar(ToolTest):
    def test_lists_multiply_in_loop_order(self) -> None:
        self.assertEqual(
            self.cases("--concat --axis=0,-1 --sdt=,s8 2x2*2"),
            [
                "--concat --axis=0 2x2*2",
                "--concat --axis=-1 2x2*2",
                "--concat --sdt=s8 --axis=0 2x2*2",
                "--concat --sdt=s8 --axis=-1 2x2*2",
            ],
        )

    def test_options_outlast_a_driver_but_not_a_reset(self) -> None:
        self.assertEqual(
            self.cases("--concat --sdt=u8 --axis=0,1 --slice 4:2 --reset 4:2"),
            ["--slice --sdt=u8 4:2", "--slice 4:2"],
        )

    def test_a_name_is_cut_before_the_shapes_are_split(self) -> None:
        problem = '2x3:2x4_n"a:b*24x&n#"'
        self.assertEqual(self.cases(f"--concat {problem} # ignored"), [f"--concat {problem}"])

    def test_match_and_start_select_cases(self) -> None:
        self.assertEqual(
            self.cases("--stack --match=b$ 2_na 2_nb 3_nb --start=9 4_nb")[1:], ["--stack 3_nb"]
        )

    def test_batch_files_as_editors_save_them(self) -> None:
        text = "--stack # note\n--sdt=u8, \\ # more\n\ts8\\\n,f16\n2*2\n"
        expected = [f"--stack --sdt={name} 2*2" for name in ("u8", "s8", "f16")]
        for saved in (text, "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r")):
            self.write("cases", saved)
            self.assertEqual(self.cases("--batch=cases"), expected)

    def test_joins_inside_options_and_at_separators(self) -> None:
        joined = {
            "--axis=0, \\\n1 2x2*2": ["--axis=0 2x2*2", "2x2*2"],
            "--sdt=f\\\n16 --dtag=aB\\\n16b 2x3": ["--sdt=f16 --dtag=aB16b 2x3"],
            "2x3: \\\n2x4 \\\n:2x\\\n5 \\\n_nname": ["2x3:2x4:2x5_nname"],
        }
        for text, expected in joined.items():
            with self.subTest(text):
                self.write("cases", text)
                actual = self.cases("--concat --batch=cases")
                self.assertEqual(actual, [f"--concat {case}" for case in expected])

    def test_shards_partition_the_cases(self) -> None:
        cases = self.cases("--random=20")
        for index in range(3):
            self.assertEqual(self.cases(f"--shard={index}/3 --random=20"), cases[index::3])
        self.assertEqual(self.cases("--shard=2/3 --reorder 2 3"), [])

    def test_nested_files_are_found_and_share_state(self) -> None:
        self.write("directory/outer", "--batch=inner --batch=inner")
        self.write("directory/inner", "2 --sdt=s8")
        self.assertEqual(
            self.cases("--stack --batch=directory/outer 3"),
            ["--stack 2", "--stack --sdt=s8 2", "--stack --sdt=s8 3"],
        )

    def test_ending_on_an_option_warns(self) -> None:
        self.assertIn("warning", self.start("--reorder 2 --sdt=s8").stderr)


class InputErrors(ToolTest):
    def test_file_line_and_token_are_named(self) -> None:
        self.write("outer", "--reorder\n--batch=inner")
        self.write("inner", "# note\r\n\r\n2x3 --sdt=f32,f33")
        message = self.output("--batch=outer", 2)
        self.assertIn("inner:3: '--sdt=f32,f33': 'f33' is not a data type", message)

    def test_a_file_cannot_include_itself(self) -> None:
        self.write("first", "--batch=second")
        self.write("second", "--batch=./first")
        self.assertIn("includes itself", self.output("--batch=first", 2))

    def test_a_join_cannot_swallow_a_problem_or_an_option(self) -> None:
        for left, right in (
            ("2x3 ", "4x5"),
            ("2x3", "4x5"),
            ("2", "4"),
            ("2x3_nname ", "scalar"),
            ("2x3_nname ", "--sdt=s8"),
            ("--misalign=1 ", "2"),
            ("--src-strides=3x1", "4x5_nname"),
            ("--impl=simd ", "4*2"),
        ):
            with self.subTest(left=left, right=right):
                self.write("cases", f"--reorder {left}\\\n{right}\n6")
                message = self.output("--batch=cases", 2)
                self.assertIn(f"cases:2: a backslash joins '{right}' to '{left.strip()}'", message)

    def test_a_failed_write_is_an_error(self) -> None:
        for arguments in ("--reorder 2", "--mode=S --perf-template=csv --reorder 2", "--help"):
            with self.subTest(arguments), Path("/dev/full").open("w") as full:
                command = [PROGRAM, *arguments.split()]
                run = subprocess.run(
                    command, stdout=full, stderr=subprocess.PIPE, text=True, check=False
                )
                self.assertEqual(run.returncode, 2)
                self.assertIn("cannot write to standard output", run.stderr)

    def test_utf16_is_refused(self) -> None:
        self.write("wide", "--reorder 2", "utf-16")
        self.assertIn("UTF-8", self.output("--batch=wide", 2))

    def test_each_has_its_cause(self) -> None:
        causes = {
            "--bogus": "unknown option",
            "--batch=absent": "cannot find",
            "--mode=CP": "one of the letters",
            "--threads=workers": "expected library, parts:N",
            "--new-shapes --engine=ocl": "run on the CPU",
            "--shard=2/2": "outside 0 to 1",
            "--shard=2": "expected INDEX/COUNT",
            "--threads=parts:0": "outside 1",
            "--threads=parts:2:later": "not one of at-once",
            "--match=\\(": "--match",
            "--perf-template=%speed%": "'speed' is not one of",
            "2x3": "must come before",
            "--reorder 2x-3": "outside 0",
            "--reorder 2xx3": "not an integer",
            "--reorder 4294967296x4294967296": "2^58",
            "--reorder " + "1x" * 32 + "1": "rank 33",
            "--reorder --stag=aab": "appears twice",
            "--reorder --stag=aB": "capitals",
            "--reorder --stag=any": "a source cannot",
            "--reorder --dtag=abc 2x3": "does not fit rank 2",
            "--reorder --src-strides=1 2x3": "1 strides are given for rank 2",
            "--reorder --attr-scales=src:per_oc": "neither a decimal mask",
            "--reorder --attr-scales=src:common:-1": "negative",
            "--reorder --attr-zero-points=src:common:300:u8": "not a value of u8",
            "--concat 2x3:3x3": "shape 1 has 3 in dimension 0, shape 0 has 2",
            "--concat --axis=2 2x3": "axis 2",
            "--concat --stag=ab:ba 2x3*3": "2 tags are given for 3",
            "--stack 2*1048576:2": "over 1048576",
            "--slice --begin=3 4:2": "leaves the source",
            "--pad --before=1x1 4": "--before has 2 entries for rank 1",
            "--pad --before=-3 --after=-2 4": "crop exceeds the source",
            "--pad --pad-mode=wrap --before=-4 --after=1 4": "which is empty",
            "--pad --after=9223372036854775807 4": "overflows",
            "--tile --repeats=-1": "outside 0",
            "--tile --repeats=4611686018427387904 4": "overflows",
            "--broadcast 2x3:3": "above the output's",
            "--broadcast 2:2x3": "neither 1 nor",
            "--pad --pad-mode=constant --value-dims=3 4": "the value's dimension 0",
            "--gather 4x4": "TABLE_DIMS:INDEX_DIMS",
            "--gather 0x4:2": "0 rows are too few for 2 indices",
            "--scatter --attr-unique-indices=1 3x4:5": "3 rows are too few for 5 distinct",
            "--reorder --attr-indices=src:1:4:2 2x3": "do not fit rank 2",
            "--reorder --attr-indices=src:0:4 --same-table=1 2x3": "--same-table needs",
            "--concat --attr-indices=src:0:4 2x3*2": "only concat's output",
            "--concat --attr-indices=dst:1:4 2x3*2": "axis 1 is a dimension of the indices",
            "--reorder --attr-scales=src:1:f32::1 2x3": "1 strides are given for rank 2",
            "--reorder --oflag=s8s8_comp": "expected s8s8_comp:MASK",
            "--multi-reorder --ddt=u8:s8 4*3": "2 types are given for 3",
        }
        for arguments, cause in causes.items():
            with self.subTest(arguments):
                self.assertIn(cause, self.output(arguments, 2))


class Running(ToolTest):
    def test_status_and_summary_lines(self) -> None:
        for mode, status in {
            "C": "PASSED",
            "b": "PASSED",
            "R": "EXECUTED",
            "I": "INITIALIZED",
        }.items():
            text = self.output(f"--mode={mode} --concat 2x3:2x4")
            self.assertRegex(text, rf"^0:{status} \(\d+ ms\) __REPRO: .*--concat 2x3:2x4\n")
            self.assertIn(
                "\ntests:1 passed:1 skipped:0 mistrusted:0 unimplemented:0 invalid_arguments:0"
                " failed:0 listed:0\ntotal: ",
                text,
            )

    def test_a_refusal_is_a_failure(self) -> None:
        text = self.output("--reorder --dst-strides=1x1 4x4", 1)
        self.assertIn("0:INVALID_ARGUMENTS (", text)
        self.assertIn("invalid_arguments:1 failed:1", text)

    def test_skips_have_reasons(self) -> None:
        reasons = {
            "--attr-zero-points=src:common:1 4": "Invalid case",
            "--pad --attr-post-ops=sum 4": "Invalid case",
            "--threads=workers:2 --mode=S 4": "Case not supported: --threads",
            "--oflag=zp_comp:1 4": "Invalid case",
            "--ddt=s8 --oflag=zp_comp:1 --runtime-dim-mask=1 4": "Case not supported",
            "--ddt=s8 --attr-scale-rule=absmax 4": "Invalid case",
            "--mode=R --attr-indices=src:0:4 --index-values=invalid 4": "Case not supported",
            "--ctx-exe=2 4": "Case not supported: --ctx-exe",
            "--mode=S --cold-cache --engine=cuda 4": "Case not supported: --cold-cache",
            "--engine=cuda:999 4": "Engine absent",
            "--impl=nothing 4": "Skip-impl option hit",
            "--impl=ref --skip-impl=other,ref 4": "Skip-impl option hit",
            "1000000x1000000x1000": "Not enough RAM",
        }
        for arguments, reason in reasons.items():
            with self.subTest(arguments):
                self.assertIn(f"0:SKIPPED ({reason}", self.output("--reorder " + arguments, 3))

    def test_a_run_without_work_is_no_success(self) -> None:
        self.write("empty", "# no case")
        for arguments in (
            "--batch=empty",
            "--reorder --match=absent 4",
            "--reorder --start=1 4",
            "--reorder 4 --engine=cpu:3 4",
        ):
            with self.subTest(arguments):
                self.output(arguments, 3)
        self.assertIn("passed:1 skipped:1", self.output("--reorder --ctx-exe=,2 4"))

    def test_an_option_without_effect_warns(self) -> None:
        self.assertIn(
            "--num-streams=2 has no effect", self.start("--num-streams=2 --tile 4").stderr
        )
        self.assertEqual(self.start("--num-streams=1 --tile 4").stderr, "")

    def test_per_element_plans_can_be_forbidden(self) -> None:
        options = "--forbid-per-element --mode=I --reorder"
        self.output(f"{options} 8192 --impl=ref 8191")
        self.assertIn(
            "65536 bytes element by element", self.output(f"{options} --impl=ref 8192", 1)
        )

    def test_generated_problems_cover_the_attributes(self) -> None:
        text = "\n".join(self.cases("--random=3000"))
        for pattern in (
            r"--gather .*--index-mode=from_end",
            r"--scatter .*--index-values=repeated",
            r"--concat .*--attr-indices=dst",
            r"--split .*--attr-indices=src",
            r"--multi-reorder .*--attr-indices=m?src\S*\+m?dst",
            r"--attr-indices=\S*:\d+x\d+:.*--attr-scale-rule",
            "--same-table=1",
            "--attr-unique-indices=1",
            "--index-values=invalid",
            "--pad-mode=symmetric",
            r"--value-dims=\d+x",
            *(
                f"rule={rule}"
                for rule in ("absmax", "min_max", "mx_floor", "mx_ceil", "signed_max")
            ),
            r":e8m0:[\dx]*:[a-zA-Z]",
            r"--attr-zero-points=\S*:bf16",
            r"s8s8_comp:\d+\+zp_comp",
        ):
            with self.subTest(pattern):
                self.assertIsNotNone(re.search(pattern, text))

    def test_implementations_are_stepped_through(self) -> None:
        for option, names in {"": "simd", "--impl=ref": "ref", "--all-impls": "simd ref"}.items():
            used = re.findall(r"^ +1  (simd|ref)", self.output(f"--reorder {option} 64"), re.M)
            self.assertEqual(list(dict.fromkeys(used)), names.split())

    def test_generated_problems_depend_on_the_seed_alone(self) -> None:
        for kind in ("--random=50", "--sweep=50"):
            cases = self.cases(f"{kind} --seed=3")
            self.assertEqual(len(cases), 50)
            self.assertEqual(cases, self.cases(f"--seed=3 {kind}"))
            self.assertNotEqual(cases, self.cases(f"{kind} --seed=4"))
            self.assertEqual(cases, self.cases(" --reset ".join(cases)))

    def test_the_callers_threads_are_in_the_reproducer(self) -> None:
        text = self.output("--threads=workers:3:at-once --tile 4")
        self.assertIn("__REPRO: --tile --threads=workers:3:at-once 4\n", text)
        self.assertIn("parts on the caller's threads: 3\n", text)

    def test_every_driver_has_a_sweep(self) -> None:
        for driver in ("pad", "tile", "broadcast", "multi-reorder", "gather", "scatter"):
            self.assertIn("tests:50 passed:50 ", self.output(f"--{driver} --sweep=50 --mode=I"))


class Timing(ToolTest):
    def row(self, template: str, arguments: str) -> list[str]:
        lines = self.output(f"--mode=S --perf-template={template} {arguments}").splitlines()
        header, row = csv.reader(lines[1:3])
        self.assertEqual(len(header), len(row))
        return row

    def test_the_table(self) -> None:
        for option in ("--mode=F", "--mode=P --fix-times-per-prb=3 --cold-cache"):
            text = self.output(f'{option} --reorder --dtag=ba 512x512_n"turn"')
            self.assertRegex(text, r"\nturn +\S+( +[\d.]+){4}\n")
            self.assertRegex(text, r"geometric mean [\d.]+x over 1 rows, worst [\d.]+x \(turn\)")

    def test_the_sweep(self) -> None:
        text = self.output("--sweep=3 --mode=S")
        self.assertRegex(text, r"sweep of 3 rows.* median [\d.]+x, 95th percentile [\d.]+x")

    def test_new_shapes(self) -> None:
        text = self.output("--new-shapes --mode=S")
        self.assertEqual(len(re.findall(r"^.{24}( +[\d.]+){2}( +-){3}$", text, re.M)), 7)
        self.assertRegex(text, r"\nimmediate.kv_append +\S+( +[\d.]+){4}\n")

    def test_names_are_safe_in_csv(self) -> None:
        self.assertEqual(self.row("csv", '--concat 2x2_n"a,b"')[3], "a,b")
        self.assertEqual(self.row("%name%,%axis%", "--stack --axis=-1 2_n=1+1"), ["'=1+1", "-1"])

    def test_formulas_after_blanks_are_safe_in_csv(self) -> None:
        for name in (" =1+1", "\t@A1", "  -1+2", "\u00a0+1+1", "\n=1", "\uff1d1+1"):
            with self.subTest(name):
                command = [PROGRAM, "--mode=S", "--perf-template=%name%", "--tile", f"2_n{name}"]
                text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
                self.assertEqual(list(csv.reader(io.StringIO(text)))[2], [f"'{name}"])

    def test_rows_name_the_type_and_layout_that_ran(self) -> None:
        rows = {
            "--ddt=s8": ["s8", "any", "1200"],
            "--ddt=s8 --dtag=undef": ["f32", "undef", "4800"],
            "--sdt=u8": ["u8", "undef", "1200"],
            "--sdt=u8 --ddt=f32": ["f32", "any", "4800"],
            "--sdt=u8 --ddt=f32 --dtag=any": ["f32", "any", "4800"],
            "--dtag=ab --dst-strides=1x2": ["f32", "strided", "4800"],
        }
        for options, expected in rows.items():
            with self.subTest(options):
                template = "%ddt%,%dtag%,%obytes%,%prb%"
                *actual, reproducer = self.row(template, f"--concat {options} 2x300*2")
                self.assertEqual(actual, expected)
                again = self.row(template, reproducer.removeprefix("'"))
                self.assertEqual(again, [*expected, reproducer])

    def test_traffic(self) -> None:
        traffic = {
            "--concat --ddt=u8 --dtag=abx 4x8*2": ["256", "64"],
            "--reorder --src-strides=0x1 4x8": ["32", "128"],
            "--reorder --dtag=aB8b 4x3": ["48", "128"],
            "--slice --step=1x2 4x64:2x32": ["512", "256"],
            "--pad --before=-2x1 4x8": ["64", "72"],
            "--gather --ddt=u8 1000x8:3": ["96", "24"],
            "--scatter --attr-post-ops=sum 1000x8:3": ["192", "96"],
            "--tile --repeats=3x1 4x8": ["128", "384"],
        }
        for arguments, expected in traffic.items():
            with self.subTest(arguments):
                self.assertEqual(self.row("%ibytes%,%obytes%", arguments), expected)


class WithOneDnn(ToolTest):
    def test_it_is_timed(self) -> None:
        text = self.output("--mode=S --compare=onednn --reorder --ddt=f32,f16 64x64")
        self.assertRegex(text, r"over oneDNN: geometric mean [\d.]+x over 2 rows")
        self.assertRegex(text, r"without f16 and f8: geometric mean [\d.]+x over 1 rows")

    def test_new_shapes(self) -> None:
        text = self.output("--new-shapes --mode=S --compare=onednn")
        self.assertRegex(text, r"\ngeometric mean, f32 KV( +[\d.]+){5}\n")

    def test_it_says_what_it_did_not_compare(self) -> None:
        text = self.output("--compare=onednn --reorder --attr-scales=dst:common:2,dst:common:3 9")
        self.assertIn("0:PASSED", text)
        self.assertIn("1:SKIPPED (Not compared", text)


class WithoutOneDnn(ToolTest):
    def test_the_option_is_refused(self) -> None:
        self.assertIn("no oneDNN", self.output("--compare=onednn", 2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[1:])
