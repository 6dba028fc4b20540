"""From the heart's TMP to the ECG."""
