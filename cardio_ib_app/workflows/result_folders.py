"""Writing one case's result as a folder of files."""

from pathlib import Path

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
