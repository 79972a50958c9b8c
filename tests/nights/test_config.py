"""Reading configs."""

from contextlib import nullcontext

import pytest

from pipeline.clusters.cluster import ClusterOptions
from pipeline.errors import InputError
from pipeline.nights.config import Config, Overrides
from tests.commands import ROOT

JOB = '[jobs.j]\nsearch = "hanoi"\n'
SLURM = '[cluster.slurm]\ncores = 1\nmemory = "1GB"\n'


def read(folder, text, encoding="utf-8", **overrides):
    (folder / "config.toml").write_bytes(text.encode(encoding))
    return Config(str(folder / "config.toml"), Overrides(**overrides)).checked()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('max-tim = "1h"\n' + JOB, "'max-tim'. Did you mean 'max-time'?"),
        (JOB + "discs = 3", "[jobs.j]: Unknown key 'discs'. Did you mean 'disks'?"),
        (JOB + "workers = 2", "It belongs in [cluster]"),
        (JOB + "moves = 1-5", "ranges and times need quotes"),
        (JOB + "zzz = 3", "The choices are search, disks"),
        ("[cluster]\nworker = 2\n" + JOB, "Did you mean 'workers'?"),
        (SLURM + 'wall-time = "1:00"\n' + JOB, "'wall-time'. Did you mean 'walltime'?"),
        ("[cluster.slurm]\njobs = 2\n" + JOB, "give each job's `cores` and `memory`"),
        (SLURM + "jobs = 0\n" + JOB, "jobs: 0 is out of range"),
        (SLURM.replace("1GB", "lots") + JOB, "lots"),
        ('[cluster]\nscheduler = "a:1"\n' + SLURM + JOB, "not both"),
        ('[job.j]\nsearch = "hanoi"', "Did you mean 'jobs'?"),
        ('[jobs.j]\nsearch = "hannoi"', "'hannoi' is not a search. Did you mean 'hanoi'?"),
        ('[jobs.j]\nserach = "hanoi"', "[jobs.j]: the key 'search' is missing"),
        ('[jobs]\nsearch = "hanoi"', "[jobs.search]: Expected `table`"),
        ('[[jobs]]\nsearch = "hanoi"', "jobs: Expected `table`, got `array`"),
        ("", "it has no job"),
        ("out = runs", "it is not TOML: Invalid value"),
        ("out = 3\n" + JOB, "out: Expected `str`"),
        ('out = " "\n' + JOB, "out: ' ' is not a path"),
        ("[cluster]\nscheduler = 3\n" + JOB, "[cluster]: scheduler: Expected `str`"),
        ("keep = 0\n" + JOB, "keep: Expected `int` >= 1"),
        ("keep = true\n" + JOB, "keep: Expected `int`, got `bool`"),
        (JOB + "[jobs.j.each]\nkeep = [1, 0]", "[jobs.j]: keep: Expected `int` >= 1"),
        (JOB + 'repeat = "no"', "[jobs.j]: repeat: Expected `bool`"),
        (JOB + "disks = 64", "[jobs.j]: --disks: 64 is out of range"),
        (JOB + "max-time = 1\nmax_time = 2", "given twice"),
        (JOB.replace(".j", '."../up"'), "a job's name becomes a folder"),
        (JOB.replace(".j", ".nights"), "a job's name becomes a folder"),
        (JOB + JOB.replace(".j", ".J"), "another job is called j, and some disks ignore case"),
        (JOB + "[jobs.j.each]\ndisks = 3", "each: 'disks': Expected `array`"),
        (JOB + "[jobs.j.each]\ndisks = []", "each: 'disks': Expected `array`"),
        (JOB + "[jobs.j.each]\ndiscs = [3]", "Did you mean 'disks'?"),
        (JOB + "[jobs.j.each]\ndisks = [3, 3]", "another job is called j-disks-3"),
        (JOB + "[jobs.j.each]\ndisks = [3, 64]", "64 is out of range"),
        (JOB + "disks = 2\n[jobs.j.each]\ndisks = [3]", "in the job's own table too"),
        (JOB + "[jobs.j.each]" + "".join(f"\nk{n} = [1, 2]" for n in range(99)), "500 jobs"),
        ('out = "${NOT_SET_ANYWHERE}/runs"\n' + JOB, "out: the variable NOT_SET_ANYWHERE is not"),
        ('out = "${HOME:-x}"\n' + JOB, "a variable is written ${NAME}"),
        ('notify-on = "never"\n' + JOB, "failure|always"),
        ("notify = [3]\n" + JOB, "notify[0]: Expected `str`"),
        ('stop-after = "soon"\n' + JOB, "stop-after: 'soon' is not a length of time"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, cause):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, text)
    assert cause in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    config = read(tmp_path, f'out = "café"\n{JOB}disks = 5\n'.replace("\n", line_end), encoding)
    assert (config.out, config.jobs[0].search.disks) == (str(tmp_path / "café"), 5)


def test_a_config_that_is_not_utf8_is_refused_with_the_line(tmp_path):
    with pytest.raises(InputError, match=r"line 1: .*Save it as UTF-8$"):
        read(tmp_path, f'out = "café"\n{JOB}', "cp1252")


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("out = “runs”", "That is '“', a left double quotation mark"),
        ("out\xa0= 'runs'", "a no-break space"),
        ('out = "C:\\Users"', "Put a path with backslashes in 'single quotes'"),
        (JOB + JOB, "twice (at line 3, column 8)"),
    ],
)
def test_the_hint_for_bad_toml_fits_its_cause(tmp_path, text, ending):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, text)
    assert str(refusal.value).endswith(ending)


def test_keys_are_spelt_as_flags_or_with_underscores(tmp_path):
    job = '[jobs.{}]\nsearch = "numbers reach"\n{} = 24\n{} = true\n'
    text = job.format("a", "target", "use-all") + job.format("b", "targets", "use_all")
    first, second = read(tmp_path, text).jobs
    assert first.search == second.search and first.search.use_all


def test_a_job_may_differ_from_the_files_keep_and_repeat(tmp_path):
    config = read(
        tmp_path, "keep = 7\nrepeat = true\n" + JOB + "keep = 2\n" + JOB.replace(".j", ".k")
    )
    assert [(job.keep, job.repeat) for job in config.jobs] == [(2, True), (7, True)]


@pytest.mark.parametrize("source", ["in/*.txt", "in/a.txt", "in"])
@pytest.mark.parametrize(("search", "key"), [("tiles", "files"), ("sudoku solve", "sources")])
def test_paths_start_at_the_configs_folder_whatever_its_name(tmp_path, search, key, source):
    suffix = ".toml" if search == "tiles" else ".txt"
    for folder in ("night [1]", "night 1"):
        (tmp_path / folder / "in").mkdir(parents=True)
        (tmp_path / folder / f"in/a{suffix}").write_text("1" + "." * 80)
    text = f'[jobs.j]\nsearch = "{search}"\n{key} = ["{source.replace(".txt", suffix)}"]'
    [job] = read(tmp_path / "night [1]", text).jobs
    assert list(job.search.inputs()) == [str(tmp_path / f"night [1]/in/a{suffix}")]


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*")), ids=lambda path: path.name)
def test_every_example_is_sound(path):
    assert Config(str(path)).checked().jobs


def test_each_makes_a_job_of_every_combination(tmp_path):
    text = (
        JOB + "keep = 2\n[jobs.j.each]\ndisks = [3, 4]\nrods = [3, 5]\n" + JOB.replace(".j", ".k")
    )
    *jobs, _ = read(tmp_path, text).jobs
    assert [(job.name, job.search.disks, job.search.rods, job.keep) for job in jobs] == [
        (f"j-disks-{disks}-rods-{rods}", disks, rods, 2) for disks in (3, 4) for rods in (3, 5)
    ]
    assert read(tmp_path, text, job=["j"]).jobs == jobs
    assert read(tmp_path, text, job=["j-disks-4-rods-3"]).jobs == [jobs[2]]
    with pytest.raises(InputError, match=r"--job: 'kk' is not a job\. Did you mean 'k'"):
        read(tmp_path, text, job=["kk"])


def test_a_value_that_is_unfit_for_a_folder_is_named_by_a_digest_that_never_changes(tmp_path):
    text = '[jobs.j]\nsearch = "numbers reach"\n[jobs.j.each]\nuse_all = [true]\ndeck = {}'
    jobs = read(tmp_path, text.format('["1-9", "1-10x2,25", [1, 2, 3, 4, 5, 6]]')).jobs
    assert [job.name for job in jobs] == ["j-use-all-true-deck-1-9", "j-0f1b5abe", "j-14260bc6"]


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        ('deck = ["1-10x2,25,50,75,100", "1-10x2,12,37,62,87"]', True),
        ("deck = [[1, 2, 3], [4, 5, 6]]", True),
        ('deck = ["1-10x2", "25,50,75,100"]', False),
        ('targets = ["100-199", "300 - 399", "500 - 599"]', False),
        ('targets = ["100, 200", "300, 400"]', False),
        ('tiles = ["1 2 3", "4 5 6"]', False),
    ],
)
def test_lists_that_would_be_joined_are_refused(tmp_path, line, is_refused):
    text = f'[jobs.j]\nsearch = "numbers reach"\n{line}'
    with pytest.raises(InputError, match="under `each`") if is_refused else nullcontext():
        assert len(read(tmp_path, text).jobs) == 1


def test_variables_are_put_in_once_and_an_empty_one_is_refused(tmp_path, monkeypatch):
    text = 'out = "${DATA}/$${DATA}/$DATA"\n[cluster]\nscheduler = "${HOST}:1"\n' + JOB
    monkeypatch.setenv("DATA", "/${HOST}")
    monkeypatch.setenv("HOST", "127.0.0.1")
    config = read(tmp_path, text)
    assert (config.out, config.cluster.scheduler) == ("/${HOST}/${DATA}/$DATA", "127.0.0.1:1")
    monkeypatch.setenv("DATA", "")
    with pytest.raises(InputError, match="the variable DATA is empty"):
        read(tmp_path, text)
    assert read(tmp_path, text, out="elsewhere").out == "elsewhere"


@pytest.mark.parametrize(
    "cluster", ["workers = 4", 'scheduler = "${NOT_SET_ANYWHERE}"', f"\n{SLURM}"]
)
def test_a_cluster_on_the_command_line_replaces_any_in_the_file(tmp_path, cluster):
    text = f'[cluster]\nwait = "7s"\n{cluster}\n{JOB}'
    for given in ({"workers": 3, "scheduler": None}, {"workers": None, "scheduler": "s.json"}):
        expected = ClusterOptions(wait=7, **given)
        assert read(tmp_path, text, **given).cluster == expected
