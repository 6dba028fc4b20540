"""From the ECG to the heart's TMP."""
