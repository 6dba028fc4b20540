"""Matching a user's transfer matrix to an anatomy, and exporting an anatomy's own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy, Electrodes, GivenTransfer
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.transfer import check_written_suffix, save_transfer
from cardio_ib_app.files.export.outputs import Output
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.signals.lead_names import (
    CHEST_LEADS,
    INDEPENDENT_LEADS,
    TWELVE_LEADS,
    lead_key,
    listed,
)
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.signals.recording import LeadSet

_BODY_GAIN = (0.002, 0.2)
"""The share of a step in TMP across the heart that reaches the skin lies within these limits."""
_USUAL_GAIN = 0.03


def write_transfer(
    anatomy: Anatomy,
    path: str | Path,
    *,
    leads: LeadSet | str | None = None,
    overwrite: bool = False,
) -> None:
    """Writes an anatomy's transfer matrix, as leads × heart vertices in mV per mV of TMP.

    Parameters
    ----------
    anatomy : Anatomy
        The anatomy, from `template_anatomy` or `read_anatomy`.
    path : path
        The file to write, which ends in .npz, .mat or .csv.
    leads : {"vest", "12-lead"}, optional
        The leads that the rows give. By default they are the vest's, if there is one.
    overwrite : bool
        Whether to replace a file that is not an earlier matrix of this anatomy and these leads.

    Raises
    ------
    InputError
        If another file is in the way, or the anatomy lacks these leads or a matrix for TMP.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> cib.write_transfer(cib.template_anatomy(), "transfer.npz", leads="12-lead")
    """
    from cardio_ib_app.forward.torso_model import torso_model
    from cardio_ib_app.forward.vertex_matrix import tmp_matrix, to_vertex_matrix

    check_written_suffix(Path(path))
    if not isinstance(leads, LeadSet):
        leads = named_lead_set(anatomy.electrodes, leads)
    output = Output.of_file(Path(path), digest("transfer", anatomy, leads), overwrite)
    output.check()
    if anatomy.given_transfer is None:
        matrix = to_vertex_matrix(anatomy, torso_model(anatomy).transfer(leads).matrix())
    else:
        matrix = leads.referenced(leads.weights @ tmp_matrix(anatomy))
    transfer = GivenTransfer("tmp", matrix.astype(np.float32), leads.names)
    with output.writing() as staged:
        save_transfer(transfer, staged / output.path.name)


def with_electrodes(
    transfer: GivenTransfer, is_named: bool, electrodes: Electrodes | None, name: str
) -> tuple[GivenTransfer, Electrodes]:
    """Returns the matrix and its electrodes, row for row, so that leads are formed as usual."""
    matrix = transfer.matrix
    if not is_named and _obeys_einthoven(matrix):
        transfer, is_named = replace(transfer, leads=TWELVE_LEADS), True
    transfer = _standard_leads_as_electrodes(transfer)
    if electrodes is None:
        return transfer, Electrodes(transfer.leads, np.full((len(transfer.leads), 3), np.nan), name)
    keys = [lead_key(electrode) for electrode in electrodes.names]
    unknown = [lead for lead in transfer.leads if lead_key(lead) not in keys]
    if is_named and not unknown:
        rows = [keys.index(lead_key(lead)) for lead in transfer.leads]
        names = tuple(electrodes.names[row] for row in rows)
        electrodes = Electrodes(names, electrodes.positions_mm[rows], electrodes.name)
    elif not all(lead.isdecimal() for lead in transfer.leads):
        raise InputError(
            f"{name} has leads that are not in {electrodes.name}: {listed(unknown)}. Name them "
            "alike in both files, or leave the electrodes out."
        )
    elif len(keys) != len(matrix):
        raise InputError(
            f"{name} has {len(matrix)} leads but {electrodes.name} has {len(keys)} electrodes. "
            "Give an electrode for each row of the matrix, in its order."
        )
    return replace(transfer, leads=electrodes.names), electrodes


def in_mv_per_mv(
    transfer: GivenTransfer, heart_mm: Array, name: str
) -> tuple[GivenTransfer, list[str]]:
    """Returns a matrix for TMP scaled to a gain that a body can have, and notes on its use."""
    if transfer.kind != "tmp":
        return transfer, []
    matrix = transfer.matrix
    notes = [f"{name} is used in place of a torso, so the ECG of healed scar is approximate."]
    if np.abs(matrix.sum(axis=1)).mean() > 0.05 * np.abs(matrix).sum(axis=1).mean():
        notes.append(
            f"The rows of {name} do not sum to zero, as those for TMP do, so their means are "
            "left out. Check that it is not a matrix for potentials."
        )
    offsets_mm = heart_mm - heart_mm.mean(axis=0)
    halves = np.sign(offsets_mm @ np.linalg.eigh(np.cov(offsets_mm.T))[1]) / 2
    gain = np.ptp(matrix @ (halves - halves.mean(axis=0)), axis=0).max()
    if gain > 0 and not _BODY_GAIN[0] <= gain <= _BODY_GAIN[1]:
        # ECGSIM's matrices, for example, take a TMP from 0 to 1.
        scale = 10.0 ** np.round(np.log10(_USUAL_GAIN / gain))
        matrix = matrix * np.float32(scale)
        notes.append(f"Scaled {name} by {scale:g}, to give mV of ECG per mV of TMP.")
    return replace(transfer, matrix=matrix), notes


def _obeys_einthoven(matrix: Array) -> bool:
    """Returns whether these are the 12 leads in their usual order, in which I + III = II."""
    if len(matrix) != len(TWELVE_LEADS):
        return False
    return bool(np.abs(matrix[0] + matrix[2] - matrix[1]).max() < 0.01 * np.abs(matrix[1]).max())


def _standard_leads_as_electrodes(transfer: GivenTransfer) -> GivenTransfer:
    """Turns I, II and V1 to V6 into the potentials of their electrodes against the right arm."""
    rows = dict(zip(map(lead_key, transfer.leads), transfer.matrix, strict=True))
    if not all(lead_key(lead) in rows for lead in INDEPENDENT_LEADS):
        return transfer
    standard = {lead_key(lead) for lead in (*TWELVE_LEADS, "RA", "LA", "LL")}
    kept = {lead: rows[lead_key(lead)] for lead in transfer.leads if lead_key(lead) not in standard}
    kept |= {"RA": np.zeros_like(rows["i"]), "LA": rows["i"], "LL": rows["ii"]}
    kept |= {lead: rows[lead_key(lead)] + (rows["i"] + rows["ii"]) / 3 for lead in CHEST_LEADS}
    return GivenTransfer(transfer.kind, np.array(list(kept.values())), tuple(kept))
