"""What is measured, against what, and the targets."""

from dataclasses import dataclass
from enum import Enum


class Peer(Enum):
    NONE = "none"
    BARE = "bare driver"
    INTEL = "Intel's device enqueue"
    DYNAMIC = "CUDA dynamic parallelism"
    GRAPH = "CUDA graph"
    CUB = "CUB radix sort"
    FORCED = "best forced mode"
    TENTH = "a tenth of the launches"


@dataclass(frozen=True)
class Row:
    """A job under the layer beside its peer. Of several peer jobs, the fastest that is right counts."""

    group: str
    name: str
    job: str
    peer: Peer
    # Lower bounds for the peer's warm time over ours: what is required, then any further aim.
    targets: tuple[float, ...] = ()
    # The same job, if empty.
    peer_jobs: tuple[str, ...] = ()
    # The largest share of our time that the enqueue calls may take.
    submit_share: float | None = None
    # The most that they may take.
    submit_seconds: float | None = None
    # REPRISE_MEMORY, if not the default.
    memory: str = ""
    # Runs once, to be checked.
    once: bool = False
    # What runs the job on both OpenCL sides.
    program: str = "bench_opencl"


WITHIN_5_PERCENT = (1 / 1.05,)
WITHIN_15_PERCENT = (1 / 1.15,)


def variants(job: str, suffixes: str) -> tuple[str, ...]:
    return tuple(f"{job}:{suffix}" for suffix in suffixes.split())


def enqueue_rows(gpu: bool) -> list[Row]:
    cases = [
        ("launcher:20000", (4, 15), "block:41000 named:41000 tail:41000 block:2048 tail:2048 block:256"),
        ("chain:10000", (6, 25), "tail:2048 tail:16384 forget:16384"),
        ("burst:100000", (10, 40), "forget:102400 forget:16384 forget:2048 block:102400"),
        (
            "fanout:65536",
            (20, 100),
            "forget:66000:32 forget:66000:256 forget:131072:1024 thread:66000:256",
        ),
    ]
    return [
        Row("enqueue", job.replace(":", " "), job, Peer.DYNAMIC, targets, variants(job, suffixes))
        if gpu
        else Row("enqueue", job.replace(":", " "), job, Peer.INTEL, (3, 10))
        for job, targets, suffixes in cases
    ]


def loop_rows(gpu: bool) -> list[Row]:
    hostloop, bigloop = "hostloop:20000", "bigloop:2000"
    pipeline = f"pipeline:3000:{50000 if gpu else 50}"
    long_kernel = f"stir:1048576:{1_000_000 if gpu else 300}:1:0"
    heavy_groups = "stir:768:100000:500:256" if gpu else "stir:768:5000:200:256"
    against_graphs = [
        Row("loops", "hostloop 20000", hostloop, Peer.GRAPH, (2, 4), variants(hostloop, "50 500 5000")),
        Row("loops", "bigloop 2000", bigloop, Peer.GRAPH, (1, 1.25), variants(bigloop, "500:256 500:512 500:1024")),
    ]
    return [
        *(against_graphs if gpu else []),
        Row("loops", "hostloop 20000", hostloop, Peer.BARE, (10,) if gpu else (5, 10)),
        Row("loops", "bigloop 2000", bigloop, Peer.BARE)
        if gpu
        else Row("loops", "bigloop 200", "bigloop:200", Peer.BARE),
        Row("loops", "pipeline 3000", pipeline, Peer.BARE, (1,) if gpu else (), submit_share=0.02 if gpu else None),
        Row("loops", "solver 10000", "solver:10000", Peer.BARE, (3,)),
        Row("loops", "mixed 10000", "mixed:10000", Peer.BARE, (5,)),
        Row("overhead", "one long kernel", long_kernel, Peer.BARE, WITHIN_5_PERCENT),
        Row("overhead", "three heavy groups", heavy_groups, Peer.BARE, WITHIN_5_PERCENT),
    ]


def array_rows(gpu: bool) -> list[Row]:
    """Loops whose launches are overlapped or merged."""
    name, job = "arrays 2^24", f"arrays:{100 if gpu else 12}:16777216"
    return [
        Row("arrays", "ensemble 300", "ensemble:300", Peer.BARE, (12,) if gpu else ()),
        *([Row("arrays", name, job, Peer.GRAPH, (4,))] if gpu else []),
        Row("arrays", name, job, Peer.BARE, () if gpu else (2,)),
    ]


def waiting_rows() -> list[Row]:
    """Loops that wait in every round: the host for the device, or one queue for another."""
    return [
        Row("waiting", job.replace(":", " "), job, Peer.BARE, (target,))
        for job, target in (("readback:5000", 4), ("finish:5000", 2.5), ("forkjoin:5000", 3))
    ]


def command_rows(gpu: bool) -> list[Row]:
    """Command buffers and cl_reprise_loop."""
    million, solver = "hostloop:1000000", "converge:64"
    graphs = variants(million, "500 5000")
    against_graphs = [
        Row("commands", "repeat 1000000", "repeat:1000000", Peer.GRAPH, (5,), graphs, submit_seconds=100e-6),
        Row("commands", "converge 4096", solver, Peer.GRAPH, (2,), variants(solver, "2")),
    ]
    return [
        *(against_graphs if gpu else []),
        Row("commands", "converge 4096", solver, Peer.BARE, (5,) if gpu else (), variants(solver, "read")),
        Row("commands", "repeat 20000", "repeat:20000", Peer.BARE, (), ("hostloop:20000",)),
        Row("commands", "replay 20000", "replay:20000", Peer.BARE, (), ("hostloop:20000",)),
    ]


def algorithm_rows(gpu: bool) -> list[Row]:
    heavy = "4194304:100000:1" if gpu else "1048576:300:1"
    heavy_child = Row(
        "algorithms", "heavy child", f"children:{heavy}", Peer.BARE, WITHIN_5_PERCENT, (f"stir:{heavy}:0",)
    )
    if not gpu:
        return [
            Row("algorithms", "quicksort 2^20", "quicksort:1048576", Peer.INTEL),
            Row("algorithms", "bfs skewed 2^18", "bfs:skewed:262144", Peer.INTEL),
            Row("algorithms", "bfs grid 2^18", "bfs:grid:262144", Peer.INTEL),
            heavy_child,
        ]
    sort, skewed, grid = "quicksort:16777216", "bfs:skewed:1048576", "bfs:grid:1048576"
    return [
        Row(
            "algorithms",
            "quicksort 2^24",
            sort,
            Peer.DYNAMIC,
            (10,),
            variants(sort, "named:400000 tail:500000 tail:131072"),
        ),
        Row("algorithms", "quicksort 2^24", sort, Peer.CUB, (), ("radixsort:16777216",)),
        Row(
            "algorithms", "bfs skewed 2^20", skewed, Peer.DYNAMIC, (10,), variants(skewed, "forget:100000 block:100000")
        ),
        Row(
            "algorithms",
            "bfs grid 2^20",
            grid,
            Peer.DYNAMIC,
            (3, 10),
            variants(grid, "forget:2048 tail:2048 block:8192"),
        ),
        heavy_child,
    ]


def drain_rows() -> list[Row]:
    jobs = ("launcher:10000000", "burst:10000000")
    return [Row("drain", f"{job.replace(':', ' ')} in 64M", job, Peer.NONE, memory="64M", once=True) for job in jobs]


def scaling_rows() -> list[Row]:
    """Ten times the launches take at most twelve times as long."""
    return [
        Row("scaling", f"ten times {case}", f"{case}:{size * 10}", Peer.TENTH, (1 / 12,), (f"{case}:{size}",))
        for case, size in (("launcher", 20000), ("chain", 100000), ("burst", 100000), ("hostloop", 20000))
    ]


def application_rows() -> list[Row]:
    """Other projects' libraries. Their output must be the same, bit for bit, on both sides."""
    cases = [
        ("ViennaCL CG", "cg:64", "bench_applications"),
        ("CLBlast power iteration", "power:128:500", "bench_applications"),
        ("CLBlast GEMM", "gemm:256:10", "bench_applications"),
        ("clFFT", "fft:64:500", "bench_applications"),
        ("OpenMM water", "water:100", "bench_openmm"),
    ]
    return [
        Row("applications", name, job, Peer.BARE, WITHIN_5_PERCENT, program=program) for name, job, program in cases
    ]


def sweep_rows(gpu: bool) -> list[Row]:
    """Chains of children of each size and weight. A point that would take a single group minutes is left out."""
    most_work, typical_work = (1 << 32, 1 << 28) if gpu else (1 << 28, 1 << 24)
    rows = []
    for steps in (1, 64, 4096):
        for power in range(0, 25, 4):
            work = (1 << power) * steps
            launches = max(2, min(500, typical_work // (work + (16 << power))))
            if work <= most_work:
                job = f"children:{1 << power}:{steps}:{launches}"
                rows.append(Row("sweep", f"2^{power} items, {steps} steps", job, Peer.FORCED, WITHIN_15_PERCENT))
    return rows


def smoke_rows() -> list[Row]:
    """Proves that the benchmark itself works. Its times mean nothing."""
    return [
        Row("smoke", "small launcher", "launcher:100", Peer.NONE, once=True),
        Row("smoke", "small hostloop", "hostloop:100", Peer.BARE, once=True),
    ]


def all_rows(gpu: bool) -> list[Row]:
    return [
        *enqueue_rows(gpu),
        *loop_rows(gpu),
        *array_rows(gpu),
        *waiting_rows(),
        *command_rows(gpu),
        *algorithm_rows(gpu),
        *drain_rows(),
        *scaling_rows(),
        *application_rows(),
        *sweep_rows(gpu),
        *smoke_rows(),
    ]
