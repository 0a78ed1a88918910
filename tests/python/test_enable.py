import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

from processes import run_script

import reprise

HAS_LAYER = "'cl_reprise_loop' in cl.get_platforms()[0].get_devices()[0].extensions"


class Enable(unittest.TestCase):
    def assert_prints(self, script: str, expected: str, **variables: str) -> None:
        end = run_script(script, **variables)
        self.assertEqual((end.returncode, end.stdout.strip()), (0, expected), end.stderr)
        self.assertNotIn("reprise:", end.stderr)

    def assert_raises(self, script: str, pattern: str, **variables: str) -> None:
        self.assertRegex(run_script(script, **variables).stderr, pattern)

    def test_works_before_and_after_pyopencl_is_imported(self) -> None:
        self.assert_prints(f"import reprise; reprise.enable(); import pyopencl as cl; print({HAS_LAYER})", "True")
        self.assert_prints(f"import pyopencl as cl, reprise; reprise.enable(); print({HAS_LAYER})", "True")
        self.assert_prints(f"import pyopencl as cl, reprise; print({HAS_LAYER})", "False")

    def test_needs_neither_pyopencl_nor_numpy(self) -> None:
        self.assert_prints(
            "import sys, reprise; reprise.enable(); print({'pyopencl', 'numpy'} & {*sys.modules})", "set()"
        )

    def test_says_when_it_is_too_late(self) -> None:
        self.assert_raises(
            "import pyopencl as cl, reprise; cl.get_platforms(); reprise.enable()",
            "EnableError: too late: OpenCL has already started.*restart the kernel",
        )

    def test_may_be_repeated_but_not_changed(self) -> None:
        start = f"import pyopencl as cl, reprise; reprise.enable(memory='8M'); assert {HAS_LAYER}; "
        self.assert_prints(start + "reprise.enable(memory='8M'); reprise.enable(); print('same')", "same")
        self.assert_raises(start + "reprise.enable(memory='9M')", "EnableError: too late to change REPRISE_MEMORY")

    def test_turns_keywords_into_variables_and_keeps_other_layers(self) -> None:
        self.assert_prints(
            """
            import os, pathlib, reprise
            os.chdir("/usr")
            reprise.enable(command_buffers=False, trace=pathlib.Path("a b.json"), trace_events=5, fuse="always")
            print(*(os.environ[f"REPRISE_{name}"] for name in ("COMMAND_BUFFERS", "TRACE", "TRACE_EVENTS", "FUSE")))
            print(*map(os.path.basename, os.environ["OPENCL_LAYERS"].split(":")))
            """,
            "0 /usr/a b.json 5 always\nlibreprise.so other.so",
            OPENCL_LAYERS="other.so:/old/libreprise.so",
        )

    def test_refuses_a_bad_setting_by_name_and_changes_nothing(self) -> None:
        for setting, cause in (
            ("memroy='8M'", "did you mean REPRISE_MEMORY"),
            ("banana=1", "REPRISE_BANANA is not a setting; the keywords are .*command_buffers"),
            ("mode='fast'", "REPRISE_MODE.*fast"),
            ("cache=None", "not None"),
        ):
            end = run_script(
                f"""
                import os, reprise
                try:
                    reprise.enable(report=True, {setting})
                except ValueError as error:
                    print(error, [name for name in os.environ if name.startswith(("REPRISE_", "OPENCL_"))])
                """
            )
            self.assertRegex(end.stdout, cause + r".* \[\]")

    def test_steps_past_a_loader_that_ignores_layers(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            compile_loader = ["cc", "-shared", "-xc", "-", "-Wl,-soname,libOpenCL.so.1", "-o", "libOpenCL.so.1"]
            subprocess.run(compile_loader, input=b"int unused;", cwd=folder, check=True)
            self.assert_prints(
                "import ctypes, reprise; reprise.enable(); ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs; "
                f"import pyopencl as cl; print({HAS_LAYER})",
                "True",
                LD_LIBRARY_PATH=folder,
            )
            self.assert_raises(
                "import ctypes, reprise; ctypes.CDLL('libOpenCL.so.1'); reprise.enable()",
                "too late: .*libOpenCL.so.1 is already loaded, and ignores layers",
                LD_LIBRARY_PATH=folder,
            )

    def test_says_at_exit_if_the_layer_was_not_loaded_after_all(self) -> None:
        self.assert_raises(
            "import os, pyopencl, reprise; reprise.enable(); del os.environ['OPENCL_LAYERS']; pyopencl.get_platforms()",
            "used OpenCL, but the layer was not loaded",
        )

    def test_fuses_the_loops_of_the_example(self) -> None:
        example = Path(__file__).parents[2] / "examples" / "conjugate_gradients.py"
        end = run_script(
            f"""
            import runpy, sys, reprise
            reprise.enable(fuse="always")
            sys.argv[1:] = ["0"]
            try:
                runpy.run_path({str(example)!r}, run_name="__main__")
            finally:
                for loop in reprise.report().loops:
                    print(loop.kind, "is fused:", loop.fused > 0.9 * loop.launches)
            """
        )
        self.assertEqual((end.returncode, end.stderr.count("reprise:")), (0, 0), end.stdout + end.stderr)
        self.assertIn("command buffer is fused: True", end.stdout)
        self.assertIn("host loop is fused: True", end.stdout)


class Report(unittest.TestCase):
    LAUNCH = """
        import pyopencl as cl
        queue = cl.CommandQueue(cl.create_some_context(interactive=False))
        kernel = cl.Program(queue.context, "kernel void idle() {}").build().idle
        for _ in range(100):
            kernel(queue, (1,), None)
        queue.finish()
    """

    def lines_of(self, settings: str, ending: str) -> list[str]:
        end = run_script(f"import reprise; reprise.enable({settings})" + textwrap.dedent(self.LAUNCH) + ending)
        self.assertEqual(end.returncode, 0, end.stderr)
        return end.stdout.splitlines()

    def test_names_the_cause_after_a_plain_enable(self) -> None:
        lines = self.lines_of(
            "fuse=0", "r = reprise.report(); print(r.launches, r.fused, r.seconds, *r.loops[0].causes)"
        )
        self.assertRegex(lines[0], "^100 0 None .*REPRISE_FUSE is 0.*unset REPRISE_FUSE")

    def test_has_the_times_if_asked_and_reads_the_file_too(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "report.json"
            lines = self.lines_of(
                f"fuse=0, report_file={str(path)!r}", "print(reprise.report().seconds['building'] > 0)"
            )
            self.assertEqual(lines, ["True"])
            self.assertEqual(reprise.Report.load(path).kernels, (reprise.KernelLaunches("idle", 100, 0),))

    def test_says_when_the_layer_is_not_on(self) -> None:
        self.assertRegex(run_script("import reprise; reprise.report()").stderr, r"EnableError: .*reprise.enable\(\)")

    def test_keeps_names_as_text_in_a_notebook(self) -> None:
        totals = {"launches": 9, "fused": 0, "merged": 0, "overlapped": 0, "seconds_saved": 0, "seconds_at_stake": 1}
        cause = reprise.Cause("fusing", "<b>", "<b>", "<b>")
        loop = reprise.LoopReport(**totals, kind="host loop", kernels=("<b>",), backends={}, causes=(cause,))
        page = reprise.Report(**totals, answer=("<b>",), basis="measured", loops=(loop,), kernels=(), seconds=None)
        self.assertNotIn("<b>", page._repr_html_())
        self.assertEqual(page._repr_html_().count("&lt;b&gt;"), 5)
