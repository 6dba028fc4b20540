"""The plots under the 3-D views: the beat, the 12-lead sheet, the recording and the probe."""
