"""Writing one case's result as a folder of files."""

import re
from collections import defaultdict
from itertools import count
from pathlib import Path

from filelock import FileLock

from cardio_ib_app.analysis.results import Reconstruction, Truth
from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.case.case import Case
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.files.export.outputs import Output
from cardio_ib_app.files.export.results import write_epicardial, write_maps, write_summary
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.files.store.case_file import save_case
from cardio_ib_app.workflows.cases import summarise_case

RESULT_FILES = ("case.cib", "maps.vtp", "epicardial.csv", "summary.json")
FILES_WITH_ECG = ("ecg.csv", *RESULT_FILES)


def write_results(case: Case, folder: str | Path, *, overwrite: bool = False) -> Summary:
    """Writes case.cib, maps.vtp, summary.json and any epicardial.csv into a folder.

    Parameters
    ----------
    case : Case
        case.cib holds all of it. The other files hold the selected beat's latest result.
    folder : path
        The folder, in which an earlier result of the same ECG and anatomy is replaced.
    overwrite : bool
        Whether to replace any other files of those names too.

    Returns
    -------
    Summary
        The figures that summary.json holds.

    Raises
    ------
    InputError
        If the beat has no result yet, or other files are in the way.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> summary = cib.write_results(cib.reconstruct(cib.read_recording("ecg.hea")), "results")
    """
    output = Output.of_folder(Path(folder), RESULT_FILES, source_of(case), overwrite)
    with output.writing() as staged:
        return stage_results(case, staged)


def write_results_with_ecg(case: Case, result: Reconstruction | Truth, output: Output) -> Summary:
    """Writes any one of the selected beat's results, and its recording as ecg.csv."""
    if isinstance(result, Reconstruction):
        case = case.with_reconstruction(result)
    else:
        case = case.replace_selected(reconstructions=())
    with output.writing() as staged:
        write_ecg_csv(case.recording, staged / "ecg.csv")
        return stage_results(case, staged)


def stage_results(case: Case, staged: Path) -> Summary:
    """Writes the files of the latest result into a scratch folder."""
    summary = summarise_case(case)
    assert case.result is not None
    save_case(case, staged / "case.cib")
    write_maps(case.anatomy, case.beat, case.result, staged / "maps.vtp")
    if isinstance(case.result, Reconstruction) and case.result.epicardial:
        write_epicardial(case.result.epicardial, case.result.time_ms, staged / "epicardial.csv")
    write_summary(summary, staged / "summary.json")
    return summary


def source_of(case: Case) -> str:
    """Returns a digest of a result's input: all the signals that were read, and the anatomy."""
    signals_mv = (recording.signals_mv for recording in case.recordings)
    return digest("results", *signals_mv, case.anatomy)


def folder_lock(out: Path) -> FileLock:
    """Returns the lock under which runs into one folder choose names and add to its summary."""
    return FileLock(out / ".cardio-ib.lock")


class ResultFolders:
    """Chooses folders for one run's results. It lists the earlier ones once, not for each ECG."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._unread = defaultdict[str, list[str]](list)
        self._written = defaultdict[tuple[str, str | None], list[str]](list)
        self._next_number: dict[str, int] = {}
        for name in sorted(entry.name for entry in out.iterdir()):
            for stem in stems_of(name):
                self._unread[stem].append(name)

    def choose(self, stem: str, wished: str, source: str) -> Output:
        """Finds the folder of this input's earlier result, or else the first that loses nothing.

        The names tried are `wished` and then `<stem>-2`, `<stem>-3` and so on. The caller holds the
        lock.
        """

        def output(name: str) -> Output:
            return Output.of_folder(self._out / name, RESULT_FILES, source)

        for name in self._unread.pop(stem, ()):
            self._written[stem, output(name).written_from].append(name)
        own = self._written[stem, source]
        for earlier in map(output, own):
            if earlier.written_from == source and not earlier.in_the_way():
                return earlier
        free, numbers = output(wished), count(self._next_number.get(stem, 2))
        while free.folder.is_file() or free.in_the_way():
            self._next_number[stem] = number = next(numbers)
            free = output(f"{stem}-{number}")
        own.append(free.folder.name)
        return free


def stems_of(name: str) -> set[str]:
    """Returns the stems that a folder may be named after: its name, with or without a number."""
    return {name, re.sub(r"-\d+$", "", name)}
