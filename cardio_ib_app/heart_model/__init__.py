"""The one model of a heart, from named blocks of parameters to activation, TMP and ECG."""
