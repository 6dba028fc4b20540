"""What the Cohort page says above its table."""

from cardio_ib_app.anatomy.model import TEMPLATES, Anatomy
from cardio_ib_app.gui.state.cohort.cohort import Cohort
from cardio_ib_app.signals.lead_names import counted

_MOST_NAMED = 3


def progress_text(cohort: Cohort) -> str:
    rows = cohort.rows
    done = len(cohort.finished) if cohort.files else len({row.values["ecg"] for row in rows})
    total = len(cohort.files.ecgs) if cohort.files else done
    parts = [counted(total, "ECG") if done == total else f"{done:,} of {counted(total, 'ECG')}"]
    if rows:
        parts.append(counted(len(rows), "row"))
    if failures := sum(row.has_failed for row in rows):
        parts.append(f"{failures:,} failed")
    return f"{cohort.name}{' (stopped)' if cohort.can_go_on else ''}: {', '.join(parts)}"


def setting_text(cohort: Cohort) -> str:
    """Says whose heart the figures are of, which files were passed over, and where results go."""
    sentences, files, folder = [_anatomy_sentence(cohort)], cohort.files, cohort.options.folder
    if files is not None and files.passed_over:
        names = [path.name for path in files.passed_over[:_MOST_NAMED]]
        more = len(files.passed_over) - len(names)
        names += [f"and {more:,} more"] if more else []
        sentences.append(f"Not taken for ECGs: {', '.join(names)}.")
    if folder is not None:
        sentences.append(f"The results are in {folder}.")
    return " ".join(sentences)


def _anatomy_sentence(cohort: Cohort) -> str:
    if cohort.files is None:
        marks = {row.values.get("anatomy_is_template") for row in cohort.rows}
        return "On a template heart." if "True" in marks else ""
    anatomy = cohort.options.anatomy or TEMPLATES[0]
    if isinstance(anatomy, Anatomy):
        shared = f"the anatomy {anatomy.name}"
    else:
        shared = f"the {anatomy} template heart"
    if not cohort.files.has_anatomy:
        return f"On {shared}."
    has_others = not all(group.heart for group in cohort.files.groups)
    return f"On the meshes beside each ECG{f', or else {shared}' if has_others else ''}."
