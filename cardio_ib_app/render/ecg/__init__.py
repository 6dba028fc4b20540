"""The traces of an ECG and the layout of the 12-lead sheet."""
